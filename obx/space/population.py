"""The rows of a table as instances, to count quickly which of them meet a formula."""

import copy
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import reduce
from itertools import accumulate, repeat
from operator import and_, or_, xor

import numpy as np
from numpy.typing import NDArray

from obx.base.caching import cached_property
from obx.base.digests import digest
from obx.space.attributes import Attribute, Instance
from obx.space.cells import Cells
from obx.space.column_arithmetic import Floats, compared
from obx.space.formulas import (
    AllOf,
    AnyOf,
    Comparison,
    Formula,
    Junction,
    OtherCodes,
    Within,
    holds,
)
from obx.space.sorted_keys import SortedKeys

Mask = NDArray[np.bool_]
# The distinct keys of an attribute, and each row's rank among them.
Column = tuple[SortedKeys, NDArray[np.int32]]
# A set of rows, with one bit for each.
_RowBits = int
# What a row may pass: a formula, or an attribute's position and the least rank of its value.
_RowTest = Formula | tuple[int, int]

_MAX_CACHED_BYTES = 1 << 25
# A set of values with more edges than this is evaluated whole, and not edge by edge.
_FEW_EDGES = 64
_FEW_PARTS = 32
# 2^64 over the golden ratio, as in Fibonacci hashing.
_ODD_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class Population(Sequence[Instance]):
    """Rows, stored by column.

    For each attribute, `keys` has its distinct keys in rising order, and `ranks` has each row's
    index into them.
    """

    def __init__(self, instances: Iterable[Instance], width: int) -> None:
        rows = list(instances)
        columns = zip(*rows, strict=True) if rows else [()] * width
        self._set_columns(len(rows), list(map(ranked_column, columns)))

    @staticmethod
    def of_columns(size: int, columns: Sequence[Column]) -> "Population":
        rows = Population((), 0)
        rows._set_columns(size, columns)
        return rows

    @staticmethod
    def joined(parts: Sequence["Population"], width: int) -> "Population":
        """The rows of each part in turn."""
        if len(parts) <= 1:
            return parts[0] if parts else Population((), width)
        return parts[0]._joined(parts)

    def _joined(self, parts: Sequence["Population"]) -> "Population":
        def column(position: int) -> Column:
            keys, ranks = ranked_column([key for part in parts for key in part.keys[position]])
            starts = accumulate((len(part.keys[position]) for part in parts), initial=0)
            among_all = [part.ranks[position] + at for part, at in zip(parts, starts, strict=False)]
            return keys, ranks[np.concatenate(among_all)]

        columns = list(map(column, range(len(self.keys))))
        return Population.of_columns(sum(map(len, parts)), columns)

    def _set_columns(self, size: int, columns: Sequence[Column]) -> None:
        self._size = size
        self.keys = [keys for keys, _ in columns]
        self.ranks = [ranks for _, ranks in columns]
        # Emptied when it is full. Threads may share it, as each use is one dictionary operation.
        self._cache: dict[_RowTest, _RowBits] = {}

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, row: int) -> Instance:  # type: ignore[override]
        columns = zip(self.keys, self.ranks, strict=True)
        return tuple([keys.key(ranks.item(row)) for keys, ranks in columns])

    def __iter__(self) -> Iterator[Instance]:
        if not self.keys:
            return repeat((), len(self))
        return zip(*map(SortedKeys.at, self.keys, self.ranks), strict=True)

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "_cache": {}}

    def ranks_at(self, position: int) -> NDArray[np.int32]:
        return self.ranks[position]

    def ranks_among(self, positions: Sequence[int], chosen: Mask) -> NDArray[np.int32]:
        """By position and then by chosen row."""
        ranks = [self.ranks[position][chosen] for position in positions]
        return np.array(ranks, np.int32).reshape(len(positions), np.count_nonzero(chosen))

    def points(self, cells: Sequence[Cells], parts: Iterable[slice]) -> Iterator[NDArray[np.int32]]:
        """For each part of the rows in turn, a matrix with the index of each value's cell."""
        cell_of_rank = [keys.cells(own.starts) for keys, own in zip(self.keys, cells, strict=True)]
        for part in parts:
            ranked = zip(cell_of_rank, self.ranks, strict=True)
            yield np.column_stack([indices[ranks[part]] for indices, ranks in ranked])

    def rows(self, part: slice) -> list[Instance]:
        return list(self.part(part))

    def part(self, rows: slice) -> "Population":
        columns = [(keys, ranks[rows]) for keys, ranks in zip(self.keys, self.ranks, strict=True)]
        return Population.of_columns(len(range(len(self))[rows]), columns)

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

    def with_values(self, keys: Mapping[int, int]) -> "Population":
        """The same rows, each with these keys at their positions."""
        same = np.zeros(len(self), np.int32)
        columns = [
            (SortedKeys([keys[position]]), same)
            if position in keys
            else (own, self.ranks_at(position))
            for position, own in enumerate(self.keys)
        ]
        return Population.of_columns(len(self), columns)

    def only(self, kept: Mask) -> "Population":
        """These rows, as if the others had never been there: their keys are gone too."""
        if kept.all():
            return self
        rows = self.take(np.flatnonzero(kept))
        rows.keys = []
        for position, keys in enumerate(self.keys):
            remaining, ranks = np.unique(rows.ranks[position], return_inverse=True)
            rows.keys.append(SortedKeys(keys.at(remaining)))
            rows.ranks[position] = ranks.astype(np.int32)
        return rows

    def numbers_of(self, instance: Instance) -> NDArray[np.int64]:
        """Which rows are this instance."""
        numbers = None
        for position in self._most_varied_first:
            keys, ranks, key = self.keys[position], self.ranks[position], instance[position]
            rank = keys.rank(key)
            if rank == len(keys) or keys.key(rank) != key:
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
        """Of the rows with these numbers, the nearest."""
        return self[numbers[self.distances(numbers, instance).argmin()]]

    def distances(self, numbers: NDArray[np.integer], instance: Instance) -> Floats:
        """Two values are as far apart as the share of the different values between them."""
        ranks = np.array([own.take(numbers) for own in self.ranks])
        own = np.array(list(map(SortedKeys.rank, self.keys, instance)))
        sizes = np.array(list(map(len, self.keys)))
        return (np.abs(ranks - own[:, None]) / sizes[:, None]).sum(axis=0)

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
        return self.ranks_at(position) < len(self.keys[position].present)

    def numbers(self, position: int, attribute: Attribute) -> Floats:
        """Each row's value of a numeric attribute, as the nearest float; NaN if it is missing."""
        return self.keys[position].numbers(attribute)[self.ranks_at(position)]

    def count(self, formula: Formula) -> int:
        return self.row_bits(formula).bit_count()

    def meets(self, formula: Formula) -> Mask:
        packed = np.frombuffer(
            self.row_bits(formula).to_bytes(len(self) // 8 + 1, "little"), np.uint8
        )
        return np.unpackbits(packed, count=len(self), bitorder="little").view(bool)

    def row_bits(self, formula: Formula) -> _RowBits:
        """The rows that meet the formula, as one bit for each.

        A short conjunction or a set of values is seldom asked for twice, so its parts or edges are
        cached instead.
        """
        match formula:
            case AllOf(parts) if len(parts) <= _FEW_PARTS:
                return self._evaluate(formula)
            case Within(position, values) if len(values.edges) <= _FEW_EDGES:
                # A value is inside if an odd number of the set's edges are at or below it.
                edges = ((position, self.keys[position].rank(e)) for e in values.edges)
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
            case AllOf(parts):
                return reduce(and_, map(self.row_bits, parts), (1 << len(self)) - 1)
            case AnyOf(parts):
                return reduce(or_, map(self.row_bits, parts), 0)
            case Junction(parts, count):
                mask = sum((self.meets(part) for part in parts), np.zeros(len(self), int)) >= count
            case Within(position, values):
                keys = self.keys[position]
                inside = np.zeros(len(keys), dtype=bool)
                for first, last in values.spans():
                    inside[keys.rank(first) : keys.rank(last + 1)] = True
                mask = inside[self.ranks_at(position)]
            case Comparison():
                is_settled, mask = compared(
                    test, lambda own: self.numbers(own.position, own.attribute)
                )
                doubtful = np.flatnonzero(~is_settled)
                mask[doubtful] = [holds(test, instance) for instance in self.take(doubtful)]
            case OtherCodes(masks, count, negated):
                listed = sum(self._bits_among(position, bits) for position, bits in masks)
                mask = (np.asarray(listed) >= count) != negated
            case position, rank:
                mask = self.ranks_at(position) >= rank
        return int.from_bytes(np.packbits(mask, bitorder="little").tobytes(), "little")

    def _bits_among(self, position: int, bits: int) -> NDArray[np.int64]:
        """For each row, how many of these bits its key has."""
        by_rank = [(key & bits).bit_count() for key in self.keys[position]]
        return np.array(by_rank, np.int64)[self.ranks_at(position)]


def ranked_column(keys: Sequence[int]) -> Column:
    distinct = sorted(set(keys))
    rank_of = dict(zip(distinct, range(len(distinct)), strict=True))
    return SortedKeys(distinct), np.fromiter(map(rank_of.__getitem__, keys), np.int32, len(keys))


def flag_matrix(instances: Sequence[Instance], first: int, stop: int) -> NDArray[np.uint8]:
    """The keys between two positions, all of which are flags."""
    packed = b"".join(bytes(instance[first:stop]) for instance in instances)
    return np.frombuffer(packed, np.uint8).reshape(len(instances), stop - first)
