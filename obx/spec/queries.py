"""From the text of a query to the formula of its certain answers."""

from dataclasses import dataclass

from lark import Token, Tree

from obx.errors import LimitError, QueryError
from obx.ontology.terms import Term
from obx.parsing import parse
from obx.space.conditions import ConditionReader
from obx.space.formulas import Formula, all_of
from obx.spec.statements import spec_grammar
from obx.spec.terms import TermReader
from obx.spec.vocabulary import Vocabulary

MAX_QUERY_LENGTH = 1_000_000

_SOURCE = "query"


@dataclass(frozen=True)
class Query:
    """`parts` are the conjuncts, each as it was written; `terms` are those that they mention."""

    parts: tuple[tuple[str, Formula], ...]
    terms: tuple[Term, ...]

    @property
    def formula(self) -> Formula:
        return all_of(formula for _, formula in self.parts)


def parse_query(text: str, vocabulary: Vocabulary) -> Query:
    """Read a conjunction of terms and of conditions in square brackets."""
    if len(text) > MAX_QUERY_LENGTH:
        raise LimitError(f"the query is longer than {MAX_QUERY_LENGTH:,} characters")
    spec = vocabulary.spec
    conditions = ConditionReader(spec.space, _SOURCE)
    names = TermReader(spec.ontology, spec.prefixes, _SOURCE, conditions.problems)
    parts, terms = [], []
    for part in _conjuncts(parse(spec_grammar(), "query", text, _SOURCE, QueryError)):
        first = part.children[0]
        if part.data == "raw" and isinstance(first, Tree):
            condition = conditions.condition(first, text)
            parts.append((condition.text, condition.formula))
        else:
            terms.append(names.term(part))
            parts.append(
                (text[part.meta.start_pos : part.meta.end_pos], vocabulary.formula(terms[-1]))
            )
    if conditions.problems:
        raise QueryError(*conditions.problems)
    return Query(tuple(parts), tuple(terms))


def _conjuncts(query: Tree[Token]) -> list[Tree[Token]]:
    parts = (child for child in query.children if isinstance(child, Tree))
    return [
        leaf for part in parts for leaf in (_conjuncts(part) if part.data == "query" else [part])
    ]
