"""Boxes of values around a point that the search found, to rule out more than that point."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import partial

from obx.base.deadline import Deadline
from obx.models.forms import Ensemble
from obx.prove.instances import InstanceSolver
from obx.solvers.sat import TRUE
from obx.space.cells import Cells
from obx.space.formulas import Formula
from obx.space.space import Box, Space
from obx.space.valuesets import ValueSet


def box_of(ensemble: Ensemble, point: Sequence[int]) -> Box:
    return list(map(Cells.values, ensemble.cells, point))


def sides_of(space: Space, box: Box) -> list[Formula]:
    return [space.within(position, values) for position, values in enumerate(box)]


def without_solutions(
    ensemble: Ensemble,
    instances: InstanceSolver,
    point: Sequence[int],
    formulas: Sequence[Formula],
    deadline: Deadline,
) -> Box:
    """Widen the box of a point in which the formulas have no solution, while they have none."""
    space = instances.space
    box = box_of(ensemble, point)
    fixed = list(map(instances.literal, formulas))
    sides = list(map(instances.literal, sides_of(space, box)))
    # The answer is known to be no. It is asked for the core, which names the sides that matter.
    instances.exists([*fixed, *sides], deadline)
    core = set(instances.sat.core()) - {TRUE}
    needed = [position for position, side in enumerate(sides) if side in core]
    box = [box[p] if p in needed else cells.domain for p, cells in enumerate(ensemble.cells)]

    def stretched(position: int, cell: int) -> ValueSet:
        first, last = sorted((point[position], cell))
        return box[position] | ensemble.cells[position].values(first, last)

    def has_solution(position: int, cell: int) -> bool:
        wider = [*box[:position], stretched(position, cell), *box[position + 1 :]]
        literals = map(instances.literal, sides_of(space, wider))
        return instances.exists([*fixed, *literals], deadline)

    for position in needed:
        downward = range(point[position] - 1, -1, -1)
        upward = range(point[position] + 1, len(ensemble.cells[position]))
        for onward in downward, upward:
            if steps := bisect_left(onward, True, key=partial(has_solution, position)):
                box[position] = stretched(position, onward[steps - 1])
    return box


def with_the_same_leaves(ensemble: Ensemble, point: Sequence[int]) -> Box:
    """The box around a point in which every tree gives the same leaf."""
    runs = ensemble.compiled.with_the_same_leaves(ensemble.roots, point)
    return list(map(Cells.values_in, ensemble.cells, runs))
