"""The rows of a table as instances, to count quickly which of them meet a formula."""

from array import array
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import reduce
from operator import and_, or_, xor

import numpy as np
from numpy.typing import NDArray

from obx.space.attributes import Instance
from obx.space.formulas import AllOf, AnyOf, Comparison, Formula, Within, holds

Mask = NDArray[np.bool_]
# One bit for each row.
Rows = int

_MAX_CACHED_BYTES = 1 << 25
# Comparing a whole column this often is quicker than looking each row up.
_FEW_EDGES = 8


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
        self._known: dict[Formula, Rows] = {}

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, row: int) -> Instance:
        return tuple(keys[ranks[row]] for keys, ranks in zip(self.keys, self.ranks, strict=True))

    def __iter__(self) -> Iterator[Instance]:
        return map(self.__getitem__, range(len(self)))

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "_known": {}}

    def count(self, formula: Formula) -> int:
        return self._rows(formula).bit_count()

    def meets(self, formula: Formula) -> Mask:
        packed = np.frombuffer(self._rows(formula).to_bytes(len(self) // 8 + 1, "little"), np.uint8)
        return np.unpackbits(packed, count=len(self), bitorder="little").view(bool)

    def _rows(self, formula: Formula) -> Rows:
        # Conjunctions seldom recur, but their parts do.
        if isinstance(formula, AllOf):
            return reduce(and_, map(self._rows, formula.parts), (1 << len(self)) - 1)
        rows = self._known.get(formula)
        if rows is None:
            if len(self._known) * (len(self) // 8 + 1000) > _MAX_CACHED_BYTES:
                self._known.clear()
            rows = self._known[formula] = self._evaluate(formula)
        return rows

    def _evaluate(self, formula: Within | Comparison | AnyOf) -> Rows:
        match formula:
            case AnyOf(parts):
                return reduce(or_, map(self._rows, parts), 0)
            case Within():
                mask = self._within(formula)
            case Comparison():
                mask = np.array([holds(formula, instance) for instance in self], dtype=bool)
        return int.from_bytes(np.packbits(mask, bitorder="little").tobytes(), "little")

    def _within(self, atom: Within) -> Mask:
        """A value is inside if an odd number of the set's edges are at or below it."""
        keys, ranks = self.keys[atom.position], self.ranks[atom.position]
        edges = [bisect_left(keys, edge) for edge in atom.values.edges]
        if len(edges) <= _FEW_EDGES:
            return reduce(xor, (ranks >= edge for edge in edges), np.zeros(len(self), bool))
        return (np.searchsorted(edges, np.arange(len(keys)), "right") % 2 == 1)[ranks]
