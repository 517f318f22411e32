"""The attributes that count towards a row's class, and that no reason can name."""

from collections.abc import Sequence

import numpy as np

from obx.base.deadline import Deadline
from obx.models.forms import Floats
from obx.reasons.by_effect.effects import Effects, Swap
from obx.reasons.by_effect.factors import Factor
from obx.reasons.by_effect.means import Contrast
from obx.space.attributes import Instance
from obx.space.formulas import Formula, holds, positions
from obx.space.population import Mask


class Gaps:
    """An attribute's effect is measured against all donors. If the row has a term on that attribute
    alone, which is not allowed, that term's effect counts where it is larger: it is what the reason
    would have had."""

    def __init__(self, effects: Effects, contrast: Contrast, left_out: Sequence[Formula]) -> None:
        self._effects, self._contrast = effects, contrast
        self._positions = sorted(effects.context.model.form.used)
        self._columns = {position: column for column, position in enumerate(self._positions)}
        self._of_attributes = [Swap(frozenset({position})) for position in self._positions]
        swaps = (Swap(positions(formula), formula) for formula in left_out)
        on_one = {swap.positions for swap in self._of_attributes}
        self._of_terms = [swap for swap in swaps if swap.positions in on_one]

    @property
    def swaps(self) -> list[Swap]:
        return [*self._of_attributes, *self._of_terms]

    def covered(self, factors: Sequence[Factor], counted: Mask) -> Mask:
        """By row and attribute, whether a factor that is `counted` for the row mentions it."""
        mentions = np.zeros((len(factors), len(self._effects.context.space.attributes)), bool)
        for own, factor in zip(mentions, factors, strict=True):
            own[list(factor.swap.positions)] = True
        return counted @ mentions[:, self._positions]

    def measure(self, rows: Sequence[Instance], wanted: Mask, deadline: Deadline) -> Floats:
        """By row and attribute."""
        effects = self._effects.measure(rows, self._contrast, self._of_attributes, wanted, deadline)
        if not self._of_terms:
            return effects

        columns = [self._columns[min(swap.positions)] for swap in self._of_terms]
        has_term = [[holds(swap.term, row) for swap in self._of_terms] for row in rows]
        wanted = (effects[:, columns] > 0) & np.array(has_term)
        of_terms = self._effects.measure(rows, self._contrast, self._of_terms, wanted, deadline)
        for column, of_term in zip(columns, of_terms.T, strict=True):
            effects[:, column] = np.maximum(effects[:, column], of_term)
        return effects

    def above(self, least: float, effects: Floats) -> dict[int, float]:
        """Of one row's attributes, those with a greater effect, the strongest first."""
        pairs = zip(self._positions, effects.tolist(), strict=True)
        stronger = [(position, effect) for position, effect in pairs if effect > least]
        return dict(sorted(stronger, key=lambda pair: -pair[1]))
