"""Changes to a row that show its reasons at work: a witness for each, and a reversal for all.

The new values are those of real rows. Nothing here is a proof: a reversal that is not found may
still exist.
"""

from collections.abc import Sequence
from itertools import accumulate, compress
from operator import ne

import numpy as np

from obx.base.deadline import NO_DEADLINE
from obx.explain.counterexamples import tidied
from obx.reasons.by_effect.effects import Effects
from obx.reasons.by_effect.means import Contrast
from obx.reasons.parts import Part
from obx.space.attributes import Instance
from obx.space.donors import Donation, Donors, given, least_change
from obx.space.formulas import Formula, positions

_TRIED_DONATIONS, _TRIED_ROWS = 8, 50


class Removals:
    """The ways to take each of a row's reasons from it."""

    def __init__(
        self, effects: Effects, row: Instance, contrast: Contrast, parts: Sequence[Part]
    ) -> None:
        self._context, self._effects = effects.context, effects
        self._row, self._contrast, self._parts = row, contrast, parts
        tried = [_donations(effects, part.formula, contrast) for part in parts]
        changed = (given(row, donation) for donations in tried for donation in donations)
        self._leads = self._leads_of([row, *changed])
        # For each reason, the donations that lower the score; those that lower it most come first.
        self._donations = list(map(self._lowering, tried))
        # For each reason, an instance that lacks it and has a lower score, if one is found.
        self.witnesses = list(map(self._witness, parts, self._donations))

    def reversal(self) -> Instance | None:
        """An instance of another class that differs from the row in the reasons' attributes alone.
        The weightiest reasons are removed first, and no one change in it is needless."""
        context, row = self._context, self._row
        first_witness = [own for own in self.witnesses[:1] if own]
        found = self._first_of_another_class([*first_witness, *self._one_reason_after_another()])
        found = found or self._first_of_another_class(self._all_from_one_row())
        if found is None:
            return None
        changed = list(compress(context.space.attributes, map(ne, found, row)))
        if len(changed) == 1 and changed[0].kind != "real":
            return found  # There is nothing to take back or to round.
        return tidied(context, found, [], self._contrast.others, row, NO_DEADLINE)

    def _leads_of(self, instances: Sequence[Instance]) -> dict[Instance, float]:
        return dict(zip(instances, self._effects.leads(instances, self._contrast), strict=True))

    def _lowering(self, donations: Sequence[Donation]) -> list[Donation]:
        def lead(donation: Donation) -> float:
            return self._leads[given(self._row, donation)]

        return sorted((own for own in donations if lead(own) < self._leads[self._row]), key=lead)

    def _witness(self, part: Part, donations: Sequence[Donation]) -> Instance | None:
        for donation in donations:
            least = least_change(self._row, part.formula, donation)
            if least not in self._leads:
                self._leads |= self._leads_of([least])
            for changed in least, given(self._row, donation):
                is_lower = self._leads[changed] < self._leads[self._row]
                if is_lower and self._context.space.admits(changed):
                    return changed
        return None

    def _one_reason_after_another(self) -> list[Instance]:
        best = [donations[0] for donations in self._donations if donations]
        return list(accumulate(best, given, initial=self._row))[1:]

    def _all_from_one_row(self) -> list[Instance]:
        """For reasons that count only together, or whose values must go together."""
        own = set().union(*(positions(part.formula) for part in self._parts))
        others = _rows_of_other_classes(self._effects, self._contrast)
        return [given(self._row, {p: other[p] for p in own}) for other in others]

    def _first_of_another_class(self, instances: Sequence[Instance]) -> Instance | None:
        possible = list(filter(self._context.space.admits, instances))
        predictions = self._context.model.form.predict(possible) if possible else []
        pairs = zip(possible, predictions, strict=True)
        return next((instance for instance, own in pairs if own in self._contrast.others), None)


def _donations(effects: Effects, formula: Formula, contrast: Contrast) -> list[Donation]:
    """Some real values without a term. Known values are preferred, and other classes' rows."""

    def spread() -> list[Donation]:
        donors, own = effects.donors, positions(formula)
        chosen = ~donors.meets(formula)
        is_known = np.all([donors.is_known(position) for position in own], axis=0)
        for preferred in is_known, np.isin(effects.predictions, contrast.others):
            if (chosen & preferred).any():
                chosen = chosen & preferred
        return list(Donors.among(donors, chosen, own).thinned(_TRIED_DONATIONS))

    return effects.remembered(("donations", formula, contrast), spread)


def _rows_of_other_classes(effects: Effects, contrast: Contrast) -> list[Instance]:
    reference = effects.reference
    is_other = np.isin(reference.predictions, contrast.others)
    return effects.remembered(
        ("other classes", contrast),
        lambda: list(reference.sample(_TRIED_ROWS, is_other)),
    )
