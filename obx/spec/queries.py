"""From the text of a query to the formulas of its certain answers.

A query is a Manchester expression with conditions in square brackets, a rule, or SPARQL. Each part
of an `or` has its own certain answers, and `not` holds of every instance that is none.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

from lark import Token, Tree

from obx.base.deadline import Deadline
from obx.base.errors import Caveat, LimitError, Problem, QueryError
from obx.base.parsing import parse, place_of
from obx.ontology.query.queries import ConjunctiveQuery, QueryAtom, QueryVariable, role_atom
from obx.ontology.query.rules import is_rule, parse_rule
from obx.ontology.query.sparql import is_sparql, parse_pattern
from obx.ontology.terms import Role, Term, signature
from obx.ontology.values import as_value
from obx.space.conditions import ConditionReader, written_condition
from obx.space.formulas import Formula, all_of, any_of, negation, with_no_other_code_required
from obx.spec.named_terms import NamedTerm
from obx.spec.spec import Spec
from obx.spec.statements import spec_grammar
from obx.spec.terms import BEYOND_CONJUNCTIONS, SINGLE_TERMS, TermReader, names_in
from obx.spec.unfolding import Unfolder, caveats_of_shared_values, incompleteness_caveats
from obx.spec.vocabulary import Vocabulary

MAX_QUERY_LENGTH = 1_000_000

_SOURCE = "query"

_CLOSED_WORLD = Caveat(
    "absence", "“not” holds wherever the mappings and the ontology do not give a row the term"
)
_CLOSED_WORLD_OF_CODES = Caveat(
    "absence", f"{_CLOSED_WORLD.message}, unless a code that the model does not know might"
)


@dataclass(frozen=True)
class _Nested:
    """It stays a conjunctive query until it is asked, since it may take long to unfold."""

    query: ConjunctiveQuery
    is_negated: bool = False


@dataclass(frozen=True)
class _Connective:
    needs_all: bool
    parts: tuple["_Meaning", ...]


# A term or a condition has its formula at once.
_Meaning = Formula | _Nested | _Connective


@dataclass(frozen=True)
class Query:
    """The conjuncts, each with its text, and what a proof about them leaves out. With coded
    attributes, a row may fit neither the query nor its `opposite`."""

    conjuncts: tuple[tuple[str, _Meaning], ...]
    caveats: tuple[Caveat, ...]
    text: str = ""
    opposite: "Query | None" = None

    def unfolded(
        self, spec: Spec, is_met: Callable[[Formula], bool], deadline: Deadline
    ) -> list[tuple[str, Formula]]:
        """Each conjunct's certain answers; `is_met` says if some instance meets a formula."""
        unfolder = Unfolder(spec)

        def formula(meaning: _Meaning) -> Formula:
            if isinstance(meaning, _Connective):
                return (all_of if meaning.needs_all else any_of)(map(formula, meaning.parts))
            if not isinstance(meaning, _Nested):
                return meaning
            answers = unfolder.certain_answers(meaning.query, is_met, deadline)
            return with_no_other_code_required(negation(answers)) if meaning.is_negated else answers

        return [(text, formula(meaning)) for text, meaning in self.conjuncts]


def parse_query(text: str, vocabulary: Vocabulary) -> Query:
    if len(text) > MAX_QUERY_LENGTH:
        raise LimitError(f"the query is longer than {MAX_QUERY_LENGTH:,} characters")
    spec = vocabulary.spec
    if is_sparql(text):
        query = _from_atoms(parse_pattern(text, spec.ontology, spec.prefixes), vocabulary)
    elif is_rule(text):
        query = _from_atoms(parse_rule(text, spec.ontology, spec.prefixes), vocabulary)
    else:
        query = _from_manchester(text, vocabulary)
    return replace(query, text=text)


def parse_term(text: str, spec: Spec) -> Term:
    tree = parse(spec_grammar(), "choice", text, _SOURCE, QueryError)
    first, *more = _conjuncts(tree)
    if more or first.data not in (*SINGLE_TERMS, "absent"):
        raise QueryError(f"{text} is not one term")
    problems: list[Problem] = []
    term = spec.term_reader(_SOURCE, problems).term(first)
    if problems:
        raise QueryError(*problems)
    return term


def _from_atoms(query: ConjunctiveQuery, vocabulary: Vocabulary) -> Query:
    spec = vocabulary.spec
    if spec.has_values:
        query = replace(query, atoms=tuple(_as_value_term(atom, spec) for atom in query.atoms))
    if len(query.answer) != 1 or not isinstance(query.answer[0], QueryVariable):
        raise QueryError("the query must have exactly one answer variable, for the instance")
    parts = query.parts()
    caveats = spec.caveats(*(atom.term for atom in query.atoms))
    caveats += (*incompleteness_caveats(spec, parts), *caveats_of_shared_values(spec, parts))
    # A constant, or a part that is not linked to the answer, could match a named individual.
    arguments = [argument for atom in query.atoms for argument in atom.arguments]
    has_constant = not all(isinstance(argument, QueryVariable) for argument in arguments)
    has_unlinked_part = not all(part.answer for part in parts)
    assertions = sum(axiom.kind == "assertion" for axiom in spec.ontology.left_out)
    if assertions and (has_constant or has_unlinked_part):
        message = f"left out: the ontology's {assertions:,} assertion(s) about individuals"
        caveats += (Caveat("axiom", message),)
    names = spec.ontology.lexicon

    def meaning(part: ConjunctiveQuery) -> _Meaning:
        """An attribute's numbers are values that no mapping lists."""
        first, *more = part.atoms
        is_one_value = part.answer and not more and as_value(first.term)
        return vocabulary.formula(first.term) if is_one_value else _Nested(part)

    return Query(tuple((part.spell_body(names), meaning(part)) for part in parts), caveats)


def _as_value_term(atom: QueryAtom, spec: Spec) -> QueryAtom:
    """A link between a variable and a constant says `R value x` of the variable."""
    variables = [own for own in atom.arguments if isinstance(own, QueryVariable)]
    if len(atom.arguments) != 2 or len(variables) != 1:
        return atom
    is_inverse = atom.arguments[1] in variables
    constant = atom.arguments[0 if is_inverse else 1]
    term = parse_term(f"{'inverse ' * is_inverse}<{atom.predicate}> value {constant}", spec)
    return QueryAtom(signature(term)[0], (variables[0],))


def _from_manchester(text: str, vocabulary: Vocabulary) -> Query:
    spec = vocabulary.spec
    reader = _ManchesterReader(text, vocabulary)
    tree = parse(spec_grammar(), "choice", text, _SOURCE, QueryError)
    conjuncts = tuple((reader.written(part), reader.meaning(part)) for part in _conjuncts(tree))
    if reader.problems:
        raise QueryError(*reader.problems)
    caveats = (*spec.caveats(*reader.terms), *incompleteness_caveats(spec, reader.nested))
    caveats += caveats_of_shared_values(spec, reader.nested)
    caveats += tuple(Caveat("codes", problem.message) for problem in reader.conditions.unmet)
    if reader.denies_a_term:
        caveats += (_CLOSED_WORLD_OF_CODES if spec.unfitted else _CLOSED_WORLD,)
    if not spec.unfitted:
        return Query(conjuncts, caveats)
    denial = _ManchesterReader(text, vocabulary).meaning(tree, is_negated=True)
    return Query(conjuncts, caveats, opposite=Query(((f"not ({text})", denial),), ()))


class _ManchesterReader:
    """It lists the `terms` and the `nested` queries that it meets."""

    def __init__(self, text: str, vocabulary: Vocabulary) -> None:
        self._text, self._vocabulary = text, vocabulary
        spec = vocabulary.spec
        self.problems: list[Problem] = []
        self.conditions = ConditionReader(spec.space, _SOURCE, problems=self.problems)
        self._names = spec.term_reader(_SOURCE, self.problems)
        self.terms: list[Term] = []
        self.nested: list[ConjunctiveQuery] = []
        self.denies_a_term = False

    def written(self, part: Any) -> str:
        if part.data == "raw":
            return written_condition(part.children[0], self._text)
        return self._text[part.meta.start_pos : part.meta.end_pos]

    def meaning(self, part: Any, is_negated: bool = False) -> _Meaning:
        if part.data == "opposed":
            return self.meaning(part.children[0], not is_negated)
        if part.data in ("query", "either"):
            needs_all = (part.data == "query") != is_negated
            parts = tuple(self.meaning(own, is_negated) for own in part.children)
            return _Connective(needs_all, parts)
        if part.data == "raw":
            return self.conditions.condition(part.children[0], self._text, is_negated).formula
        self.denies_a_term |= is_negated
        if part.data == "nested":
            return _Nested(self._nested(part), is_negated)
        names = self._names
        named = names.count(part) if part.data == "under" else NamedTerm(names.term(part))
        self.terms.append(named.present)
        return self._vocabulary.formula_of_named(named, is_negated)

    def _nested(self, part: Tree[Token]) -> ConjunctiveQuery:
        variables = (QueryVariable(str(number)) for number in count())
        answer = next(variables)
        atoms = tuple(_atoms(part, answer, variables, self._names))
        self.terms += (atom.term for atom in atoms)
        self.nested.append(ConjunctiveQuery((answer,), atoms))
        return self.nested[-1]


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
    elif part.data in BEYOND_CONJUNCTIONS:
        message = "“not”, “no”, “or” and “at least” cannot stand inside “some”"
        names.problems.append(Problem(message, place_of(part, _SOURCE)))
    elif part.data == "valued":
        yield QueryAtom(signature(names.term(part))[0], (subject,))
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
