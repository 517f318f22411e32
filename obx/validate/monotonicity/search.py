"""The search for two instances that refute a claim of monotonicity.

It works on the exact sums behind the model's scores. Cuts and calibration come after those sums,
and play no part in it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import combinations, pairwise

from obx.base.deadline import Deadline, Undecided
from obx.context.context import Context
from obx.explain.pairs import Pairs
from obx.explain.readable import with_round_numbers
from obx.models.forms import Ensemble, Form, Linear, Link
from obx.prove.choice import prover_for
from obx.prove.instances import InstanceSolver
from obx.prove.witnesses import plain_instance
from obx.space.arithmetic import compare
from obx.space.attributes import Instance
from obx.space.cells import Cells
from obx.space.curves import Curve
from obx.space.formulas import (
    Formula,
    Total,
    Variable,
    Within,
    all_of,
    any_of,
    conjuncts,
    holds,
    moved,
    positions,
)
from obx.space.valuesets import ValueSet
from obx.validate.monotonicity.claim import Claim, ClassScore, Pair
from obx.validate.monotonicity.steps import StepLosses

# A small loss in a sum may not show in a probability, so losses of these sizes are sought too.
_VISIBLE_LOSSES = 1e-8, 1e-4, 0.1
_LEAST_POSITIVE = Fraction(1, 2**1074)

# A weighted sum of the classes' raw scores.
Weights = dict[int, int]


def find_violation(context: Context, form: Form, claim: Claim, deadline: Deadline) -> Pair | None:
    """A pair at which the model itself goes the wrong way; None is a proof that there is none."""
    if claim.position not in form.used:
        return None
    search, is_in_doubt = _PairSearch(context, claim, deadline), False
    if search.score.method and isinstance(form, Linear):
        suspects = search.linear_losses(form)
    elif search.score.method and isinstance(form, Ensemble):
        suspects = search.ensemble_losses(form)
    else:
        suspects = search.class_changes()
    for suspect in suspects:
        if search.refutes(suspect):
            plain = with_round_numbers(search.pairs.space, suspect, search.refutes, deadline)
            return search.pairs.split(plain)
        is_in_doubt = True
    if is_in_doubt:
        raise Undecided("a raw score goes the wrong way where the model's output was not seen to")
    return None


class _PairSearch:
    """An instance of its space is a pair: the second one's own value comes after the attributes."""

    def __init__(self, context: Context, claim: Claim, deadline: Deadline) -> None:
        self.context, self.claim, self.deadline = context, claim, deadline
        self.pairs = Pairs(context.model, context.space, (claim.position,))
        self.first, self.second = claim.position, len(context.space.attributes)
        self.attribute = context.space.attributes[claim.position]
        self.both_meet = [claim.where, moved(claim.where, {self.first: self.second})]
        near = context.population[0] if context.population else plain_instance(context.space)
        self.near = self.pairs.joined(near, near)
        self.score = ClassScore(context.model, claim.predicted)

    def refutes(self, pair: Instance) -> bool:
        """As the model itself scores it."""
        if not all(holds(f, pair) for f in (*self.both_meet, self._below(self.first, self.second))):
            return False
        lower, higher = self.claim.sign * self.score(self.pairs.split(pair))
        return bool(lower > higher)

    def class_changes(self) -> Iterator[Instance]:
        """One instance has the class and the other has not, as it lies higher or lower."""
        model, classes = self.pairs.leaving([self.claim.predicted])
        is_rising = self.claim.is_increasing
        lower, higher = (self.first, self.second) if is_rising else (self.second, self.first)
        asked = [*self.both_meet, self._below(lower, higher)]
        prover = prover_for(model, self.pairs.space)
        if found := prover.find(asked, classes, self.deadline, self.near):
            having, lacking = self.pairs.split(found)
            yield found if is_rising else self.pairs.joined(lacking, having)

    def linear_losses(self, form: Linear) -> Iterator[Instance]:
        for weights in self._sums_that_must_rise(form.link):
            # Each instance is forgiven the rounding of its own piece.
            before = self._curve(form, self.first, weights, rounding=-1)
            after = self._curve(form, self.second, weights, rounding=1)
            # The largest come first, since they make the clearest examples.
            for least in *map(Fraction, reversed(_VISIBLE_LOSSES)), _LEAST_POSITIVE:
                loses = Total((before, -after), least)
                asked = [*self.both_meet, self._below(self.first, self.second), loses]
                if found := InstanceSolver(self.pairs.space).find(asked, self.deadline, self.near):
                    yield found

    def _curve(self, form: Linear, position: int, weights: Weights, rounding: int) -> Curve:
        """What the attribute adds to a sum, with its rounding error added or taken off."""
        lines = tuple(
            (
                piece.values,
                _weighted(piece.slopes, weights),
                _weighted(piece.offsets, weights) + rounding * piece.offset_error,
            )
            for piece in form.pieces[self.first]
        )
        return Curve(position, self.attribute, lines)

    def ensemble_losses(self, form: Ensemble) -> Iterator[Instance]:
        scores = form.scores if form.graded is None else form.graded
        for weights in self._sums_that_must_rise(form.link):
            values = scores[:, list(weights)] @ list(weights.values())
            losses = StepLosses(form, self.first, values, self.deadline)
            for low, high in self._steps(form.cells[self.first]):
                # The smallest comes first, since it alone is needed for a proof.
                for least in 0.0, *_VISIBLE_LOSSES:
                    losing = losses.above(least, self.pairs.space, low.first, high.first)
                    if not (found := losing and self._find_loss(losing, low, high)):
                        break
                    yield found

    def _find_loss(self, losing: Ensemble, low: ValueSet, high: ValueSet) -> Instance | None:
        space = self.pairs.space
        model = replace(self.context.model, classes=(False, True), form=losing)
        asked = [*self.both_meet, space.within(self.first, low), space.within(self.second, high)]
        return prover_for(model, space).find(asked, {1}, self.deadline, self.near)

    def _sums_that_must_rise(self, link: Link) -> list[Weights]:
        """If none of these falls as the attribute rises, the claim holds."""
        own, sign, model = self.claim.predicted, self.claim.sign, self.context.model
        rivals = [other for other in range(len(model.classes)) if other != own]
        if link == "own":
            return [{own: sign}]
        if link == "share":
            return [{own: sign}, *({rival: -sign} for rival in rivals)]
        # An outer band's leads are all multiples of one number.
        return [{own: sign, rival: -sign} for rival in (rivals[:1] if model.response else rivals)]

    def _below(self, lower: int, higher: int) -> Formula:
        """The value at one of the pair's two positions comes before that at the other."""
        order, within = self.claim.order, self.pairs.space.within
        if not order:
            return compare(Variable(lower, self.attribute), "<", Variable(higher, self.attribute))
        return any_of(
            all_of([within(lower, ValueSet.of(key)), within(higher, ValueSet.of(*order[after:]))])
            for after, key in enumerate(order, 1)
        )

    def _steps(self, cells: Cells) -> Iterator[tuple[ValueSet, ValueSet]]:
        """Neighbouring values are enough, unless which are possible depends on other attributes."""
        assumed = (assumption.formula for assumption in self.context.space.assumptions)
        given = conjuncts(all_of([self.claim.where, *assumed]))
        about = [part for part in given if self.first in positions(part)]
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


def _weighted(scores: Sequence[Fraction], weights: Weights) -> Fraction:
    return sum((weight * scores[own] for own, weight in weights.items()), Fraction(0))
