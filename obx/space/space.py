"""The space of instances: the attributes, and what is assumed of them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from operator import attrgetter

from obx.base.caching import cached_property
from obx.base.errors import Caveat, Place
from obx.space.attributes import Attribute, Instance, Values
from obx.space.code_sets import CodeSet, column_meanings
from obx.space.codes import Codes
from obx.space.formulas import Expression, Formula, Within, conjuncts, holds, within
from obx.space.valuesets import ValueSet

# Some values of each attribute.
Box = list[ValueSet]


@dataclass(frozen=True)
class Condition:
    """A formula, with its text in the specification's syntax and where that was written."""

    formula: Formula
    text: str
    place: Place | None = None


@dataclass(frozen=True)
class Space:
    """The `plain` attributes come first. Then come those that hold the `sets`' other codes, and
    last their flags."""

    attributes: tuple[Attribute, ...]
    assumptions: tuple[Condition, ...] = ()
    # The names of an array's columns, if they are not the attributes in their declared order.
    array_order: tuple[str, ...] | None = field(default=None, compare=False, repr=False)
    # What each `define` line gives its name.
    defined: Mapping[str, Expression | Formula] = field(
        default_factory=dict, compare=False, repr=False
    )

    sets: tuple[CodeSet, ...] = field(default=(), compare=False, repr=False)

    @cached_property
    def plain(self) -> tuple[Attribute, ...]:
        """The attributes that are declared as they are, and not as sets."""
        return self.attributes[: self.sets[0].others.start] if self.sets else self.attributes

    @cached_property
    def other_code_positions(self) -> range:
        return range(len(self.plain), self.sets[-1].others.stop) if self.sets else range(0)

    @cached_property
    def first_flag(self) -> int:
        """The position from which there are only flags."""
        flags = takewhile(attrgetter("flag"), reversed(self.attributes))
        return len(self.attributes) - len(list(flags))

    @cached_property
    def declared_names(self) -> tuple[str, ...]:
        return (*(own.name for own in self.plain), *(own.name for own in self.sets))

    def set_named(self, name: str) -> CodeSet | None:
        return next((code_set for code_set in self.sets if code_set.name == name), None)

    def title_of(self, name: str) -> str:
        """What people call an attribute. Any other name stays as it is."""
        if code_set := self.set_named(name):
            return code_set.title
        return self.attributes[self.positions[name]].title if name in self.positions else name

    def flags_named(self, column: str) -> list[int]:
        """The positions of the flags that a model's column of this name may be."""
        return [
            code_set.flags[number]
            for code_set in self.sets
            for number in column_meanings(code_set.name, code_set.codes, column)
            if number in code_set.flags
        ]

    def without_filled(self, flags: Sequence[int]) -> list[int]:
        """These positions, but for those that another of them fills in."""
        chosen = set(flags)
        filled = {
            code_set.flags[above]
            for code_set in self.sets
            if code_set.filling
            for number, position in code_set.flags.items()
            if position in chosen
            for above in code_set.filling[number]
            if number not in code_set.filling[above]
        }
        return [position for position in flags if position not in filled]

    def names_at(self, positions: Iterable[int]) -> list[str]:
        """The declared names of these attributes, in order. A flag goes by its set's."""
        attributes = (self.attributes[position] for position in sorted(positions))
        return list(dict.fromkeys(a.flag.set_name if a.flag else a.name for a in attributes))

    @cached_property
    def positions(self) -> dict[str, int]:
        return {attribute.name: position for position, attribute in enumerate(self.attributes)}

    @cached_property
    def with_known_gap(self) -> tuple[Attribute, ...]:
        """The attributes that may be missing, and for which the model takes only one spelling of
        that.
        """
        return tuple(a for a in self.attributes if a.known_gap and a.may_be_missing)

    @cached_property
    def caveats(self) -> tuple[Caveat, ...]:
        assumed = (
            Caveat("assume", f"only instances that meet “{assumption.text}” are considered")
            for assumption in self.assumptions
        )
        return (*assumed, *(caveat for own in self.sets for caveat in own.caveats()))

    def unknown_codes(self, row: Instance) -> Iterator[tuple[str, Codes, list[int]]]:
        """Each attribute in which the row has codes that the model does not know: its title, its
        codes, and the numbers of those."""
        for attribute, key in zip(self.plain, row, strict=False):
            if (coded := attribute.coded) and coded.known <= key < len(coded.numbers):
                yield attribute.title, coded.codes, [coded.numbers[key]]
        for code_set in self.sets:
            if others := code_set.other_codes(row):
                yield code_set.title, code_set.codes, others

    def filled_by_other_codes(self, row: Instance) -> Iterator[tuple[str, set[int]]]:
        """The IRI of each of the row's other codes, with the positions that it fills in."""
        for code_set in self.sets:
            for number in code_set.other_codes(row) if code_set.filling else ():
                filled = {code_set.flags[above] for above in code_set.filling[number]}
                yield code_set.codes.all[number].iri, filled

    def caveats_of(self, row: Instance | None) -> tuple[Caveat, ...]:
        return tuple(
            Caveat(
                "row", f"in the row's {title}, the model does not know {codes.describe_all(own)}"
            )
            for title, codes, own in (self.unknown_codes(row) if row else ())
        )

    def without_other_codes(self, row: Instance) -> Instance:
        """The row as the model sees it, which is an instance of the domain."""
        others = self.other_code_positions
        return (*row[: others.start], *[0] * len(others), *row[others.stop :]) if others else row

    def start_near(self, row: Instance | None) -> Instance:
        """The instance of the domain that a prover stays close to."""
        return self.without_other_codes(row) if row else self.plain_instance

    def admits(self, instance: Instance) -> bool:
        """Whether it meets every assumption."""
        return all(holds(assumption.formula, instance) for assumption in self.assumptions)

    @cached_property
    def plain_instance(self) -> Instance:
        """The instance with each number nearest to zero and each first category. It may break an
        assumption."""
        return tuple(attribute.domain.nearest(0) for attribute in self.attributes)

    def within(self, position: int, values: ValueSet) -> Formula:
        return within(position, values, self.attributes[position].domain)

    def bounding_box(self, formula: Formula) -> Box:
        """A box that holds every instance that meets the formula, and perhaps others."""
        box = [attribute.domain for attribute in self.attributes]
        for part in conjuncts(formula):
            if isinstance(part, Within):
                box[part.position] = part.values
        return box

    def values(self, instance: Instance) -> Values:
        """An instance as users see it."""
        values: Values = {
            a.name: a.value(key) for a, key in zip(self.plain, instance, strict=False)
        }
        return values | {code_set.name: code_set.ids(instance) for code_set in self.sets}
