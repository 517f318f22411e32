"""What follows from all that is recorded for a row: absences, counts, and filled-in columns.

A row's **codes** are the classes that it gets from mappings that name no term: those of its coded
attributes, and the heads of plain mapping lines.
"""

from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from obx.base.caching import cached_property
from obx.base.errors import Caveat, QueryError
from obx.ontology.ontology import Ontology
from obx.ontology.reason.graphs import reach
from obx.ontology.terms import Named, Term
from obx.space.attributes import Instance
from obx.space.code_sets import CodeSet
from obx.space.followers import Follower
from obx.space.formulas import NEVER, Formula, Within, all_of, any_of, at_least, negation, positions
from obx.space.space import Space
from obx.space.valuesets import ValueSet


@dataclass(frozen=True, eq=False)
class CodeSource:
    """One coded attribute, or all the plain mapping lines. `formulas` has that of each code's
    class. An attribute that holds one code has no room for those above it, so it is never filled.
    """

    formulas: Mapping[str, Formula]
    is_fillable: bool


@dataclass(frozen=True, eq=False)
class Recorded:
    """`absent_below` and `filled_below` have the IRIs of those lines. `premises` has the terms that
    a term may follow from, by a mapping's condition or a Horn rule."""

    ontology: Ontology = field(default_factory=Ontology)
    space: Space = field(default_factory=lambda: Space(()))
    sources: Sequence[CodeSource] = ()
    absent_below: tuple[str, ...] = ()
    filled_below: tuple[str, ...] = ()
    premises: Mapping[Term, Collection[Term]] = field(default_factory=dict)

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
        unknown = map(self._unknown_under, self._classes_behind(term))
        return all_of([negation(having), *map(negation, unknown)])

    def not_absent(self, row: Instance, terms: Iterable[Term]) -> set[str]:
        """The classes X for which a row with these terms lacks `no X`."""
        if not self.absent_below:
            return set()
        doubtful = self.above_unknown_codes(row)
        following = (term for term, behind in self._derived.items() if doubtful & behind)
        present = {term.iri for term in (*terms, *following) if isinstance(term, Named)}
        return (present | doubtful) & self.may_be_absent

    def above_unknown_codes(self, row: Instance) -> set[str]:
        """The classes at or above the row's codes that the model does not know."""
        unknown = self.space.unknown_codes(row)
        codes = (codes.all[number].iri for _, codes, numbers in unknown for number in numbers)
        return set[str]().union(*map(self.ontology.at_or_above, codes))

    def at_least(self, count: int, iri: str) -> Formula:
        """The rows with so many codes at or below a class. A code that is only filled in above
        another is not counted."""
        return at_least(count, self._counted_under(iri).values())

    def fewer_than(self, count: int, iri: str) -> Formula:
        """The rows with fewer, even if the codes that the model does not know are counted."""
        counted = self._counted_under(iri)
        for own, holding in self._unknown_categories(iri):
            counted[own] = any_of([counted.get(own, NEVER), holding])
        # Of the formulas for one, two and more other codes, a row meets as many as it lists.
        most = min(count, len(self.ontology.at_or_below(iri)))
        listing = (own for n in range(1, most + 1) for own in self._listing_others(iri, n))
        return negation(at_least(count, [*counted.values(), *listing]))

    def filled_in(self, root: str) -> Formula:
        """The instances that have, with each code below the root, every code above it there."""
        scope = set(self.ontology.at_or_below(root))
        return all_of(
            any_of([negation(codes[iri]), codes[parent]])
            for codes in self._fillable
            for iri in sorted(scope.intersection(codes))
            for parent in self._nearest_above(iri, codes, scope)
        )

    def followers(self, free: frozenset[int]) -> Iterator[Follower]:
        """The filled-in columns above the codes at these positions."""
        for codes in self._fillable if self.filled_below else ():
            changing = {iri for iri, formula in codes.items() if positions(formula) & free}
            causes = defaultdict(list)
            for iri in sorted(changing):
                for above in self.ontology.at_or_above(iri):
                    if above in codes and above in self._filled and above not in changing:
                        causes[above].append(codes[iri])
            for iri, below in causes.items():
                is_set = codes[iri]
                if not isinstance(is_set, Within) or is_set.domain.size != 2:
                    label = self.ontology.lexicon.label(iri)
                    raise QueryError(
                        f"“{label}” is filled in from this term, but is no yes-or-no column; "
                        "name the attributes that may change"
                    )
                yield Follower(is_set, any_of(below))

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

    @property
    def _fillable(self) -> list[Mapping[str, Formula]]:
        return [source.formulas for source in self.sources if source.is_fillable]

    @cached_property
    def _derived(self) -> dict[Term, set[str]]:
        """Each term that has premises, with the classes behind it."""
        return {term: set(self._classes_behind(term)) for term in self.premises}

    def _classes_behind(self, term: Term) -> list[str]:
        """Those through whose codes a row might have the term."""
        behind = reach([term], lambda own: self.premises.get(own, ()))
        return [own.iri for own in behind if isinstance(own, Named)]

    def _counted_under(self, top: str) -> dict[str, Formula]:
        counted = {}
        for iri in self.ontology.at_or_below(top):
            if holders := [source for source in self.sources if iri in source.formulas]:
                counted[iri] = any_of(self._as_a_code_of_its_own(iri, own) for own in holders)
        return counted

    def _as_a_code_of_its_own(self, iri: str, source: CodeSource) -> Formula:
        codes = source.formulas
        if iri not in self._filled or not source.is_fillable:
            return codes[iri]
        strictly_below = set(self.ontology.at_or_below(iri)) - set(self.ontology.at_or_above(iri))
        below = (codes[own] for own in sorted(strictly_below) if own in codes)
        return all_of([codes[iri], negation(any_of(below))])

    def _nearest_above(self, iri: str, codes: Container[str], scope: set[str]) -> list[str]:
        """The others follow from these."""
        at_or_above = self.ontology.at_or_above
        above = [own for own in at_or_above(iri) if own != iri and own in scope and own in codes]
        strict = [own for own in above if iri not in at_or_above(own)]
        farther = {o for own in strict for o in at_or_above(own) if own not in at_or_above(o)}
        return [own for own in above if own not in farther]

    def _unknown_under(self, iri: str) -> Formula:
        """The rows with a code, at or below a class, that the model does not know."""
        holding = (formula for _, formula in self._unknown_categories(iri))
        return any_of([*self._listing_others(iri, 1), *holding])

    def _listing_others(self, top: str, count: int) -> Iterator[Formula]:
        """For each set, the rows in which it lists so many other codes at or below a class."""
        for code_set in self.space.sets:
            yield code_set.lists_others(self._numbers_under(top, code_set.name), count)

    def _unknown_categories(self, top: str) -> Iterator[tuple[str, Formula]]:
        """Each category at or below a class that the model does not know, with its IRI."""
        for position, attribute in enumerate(self.space.plain):
            if coded := attribute.coded:
                for number in self._numbers_under(top, attribute.name):
                    if (key := coded.keys.get(number, -1)) >= coded.known:
                        holding = self.space.within(position, ValueSet.of(key))
                        yield coded.codes.all[number].iri, holding

    def _numbers_under(self, top: str, name: str) -> list[int]:
        numbers = self._numbers[name]
        return [numbers[iri] for iri in self.ontology.at_or_below(top) if iri in numbers]

    @cached_property
    def _numbers(self) -> dict[str, dict[str, int]]:
        """By coded attribute and IRI, the number of each code."""
        by_name = {code_set.name: code_set.codes for code_set in self.space.sets}
        by_name |= {own.name: own.coded.codes for own in self.space.plain if own.coded}
        return {
            name: {code.iri: number for number, code in enumerate(codes.all)}
            for name, codes in by_name.items()
        }
