"""The rule of each row: a short proof where there is one, and else a measured rule."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from obx.base.caching import BoundedCache
from obx.base.deadline import NO_DEADLINE, Deadline, OutOfTime, Undecided
from obx.context.context import Context
from obx.explain.counterexamples import tidied
from obx.reasons.by_rule.choosing import RowChoice, chooser_for
from obx.reasons.by_rule.proofs import ShortProofs
from obx.reasons.found import RowReasons
from obx.reasons.measuring import Guarantee, MeasuredRule, measure, sought_guarantee
from obx.reasons.options import ReasonOptions
from obx.reasons.parts import Part, WeightedReason
from obx.space.attributes import Instance
from obx.space.formulas import negation, positions

# With a long reference or a large ensemble, a class's proofs are sought only if one of so many of
# its reference rows has one.
_ROWS_PROBED = 30
# In rows, and in nodes.
_LONG_REFERENCE, _LARGE_ENSEMBLE = 1000, 2000
_REMEMBERED_RULES = 10_000


class RuleFinder:
    """`ready_by` is a deadline for all that it does."""

    def __init__(
        self, context: Context, options: ReasonOptions, ready_by: Deadline = NO_DEADLINE
    ) -> None:
        self._context = context
        self._options = options
        self._ready_by = ready_by
        self._chooser = chooser_for(context, options, ready_by)
        self.split = self._chooser.split
        self._guarantees = BoundedCache(_REMEMBERED_RULES)
        # By class, why its sample could not be probed. The next row would only wait as long.
        self._unprobed: dict[int, str] = {}

    def prepare(self, timeout: float | None) -> None:
        for predicted in range(len(self._context.model.classes)):
            with suppress(OutOfTime):
                self._may_have_proofs(predicted, timeout)

    def find(self, rows: Sequence[Instance], timeout: float | None) -> list[RowReasons]:
        choices = self._chooser.begin(rows)
        for choice in choices:
            try:
                if self._may_have_proofs(choice.predicted, timeout):
                    self._prove(choice, self._deadline(timeout))
            except OutOfTime as stopped:
                choice.unsettled = f"{stopped} in the search for a short proof"
        self._chooser.choose(choices, NO_DEADLINE)
        return [self._found(choice, self._deadline(timeout)) for choice in choices]

    def rules(self, rows: Sequence[Instance], deadline: Deadline = NO_DEADLINE) -> list[list[Part]]:
        """The parts of each row's rule. No proof is sought, and no held-out row is used."""
        choices = self._chooser.begin(rows)
        self._chooser.choose(choices, deadline)
        return [[reason.part for reason in choice.weighted_reasons()] for choice in choices]

    def measured(
        self,
        parts: Sequence[Part],
        predicted: int,
        deadline: Deadline,
        row: Instance | None = None,
        is_proved: bool = False,
    ) -> MeasuredRule:
        """Where no real row is an exception, mixtures of rows are tried, and then all instances."""
        rule = measure(self.split.reference, parts, predicted, self._options, row)
        if rule.guarantee.proved is False:
            return rule
        if is_proved:
            return rule.with_guarantee(Guarantee(True))

        def seek() -> Guarantee:
            if mixture := self.split.searched_exception(rule.formula, predicted):
                return Guarantee(False, mixture)
            return sought_guarantee(self._context, rule, deadline)

        return rule.with_guarantee(self._guarantees.value((predicted, rule.formula), seek))

    def _deadline(self, timeout: float | None) -> Deadline:
        return self._ready_by if timeout is None else self._ready_by.share(1, timeout)

    def _may_have_proofs(self, predicted: int, timeout: float | None) -> bool:
        context = self._context
        if not context.proofs:
            return False
        trees = context.backend.ensemble
        is_large = trees is not None and len(trees.test) > _LARGE_ENSEMBLE
        if not is_large and len(self.split.reference.rows) <= _LONG_REFERENCE:
            return True
        if predicted in self._unprobed:
            raise OutOfTime(self._unprobed[predicted])
        try:
            return self._sample_has_a_proof(predicted, timeout)
        except OutOfTime as stopped:
            self._unprobed[predicted] = str(stopped)
            raise

    def _sample_has_a_proof(self, predicted: int, timeout: float | None) -> bool:
        """A class with too few rows to tell gets the benefit of the doubt."""
        sample = self.split.samples[predicted][:_ROWS_PROBED]

        def has_a_proof(number: int) -> bool:
            known = self._chooser.has_a_proof
            if number not in known:
                choice = RowChoice(self.split.donors[number], predicted, available=[])
                known[number] = self._prove(choice, self._deadline(timeout))
            return known[number]

        return len(sample) < _ROWS_PROBED or any(map(has_a_proof, sample))

    def _prove(self, choice: RowChoice, deadline: Deadline) -> bool:
        """Give the row a short proof for its parts, if one is found."""
        proofs = ShortProofs(self._context, choice.row, choice.predicted, deadline)
        try:
            parts = proofs.find(self._options)
            if parts is None:
                return False
            choice.proof_witnesses = [proofs.witness(parts, part) for part in parts]
        except OutOfTime:
            raise
        except Undecided:
            return False
        choice.parts = parts
        choice.is_proved = True
        return True

    def _found(self, choice: RowChoice, deadline: Deadline) -> RowReasons:
        reasons = [self._with_plain_witness(choice, r, deadline) for r in choice.weighted_reasons()]
        parts = [reason.part for reason in reasons]
        is_proved = choice.is_proved and len(parts) == len(choice.parts)
        rule = self.measured(parts, choice.predicted, deadline, choice.row, is_proved)
        return RowReasons(choice.row, tuple(reasons), rule, choice.unsettled)

    def _with_plain_witness(
        self, choice: RowChoice, reason: WeightedReason, deadline: Deadline
    ) -> WeightedReason:
        """A witness from a proof may differ from the row in many attributes. If it gets the other
        of two classes, give it back each of the row's values that it can take and stay so."""
        context, formula = self._context, reason.part.formula
        witness = reason.witness or choice.row
        changed = {position for position, key in enumerate(witness) if key != choice.row[position]}
        if changed <= positions(formula) or len(context.model.classes) > 2:
            return reason
        if context.predict(witness) == choice.predicted:
            return reason
        other_class = {1 - choice.predicted}
        plain = tidied(context, witness, [negation(formula)], other_class, choice.row, deadline)
        return replace(reason, witness=plain)
