"""The prover for tree ensembles: it runs the compiled search, and checks what that finds."""

from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import compress
from weakref import WeakKeyDictionary

import numpy as np

from obx.base.deadline import Deadline
from obx.models.forms import LEAF, Ensemble
from obx.models.model import Model
from obx.prove.ensembles import search
from obx.prove.ensembles.boards import Board, board_of
from obx.prove.ensembles.clauses import NO_CLAUSES, Relaxation, outside, relax
from obx.prove.ensembles.grid import Grid, Ints, grid_of
from obx.prove.ensembles.loops import approach, drop_boxes
from obx.prove.ensembles.nodes import gains_alone
from obx.prove.ensembles.stacks import Stack, stack_for
from obx.prove.goals import Race, races
from obx.prove.prover import Prover
from obx.prove.witnesses import nearest_key, plain_instance
from obx.solvers.sat import TRUE
from obx.space.attributes import Instance
from obx.space.formulas import ALWAYS, Formula, Within, all_of, holds, negation
from obx.space.space import Space
from obx.space.valuesets import ValueSet

# A slice of the search visits this many words of leaves: some hundredths of a second.
_SLICE_WORDS = 500_000
_MAX_RELAXATION_ENTRIES = 500_000
_MAX_BOARD_BYTES = 1 << 28


@dataclass
class _Layout:
    """What all provers of one ensemble share. It only saves work, and changes no answer."""

    grid: Grid
    boards: dict[Race, Board] = field(default_factory=dict)
    relaxations: dict[Formula, Relaxation] = field(default_factory=dict)


_layouts: WeakKeyDictionary[Ensemble, _Layout] = WeakKeyDictionary()


class EnsembleProver(Prover):
    follows_bounds = True

    def __init__(self, model: Model, space: Space, ensemble: Ensemble) -> None:
        super().__init__(model, space)
        self._ensemble = ensemble
        if ensemble not in _layouts:
            _layouts[ensemble] = _Layout(grid_of(ensemble))
        self._layout = _layouts[ensemble]
        self._grid = self._layout.grid
        self._assumed = [assumption.formula for assumption in space.assumptions]
        self._plain = plain_instance(space)
        self._stacks: dict[Race, Stack] = {}

    def prepare(self) -> None:
        """Compile the search, or load it from numba's cache."""
        rivals = self.others(0)
        self.influence(self._plain, rivals)
        self.approach(self._plain, self._plain, [], rivals)
        for race in races(rivals, len(self.model.classes))[:1]:
            point = self._grid.point(self._plain)
            next(self._candidates(race, point, [], Deadline(None)), None)
            drop_boxes(
                self._board(race), self._stack(race), point[None], np.ones(1, np.int32), 1, 1
            )

    def distinctions(self, position: int) -> Sequence[ValueSet] | None:
        return [values for tested, values in self._ensemble.tests if tested == position]

    def influence(self, instance: Instance, classes: Collection[int]) -> Sequence[float]:
        grid, influence = self._grid, [0.0] * len(instance)
        point = grid.point(instance)
        for race in races(classes, len(self.model.classes)):
            gains = gains_alone(self._board(race), point, grid.everything)
            for position, gain in zip(grid.positions, gains.tolist(), strict=True):
                influence[position] += gain
        return influence

    def find(
        self,
        constraints: Sequence[Formula],
        classes: Collection[int],
        deadline: Deadline,
        near: Instance | None = None,
    ) -> Instance | None:
        deadline.check()
        formulas = [*constraints, *self._assumed]
        relaxations = [self._relaxed(formula, deadline) for formula in formulas]
        boxes = [relaxation.box for relaxation in relaxations if relaxation.box is not None]
        if len(boxes) < len(relaxations):
            return None
        root = np.minimum.reduce([self._grid.everything, *boxes])
        clauses = [r.clauses for r in relaxations if len(r.clauses)]
        near = near or self._plain
        for race in races(classes, len(self.model.classes)):
            for box, is_certain in self._candidates(race, root, clauses, deadline):
                instance = self._witness(box, formulas, near, deadline)
                if instance is None:
                    lesson = self._without_solutions(box, formulas, deadline)
                elif is_certain or self._ensemble.predict([instance])[0] in classes:
                    return instance
                else:
                    lesson = self._with_the_same_leaves(instance)
                if (lesson == self._grid.everything).all():
                    return None
                clauses.append(outside(lesson, self._grid))
        return None

    def irredundant(
        self,
        fixed: Sequence[Formula],
        candidates: Sequence[Formula],
        classes: Collection[int],
        deadline: Deadline,
        near: Instance | None = None,
    ) -> list[int]:
        every_race = races(classes, len(self.model.classes))
        if len(every_race) != 1 or not _are_exact_boxes([*fixed, *self._assumed], candidates):
            return super().irredundant(fixed, candidates, classes, deadline, near)
        order = self.least_influential_first(candidates, classes, near)
        ordered = [all_of([*fixed, *self._assumed]), *(candidates[index] for index in order)]
        relaxations = [self._relaxed(formula, deadline) for formula in ordered]
        if any(r.box is None or len(r.clauses) for r in relaxations):
            return super().irredundant(fixed, candidates, classes, deadline, near)

        board, boxes = self._board(every_race[0]), np.array([r.box for r in relaxations])
        kept, at = np.ones(len(ordered), np.int32), 1
        nodes = 1 + _SLICE_WORDS // ((len(board.leaves) + 50) * len(ordered))
        while at < len(ordered):
            deadline.check()
            at = drop_boxes(board, self._stack(every_race[0]), boxes, kept, at, nodes)
            if at < len(ordered):
                # A hard case: `find` keeps to the clock, and looks only outside the dropped box.
                kept[at] = 0
                constraints = [*compress(ordered, kept), negation(ordered[at])]
                kept[at] = self.find(constraints, classes, deadline, near) is not None
                at += 1
        return sorted(compress(order, kept[1:].tolist()))

    def approach(
        self, instance: Instance, row: Instance, positions: Sequence[int], classes: Collection[int]
    ) -> Instance | None:
        if self._assumed:
            return None
        grid = self._grid
        spans = [grid.entries(grid.axis_of[p]) for p in positions if p in grid.axis_of]
        entries = np.array([(span.start, span.stop) for span in spans], np.int64).reshape(-1, 2)
        box, point = grid.point(instance), grid.point(row)
        for race in races(classes, len(self.model.classes)):
            board = self._board(race)
            nodes = 1 + 8 * _SLICE_WORDS // ((len(board.leaves) + 50) * (len(spans) + 1))
            approach(
                board, NO_CLAUSES, self._stack(race), grid.everything, point, entries, box, nodes
            )
        return grid.nearest(box, row)

    def _candidates(
        self, race: Race, root: Ints, clauses: list[Ints], deadline: Deadline
    ) -> Iterator[tuple[Ints, bool]]:
        """Boxes that may win the race. The caller adds a clause against each that it rejects."""
        board = self._board(race)
        stack, top = self._stack(race), search.START
        stack.boxes[0] = root
        nodes = 1 + _SLICE_WORDS // (len(board.leaves) + sum(map(len, clauses)) + 50)
        while True:
            rows = np.concatenate(clauses) if clauses else NO_CLAUSES
            status, top = search.search(board, rows, stack, top, nodes)
            if status == search.EXHAUSTED:
                return
            deadline.check()
            if status == search.FULL:
                stack = self._stacks[race] = stack.deeper()
            elif status != search.PAUSED:
                yield stack.common, status == search.CERTAIN

    def _witness(
        self, box: Ints, formulas: Sequence[Formula], near: Instance, deadline: Deadline
    ) -> Instance | None:
        """An instance in the box that meets the formulas."""
        keys = self._grid.nearest(box, near)
        unmet = [formula for formula in formulas if not holds(formula, keys)]
        if not unmet:
            return keys
        # Most often a formula only cuts inside a cell, and one value has to move within it.
        moved = list(keys)
        for part in unmet:
            if isinstance(part, Within) and (
                values := part.values & self._part(box, part.position)
            ):
                moved[part.position] = nearest_key(values, near[part.position])
        if all(holds(formula, tuple(moved)) for formula in formulas):
            return tuple(moved)
        return self.instances.find([*formulas, *self._as_formulas(box)], deadline, near)

    def _part(self, box: Ints, position: int) -> ValueSet:
        axis = self._grid.axis_of.get(position)
        return (
            self.space.attributes[position].domain if axis is None else self._grid.values(box, axis)
        )

    def _as_formulas(self, box: Ints) -> list[Formula]:
        return [self.space.within(p, self._part(box, p)) for p in self._grid.positions]

    def _without_solutions(
        self, box: Ints, formulas: Sequence[Formula], deadline: Deadline
    ) -> Ints:
        """Widen a box in which the formulas have no solution, as far as that stays so."""
        grid, instances = self._grid, self.instances
        fixed = list(map(instances.literal, formulas))
        sides = list(map(instances.literal, self._as_formulas(box)))
        instances.exists([*fixed, *sides], deadline)
        core, box = set(instances.sat.core()), box.copy()
        for axis, side in enumerate(sides):
            if side not in core:
                box[grid.entries(axis)], sides[axis] = grid.everything[grid.entries(axis)], TRUE

        def has_solution(axis: int, entry: int, value: int) -> bool:
            box[entry] = value
            sides[axis] = instances.within(grid.positions[axis], grid.values(box, axis))
            return instances.exists([*fixed, *sides], deadline)

        for axis in range(len(sides)):
            for entry in grid.entries(axis):
                wider = range(box[entry] + 1, grid.everything[entry] + 1)
                steps = bisect_left(wider, True, key=partial(has_solution, axis, entry))
                box[entry] = wider.start - 1 + steps
                sides[axis] = instances.within(grid.positions[axis], grid.values(box, axis))
        return box

    def _with_the_same_leaves(self, instance: Instance) -> Ints:
        """A box around the instance in which every tree gives the same leaf."""
        ensemble, grid = self._ensemble, self._grid
        box = grid.everything.copy()
        for node in ensemble.roots:
            while ensemble.test[node] != LEAF:
                position, values = ensemble.tests[ensemble.test[node]]
                goes_left, axis = instance[position] in values, grid.axis_of[position]
                side = values if goes_left else self.space.attributes[position].domain - values
                runs = grid.runs(axis, side)
                if grid.is_ordered(axis):
                    cell = grid.cells[axis].index(instance[position])
                    runs = [(first, last) for first, last in runs if first <= cell <= last]
                grid.narrow(box, axis, runs)
                node = ensemble.left[node] if goes_left else ensemble.right[node]
        return box

    def _relaxed(self, formula: Formula, deadline: Deadline) -> Relaxation:
        known = self._layout.relaxations
        relaxation = known.get(formula)
        if relaxation is None:
            if len(known) * len(self._grid.everything) > _MAX_RELAXATION_ENTRIES:
                known.clear()
            relaxation = known[formula] = relax(formula, self._grid, deadline)
        return relaxation

    def _stack(self, race: Race) -> Stack:
        if race not in self._stacks:
            self._stacks[race] = stack_for(self._board(race), len(self._grid.everything))
        return self._stacks[race]

    def _board(self, race: Race) -> Board:
        boards = self._layout.boards
        board = boards.get(race)
        if board is None:
            if (
                sum(b.masks.nbytes + b.spans.nbytes for b in list(boards.values()))
                > _MAX_BOARD_BYTES
            ):
                boards.clear()
            board = boards[race] = board_of(self._ensemble, self._grid, race)
        return board


def _are_exact_boxes(fixed: Sequence[Formula], candidates: Sequence[Formula]) -> bool:
    """Whether any of these formulas have a solution in every cell that they all touch."""
    outer = {f.position: f.values for f in fixed if isinstance(f, Within)}
    inner = {f.position: f.values for f in candidates if isinstance(f, Within)}
    trivial = sum(not isinstance(f, Within) and f == ALWAYS for f in (*fixed, *candidates))
    if len(outer) + len(inner) + trivial < len(fixed) + len(candidates):
        return False
    return all(inner[position] <= values for position, values in outer.items() if position in inner)
