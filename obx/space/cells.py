"""Cells: the pieces of a domain that some sets of values cannot tell apart.

>>> cells = Cells.cut(ValueSet.between(18, 100), [ValueSet.between(65, 100)])
>>> len(cells), cells.index(70), list(cells.values(1).spans())
(2, 1, [(65, 100)])
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from itertools import chain, starmap
from operator import or_

from obx.space.valuesets import ValueSet


@dataclass(frozen=True)
class Cells:
    """Runs of keys in rising order. Missing, where the domain has it, is the last cell."""

    domain: ValueSet
    starts: tuple[int, ...]

    @staticmethod
    def cut(domain: ValueSet, sets: Iterable[ValueSet]) -> "Cells":
        edges = set(domain.edges).union(*(values.edges for values in sets))
        rising = sorted(edges)
        spans = (
            rising[bisect_left(rising, first) : bisect_right(rising, last)]
            for first, last in domain.spans()
        )
        return Cells(domain, tuple(chain.from_iterable(spans)))

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def alternating(self) -> ValueSet:
        """Every second cell: one set that cuts a domain wherever these cells do."""
        edges = (*self.starts, self.domain.edges[-1])
        return ValueSet(edges[: len(edges) // 2 * 2])

    def index(self, key: int) -> int:
        return bisect_right(self.starts, key) - 1

    def values(self, first: int, last: int | None = None) -> ValueSet:
        """The values of one cell, or of the cells from `first` to `last`."""
        following = (first if last is None else last) + 1
        starts = self.starts
        edges = self.domain.edges
        stop = starts[following] if following < len(starts) else edges[-1]
        values = ValueSet((starts[first], stop))
        # Within the domain's first run there is no hole to cut out.
        return values if stop <= edges[1] else values & self.domain

    def values_in(self, runs: Iterable[tuple[int, int]]) -> ValueSet:
        """The values of one run of cells, or of more."""
        return reduce(or_, starmap(self.values, runs))

    def runs(self, values: ValueSet) -> list[tuple[int, int]]:
        """The first and last index of each run of cells that hold some of the values."""
        edges, starts = values.edges, self.starts
        if len(edges) == 2:
            return [(bisect_right(starts, edges[0]) - 1, bisect_left(starts, edges[1]) - 1)]
        touched = ((self.index(first), self.index(last)) for first, last in values.spans())
        return list(ValueSet.covering(touched).spans())

    def edges(self, values: ValueSet) -> list[int]:
        """The edges of a union of cells, counted in cells instead of keys."""
        return [bisect_left(self.starts, edge) for edge in values.edges]
