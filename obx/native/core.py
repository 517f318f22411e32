"""Trees over numbered cells, whole-number scores of their leaves, and the search for a point.

An **axis** stands for an attribute, and has cells numbered from 0. A **point** is a cell of each
axis, and a **run** is the first and last of some consecutive cells. A **worth** is the whole number
that a leaf adds to a score. Here is a tree with two leaves, and a point that scores at least 5:

>>> trees = Trees([4], [(0, [0, 2])], test=[0, -1, -1], left=[1, -1, -1], right=[2, -1, -1])
>>> PointSearch(trees, [(Score(trees, [0], [0, 1, 7]), 5)], near=[0]).run([], 1.0)
FoundPoint(point=[2], slack=2)
"""

import math
from array import array
from collections.abc import Mapping, Sequence
from enum import Enum
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from obx.native.library import NativeObject, call, in_parts

# The largest absolute value of a worth, and of the score that an inequality needs.
MOST_WORTH = 2**29
MOST_NEEDED = 2**61
# In a point that a search should come near, this says that any cell of the axis will do.
ANY_CELL = -1
TOO_CLOSE = -1
_POINTS_OF_A_CALL = 2048
# An axis, and runs of its cells.
Pin = tuple[int, Sequence[tuple[int, int]]]


class Trees(NativeObject):
    """The shape of some trees, without their leaves' values.

    `cells` has the number of cells of each axis. Each of the `tests` is an axis and a list of
    edges: a point goes left from the first edge up to but not including the second, from the third
    up to the fourth, and so on. For each node, `test` is an index into `tests`, or -1 at a leaf,
    and `left` and `right` are its children.

    Only linear formulas need `ranges`. For each axis, it has the least number of every cell, and
    then the greatest.
    """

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
        self._all_cells = sum(cells)
        all_edges = chain.from_iterable(edges for _, edges in tests)
        spans = np.fromiter(all_edges, np.int32).reshape(-1, 2)
        has_cells = spans[:, 0] < spans[:, 1]
        runs = spans[has_cells] - (0, 1)
        # Each test owns a slice of the runs, from its offset up to the next test's.
        span_offsets = np.cumsum([0, *(len(edges) // 2 for _, edges in tests)])
        run_offsets = np.append(0, np.cumsum(has_cells))[span_offsets]
        axes = [axis for axis, _ in tests]
        test_rows = np.column_stack([axes, ~run_offsets[:-1], ~run_offsets[1:]])
        # A row is a `Node` of trees.hpp. The leaf's row comes last, where the index -1 finds it.
        leaf_row = [-1, 0, 0]
        nodes = np.empty((np.size(test), 5), np.int32)
        nodes[:, :3] = np.vstack([test_rows, leaf_row]).astype(np.int32)[np.asarray(test)]
        nodes[:, 3] = left
        nodes[:, 4] = right
        numbers = np.concatenate(ranges, axis=None) if ranges else np.zeros(2 * self._all_cells)
        super().__init__("trees", cells, runs, nodes, numbers)

    def leaves(self, roots: ArrayLike, points: ArrayLike) -> NDArray[np.int32]:
        """For each point, the leaf that it reaches from each root."""
        leaves = np.empty((np.size(points) // self.axes, np.size(roots)), np.int32)
        call("trees_leaves", self.handle, roots, points, leaves)
        return leaves

    def with_the_same_leaves(
        self, roots: ArrayLike, point: ArrayLike
    ) -> list[list[tuple[int, int]]]:
        """Each axis's runs, in the box around a point where every tree gives the same leaf."""
        written = np.empty((self._all_cells, 3), np.int32)
        size = call("trees_same_leaves", self.handle, roots, point, written)
        box: list[list[tuple[int, int]]] = [[] for _ in range(self.axes)]
        for axis, first, last in written[:size].tolist():
            box[axis].append((first, last))
        return box

    def winners(
        self,
        roots: ArrayLike,
        values: ArrayLike,
        base: ArrayLike,
        margin: float,
        points: NDArray[np.int32],
    ) -> NDArray[np.int32]:
        """For each point, the index of its highest sum; or `TOO_CLOSE` if that does not lead by
        more than the margin. Its sums are the `base` and the `values` of its leaves."""
        winners = np.empty(len(points), np.int32)

        def fill(part: slice) -> None:
            call(
                "trees_winners",
                self.handle,
                roots,
                values,
                base,
                margin,
                points[part],
                winners[part],
            )

        in_parts(fill, len(points), _POINTS_OF_A_CALL)
        return winners


class Score(NativeObject):
    """A whole number for each point: the sum of the `worths` of the leaves that it reaches from the
    `roots`. For each axis in `tables`, the worth listed there for the point's cell is added too."""

    def __init__(
        self,
        trees: Trees,
        roots: ArrayLike,
        worths: ArrayLike,
        tables: Mapping[int, ArrayLike] | None = None,
    ) -> None:
        self.trees = trees
        axes_and_worths = chain.from_iterable((tables or {}).items())
        flat = np.concatenate([[], *axes_and_worths], axis=None)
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
        """Drop the pins that are not needed to keep the score below `needed`.

        No point that meets the `fixed` pins and those marked in `kept` may score `needed`. From the
        index `start` on, each pin without which that stays so is unmarked in `kept`. The pins must
        be on different axes, and within the `fixed` ones.

        The loop stops at a pin that is not settled in time, or only by a point whose slack is below
        the margin. The result is that pin's index, or the number of pins if all are settled.
        """
        arguments = needed, margin, flat_pins(fixed), flat_pins(pins), near, kept, start, seconds
        return call("score_delete_pins", self.handle, *arguments)

    def agree(
        self,
        needed: int,
        margin: int,
        point: ArrayLike,
        row: ArrayLike,
        axes: ArrayLike,
        held: int,
    ) -> list[int] | None:
        """Search locally from `point` for one that scores `needed` plus `margin`, and is like
        `row`.

        The result agrees with `row` on the first `held` of the `axes`, and then on each of the
        others in turn where it can. It is None if the search finds no such point.
        """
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
        """Search a box locally for high scores: once from `peak`, and then from random points.

        `box` has a flag and `leads` a number for every cell, axis after axis. `line` is the slope
        and offset that turn a score into a lead. Each cell's lead is raised to the highest that is
        found with that cell, and `peak` is overwritten with the highest point.
        """
        call("score_climb", self.handle, box, peak, climbs, *line, leads)


class FoundPoint(NamedTuple):
    """A point that meets a goal. `slack` is by how much it meets its tightest inequality."""

    point: list[int]
    slack: int


class Ended(Enum):
    """Why a run of a search ended without a point. Only `EXHAUSTED` proves that there is none."""

    EXHAUSTED = 0
    PAUSED = 1
    OVER_BUDGET = 2


# The library's status for a point that was found. `Status` in search.hpp has the same order.
_FOUND = len(Ended)


class PointSearch(NativeObject):
    """A search for a point at which each score of the goal reaches its bound, and the formulas
    given to `run` may hold. Local search comes first, from `starts` if given, and else from
    `near`."""

    def __init__(
        self,
        trees: Trees,
        goal: Sequence[tuple[Score, int]],
        near: ArrayLike,
        starts: ArrayLike | None = None,
    ) -> None:
        self._kept_alive = trees, goal
        self._near = near
        # The library writes a point's cells here, and then its slack.
        self._found = array("q", [0]) * (trees.axes + 1)
        handles = [score.handle.value for score, _ in goal]
        bounds = [needed for _, needed in goal]
        starts = near if starts is None else starts
        super().__init__("search", trees.handle, handles, bounds, starts)

    def run(
        self,
        program: ArrayLike,
        seconds: float,
        threads: int = 1,
        margin: int = 0,
        budget: float = math.inf,
    ) -> FoundPoint | Ended:
        """Require the formulas of a program too, and go on searching for about `seconds`.

        `budget` limits the nodes of all runs together. A point that is found is moved towards
        `near` while it keeps a slack of `margin`. The next run finds it again, unless a new formula
        rules it out.
        """
        limits = seconds, threads, int(min(budget, 2**62))
        status = call("search_run", self.handle, program, *limits, margin, self._near, self._found)
        if status != _FOUND:
            return Ended(status)
        *point, slack = self._found.tolist()
        return FoundPoint(point, slack)


def band_gains(
    sets: NDArray[np.bool_], own: ArrayLike, order: ArrayLike, drops: ArrayLike, states: ArrayLike
) -> NDArray[np.float64]:
    """For each set of an axis's bands, how much holding rows to it raises their weighted success.

    `sets` has a row of flags for each set, and only the data rows whose `own` band is in a set
    count for it. `states` holds those rows' leads, then their successes, then their weights.
    `drops` says how far each band lowers each row's lead, and `order` lists each row's bands from
    the least drop to the greatest. Within a set, a lead drops by the least of its bands' drops.
    """
    totals = np.zeros(len(sets))
    call("band_gains", sets, own, order, drops, states, totals)
    return totals


def flat_pins(pins: Sequence[Pin]) -> list[int]:
    """Each pin as its axis, its number of runs, and each run's first and last cell."""
    numbers = []
    for axis, runs in pins:
        numbers += [axis, len(runs), *chain.from_iterable(runs)]
    return numbers
