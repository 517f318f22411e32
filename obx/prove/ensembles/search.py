"""The compiled search: is there a box, within these clauses, where the trees win the race?

A node is a box and its live leaves. Its bound is the sum of each tree's best live leaf. Where
those leaves agree with one another and the clauses hold, their common box is a candidate.
Otherwise `lookahead` tightens the bound, drops what is hopeless, and picks an axis to split.
"""

from typing import Any

import numpy as np

from obx.prove.ensembles import clauses as run
from obx.prove.ensembles.boards import FIRST_MASK, Board
from obx.prove.ensembles.compiling import compiled
from obx.prove.ensembles.contests import finish_common, pick_best
from obx.prove.ensembles.grid import CELLS, FLAGS, ORDERED, Ints
from obx.prove.ensembles.lookahead import (
    AGREED,
    END_PART,
    FIRST_PART,
    HOPELESS,
    NARROWED,
    PART_CELL,
    PART_SLACK,
    SPLIT_AXIS,
    choose_split,
)
from obx.prove.ensembles.nodes import best_worths, copy, narrow
from obx.prove.ensembles.propagation import ALL_HOLD, CONFLICT, keep, propagate
from obx.prove.ensembles.stacks import Stack

# How a call ends. CERTAIN and POSSIBLE leave a candidate in `stack.common`, which wins whatever the
# rounding, or may win. After all but EXHAUSTED the search can go on; after FULL, on a deeper stack.
EXHAUSTED, CERTAIN, POSSIBLE, PAUSED, FULL = range(5)

# The `top` of a search whose root is in `stack.boxes[0]`.
# As a plain int it would be a literal, for which numba would compile the search once more.
START: Any = np.int64(-2)


@compiled
def search(board: Board, clauses: Ints, stack: Stack, top: int, nodes: int) -> tuple[int, int]:
    """Visit at most `nodes` nodes; give the outcome, and the `top` from which to go on."""
    if top == START:
        top = 0
        copy(stack.lives[0], board.leaves)
        for axis in range(len(board.axes)):
            if not narrow(board, stack.boxes[0], stack.lives[0], axis, stack.scratch):
                return EXHAUSTED, -1
    for _ in range(nodes):
        box, live = stack.boxes[top], stack.lives[top]
        unmet, row = propagate(board, clauses, box, live, stack.scratch), HOPELESS
        slack = -1 if unmet == CONFLICT else best_worths(board, live, live, stack.caps)
        if slack >= 0:
            pick_best(board, stack, box, live)
            if board.is_coarse:
                slack = best_worths(board, live, live, stack.caps)
        if slack >= 0:
            row = choose_split(board, stack, box, live, slack)
        if row == HOPELESS:
            top -= 1
            if top < 0:
                return EXHAUSTED, top
        elif row == AGREED and unmet == ALL_HOLD:
            finish_common(board, stack, box)
            return (CERTAIN if slack >= board.certain else POSSIBLE), top
        elif row != NARROWED:
            axis = clauses[unmet, run.AXIS] if row == AGREED else stack.splits[row, SPLIT_AXIS]
            is_ordered = board.axes[axis, FLAGS] == ORDERED
            if top + (2 if is_ordered else board.axes[axis, CELLS]) >= len(stack.boxes):
                return FULL, top
            if row == AGREED:
                top = _split_clause(board, stack, top, clauses, unmet)
            elif is_ordered:
                parts = stack.parts[stack.splits[row, FIRST_PART] :]
                lower_first = parts[0, PART_SLACK] >= parts[1, PART_SLACK]
                top = _split_ordered(board, stack, top, axis, parts[0, PART_CELL], lower_first)
            else:
                top = _split_unordered(board, stack, top, row)
    return PAUSED, top


@compiled
def _duplicate(stack: Stack, source: int, target: int) -> None:
    copy(stack.boxes[target], stack.boxes[source])
    copy(stack.lives[target], stack.lives[source])


@compiled
def _split_ordered(
    board: Board, stack: Stack, top: int, axis: int, cell: int, lower_first: bool
) -> int:
    lower, upper = (top + 1, top) if lower_first else (top, top + 1)
    _duplicate(stack, top, top + 1)
    stack.boxes[lower, 2 * axis + 1], stack.boxes[upper, 2 * axis] = cell, -(cell + 1)
    for node in range(top, top + 2):
        narrow(board, stack.boxes[node], stack.lives[node], axis, stack.scratch)
    return top + 1


@compiled
def _split_unordered(board: Board, stack: Stack, top: int, row: int) -> int:
    """One node for each cell, with the most promising on top."""
    split = stack.splits[row]
    axis, parts = board.axes[split[SPLIT_AXIS]], stack.parts[split[FIRST_PART] : split[END_PART]]
    stack.boxes[top, axis[FLAGS] : axis[FLAGS] + axis[CELLS]] = 0
    for node in range(top + 1, top + len(parts)):
        _duplicate(stack, top, node)
    for part in range(len(parts)):
        node, cell, slack = top, parts[part, PART_CELL], parts[part, PART_SLACK]
        for other in range(len(parts)):
            node += parts[other, PART_SLACK] < slack + (other < part)
        stack.boxes[node, axis[FLAGS] + cell] = 1
        live, mask = stack.lives[node], board.masks[axis[FIRST_MASK] + cell]
        for word in range(len(live)):
            live[word] &= mask[word]
    return top + len(parts) - 1


@compiled
def _split_clause(board: Board, stack: Stack, top: int, clauses: Ints, row: int) -> int:
    """Split at a run of an unmet clause, and try inside it first."""
    axis, low, high = clauses[row, run.AXIS], clauses[row, run.LOW], clauses[row, run.HIGH]
    if board.axes[axis, FLAGS] == ORDERED:
        at_high = low <= -stack.boxes[top, 2 * axis]
        return _split_ordered(board, stack, top, axis, high if at_high else low - 1, at_high)
    _duplicate(stack, top, top + 1)
    for node in range(top, top + 2):
        keep(board, clauses, row, stack.boxes[node], node > top)
        narrow(board, stack.boxes[node], stack.lives[node], axis, stack.scratch)
    return top + 1
