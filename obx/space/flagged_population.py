"""Rows with sets of codes. Few of a row's flags are set, so those are kept as a sparse matrix."""

from collections.abc import Iterable, Iterator, Sequence
from typing import cast

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from obx.base.caching import cached_property
from obx.base.digests import digest
from obx.space.attributes import Instance
from obx.space.cells import Cells
from obx.space.column_arithmetic import Floats
from obx.space.population import Mask, Population
from obx.space.sorted_keys import SortedKeys

# A flag's key is its own rank.
_FLAG_KEYS = SortedKeys([0, 1])


class FlaggedPopulation(Population):
    """`unflagged` has the same rows without their flags, which come last in an instance."""

    def __init__(self, unflagged: Population, flags: sparse.csr_array) -> None:
        self._set_columns(len(unflagged), list(zip(unflagged.keys, unflagged.ranks, strict=True)))
        self._unflagged, self._flags = unflagged, flags
        self._first_flag = len(unflagged.keys)
        self.keys += [_FLAG_KEYS] * flags.shape[1]

    def _joined(self, parts: Sequence[Population]) -> Population:
        alike = cast(Sequence[FlaggedPopulation], parts)
        unflagged = Population.joined([part._unflagged for part in alike], self._first_flag)
        return FlaggedPopulation(unflagged, sparse.vstack([part._flags for part in alike], "csr"))

    def __getitem__(self, row: int) -> Instance:  # type: ignore[override]
        return self._instance(self._unflagged[row], row % len(self))

    def __iter__(self) -> Iterator[Instance]:
        return map(self._instance, self._unflagged, range(len(self)))

    def _instance(self, unflagged: Instance, row: int) -> Instance:
        flags = [0] * self._flags.shape[1]
        for flag in self._flags.indices[slice(*self._flags.indptr[row : row + 2])].tolist():
            flags[flag] = 1
        return (*unflagged, *flags)

    @cached_property
    def _by_column(self) -> sparse.csc_array:
        return self._flags.tocsc()

    def ranks_at(self, position: int) -> NDArray[np.int32]:
        flag = position - self._first_flag
        if flag < 0:
            return self.ranks[position]
        ranks = np.zeros(len(self), np.int32)
        ranks[self._by_column.indices[slice(*self._by_column.indptr[flag : flag + 2])]] = 1
        return ranks

    def ranks_among(self, positions: Sequence[int], chosen: Mask) -> NDArray[np.int32]:
        """The positions must be in order."""
        plain = [position for position in positions if position < self._first_flag]
        flags = np.array(positions[len(plain) :], int) - self._first_flag
        of_flags = self._by_column[:, flags].T.toarray()[:, chosen]
        return np.vstack([self._unflagged.ranks_among(plain, chosen), of_flags], dtype=np.int32)

    def points(self, cells: Sequence[Cells], parts: Iterable[slice]) -> Iterator[NDArray[np.int32]]:
        """A flag's key is its own cell."""
        for part in parts:
            (unflagged,) = self._unflagged.points(cells[: self._first_flag], [part])
            yield np.hstack([unflagged, self._flags[part].toarray()])

    def part(self, rows: slice) -> Population:
        return FlaggedPopulation(self._unflagged.part(rows), self._flags[rows])

    def take(self, rows: NDArray[np.integer]) -> Population:
        """Such rows are never mixed."""
        return FlaggedPopulation(self._unflagged.take(rows), self._flags[rows])

    def only(self, kept: Mask) -> Population:
        if kept.all():
            return self
        return FlaggedPopulation(self._unflagged.only(kept), self._flags[np.flatnonzero(kept)])

    def numbers_of(self, instance: Instance) -> NDArray[np.int64]:
        numbers = self._unflagged.numbers_of(instance[: self._first_flag])
        return numbers[self._differing_flags(numbers, instance) == 0]

    def distances(self, numbers: NDArray[np.integer], instance: Instance) -> Floats:
        """Two values of a flag are a half apart, like any two that are the only ones."""
        unflagged = self._unflagged.distances(numbers, instance[: self._first_flag])
        return unflagged + self._differing_flags(numbers, instance) / 2

    def _differing_flags(
        self, numbers: NDArray[np.integer], instance: Instance
    ) -> NDArray[np.int64]:
        own = np.array(instance[self._first_flag :], np.int64)
        shared = (self._flags @ own)[numbers]
        return np.diff(self._flags.indptr)[numbers] + own.sum() - 2 * shared

    def content_hashes(self) -> NDArray[np.uint64]:
        # SplitMix64's finaliser gives each flag a hash, and a row's flags add theirs up.
        hashes = np.arange(1, self._flags.shape[1] + 1, dtype=np.uint64)
        for shift, multiplier in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
            hashes = (hashes ^ hashes >> np.uint64(shift)) * np.uint64(multiplier)
        return self._unflagged.content_hashes() + self._flags.astype(np.uint64) @ hashes

    def digest(self) -> str:
        order = np.argsort(self.content_hashes())
        flags = self._flags[order].sorted_indices()
        columns = [ranks[order] for ranks in self.ranks] + [flags.indptr, flags.indices]
        return digest([repr(self._unflagged.keys), *(own.astype("<i8").data for own in columns)])
