"""The prover for a mean of calibrated models: a branch and bound over its members' leads.

First each member's lead is bounded from above, by asking for ever higher ones. Often those bounds
already keep the mean below the cut. Otherwise they leave a small box of leads, in which the mean
reaches the cut only where the leads' weighted sum reaches some least value. That is a linear goal
for the members' joint form. If an instance meets it and still gets the other class, the box is
split.

Everything is said of the second class. For the first, leads and probabilities are mirrored.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from obx.base.deadline import Deadline, OutOfTime, Undecided
from obx.models.calibrated_mean import CalibratedMean, Member
from obx.models.forms import Floats
from obx.models.model import Model
from obx.prove.ensembles.prover import EnsembleProver
from obx.prove.goals import Goal, Inequality
from obx.prove.linear import LinearProver
from obx.prove.prover import Prover
from obx.space.attributes import Instance
from obx.space.formulas import Formula
from obx.space.space import Space
from obx.space.valuesets import ValueSet

# A range of leads is looked at in so many steps.
_STEPS = 512
# A step in which the probability rises by more than this is looked at in steps again. A calibration
# of a probability's logit is almost upright at 0 and 1, which is where pure leaves lie.
_STEEP_RISE = 0.02
_MOST_REFINEMENTS = 6
# A member is asked for a probability this much above the highest so far; then for more each time.
_FIRST_RISE, _GROWTH = 0.01, 1.5
_MOST_BOXES = 200
# The multipliers that are tried, around the ratio of the leads' range to the probabilities'.
_MULTIPLIERS = np.geomspace(1 / 16, 16, 65)
_ROUNDING = 2.0**-40

_NOT_BOUNDED = "the mean of the calibrated models could not be bounded away from the cut"


class CalibratedMeanProver(Prover):
    """`joint` is a prover of the form's `joint`, and `first` one of its first member."""

    def __init__(
        self,
        model: Model,
        space: Space,
        form: CalibratedMean,
        joint: EnsembleProver | LinearProver,
        first: Prover,
    ) -> None:
        super().__init__(model, space)
        self._form, self._joint, self._first = form, joint, first
        self.uses_branch_and_bound = joint.uses_branch_and_bound

    def distinctions(self, position: int) -> Sequence[ValueSet] | None:
        return self._joint.distinctions(position)

    def resolution(self, position: int) -> Fraction | None:
        return self._joint.resolution(position)

    def influence(self, instance: Instance, classes: Collection[int]) -> Sequence[float]:
        return self._first.influence(instance, classes)

    def find(
        self,
        constraints: Sequence[Formula],
        classes: Collection[int],
        deadline: Deadline,
        near: Instance | None = None,
    ) -> Instance | None:
        for wanted in sorted(classes):
            search = _MeanSearch(self._form, self._joint, wanted, constraints, deadline, near)
            if instance := search.run():
                return instance
        return None


@dataclass(frozen=True)
class _Range:
    """A member's leads from `low` to `high`, mirrored if the `sign` is -1. If it `is_cut_above`,
    some instances may have a higher lead; otherwise none has."""

    member: Member
    sign: int
    low: float = -np.inf
    high: float = np.inf
    is_cut_above: bool = False

    def most(self, leads: Floats) -> Floats:
        """The most that the probability can be, at each of these leads or below."""
        low, high = self.member.bounds(self.sign * leads)
        return high if self.sign > 0 else 1 - low

    def steps(self) -> tuple[Floats, Floats]:
        """The lowest lead of each step, and the most that the probability can be within it."""
        first, last = sorted(self.sign * end for end in self.member.reach)
        start, stop = np.clip([self.low, self.high], first, last)
        inner = np.linspace(start, stop, _STEPS)
        edges = np.concatenate([[self.low], inner.clip(self.low, self.high), [self.high]])
        return edges[:-1], self.most(edges[1:])

    def last_below(self, probability: float) -> float:
        """Every lead under this one has less than the probability. It is infinite if all have."""
        leads = self
        for _ in range(_MOST_REFINEMENTS):
            lows, most = leads.steps()
            reaching = np.flatnonzero(most >= probability)
            if not len(reaching):
                return np.inf
            step = reaching[0]
            low, high = np.append(lows, leads.high)[step : step + 2].tolist()
            leads = replace(leads, low=low, high=high)
            if step == 0 or most[step] - most[step - 1] <= _STEEP_RISE:
                break
        return leads.low


class _MeanSearch:
    """One question: an instance that meets the constraints and gets the class `wanted`."""

    def __init__(
        self,
        form: CalibratedMean,
        joint: EnsembleProver | LinearProver,
        wanted: int,
        constraints: Sequence[Formula],
        deadline: Deadline,
        near: Instance | None,
    ) -> None:
        self._form, self._joint, self._wanted = form, joint, wanted
        self._constraints, self._deadline, self._near = constraints, deadline, near
        self._sign = 1 if wanted else -1
        self._cut = form.cut if wanted else 1 - form.cut
        # The sum of the members' probabilities must be this at least.
        self._needed = len(form.members) * self._cut * (1 - _ROUNDING)
        self._highest = np.full(len(form.members), -np.inf)
        self._found: Instance | None = None

    def run(self) -> Instance | None:
        box = []
        for index, member in enumerate(self._form.members):
            box.append(self._bounded_above(index, _Range(member, self._sign)))
            if self._found:
                return self._found
        pending = [box]
        for _ in range(_MOST_BOXES):
            if not pending:
                return None
            pending += self._open_halves(pending.pop())
            if self._found:
                return self._found
        raise Undecided(_NOT_BOUNDED)

    def _bounded_above(self, index: int, leads: _Range) -> _Range:
        """The range, up to a lead that no instance reaches."""
        rise = _FIRST_RISE
        while not self._found:
            (seen,) = leads.most(self._highest[[index]])
            asked = leads.last_below(max(self._cut, seen + rise))
            if asked == np.inf:
                break
            try:
                is_open = asked > self._highest[index]
                if is_open and not self._is_reached((self._at_least(1 + index, asked),)):
                    return replace(leads, high=asked)
            except OutOfTime:
                raise
            except Undecided:
                self._highest[index] = asked
            rise *= _GROWTH
        return leads

    def _open_halves(self, box: Sequence[_Range]) -> list[list[_Range]]:
        """The parts of a box that are still to be searched."""
        self._deadline.check()
        tops = np.array([own.most(np.array([own.high]))[0] for own in box])
        spare = float(tops.sum()) - self._needed
        if spare < 0:
            return []
        box = [
            replace(own, low=own.last_below(top - spare))
            for own, top in zip(box, tops, strict=True)
        ]
        if not self._is_reached(tuple(self._goal_in(box))):
            return []

        bottoms = np.array([own.most(np.array([own.low]))[0] for own in box])
        index = int((tops - bottoms).argmax())
        widest = box[index]
        middle = widest.last_below((tops[index] + bottoms[index]) / 2)
        if not widest.low < middle < widest.high:
            middle = (widest.low + widest.high) / 2
        if not widest.low < middle < widest.high:
            if self._found:
                return []
            raise Undecided(_NOT_BOUNDED)
        halves = replace(widest, high=middle, is_cut_above=True), replace(widest, low=middle)
        return [[*box[:index], half, *box[index + 1 :]] for half in halves]

    def _goal_in(self, box: Sequence[_Range]) -> Iterator[Inequality]:
        """Every instance in the box that gets the wanted class meets these."""
        if all(own.low > -np.inf for own in box):
            yield self._at_least(1 + len(box), self._least_sum(box))
        for score, own in enumerate(box, 1):
            if own.low > -np.inf:
                yield self._at_least(score, own.low)
            if own.is_cut_above:
                above, below, bound, _ = self._at_least(score, own.high)
                yield Inequality(below, above, -bound)

    def _least_sum(self, box: Sequence[_Range]) -> float:
        """A lower bound on the weighted sum of leads whose probabilities add up to enough.

        For any multiplier m from 0, that sum is at least the sum of each member's least `weighted
        lead - m * probability`, plus m times what is needed.
        """
        steps = [own.steps() for own in box]
        weighted = [own.member.weight * lows for own, (lows, _) in zip(box, steps, strict=True)]
        rise = sum(float(np.ptp(most)) for _, most in steps)
        multipliers = _MULTIPLIERS * sum(float(np.ptp(own)) for own in weighted) / (rise or 1)
        bounds = multipliers * self._needed
        for leads, (_, most) in zip(weighted, steps, strict=True):
            bounds += (leads - np.outer(multipliers, most)).min(axis=1)
        size = multipliers * len(box) + sum(float(np.abs(own).max()) for own in weighted)
        return float((bounds - _ROUNDING * size).max())

    def _at_least(self, score: int, bound: float) -> Inequality:
        above, below = (score, 0) if self._sign > 0 else (0, score)
        return Inequality(above, below, Fraction(bound))

    def _is_reached(self, goal: Goal) -> bool:
        """Whether an instance meets the goal. If it gets the wanted class, it is the one found."""
        instance = self._joint.reaching(self._constraints, goal, self._deadline, self._near)
        if instance is None:
            return False
        if self._form.predict([instance]) == [self._wanted]:
            self._found = instance
        (leads,), _ = self._form.leads([instance])
        self._highest = np.maximum(self._highest, self._sign * leads)
        return True
