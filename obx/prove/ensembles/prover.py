"""The prover for tree ensembles: it runs the compiled search, and checks what that finds."""

import math
from array import array
from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from itertools import chain, compress
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike

from obx.base.deadline import Deadline, Undecided
from obx.models.forms import Ensemble
from obx.models.model import Model
from obx.native.core import ANY_CELL, Ended, FoundPoint, Pin, PointSearch, Score
from obx.native.library import thread_count
from obx.prove.ensembles.boxes import box_of, sides_of, with_the_same_leaves, without_solutions
from obx.prove.ensembles.formulas import program_of
from obx.prove.ensembles.scores import ScoreDifference
from obx.prove.ensembles.totals import total_inequalities
from obx.prove.goals import Goal, Inequality
from obx.prove.prover import Prover
from obx.prove.witnesses import nearest_key
from obx.space.attributes import Instance
from obx.space.formulas import (
    ALWAYS,
    NEVER,
    Formula,
    Total,
    Within,
    all_of,
    conjuncts,
    holds,
    negation,
)
from obx.space.space import Box, Space
from obx.space.valuesets import ValueSet

# The search returns this often, for the deadline and Ctrl-C.
_SLICE_SECONDS = 0.05
# Threads race for which instance is found, so a question that is quick keeps to one.
_SECONDS_ALONE = 0.01
_MOST_OBSTACLES = 32
_MOST_PROGRAMS = 20_000
_MOST_INEQUALITIES = 20_000
_MOST_SCORE_NODES = 1 << 25


@dataclass
class _EnsembleCache:
    """What all provers of one ensemble share. It only saves work, and changes no answer.

    Each is emptied when it passes its limit. Threads need no lock: each get, set and clear is
    atomic, and a lost entry is only computed again.
    """

    differences: dict[tuple[int, int], ScoreDifference] = field(default_factory=dict)
    needed: dict[Inequality, int] = field(default_factory=dict)
    programs: dict[Formula, bytes] = field(default_factory=dict)


class _Sought(NamedTuple):
    """An instance that meets one of the `goals`. Where rounding decides that, `settles_tie` says
    whether it counts."""

    goals: Sequence[Goal]
    settles_tie: Callable[[Instance], bool]


_caches: WeakKeyDictionary[Ensemble, _EnsembleCache] = WeakKeyDictionary()


class EnsembleProver(Prover):
    uses_branch_and_bound = True

    def __init__(self, model: Model, space: Space, ensemble: Ensemble) -> None:
        super().__init__(model, space)
        self._ensemble = ensemble
        self._cells = ensemble.cells
        self._cache = _caches.setdefault(ensemble, _EnsembleCache())
        self._assumed = [assumption.formula for assumption in space.assumptions]
        self._point = lru_cache(maxsize=2)(ensemble.point)
        # The points that stopped earlier pins from widening. Each lies just outside the widened
        # box, so the next counterexample is likely to be near one, and local search starts there.
        self._obstacles: deque[Sequence[int]] = deque(maxlen=_MOST_OBSTACLES)

    def prepare(self) -> None:
        for predicted in range(2):
            first_goal = self.goals(self.other_classes(predicted))[0]
            self._difference(first_goal[0])

    def distinctions(self, position: int) -> Sequence[ValueSet] | None:
        return [self._cells[position].alternating]

    def influence(self, instance: Instance, classes: Collection[int]) -> Sequence[float]:
        point = self._point(instance)
        differences = self._differences(classes)
        gains = (np.divide(each.score.gains(point), each.scale) for each in differences)
        return sum(gains, np.zeros(len(instance))).tolist()

    def find(
        self,
        constraints: Sequence[Formula],
        classes: Collection[int],
        deadline: Deadline,
        near: Instance | None = None,
    ) -> Instance | None:
        return next(self.improving(constraints, classes, lambda _: NEVER, deadline, near), None)

    def improving(
        self,
        constraints: Sequence[Formula],
        classes: Collection[int],
        better: Callable[[Instance], Formula],
        deadline: Deadline,
        near: Instance | None = None,
    ) -> Iterator[Instance]:
        near = self.space.start_near(near)
        point = self._point(near)
        sought = self._getting(classes)
        return self._improving(constraints, sought, better, deadline, near, point, point)

    def reaching(
        self, constraints: Sequence[Formula], goal: Goal, deadline: Deadline, near: Instance | None
    ) -> Instance | None:
        """An instance that meets the goal but for rounding. None is a proof that none does."""
        near = self.space.start_near(near)
        point, sought = self._point(near), _Sought([goal], lambda _: True)
        found = self._improving(constraints, sought, lambda _: NEVER, deadline, near, point, point)
        return next(found, None)

    def _getting(self, classes: Collection[int]) -> _Sought:
        predict = self._ensemble.predict
        return _Sought(self.goals(classes), lambda instance: predict([instance])[0] in classes)

    def _improving(
        self,
        constraints: Sequence[Formula],
        sought: _Sought,
        better: Callable[[Instance], Formula],
        deadline: Deadline,
        near: Instance,
        target: ArrayLike,
        starts: ArrayLike,
        begins_alone: bool = True,
    ) -> Iterator[Instance]:
        """Run one search for each goal. Each point that it finds gives a formula that rules the
        point out, and the search goes on from where it was.

        Local search begins at the points `starts`, and what is found is moved towards `target`.
        If each run `begins_alone`, other threads join it only once it proves slow.
        """
        formulas = [*constraints, *self._assumed]
        totals = _required_totals(formulas)
        programs = list(map(self._program, formulas))
        for goal in sought.goals:
            deadline.check()
            scores, margin = self._scores_and_margin(goal, totals, formulas, near)
            search = PointSearch(self._ensemble.compiled, scores, target, starts)
            program = b"".join(programs)
            while found := _next_point(search, program, margin, deadline, begins_alone):
                instance = self._witness(found.point, formulas, near, deadline)
                if instance is None:
                    box = without_solutions(
                        self._ensemble, self.instances, found.point, formulas, deadline
                    )
                    learnt = self._outside(box)
                elif found.slack >= margin or sought.settles_tie(instance):
                    yield instance
                    learnt = better(instance)
                    formulas.append(learnt)
                    programs.append(self._program(learnt))
                else:
                    # The scores nearly tie, and the library's rounding gives another class.
                    learnt = self._outside(with_the_same_leaves(self._ensemble, found.point))
                program = program_of(learnt, self.space, self._cells)

    def _scores_and_margin(
        self, goal: Goal, totals: Sequence[Total], formulas: Sequence[Formula], near: Instance
    ) -> tuple[list[tuple[Score, int]], int]:
        """The scores for a search, each with the least that it must be; and the slack with which
        a point meets the goal however the model rounds."""
        bounds = [(self._difference(inequality), self._needed(inequality)) for inequality in goal]
        scores = [(difference.score, needed) for difference, needed in bounds]
        if totals:
            box = self.space.bounding_box(all_of(formulas))
            for total in totals:
                scores += total_inequalities(total, self._ensemble, box, bounds, near)
        margin = max((difference.margin for difference, _ in bounds), default=0)
        return scores, margin

    def widest(
        self,
        constraints: Sequence[Formula],
        classes: Collection[int],
        pin: Within,
        deadline: Deadline,
        row: Instance,
    ) -> ValueSet | None:
        """One search serves both sides, since a proof for one costs nearly as much as for two."""
        position, row = pin.position, self.space.start_near(row)
        own = row[position]
        present = pin.domain.present
        # The values that the pin may yet gain. Each obstacle cuts some off.
        added = present - pin.values
        asked = [*constraints, self.space.within(position, added)]
        obstacles = {}

        def up_to(key: int) -> ValueSet:
            return added & ValueSet.between(*sorted((own, key)))

        def nearest_obstacle(point: Sequence[int], key: int, direction: int) -> int:
            """Bisect within the point's cells. All of their instances have one class, so only the
            formulas decide how near to the row's value an obstacle can be."""
            box = box_of(self._ensemble, point)
            nearest_possible = (box[position] & up_to(key)).nearest(own)
            middle = nearest_possible
            while key != nearest_possible:
                in_box = sides_of(self.space, box)
                near_half = self.space.within(position, up_to(middle))
                if closer := self.instances.find([*asked, *in_box, near_half], deadline, row):
                    key = closer[position]
                else:
                    nearest_possible = middle + direction
                middle = nearest_possible + direction * (abs(key - nearest_possible) // 2)
            return key

        def cut_off_at(obstacle: Instance) -> Formula:
            nonlocal added
            direction = 1 if obstacle[position] > own else -1
            obstacles[direction] = point = self._point(obstacle)
            key = nearest_obstacle(point, obstacle[position], direction)
            end = present.last if key > own else present.first
            added -= ValueSet.between(*sorted((key, end)))
            return self.space.within(position, added)

        start = self._point(row)
        target = [cell if axis == position else ANY_CELL for axis, cell in enumerate(start)]
        # How soon each start is tried depends on the clock, and a budget must end repeatably.
        starts = [start, *self._obstacles] if deadline.nodes == math.inf else [start]
        # The result does not depend on which obstacles are found, so threads may race at once.
        sought = self._getting(classes)
        for _ in self._improving(
            asked, sought, cut_off_at, deadline, row, target, starts, begins_alone=False
        ):
            pass  # Each obstacle shrinks `added`.
        self._obstacles += obstacles.values()
        return pin.values | added

    def few_changes(
        self,
        start: Instance,
        row: Instance,
        held: Sequence[int],
        others: Sequence[int],
        classes: Collection[int],
    ) -> list[int] | None:
        goals = self.goals(classes)
        if self._assumed or any(len(goal) != 1 for goal in goals):
            return None
        target = self._point(row)
        first = target if start == row else self._point(start)
        for (inequality,) in goals:
            difference = self._difference(inequality)
            point = difference.score.agree(
                needed=self._needed(inequality),
                margin=difference.margin,
                point=first,
                row=target,
                axes=[*held, *others],
                held=len(held),
            )
            if point:
                return [position for position in others if point[position] != target[position]]
        return None

    def irredundant(
        self,
        fixed: Sequence[Formula],
        candidates: Sequence[Formula],
        classes: Collection[int],
        deadline: Deadline,
        near: Instance | None = None,
    ) -> list[int]:
        """Run the deletion loop in compiled code, if the formulas are just a box and the goal is
        one inequality."""
        goals = self.goals(classes)
        given = [*fixed, *self._assumed]
        if sum(map(len, goals)) != 1 or not _are_exact_boxes(given, candidates):
            return super().irredundant(fixed, candidates, classes, deadline, near)
        order = self.least_influential_first(candidates, classes, near)
        order = [index for index in order if candidates[index] != ALWAYS]
        ordered = [candidates[index] for index in order]
        inequality = goals[0][0]
        difference = self._difference(inequality)
        kept = np.ones(len(ordered), np.int32)
        delete_pins = partial(
            difference.score.delete_pins,
            needed=self._needed(inequality),
            margin=difference.margin,
            fixed=self._pins(given),
            pins=self._pins(ordered),
            near=self._point(near or self.space.plain_instance),
            kept=kept,
            seconds=_SLICE_SECONDS,
        )
        at = 0
        while at < len(ordered):
            deadline.check()
            at = delete_pins(start=at)
            if at < len(ordered):
                # The compiled loop stopped at a pin that is slow to settle, or near a tie.
                kept[at] = 0
                constraints = [*fixed, *compress(ordered, kept), negation(ordered[at])]
                kept[at] = self.find(constraints, classes, deadline, near) is not None
                at += 1
        return sorted(compress(order, kept.tolist()))

    def _witness(
        self, point: Sequence[int], formulas: Sequence[Formula], near: Instance, deadline: Deadline
    ) -> Instance | None:
        """An instance in the point's cells that meets the formulas."""
        keys = self._nearest_keys(point, near)
        nearest = tuple(keys)
        unmet = [formula for formula in formulas if not holds(formula, nearest)]
        # Most often a formula only cuts inside a cell, and one value has to move within it.
        for part in (part for part in unmet if isinstance(part, Within)):
            if values := part.values & self._cells[part.position].values(point[part.position]):
                keys[part.position] = nearest_key(values, near[part.position])
        if not unmet or all(holds(formula, tuple(keys)) for formula in formulas):
            return tuple(keys)
        box = box_of(self._ensemble, point)
        return self.instances.find([*formulas, *sides_of(self.space, box)], deadline, near)

    def _nearest_keys(self, point: Sequence[int], near: Instance) -> list[int]:
        """For each attribute, the key in the point's cell that is nearest to that of `near`."""
        axes = zip(self._cells, point, self._point(near), near, strict=True)
        return [
            key if cell == near_cell else nearest_key(cells.values(cell), key)
            for cells, cell, near_cell, key in axes
        ]

    def _outside(self, box: Box) -> Formula:
        return negation(all_of(sides_of(self.space, box)))

    def _pins(self, formulas: Sequence[Formula]) -> list[Pin]:
        parts = (formula for formula in formulas if isinstance(formula, Within))
        return [(part.position, self._cells[part.position].runs(part.values)) for part in parts]

    def _program(self, formula: Formula) -> bytes:
        known = self._cache.programs
        program = known.get(formula)
        if program is None:
            if len(known) > _MOST_PROGRAMS:
                known.clear()
            program = known[formula] = program_of(formula, self.space, self._cells)
        return program

    def _differences(self, classes: Collection[int]) -> list[ScoreDifference]:
        return [self._difference(each) for goal in self.goals(classes) for each in goal]

    def _difference(self, inequality: Inequality) -> ScoreDifference:
        known = self._cache.differences
        pair = inequality.above, inequality.below
        difference = known.get(pair)
        if difference is None:
            if len(known) * len(self._ensemble.test) > _MOST_SCORE_NODES:
                known.clear()
            difference = known[pair] = ScoreDifference.of(self._ensemble, *pair)
        return difference

    def _needed(self, inequality: Inequality) -> int:
        known = self._cache.needed
        needed = known.get(inequality)
        if needed is None:
            if len(known) > _MOST_INEQUALITIES:
                known.clear()
            needed = known[inequality] = self._difference(inequality).needed(inequality)
        return needed


def _required_totals(formulas: Sequence[Formula]) -> list[Total]:
    # Most formulas are pins, which are quicker to skip than to take apart.
    compound = (formula for formula in formulas if type(formula) is not Within)
    parts = chain.from_iterable(map(conjuncts, compound))
    return [part for part in parts if isinstance(part, Total) and not part.negated]


def _next_point(
    search: PointSearch, program: bytes, margin: int, deadline: Deadline, begins_alone: bool
) -> FoundPoint | None:
    """Add a program's formulas to the search, and run it to its next point; None at its end."""
    budget = deadline.nodes
    # Threads race, so a search with a budget keeps to one: its outcome must be repeatable.
    threads = thread_count() if budget == math.inf else 1
    seconds = _SECONDS_ALONE if begins_alone else _SLICE_SECONDS
    first_threads = 1 if begins_alone else threads
    outcome = search.run(array("d", program), seconds, first_threads, margin, budget)
    while outcome == Ended.PAUSED:
        deadline.check()
        seconds = min(_SLICE_SECONDS, deadline.remaining())
        outcome = search.run((), seconds, threads, margin, budget)
    if outcome == Ended.OVER_BUDGET:
        raise Undecided("the question was put off, as it is hard")
    if isinstance(outcome, Ended):
        return None
    deadline.check()
    return outcome


def _are_exact_boxes(fixed: Sequence[Formula], candidates: Sequence[Formula]) -> bool:
    """Whether the formulas lose nothing when they are taken as sets of cells.

    That is so if each list has at most one set of values for each attribute and nothing else, and
    each candidate lies within the fixed set of its attribute. Any choice of the formulas then has a
    solution in every cell that they all touch.
    """
    outer = {f.position: f.values for f in fixed if isinstance(f, Within)}
    inner = {f.position: f.values for f in candidates if isinstance(f, Within)}
    trivial = sum(f is ALWAYS for f in (*fixed, *candidates))
    if len(outer) + len(inner) + trivial < len(fixed) + len(candidates):
        return False
    return all(inner[position] <= values for position, values in outer.items() if position in inner)
