"""The compiled inner loops of the search. They estimate, and prove nothing."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from obx.models.forms import LEAF
from obx.prove.ensembles.compiling import compiled, compiled_allocating

Ints = NDArray[np.int64]
Reals = NDArray[np.float64]
Flags = NDArray[np.bool_]

_MOST_SWEEPS = 5


class Trees(NamedTuple):
    """Trees over cells. The cells of all axes are numbered in one line, each axis from its entry
    in `starts`. A node's test of a cell is at `tables[node] + cell`, both in `goes_left` and in
    `changes`, which holds the next cell for which the test comes out otherwise."""

    starts: Ints
    roots: Ints
    axes: Ints
    left: Ints
    right: Ints
    tables: Ints
    goes_left: Flags
    changes: Ints
    scores: Reals
    base: Reals


@compiled_allocating
def climb(trees: Trees, box: Flags, predicted: int, peak: Ints, climbs: int, leads: Reals) -> None:
    """Raise `leads` to the highest lead found for each cell of the box, changing one axis at a
    time. The first climb starts from `peak`, which ends as the highest point; others at random."""
    width, rivals = len(peak), len(trees.base) - 1
    deciding = _deciding_trees(trees, box)
    point, steps = peak.copy(), np.zeros(len(box) + 1)
    highest, state = -np.inf, 1
    for attempt in range(max(climbs, rivals)):
        rival = (predicted + 1 + attempt % rivals) % (rivals + 1)
        for axis in range(width):
            start, size = trees.starts[axis], trees.starts[axis + 1] - trees.starts[axis]
            while attempt > 0 or not box[point[axis]]:
                state = state * 48271 % 2147483647
                point[axis] = start + state % size
                if box[point[axis]]:
                    break
        lead = trees.base[rival] - trees.base[predicted]
        for node in trees.roots:
            while trees.axes[node] != LEAF:
                goes_left = trees.goes_left[trees.tables[node] + point[trees.axes[node]]]
                node = trees.left[node] if goes_left else trees.right[node]
            lead += trees.scores[node, rival] - trees.scores[node, predicted]
        settled = 0
        for turn in range(_MOST_SWEEPS * width):
            axis = (attempt * 7 + turn) % width
            _sweep(trees, deciding[axis], box, point, axis, rival, predicted, steps)
            rest, settled = lead - steps[point[axis]], settled + 1
            for cell in range(trees.starts[axis], trees.starts[axis + 1]):
                if box[cell]:
                    leads[cell] = max(leads[cell], rest + steps[cell])
                    if rest + steps[cell] > lead + 1e-9:
                        lead, point[axis], settled = rest + steps[cell], cell, 1
            if settled == width:
                break
        if lead > highest:
            highest = lead
            for axis in range(width):
                peak[axis] = point[axis]


@compiled_allocating
def _deciding_trees(trees: Trees, box: Flags) -> Ints:
    """For each axis, the trees in which it matters within the box, each as its first open node.
    A row of the result ends at `LEAF`."""
    width = len(trees.starts) - 1
    deciding = np.full((width, len(trees.roots) + 1), LEAF)
    counts, before = np.zeros(width, np.int64), np.zeros(len(box) + 1, np.int64)
    for cell in range(len(box)):
        before[cell + 1] = before[cell] + box[cell]
    pending = np.empty(len(trees.axes) + 1, np.int64)
    for root in trees.roots:
        pending[0], top, first_open = root, 1, LEAF
        while top:
            top -= 1
            node = pending[top]
            axis = trees.axes[node]
            if axis == LEAF:
                continue
            cell, sides = trees.starts[axis], 0
            while cell < trees.starts[axis + 1]:
                stop = trees.changes[trees.tables[node] + cell]
                if before[stop] > before[cell]:
                    sides |= 1 if trees.goes_left[trees.tables[node] + cell] else 2
                cell = stop
            if sides == 3:
                first_open = node if first_open == LEAF else first_open
                if counts[axis] == 0 or deciding[axis, counts[axis] - 1] != first_open:
                    deciding[axis, counts[axis]] = first_open
                    counts[axis] += 1
            if sides & 1:
                pending[top], top = trees.left[node], top + 1
            if sides & 2:
                pending[top], top = trees.right[node], top + 1
    return deciding


@compiled
def _sweep(
    trees: Trees,
    roots: Ints,
    box: Flags,
    point: Ints,
    axis: int,
    rival: int,
    predicted: int,
    steps: Reals,
) -> None:
    """Put in `steps` what these trees add to the lead, as the point moves along one axis."""
    first, end = trees.starts[axis], trees.starts[axis + 1]
    while not box[first]:
        first += 1
    while not box[end - 1]:
        end -= 1
    for cell in range(first, end):
        steps[cell] = 0.0
    for root in roots:
        if root == LEAF:
            break
        cell, previous = first, 0.0
        while cell < end:
            node, stop = root, end
            while trees.axes[node] != LEAF:
                if trees.axes[node] == axis:
                    entry = trees.tables[node] + cell
                    stop = min(stop, trees.changes[entry])
                else:
                    entry = trees.tables[node] + point[trees.axes[node]]
                node = trees.left[node] if trees.goes_left[entry] else trees.right[node]
            score = trees.scores[node, rival] - trees.scores[node, predicted]
            steps[cell] += score - previous
            cell, previous = stop, score
    for cell in range(first + 1, end):
        steps[cell] += steps[cell - 1]


@compiled_allocating
def success(lead: Any) -> Any:
    """A smooth "is explained" from 0 to 1. Its long tail credits the first of several steps."""
    return 0.5 - 0.5 * lead / np.sqrt(1.0 + lead * lead)


@compiled_allocating
def gains(
    sets: Flags, own: Ints, order: Ints, drops: Reals, leads: Reals, before: Reals, weights: Reals
) -> Reals:
    """The success that each set of an axis's bands adds, over the rows whose `own` band is in it.

    A row's lead drops by as little as any band of the set lets it; `order` has that band first.
    """
    totals = np.zeros(len(sets))
    for row in range(len(own)):
        if weights[row] > 0:
            untouched = weights[row] * (success(leads[row]) - before[row])
            for index in range(len(sets)):
                if sets[index, own[row]]:
                    rank = 0
                    while not sets[index, order[row, rank]]:
                        rank += 1
                    if rank == 0:
                        totals[index] += untouched
                    else:
                        lead = leads[row] - drops[row, order[row, rank]]
                        totals[index] += weights[row] * (success(lead) - before[row])
    return totals


def prepare() -> None:
    """Compile, or load from numba's cache, before a time limit starts to run."""
    zero, leaf, real, flag = np.array([0]), np.array([LEAF]), np.zeros(1), np.ones(1, dtype=bool)
    scores = np.zeros((1, 2))
    trees = Trees(np.arange(2), zero, leaf, leaf, leaf, zero, flag, zero, scores, scores[0])
    climb(trees, flag, 0, zero, 1, real)
    gains(flag[None], zero, zero[None], real[None], real, success(real), real)
