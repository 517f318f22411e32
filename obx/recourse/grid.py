"""A few values of each attribute that may move, so that many changed rows can be tried at once.

A **point** is a changed row: for each attribute of the grid, the rank of its value.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from obx.base.errors import QueryError
from obx.context.context import Context
from obx.recourse.plans import PlanSpace
from obx.space.attributes import Attribute, Instance
from obx.space.column_arithmetic import Floats, as_float
from obx.space.curves import Curve
from obx.space.population import Population
from obx.space.sorted_keys import SortedKeys
from obx.space.valuesets import ValueSet

Points = NDArray[np.int32]

_QUANTILES = (0, 0.02, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 1)
_MOST_CATEGORIES = 100
# Beyond the data, amounts are tried at these multiples of its range.
_REACHES = (0.25, 1, 4, 20)
# Between two amounts, others are tried at these shares of the way.
_SHARES = np.linspace(0, 1, 25)
# Where distance costs nothing, it still breaks a tie between plans by this much.
_WEIGHT_OF_NEARNESS = 1e-6


class Grid:
    """The attributes at the `positions` each have some `keys`, among which is the row's own. The
    others keep their values in the `start`, which is the row or a plan for it."""

    def __init__(
        self, plans: PlanSpace, start: Instance, offered: Mapping[int, Iterable[int]]
    ) -> None:
        self.positions = sorted(offered)
        self.keys = [
            SortedKeys(sorted({plans.row[p], start[p], *_among(plans.values[p], offered[p])}))
            for p in self.positions
        ]
        self.row, self.start = self.point_of(plans.row), self.point_of(start)
        self._start = start

        # Each value is a move: the index of its attribute, and its rank.
        sizes = list(map(len, self.keys))
        self.axes = np.repeat(np.arange(len(sizes)), sizes)
        self.first_moves = np.cumsum([0, *sizes])[:-1]
        self.ranks = np.arange(len(self.axes)) - self.first_moves[self.axes]
        nearness = _WEIGHT_OF_NEARNESS * np.log1p(self._heights(plans.distances))
        self.prices = self._heights(plans.costs) + nearness

    def point_of(self, instance: Instance) -> Points:
        columns = zip(self.positions, self.keys, strict=True)
        return np.array([keys.rank(instance[p]) for p, keys in columns], np.int32)

    def nearest_points(self, rows: Population) -> Points:
        """Each value is taken up to the grid's next."""
        points = np.empty((len(rows), len(self.keys)), np.int32)
        for axis, (position, keys) in enumerate(zip(self.positions, self.keys, strict=True)):
            own = rows.keys[position].at(rows.ranks_at(position))
            points[:, axis] = np.minimum(list(map(keys.rank, own)), len(keys) - 1)
        return points

    def costs(self, points: Points) -> Floats:
        return self.prices[points + self.first_moves].sum(axis=1)

    def rows(self, points: Points) -> Population:
        fixed = np.zeros(len(points), np.int32)
        columns = [(SortedKeys([key]), fixed) for key in self._start]
        for axis, position in enumerate(self.positions):
            columns[position] = self.keys[axis], points[:, axis]
        return Population.of_columns(len(points), columns)

    def _heights(self, curves: Mapping[int, Curve]) -> Floats:
        columns = zip(self.positions, self.keys, strict=True)
        heights = (
            curves[p].floats_at(own) if p in curves else [0] * len(own) for p, own in columns
        )
        return np.fromiter(chain.from_iterable(heights), np.float64).clip(0)


def _among(values: ValueSet, keys: Iterable[int]) -> Iterator[int]:
    return (key for key in keys if key in values)


def ordinary_values(context: Context, plans: PlanSpace) -> dict[int, list[int]]:
    """For each attribute that may move: its categories, or the allowed amounts that are nearest to
    the data's quantiles."""
    quantiles = context.data_cache.value("quantiles", lambda: _quantiles(context))
    offered = {}
    for position in plans.movable:
        values = plans.values[position] & context.space.attributes[position].regular
        if (amounts := quantiles[position]) is None:
            every = list(values.keys())
            offered[position] = every[:: len(every) // _MOST_CATEGORIES + 1]
        else:
            offered[position] = list(map(values.nearest, amounts))
    return offered


def _quantiles(context: Context) -> list[list[int] | None]:
    """None for an attribute with categories. A number with few values has them all."""
    data = context.population
    if not data:
        raise QueryError("without proofs, a plan is sought among the values of data=")

    def of(position: int, attribute: Attribute) -> list[int] | None:
        if not attribute.is_numeric:
            return None
        is_amount = data.meets(context.space.within(position, attribute.regular))
        ranks = data.ranks_at(position)[is_amount]
        distinct = np.unique(ranks)
        if len(distinct) > len(_QUANTILES):
            distinct = np.quantile(ranks, _QUANTILES, method="nearest").astype(np.int32)
        return data.keys[position].at(distinct) or [attribute.regular.nearest(0)]

    return [of(position, own) for position, own in enumerate(context.space.attributes)]


def far_values(plans: PlanSpace, ordinary: Mapping[int, Sequence[int]]) -> dict[int, list[int]]:
    """The same, with amounts beyond the data."""
    offered = {position: list(keys) for position, keys in ordinary.items()}
    for position, keys in offered.items():
        attribute = plans.space.attributes[position]
        if attribute.is_numeric:
            low, high = (as_float(attribute.value(key)) for key in (min(keys), max(keys)))
            steps = np.array(_REACHES) * (high - low or abs(high) or 1)
            far = _round_keys(attribute, [*(low - steps), *(high + steps)], float(steps[0]))
            keys += map((plans.values[position] & attribute.regular).nearest, far)
    return offered


def finer_values(plans: PlanSpace, coarse: Grid, plan: Instance) -> dict[int, list[int]]:
    """For each number that the plan changes, amounts between its neighbours on the grid."""
    offered = {}
    for position, keys in zip(coarse.positions, coarse.keys, strict=True):
        attribute, key = plans.space.attributes[position], plan[position]
        if attribute.is_numeric and key != plans.row[position]:
            amounts = [own for own in keys if own in attribute.regular]
            at = amounts.index(key)
            around = amounts[max(0, at - 1) : at + 2]
            low, high = (as_float(attribute.value(own)) for own in (around[0], around[-1]))
            between = low * (1 - _SHARES) + high * _SHARES
            step = (high - low) / len(_SHARES)
            offered[position] = [*around, *_round_keys(attribute, between.tolist(), step)]
    return offered


def _round_keys(attribute: Attribute, numbers: Iterable[float], step: float) -> list[int]:
    """Those of the numbers, rounded to the power of ten below the step."""
    if not 0 < step < np.inf:
        return []
    places = -Decimal(step).adjusted()
    finite = (float(number) for number in numbers if np.isfinite(number))
    whole = attribute.kind == "integer"
    return [attribute.key(round(own, min(places, 0) if whole else places)) for own in finite]
