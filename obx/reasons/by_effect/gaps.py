"""The attributes that count towards a row's class, and that no reason can name."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from obx.base.deadline import Deadline
from obx.models.forms import Floats
from obx.reasons.by_effect.choosing import LEAST_SHARE, TermEffect
from obx.reasons.by_effect.effects import Effects, Swap
from obx.reasons.by_effect.factors import Factor
from obx.reasons.by_effect.means import Contrast
from obx.space.attributes import Instance
from obx.space.formulas import Formula, holds, positions
from obx.space.population import Mask


@dataclass(frozen=True)
class RowGaps:
    """By position, the effects of a row's attributes that push it towards its class. The `covered`
    ones have an allowed term of the row on them, though none that counts."""

    uncovered: dict[int, float]
    covered: dict[int, float]

    def unnamed(self, told: Sequence[TermEffect]) -> dict[int, float]:
        """The uncovered attributes that count for more than the last reason."""
        return _above(told[-1].effect if told else self._least, self.uncovered)

    def outweighing(self, told: Sequence[TermEffect]) -> tuple[int, ...]:
        """The covered attributes that count for more than the first."""
        return tuple(_above(told[0].effect if told else self._least, self.covered))

    @property
    def _least(self) -> float:
        return LEAST_SHARE * max(self.uncovered.values(), default=0)


def _above(least: float, effects: dict[int, float]) -> dict[int, float]:
    """The strongest first."""
    stronger = [(position, effect) for position, effect in effects.items() if effect > least]
    return dict(sorted(stronger, key=lambda pair: -pair[1]))


class Gaps:
    """An attribute's effect is measured against all donors. If the row has a term on that attribute
    alone, which is not allowed, that term's effect counts where it is larger: it is what the reason
    would have had. Covered attributes are measured only `in_full`."""

    def __init__(
        self, effects: Effects, contrast: Contrast, left_out: Sequence[Formula], in_full: bool
    ) -> None:
        self._effects, self._contrast, self._in_full = effects, contrast, in_full
        self._positions = sorted(effects.context.model.form.used)
        self._columns = {position: column for column, position in enumerate(self._positions)}
        self._of_attributes = [Swap(frozenset({position})) for position in self._positions]
        swaps = (Swap(positions(formula), formula) for formula in left_out)
        on_one = {swap.positions for swap in self._of_attributes}
        self._of_terms = [swap for swap in swaps if swap.positions in on_one]

    @property
    def swaps(self) -> list[Swap]:
        return [*self._of_attributes, *self._of_terms]

    def of_rows(
        self,
        rows: Sequence[Instance],
        factors: Sequence[Factor],
        has_term: Mask,
        counts: Mask,
        deadline: Deadline,
    ) -> Iterator[RowGaps]:
        """By row and factor: whether the row has the term, and whether it `counts` there."""
        # A term that no donor lacks can be no one's reason, so it covers nothing.
        is_usable = np.array([factor.lacking > 0 for factor in factors], bool)
        is_covered = self._mentioned(factors, has_term & is_usable)
        wanted = ~self._mentioned(factors, counts) if self._in_full else ~is_covered
        effects = self._measure(rows, wanted, deadline)
        for of_row, flags in zip(effects.tolist(), is_covered.tolist(), strict=True):
            gaps = RowGaps(uncovered={}, covered={})
            for position, effect, has_a_term in zip(self._positions, of_row, flags, strict=True):
                if effect > 0:
                    (gaps.covered if has_a_term else gaps.uncovered)[position] = effect
            yield gaps

    def _mentioned(self, factors: Sequence[Factor], chosen: Mask) -> Mask:
        """By row and attribute, whether a factor that is `chosen` for the row mentions it."""
        mentions = np.zeros((len(factors), len(self._effects.context.space.attributes)), bool)
        for own, factor in zip(mentions, factors, strict=True):
            own[list(factor.swap.positions)] = True
        return chosen @ mentions[:, self._positions]

    def _measure(self, rows: Sequence[Instance], wanted: Mask, deadline: Deadline) -> Floats:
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
