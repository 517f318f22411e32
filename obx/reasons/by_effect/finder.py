"""The reasons of each row by their effect, and what no reason names."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from obx.base.deadline import NO_DEADLINE, Deadline
from obx.context.context import Context
from obx.models.forms import Floats
from obx.reasons.allowed import allowed_terms
from obx.reasons.by_effect.choosing import LEAST_SHARE, Push, principal
from obx.reasons.by_effect.effects import effects_of
from obx.reasons.by_effect.reversing import Removals
from obx.reasons.found import RowReasons
from obx.reasons.measuring import measure
from obx.reasons.options import ReasonOptions
from obx.reasons.parts import WeightedReason
from obx.space.attributes import Instance
from obx.space.formulas import Formula, holds, positions
from obx.space.population import Mask

# Rows times terms and attributes times classes that are measured at once, to bound memory.
_BATCH_SIZE = 1 << 21

T = TypeVar("T")


class EffectFinder:
    """`ready_by` is a deadline for preparing the donors. The work for a row has a fixed size, and
    no time limit."""

    def __init__(
        self, context: Context, options: ReasonOptions, ready_by: Deadline = NO_DEADLINE
    ) -> None:
        self._context = context
        self._options = options
        self._ready_by = ready_by
        self._effects = effects_of(context, ready_by)
        self._positions = sorted(context.model.form.used - options.excluded)

    def prepare(self, timeout: float | None) -> None:
        for predicted in range(len(self._context.model.classes)):
            for part in allowed_terms(self._context, self._options, predicted):
                self._effects.lacking(part.formula, self._ready_by)
                self._effects.having(part.formula, self._ready_by)
        for position in self._positions:
            self._effects.of_attribute(position, self._ready_by)

    def find(self, rows: Sequence[Instance], timeout: float | None) -> list[RowReasons]:
        by_class = defaultdict(list)
        for row, predicted in zip(rows, self._context.model.form.predict(rows), strict=True):
            by_class[predicted].append(row)
        found = {
            own.instance: own
            for predicted, of_class in by_class.items()
            for own in self._find_in_class(of_class, predicted)
        }
        return [found[row] for row in rows]

    def _find_in_class(self, rows: Sequence[Instance], predicted: int) -> Iterator[RowReasons]:
        context = self._context
        terms = allowed_terms(context, self._options, predicted)
        formulas = [part.formula for part in terms]
        width = (len(terms) + len(self._positions) + 1) * len(context.model.classes)
        size = max(1, _BATCH_SIZE // width)
        for start in range(0, len(rows), size):
            batch = rows[start : start + size]
            has_term = _truths(formulas, batch)
            of_terms = self._of_terms(batch, predicted, formulas, has_term)
            of_attributes = self._of_uncovered(batch, predicted, formulas, has_term)
            for row, effects, uncovered in zip(
                batch, of_terms.tolist(), of_attributes.tolist(), strict=True
            ):
                pushes = [Push(*pair) for pair in zip(terms, effects, strict=True) if pair[1] > 0]
                yield self._found(row, predicted, pushes, uncovered)

    def _of_terms(
        self, rows: Sequence[Instance], predicted: int, formulas: Sequence[Formula], has_term: Mask
    ) -> Floats:
        """The effect of each term that counts towards the class, and zero for the others.

        A regular payer who pays very little has an effect for “pays regularly”, which would read as
        a favourable factor. So the term must also count with the values of others who have it.
        """
        effects = self._measure(rows, predicted, formulas, self._effects.lacking, has_term)
        beyond_term = self._measure(rows, predicted, formulas, self._effects.having, effects > 0)
        return np.where(effects > np.maximum(beyond_term, 0), effects, 0.0)

    def _of_uncovered(
        self, rows: Sequence[Instance], predicted: int, formulas: Sequence[Formula], has_term: Mask
    ) -> Floats:
        """The effect of each attribute that none of a row's allowed terms mentions."""
        is_covered = np.zeros((len(rows), len(self._context.space.attributes)), bool)
        for formula, having in zip(formulas, has_term.T, strict=True):
            if having.any():
                is_covered[:, list(positions(formula))] |= having[:, None]
        wanted = ~is_covered[:, self._positions]
        return self._measure(rows, predicted, self._positions, self._effects.of_attribute, wanted)

    def _measure(
        self,
        rows: Sequence[Instance],
        predicted: int,
        causes: Sequence[T],
        donors_of: Callable[[T, Deadline], Any],
        wanted: Mask,
    ) -> Floats:
        """By row and cause. Only donors that are `wanted` are prepared."""
        needed = np.flatnonzero(wanted.any(axis=0)).tolist()
        prepared = {index: donors_of(causes[index], self._ready_by) for index in needed}
        columns = [index for index, donors in prepared.items() if donors is not None]
        effects = np.zeros(wanted.shape)
        if columns:
            donors = [prepared[index] for index in columns]
            effects[:, columns] = self._effects.measure(rows, predicted, donors, wanted[:, columns])
        return effects

    def _found(
        self, row: Instance, predicted: int, pushes: Sequence[Push], uncovered: Sequence[float]
    ) -> RowReasons:
        options = self._options
        told = principal(pushes, row, self._effects.donors, options.limit)
        parts = [push.part for push in told]
        total = sum(push.effect for push in told)
        reasons = tuple(WeightedReason(part, own / total, None, own) for part, own in told)
        rule = measure(self._effects.reference, parts, predicted, options, row)
        found = RowReasons(row, reasons, rule, unnamed=self._unnamed(uncovered, told))
        return self._with_changes(found) if options.with_instances and reasons else found

    def _unnamed(self, effects: Sequence[float], told: Sequence[Push]) -> dict[int, float]:
        """The attributes that count for more than the last reason, the strongest first."""
        least = told[-1].effect if told else LEAST_SHARE * max([0, *effects])
        pairs = zip(self._positions, effects, strict=True)
        stronger = [(position, effect) for position, effect in pairs if effect > least]
        return dict(sorted(stronger, key=lambda pair: -pair[1]))

    def _with_changes(self, found: RowReasons) -> RowReasons:
        rule = found.rule
        removals = Removals(
            self._context, self._effects, found.instance, rule.predicted, rule.parts
        )
        reasons = tuple(
            replace(reason, witness=witness)
            for reason, witness in zip(found.reasons, removals.witnesses(), strict=True)
        )
        return replace(found, reasons=reasons, reversal=removals.reversal())


def _truths(formulas: Sequence[Formula], rows: Sequence[Instance]) -> Mask:
    """By row and formula, whether it holds."""
    truths = np.zeros((len(rows), len(formulas)), bool)
    for own, row in zip(truths, rows, strict=True):
        known: dict[int, bool] = {}
        own[:] = [holds(formula, row, known) for formula in formulas]
    return truths
