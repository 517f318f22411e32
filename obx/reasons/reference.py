"""The rows that reasons are counted on. Nothing here depends on their order."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv

from obx.base.caching import BoundedCache
from obx.base.deadline import NO_DEADLINE, Deadline
from obx.base.errors import QueryError
from obx.context.context import Context
from obx.explain.counterexamples import COMPARED_ROWS
from obx.space.attributes import Instance
from obx.space.formulas import Formula
from obx.space.population import Mask, Population

# Of a long table, about so many rows are searched on, and all the others are held out.
MOST_SEARCHED = 20_000

_CONFIDENCE = 0.95
_REMEMBERED_TALLIES = 2000


@dataclass(frozen=True)
class Precision:
    """Of so many `rows`, the share with the prediction, and its Clopper-Pearson interval. So many
    of the rows are `distinct`."""

    estimate: float
    low: float
    high: float
    rows: int
    distinct: int

    @staticmethod
    @lru_cache(maxsize=1024)
    def of(hits: int, rows: int, distinct: int, equal_pairs: int) -> "Precision":
        """`equal_pairs` is the sum, over the rows, of how many rows equal each."""
        tail = (1 - _CONFIDENCE) / 2
        # Copies are right or wrong together. This is Kish's effective sample size.
        independent = rows**2 / equal_pairs
        right, wrong = independent * hits / rows, independent * (rows - hits) / rows
        low = float(betaincinv(right, wrong + 1, tail)) if right else 0.0
        high = float(betaincinv(right + 1, wrong, 1 - tail)) if wrong else 1.0
        return Precision(hits / rows, low, high, rows, distinct)


@dataclass(frozen=True)
class Tally:
    """How a rule does. `coverage` and the numbers of some `exceptions` are of all the rows. The
    other fields are of those that are held out, as for `Precision.of`."""

    coverage: float
    exceptions: NDArray[np.int32]
    hits: int
    rows: int
    distinct: int
    equal_pairs: int

    def precision(self, own_copies: int) -> Precision | None:
        """The row that the rule was chosen for is no evidence for it, and nor are its copies."""
        if self.rows == own_copies:
            return None
        return Precision.of(
            hits=self.hits - own_copies,
            rows=self.rows - own_copies,
            distinct=self.distinct - bool(own_copies),
            equal_pairs=self.equal_pairs - own_copies**2,
        )


class Reference:
    """`order` has the numbers of the `rows`, sorted by a hash of their content. The first half is
    for choosing rules, and the rest `is_held_out` to measure them. So equal rows are on one side.
    """

    def __init__(self, context: Context, deadline: Deadline) -> None:
        if not context.population:
            raise QueryError(
                "reasons need data: their precision is counted on real rows. Pass a table of valid "
                "rows as data= (--data or --reference); a proof from explain needs none"
            )
        self.rows, self.predictions = context.population, context.predictions_by(deadline)
        hashes = self.rows.content_hashes()
        _, groups, sizes = np.unique(hashes, return_inverse=True, return_counts=True)
        fitting = int(np.searchsorted(np.cumsum(sizes), MOST_SEARCHED)) + 1
        self.is_held_out: Mask = groups >= min((len(sizes) + 1) // 2, fitting)
        self.order = np.argsort(groups, kind="stable").astype(np.int32)
        counts = np.bincount(self.predictions, minlength=len(context.model.classes))
        self.base_rates: list[float] = (counts / len(self.rows)).tolist()
        self._copies = sizes[groups]
        self._tallies = BoundedCache(_REMEMBERED_TALLIES)

    def spread(self, most: int) -> NDArray[np.int32]:
        """The numbers of all the rows; or if they are more, of so many at even steps."""
        return at_even_steps(self.order, most)

    def sample(self, most: int, *chosen: Mask) -> Population:
        """Up to so many rows of each choice, as if drawn at random."""
        numbers = [at_even_steps(self.order[own[self.order]], most) for own in chosen]
        return self.rows.take(np.concatenate(numbers))

    def tally(self, formula: Formula, predicted: int) -> Tally:
        return self._tallies.value((formula, predicted), lambda: self._count(formula, predicted))

    def held_out_copies(self, row: Instance) -> int:
        return int(np.count_nonzero(self.is_held_out[self.rows.numbers_of(row)]))

    def _count(self, formula: Formula, predicted: int) -> Tally:
        met, is_hit = self.rows.meets(formula), self.predictions == predicted
        counted = met & self.is_held_out
        copies = self._copies[counted]
        is_exception = met & ~is_hit
        return Tally(
            coverage=int(np.count_nonzero(met)) / len(met),
            exceptions=self.order[is_exception[self.order]][:COMPARED_ROWS].copy(),
            hits=int(np.count_nonzero(counted & is_hit)),
            rows=len(copies),
            distinct=round(float((1 / copies).sum())),
            equal_pairs=int(copies.sum()),
        )


def at_even_steps(numbers: NDArray[Any], most: int) -> NDArray[Any]:
    count = min(most, len(numbers))
    return numbers[np.arange(count) * len(numbers) // max(count, 1)]


def reference_of(context: Context, deadline: Deadline = NO_DEADLINE) -> Reference:
    return context.data_cache.value("reference", lambda: Reference(context, deadline))
