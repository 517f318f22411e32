"""The reasons of some rows: a short proof where there is one, and else a measured rule."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from obx.base.deadline import NO_DEADLINE, Deadline, OutOfTime, Undecided, raise_if_cancelled
from obx.context.context import Context
from obx.explain.counterexamples import confirm, tidied
from obx.reasons.candidates import Part
from obx.reasons.choosing import RowChoice, WeightedReason, chooser_for
from obx.reasons.measuring import MeasuredRule, RuleMeter
from obx.reasons.options import ReasonOptions
from obx.reasons.proofs import ShortProofs
from obx.space.attributes import Instance
from obx.space.formulas import negation, positions

# A long table looks for a class's proofs only if one of so many rows has one.
_ROWS_PROBED = 30
_BATCH = 100


@dataclass(frozen=True)
class RowReasons:
    """A row's reasons, the weightiest first, and the rule that they make together.

    If time ran out before any could be sought, that is `unsettled`.
    """

    instance: Instance
    reasons: tuple[WeightedReason, ...]
    rule: MeasuredRule
    unsettled: str | None = None


def find_reasons(
    context: Context, row: Instance, options: ReasonOptions, deadline: Deadline
) -> RowReasons:
    """The reasons of one row. The deadline is also for preparing the data."""
    try:
        finder = ReasonFinder(context, options, deadline.seconds, ready_by=deadline)
    except OutOfTime as stopped:
        unsettled = f"{stopped} while the data was prepared, which is done once"
        return RowReasons(row, (), MeasuredRule(context.predict(row)), unsettled)
    return finder.find([row], deadline)[0]


class ReasonFinder:
    """Rows go through together, since the model is far quicker on a batch. The `timeout` is for
    each row's proofs."""

    def __init__(
        self,
        context: Context,
        options: ReasonOptions,
        timeout: float | None,
        ready_by: Deadline = NO_DEADLINE,
    ) -> None:
        self._context = context
        self._options = options
        self._timeout = timeout
        self._chooser = chooser_for(context, options, ready_by)
        self.split = self._chooser.split
        self.meter = RuleMeter(context, self.split, options.precision)
        self._class_has_proofs: dict[int, bool] = {}

    def __call__(self, rows: Sequence[Instance]) -> list[RowReasons]:
        """A batch of a table. A cancellation drops it, since its rows would lack their proofs."""
        found = self.find(rows)
        raise_if_cancelled()
        return found

    def in_batches(self, rows: Sequence[Instance]) -> Iterator[RowReasons]:
        for start in range(0, len(rows), _BATCH):
            yield from self(rows[start : start + _BATCH])

    def find(self, rows: Sequence[Instance], deadline: Deadline | None = None) -> list[RowReasons]:
        """A `deadline` is for all the rows, in the place of each one's time limit."""

        def row_deadline() -> Deadline:
            return deadline or Deadline(self._timeout)

        choices = self._chooser.begin(rows)
        for choice in choices:
            if self._may_have_proofs(choice.predicted):
                self._prove(choice, row_deadline().share())
        self._chooser.choose(choices, NO_DEADLINE)
        found = [self._measured(choice, row_deadline()) for choice in choices]

        invented = {own.rule.exception for own in found if not own.rule.exception_is_real}
        if self._context.proofs and found:
            confirm(self._context, [instance for instance in invented if instance])
        return found

    def rules(self, rows: Sequence[Instance], deadline: Deadline = NO_DEADLINE) -> list[list[Part]]:
        """The parts of each row's rule. No proof is sought, and no held-out row is used."""
        choices = self._chooser.begin(rows)
        self._chooser.choose(choices, deadline)
        return [[reason.part for reason in choice.weighted_reasons()] for choice in choices]

    def _may_have_proofs(self, predicted: int) -> bool:
        if not self._context.proofs:
            return False
        if not self._options.is_for_long_table:
            return True
        if predicted not in self._class_has_proofs:
            self._class_has_proofs[predicted] = self._sample_has_a_proof(predicted)
        return self._class_has_proofs[predicted]

    def _sample_has_a_proof(self, predicted: int) -> bool:
        """A class with too few rows to tell gets the benefit of the doubt."""
        rows = self.split.donors
        sample = np.flatnonzero(self.split.labels[: len(rows)] == predicted)[:_ROWS_PROBED]
        choices = (RowChoice(rows[index], predicted, available=[]) for index in sample)
        proved = (self._prove(choice, Deadline(self._timeout).share()) for choice in choices)
        return len(sample) < _ROWS_PROBED or any(proved)

    def _prove(self, choice: RowChoice, deadline: Deadline) -> bool:
        """Give the row a short proof for its parts, if one is found in time."""
        context, options = self._context, self._options
        proofs = ShortProofs(context, context.prover(), choice.row, choice.predicted, deadline)
        try:
            parts = proofs.find(options.limit, options.for_proofs, options.conditions)
            if parts is None:
                return False
            choice.proof_witnesses = [proofs.witness(parts, part) for part in parts]
        except Undecided:
            return False
        choice.parts = parts
        choice.is_proved = True
        return True

    def _measured(self, choice: RowChoice, deadline: Deadline) -> RowReasons:
        reasons = [self._with_plain_witness(choice, r, deadline) for r in choice.weighted_reasons()]
        parts = [reason.part for reason in reasons]
        is_proved = choice.is_proved and len(parts) == len(choice.parts)
        rule = self.meter.measure(parts, choice.predicted, deadline, choice.row, is_proved)
        return RowReasons(choice.row, tuple(reasons), rule)

    def _with_plain_witness(
        self, choice: RowChoice, reason: WeightedReason, deadline: Deadline
    ) -> WeightedReason:
        """A witness from a proof may differ from the row in many attributes. If it gets the other
        of two classes, give it back each of the row's values that it can take and stay so."""
        context, formula, witness = self._context, reason.part.formula, reason.witness
        changed = {position for position, key in enumerate(witness) if key != choice.row[position]}
        if changed <= positions(formula) or len(context.model.classes) > 2:
            return reason
        if context.predict(witness) == choice.predicted:
            return reason
        other_class = {1 - choice.predicted}
        plain = tidied(context, witness, [negation(formula)], other_class, choice.row, deadline)
        return replace(reason, witness=plain)
