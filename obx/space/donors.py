"""Rows that lend their values of some attributes to another row.

>>> rows = Population([(1, 7), (2, 7), (2, 8), (2, 9)], width=2)
>>> donors = Donors.among(rows, np.ones(4, bool), positions=[0])
>>> donors.spread(4), given((5, 5), {0: 2})
([{0: 1}, {0: 2}, {0: 2}, {0: 2}], (2, 5))
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from obx.solvers.deletion import delete_needless
from obx.space.attributes import Instance
from obx.space.formulas import Formula, holds
from obx.space.population import Mask, Population
from obx.space.sorted_keys import SortedKeys

# A donor's keys, by position.
Donation = Mapping[int, int]


@dataclass(frozen=True, eq=False)
class Donors:
    """The different values that some rows have at the `positions`, in rising order.

    For each position, `ranks` has a row of indices into its `keys`. So many `rows` have each value.
    """

    positions: tuple[int, ...]
    keys: Sequence[SortedKeys]
    ranks: NDArray[np.int32]
    rows: NDArray[np.int64]

    @staticmethod
    def among(population: Population, chosen: Mask, positions: Iterable[int]) -> "Donors":
        """The order of the population's rows makes no difference."""
        positions = tuple(sorted(positions))
        ranks = population.ranks_among(positions, chosen)
        ranks = ranks[:, np.lexsort(ranks)]
        firsts = np.flatnonzero(np.diff(ranks, prepend=-1).any(axis=0))
        keys = [population.keys[position] for position in positions]
        return Donors(positions, keys, ranks[:, firsts], np.diff(firsts, append=ranks.shape[1]))

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: int) -> Donation:
        columns = zip(self.positions, self.keys, self.ranks[:, index].tolist(), strict=True)
        return {position: keys.key(rank) for position, keys, rank in columns}

    def __iter__(self) -> Iterator[Donation]:
        return map(self.__getitem__, range(len(self)))

    def spread(self, count: int) -> list[Donation]:
        """The values of so many rows, at even steps through all. A common value comes often."""
        return [self[index] for index in self._at_even_steps(count).tolist()]

    def thinned(self, most: int) -> "Donors":
        """At most so many values, which stand for all of these."""
        if len(self) <= most:
            return self
        kept, rows = np.unique(self._at_even_steps(most), return_counts=True)
        return Donors(self.positions, self.keys, self.ranks[:, kept], rows)

    def _at_even_steps(self, count: int) -> NDArray[np.int64]:
        steps = (np.arange(count if len(self) else 0) + 0.5) / count * self.rows.sum()
        return np.searchsorted(np.cumsum(self.rows), steps, side="right")


def given(instance: Instance, donation: Donation) -> Instance:
    keys = list(instance)
    for position, key in donation.items():
        keys[position] = key
    return tuple(keys)


def least_change(row: Instance, formula: Formula, donation: Donation) -> Instance:
    """The row, with as few of the donor's values as make it lack the formula."""

    def with_only(taken: Iterable[int]) -> Instance:
        return given(row, {position: donation[position] for position in taken})

    differing = [position for position, key in donation.items() if key != row[position]]
    if len(differing) == 1:
        return with_only(differing)
    needed = delete_needless(differing[::-1], lambda rest, _: not holds(formula, with_only(rest)))
    return with_only(needed)
