"""How well a specification's terms explain each row of the table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from threading import Lock
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from obx.base.deadline import Deadline, raise_if_cancelled
from obx.context.context import Context
from obx.reasons.by_effect.finder import EffectFinder
from obx.reasons.options import ReasonOptions
from obx.reasons.parts import Part
from obx.reasons.reference import Precision, at_even_steps, reference_of
from obx.reasons.result import coded_label
from obx.reasons.short_rule import FEW_ROWS, part_fields
from obx.review.suggestions.proving import SufficiencyOracle

# A table of more rows than this is first assessed on a sample of about so many.
MAX_SAMPLED_ROWS = 320
MAX_PROOF_SECONDS = 2

OPTIONS = ReasonOptions(method="effect", in_full=False)

_BATCH = 100

Standing = Literal["proved", "measured", "short"]


@dataclass(frozen=True, slots=True)
class AssessedRow:
    """A row's reasons by effect, and how often they hold. `is_proved` says whether all its terms
    together guarantee its class, and is None if that is unknown."""

    predicted: int
    reasons: tuple[Part, ...]
    precision: Precision | None
    unnamed: tuple[int, ...]
    is_proved: bool | None = None

    @property
    def share_alike(self) -> float | None:
        """Of the other rows with its reasons, the share with its class; None if they are few."""
        if not self.reasons or not self.precision or self.precision.distinct < FEW_ROWS:
            return None
        return self.precision.estimate

    @property
    def standing(self) -> Standing:
        if self.is_proved:
            return "proved"
        return "measured" if (self.share_alike or 0) >= OPTIONS.precision else "short"


class Assessment:
    """It is worked out in batches, the sample first, and any thread may take it further.

    `rows` has those that are done, by their number in the table.
    """

    def __init__(self, context: Context, numbers: NDArray[np.int64]) -> None:
        self.context = context
        self.rows: dict[int, AssessedRow] = {}
        self.size = len(numbers)
        self._numbers = numbers
        sample, rest = _sample_and_rest(context)
        self.sample: list[int] = numbers[sample].tolist()
        self._batches = [*_in_batches(sample), *_in_batches(rest)]
        self._oracle = SufficiencyOracle(context, OPTIONS.for_proofs) if context.proofs else None
        self._lock = Lock()

    def working(self, rows: int) -> Iterator[int]:
        """Work until at least so many rows are done, and give their number after each batch."""
        while len(self.rows) < rows:
            with self._lock:
                raise_if_cancelled()
                if len(self.rows) < rows:
                    self.rows = self.rows | self._assessed(self._batches[0])
                    del self._batches[0]
            yield len(self.rows)

    def _assessed(self, batch: NDArray[np.int32]) -> dict[int, AssessedRow]:
        assert self.context.population is not None
        instances = list(self.context.population.take(batch))
        rows = [
            AssessedRow(own.rule.predicted, own.rule.parts, own.rule.precision, tuple(own.unnamed))
            for own in EffectFinder(self.context, OPTIONS).find(instances, None)
        ]
        if self._oracle:
            for index, row in enumerate(self._oracle.with_terms(instances)):
                verdict = self._oracle.verdict(row, Deadline(MAX_PROOF_SECONDS))
                rows[index] = replace(rows[index], is_proved=verdict)
        # Otherwise the verdicts that it cut short would be kept as unknown.
        raise_if_cancelled()
        return dict(zip(self._numbers[batch].tolist(), rows, strict=True))


def _sample_and_rest(context: Context) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """The sample has as many rows of each class, chosen by a hash of their values."""
    reference = reference_of(context)
    order = reference.order
    if len(order) <= MAX_SAMPLED_ROWS:
        return order, order[:0]
    classes = np.unique(reference.predictions)
    is_sampled = np.zeros(len(order), bool)
    for predicted in classes:
        own = np.flatnonzero(reference.predictions[order] == predicted)
        is_sampled[at_even_steps(own, max(1, MAX_SAMPLED_ROWS // len(classes)))] = True
    return order[is_sampled], order[~is_sampled]


def _in_batches(rows: NDArray[np.int32]) -> Iterator[NDArray[np.int32]]:
    return (rows[start : start + _BATCH] for start in range(0, len(rows), _BATCH))


def reason_labels(context: Context, reasons: Sequence[Part]) -> list[str]:
    return [coded_label(part_fields(context, part)) for part in reasons]
