"""How a rule does on the reference rows, and whether it has an exception at all."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from obx.base.deadline import Deadline, Undecided
from obx.context.context import Context
from obx.reasons.options import ReasonOptions
from obx.reasons.parts import Part, conjunction_of
from obx.reasons.reference import Precision, Reference
from obx.space.attributes import Instance
from obx.space.formulas import Formula
from obx.spec.conjunctions import Conjunction

_NO_PARTS = conjunction_of(())


class Guarantee(NamedTuple):
    """Whether a rule has no exception, or None if that is unknown. If a search for one was cut
    short, `unsettled` says why."""

    proved: bool | None
    exception: Instance | None = None
    is_real: bool = False
    unsettled: str | None = None


@dataclass(frozen=True)
class MeasuredRule:
    """A rule for the class `predicted`. The defaults are those of a rule with no parts, which was
    not measured."""

    predicted: int
    parts: tuple[Part, ...] = ()
    conjunction: Conjunction = _NO_PARTS
    precision: Precision | None = None
    is_precise: bool = False
    coverage: float = 1.0
    base_rate: float | None = None
    guarantee: Guarantee = Guarantee(None)  # noqa: RUF009 - a tuple is immutable

    @property
    def formula(self) -> Formula:
        return self.conjunction.formula

    @property
    def status(self) -> Literal["found", "weak"]:
        return "found" if self.guarantee.proved or self.is_precise else "weak"

    def with_guarantee(self, guarantee: Guarantee) -> "MeasuredRule":
        return replace(self, guarantee=guarantee)


def measure(
    reference: Reference,
    parts: Sequence[Part],
    predicted: int,
    options: ReasonOptions,
    row: Instance | None = None,
) -> MeasuredRule:
    """If the rule was chosen for a `row`, that row is not counted."""
    conjunction = conjunction_of(parts)
    tally = reference.tally(conjunction.formula, predicted)
    precision = tally.precision(reference.held_out_copies(row) if row is not None else 0)
    guarantee = Guarantee(None)
    if len(tally.exceptions):
        if row is not None and options.in_full:
            exception = reference.rows.nearest(tally.exceptions, row)
        else:
            exception = reference.rows[tally.exceptions[0]]
        guarantee = Guarantee(False, exception, is_real=True)
    return MeasuredRule(
        predicted=predicted,
        parts=tuple(parts),
        conjunction=conjunction,
        precision=precision,
        is_precise=precision is not None and precision.low >= options.precision,
        coverage=tally.coverage,
        base_rate=reference.base_rates[predicted],
        guarantee=guarantee,
    )


def sought_guarantee(context: Context, rule: MeasuredRule, deadline: Deadline) -> Guarantee:
    """Look for an exception among all possible instances."""
    if not context.proofs:
        return Guarantee(None)
    prover = context.prover()
    try:
        other = prover.find([rule.formula], prover.other_classes(rule.predicted), deadline)
    except Undecided as undecided:
        return Guarantee(None, unsettled=f"{undecided} in the search for an exception")
    return Guarantee(other is None, other)
