"""What `why_not` may change, and at what cost."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from numbers import Real
from typing import Any

from obx.base.errors import QueryError
from obx.base.options import require_count
from obx.context.context import Context
from obx.space.attributes import Attribute, Instance, exact
from obx.space.space import Space
from obx.space.valuesets import MISSING, ValueSet
from obx.tables.rows import read_key

_Names = str | Iterable[str] | None


@dataclass(frozen=True)
class AllowedChanges:
    """Attributes are given by position. With `costs`, an attribute that has none stays."""

    frozen: frozenset[int] = frozenset()
    rising: frozenset[int] = frozenset()
    falling: frozenset[int] = frozenset()
    bounds: Mapping[int, ValueSet] = field(default_factory=dict)
    costs: Mapping[int, Fraction] | None = None
    max_changes: int | None = None
    margin: float = 0.0
    is_priced_by_spread: bool = False
    # Those at or below the frozen terms.
    frozen_classes: frozenset[str] = frozenset()

    def for_row(self, space: Space, row: Instance) -> "AllowedChanges":
        """An other code under a frozen term stays, and so does all that it fills in."""
        filled = (
            own for iri, own in space.filled_by_other_codes(row) if iri in self.frozen_classes
        )
        return replace(self, frozen=self.frozen.union(*filled))

    def values(self, position: int, attribute: Attribute, key: int) -> ValueSet:
        """The values that an attribute may take, if the row has this key. No plan moves to a code
        that the model does not know."""
        values = self.bounds.get(position, attribute.domain).present
        if attribute.coded:
            values &= ValueSet.between(0, attribute.coded.known - 1)
        is_unpriced = self.costs is not None and (
            position not in self.costs or (key == MISSING and attribute.is_numeric)
        )
        if position in self.frozen or is_unpriced:
            values = ValueSet()
        if position in self.rising:
            values &= ValueSet.between(key, MISSING)
        if position in self.falling:
            # From a missing value there is no way up or down.
            values &= ValueSet() if key == MISSING else ValueSet.between(-MISSING, key)
        return values | ValueSet.of(key)

    def movable(self, space: Space, row: Instance) -> tuple[int, ...]:
        return tuple(
            position
            for position, attribute in enumerate(space.attributes)
            if self.values(position, attribute, row[position]).size > 1
        )

    def held_as_missing(self, space: Space, row: Instance) -> tuple[int, ...]:
        """The attributes that stay only because the row lacks them. From a missing number there
        is no distance to price, and no way up or down."""
        movable = set(self.movable(space, row))
        return tuple(
            position
            for position, key in enumerate(row)
            if key == MISSING
            and position not in movable
            and position not in self.frozen
            and (self.costs is None or position in self.costs)
        )

    def as_arguments(self, space: Space) -> dict[str, Any]:
        """Plain arguments for `allowed_changes` that give the same again, with no need of data."""
        attributes = space.attributes

        def names(positions: Iterable[int]) -> list[str]:
            return [attributes[position].name for position in sorted(positions)]

        bounds = {}
        for position, values in self.bounds.items():
            attribute = attributes[position]
            keys = (values.first, values.present.last) if attribute.is_numeric else values.keys()
            bounds[attribute.name] = list(map(attribute.value, keys))
        costs = None
        if self.costs is not None:
            costs = {
                attributes[position].name: float(rate) for position, rate in self.costs.items()
            }
        return {
            "frozen": names(self.frozen.difference(space.other_code_positions)),
            "rising": names(self.rising),
            "falling": names(self.falling),
            "costs": costs,
            "bounds": bounds,
            "max_changes": None if self.max_changes is None else int(self.max_changes),
            "margin": self.margin,
        }


def allowed_changes(
    context: Context,
    *,
    frozen: _Names = (),
    rising: _Names = (),
    falling: _Names = (),
    costs: Mapping[str, float] | str | None = None,
    bounds: Mapping[str, Any] | None = None,
    max_changes: int | None = None,
    margin: float = 0,
) -> AllowedChanges:
    """Check the user's arguments."""
    if max_changes is not None:
        require_count("max_changes", max_changes)
    if _number("margin", margin) < 0:
        raise QueryError(f"margin is zero or more, not {margin}")
    frozen = [frozen] if isinstance(frozen, str) else list(frozen or ())
    return AllowedChanges(
        frozen=context.read_attributes(frozen).union(context.space.other_code_positions),
        rising=_numeric_attributes(context, rising),
        falling=_numeric_attributes(context, falling),
        bounds=_bounds(context, bounds),
        costs=_rates(context, costs),
        max_changes=max_changes,
        margin=float(margin),
        is_priced_by_spread=isinstance(costs, str),
        frozen_classes=context.classes_under(frozen),
    )


def _number(name: str, value: Any) -> Fraction:
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise QueryError(f"{name} is a number, not {value!r}")
    return exact(float(value))


def _numeric_attributes(context: Context, names: _Names) -> frozenset[int]:
    positions = context.read_attributes(names)
    for position in sorted(positions):
        attribute = context.space.attributes[position]
        if not attribute.is_numeric:
            (name,) = context.space.names_at([position])
            raise QueryError(f"{name} is categorical, so it cannot rise or fall")
    return positions


def _bounds(context: Context, bounds: Mapping[str, Any] | None) -> dict[int, ValueSet]:
    if not isinstance(bounds, Mapping | None):
        raise QueryError("bounds maps attributes to their ranges, such as {'age': (18, 65)}")
    allowed = {}
    for name, given in (bounds or {}).items():
        position = context.read_attribute(name)
        allowed[position] = _values_within(context.space.attributes[position], given)
    return allowed


def _values_within(attribute: Attribute, given: Any) -> ValueSet:
    """`given` has a number's lowest and highest value, either of which may be None; or it has some
    categories."""
    values = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not attribute.is_numeric:
        return ValueSet.of(*(read_key(attribute, value) for value in values))
    if len(values) != 2:
        raise QueryError(f"the bounds of {attribute.name} are its lowest and highest value")
    allowed = attribute.domain
    for end, side in zip(values, (attribute.at_least, attribute.at_most), strict=True):
        if end not in (None, math.inf, -math.inf):
            allowed &= side(_number(f"a bound of {attribute.name}", end))
    if not allowed:
        raise QueryError(f"no value of {attribute.name} lies from {values[0]} to {values[1]}")
    return allowed


def _rates(context: Context, costs: Mapping[str, float] | str | None) -> dict[int, Fraction] | None:
    if costs is None:
        return None
    if isinstance(costs, str) and costs == "spread":
        return spread_costs(context)
    if not isinstance(costs, Mapping):
        raise QueryError("costs maps attributes to numbers, or is 'spread'")
    rates: dict[int, Fraction] = {}
    for name, cost in costs.items():
        rate = _number(f"the cost of {name}", cost)
        rates |= dict.fromkeys(sorted(context.read_attributes([name])), rate)
    if not rates or min(rates.values()) < 0:
        raise QueryError("costs needs at least one attribute, and no cost below 0")
    return rates


def spread_costs(context: Context) -> dict[int, Fraction]:
    """Rates at which it costs 1 to move an attribute by its spread in the data."""
    space = context.space
    positions = [p for p in range(len(space.attributes)) if p not in space.other_code_positions]
    return context.data_cache.value(
        "spread", lambda: {p: 1 / _spread(context, p) for p in positions}
    )


def _spread(context: Context, position: int) -> Fraction:
    """The median absolute deviation; the mean one where that is 0; and 1 for a category."""
    import numpy as np

    data, attribute = context.population, context.space.attributes[position]
    if not data:
        raise QueryError("costs='spread' needs data=, to measure each attribute's spread on")
    if not attribute.is_numeric:
        return Fraction(1)
    numbers = data.numbers(position, attribute)
    numbers = numbers[~np.isnan(numbers)]
    deviations = np.abs(numbers - np.median(numbers)) if len(numbers) else np.zeros(1)
    return exact(float(np.median(deviations) or deviations.mean() or 1))
