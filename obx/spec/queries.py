"""From the text of a query to the formulas of its certain answers.

A query is a Manchester expression with conditions in square brackets, a rule, or SPARQL.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import count

from lark import Token, Tree

from obx.base.deadline import Deadline
from obx.base.errors import Caveat, LimitError, Problem, QueryError
from obx.base.parsing import parse, place_of
from obx.ontology.query.queries import ConjunctiveQuery, QueryAtom, QueryVariable, role_atom
from obx.ontology.query.rules import is_rule, parse_rule
from obx.ontology.query.sparql import is_sparql, parse_pattern
from obx.ontology.terms import Role, Term
from obx.space.conditions import ConditionReader
from obx.space.formulas import Formula
from obx.spec.spec import Spec
from obx.spec.statements import spec_grammar
from obx.spec.terms import TermReader, names_in
from obx.spec.unfolding import Unfolder, incompleteness_caveats
from obx.spec.vocabulary import Vocabulary

MAX_QUERY_LENGTH = 1_000_000

_SOURCE = "query"

# A conjunct's text and its meaning. A term or a condition has its formula at once. Any other
# conjunct stays a conjunctive query until it is asked, since it may take long to unfold.
_Conjunct = tuple[str, Formula | ConjunctiveQuery]


@dataclass(frozen=True)
class Query:
    """The conjuncts, each with its text, and what a proof about them leaves out."""

    conjuncts: tuple[_Conjunct, ...]
    caveats: tuple[Caveat, ...]
    text: str = ""

    def unfolded(
        self, spec: Spec, is_met: Callable[[Formula], bool], deadline: Deadline
    ) -> list[tuple[str, Formula]]:
        """Each conjunct's certain answers; `is_met` says if some instance meets a formula."""
        unfolder = Unfolder(spec)
        formulas = []
        for text, conjunct in self.conjuncts:
            if isinstance(conjunct, ConjunctiveQuery):
                conjunct = unfolder.certain_answers(conjunct, is_met, deadline)
            formulas.append((text, conjunct))
        return formulas


def parse_query(text: str, vocabulary: Vocabulary) -> Query:
    if len(text) > MAX_QUERY_LENGTH:
        raise LimitError(f"the query is longer than {MAX_QUERY_LENGTH:,} characters")
    spec = vocabulary.spec
    if is_sparql(text):
        query = _from_atoms(parse_pattern(text, spec.ontology, spec.prefixes), spec)
    elif is_rule(text):
        query = _from_atoms(parse_rule(text, spec.ontology, spec.prefixes), spec)
    else:
        query = _from_manchester(text, vocabulary)
    return replace(query, text=text)


def _from_atoms(query: ConjunctiveQuery, spec: Spec) -> Query:
    if len(query.answer) != 1 or not isinstance(query.answer[0], QueryVariable):
        raise QueryError("the query must have exactly one answer variable, for the instance")
    parts = query.parts()
    caveats = spec.caveats(*(atom.term for atom in query.atoms))
    caveats += incompleteness_caveats(spec, parts)
    # A constant, or a part that is not linked to the answer, could match a named individual.
    arguments = [argument for atom in query.atoms for argument in atom.arguments]
    has_constant = not all(isinstance(argument, QueryVariable) for argument in arguments)
    has_unlinked_part = not all(part.answer for part in parts)
    assertions = sum(axiom.kind == "assertion" for axiom in spec.ontology.left_out)
    if assertions and (has_constant or has_unlinked_part):
        message = f"left out: the ontology's {assertions:,} assertion(s) about individuals"
        caveats += (Caveat("axiom", message),)
    names = spec.ontology.lexicon
    return Query(tuple((part.spell_body(names), part) for part in parts), caveats)


def _from_manchester(text: str, vocabulary: Vocabulary) -> Query:
    spec = vocabulary.spec
    conditions = ConditionReader(spec.space, _SOURCE)
    names = TermReader(spec.ontology, spec.prefixes, _SOURCE, conditions.problems)
    conjuncts: list[_Conjunct] = []
    terms: list[Term] = []
    for part in _conjuncts(parse(spec_grammar(), "query", text, _SOURCE, QueryError)):
        written = text[part.meta.start_pos : part.meta.end_pos]
        if part.data == "raw":
            condition = conditions.condition(part.children[0], text)
            conjuncts.append((condition.text, condition.formula))
        elif part.data == "nested":
            variables = (QueryVariable(str(number)) for number in count())
            answer = next(variables)
            atoms = tuple(_atoms(part, answer, variables, names))
            terms += (atom.term for atom in atoms)
            conjuncts.append((written, ConjunctiveQuery((answer,), atoms)))
        else:
            term = names.term(part)
            terms.append(term)
            conjuncts.append((written, vocabulary.formula(term)))
    if conditions.problems:
        raise QueryError(*conditions.problems)
    nested = (part for _, part in conjuncts if isinstance(part, ConjunctiveQuery))
    return Query(tuple(conjuncts), (*spec.caveats(*terms), *incompleteness_caveats(spec, nested)))


def _conjuncts(tree: Tree[Token]) -> list[Tree[Token]]:
    if tree.data != "query":
        return [tree]
    return [leaf for part in tree.children if isinstance(part, Tree) for leaf in _conjuncts(part)]


def _atoms(
    part: Tree[Token], subject: QueryVariable, fresh: Iterator[QueryVariable], names: TermReader
) -> Iterator[QueryAtom]:
    """The atoms that say a Manchester expression of `subject`, with a fresh variable for each
    `some`.
    """
    first, last = part.children[0], part.children[-1]
    if part.data == "raw":
        message = "a condition is about the instance itself, so it cannot stand inside “some”"
        names.problems.append(Problem(message, place_of(part, _SOURCE)))
    elif isinstance(first, Token):
        yield QueryAtom(names.iri(first, "class"), (subject,))
    else:
        role_name, _ = next(names_in(part))
        role = Role(names.iri(role_name, "role"), inverse=first.data == "inverse")
        other = next(fresh)
        yield role_atom(role, subject, other)
        if isinstance(last, Token):
            yield QueryAtom(names.iri(last, "class"), (other,))
        else:
            for inner in _conjuncts(last):
                yield from _atoms(inner, other, fresh, names)
