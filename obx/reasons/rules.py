"""A whole model in a few short rules for each class, and the conditions that rules most need."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from obx.base.deadline import NO_DEADLINE, Deadline
from obx.reasons.beam import lower_bound
from obx.reasons.candidates import Part, conjunction_of
from obx.reasons.finder import MeasuredRule, ReasonFinder

_ROWS_ASKED = 150
# A rule must add this share of its class's rows.
_LEAST_NEW = 0.02


def class_rules(
    finder: ReasonFinder,
    predicted: int,
    limit: int,
    precision: float,
    timeout: float | None,
    deadline: Deadline = NO_DEADLINE,
) -> Iterator[MeasuredRule]:
    """The rules of some of the class's rows, chosen by the greedy algorithm for set cover. Those
    that reach the precision come first. No held-out row has a say.

    `timeout` is for each rule's proof, and `deadline` for choosing them.
    """
    evidence = finder.evidence
    is_own = evidence.labels == predicted
    asked = np.flatnonzero(is_own[: len(evidence.donors)])[:_ROWS_ASKED]
    rules = Counter(map(tuple, finder.rules([evidence.donors[index] for index in asked], deadline)))
    meeting = {
        rule: evidence.searched.meets(conjunction_of(rule).formula) for rule in rules if rule
    }
    bounds = {rule: lower_bound((met & is_own).sum(), met.sum()) for rule, met in meeting.items()}
    uncovered = is_own.copy()

    def merit(rule: Sequence[Part]) -> tuple[bool, bool, float]:
        new, bound = (meeting[tuple(rule)] & uncovered).sum(), bounds[tuple(rule)]
        return new >= _LEAST_NEW * is_own.sum(), bound >= precision, new * bound**4

    for _ in range(min(limit, len(meeting))):
        if not merit(best := max(meeting, key=merit))[0]:
            return
        uncovered &= ~meeting[best]
        yield finder.measure(best, predicted, Deadline(timeout))
