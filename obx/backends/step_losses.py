"""What an ensemble's score loses when one attribute steps from one value to another.

Two copies of a model, bounded apart, cancel nothing. So the difference is taken tree by tree, and
only below the nodes that tell the two values apart. Most trees then add nothing at all.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from obx.base.deadline import Deadline
from obx.models.forms import LEAF, Ensemble, Floats, Indices
from obx.space.space import Space
from obx.space.valuesets import ValueSet

Box = dict[int, ValueSet]


@dataclass(frozen=True, eq=False)
class _Exceeds:
    losses: Floats
    least: float

    def __call__(self, leaves: Indices) -> Indices:
        return (self.losses[leaves].sum(axis=1) > self.least).astype(np.int64)


class StepLosses:
    """How far a score falls when the attribute at `position` goes from one value to another. The
    score is the sum of the `values` of the leaves that are reached."""

    def __init__(
        self, ensemble: Ensemble, position: int, values: Floats, deadline: Deadline
    ) -> None:
        self._ensemble, self._position, self._deadline = ensemble, position, deadline
        arrays = ensemble.test, ensemble.left, ensemble.right, ensemble.parents, values
        self._test, self._left, self._right, self._parent, self._value = (
            a.tolist() for a in arrays
        )
        self._low, self._high = list(self._value), list(self._value)
        self._testing: dict[int, list[int]] = defaultdict(list)
        for node in reversed(np.flatnonzero(ensemble.test != LEAF).tolist()):
            deadline.check()
            left, right = self._left[node], self._right[node]
            self._low[node] = min(self._low[left], self._low[right])
            self._high[node] = max(self._high[left], self._high[right])
            if ensemble.tests[self._test[node]][0] == position:
                self._testing[self._test[node]].append(node)

    def above(self, least: float, space: Space, before: int, after: int) -> Ensemble | None:
        """A model whose class 1 is a loss above `least`; None if no tree loses anything."""
        self._deadline.check()
        forks = list(self._forks(before, after))
        if all(self._high[first] <= self._low[second] for _, first, second in forks):
            return None
        rows: list[list[float]] = []
        roots = []
        for path, first, second in forks:
            roots.append(len(rows))
            self._grow(rows, path, {}, (first, second), (before, after))
        test, left, right = np.array([row[:3] for row in rows], np.int64).T
        losses = np.array([row[3] for row in rows])
        if losses.max() <= 0:
            return None
        scores, base = np.column_stack([0 * losses, losses]), np.array([least, 0.0])
        shape = np.array(roots), test, left, right, self._ensemble.tests
        return Ensemble(space, *shape, scores, base, 0.0, _Exceeds(losses, least))

    def _loss(self, first: int, second: int) -> float:
        """How far the score falls from the first leaf to the second, less what rounding in a sum of
        all the trees can account for. Otherwise leaves of 1/3 and 2/3 would not make up for a leaf
        of 1."""
        before, after = self._value[first], self._value[second]
        rounding = (len(self._ensemble.roots) + 4) * math.ulp(1.0) * (abs(before) + abs(after))
        return 0.0 if before == after else before - after - rounding

    def _forks(self, before: int, after: int) -> Iterator[tuple[list[tuple[int, bool]], int, int]]:
        """The way to each node where the two values first part, and the child that each takes."""
        for test, nodes in self._testing.items():
            values = self._ensemble.tests[test][1]
            if (before in values) == (after in values):
                continue
            for node in nodes:
                path = self._shared_path(node, before, after)
                if path is not None:
                    left, right = self._left[node], self._right[node]
                    yield (path, left, right) if before in values else (path, right, left)

    def _shared_path(self, node: int, before: int, after: int) -> list[tuple[int, bool]] | None:
        """The tests of other attributes above a node, each with whether the way goes left. None
        unless both values can reach the node."""
        path = []
        while (parent := self._parent[node]) != LEAF:
            position, going_left = self._ensemble.tests[self._test[parent]]
            is_left = self._left[parent] == node
            if position != self._position:
                path.append((self._test[parent], is_left))
            elif (before in going_left) != is_left or (after in going_left) != is_left:
                return None
            node = parent
        return path

    def _grow(
        self,
        rows: list[list[float]],
        path: list[tuple[int, bool]],
        box: Box,
        nodes: tuple[int, int],
        keys: tuple[int, int],
    ) -> None:
        """Add a tree that follows the path and then both subtrees. A row is a node's test, its
        children and its loss; a child comes after its parent."""
        pending = [(len(rows), path, box, nodes)]
        rows.append([])
        while pending:
            self._deadline.check()
            at, path, box, nodes = pending.pop()
            first, second = (self._settled(n, box, key) for n, key in zip(nodes, keys, strict=True))
            test = (
                path[-1][0] if path else self._test[first if self._test[first] != LEAF else second]
            )
            if test == LEAF:
                rows[at] = [LEAF, LEAF, LEAF, self._loss(first, second)]
                continue
            position, values = self._ensemble.tests[test]
            allowed = box.get(position, self._ensemble.space.attributes[position].domain)
            rows[at] = [test, len(rows), len(rows) + 1, 0.0]
            for is_left, part in (True, allowed & values), (False, allowed - values):
                rows.append([LEAF, LEAF, LEAF, 0.0])
                if part and (not path or path[-1][1] == is_left):
                    pending.append(
                        (len(rows) - 1, path[:-1], {**box, position: part}, (first, second))
                    )

    def _settled(self, node: int, box: Box, key: int) -> int:
        """Down from a node, for as long as the box and the attribute's value decide the way."""
        while self._test[node] != LEAF:
            position, values = self._ensemble.tests[self._test[node]]
            allowed = ValueSet.of(key) if position == self._position else box.get(position)
            if allowed is None or (allowed & values and allowed - values):
                break
            node = self._left[node] if allowed & values else self._right[node]
        return node
