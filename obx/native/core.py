"""Trees over numbered cells, whole-number scores of their leaves, and the search for a point.

An **axis** has cells numbered from 0, a **point** is a cell of each axis, and a **run** is the
first and last of some consecutive cells. A tree with two leaves, and a point that scores at least
5:

>>> trees = Trees([4], [(0, [0, 2])], test=[0, -1, -1], left=[1, -1, -1], right=[2, -1, -1])
>>> PointSearch(trees, [(Score(trees, [0], [0, 1, 7]), 5)], near=[0]).run([], 1.0)
Found(point=[2], slack=2)
"""

import math
from array import array
from collections.abc import Mapping, Sequence
from enum import Enum
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from obx.native.library import Owner, call

# A worth's size may be this at most, and a bound's that.
MOST_WORTH, MOST_NEEDED = 2**29, 2**61
# In the place of a cell that a point should be near.
ANY_CELL = -1
# An axis, and runs of its cells.
Pin = tuple[int, Sequence[tuple[int, int]]]


class Trees(Owner):
    """`cells` counts each axis's. A test is an axis, and the cells at which going left starts and
    stops by turns. A leaf's `test` is -1. `ranges` has for each axis the least number of every
    cell, and the greatest; linear formulas need them."""

    def __init__(
        self,
        cells: Sequence[int],
        tests: Sequence[tuple[int, Sequence[int]]],
        test: ArrayLike,
        left: ArrayLike,
        right: ArrayLike,
        ranges: Sequence[ArrayLike] | None = None,
    ) -> None:
        self.axes = len(cells)
        edges = np.fromiter(chain.from_iterable(own for _, own in tests), np.int32).reshape(-1, 2)
        is_run = edges[:, 0] < edges[:, 1]
        ends = np.cumsum([0, *(len(own) // 2 for _, own in tests)])
        starts = np.append(0, np.cumsum(is_run))[ends]
        heads = np.column_stack([[axis for axis, _ in tests], starts[:-1], starts[1:]])
        nodes = np.empty((np.size(test), 5), np.int32)
        nodes[:, :3] = np.vstack([heads, [-1, 0, 0]]).astype(np.int32)[np.asarray(test)]
        nodes[:, 3], nodes[:, 4] = left, right
        numbers = np.concatenate(ranges, axis=None) if ranges else np.zeros(2 * sum(cells))
        super().__init__("trees", cells, edges[is_run] - (0, 1), nodes, numbers)

    def leaves(self, roots: ArrayLike, points: ArrayLike) -> NDArray[np.int32]:
        """For each point, the leaf that it reaches from each root."""
        leaves = np.empty((np.size(roots), np.size(points) // self.axes), np.int32)
        call("trees_leaves", self.handle, roots, points, leaves)
        return leaves.T


class Score(Owner):
    """The `worths` of the leaves reached from the `roots`, plus a worth for the cell of each axis
    in `tables`."""

    def __init__(
        self,
        trees: Trees,
        roots: ArrayLike,
        worths: ArrayLike,
        tables: Mapping[int, ArrayLike] | None = None,
    ) -> None:
        self.trees = trees
        flat = np.concatenate([[], *chain.from_iterable((tables or {}).items())], axis=None)
        super().__init__("score", trees.handle, roots, worths, flat)

    def gains(self, point: ArrayLike) -> list[float]:
        """For each axis, a bound on what the trees gain when it alone may change."""
        gains = np.empty(self.trees.axes)
        call("score_gains", self.handle, point, gains)
        return gains.tolist()

    def delete_pins(
        self,
        needed: int,
        margin: int,
        fixed: Sequence[Pin],
        pins: Sequence[Pin],
        near: ArrayLike,
        kept: NDArray[np.int32],
        start: int,
        seconds: float,
    ) -> int:
        """Given that no point meets the pins and scores what is needed, unmark in `kept` each pin
        from `start` on without which that stays so. Pins are on different axes, and within the
        `fixed` ones. Gives the first that is not settled in time, or not by the margin."""
        lists = _flat(fixed), _flat(pins)
        return call(
            "score_delete_pins", self.handle, needed, margin, *lists, near, kept, start, seconds
        )

    def agree(
        self,
        needed: int,
        margin: int,
        point: ArrayLike,
        row: ArrayLike,
        axes: ArrayLike,
        held: int,
    ) -> list[int] | None:
        """Local search from `point` for one that beats what is needed by the margin. It agrees with
        `row` on the first `held` of the axes, and then on each of the others where it can."""
        moved = np.array(point, np.int32)
        wins = call("score_agree", self.handle, needed, margin, moved, row, axes, held)
        return moved.tolist() if wins else None

    def climb(
        self,
        box: NDArray[np.bool_],
        peak: NDArray[np.int32],
        climbs: int,
        line: tuple[float, float],
        leads: NDArray[np.float64],
    ) -> None:
        """Local search in a box, first from `peak`, which ends as the highest point. `box` and
        `leads` have the cells of all axes in a row; each lead is raised to the highest score found
        with its cell, put through the `line`'s slope and offset."""
        call("score_climb", self.handle, box, peak, climbs, *line, leads)


class Found(NamedTuple):
    """`slack` is by how much the point meets its tightest inequality."""

    point: list[int]
    slack: int


class Ended(Enum):
    EXHAUSTED = 0
    PAUSED = 1
    OVER_BUDGET = 2


# The status that comes after those.
_FOUND = len(Ended)


class PointSearch(Owner):
    """For a point at which each score is at least its bound, and the formulas may hold. Local
    search comes first, from `starts` if there are any, and else from `near`."""

    def __init__(
        self,
        trees: Trees,
        goal: Sequence[tuple[Score, int]],
        near: ArrayLike,
        starts: ArrayLike | None = None,
    ) -> None:
        self._kept_alive, self._near = (trees, goal), near
        self._found = array("q", [0]) * (trees.axes + 1)
        handles = [score.handle.value for score, _ in goal]
        bounds = [needed for _, needed in goal]
        super().__init__(
            "search", trees.handle, handles, bounds, near if starts is None else starts
        )

    def run(
        self,
        program: ArrayLike,
        seconds: float,
        threads: int = 1,
        margin: int = 0,
        budget: float = math.inf,
    ) -> Found | Ended:
        """Require more formulas, and go on for about so long, within a `budget` of nodes for all
        runs. A point is brought towards `near` while it keeps a slack of `margin`. It is found
        again unless a formula rules it out."""
        limits = seconds, threads, int(min(budget, 2**62))
        status = call("search_run", self.handle, program, *limits, margin, self._near, self._found)
        if status != _FOUND:
            return Ended(status)
        *point, slack = self._found.tolist()
        return Found(point, slack)


def band_gains(
    sets: NDArray[np.bool_], own: ArrayLike, order: ArrayLike, drops: ArrayLike, states: ArrayLike
) -> NDArray[np.float64]:
    """What each set of an axis's bands adds to the rows' weighted success, over the rows whose
    `own` band is in it. `states` are the rows' leads, successes and weights. A lead drops by as
    little as any band of the set lets it; `order` has that band first."""
    totals = np.zeros(len(sets))
    call("band_gains", sets, own, order, drops, states, totals)
    return totals


def _flat(pins: Sequence[Pin]) -> list[int]:
    return [n for axis, runs in pins for n in (axis, len(runs), *chain.from_iterable(runs))]
