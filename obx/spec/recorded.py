"""What follows from all that is recorded for a row: absences, counts, and filled-in columns.

A row's **codes** are the classes that it gets from mappings that name no term: those of its coded
attributes, and the heads of plain mapping lines.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from obx.base.caching import cached_property
from obx.base.errors import Caveat
from obx.ontology.ontology import Ontology
from obx.ontology.terms import Named, Term
from obx.space.attributes import Instance
from obx.space.code_sets import CodeSet
from obx.space.formulas import NEVER, Formula, all_of, any_of, at_least, negation
from obx.space.space import Space
from obx.space.valuesets import ValueSet


@dataclass(frozen=True, eq=False)
class Recorded:
    """`codes` has the formula of each code's class. `absent_below` and `filled_below` have the IRIs
    of those lines."""

    ontology: Ontology = field(default_factory=Ontology)
    space: Space = field(default_factory=lambda: Space(()))
    codes: Mapping[Term, Formula] = field(default_factory=dict)
    absent_below: tuple[str, ...] = ()
    filled_below: tuple[str, ...] = ()

    @cached_property
    def may_be_absent(self) -> frozenset[str]:
        """The classes X for which `no X` is a term."""
        return frozenset().union(*map(self.ontology.at_or_below, self.absent_below))

    @cached_property
    def _filled(self) -> frozenset[str]:
        return frozenset().union(*map(self.ontology.at_or_below, self.filled_below))

    def caveats(self) -> Iterator[Caveat]:
        for iri in self.absent_below:
            label = self.ontology.lexicon.label(iri)
            yield Caveat(
                "absence",
                f"below “{label}”, what is not recorded counts as absent; it may only not have "
                "been looked for",
            )

    def lacking(self, term: Term, having: Formula) -> Formula:
        """The rows without a term, given the formula of those `having` it. A code that gives no
        term, since the model does not know it, still counts against an absence."""
        unknown = self._unknown_under(term.iri, 1) if isinstance(term, Named) else NEVER
        return all_of([negation(having), negation(unknown)])

    def not_absent(self, row: Instance, terms: Iterable[Term]) -> set[str]:
        """The classes X for which a row with these terms lacks `no X`."""
        if not self.absent_below:
            return set()
        unknown = self.space.unknown_codes(row)
        codes = (codes.all[number].iri for _, codes, numbers in unknown for number in numbers)
        present = {term.iri for term in terms if isinstance(term, Named)}
        return present.union(*map(self.ontology.at_or_above, codes)) & self.may_be_absent

    def at_least(self, count: int, iri: str) -> Formula:
        """The rows with so many codes at or below a class. A code that is only filled in above
        another is not counted."""
        codes = (own for own in self.ontology.at_or_below(iri) if Named(own) in self.codes)
        return at_least(count, map(self._as_a_code_of_its_own, codes))

    def fewer_than(self, count: int, iri: str) -> Formula:
        """The rows with fewer, even if the codes that the model does not know are counted."""
        ways = [self.at_least(count, iri)]
        for unknown in range(1, count + 1):
            if (having := self._unknown_under(iri, unknown)) == NEVER:
                break
            ways.append(all_of([self.at_least(count - unknown, iri), having]))
        return negation(any_of(ways))

    def filled_in(self, root: str) -> Formula:
        """The instances that have, with each code below the root, every code above it there."""
        scope = set(self.ontology.at_or_below(root))
        return all_of(
            any_of([negation(self.codes[Named(iri)]), self.codes[Named(parent)]])
            for iri in sorted(scope)
            if self._is_fillable(iri)
            for parent in self._nearest_codes_above(iri, scope)
        )

    def with_filling(self, code_set: CodeSet) -> CodeSet:
        """The set, such that a cell's codes are filled in as they are read."""
        scopes = [set(self.ontology.at_or_below(root)) for root in self.filled_below]
        flagged = {code_set.codes.all[number].iri: number for number in code_set.flags}
        filling = {}
        for number, code in enumerate(code_set.codes.all):
            above = (iri for iri in self.ontology.at_or_above(code.iri) if iri in flagged)
            in_scope = [iri for iri in above if any(iri in scope for scope in scopes)]
            filling[number] = [flagged[iri] for iri in in_scope]
        return replace(code_set, filling=filling)

    def _as_a_code_of_its_own(self, iri: str) -> Formula:
        formula = self.codes[Named(iri)]
        if iri not in self._filled or not self._is_fillable(iri):
            return formula
        strictly_below = set(self.ontology.at_or_below(iri)) - set(self.ontology.at_or_above(iri))
        below = (self.codes[Named(own)] for own in sorted(strictly_below) if self._is_fillable(own))
        return all_of([formula, negation(any_of(below))])

    def _is_fillable(self, iri: str) -> bool:
        """An attribute that holds one code has no room for those above it."""
        return Named(iri) in self.codes and iri not in self._categories

    @cached_property
    def _categories(self) -> frozenset[str]:
        coded = [attribute.coded for attribute in self.space.plain if attribute.coded]
        return frozenset(code.iri for own in coded for code in own.codes.all)

    def _nearest_codes_above(self, iri: str, scope: set[str]) -> list[str]:
        """The others follow from these."""
        at_or_above = self.ontology.at_or_above
        above = [o for o in at_or_above(iri) if o != iri and o in scope and self._is_fillable(o)]
        strict = [own for own in above if iri not in at_or_above(own)]
        farther = {o for own in strict for o in at_or_above(own) if own not in at_or_above(o)}
        return [own for own in above if own not in farther]

    def _unknown_under(self, iri: str, count: int) -> Formula:
        """The rows in which some attribute holds so many codes, at or below a class, that the model
        does not know."""
        if not self._numbers:
            return NEVER
        below = self.ontology.at_or_below(iri)

        def numbers_of(name: str) -> set[int]:
            return {self._numbers[name][own] for own in below if own in self._numbers[name]}

        ways = [own.lists_others(numbers_of(own.name), count) for own in self.space.sets]
        for position, attribute in enumerate(self.space.plain):
            if (coded := attribute.coded) and count == 1:
                keys = (coded.keys.get(number, -1) for number in numbers_of(attribute.name))
                unknown = ValueSet.of(*(key for key in keys if key >= coded.known))
                ways.append(self.space.within(position, unknown))
        return any_of(ways)

    @cached_property
    def _numbers(self) -> dict[str, dict[str, int]]:
        """By coded attribute and IRI, the number of each code."""
        by_name = {code_set.name: code_set.codes for code_set in self.space.sets}
        by_name |= {own.name: own.coded.codes for own in self.space.plain if own.coded}
        return {
            name: {code.iri: number for number, code in enumerate(codes.all)}
            for name, codes in by_name.items()
        }
