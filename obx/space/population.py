"""The rows of a table as instances, to count quickly which of them meet a formula."""

import copy
from array import array
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import reduce
from operator import and_, or_, xor

import numpy as np
from numpy.typing import NDArray

from obx.base.caching import cached_property
from obx.base.digests import digest
from obx.space.attributes import Attribute, Instance
from obx.space.column_arithmetic import Floats, as_float, compared
from obx.space.formulas import AllOf, AnyOf, Comparison, Formula, Junction, Within, holds
from obx.space.valuesets import MISSING

Mask = NDArray[np.bool_]
# A set of rows, with one bit for each.
_RowBits = int
# What a row may pass: a formula, or an attribute's position and the least rank of its value.
_RowTest = Formula | tuple[int, int]

_MAX_CACHED_BYTES = 1 << 25
# A set of values with more edges than this is evaluated whole, and not edge by edge.
_FEW_EDGES = 64
# 2^64 over the golden ratio, as in Fibonacci hashing.
_ODD_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class Population:
    """Rows, stored by column.

    For each attribute, `keys` has its distinct keys in rising order, and `ranks` has each row's
    index into them.
    """

    def __init__(self, instances: Iterable[Instance], width: int) -> None:
        # The rows are read once, so each column's keys are first coded in their order of arrival.
        codebooks: list[dict[int, int]] = [{} for _ in range(width)]
        codes = array("i")
        self._size = 0
        for instance in instances:
            columns = zip(codebooks, instance, strict=True)
            codes.extend([codebook.setdefault(key, len(codebook)) for codebook, key in columns])
            self._size += 1
        self.keys = [sorted(codebook) for codebook in codebooks]
        self.ranks = []
        for position, codebook in enumerate(codebooks):
            code_by_rank = [codebook[key] for key in self.keys[position]]
            rank_by_code = np.argsort(code_by_rank).astype(np.int32)
            self.ranks.append(rank_by_code[np.asarray(codes)[position::width]])
        # Emptied when it is full. Threads may share it, as each use is one dictionary operation.
        self._cache: dict[_RowTest, _RowBits] = {}

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, row: int) -> Instance:
        return tuple(keys[ranks[row]] for keys, ranks in zip(self.keys, self.ranks, strict=True))

    def __iter__(self) -> Iterator[Instance]:
        columns = zip(self.keys, self.ranks, strict=True)
        return zip(*(map(keys.__getitem__, ranks.tolist()) for keys, ranks in columns), strict=True)

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "_cache": {}}

    def rows(self, part: slice) -> list[Instance]:
        return list(self.take(np.arange(*part.indices(len(self)))))

    def take(self, rows: NDArray[np.integer]) -> "Population":
        """The rows with these indices.

        Given a matrix with a column for each attribute, each new row mixes values of several rows.
        """
        taken = copy.copy(self)
        taken._size = len(rows)
        taken._cache = {}
        if rows.ndim == 1:
            taken.ranks = [ranks[rows] for ranks in self.ranks]
        else:
            taken.ranks = [ranks[rows[:, position]] for position, ranks in enumerate(self.ranks)]
        return taken

    def only(self, kept: Mask) -> "Population":
        """These rows, as if the others had never been there: their keys are gone too."""
        rows = self.take(np.flatnonzero(kept))
        rows.keys = []
        for position, keys in enumerate(self.keys):
            remaining, ranks = np.unique(rows.ranks[position], return_inverse=True)
            rows.keys.append([keys[rank] for rank in remaining.tolist()])
            rows.ranks[position] = ranks.astype(np.int32)
        return rows

    def numbers_of(self, instance: Instance) -> NDArray[np.int64]:
        """Which rows are this instance."""
        numbers = None
        for position in self._most_varied_first:
            keys, ranks, key = self.keys[position], self.ranks[position], instance[position]
            rank = bisect_left(keys, key)
            if rank == len(keys) or keys[rank] != key:
                return np.zeros(0, np.int64)
            if numbers is None:
                numbers = np.flatnonzero(ranks == rank)
            elif len(numbers) > 1:
                numbers = numbers[ranks[numbers] == rank]
            elif not len(numbers) or ranks.item(numbers.item()) != rank:
                return numbers[:0]
        return np.arange(len(self)) if numbers is None else numbers

    @cached_property
    def _most_varied_first(self) -> list[int]:
        return sorted(range(len(self.keys)), key=lambda position: -len(self.keys[position]))

    def nearest(self, numbers: NDArray[np.integer], instance: Instance) -> Instance:
        """Of the rows with these numbers, the nearest. Two values are as far apart as the share of
        the different values that lies between them."""
        ranks = np.array([own.take(numbers) for own in self.ranks])
        own = np.array(list(map(bisect_left, self.keys, instance)))
        sizes = np.array(list(map(len, self.keys)))
        distances = (np.abs(ranks - own[:, None]) / sizes[:, None]).sum(axis=0)
        return self[numbers[distances.argmin()]]

    def content_hashes(self) -> NDArray[np.uint64]:
        """A hash of each row's values. It does not depend on the order of the rows."""
        hashes = np.zeros(len(self), np.uint64)
        for ranks in self.ranks:
            hashes = (hashes + ranks.astype(np.uint64) + np.uint64(1)) * _ODD_MULTIPLIER
            hashes ^= hashes >> np.uint64(29)
        return hashes * _ODD_MULTIPLIER

    def digest(self) -> str:
        """A SHA-256 of the rows' values. It does not depend on the order of the rows."""
        order = np.argsort(self.content_hashes())
        columns = (ranks[order].astype("<i4").data for ranks in self.ranks)
        return digest([repr(self.keys), *columns])

    def is_known(self, position: int) -> Mask:
        """Which rows have a value of the attribute."""
        return self.ranks[position] < bisect_left(self.keys[position], MISSING)

    def numbers(self, position: int, attribute: Attribute) -> Floats:
        """Each row's value of a numeric attribute, as the nearest float; NaN if it is missing."""
        distinct = [as_float(attribute.value(key)) for key in self.keys[position]]
        return np.array(distinct, np.float64)[self.ranks[position]]

    def count(self, formula: Formula) -> int:
        return self.row_bits(formula).bit_count()

    def meets(self, formula: Formula) -> Mask:
        packed = np.frombuffer(
            self.row_bits(formula).to_bytes(len(self) // 8 + 1, "little"), np.uint8
        )
        return np.unpackbits(packed, count=len(self), bitorder="little").view(bool)

    def row_bits(self, formula: Formula) -> _RowBits:
        """The rows that meet the formula, as one bit for each.

        A conjunction or a set of values is seldom asked for twice, so its parts or edges are cached
        instead.
        """
        match formula:
            case AllOf(parts):
                return reduce(and_, map(self.row_bits, parts), (1 << len(self)) - 1)
            case Within(position, values) if len(values.edges) <= _FEW_EDGES:
                # A value is inside if an odd number of the set's edges are at or below it.
                edges = ((position, bisect_left(self.keys[position], e)) for e in values.edges)
                return reduce(xor, map(self._cached, edges), 0)
        return self._cached(formula)

    def _cached(self, test: _RowTest) -> _RowBits:
        rows = self._cache.get(test)
        if rows is None:
            if len(self._cache) * (len(self) // 8 + 1000) > _MAX_CACHED_BYTES:
                self._cache.clear()
            rows = self._cache[test] = self._evaluate(test)
        return rows

    def _evaluate(self, test: _RowTest) -> _RowBits:
        match test:
            case AnyOf(parts):
                return reduce(or_, map(self.row_bits, parts), 0)
            case Junction(parts, count):
                mask = sum((self.meets(part) for part in parts), np.zeros(len(self), int)) >= count
            case Within(position, values):
                keys = self.keys[position]
                inside = np.zeros(len(keys), dtype=bool)
                for first, last in values.spans():
                    inside[bisect_left(keys, first) : bisect_left(keys, last + 1)] = True
                mask = inside[self.ranks[position]]
            case Comparison():
                is_settled, mask = compared(
                    test, lambda own: self.numbers(own.position, own.attribute)
                )
                doubtful = np.flatnonzero(~is_settled)
                mask[doubtful] = [holds(test, instance) for instance in self.take(doubtful)]
            case position, rank:
                mask = self.ranks[position] >= rank
        return int.from_bytes(np.packbits(mask, bitorder="little").tobytes(), "little")
