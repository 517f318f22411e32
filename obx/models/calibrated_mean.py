"""The form of a mean of calibrated models, as `CalibratedClassifierCV` fits by default.

Each member is an `Ensemble` or a `Linear` form of two classes. Its **lead** is the second class's
score less the first's, in the units of its raw score, and its calibrated probability rises with
that. The mean of those probabilities is no sum of trees, so it is bounded member by member.
"""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import accumulate
from typing import NoReturn

import numpy as np

from obx.base.caching import cached_property
from obx.models.float_scores import FloatScores
from obx.models.forms import LEAF, Ensemble, Floats, Indices, Linear, Piece, Predict
from obx.native.donors import ValuedTrees
from obx.space.attributes import Instance
from obx.space.cells import Cells
from obx.space.space import Space

# Far more than float64 can lose in scaling a member's scores and adding them up.
_ROUNDING = 2.0**-36
# A member's calibration goes into the digest at these leads.
_DIGESTED_LEADS = np.linspace(-20, 20, 4001)


@dataclass(frozen=True, eq=False)
class Member:
    """Where the library's own lead is one of some leads, its calibrated probability lies within the
    two arrays that `bounds` gives. Both bounds rise with the lead, and hardly at all outside the
    `reach`. The probability rises about `weight` times as fast as that of the steepest member."""

    form: Ensemble | Linear
    bounds: Callable[[Floats], tuple[Floats, Floats]]
    reach: tuple[float, float]
    weight: float


@dataclass(frozen=True, eq=False)
class CalibratedMean:
    """The second class wins where the mean probability is above the `cut`. Within rounding of that,
    the library is asked, by `replay`."""

    space: Space
    members: Sequence[Member]
    cut: float
    replay: Predict | None = None

    @cached_property
    def joint(self) -> Ensemble | Linear:
        """All the members in one form. Its scores are 0, each member's lead, and last the weighted
        sum of the leads. It is for a prover, and predicts nothing of use."""
        weights = np.array([member.weight for member in self.members])
        factors = np.column_stack([0 * weights, np.eye(len(weights)), weights])
        ensembles = [own.form for own in self.members if isinstance(own.form, Ensemble)]
        linears = [own.form for own in self.members if isinstance(own.form, Linear)]
        return _joint_trees(ensembles, factors) if ensembles else _joint_linear(linears, factors)

    @property
    def used(self) -> frozenset[int]:
        return self.joint.used

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_scores_and_errors"}

    def leads(self, instances: Sequence[Instance]) -> tuple[Floats, Floats]:
        """By instance and member; and for each instance, how far the library's own may be off."""
        scores, errors = self._scores_and_errors(instances)
        return scores[:, 1:-1], errors

    @cached_property
    def _scores_and_errors(self) -> Callable[[Sequence[Instance]], tuple[Floats, Floats]]:
        joint = self.joint
        if isinstance(joint, Linear):
            ideal = FloatScores(joint.space, joint.pieces, joint.base, joint.base_error)

            def of_linear(instances: Sequence[Instance]) -> tuple[Floats, Floats]:
                totals = ideal.totals(instances)
                return totals[:, :-1], 2 * totals[:, -1]

            return of_linear
        valued = ValuedTrees(joint.compiled, joint.roots, joint.scores)

        def of_trees(instances: Sequence[Instance]) -> tuple[Floats, Floats]:
            sums = joint.base + valued.sums(joint.points(instances))
            return sums, np.full(len(sums), 2 * joint.tolerance)

        return of_trees

    def probability_bounds(self, instances: Sequence[Instance]) -> tuple[Floats, Floats]:
        """The library's probability of the second class lies between the two."""
        leads, errors = self.leads(instances)
        lows, highs = [], []
        for member, own in zip(self.members, leads.T, strict=True):
            low, high = member.bounds(np.concatenate([own - errors, own + errors]))
            lows.append(low[: len(own)])
            highs.append(high[len(own) :])
        return np.mean(lows, axis=0), np.mean(highs, axis=0)

    def predict(self, instances: Sequence[Instance]) -> list[int]:
        if not len(instances):
            return []
        low, high = self.probability_bounds(instances)
        classes = ((low + high) / 2 > self.cut).astype(int)
        near_ties = np.flatnonzero((low <= self.cut) & (self.cut <= high)).tolist()
        if self.replay and near_ties:
            classes[near_ties] = self.replay([instances[row] for row in near_ties])
        return classes.tolist()

    def with_replay(self, replay: Predict) -> "CalibratedMean":
        return replace(self, replay=replay)

    def may_round_to(self, instance: Instance, other_class: int) -> bool:
        (low,), (high,) = self.probability_bounds([instance])
        return bool(low <= self.cut <= high)

    def digest_parts(self) -> list[str | memoryview]:
        curves = (np.array(member.bounds(_DIGESTED_LEADS), "<f8").data for member in self.members)
        of_members = (part for member in self.members for part in member.form.digest_parts())
        return [repr(self.cut), *of_members, *curves]

    def cut_keys(self, position: int) -> list[int]:
        return self.joint.cut_keys(position)

    def boundary_instances(
        self, backgrounds: Sequence[Instance], rng: random.Random
    ) -> Iterator[Instance]:
        count = len(self.members)
        for index, member in enumerate(self.members):
            yield from member.form.boundary_instances(backgrounds[index::count], rng)


def _joint_trees(members: Sequence[Ensemble], factors: Floats) -> Ensemble:
    """`factors` says how much of each member's lead goes into each score."""
    scores, base, tolerance = [], np.zeros(factors.shape[1]), 0.0
    for member, own in zip(members, factors, strict=True):
        graded = member.scores if member.graded is None else member.graded
        start = member.base if member.graded_base is None else member.graded_base
        leads = np.where(member.test == LEAF, graded[:, 1] - graded[:, 0], 0) / member.unit
        lead_at_start = (start[1] - start[0]) / member.unit
        scores.append(np.outer(leads, own))
        base += lead_at_start * own
        largest = np.maximum.reduceat(np.abs(leads), member.roots).sum() + abs(lead_at_start)
        tolerance += member.tolerance / member.unit + _ROUNDING * (1 + float(largest))

    first_nodes = list(accumulate((len(member.test) for member in members[:-1]), initial=0))
    first_tests = list(accumulate((len(member.tests) for member in members[:-1]), initial=0))

    def joined(arrays: Sequence[Indices], offsets: Sequence[int]) -> Indices:
        pairs = zip(arrays, offsets, strict=True)
        return np.concatenate([np.where(own == LEAF, LEAF, own + offset) for own, offset in pairs])

    return Ensemble(
        space=members[0].space,
        roots=joined([member.roots for member in members], first_nodes),
        test=joined([member.test for member in members], first_tests),
        left=joined([member.left for member in members], first_nodes),
        right=joined([member.right for member in members], first_nodes),
        tests=[test for member in members for test in member.tests],
        scores=np.concatenate(scores),
        base=base,
        tolerance=tolerance,
        decide=_no_class,
    )


def _joint_linear(members: Sequence[Linear], factors: Floats) -> Linear:
    exact_factors = [list(map(Fraction, column)) for column in factors.T.tolist()]

    def scores(of_members: Sequence[Sequence[Fraction]]) -> tuple[Fraction, ...]:
        leads = [second - first for first, second in of_members]
        products = (map(Fraction.__mul__, own, leads) for own in exact_factors)
        return tuple(sum(own, Fraction(0)) for own in products)

    space, pieces = members[0].space, {}
    for position in sorted(frozenset().union(*(member.used for member in members))):
        domain, zero = space.attributes[position].domain, Fraction(0)
        unused = (Piece(domain, (zero, zero), (zero, zero), zero, zero),)
        of_members = [member.pieces.get(position, unused) for member in members]
        cells = Cells.cut(domain, [piece.values for own in of_members for piece in own])
        joint = []
        for values in map(cells.values, range(len(cells))):
            parts = [next(p for p in own if values.first in p.values) for own in of_members]
            slope_error = sum((part.slope_error for part in parts), zero)
            offset_error = sum((part.offset_error for part in parts), zero)
            slopes, offsets = scores([p.slopes for p in parts]), scores([p.offsets for p in parts])
            joint.append(Piece(values, slopes, offsets, slope_error, offset_error))
        pieces[position] = tuple(joint)
    base_error = sum((member.base_error for member in members), Fraction(0))
    return Linear(space, pieces, scores([member.base for member in members]), base_error, _no_class)


def _no_class(_: object) -> NoReturn:
    raise AssertionError("a joint form has scores, and no classes")
