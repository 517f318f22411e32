"""Boxes of values around a point that the search found, to rule out more than that point."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import partial

from obx.base.deadline import Deadline
from obx.models.forms import LEAF, Ensemble
from obx.prove.instances import InstanceSolver
from obx.solvers.sat import TRUE
from obx.space.attributes import Instance
from obx.space.cells import Cells
from obx.space.formulas import Formula
from obx.space.space import Box, Space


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
    """Widen cells in which the formulas have no solution, as far as that stays so."""
    space, box = instances.space, box_of(ensemble, point)
    fixed = list(map(instances.literal, formulas))
    sides = list(map(instances.literal, sides_of(space, box)))
    instances.exists([*fixed, *sides], deadline)
    core = set(instances.sat.core()) - {TRUE}
    needed = [position for position, side in enumerate(sides) if side in core]
    box = [box[p] if p in needed else cells.domain for p, cells in enumerate(ensemble.cells)]

    def has_solution(position: int, cell: int) -> bool:
        wider = ensemble.cells[position].values(*sorted((point[position], cell))) | box[position]
        parts = sides_of(space, [*box[:position], wider, *box[position + 1 :]])
        return instances.exists([*fixed, *map(instances.literal, parts)], deadline)

    for position in needed:
        cells, at = ensemble.cells[position], point[position]
        for onward in range(at - 1, -1, -1), range(at + 1, len(cells)):
            if steps := bisect_left(onward, True, key=partial(has_solution, position)):
                box[position] |= cells.values(*sorted((at, onward[steps - 1])))
    return box


def with_the_same_leaves(ensemble: Ensemble, instance: Instance) -> Box:
    """The box around an instance in which every tree gives the same leaf."""
    box = [cells.domain for cells in ensemble.cells]
    nodes, tests = ensemble.leaves([instance])[0], set()
    while (nodes := ensemble.parents[nodes][ensemble.parents[nodes] != LEAF]).size:
        tests.update(ensemble.test[nodes].tolist())
    for position, values in map(ensemble.tests.__getitem__, tests):
        goes_left = instance[position] in values
        box[position] = box[position] & values if goes_left else box[position] - values
    return box
