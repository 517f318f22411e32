"""The prover for tree ensembles: it runs the compiled search, and checks what that finds."""

import math
import os
from array import array
from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from itertools import compress
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike

from obx.base.deadline import Deadline, Undecided
from obx.models.forms import Ensemble
from obx.models.model import Model
from obx.native.core import ANY_CELL, Ended, Found, Pin, PointSearch
from obx.prove.ensembles.boxes import box_of, sides_of, with_the_same_leaves, without_solutions
from obx.prove.ensembles.formulas import program_of
from obx.prove.ensembles.scores import ScoreDifference
from obx.prove.ensembles.totals import inequalities
from obx.prove.goals import Inequality
from obx.prove.prover import Prover
from obx.prove.witnesses import nearest_key, plain_instance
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
from obx.space.valuesets import MISSING, ValueSet

# The search returns this often, for the deadline and Ctrl-C. Its first slice is on one thread.
_FIRST_SLICE_SECONDS, _SLICE_SECONDS = 0.01, 0.05
_OBSTACLES = 32
_MOST_PROGRAMS, _MOST_SCORE_NODES = 20_000, 1 << 25


@dataclass
class _Shared:
    """What all provers of one ensemble share. It only saves work, and changes no answer."""

    differences: dict[tuple[int, int], ScoreDifference] = field(default_factory=dict)
    needed: dict[Inequality, int] = field(default_factory=dict)
    programs: dict[Formula, bytes] = field(default_factory=dict)


_shared: WeakKeyDictionary[Ensemble, _Shared] = WeakKeyDictionary()


@cache
def _threads() -> int:
    """joblib and Dask set OMP_NUM_THREADS to a worker's share of the cores."""
    allowed = os.environ.get("OMP_NUM_THREADS", "")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(int(allowed) if allowed.isdecimal() else 8, cores or 1)


class EnsembleProver(Prover):
    follows_bounds = True

    def __init__(self, model: Model, space: Space, ensemble: Ensemble) -> None:
        super().__init__(model, space)
        self._ensemble, self._cells = ensemble, ensemble.cells
        self._shared = _shared.setdefault(ensemble, _Shared())
        self._assumed = [assumption.formula for assumption in space.assumptions]
        self._plain = plain_instance(space)
        self._point = lru_cache(maxsize=2)(ensemble.point)
        # A box that was widened up to these nearly holds a counterexample next to each.
        self._obstacles: deque[Sequence[int]] = deque(maxlen=_OBSTACLES)

    def prepare(self) -> None:
        for own in range(2):
            self._difference(self.goals(self.others(own))[0][0])

    def distinctions(self, position: int) -> Sequence[ValueSet] | None:
        return [ValueSet((start, MISSING + 1)) for start in self._cells[position].starts]

    def influence(self, instance: Instance, classes: Collection[int]) -> Sequence[float]:
        point, differences = self._point(instance), self._differences(classes)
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
        near = near or self._plain
        point = self._point(near)
        return self._improving(constraints, classes, better, deadline, near, point, point)

    def _improving(
        self,
        constraints: Sequence[Formula],
        classes: Collection[int],
        better: Callable[[Instance], Formula],
        deadline: Deadline,
        near: Instance,
        target: ArrayLike,
        starts: ArrayLike,
    ) -> Iterator[Instance]:
        """One search for each goal, which goes on from where it is as the bound tightens."""
        formulas = [*constraints, *self._assumed]
        parts = (part for f in formulas if type(f) is not Within for part in conjuncts(f))
        totals = [part for part in parts if isinstance(part, Total) and not part.negated]
        programs = list(map(self._program, formulas))
        for goal in self.goals(classes):
            deadline.check()
            differences = list(map(self._difference, goal))
            scores = [(d.score, self._needed(i)) for d, i in zip(differences, goal, strict=True)]
            margin = max((difference.margin for difference in differences), default=0)
            if totals:
                bounds = [(d, needed) for d, (_, needed) in zip(differences, scores, strict=True)]
                box = self.space.outline(all_of(formulas))
                scores += (
                    s for t in totals for s in inequalities(t, self._ensemble, box, bounds, near)
                )
            search = PointSearch(self._ensemble.compiled, scores, target, starts)
            program = b"".join(programs)
            while found := _next_point(search, program, margin, deadline):
                instance = self._witness(found.point, formulas, near, deadline)
                if instance is None:
                    box = without_solutions(
                        self._ensemble, self.instances, found.point, formulas, deadline
                    )
                    lesson = self._outside(box)
                elif found.slack >= margin or self._ensemble.predict([instance])[0] in classes:
                    yield instance
                    formulas.append(lesson := better(instance))
                    programs.append(self._program(lesson))
                else:
                    lesson = self._outside(with_the_same_leaves(self._ensemble, instance))
                program = program_of(lesson, self.space, self._cells)

    def widest(
        self,
        constraints: Sequence[Formula],
        classes: Collection[int],
        pin: Within,
        deadline: Deadline,
        row: Instance,
    ) -> ValueSet | None:
        """One search serves both sides, since a proof for one costs nearly as much as for two."""
        position, own, present = pin.position, row[pin.position], pin.domain.present
        added, obstacles = present - pin.values, {}
        asked = [*constraints, self.space.within(position, added)]

        def up_to(key: int) -> ValueSet:
            return added & ValueSet.between(*sorted((own, key)))

        def nearer(found: Instance) -> Formula:
            # Within the cells that were found the class is the same, so only the formulas count.
            nonlocal added
            key, direction = found[position], 1 if found[position] > own else -1
            obstacles[direction] = point = self._point(found)
            box = box_of(self._ensemble, point)
            bound = middle = (box[position] & up_to(key)).nearest(own)
            while key != bound:
                inside = [
                    *asked,
                    *sides_of(self.space, box),
                    self.space.within(position, up_to(middle)),
                ]
                if closer := self.instances.find(inside, deadline, row):
                    key = closer[position]
                else:
                    bound = middle + direction
                middle = bound + direction * (abs(key - bound) // 2)
            added -= ValueSet.between(*sorted((key, present.last if key > own else present.first)))
            return self.space.within(position, added)

        start = self._point(row)
        target = [cell if axis == position else ANY_CELL for axis, cell in enumerate(start)]
        starts = [start, *self._obstacles]
        deque(self._improving(asked, classes, nearer, deadline, row, target, starts), maxlen=0)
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
            question = self._needed(inequality), difference.margin, first, target
            if point := difference.score.agree(*question, [*held, *others], len(held)):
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
        """The same loop in compiled code, where the formulas are just a box."""
        goals, given = self.goals(classes), [*fixed, *self._assumed]
        if sum(map(len, goals)) != 1 or not _are_exact_boxes(given, candidates):
            return super().irredundant(fixed, candidates, classes, deadline, near)
        order = self.least_influential_first(candidates, classes, near)
        order = [index for index in order if candidates[index] != ALWAYS]
        ordered, inequality = [candidates[index] for index in order], goals[0][0]
        difference, point = self._difference(inequality), self._point(near or self._plain)
        question = (
            self._needed(inequality),
            difference.margin,
            self._pins(given),
            self._pins(ordered),
        )
        kept, at = np.ones(len(ordered), np.int32), 0
        while at < len(ordered):
            deadline.check()
            at = difference.score.delete_pins(*question, point, kept, at, _SLICE_SECONDS)
            if at < len(ordered):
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
        return [
            key if cell == own else nearest_key(cells.values(cell), key)
            for cells, cell, own, key in zip(
                self._cells, point, self._point(near), near, strict=True
            )
        ]

    def _outside(self, box: Box) -> Formula:
        return negation(all_of(sides_of(self.space, box)))

    def _pins(self, formulas: Sequence[Formula]) -> list[Pin]:
        parts = (formula for formula in formulas if isinstance(formula, Within))
        return [(part.position, self._cells[part.position].runs(part.values)) for part in parts]

    def _program(self, formula: Formula) -> bytes:
        known = self._shared.programs
        program = known.get(formula)
        if program is None:
            if len(known) > _MOST_PROGRAMS:
                known.clear()
            program = known[formula] = program_of(formula, self.space, self._cells)
        return program

    def _differences(self, classes: Collection[int]) -> list[ScoreDifference]:
        return [self._difference(each) for goal in self.goals(classes) for each in goal]

    def _difference(self, inequality: Inequality) -> ScoreDifference:
        known, pair = self._shared.differences, inequality[:2]
        difference = known.get(pair)
        if difference is None:
            if len(known) * len(self._ensemble.test) > _MOST_SCORE_NODES:
                known.clear()
            difference = known[pair] = ScoreDifference.of(self._ensemble, *pair)
        return difference

    def _needed(self, inequality: Inequality) -> int:
        known = self._shared.needed
        if inequality not in known:
            known[inequality] = self._difference(inequality).needed(inequality)
        return known[inequality]


def _next_point(
    search: PointSearch, program: bytes, margin: int, deadline: Deadline
) -> Found | None:
    # Threads race, so a search with a budget keeps to one: its outcome must be repeatable.
    budget, threads = deadline.nodes, _threads() if deadline.nodes == math.inf else 1
    outcome = search.run(array("d", program), _FIRST_SLICE_SECONDS, 1, margin, budget)
    while outcome == Ended.PAUSED:
        deadline.check()
        outcome = search.run((), min(_SLICE_SECONDS, deadline.remaining()), threads, margin, budget)
    if outcome == Ended.OVER_BUDGET:
        raise Undecided("the question was put off, as it is hard")
    if isinstance(outcome, Ended):
        return None
    deadline.check()
    return outcome


def _are_exact_boxes(fixed: Sequence[Formula], candidates: Sequence[Formula]) -> bool:
    """Whether any of these formulas have a solution in every cell that they all touch."""
    outer = {f.position: f.values for f in fixed if isinstance(f, Within)}
    inner = {f.position: f.values for f in candidates if isinstance(f, Within)}
    trivial = sum(f is ALWAYS for f in (*fixed, *candidates))
    if len(outer) + len(inner) + trivial < len(fixed) + len(candidates):
        return False
    return all(inner[position] <= values for position, values in outer.items() if position in inner)
