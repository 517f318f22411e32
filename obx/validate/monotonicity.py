"""Does a class's score only rise, or only fall, along an attribute, with all else equal?"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import combinations, islice, pairwise

import numpy as np

from obx.base.deadline import Deadline, OutOfTime, Undecided
from obx.explain.context import Context
from obx.explain.pairs import Pairs
from obx.models.forms import LEAF, Ensemble, Linear
from obx.models.rules import Rule
from obx.prove.choice import prover_for
from obx.prove.instances import Instances
from obx.prove.witnesses import plain_instance
from obx.space.arithmetic import compare
from obx.space.attributes import Instance
from obx.space.cells import Cells
from obx.space.curves import Curve
from obx.space.formulas import (
    ALWAYS,
    Formula,
    Total,
    Variable,
    Within,
    all_of,
    any_of,
    conjuncts,
    holds,
    moved,
    negation,
    positions,
)
from obx.space.valuesets import ValueSet
from obx.validate.steps import StepLosses

# So many instances are scored to count the real rows that fail, with so many values for a row.
_MOST_SCORED, _MOST_VALUES = 300_000, 300
_NOTICEABLE = 1e-6

Pair = tuple[Instance, Instance]


@dataclass(frozen=True)
class Claim:
    """`order` has the keys of a categorical attribute, the lowest first."""

    position: int
    is_increasing: bool
    predicted: int
    where: Formula = ALWAYS
    order: tuple[int, ...] = ()


@dataclass(frozen=True)
class ClaimVerdict:
    """`pair` has the lower value first. Of so many real `rows`, so many are `failing`."""

    claim: Claim
    holds: bool | None
    pair: Pair | None = None
    scores: tuple[float, float] | None = None
    rows: int | None = None
    failing: int | None = None
    unsettled: str | None = None


def monotone(context: Context, claim: Claim, deadline: Deadline) -> ClaimVerdict:
    search, result = _Search(context, claim, deadline), ClaimVerdict(claim, None)
    try:
        pair = search.violation()
        result = ClaimVerdict(claim, pair is None, pair)
    except Undecided as undecided:
        result = replace(result, unsettled=str(undecided))
    if context.population is not None:
        rows = np.flatnonzero(context.population.meets(claim.where))
        result = replace(result, rows=len(rows), failing=0)
        if not result.holds:
            count, failures = search.real_failures(list(context.population.taking(rows)))
            result = replace(result, rows=count, failing=len(failures))
            if failures:
                result = replace(result, holds=False, pair=failures[0], unsettled=None)
    if result.pair:
        first, second = context.model.scores(result.pair)[:, claim.predicted].tolist()
        result = replace(result, scores=(first, second))
    return result


def _weighed(scores: Sequence[Fraction], weights: dict[int, int]) -> Fraction:
    return sum((weight * scores[own] for own, weight in weights.items()), Fraction(0))


class _Search:
    def __init__(self, context: Context, claim: Claim, deadline: Deadline) -> None:
        self.context, self.claim, self.deadline = context, claim, deadline
        self.pairs = Pairs(context.model, context.space, (claim.position,))
        self.space, self.second = self.pairs.space, len(context.space.attributes)
        self.attribute = context.space.attributes[claim.position]
        self.both = [claim.where, moved(claim.where, {claim.position: self.second})]
        self.given = all_of([claim.where, *(a.formula for a in context.space.assumptions)])
        near = next(iter(context.population or ()), None) or plain_instance(context.space)
        self.near = (*near, near[claim.position])

    def violation(self) -> Pair | None:
        form, doubt = self.context.model.copy, None
        if self.claim.position not in form.used:
            return None
        if isinstance(form, Rule):
            found = self._of_rule(form)
        else:
            found = self._of_linear(form) if isinstance(form, Linear) else self._of_ensemble(form)
        for instance in found:
            pair = self.pairs.split(instance)
            first, second = self.context.model.scores(pair)[:, self.claim.predicted]
            if first > second if self.claim.is_increasing else first < second:
                return pair
            doubt = Undecided("a raw score goes the wrong way where no probability was seen to")
        if doubt:
            raise doubt
        return None

    def _in_order(self) -> Formula:
        first, order = self.claim.position, self.claim.order
        if not order:
            return compare(
                Variable(first, self.attribute), "<", Variable(self.second, self.attribute)
            )
        return any_of(
            self._between(ValueSet.of(key), ValueSet.of(*order[index + 1 :]))
            for index, key in enumerate(order)
        )

    def _between(self, low: ValueSet, high: ValueSet) -> Formula:
        return all_of(
            [self.space.within(self.claim.position, low), self.space.within(self.second, high)]
        )

    def _of_rule(self, rule: Rule) -> Iterator[Instance]:
        falls = self.claim.is_increasing == bool(self.claim.predicted)
        before = rule.formula if falls else negation(rule.formula)
        after = negation(moved(before, {self.claim.position: self.second}))
        asked = [*self.both, self._in_order(), before, after]
        yield from filter(None, [Instances(self.space).find(asked, self.deadline, self.near)])

    def _of_linear(self, form: Linear) -> Iterator[Instance]:
        """A softmax rises wherever the class's lead over each rival does; a share of sigmoids does
        where its own score rises and each rival's falls."""
        own, sign, pieces = self.claim.predicted, self._sign, form.pieces[self.claim.position]
        rounding = form.base_error + 2 * max(piece.offset_error for piece in pieces)
        rivals = self.context.prover().others(own)
        weights = [{own: sign, rival: -sign} for rival in rivals]
        if form.link != "leads":
            weights = [{own: sign}, *({rival: -sign} for rival in rivals if form.link == "share")]
        for each in weights:
            lines = tuple(
                (p.values, _weighed(p.slopes, each), _weighed(p.offsets, each)) for p in pieces
            )
            curves = (
                Curve(self.claim.position, self.attribute, lines),
                -Curve(self.second, self.attribute, lines),
            )
            # A large loss is sought first, since a small one may not show in a probability.
            for least in Fraction(1, 10), max(rounding, Fraction(1, 10**12)):
                asked = [*self.both, self._in_order(), Total(curves, least)]
                yield from filter(
                    None, [Instances(self.space).find(asked, self.deadline, self.near)]
                )

    def _of_ensemble(self, form: Ensemble) -> Iterator[Instance]:
        scores, own = form.scores if form.graded is None else form.graded, self.claim.predicted
        are_shares = (
            np.allclose(scores[form.test == LEAF].sum(axis=1), 1) and form.scores.min() >= 0
        )
        rivals = self.context.prover().others(own)
        leads = [scores[:, own]] if are_shares else [scores[:, own] - scores[:, k] for k in rivals]
        for lead in leads:
            steps = StepLosses(form, self.claim.position, self._sign * lead)
            for low, high in self._steps(form.cells[self.claim.position]):
                self.deadline.check()
                if losing := steps.losing(self.space, low.first, high.first, self.deadline):
                    model = replace(self.context.model, classes=(False, True), form=losing)
                    asked = [*self.both, self._between(low, high)]
                    found = prover_for(model, self.space).find(asked, {1}, self.deadline, self.near)
                    yield from filter(None, [found])

    def _steps(self, cells: Cells) -> Iterator[tuple[ValueSet, ValueSet]]:
        """Neighbouring values are enough, unless which are possible depends on other attributes."""
        about = [part for part in conjuncts(self.given) if self.claim.position in positions(part)]
        allowed = self.attribute.domain.present
        for part in about:
            allowed &= part.values if isinstance(part, Within) else allowed
        parts = (
            map(ValueSet.of, self.claim.order)
            if self.claim.order
            else map(cells.values, range(len(cells)))
        )
        values = [inside for part in parts if (inside := part & allowed)]
        is_apart = all(isinstance(part, Within) for part in about)
        return pairwise(values) if is_apart else combinations(values, 2)

    @property
    def _sign(self) -> int:
        return 1 if self.claim.is_increasing else -1

    def real_failures(self, rows: Sequence[Instance]) -> tuple[int, list[Pair]]:
        """How many rows were tried; and for each that fails, the row and its worst other value."""
        at, keys = self.claim.position, self._values_to_try(rows)
        ranks = {key: rank for rank, key in enumerate(self.claim.order)}
        rows = [
            row
            for row in rows
            if row[at] in ranks or (not ranks and row[at] in self.attribute.domain.present)
        ]
        rows = rows[:: len(rows) * len(keys) // _MOST_SCORED + 1]
        failures, pending, count = [], iter(rows), 0
        while batch := list(islice(pending, 20_000 // (len(keys) + 1))):
            try:
                self.deadline.check()
            except OutOfTime:
                break
            variants = [
                (*row[:at], key, *row[at + 1 :]) for row in batch for key in (row[at], *keys)
            ]
            scores = self.context.model.scores(variants)[:, self.claim.predicted].reshape(
                len(batch), -1
            )
            places = np.array([ranks.get(v[at], v[at]) for v in variants], object).reshape(
                scores.shape
            )
            ways = (places > places[:, :1]).astype(int) - (places < places[:, :1]).astype(int)
            losses = self._sign * ways * (scores[:, :1] - scores)
            losses *= np.reshape([holds(self.given, variant) for variant in variants], scores.shape)
            for index in np.flatnonzero(losses.max(axis=1) > _NOTICEABLE).tolist():
                worst = int(losses[index].argmax())
                row, other = batch[index], variants[index * scores.shape[1] + worst]
                failures.append(
                    (losses[index, worst], (row, other) if ways[index, worst] > 0 else (other, row))
                )
            count += len(batch)
        return count, [pair for _, pair in sorted(failures, reverse=True)]

    def _values_to_try(self, rows: Sequence[Instance]) -> Sequence[int]:
        """One of the data's values from each cell."""
        at, cells = self.claim.position, self.context.cells(self.claim.position)
        seen = sorted({row[at] for row in rows if row[at] in self.attribute.domain.present})
        keys = list({cells.index(key): key for key in seen}.values()) if cells else seen
        return self.claim.order or keys[:: len(keys) // _MOST_VALUES + 1]
