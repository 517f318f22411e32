"""The space of instances: the attributes, and what is assumed of them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from obx.base.caching import cached_property
from obx.base.errors import Caveat, Place
from obx.space.attributes import Attribute, Instance, Value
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
    attributes: tuple[Attribute, ...]
    assumptions: tuple[Condition, ...] = ()
    # The names of an array's columns, if they are not the attributes in their declared order.
    array_order: tuple[str, ...] | None = field(default=None, compare=False, repr=False)
    # What each `define` line gives its name.
    defined: Mapping[str, Expression | Formula] = field(
        default_factory=dict, compare=False, repr=False
    )

    @cached_property
    def positions(self) -> dict[str, int]:
        return {attribute.name: position for position, attribute in enumerate(self.attributes)}

    @cached_property
    def with_known_gap(self) -> tuple[Attribute, ...]:
        """The attributes that may be missing, and for which the model takes only one spelling of
        that.
        """
        return tuple(a for a in self.attributes if a.known_gap and a.may_be_missing)

    @property
    def caveats(self) -> tuple[Caveat, ...]:
        return tuple(
            Caveat("assume", f"only instances that meet “{assumption.text}” are considered")
            for assumption in self.assumptions
        )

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

    def values(self, instance: Instance) -> dict[str, Value]:
        """An instance as users see it."""
        return {a.name: a.value(key) for a, key in zip(self.attributes, instance, strict=True)}
