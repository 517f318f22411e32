"""Compiled operations on one node of the search: a box and its live leaves."""

from typing import Any

import numpy as np

from obx.models.forms import Floats
from obx.prove.ensembles.boards import FIRST_MASK, FROM, FROM_OR_MISSING, SHIFT, UP_TO, Board, Words
from obx.prove.ensembles.compiling import compiled, compiled_allocating, trailing_zeros
from obx.prove.ensembles.grid import CELLS, FLAGS, MISSING_CELL, ORDERED, Ints


@compiled
def copy(target: Any, source: Any) -> None:
    for index in range(len(target)):
        target[index] = source[index]


@compiled
def mask_row(board: Board, axis: int, cell: int, kind: int) -> int:
    return board.axes[axis, FIRST_MASK] + 3 * (cell >> board.axes[axis, SHIFT]) + kind


@compiled
def narrow(board: Board, box: Ints, live: Words, axis: int, scratch: Words) -> bool:
    """Drop the leaves that the box excludes on one axis; False if the box is empty there."""
    flags = board.axes[axis, FLAGS]
    if flags == ORDERED:
        low, high = -box[2 * axis], box[2 * axis + 1]
        if low > high:
            return False
        above = below = board.masks[mask_row(board, axis, low, FROM_OR_MISSING)]
        if high != board.axes[axis, MISSING_CELL]:
            above = board.masks[mask_row(board, axis, low, FROM)]
            below = board.masks[mask_row(board, axis, high, UP_TO)]
        for word in range(len(live)):
            live[word] &= above[word] & below[word]
        return True
    is_empty = True
    scratch[:] = 0
    for cell in range(board.axes[axis, CELLS]):
        if box[flags + cell]:
            is_empty, mask = False, board.masks[board.axes[axis, FIRST_MASK] + cell]
            for word in range(len(live)):
                scratch[word] |= mask[word]
    for word in range(len(live)):
        live[word] &= scratch[word]
    return not is_empty


@compiled
def best_worths(board: Board, live: Words, mask: Words, worths: Ints) -> int:
    """Note each tree's best worth under a mask, and give the **slack**: by how much they exceed
    what the race needs, in the group where that is least."""
    least, worth, starts = 1 << 62, board.worth, board.tree_words
    six, one = np.uint64(6), np.uint64(1)
    for group in range(len(board.needed)):
        total = -board.needed[group]
        # Unsigned indices spare numba its check for negative ones.
        trees = range(np.uint64(board.group_trees[group]), np.uint64(board.group_trees[group + 1]))
        if len(live) == len(worths):
            for tree in trees:
                worths[tree] = worth[(tree << six) + trailing_zeros(live[tree] & mask[tree])]
                total += worths[tree]
        else:
            for tree in trees:
                word = np.uint64(starts[tree])
                while not live[word] & mask[word]:
                    word += one
                worths[tree] = worth[(word << six) + trailing_zeros(live[word] & mask[word])]
                total += worths[tree]
        least = min(least, total)
    return least


@compiled_allocating
def slack(board: Board, live: Words, mask: Words) -> int:
    return best_worths(board, live, mask, np.empty(len(board.tree_words) - 1, np.int32))


@compiled_allocating
def gains_alone(board: Board, point: Ints, everything: Ints) -> Floats:
    """For each axis, how much the bound at a point rises when that axis alone is set free."""
    count = len(board.axes)
    scratch, after = np.empty_like(board.leaves), board.leaves.copy()
    # Row i of `before` has the first i axes pinned; `after` has those past the current one.
    before = np.empty((count + 1, len(scratch)), dtype=np.uint64)
    copy(before[0], board.leaves)
    for axis in range(count):
        narrow(board, everything, before[0], axis, scratch)
    for axis in range(count):
        copy(before[axis + 1], before[axis])
        narrow(board, point, before[axis + 1], axis, scratch)
    pinned, gains = slack(board, before[count], before[count]), np.empty(count)
    for axis in range(count - 1, -1, -1):
        gains[axis] = slack(board, before[axis], after) - pinned
        narrow(board, point, after, axis, scratch)
    return gains
