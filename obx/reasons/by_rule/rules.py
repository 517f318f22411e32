"""A whole model in a few short rules for each class."""

from collections.abc import Iterator

from obx.base.deadline import NO_DEADLINE, Deadline
from obx.native.rules import lower_bound
from obx.reasons.by_rule.finder import RuleFinder
from obx.reasons.measuring import MeasuredRule
from obx.reasons.parts import Part, conjunction_of

# A rule must add this share of its class's rows.
_LEAST_NEW = 0.02


def class_rules(
    finder: RuleFinder,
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
    split = finder.split
    is_own = split.labels == predicted
    asked = [split.donors[number] for number in split.samples[predicted]]
    rules = map(tuple, finder.rules(asked, deadline))
    meeting = {rule: split.searched.meets(conjunction_of(rule).formula) for rule in rules if rule}
    bounds = {
        rule: lower_bound(int((met & is_own).sum()), int(met.sum()))
        for rule, met in meeting.items()
    }
    uncovered = is_own.copy()

    def adds_enough(rule: tuple[Part, ...]) -> bool:
        return bool((meeting[rule] & uncovered).sum() >= _LEAST_NEW * is_own.sum())

    def merit(rule: tuple[Part, ...]) -> tuple[bool, bool, float]:
        new = (meeting[rule] & uncovered).sum()
        return adds_enough(rule), bounds[rule] >= precision, new * bounds[rule] ** 4

    for _ in range(min(limit, len(meeting))):
        best = max(meeting, key=merit)
        if not adds_enough(best):
            return
        uncovered &= ~meeting[best]
        yield finder.measured(best, predicted, Deadline(timeout))
