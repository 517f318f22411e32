"""The reasons of each row by their effect, and what no reason names."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from obx.base.deadline import NO_DEADLINE, Deadline
from obx.context.context import Context
from obx.reasons.allowed import allowed_terms
from obx.reasons.by_effect.choosing import LEAST_SHARE, TermEffect, principal
from obx.reasons.by_effect.effects import Swap, effects_of
from obx.reasons.by_effect.factors import Factor, factor_of
from obx.reasons.by_effect.reversing import Removals
from obx.reasons.found import RowReasons
from obx.reasons.measuring import measure
from obx.reasons.options import ReasonOptions
from obx.reasons.parts import Part, WeightedReason
from obx.space.attributes import Instance
from obx.space.formulas import holds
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
        self._options = options
        self._ready_by = ready_by
        self._effects = effects_of(context, ready_by)
        self._positions = sorted(context.model.form.used - options.excluded)
        self._attribute_swaps = [Swap(frozenset({position})) for position in self._positions]

    def prepare(self, timeout: float | None) -> None:
        swaps = list(self._attribute_swaps)
        for predicted in range(len(self._context.model.classes)):
            for part in allowed_terms(self._context, self._options, predicted):
                factor = factor_of(self._effects, part, predicted, self._ready_by)
                swaps += factor.swap, factor.own_swap
        for swap in swaps:
            self._effects.prepared(swap, self._ready_by)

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
        terms = allowed_terms(self._context, self._options, predicted)
        width = (len(terms) + len(self._positions) + 1) * len(self._context.model.classes)
        size = max(1, _BATCH_SIZE // width)
        for start in range(0, len(rows), size):
            batch = rows[start : start + size]
            has_term = _truths(terms, batch)
            met = np.flatnonzero(has_term.any(axis=0)).tolist()
            factors = [factor_of(self._effects, terms[i], predicted, self._ready_by) for i in met]
            yield from self._find_in_batch(batch, predicted, factors, has_term[:, met])

    def _find_in_batch(
        self, rows: Sequence[Instance], predicted: int, factors: Sequence[Factor], has_term: Mask
    ) -> Iterator[RowReasons]:
        """`has_term` is by row and factor."""
        swaps = [factor.swap for factor in factors]
        effects = self._effects.measure(rows, predicted, swaps, has_term, self._ready_by)
        is_against = np.array([factor.is_against_the_class for factor in factors], bool)
        pushes = (effects > 0) & ~is_against
        # A term that pushes and cannot be told must not hide its attributes.
        covers = has_term & ~((effects > 0) & is_against)

        # Few terms have another own swap. Those are measured together with the attributes.
        differs = np.array([factor.own_swap != factor.swap for factor in factors], bool)
        swaps = [*(factor.own_swap for factor in factors), *self._attribute_swaps]
        wanted = np.hstack([pushes & differs, ~self._covered(factors, covers)])
        measured = self._effects.measure(rows, predicted, swaps, wanted, self._ready_by)
        of_own_swaps, of_attributes = np.hsplit(measured, [len(factors)])
        own_effects = np.where(differs, of_own_swaps, effects)

        for number, row in enumerate(rows):
            pushing = [
                TermEffect(factors[i], row, effects.item(number, i), own_effects.item(number, i))
                for i in np.flatnonzero(pushes[number]).tolist()
            ]
            told = principal(pushing, self._options.limit)
            yield self._found(row, predicted, told, of_attributes[number].tolist())

    def _covered(self, factors: Sequence[Factor], covers: Mask) -> Mask:
        """By row and attribute swap, whether a term that `covers` the row has that attribute."""
        mentions = np.zeros((len(factors), len(self._context.space.attributes)), bool)
        for own, factor in zip(mentions, factors, strict=True):
            own[list(factor.swap.positions)] = True
        return covers @ mentions[:, self._positions]

    def _found(
        self, row: Instance, predicted: int, told: Sequence[TermEffect], uncovered: Sequence[float]
    ) -> RowReasons:
        total = sum(term.effect for term in told)
        reasons = tuple(
            WeightedReason(term.factor.part, term.effect / total, None, term.effect)
            for term in told
        )
        parts = [reason.part for reason in reasons]
        rule = measure(self._effects.reference, parts, predicted, self._options, row)
        found = RowReasons(row, reasons, rule, unnamed=self._unnamed(uncovered, told))
        return self._with_changes(found) if self._options.with_instances and reasons else found

    def _unnamed(self, effects: Sequence[float], told: Sequence[TermEffect]) -> dict[int, float]:
        """The attributes that count for more than the last reason, the strongest first."""
        least = told[-1].effect if told else LEAST_SHARE * max([0, *effects])
        pairs = zip(self._positions, effects, strict=True)
        stronger = [(position, effect) for position, effect in pairs if effect > least]
        return dict(sorted(stronger, key=lambda pair: -pair[1]))

    def _with_changes(self, found: RowReasons) -> RowReasons:
        removals = Removals(self._effects, found.instance, found.rule.predicted, found.rule.parts)
        reasons = tuple(
            replace(reason, witness=witness)
            for reason, witness in zip(found.reasons, removals.witnesses, strict=True)
        )
        return replace(found, reasons=reasons, reversal=removals.reversal())


def _truths(terms: Sequence[Part], rows: Sequence[Instance]) -> Mask:
    """By row and term, whether the row has it."""
    truths = np.zeros((len(rows), len(terms)), bool)
    for own, row in zip(truths, rows, strict=True):
        known: dict[int, bool] = {}
        own[:] = [holds(term.formula, row, known) for term in terms]
    return truths
