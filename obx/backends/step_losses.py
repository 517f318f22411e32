"""What an ensemble's score loses between the two instances of a pair.

Two copies of a model, bounded apart, cancel nothing. So the difference is taken tree by tree, and
only below the nodes that may tell the two apart. Most trees then add nothing at all.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from obx.backends.pairs import Pairs
from obx.base.deadline import Deadline
from obx.models.forms import LEAF, Ensemble, Floats, Indices
from obx.space.valuesets import ValueSet

Box = dict[int, ValueSet]


@dataclass(frozen=True, eq=False)
class _Exceeds:
    losses: Floats
    least: float

    def __call__(self, leaves: Indices) -> Indices:
        return (self.losses[leaves].sum(axis=1) > self.least).astype(np.int64)


class StepLosses:
    """How far a score falls from the first instance of a pair to the second. The score is the sum
    of the `values` of the leaves that are reached."""

    def __init__(
        self, ensemble: Ensemble, pairs: Pairs, values: Floats, deadline: Deadline
    ) -> None:
        self._ensemble, self._pairs, self._deadline = ensemble, pairs, deadline
        # The model's tests, and then the same as the second instance takes them.
        of_second = [
            (pairs.copies.get(position, position), own) for position, own in ensemble.tests
        ]
        self._tests = [*ensemble.tests, *of_second]
        self._offsets = 0, len(ensemble.tests)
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
            if ensemble.tests[self._test[node]][0] in pairs.copies:
                self._testing[self._test[node]].append(node)

    def above(self, least: float, given: Sequence[ValueSet]) -> Ensemble | None:
        """A model whose class 1 is a loss above `least`, for the pairs within the `given` values of
        each attribute. None if no tree loses anything."""
        self._deadline.check()
        box = {at: given[at] for copy in self._pairs.copies.items() for at in copy}
        forks = list(self._forks(box))
        settled = (self._both_settled((node, node), box) for _, node in forks)
        if all(self._high[first] <= self._low[second] for first, second in settled):
            return None
        rows: list[list[float]] = []
        roots = []
        for path, node in forks:
            roots.append(len(rows))
            self._grow(rows, path, box, (node, node))
        test, left, right = np.array([row[:3] for row in rows], np.int64).T
        losses = np.array([row[3] for row in rows])
        if losses.max() <= 0:
            return None
        scores, base = np.column_stack([0 * losses, losses]), np.array([least, 0.0])
        shape = np.array(roots), test, left, right, self._tests
        return Ensemble(self._pairs.space, *shape, scores, base, 0.0, _Exceeds(losses, least))

    def _loss(self, first: int, second: int) -> float:
        """How far the score falls from the first leaf to the second, less what rounding in a sum of
        all the trees can account for. Otherwise leaves of 1/3 and 2/3 would not make up for a leaf
        of 1."""
        before, after = self._value[first], self._value[second]
        rounding = (len(self._ensemble.roots) + 4) * math.ulp(1.0) * (abs(before) + abs(after))
        return 0.0 if before == after else before - after - rounding

    def _forks(self, box: Box) -> Iterator[tuple[list[tuple[int, bool]], int]]:
        """Each node where the two instances may first part, with the way to it."""
        shared_ways = {}
        for test in self._testing:
            first, second = (self._goes_left(test + offset, box) for offset in self._offsets)
            shared_ways[test] = first if first == second else None
        for test, nodes in self._testing.items():
            for node in nodes if shared_ways[test] is None else ():
                if (path := self._shared_path(node, shared_ways)) is not None:
                    yield path, node

    def _shared_path(
        self, node: int, shared_ways: dict[int, bool | None]
    ) -> list[tuple[int, bool]] | None:
        """The tests of shared attributes above a node, each with whether the way goes left. None
        unless both instances take that way at every other test."""
        path = []
        while (parent := self._parent[node]) != LEAF:
            test, is_left = self._test[parent], self._left[parent] == node
            if test not in shared_ways:
                path.append((test, is_left))
            elif shared_ways[test] != is_left:
                return None
            node = parent
        return path

    def _grow(
        self,
        rows: list[list[float]],
        path: list[tuple[int, bool]],
        box: Box,
        nodes: tuple[int, int],
    ) -> None:
        """Add a tree that follows the path and then both subtrees. A row is a node's test, its
        children and its loss; a child comes after its parent."""
        pending = [(len(rows), path, box, nodes)]
        rows.append([])
        while pending:
            self._deadline.check()
            at, path, box, nodes = pending.pop()
            first, second = self._both_settled(nodes, box)
            if path:
                test = path[-1][0]
            elif self._test[first] != LEAF:
                test = self._test[first]
            elif self._test[second] != LEAF:
                test = self._test[second] + self._offsets[1]
            else:
                rows[at] = [LEAF, LEAF, LEAF, self._loss(first, second)]
                continue
            position, values = self._tests[test]
            allowed = box.get(position, self._pairs.space.attributes[position].domain)
            rows[at] = [test, len(rows), len(rows) + 1, 0.0]
            for is_left, part in (True, allowed & values), (False, allowed - values):
                rows.append([LEAF, LEAF, LEAF, 0.0])
                if part and (not path or path[-1][1] == is_left):
                    pending.append(
                        (len(rows) - 1, path[:-1], {**box, position: part}, (first, second))
                    )

    def _both_settled(self, nodes: tuple[int, int], box: Box) -> tuple[int, int]:
        return self._settled(nodes[0], box, 0), self._settled(nodes[1], box, self._offsets[1])

    def _settled(self, node: int, box: Box, offset: int) -> int:
        """Down from a node, for as long as the box decides the way."""
        while self._test[node] != LEAF:
            goes_left = self._goes_left(self._test[node] + offset, box)
            if goes_left is None:
                break
            node = self._left[node] if goes_left else self._right[node]
        return node

    def _goes_left(self, test: int, box: Box) -> bool | None:
        """None if the box leaves it open."""
        position, values = self._tests[test]
        allowed = box.get(position, self._pairs.space.attributes[position].domain)
        going_left = allowed & values
        return None if going_left and going_left != allowed else bool(going_left)
