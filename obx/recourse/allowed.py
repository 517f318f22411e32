"""What `why_not` may change, and at what cost."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any

from obx.context.context import Context
from obx.recourse.realism import near_codes, ranges_of_data
from obx.space.attributes import Attribute, Instance
from obx.space.curves import Curve
from obx.space.space import Space
from obx.space.valuesets import MISSING, ValueSet


@dataclass(frozen=True)
class AllowedChanges:
    """Attributes are given by position. With `costs`, an attribute that has none stays. A missing
    value or a special code stays, unless `supply` has a cost for it."""

    frozen: frozenset[int] = frozenset()
    rising: frozenset[int] = frozenset()
    falling: frozenset[int] = frozenset()
    bounds: Mapping[int, ValueSet] = field(default_factory=dict)
    costs: Mapping[int, Fraction] | None = None
    supply: Mapping[int, Fraction] = field(default_factory=dict)
    max_changes: int | None = None
    margin: float = 0.0
    is_realistic: bool = False
    is_priced_by_spread: bool = False
    # Those at or below the frozen terms.
    frozen_classes: frozenset[str] = frozenset()
    # Only `for_row` fills these in.
    near_codes: Mapping[int, ValueSet] = field(default_factory=dict)
    in_data: Mapping[int, ValueSet] = field(default_factory=dict)

    def for_row(self, context: Context, row: Instance) -> "AllowedChanges":
        """An other code under a frozen term stays, and so does all that it fills in."""
        by_codes = context.space.filled_by_other_codes(row)
        filled = (own for iri, own in by_codes if iri in self.frozen_classes)
        return replace(
            self,
            frozen=self.frozen.union(*filled),
            supply={p: cost for p, cost in self.supply.items() if _lacks(context.space, row, p)},
            near_codes=near_codes(context, row),
            in_data=ranges_of_data(context) if self.is_realistic else {},
        )

    @property
    def is_priced(self) -> bool:
        """If not, a plan's cost is its number of changes."""
        return self.costs is not None or any(cost != 1 for cost in self.supply.values())

    def values(self, position: int, attribute: Attribute, key: int) -> ValueSet:
        """The values that an attribute may take, if the row has this key. No plan moves to a code
        that the model does not know."""
        own = ValueSet.of(key)
        if position in self.frozen or not self._has_cost(position, attribute, key):
            return own
        values = attribute.regular - self.near_codes.get(position, ValueSet())
        for limits in self.bounds, self.in_data:
            values &= limits.get(position, values)
        if attribute.coded:
            values &= ValueSet.between(0, attribute.coded.known - 1)
        # From a value that is supplied, there is no way up or down.
        if position in self.rising and key in attribute.regular:
            values &= ValueSet.between(key, MISSING)
        if position in self.falling and key in attribute.regular:
            values &= ValueSet.between(-MISSING, key)
        return values | own

    def curve(self, position: int, attribute: Attribute, key: int) -> Curve:
        """The cost of moving an attribute that may move."""
        if key not in attribute.regular:
            return Curve.change(position, attribute, key, self.supply[position])
        if self.costs is None:
            return Curve.change(position, attribute, key)
        return Curve.distance(position, attribute, key, self.costs[position])

    def movable(self, space: Space, row: Instance) -> tuple[int, ...]:
        return tuple(
            position
            for position, attribute in enumerate(space.attributes)
            if self.values(position, attribute, row[position]).size > 1
        )

    def held(self, space: Space, row: Instance) -> tuple[int, ...]:
        """The attributes that stay only because the row has no regular value for them."""
        return tuple(
            position
            for position in range(len(space.plain))
            if _lacks(space, row, position)
            and position not in self.supply
            and position not in self.frozen
            and (self.costs is None or position in self.costs)
        )

    def as_arguments(self, space: Space) -> dict[str, Any]:
        """Plain arguments for `allowed_changes` that give the same again."""
        attributes = space.attributes

        def names(positions: Iterable[int]) -> list[str]:
            return [attributes[position].name for position in sorted(positions)]

        def by_name(costs: Mapping[int, Fraction]) -> dict[str, float]:
            return {attributes[position].name: float(cost) for position, cost in costs.items()}

        bounds = {}
        for position, values in self.bounds.items():
            attribute = attributes[position]
            keys = (values.first, values.present.last) if attribute.is_numeric else values.keys()
            bounds[attribute.name] = list(map(attribute.value, keys))
        return {
            "frozen": names(self.frozen.difference(space.other_code_positions)),
            "rising": names(self.rising),
            "falling": names(self.falling),
            "costs": None if self.costs is None else by_name(self.costs),
            "bounds": bounds,
            "max_changes": None if self.max_changes is None else int(self.max_changes),
            "margin": self.margin,
            "supply": by_name(self.supply),
            "realistic": self.is_realistic,
        }

    def _has_cost(self, position: int, attribute: Attribute, key: int) -> bool:
        if key not in attribute.regular:
            return position in self.supply
        return self.costs is None or position in self.costs


def _lacks(space: Space, row: Instance, position: int) -> bool:
    return row[position] not in space.attributes[position].regular
