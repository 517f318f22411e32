"""For each term of a specification, the formula of the instances that have it.

In DL-Lite_R every term of an instance follows from a single mapping head. So a term's certain
answers are the instances that meet one of the mappings whose head entails it: a formula. Rules
add conjunctions to it.

>>> from obx.spec.loading import parse_spec
>>> spec = parse_spec('''
... attribute age: integer 0..120
... class Senior subclass of Adult
... age >= 65 -> Senior
... ''')
>>> vocabulary = Vocabulary(spec)
>>> [spec.ontology.spell(term) for term in vocabulary.of((70,))]
['Senior', 'Adult']
"""

from collections import defaultdict
from collections.abc import Container
from dataclasses import dataclass
from typing import Literal

from obx.base.caching import cached_property
from obx.base.errors import QueryError
from obx.ontology.tbox import AUXILIARY
from obx.ontology.terms import (
    NOTHING,
    THING,
    Exists,
    Named,
    Term,
    absence_of,
    absent_class,
    signature,
)
from obx.ontology.values import as_value
from obx.space.attributes import Instance
from obx.space.formula_index import FormulaIndex
from obx.space.formulas import (
    ALWAYS,
    NEVER,
    Formula,
    OtherCodes,
    any_of,
    atoms,
    positions,
    with_no_other_code_required,
)
from obx.spec.mapping import Mapping
from obx.spec.named_terms import NamedTerm
from obx.spec.spec import Spec

TermKind = Literal["basic", "qualified"]


@dataclass(frozen=True)
class TermSource:
    """A head that entails a term; it has no mapping if it is `Thing`, which always holds."""

    head: Term
    mapping: Mapping | None

    @property
    def formula(self) -> Formula:
        return self.mapping.condition.formula if self.mapping else ALWAYS


class Vocabulary:
    """The terms that some instance may have, the plainest to read first."""

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self._sources = _sources_by_term(spec)
        formulas = spec.facts if spec.ontology.has_rules else _formulas_by_term(self._sources)
        self._formulas = {term: formula for term, formula in formulas.items() if _is_shown(term)}
        self._formulas |= {
            absence_of(term.iri): self.formula_of_named(NamedTerm(term), is_negated=True)
            for term in list(self._formulas)
            if isinstance(term, Named) and term.iri in spec.recorded.may_be_absent
        }
        self._distinct: dict[TermKind, dict[Formula, Term]] = {}
        self._indexes: dict[TermKind, tuple[list[tuple[Formula, Term]], FormulaIndex]] = {}

    @cached_property
    def _ranked(self) -> tuple[Term, ...]:
        heads = set(self.spec.heads)

        with_values = {own.role for own in map(as_value, heads) if own}

        def rank(term: Term) -> tuple[tuple[bool, ...], int, str]:
            """Classes come first and values next. Among each, heads come first; `R some C` comes
            before `R some Thing`; and a role that is given values before those above it."""
            is_value = as_value(term) is not None
            is_of_another_role = isinstance(term, Exists) and term.role not in with_values
            kind = isinstance(term, Exists), is_value, term not in heads, _is_basic(term)
            depth = self._rank_by_depth(term)
            return (*kind, is_of_another_role), depth, self.spec.ontology.spell(term)

        return tuple(sorted(self._formulas, key=rank))

    def _rank_by_depth(self, term: Term) -> int:
        """Several classes may have just the same codes of the model below them. The lowest of those
        says best what is present, and the highest what is absent."""
        at_or_above = self.spec.ontology.at_or_above
        if absent := absent_class(term):
            return len(at_or_above(absent))
        has_codes = self.spec.unfitted or self.spec.recorded.absent_below
        is_coded = has_codes and isinstance(term, Named)
        return -len(at_or_above(signature(term)[0])) if is_coded else 0

    def terms(self, kind: TermKind = "qualified") -> tuple[Term, ...]:
        if kind not in ("basic", "qualified"):
            raise QueryError(f"terms is basic or qualified, not {kind}")
        return self._ranked if kind == "qualified" else tuple(filter(_is_basic, self._ranked))

    def formula(self, term: Term) -> Formula:
        """The certain answers of any term."""
        if term in self._formulas:
            return self._formulas[term]
        if absent_class(term):
            return self.formula_of_named(NamedTerm(term))
        if as_value(term):
            return any_of(tie.having(term, self.spec.ontology) for tie in self.spec.property_ties)
        return ALWAYS if term == Named(THING) else NEVER

    def formula_of_named(self, named: NamedTerm, is_negated: bool = False) -> Formula:
        formula = named.formula(self.spec.recorded, self.formula, is_negated)
        return with_no_other_code_required(formula) if self._may_require_other_codes else formula

    @cached_property
    def _may_require_other_codes(self) -> bool:
        """Only the opposite of a mapping that rules some out can."""
        written = (own.condition.formula for own in self.spec.mappings if not own.is_implied)
        return any(isinstance(atom, OtherCodes) for own in written for atom in atoms(own))

    @cached_property
    def defined(self) -> frozenset[Term]:
        """The classes that follow from several terms together, by a Horn rule."""
        if not self.spec.ontology.has_rules:
            return frozenset()
        origins = self.spec.derivations.origins

        def has_several_premises(term: Term) -> bool:
            return any(isinstance(origin, frozenset) for origin in origins.get(term, ()))

        classes = (term for term in self._formulas if isinstance(term, Named))
        return frozenset(filter(has_several_premises, classes))

    @cached_property
    def code_groups(self) -> tuple[frozenset[int], ...]:
        """The positions of each set's flags, and those behind each class of `absent below`."""
        roots = (self.formula(Named(iri)) for iri in self.spec.recorded.absent_below)
        return (*(code_set.positions for code_set in self.spec.space.sets), *map(positions, roots))

    def sources(self, term: Term) -> list[TermSource]:
        return self._sources.get(term, [])

    def of(self, instance: Instance, kind: TermKind = "qualified") -> list[Term]:
        """Every term that the instance has, with its absences at their most general classes."""
        held = self.distinct_of(instance)
        is_told = {own: not self.is_implied_absence(own, held) for own in held} | {ALWAYS: True}
        return [term for term in self.terms(kind) if is_told.get(self._formulas[term])]

    def distinct_of(self, instance: Instance, kind: TermKind = "qualified") -> dict[Formula, Term]:
        """Those of the `distinct` terms that the instance has."""
        if kind not in self._indexes:
            distinct = self.distinct(kind)
            self._indexes[kind] = list(distinct.items()), FormulaIndex(self.spec.space, distinct)
        items, index = self._indexes[kind]
        return dict(map(items.__getitem__, index.met_by(instance)))

    def is_implied_absence(self, formula: Formula, held: Container[Formula]) -> bool:
        """Whether it is the absence of a class, and that of a higher one is among those `held`."""
        return any(higher in held for higher in self.higher_absences.get(formula, ()))

    @cached_property
    def higher_absences(self) -> dict[Formula, list[Formula]]:
        """By the formula of an absence, those of the classes above, which imply it."""
        absent = {absent_class(term): own for term, own in self._formulas.items()}
        higher: dict[Formula, list[Formula]] = defaultdict(list)
        for iri, formula in absent.items():
            for above in self.spec.ontology.at_or_above(iri) if iri else ():
                # Of two equivalent classes, neither is the higher.
                is_higher = iri not in self.spec.ontology.at_or_above(above)
                if is_higher and absent.get(above, formula) != formula:
                    higher[formula].append(absent[above])
        return dict(higher)

    def distinct(self, kind: TermKind = "qualified") -> dict[Formula, Term]:
        """The plainest term for each formula that tells some instances apart."""
        if kind not in self._distinct:
            plainest: dict[Formula, Term] = {}
            for term in self.terms(kind):
                plainest.setdefault(self._formulas[term], term)
            plainest.pop(ALWAYS, None)
            plainest.pop(NEVER, None)
            self._distinct[kind] = plainest
        return self._distinct[kind]


def _sources_by_term(spec: Spec) -> dict[Term, list[TermSource]]:
    heads = [TermSource(head, mapping) for mapping in spec.mappings for head in mapping.heads]
    sources = defaultdict(list)
    for source in (TermSource(Named(THING), None), *heads):
        for term in spec.ontology.consequences(source.head):
            sources[term].append(source)
    return dict(sources)


def _formulas_by_term(sources_by_term: dict[Term, list[TermSource]]) -> dict[Term, Formula]:
    # Terms with the same sources share one formula. That saves much on a long subclass chain.
    shared: dict[tuple[int, ...], Formula] = {}
    formulas = {}
    for term, sources in sources_by_term.items():
        key = tuple(map(id, sources))
        if key not in shared:
            shared[key] = any_of(source.formula for source in sources)
        formulas[term] = shared[key]
    return formulas


def _is_shown(term: Term) -> bool:
    """Users never see `Thing` itself, a term with `Nothing` or an auxiliary name in it, or one
    term nested in another."""
    if isinstance(term, Exists) and as_value(Named(term.filler)):
        return False
    is_internal = any(iri.startswith(AUXILIARY) or iri == NOTHING for iri in signature(term))
    return not is_internal and term != Named(THING)


def _is_basic(term: Term) -> bool:
    return not as_value(term) if isinstance(term, Named) else term.filler == THING
