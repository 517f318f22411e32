"""From the arguments of `why_not` to what may change, and at what cost."""

import math
from collections.abc import Iterable, Mapping
from fractions import Fraction
from numbers import Real
from typing import Any

from obx.api.arguments import Names, positions_of, require_count
from obx.base.errors import QueryError
from obx.context.context import Context
from obx.explain.changes import AllowedChanges
from obx.space.attributes import Attribute, exact
from obx.space.valuesets import MISSING, ValueSet
from obx.tables.rows import read_key


def freedom_of(
    context: Context,
    frozen: Names,
    rising: Names,
    falling: Names,
    costs: Mapping[str, float] | str | None,
    bounds: Mapping[str, Any] | None,
    max_changes: int | None,
    margin: float,
) -> AllowedChanges:
    space = context.space
    stay, up, down = (positions_of(space, names) for names in (frozen, rising, falling))
    for attribute in (space.attributes[position] for position in sorted(up | down)):
        if not attribute.is_numeric:
            raise QueryError(f"{attribute.name} is categorical, so it cannot rise or fall")
    if max_changes is not None:
        require_count("max_changes", max_changes)
    if _number("margin", margin) < 0:
        raise QueryError(f"margin is zero or more, not {margin}")
    if not isinstance(bounds, Mapping | None):
        raise QueryError("bounds maps attributes to their ranges, such as {'age': (18, 65)}")
    positions_of(space, bounds)
    at = space.positions
    ranges = {
        at[n]: _allowed(space.attributes[at[n]], given) for n, given in (bounds or {}).items()
    }
    return AllowedChanges(
        stay, up, down, ranges, _rates(context, costs), max_changes, float(margin)
    )


def question_of(context: Context, target: int | None, freedom: AllowedChanges) -> dict[str, Any]:
    """Plain arguments for `why_not` that ask the same, with no need of data."""
    attributes, costs = context.space.attributes, freedom.costs
    bounds = {}
    for position, values in freedom.bounds.items():
        attribute = attributes[position]
        keys = (values.first, values.present.last) if attribute.is_numeric else values.keys()
        bounds[attribute.name] = list(map(attribute.value, keys))
    ways = "frozen", "rising", "falling"
    return {
        "target": None if target is None else context.model.classes[target],
        **{way: [attributes[p].name for p in sorted(getattr(freedom, way))] for way in ways},
        "costs": costs and {attributes[p].name: float(rate) for p, rate in costs.items()},
        "bounds": bounds,
        "max_changes": freedom.max_changes and int(freedom.max_changes),
        "margin": freedom.margin,
    }


def _number(name: str, value: Any) -> Fraction:
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise QueryError(f"{name} is a number, not {value!r}")
    return exact(float(value))


def _allowed(attribute: Attribute, given: Any) -> ValueSet:
    """A number's lowest and highest value, either of which may be None; or some categories."""
    values = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not attribute.is_numeric:
        return ValueSet.of(*(read_key(attribute, value) for value in values))
    if len(values) != 2:
        raise QueryError(f"the bounds of {attribute.name} are its lowest and highest value")
    allowed, name = attribute.domain, f"a bound of {attribute.name}"
    for value, side in zip(values, (attribute.at_least, attribute.at_most), strict=True):
        allowed &= allowed if value in (None, math.inf, -math.inf) else side(_number(name, value))
    if not allowed:
        raise QueryError(f"no value of {attribute.name} lies from {values[0]} to {values[1]}")
    return allowed


def _rates(context: Context, costs: Mapping[str, float] | str | None) -> dict[int, Fraction] | None:
    if costs is None:
        return None
    if isinstance(costs, str) and costs == "spread":
        if costs not in context.cache:
            spreads = (_spread(context, p) for p in range(len(context.space.attributes)))
            context.cache[costs] = {p: 1 / spread for p, spread in enumerate(spreads)}
        return context.cache[costs]
    if not isinstance(costs, Mapping):
        raise QueryError("costs maps attributes to numbers, or is 'spread'")
    positions_of(context.space, costs)
    rates = {context.space.positions[n]: _number(f"the cost of {n}", c) for n, c in costs.items()}
    if not rates or min(rates.values()) < 0:
        raise QueryError("costs needs at least one attribute, and no cost below 0")
    return rates


def _spread(context: Context, position: int) -> Fraction:
    """The median absolute deviation; the mean one where that is 0; and 1 for a category."""
    import numpy as np

    data, attribute = context.population, context.space.attributes[position]
    if not data:
        raise QueryError("costs='spread' needs data=, to measure each attribute's spread on")
    if not attribute.is_numeric:
        return Fraction(1)
    keys = [math.nan if key == MISSING else attribute.value(key) for key in data.keys[position]]
    numbers = np.array(keys, np.float64)[data.ranks[position]]
    numbers = numbers[~np.isnan(numbers)]
    deviations = np.abs(numbers - np.median(numbers)) if len(numbers) else np.zeros(1)
    return exact(float(np.median(deviations) or deviations.mean() or 1))
