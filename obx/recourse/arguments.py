"""From the arguments of `why_not` to the changes that they allow."""

import math
from collections.abc import Iterable, Mapping
from fractions import Fraction
from numbers import Real
from typing import Any

from obx.base.errors import QueryError
from obx.base.options import listed_names, require_count
from obx.context.context import Context
from obx.recourse.allowed import AllowedChanges
from obx.space.attributes import Attribute, exact
from obx.space.valuesets import ValueSet
from obx.spec.restrictions import NO_ORDER
from obx.tables.rows import read_key

_Names = str | Iterable[str] | None

_FEW_CATEGORIES = 20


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
    supply: Mapping[str, float] | None = None,
    realistic: bool = False,
) -> AllowedChanges:
    """Check the user's arguments. They add to the specification's own restrictions."""
    if max_changes is not None:
        require_count("max_changes", max_changes)
    if _number("margin", margin) < 0:
        raise QueryError(f"margin is zero or more, not {margin}")
    if realistic and not context.population:
        raise QueryError("realistic=True needs data= (--data), to show what is realistic")
    declared = context.spec.restrictions
    frozen = [*declared.frozen, *listed_names(frozen)]
    return AllowedChanges(
        frozen=context.read_attributes(frozen).union(context.space.other_code_positions),
        rising=_with_an_order(context, [*declared.rising, *listed_names(rising)]),
        falling=_with_an_order(context, [*declared.falling, *listed_names(falling)]),
        bounds=_bounds(context, bounds),
        costs=_rates(context, costs),
        supply=_supply(context, supply),
        max_changes=max_changes,
        margin=float(margin),
        is_realistic=bool(realistic),
        is_priced_by_spread=isinstance(costs, str),
        frozen_classes=context.classes_under(frozen),
    )


def frozen_categories(context: Context, allowed: AllowedChanges) -> list[str]:
    """The frozen attributes that have a few categories, as protected ones do."""
    frozen = (own for position, own in enumerate(context.space.plain) if position in allowed.frozen)
    return [own.name for own in frozen if own.domain.size <= _FEW_CATEGORIES]


def _number(name: str, value: Any) -> Fraction:
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise QueryError(f"{name} is a number, not {value!r}")
    return exact(float(value))


def _with_an_order(context: Context, names: _Names) -> frozenset[int]:
    positions = context.read_attributes(names)
    for position in sorted(positions):
        attribute = context.space.attributes[position]
        if not attribute.has_order:
            (name,) = context.space.names_at([position])
            raise QueryError(f"{name} {NO_ORDER}")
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
    allowed = attribute.regular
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


def _supply(context: Context, supply: Mapping[str, float] | None) -> dict[int, Fraction]:
    if not isinstance(supply, Mapping | None):
        raise QueryError("supply maps attributes to the cost of giving them, such as {'income': 5}")
    costs = {}
    for name, cost in (supply or {}).items():
        position = context.read_attribute(name)
        costs[position] = _number(f"the cost of supplying {name}", cost)
        if costs[position] < 0:
            raise QueryError(f"the cost of supplying {name} is zero or more, not {cost}")
    return costs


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
    is_amount = data.meets(context.space.within(position, attribute.regular))
    numbers = data.numbers(position, attribute)[is_amount]
    deviations = np.abs(numbers - np.median(numbers)) if len(numbers) else np.zeros(1)
    return exact(float(np.median(deviations) or deviations.mean() or 1))
