"""Changes to a row that show its reasons at work: a witness for each, and a reversal for all.

The new values are those of real rows. Nothing here is a proof: a reversal that is not found may
still exist.
"""

from collections.abc import Sequence
from itertools import accumulate

from obx.base.deadline import NO_DEADLINE
from obx.context.context import Context
from obx.explain.counterexamples import tidied
from obx.reasons.by_effect.effects import Effects
from obx.reasons.parts import Part
from obx.space.attributes import Instance
from obx.space.donors import Donation, given, least_change
from obx.space.formulas import positions


class Removals:
    """The ways to take each of a row's reasons from it."""

    def __init__(
        self,
        context: Context,
        effects: Effects,
        row: Instance,
        predicted: int,
        parts: Sequence[Part],
    ) -> None:
        self._context, self._effects = context, effects
        self._row, self._predicted, self._parts = row, predicted, parts
        (self._lead,) = effects.leads([row], predicted)
        self._donations = list(map(self._lowering, parts))

    def witnesses(self) -> list[Instance | None]:
        """For each reason, an instance that lacks it and has a lower score, if one is found."""
        return list(map(self._witness, self._parts, self._donations))

    def reversal(self) -> Instance | None:
        """An instance of another class that differs from the row in the reasons' attributes alone.
        The weightiest reasons are removed first, and no change in it is needless."""
        found = self._first_of_another_class(self._one_reason_after_another())
        found = found or self._first_of_another_class(self._all_from_one_row())
        if found is None:
            return None
        rivals = set(range(len(self._context.model.classes))) - {self._predicted}
        return tidied(self._context, found, [], rivals, self._row, NO_DEADLINE)

    def _lowering(self, part: Part) -> list[Donation]:
        """The donations that lower the row's score, those that lower it most first."""
        donations = self._effects.donations(part.formula, self._predicted)
        changed = [given(self._row, donation) for donation in donations]
        leads = self._effects.leads(changed, self._predicted)
        ranked = sorted(range(len(donations)), key=leads.__getitem__)
        return [donations[index] for index in ranked if leads[index] < self._lead]

    def _witness(self, part: Part, donations: Sequence[Donation]) -> Instance | None:
        admits = self._context.space.admits
        for donation in donations:
            least = least_change(self._row, part.formula, donation)
            if admits(least) and self._effects.leads([least], self._predicted)[0] < self._lead:
                return least
            if admits(whole := given(self._row, donation)):
                return whole
        return None

    def _one_reason_after_another(self) -> list[Instance]:
        best = [donations[0] for donations in self._donations if donations]
        return list(accumulate(best, given, initial=self._row))[1:]

    def _all_from_one_row(self) -> list[Instance]:
        """For reasons that count only together, or whose values must go together."""
        own = set().union(*(positions(part.formula) for part in self._parts))
        others = self._effects.other_classes_rows(self._predicted) if own else []
        return [given(self._row, {p: other[p] for p in own}) for other in others]

    def _first_of_another_class(self, instances: Sequence[Instance]) -> Instance | None:
        possible = list(filter(self._context.space.admits, instances))
        predictions = self._context.model.form.predict(possible) if possible else []
        pairs = zip(possible, predictions, strict=True)
        return next((instance for instance, own in pairs if own != self._predicted), None)
