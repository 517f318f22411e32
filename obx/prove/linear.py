"""Linear classifiers: over a box, each attribute's best value can be chosen alone.

Disjunctions are split until the best corner meets them. Arithmetic, and beating several classes at
once, go to z3. Scores are exact fractions; an instance whose lead is within the model's rounding
error is neither a counterexample nor ruled out, and leaves the question undecided.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import partial
from itertools import repeat
from operator import itemgetter, sub

from obx.base.deadline import Deadline, Undecided
from obx.models.forms import POSSIBLY, SURELY, Linear
from obx.models.model import Model
from obx.prove.goals import Goal
from obx.prove.linear_leads import Lead, lead_of
from obx.prove.prover import Prover
from obx.prove.witnesses import around, nearest_key, order_of
from obx.space.attributes import Instance
from obx.space.formulas import (
    Formula,
    Junction,
    Within,
    all_of,
    at_least,
    conjuncts,
    holds,
    negation,
)
from obx.space.space import Box, Space
from obx.space.valuesets import ValueSet

# A counterexample is sought this near to the row first, so that it has no absurd values.
_RADII = tuple(Fraction(10) ** power for power in (0, 2, 4, 6, 10, 20, 36, 60, 120))

# A bound on a real attribute is refined until a step in it moves a score by about this much.
_SCORE_RESOLUTION = Fraction(1, 1000)
# A gain is capped so that it fits in a float.
_LARGEST_GAIN = Fraction(10**300)

_TIE = "a score of the linear model is within rounding error of a tie"


class LinearProver(Prover):
    def __init__(self, model: Model, space: Space, linear: Linear) -> None:
        super().__init__(model, space)
        self._linear = linear
        self._lead = partial(lead_of, linear)

    def distinctions(self, position: int) -> Sequence[ValueSet] | None:
        pieces = self._linear.pieces.get(position, ())
        return None if any(p.is_sloped for p in pieces) else [p.values for p in pieces]

    def resolution(self, position: int) -> Fraction | None:
        pieces = self._linear.pieces.get(position, ())
        steepest = max((abs(slope) for piece in pieces for slope in piece.slopes), default=0)
        if not steepest:
            return None
        return Fraction(10) ** order_of(_SCORE_RESOLUTION / steepest)

    def influence(self, instance: Instance, classes: Collection[int]) -> Sequence[float]:
        leads = [self._lead(own, POSSIBLY) for goal in self.goals(classes) for own in goal]
        gains = [0.0] * len(instance)
        for position in self._linear.pieces:
            domain = self.space.attributes[position].domain
            for lead in leads:
                best = lead.contribution(position, domain).most
                current = lead.part(position, instance[position])
                gain = min(best - current, _LARGEST_GAIN)
                gains[position] = max(gains[position], float(gain))
        return gains

    def find(
        self,
        constraints: Sequence[Formula],
        classes: Collection[int],
        deadline: Deadline,
        near: Instance | None = None,
    ) -> Instance | None:
        return self._meeting(constraints, self.goals(classes), deadline, near)

    def reaching(
        self, constraints: Sequence[Formula], goal: Goal, deadline: Deadline, near: Instance | None
    ) -> Instance | None:
        """An instance that meets the goal. None is a proof that none does."""
        return self._meeting(constraints, [goal], deadline, near)

    def _meeting(
        self,
        constraints: Sequence[Formula],
        goals: Sequence[Goal],
        deadline: Deadline,
        near: Instance | None,
    ) -> Instance | None:
        whole = all_of([*constraints, *(a.formula for a in self.space.assumptions)])
        near = self.space.start_near(near)
        doubt = None
        for goal in goals:
            for box, formula in self._candidate_boxes(whole, goal, near, deadline):
                try:
                    if instance := self._instance_in(box, formula, goal, near, deadline):
                        return instance
                except Undecided as undecided:
                    doubt = undecided
        if doubt:
            deadline.check()
            raise doubt
        return None

    def _candidate_boxes(
        self, whole: Formula, goal: Goal, near: Instance, deadline: Deadline
    ) -> Iterator[tuple[Box, Formula]]:
        """Split the formula into cases, and yield those in which the goal may be met, each with a
        box around it. A case is split until the best corner of its box meets all of its
        disjunctions."""
        leads = [self._lead(inequality, POSSIBLY) for inequality in goal]
        pending: list[Iterator[Formula]] = [iter([whole])]
        while pending:
            deadline.check()
            if (formula := next(pending[-1], None)) is None:
                pending.pop()
                continue
            parts = conjuncts(formula)
            box = self.space.bounding_box(formula)
            greatest = {lead: lead.greatest(box) for lead in leads}
            if any(most < 0 for most in greatest.values()):
                continue
            corner = self._best_corner(box, goal, near)
            junctions = (part for part in parts if isinstance(part, Junction))
            unmet = next((part for part in junctions if not holds(part, corner)), None)
            if unmet is None:
                yield box, formula
                continue
            others = [part for part in parts if part is not unmet]
            choices = _promising_first(unmet.parts, box, greatest)
            pending.append(_cases(others, unmet.count, choices))

    def _instance_in(
        self, box: Box, formula: Formula, goal: Goal, near: Instance, deadline: Deadline
    ) -> Instance | None:
        """An instance that meets the formula and surely meets the goal, or None if none possibly
        does. If rounding leaves that open, it raises `Undecided`."""
        farthest = self._best_corner(box, goal, near)
        if holds(formula, farthest) and self._surely_wins(farthest, goal):
            for radius in _RADII:
                nearby = list(map(around, self.space.attributes, box, near, repeat(radius)))
                corner = self._best_corner(nearby, goal, near)
                if holds(formula, corner) and self._surely_wins(corner, goal):
                    return self._nearer(corner, box, formula, goal, near)
            return self._nearer(farthest, box, formula, goal, near)
        if holds(formula, farthest) and len(goal) == 1:
            raise Undecided(_TIE)
        if self._solve_with_z3(formula, goal, POSSIBLY, near, deadline) is None:
            return None
        if instance := self._solve_with_z3(formula, goal, SURELY, near, deadline):
            return instance
        raise Undecided(_TIE)

    def _nearer(
        self, winner: Instance, box: Box, formula: Formula, goal: Goal, near: Instance
    ) -> Instance:
        """Give back the values of `near` that the winner can spare, the cheapest first. The best
        corner differs in every attribute that helps at all, which among codes are thousands."""
        leads = [self._lead(inequality, SURELY) for inequality in goal]
        spare = [lead.at(winner) for lead in leads]
        losses = {
            p: [lead.part(p, winner[p]) - lead.part(p, near[p]) for lead in leads]
            for p in self._linear.pieces
            if winner[p] != near[p] and near[p] in box[p]
        }
        keys = list(winner)
        for position in sorted(losses, key=losses.__getitem__):
            left = list(map(sub, spare, losses[position]))
            if all(lead > 0 for lead in left):
                spare, keys[position] = left, near[position]
        return tuple(keys) if holds(formula, tuple(keys)) else winner

    def _surely_wins(self, instance: Instance, goal: Goal) -> bool:
        return all(self._lead(inequality, SURELY).at(instance) > 0 for inequality in goal)

    def _best_corner(self, box: Box, goal: Goal, near: Instance) -> Instance:
        """The instance of the box that does best in the goal's first inequality."""
        keys = list(map(nearest_key, box, near))
        if goal:
            lead = self._lead(goal[0], SURELY)
            for position in self._linear.pieces:
                keys[position] = lead.contribution(position, box[position]).key
        return tuple(keys)

    def _solve_with_z3(
        self, formula: Formula, goal: Goal, sign: int, near: Instance, deadline: Deadline
    ) -> Instance | None:
        import z3

        from obx.prove.arithmetic import ArithmeticSolver

        solver = ArithmeticSolver(self.space, [formula])
        for position, pieces in self._linear.pieces.items():
            # One piece ends at a float and the next starts at the following float. Keep z3 out of
            # the real numbers between them.
            in_piece = [solver.truth(self.space.within(position, p.values)) for p in pieces]
            solver.require(z3.Or(in_piece))
        for inequality in goal:
            lead = [solver.constant(self._lead(inequality, sign).base)]
            for position, pieces in self._linear.pieces.items():
                for piece in pieces:
                    slope, error, offset = piece.lead(inequality.above, inequality.below, sign)
                    part = solver.constant(offset)
                    if piece.is_sloped:
                        x = solver.number(position)
                        part += solver.constant(slope) * x + solver.constant(error) * z3.Abs(x)
                    inside = solver.truth(self.space.within(position, piece.values))
                    lead.append(z3.If(inside, part, solver.constant(0)))
            solver.require(z3.Sum(lead) > 0 if sign == SURELY else z3.Sum(lead) >= 0)
        if sign == POSSIBLY:
            return solver.find(near, deadline)
        return solver.find(near, deadline, lambda instance: self._surely_wins(instance, goal))


def _promising_first(
    choices: Sequence[Formula], box: Box, greatest: Mapping[Lead, Fraction]
) -> list[Formula]:
    """Those that leave the most of the box's `greatest` leads come first. Those that leave none are
    left out."""

    def lead_left(choice: Formula) -> Fraction:
        left = (most - lead.loss(box, choice) for lead, most in greatest.items())
        return min(left, default=Fraction(0))

    possible = [c for c in choices if not isinstance(c, Within) or c.values & box[c.position]]
    rated = sorted(((lead_left(c), c) for c in possible), key=itemgetter(0), reverse=True)
    return [choice for left, choice in rated if left >= 0]


def _cases(others: Sequence[Formula], count: int, choices: Sequence[Formula]) -> Iterator[Formula]:
    """The `others` and `count` of the choices hold: one case for each that may be the first to."""
    for index, choice in enumerate(choices):
        earlier = [negation(part) for part in choices[:index] if isinstance(part, Within)]
        later = at_least(count - 1, choices[index + 1 :])
        yield all_of([*others, *earlier, choice, later])
