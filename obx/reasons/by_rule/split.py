"""The rows that rules are chosen on: the half of the reference that is not held out."""

from itertools import chain

import numpy as np
from numpy.typing import NDArray

from obx.base.batches import batches
from obx.base.deadline import NO_DEADLINE, Deadline
from obx.context.context import Context
from obx.native.rules import TERM, CountedRows
from obx.reasons.by_rule.candidates import candidates
from obx.reasons.reference import MOST_SEARCHED, reference_of
from obx.space.attributes import Instance
from obx.space.formulas import Formula, all_of, positions
from obx.space.population import Mask, Population
from obx.spec.vocabulary import TermKind

# A small table is made up to so many rows, by rows that each take a share of their cells from other
# rows. Those count in no figure that is reported.
_SEARCHED_ROWS, _MIXED_SHARE = 10_000, 0.3
_SCORED_ROWS, _SAMPLED = 500, 150
_NEARLY_ALL = 0.95
# Finding the rows that have a part takes about as long as predicting so many cells.
_PART_WIDTH = 100

Bits = NDArray[np.uint64]


class DataSplit:
    """The `searched` rows begin with real ones, the `donors`; any others are mixtures of those.

    Their classes are the `labels`. For each of the `parts`, `has` holds one bit for each searched
    row, and rules are `counted` on those. `samples` has the numbers of some donors of each class.
    """

    def __init__(self, context: Context, kind: TermKind, deadline: Deadline) -> None:
        self.reference = reference = reference_of(context, deadline)
        half = reference.order[: np.count_nonzero(~reference.is_held_out)]
        chosen = np.random.default_rng(0).permutation(half)[:MOST_SEARCHED]
        self.donors = reference.rows.take(chosen)
        self.searched = _with_mixtures(context, self.donors)

        labels = reference.predictions[chosen].tolist()
        mixtures = self.searched.part(slice(len(chosen), None))
        labels += chain.from_iterable(context.predict_rows(mixtures, deadline))
        self.labels = np.array(labels)
        classes = range(len(context.model.classes))
        gets = packed([self.labels == own for own in classes], len(labels))

        real_labels = self.labels[: len(chosen)]
        self.samples = [np.flatnonzero(real_labels == own)[:_SAMPLED].tolist() for own in classes]

        self.parts = list(candidates(context, kind, self.donors, deadline))
        self.has = np.zeros((len(self.parts), gets.shape[1]), np.uint64)
        for some in batches(len(self.parts), _PART_WIDTH, deadline):
            masks = [self.searched.meets(part.formula) for part in self.parts[some]]
            self.has[some] = packed(masks, len(labels))
        is_commonplace = np.array([self._commonplace(own) for own in classes])
        attributes = [TERM if part.term else min(positions(part.formula)) for part in self.parts]
        self.counted = CountedRows(
            len(labels), self.has, gets, np.array(attributes, np.int32), is_commonplace
        )
        self.mean_scores = context.model.scores(self.donors.rows(slice(_SCORED_ROWS))).mean(axis=0)

    def _commonplace(self, predicted: int) -> Mask:
        """For each part, whether it is a condition that nearly all rows of the other classes meet
        too, such as a bill that is not negative."""
        others = self.labels != predicted
        meeting = _count_bits(self.has & packed([others], len(others)))
        is_condition = np.array([part.term is None for part in self.parts], bool)
        return is_condition & (meeting > _NEARLY_ALL * np.count_nonzero(others))

    def searched_exception(self, formula: Formula, predicted: int) -> Instance | None:
        others = np.flatnonzero(self.searched.meets(formula) & (self.labels != predicted))
        return self.searched[others[0]] if len(others) else None


def split_of(context: Context, kind: TermKind, deadline: Deadline = NO_DEADLINE) -> DataSplit:
    return context.cache.value(("split", kind), lambda: DataSplit(context, kind, deadline))


def _count_bits(bits: Bits) -> NDArray[np.int64]:
    if hasattr(np, "bitwise_count"):
        return np.bitwise_count(bits).sum(axis=-1, dtype=np.int64)
    return np.unpackbits(bits.view(np.uint8), axis=-1).sum(axis=-1, dtype=np.int64)  # NumPy 1


def packed(masks: list[Mask], rows: int) -> Bits:
    padded = np.zeros((len(masks), -(-rows // 64) * 64), bool)
    padded[:, :rows] = np.reshape(masks, (len(masks), rows))
    return np.packbits(padded, axis=1, bitorder="little").view(np.uint64)


def _with_mixtures(context: Context, real: Population) -> Population:
    """The real rows, and if they are few, rows that take some of their cells from others. A set's
    codes go together, so rows with one are not mixed."""
    if len(real) >= _SEARCHED_ROWS / 2 or context.space.sets:
        return real
    random, width = np.random.default_rng(1), len(real.keys)
    shape = _SEARCHED_ROWS - len(real), width
    # Each cell holds the number of the real row that its value comes from.
    own = random.integers(len(real), size=(shape[0], 1), dtype=np.int32)
    mixtures = random.integers(len(real), size=shape, dtype=np.int32)
    for some in batches(*shape, NO_DEADLINE):
        np.copyto(
            mixtures[some], own[some], where=random.random(mixtures[some].shape) >= _MIXED_SHARE
        )
    unmixed = np.broadcast_to(np.arange(len(real), dtype=np.int32)[:, None], (len(real), width))
    everything = real.take(np.vstack([unmixed, mixtures]))
    assumed = all_of(assumption.formula for assumption in context.space.assumptions)
    is_possible = everything.meets(assumed)
    return everything if is_possible.all() else everything.take(np.flatnonzero(is_possible))
