"""Compiled operations on one node of the search: a box and its live leaves."""

import numpy as np
from numba import njit
from numba.cpython.unsafe.numbers import trailing_zeros

from obx.models.forms import Floats
from obx.prove.ensembles import clauses as run
from obx.prove.ensembles.boards import (
    FIRST_MASK,
    FROM,
    FROM_OR_MISSING,
    SHIFT,
    UP_TO,
    Board,
    Words,
)
from obx.prove.ensembles.grid import CELLS, FLAGS, MISSING_CELL, ORDERED, Ints

# These functions allocate nothing, so they can do without numba's costly reference counts.
compiled = njit(cache=True, nogil=True, _nrt=False)

CONFLICT, ALL_HOLD = -2, -1


@compiled
def narrow(board: Board, box: Ints, live: Words, axis: int, scratch: Words) -> bool:
    """Drop the leaves that the box excludes on one axis; False if the box is empty there."""
    masks, first, flags = board.masks, board.axes[axis, FIRST_MASK], board.axes[axis, FLAGS]
    if flags == ORDERED:
        low, high, shift = -box[2 * axis], box[2 * axis + 1], board.axes[axis, SHIFT]
        if low > high:
            return False
        above = below = masks[first + 3 * (low >> shift) + FROM_OR_MISSING]
        if high != board.axes[axis, MISSING_CELL]:
            above = masks[first + 3 * (low >> shift) + FROM]
            below = masks[first + 3 * (high >> shift) + UP_TO]
        for word in range(len(live)):
            live[word] &= above[word] & below[word]
        return True
    cells = box[flags : flags + board.axes[axis, CELLS]]
    allowed, is_empty = scratch, True
    allowed[:] = 0
    for cell in range(len(cells)):
        if cells[cell]:
            is_empty, mask = False, masks[first + cell]
            for word in range(len(live)):
                allowed[word] |= mask[word]
    for word in range(len(live)):
        live[word] &= allowed[word]
    return not is_empty


@compiled
def slack(board: Board, live: Words, mask: Words) -> int:
    """By how much the best leaves under a mask exceed what the race needs."""
    least, worth, starts = 1 << 62, board.worth, board.tree_words
    for group in range(len(board.needed)):
        total = -board.needed[group]
        first, stop = board.group_trees[group], board.group_trees[group + 1]
        if len(live) == len(starts) - 1:
            for word in range(np.uint64(first), np.uint64(stop)):
                total += worth[(word << np.uint64(6)) + trailing_zeros(live[word] & mask[word])]
        else:
            for tree in range(first, stop):
                word = np.uint64(starts[tree])
                while not live[word] & mask[word]:
                    word += np.uint64(1)
                total += worth[(word << np.uint64(6)) + trailing_zeros(live[word] & mask[word])]
        least = min(least, total)
    return least


@compiled
def propagate(board: Board, clauses: Ints, box: Ints, live: Words, scratch: Words) -> int:
    """Apply the clauses that leave one choice. Gives CONFLICT, ALL_HOLD, or the row of a run
    that would meet the clause with the fewest choices."""
    start, chosen, fewest = 0, ALL_HOLD, 1 << 30
    while start < len(clauses):
        stop = start + 1
        while not clauses[stop - 1, run.LAST]:
            stop += 1
        choices, row = _choices(board, clauses, start, stop, box)
        if choices == 0:
            return CONFLICT
        if choices == 1:
            keep(board, clauses, row, box, True)
            narrow(board, box, live, clauses[row, run.AXIS], scratch)
            start, chosen, fewest = 0, ALL_HOLD, 1 << 30
            continue
        if 0 < choices < fewest:
            chosen, fewest = row, choices
        start = stop
    return chosen


@compiled
def _choices(board: Board, clauses: Ints, start: int, stop: int, box: Ints) -> tuple[int, int]:
    """In how many ways the box can meet a clause, and the first; ALL_HOLD if it must."""
    choices, first, row = 0, -1, start
    while row < stop:
        axis, begin = clauses[row, run.AXIS], row
        flags = board.axes[axis, FLAGS]
        if flags == ORDERED:
            low, high = -box[2 * axis], box[2 * axis + 1]
            inside = min(high, clauses[row, run.HIGH]) - max(low, clauses[row, run.LOW]) + 1
            size = high - low + 1
            row += 1
        else:
            inside = size = 0
            for cell in range(board.axes[axis, CELLS]):
                size += box[flags + cell]
            while row < stop and clauses[row, run.AXIS] == axis:
                for cell in range(clauses[row, run.LOW], clauses[row, run.HIGH] + 1):
                    inside += box[flags + cell]
                row += 1
        if inside == size:
            return ALL_HOLD, -1
        if inside > 0:
            choices += 1
            first = begin if first < 0 else first
    return choices, first


@compiled
def keep(board: Board, clauses: Ints, row: int, box: Ints, inside: bool) -> None:
    """Keep the box inside a clause's runs from `row` on, on that axis; or, on an unordered
    axis, outside them."""
    axis = clauses[row, run.AXIS]
    flags = board.axes[axis, FLAGS]
    if flags == ORDERED:
        box[2 * axis] = min(box[2 * axis], -clauses[row, run.LOW])
        box[2 * axis + 1] = min(box[2 * axis + 1], clauses[row, run.HIGH])
        return
    for cell in range(board.axes[axis, CELLS]):
        more = not clauses[row, run.LAST] and clauses[row + 1, run.AXIS] == axis
        if cell > clauses[row, run.HIGH] and more:
            row += 1
        if (clauses[row, run.LOW] <= cell <= clauses[row, run.HIGH]) != inside:
            box[flags + cell] = 0


@njit(cache=True, nogil=True)
def gains_alone(board: Board, point: Ints, everything: Ints) -> Floats:
    """For each axis, how much the bound at a point rises when that axis alone is set free."""
    count = len(board.axes)
    scratch = np.empty_like(board.leaves)
    # Row i of `before` has the first i axes pinned; `after` has those from the current one on.
    before = np.empty((count + 1, len(scratch)), dtype=np.uint64)
    before[0] = board.leaves
    for axis in range(count):
        narrow(board, everything, before[0], axis, scratch)
    for axis in range(count):
        before[axis + 1] = before[axis]
        narrow(board, point, before[axis + 1], axis, scratch)
    pinned, after = slack(board, before[count], before[count]), board.leaves.copy()
    gains = np.empty(count)
    for axis in range(count - 1, -1, -1):
        gains[axis] = slack(board, before[axis], after) - pinned
        narrow(board, point, after, axis, scratch)
    return gains
