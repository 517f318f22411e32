"""How well a specification's terms explain each row of the table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from threading import Lock
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from obx.base.deadline import Deadline, raise_if_cancelled
from obx.context.context import Context
from obx.reasons.by_effect.finder import EffectFinder
from obx.reasons.found import RowReasons
from obx.reasons.options import ReasonOptions
from obx.reasons.parts import Part
from obx.reasons.reference import Precision, at_even_steps, reference_of
from obx.reasons.result import coded_label
from obx.reasons.short_rule import FEW_ROWS, part_fields
from obx.review.suggestions.proving import SufficiencyOracle
from obx.space.attributes import Instance

# A table of more rows than this is first assessed on a sample of about so many.
MAX_SAMPLED_ROWS = 320
MAX_PROOF_SECONDS = 2

OPTIONS = ReasonOptions(method="effect", in_full=False)

_BATCH = 100
# A model that is not copied takes far longer for each row.
_SAMPLED_WITHOUT_COPY, _BATCH_WITHOUT_COPY = 40, 10

Standing = Literal["proved", "measured", "short"]


@dataclass(frozen=True, slots=True)
class AssessedRow:
    """A row's reasons by effect, and how often they hold. `is_proved` says whether all its terms
    together guarantee its class, and is None if that is unknown."""

    predicted: int
    reasons: tuple[Part, ...]
    precision: Precision | None
    unnamed: tuple[int, ...]
    is_proved: bool | None

    @staticmethod
    def of(found: RowReasons, is_proved: bool | None) -> "AssessedRow":
        rule = found.rule
        return AssessedRow(
            rule.predicted, rule.parts, rule.precision, tuple(found.unnamed), is_proved
        )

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

    `rows` has those that are done, by their number in the table. Another thread may add to it, so
    iterate over it only once it is complete.
    """

    def __init__(self, context: Context, numbers: NDArray[np.int64]) -> None:
        self._context = context
        self.rows: dict[int, AssessedRow] = {}
        self.size = len(numbers)
        self._numbers = numbers
        sample, rest = _sample_and_rest(context)
        self.sample: list[int] = numbers[sample].tolist()
        size = _BATCH if context.backend.proves else _BATCH_WITHOUT_COPY
        self._batches = [*_in_batches(sample, size), *_in_batches(rest, size)]
        self._oracle = oracle_for(context)
        self._lock = Lock()

    def working(self, rows: int) -> Iterator[None]:
        """Work until at least so many rows are done, and yield after each batch."""
        while len(self.rows) < rows:
            with self._lock:
                raise_if_cancelled()
                if len(self.rows) < rows:
                    self.rows |= self._assessed(self._batches[0])
                    del self._batches[0]
            yield

    def _assessed(self, batch: NDArray[np.int32]) -> dict[int, AssessedRow]:
        assert self._context.population is not None
        instances = list(self._context.population.take(batch))
        found = EffectFinder(self._context, OPTIONS).find(instances, None)
        rows = list(map(AssessedRow.of, found, are_proved(self._oracle, instances)))
        # Otherwise the verdicts that it cut short would be kept as unknown.
        raise_if_cancelled()
        return dict(zip(self._numbers[batch].tolist(), rows, strict=True))


def oracle_for(context: Context) -> SufficiencyOracle | None:
    return SufficiencyOracle(context, OPTIONS.for_proofs) if context.proofs else None


def are_proved(oracle: SufficiencyOracle | None, rows: Sequence[Instance]) -> list[bool | None]:
    if oracle is None:
        return [None] * len(rows)
    return [oracle.verdict(row, Deadline(MAX_PROOF_SECONDS)) for row in oracle.with_terms(rows)]


def _sample_and_rest(context: Context) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """The sample has as many rows of each class, chosen by a hash of their values."""
    reference = reference_of(context)
    order = reference.order
    most = MAX_SAMPLED_ROWS if context.backend.proves else _SAMPLED_WITHOUT_COPY
    if len(order) <= most:
        return order, order[:0]
    classes = np.unique(reference.predictions)
    is_sampled = np.zeros(len(order), bool)
    for predicted in classes:
        own = np.flatnonzero(reference.predictions[order] == predicted)
        is_sampled[at_even_steps(own, max(1, most // len(classes)))] = True
    return order[is_sampled], order[~is_sampled]


def _in_batches(rows: NDArray[np.int32], size: int) -> Iterator[NDArray[np.int32]]:
    return (rows[start : start + size] for start in range(0, len(rows), size))


def reason_labels(context: Context, reasons: Sequence[Part]) -> list[str]:
    return [coded_label(part_fields(context, part)) for part in reasons]
