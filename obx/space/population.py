"""The rows of a table as instances, to count quickly which of them meet a formula."""

import copy
from array import array
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import reduce
from operator import and_, or_, xor

import numpy as np
from numpy.typing import NDArray

from obx.space.attributes import Instance
from obx.space.formulas import AllOf, AnyOf, Comparison, Formula, Junction, Within, holds

Mask = NDArray[np.bool_]
# One bit for each row.
Rows = int
# A formula, or an attribute and the least rank that its value may have.
_Question = Formula | tuple[int, int]

_MAX_CACHED_BYTES = 1 << 25
_FEW_EDGES = 64
# 2^64 over the golden ratio, as in Fibonacci hashing.
_ODD_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class Population:
    """Stored by column: an attribute's distinct keys in rising order, and each row's index."""

    def __init__(self, instances: Iterable[Instance], width: int) -> None:
        seen: list[dict[int, int]] = [{} for _ in range(width)]
        codes, self._size = array("i"), 0
        for instance in instances:
            codes.extend([s.setdefault(k, len(s)) for s, k in zip(seen, instance, strict=True)])
            self._size += 1
        self.keys = [sorted(keys) for keys in seen]
        self.ranks = [
            np.argsort([by_arrival[key] for key in keys]).astype(np.int32)[
                np.asarray(codes)[position::width]
            ]
            for position, (by_arrival, keys) in enumerate(zip(seen, self.keys, strict=True))
        ]
        self._known: dict[_Question, Rows] = {}

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, row: int) -> Instance:
        return tuple(keys[ranks[row]] for keys, ranks in zip(self.keys, self.ranks, strict=True))

    def __iter__(self) -> Iterator[Instance]:
        columns = zip(self.keys, self.ranks, strict=True)
        return zip(*(map(keys.__getitem__, ranks.tolist()) for keys, ranks in columns), strict=True)

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "_known": {}}

    def rows(self, part: slice) -> list[Instance]:
        return list(self.taking(np.arange(*part.indices(len(self)))))

    def taking(self, rows: NDArray[np.integer]) -> "Population":
        """Some rows; with a column of indices for each attribute, mixtures of rows."""
        taken = copy.copy(self)
        taken._size, taken._known = len(rows), {}
        taken.ranks = [
            own[rows if rows.ndim == 1 else rows[:, p]] for p, own in enumerate(self.ranks)
        ]
        return taken

    def only(self, kept: Mask) -> "Population":
        """These rows, as if the others had never been there: their keys are gone too."""
        rows = self.taking(np.flatnonzero(kept))
        rows.keys = []
        for position, keys in enumerate(self.keys):
            remaining, ranks = np.unique(rows.ranks[position], return_inverse=True)
            rows.keys.append([keys[rank] for rank in remaining.tolist()])
            rows.ranks[position] = ranks.astype(np.int32)
        return rows

    def equals(self, instance: Instance) -> Mask:
        """Which rows are this instance."""
        rows, mask = np.arange(len(self)), np.zeros(len(self), bool)
        for keys, ranks, key in zip(self.keys, self.ranks, instance, strict=True):
            rank = bisect_left(keys, key)
            rows = rows[ranks[rows] == rank] if keys[rank : rank + 1] == [key] else rows[:0]
        mask[rows] = True
        return mask

    def content_hashes(self) -> NDArray[np.uint64]:
        """A scattered number for each row. Equal rows have the same, in any order of the rows."""
        hashes = np.zeros(len(self), np.uint64)
        for ranks in self.ranks:
            hashes = (hashes + ranks.astype(np.uint64) + np.uint64(1)) * _ODD_MULTIPLIER
            hashes ^= hashes >> np.uint64(29)
        return hashes * _ODD_MULTIPLIER

    def count(self, formula: Formula) -> int:
        return self._rows(formula).bit_count()

    def meets(self, formula: Formula) -> Mask:
        packed = np.frombuffer(self._rows(formula).to_bytes(len(self) // 8 + 1, "little"), np.uint8)
        return np.unpackbits(packed, count=len(self), bitorder="little").view(bool)

    def _rows(self, formula: Formula) -> Rows:
        """Conjunctions and sets seldom recur, but their parts and edges do."""
        match formula:
            case AllOf(parts):
                return reduce(and_, map(self._rows, parts), (1 << len(self)) - 1)
            case Within(position, values) if len(values.edges) <= _FEW_EDGES:
                # A value is inside if an odd number of the set's edges are at or below it.
                edges = ((position, bisect_left(self.keys[position], e)) for e in values.edges)
                return reduce(xor, map(self._cached, edges), 0)
        return self._cached(formula)

    def _cached(self, question: _Question) -> Rows:
        rows = self._known.get(question)
        if rows is None:
            if len(self._known) * (len(self) // 8 + 1000) > _MAX_CACHED_BYTES:
                self._known.clear()
            rows = self._known[question] = self._evaluate(question)
        return rows

    def _evaluate(self, question: _Question) -> Rows:
        match question:
            case AnyOf(parts):
                return reduce(or_, map(self._rows, parts), 0)
            case Junction(parts, count):
                mask = sum((self.meets(part) for part in parts), np.zeros(len(self), int)) >= count
            case Within(position, values):
                keys = self.keys[position]
                inside = np.zeros(len(keys), dtype=bool)
                for first, last in values.spans():
                    inside[bisect_left(keys, first) : bisect_left(keys, last + 1)] = True
                mask = inside[self.ranks[position]]
            case Comparison():
                mask = np.array([holds(question, instance) for instance in self], dtype=bool)
            case position, rank:
                mask = self.ranks[position] >= rank
        return int.from_bytes(np.packbits(mask, bitorder="little").tobytes(), "little")
