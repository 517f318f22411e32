"""The rows of a table as instances, to count quickly which of them meet a formula."""

from array import array
from bisect import bisect_left
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from obx.space.attributes import Instance
from obx.space.formulas import AllOf, AnyOf, Comparison, Formula, Within, holds

Mask = NDArray[np.bool_]

_MAX_CACHED_BYTES = 1 << 25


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
        self._masks: dict[Formula, Mask] = {}

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, row: int) -> Instance:
        return tuple(keys[ranks[row]] for keys, ranks in zip(self.keys, self.ranks, strict=True))

    def __iter__(self) -> Iterator[Instance]:
        return map(self.__getitem__, range(len(self)))

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "_masks": {}}

    def count(self, formula: Formula) -> int:
        return int(np.count_nonzero(self.meets(formula)))

    def meets(self, formula: Formula) -> Mask:
        """The caller must not change the mask."""
        mask = self._masks.get(formula)
        if mask is None:
            if len(self._masks) * (len(self) + 1000) > _MAX_CACHED_BYTES:
                self._masks.clear()
            mask = self._masks[formula] = self._evaluate(formula)
        return mask

    def _evaluate(self, formula: Formula) -> Mask:
        match formula:
            case Within(position, values):
                keys = self.keys[position]
                inside = np.zeros(len(keys), dtype=bool)
                for first, last in values.spans():
                    inside[bisect_left(keys, first) : bisect_left(keys, last + 1)] = True
                return inside[self.ranks[position]]
            case AllOf(parts):
                return np.logical_and.reduce([np.ones(len(self), bool), *map(self.meets, parts)])
            case AnyOf(parts):
                return np.logical_or.reduce([np.zeros(len(self), bool), *map(self.meets, parts)])
            case Comparison():
                return np.array([holds(formula, i) for i in self], dtype=bool)
