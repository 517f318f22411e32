"""Sets of an attribute's values.

Every value has an integer **key** (see `Attribute.key`), in the order of the values and with no
gaps, so one kind of set serves integers, reals, categories and the missing value.

>>> teens = ValueSet.between(13, 19)
>>> 15 in teens, list((ValueSet.between(0, 99) - teens).spans())
(True, [(0, 12), (20, 99)])
"""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

# The key of the missing value: above every float64, and next to no other key.
MISSING = 1 << 1025


@dataclass(frozen=True, slots=True)
class ValueSet:
    """The keys from `edges[0]` up to but not including `edges[1]`, then from `edges[2]`, …"""

    stored_as = "ValueSet edges"
    edges: tuple[int, ...] = ()

    @staticmethod
    def between(first: int, last: int) -> "ValueSet":
        return ValueSet((first, last + 1) if first <= last else ())

    @staticmethod
    def of(*keys: int) -> "ValueSet":
        return ValueSet.covering((key, key) for key in keys)

    @staticmethod
    def covering(spans: Iterable[tuple[int, int]]) -> "ValueSet":
        """The union of inclusive spans, which may overlap and come in any order."""
        edges: list[int] = []
        for first, last in sorted(spans):
            if edges and first <= edges[-1]:
                edges[-1] = max(edges[-1], last + 1)
            elif first <= last:
                edges += (first, last + 1)
        return ValueSet(tuple(edges))

    def spans(self) -> Iterator[tuple[int, int]]:
        """The first and last key of each run."""
        for index in range(0, len(self.edges), 2):
            yield self.edges[index], self.edges[index + 1] - 1

    def keys(self) -> Iterator[int]:
        for first, last in self.spans():
            yield from range(first, last + 1)

    def nearest(self, key: int) -> int:
        """The member that is closest to the key, which may be the key itself."""
        after = bisect_right(self.edges, key)
        if after % 2:
            return key
        neighbours = []
        if after > 0:
            neighbours.append(self.edges[after - 1] - 1)
        if after < len(self.edges):
            neighbours.append(self.edges[after])
        return min(neighbours, key=lambda neighbour: abs(neighbour - key))

    @property
    def size(self) -> int:
        return sum(self.edges[1::2]) - sum(self.edges[::2])

    @property
    def first(self) -> int:
        return self.edges[0]

    @property
    def last(self) -> int:
        return self.edges[-1] - 1

    @property
    def present(self) -> "ValueSet":
        """This set without the missing value."""
        return ValueSet(self.edges[:-2]) if self.edges and self.edges[-1] > MISSING else self

    def __bool__(self) -> bool:
        return bool(self.edges)

    def __contains__(self, key: int) -> bool:
        return bisect_right(self.edges, key) % 2 == 1

    def __or__(self, other: "ValueSet") -> "ValueSet":
        return ValueSet.covering([*self.spans(), *other.spans()])

    def __and__(self, other: "ValueSet") -> "ValueSet":
        mine, theirs = self.edges, other.edges
        edges: list[int] = []
        i = j = 0
        while i < len(mine) and j < len(theirs):
            start, stop = max(mine[i], theirs[j]), min(mine[i + 1], theirs[j + 1])
            if start < stop:
                edges += (start, stop)
            if mine[i + 1] == stop:
                i += 2
            else:
                j += 2
        return ValueSet(tuple(edges))

    def __sub__(self, other: "ValueSet") -> "ValueSet":
        # An edge before all others and one after them turn a set into its complement.
        return self & ValueSet((-MISSING, *other.edges, MISSING + 2))

    def __le__(self, other: "ValueSet") -> bool:
        return self & other == self
