"""The data, as half to choose rules on and half to measure them on."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv

from obx.base.batches import batches
from obx.base.deadline import NO_DEADLINE, Deadline
from obx.base.errors import QueryError
from obx.context.context import Context
from obx.reasons.candidates import candidates
from obx.space.attributes import Instance
from obx.space.formulas import Formula, all_of
from obx.space.population import Mask, Population
from obx.spec.vocabulary import TermKind

# The search sees about so many rows. A small table is made up to that by rows that each take a
# share of their cells from other rows; those count in no figure that is reported.
_SEARCHED_ROWS, _MIXED_SHARE = 10_000, 0.3
_CONFIDENCE = 0.95
_SCORED_ROWS = 500
_NEARLY_ALL = 0.95
# Finding the rows that have a part takes about as long as predicting so many cells.
_PART_WIDTH = 100

Bits = NDArray[np.uint64]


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
    def of(hits: int, copies: NDArray[np.int64]) -> "Precision":
        """Each row has so many `copies`, itself included."""
        rows, tail = len(copies), (1 - _CONFIDENCE) / 2
        # Copies are right or wrong together. This is Kish's effective sample size.
        independent = rows**2 / int(copies.sum())
        right, wrong = independent * hits / rows, independent * (rows - hits) / rows
        low = float(betaincinv(right, wrong + 1, tail)) if right else 0.0
        high = float(betaincinv(right + 1, wrong, 1 - tail)) if wrong else 1.0
        return Precision(hits / rows, low, high, rows, distinct=round(float((1 / copies).sum())))


class DataSplit:
    """Rules are chosen on the `searched` rows, and measured on the `rows` that are held out.

    The searched rows begin with real ones, the `donors`; any others are mixtures of those. Their
    classes are the `labels`. For each of the `parts`, `has` holds one bit for each searched row,
    and so does `gets` for each class. Each row of the data has so many `copies`, itself included.
    """

    def __init__(self, context: Context, kind: TermKind, deadline: Deadline) -> None:
        if not context.population:
            raise QueryError(
                "reasons need data: their precision is counted on real rows. Pass a table of valid "
                "rows as data= (--data); a proof from explain needs none"
            )
        self.rows, self.predictions = context.population, context.predictions_by(deadline)
        chosen, self.is_held_out, self.copies = _split(self.rows)
        self.donors = self.rows.take(chosen)
        self.searched = _with_mixtures(context, self.donors)

        labels, width = self.predictions[chosen].tolist(), len(context.space.attributes)
        for part in batches(len(self.searched), width, deadline, start=len(chosen)):
            labels += context.model.form.predict(self.searched.rows(part))
        self.labels = np.array(labels)
        classes = range(len(context.model.classes))
        self.gets = packed([self.labels == own for own in classes], len(labels))

        self.parts = list(candidates(context, kind, self.donors, deadline))
        masks = [
            self.searched.meets(part.formula)
            for some in batches(len(self.parts), _PART_WIDTH, deadline)
            for part in self.parts[some]
        ]
        self.has = packed(masks, len(labels))
        self.is_commonplace = np.array([self._commonplace(masks, own) for own in classes])
        self.mean_scores = context.model.scores(self.donors.rows(slice(_SCORED_ROWS))).mean(axis=0)

    def _commonplace(self, masks: list[Mask], predicted: int) -> Mask:
        """For each part, whether it is a condition that nearly all rows of the other classes meet
        too, such as a bill that is not negative."""
        others = self.labels != predicted
        most = _NEARLY_ALL * np.count_nonzero(others)
        flags = (
            part.term is None and np.count_nonzero(met & others) > most
            for part, met in zip(self.parts, masks, strict=True)
        )
        return np.fromiter(flags, bool)

    def precision(self, met: Mask, predicted: int, row: Instance | None) -> Precision | None:
        """The row that the rule was chosen for is no evidence for it, and nor are its copies."""
        counted = met & self.is_held_out
        if row is not None:
            counted &= ~self.rows.equals(row)
        hits = int((self.predictions[counted] == predicted).sum())
        return Precision.of(hits, self.copies[counted]) if counted.any() else None

    def searched_exception(self, formula: Formula, predicted: int) -> Instance | None:
        others = np.flatnonzero(self.searched.meets(formula) & (self.labels != predicted))
        return self.searched[others[0]] if len(others) else None


def split_of(context: Context, kind: TermKind, deadline: Deadline = NO_DEADLINE) -> DataSplit:
    return context.cache.value(("split", kind), lambda: DataSplit(context, kind, deadline))


def _split(rows: Population) -> tuple[NDArray[np.int64], Mask, NDArray[np.int64]]:
    """The numbers of the rows to search on, shuffled; which rows are held out; and each row's
    copies. A row's content decides its side, so equal rows are never on both."""
    _, groups, sizes = np.unique(rows.content_hashes(), return_inverse=True, return_counts=True)
    fitting = int(np.searchsorted(np.cumsum(sizes), 2 * _SEARCHED_ROWS)) + 1
    is_held_out = groups >= min((len(sizes) + 1) // 2, fitting)
    searched = np.argsort(groups, kind="stable")[: np.count_nonzero(~is_held_out)]
    chosen = np.random.default_rng(0).permutation(searched)[: 2 * _SEARCHED_ROWS]
    return chosen, is_held_out, sizes[groups]


def packed(masks: list[Mask], rows: int) -> Bits:
    padded = np.zeros((len(masks), -(-rows // 64) * 64), bool)
    padded[:, :rows] = np.reshape(masks, (len(masks), rows))
    return np.packbits(padded, axis=1).view(np.uint64)


def _with_mixtures(context: Context, real: Population) -> Population:
    """The real rows, and if they are few, rows that take some of their cells from others."""
    if len(real) >= _SEARCHED_ROWS / 2:
        return real
    random, width = np.random.default_rng(1), len(real.keys)
    shape = _SEARCHED_ROWS - len(real), width
    # Each cell holds the number of the real row that its value comes from.
    own = random.integers(len(real), size=(shape[0], 1))
    other = random.integers(len(real), size=shape)
    mixtures = np.where(random.random(shape) < _MIXED_SHARE, other, own)
    unmixed = np.indices((len(real), width))[0]
    everything = real.take(np.vstack([unmixed, mixtures]))
    assumed = all_of(assumption.formula for assumption in context.space.assumptions)
    return everything.take(np.flatnonzero(everything.meets(assumed)))
