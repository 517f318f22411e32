"""The reasons of each row by their effect, and what no reason names."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from obx.base.deadline import NO_DEADLINE, Deadline
from obx.context.context import Context
from obx.reasons.allowed import allowed_terms
from obx.reasons.by_effect.choosing import TermEffect, principal
from obx.reasons.by_effect.effects import Effects, effects_of
from obx.reasons.by_effect.factors import Factor, contrast_for, factor_of, is_against_the_class
from obx.reasons.by_effect.gaps import Gaps, RowGaps
from obx.reasons.by_effect.reversing import Removals
from obx.reasons.found import RowReasons
from obx.reasons.measuring import measure
from obx.reasons.options import ReasonOptions
from obx.reasons.parts import Part, WeightedReason
from obx.space.attributes import Instance
from obx.space.formulas import positions
from obx.space.population import Mask

# Rows times terms and attributes times classes that are measured at once, to bound memory.
_BATCH_SIZE = 1 << 20


class EffectFinder:
    """`ready_by` is a deadline for what is prepared once. The work for a row has a fixed size, and
    no time limit."""

    def __init__(
        self, context: Context, options: ReasonOptions, ready_by: Deadline = NO_DEADLINE
    ) -> None:
        self._context = context
        self._for_class = partial(_ClassFinder, effects_of(context, ready_by), options, ready_by)

    def prepare(self, timeout: float | None) -> None:
        for predicted in range(len(self._context.model.classes)):
            self._for_class(predicted).prepare()

    def find(self, rows: Sequence[Instance], timeout: float | None) -> list[RowReasons]:
        by_class = defaultdict(list)
        for row, predicted in zip(rows, self._context.model.form.predict(rows), strict=True):
            by_class[predicted].append(row)
        found = {
            own.instance: own
            for predicted, of_class in by_class.items()
            for own in self._for_class(predicted).find(of_class)
        }
        return [found[row] for row in rows]


class _ClassFinder:
    """Finds the reasons of rows that all get one class."""

    def __init__(
        self, effects: Effects, options: ReasonOptions, ready_by: Deadline, predicted: int
    ) -> None:
        self._effects, self._options, self._ready_by = effects, options, ready_by
        self._contrast = contrast_for(effects, predicted, ready_by)
        self._terms = allowed_terms(effects.context, options, predicted)
        self._gaps = Gaps(effects, self._contrast, self._terms.left_out, options.in_full)

    def prepare(self) -> None:
        factors = list(map(self._factor, filter(self._may_count, self._terms.parts)))
        of_factors = [swap for factor in factors for swap in (factor.swap, factor.plain_swap)]
        for swap in *of_factors, *self._gaps.swaps:
            self._effects.prepared(swap, self._contrast, self._ready_by)
        for factor in factors:
            self._is_against(factor)

    def find(self, rows: Sequence[Instance]) -> Iterator[RowReasons]:
        classes = len(self._effects.context.model.classes)
        size = max(1, _BATCH_SIZE // ((len(self._terms.parts) + len(rows[0])) * classes))
        for start in range(0, len(rows), size):
            batch = rows[start : start + size]
            has_term = self._terms_had(batch)
            met = np.flatnonzero(has_term.any(axis=0)).tolist()
            factors = [self._factor(self._terms.parts[index]) for index in met]
            yield from self._find_in_batch(batch, factors, has_term[:, met])

    def _terms_had(self, rows: Sequence[Instance]) -> Mask:
        """By row and term. One that the model cannot depend on counts as not had."""
        has_term = np.zeros((len(rows), len(self._terms.parts)), bool)
        for own, row in zip(has_term, rows, strict=True):
            had = self._terms.of(row)
            own[[index for index in had if self._may_count(self._terms.parts[index])]] = True
        return has_term

    def _may_count(self, part: Part) -> bool:
        return not self._effects.context.model.form.used.isdisjoint(positions(part.formula))

    def _factor(self, part: Part) -> Factor:
        return factor_of(self._effects, part, self._ready_by)

    def _is_against(self, factor: Factor) -> bool:
        return is_against_the_class(self._effects, factor, self._contrast, self._ready_by)

    def _find_in_batch(
        self, rows: Sequence[Instance], factors: Sequence[Factor], has_term: Mask
    ) -> Iterator[RowReasons]:
        """`has_term` is by row and factor, and so are the other arrays."""
        measured = partial(self._effects.measure, rows, self._contrast, deadline=self._ready_by)
        effects = measured([factor.swap for factor in factors], has_term)
        plain_effects = measured([factor.plain_swap for factor in factors], effects > 0)
        # This takes a sample of other rows, so it is asked only of the terms that would count.
        for index in np.flatnonzero((plain_effects > 0).any(axis=0)).tolist():
            if self._is_against(factors[index]):
                plain_effects[:, index] = 0
        pushes = plain_effects > 0
        gaps = self._gaps.of_rows(rows, factors, has_term, pushes, self._ready_by)

        for number, (row, own_gaps) in enumerate(zip(rows, gaps, strict=True)):
            pushing = [
                TermEffect(factors[i], row, effects.item(number, i), plain_effects.item(number, i))
                for i in np.flatnonzero(pushes[number]).tolist()
            ]
            yield self._found(row, principal(pushing, self._options.limit), own_gaps)

    def _found(self, row: Instance, told: Sequence[TermEffect], gaps: RowGaps) -> RowReasons:
        parts = [term.factor.part for term in told]
        witnesses: Sequence[Instance | None] = [None] * len(parts)
        reversal = None
        if parts and self._options.in_full:
            removals = Removals(self._effects, row, self._contrast, parts)
            witnesses, reversal = removals.witnesses, removals.reversal()
        total = sum(term.effect for term in told)
        reasons = tuple(
            WeightedReason(term.factor.part, term.effect / total, witness, term.effect)
            for term, witness in zip(told, witnesses, strict=True)
        )
        predicted = self._contrast.predicted
        rule = measure(self._effects.reference, parts, predicted, self._options, row)
        return RowReasons(
            row,
            reasons,
            rule,
            unnamed=gaps.unnamed(told),
            outweighing=gaps.outweighing(told),
            reversal=reversal,
        )
