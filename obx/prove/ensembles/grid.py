"""The cells that an ensemble tells apart, numbered for the compiled search.

An **axis** is an attribute that some tree tests. It is **ordered** if every test is a threshold,
and then a part of it is an interval of cells, with missing as the last. Otherwise a part of it is
any set of cells. A **box** is a part of every axis in one int32 vector: minus the first cell and
the last cell of each axis, then a flag for each cell of the unordered axes. So the intersection
of boxes is their minimum.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from obx.models.forms import Ensemble
from obx.prove.witnesses import nearest_key
from obx.space.attributes import Instance
from obx.space.cells import Cells
from obx.space.valuesets import ValueSet

Ints = NDArray[np.int32]

# The columns of `Grid.axes`. FLAGS is where an unordered axis starts in a box, and else ORDERED.
CELLS, FLAGS, MISSING_CELL = range(3)
ORDERED = NO_CELL = -1


@dataclass(frozen=True, eq=False)
class Grid:
    positions: tuple[int, ...]
    axis_of: dict[int, int]
    cells: tuple[Cells, ...]
    flags: tuple[int, ...]
    axes: Ints
    everything: Ints
    test_axes: Ints
    test_starts: Ints
    test_edges: Ints

    def runs(self, axis: int, values: ValueSet) -> list[tuple[int, int]]:
        """The first and last of each run of cells that hold some of the values."""
        index = self.cells[axis].index
        touched = ((index(first), index(last)) for first, last in values.spans())
        return list(ValueSet.covering(touched).spans())

    def is_ordered(self, axis: int) -> bool:
        return self.flags[axis] == ORDERED

    def entries(self, axis: int) -> range:
        """The places in a box that belong to an axis; a greater entry makes a wider box."""
        if self.is_ordered(axis):
            return range(2 * axis, 2 * axis + 2)
        return range(self.flags[axis], self.flags[axis] + len(self.cells[axis]))

    def narrow(self, box: Ints, axis: int, runs: list[tuple[int, int]]) -> None:
        """Keep the box within these runs; on an ordered axis, within their hull."""
        if self.is_ordered(axis):
            box[2 * axis] = min(box[2 * axis], -runs[0][0])
            box[2 * axis + 1] = min(box[2 * axis + 1], runs[-1][1])
            return
        flags, count, start = self.flags[axis], len(self.cells[axis]), 0
        for first, last in [*runs, (count, count)]:
            box[flags + start : flags + first] = 0
            start = last + 1

    def point(self, instance: Instance) -> Ints:
        """The box of an instance's own cells."""
        box = [0] * len(self.everything)
        for axis, (position, cells) in enumerate(zip(self.positions, self.cells, strict=True)):
            cell = cells.index(instance[position])
            if self.is_ordered(axis):
                box[2 * axis : 2 * axis + 2] = -cell, cell
            else:
                box[2 * axis + 1], box[self.flags[axis] + cell] = len(cells) - 1, 1
        return np.array(box, dtype=np.int32)

    def values(self, box: Ints, axis: int) -> ValueSet:
        cells = self.cells[axis]
        if self.is_ordered(axis):
            return cells.values(-int(box[2 * axis]), int(box[2 * axis + 1]))
        flags = self.flags[axis]
        inside = map(cells.values, box[flags : flags + len(cells)].nonzero()[0].tolist())
        return ValueSet.covering(span for values in inside for span in values.spans())

    def nearest(self, box: Ints, near: Instance) -> Instance:
        """An instance in the box that has the values of `near` where it can."""
        keys, entries = list(near), box.tolist()
        for axis, (position, flags) in enumerate(zip(self.positions, self.flags, strict=True)):
            cells, key = self.cells[axis], keys[position]
            cell = cells.index(key)
            if flags != ORDERED:
                if not entries[flags + cell]:
                    keys[position] = nearest_key(cells.values(entries.index(1, flags) - flags), key)
            elif not -entries[2 * axis] <= cell <= entries[2 * axis + 1]:
                keys[position] = nearest_key(self.values(box, axis), key)
        return tuple(keys)


def grid_of(ensemble: Ensemble) -> Grid:
    attributes = ensemble.space.attributes
    positions = tuple(sorted({position for position, _ in ensemble.tests}))
    axis_of = {position: axis for axis, position in enumerate(positions)}
    unordered = {position for position in positions if not attributes[position].is_numeric}
    edges = []
    for position, values in ensemble.tests:
        edges.append(ensemble.cells[position].edges(values))
        if not _is_threshold(values.present, attributes[position].domain.present):
            unordered.add(position)

    axes, everything, flags = [], [], 2 * len(positions)
    for position in positions:
        count = len(ensemble.cells[position])
        missing = count - 1 if attributes[position].may_be_missing else NO_CELL
        axes.append((count, flags if position in unordered else ORDERED, missing))
        everything += [0, count - 1]
        flags += count if position in unordered else 0
    everything += [1] * (flags - len(everything))
    return Grid(
        positions,
        axis_of,
        tuple(ensemble.cells[position] for position in positions),
        tuple(axis[FLAGS] for axis in axes),
        np.array(axes, dtype=np.int32).reshape(-1, 3),
        np.array(everything, dtype=np.int32),
        np.array([axis_of[position] for position, _ in ensemble.tests], dtype=np.int32),
        np.cumsum([0, *map(len, edges)], dtype=np.int32),
        np.array([edge for test in edges for edge in test], dtype=np.int32),
    )


def _is_threshold(values: ValueSet, domain: ValueSet) -> bool:
    if len(values.edges) != 2:
        return not values
    return values.first == domain.first or values.last == domain.last
