"""The compiled search: is there a box, within these clauses, where the trees win the race?

A node is a box and its live leaves. Its bound is the sum of each tree's best live leaf. Where
those leaves agree with one another and the clauses hold, their common box is a candidate. Otherwise
the search looks one step ahead on the axes where they disagree, drops the hopeless parts, and
splits the axis that leaves least. The stack lives in the caller's arrays, so the search can
pause for the clock or for a new clause, and go on.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from obx.prove.ensembles import clauses as run
from obx.prove.ensembles.boards import (
    AXIS,
    FIRST_MASK,
    FROM,
    HIGH,
    LOW,
    SHIFT,
    TAKES_MISSING,
    UP_TO,
    Board,
    Words,
)
from obx.prove.ensembles.grid import CELLS, FLAGS, MISSING_CELL, ORDERED, Ints
from obx.prove.ensembles.nodes import ALL_HOLD, CONFLICT, compiled, keep, narrow, propagate, slack

EXHAUSTED, CERTAIN, POSSIBLE, PAUSED, FULL = range(5)
START = -2

_NONE, _HOPELESS, _NARROWED = -1, -2, -3
_LOOKAHEAD = 4


class Stack(NamedTuple):
    boxes: Ints
    lives: Words
    found: Ints
    best: Ints
    best_bits: Words
    scratch: Words
    votes: Ints
    offsets: Ints
    contests: NDArray[np.int64]
    slacks: NDArray[np.int64]
    stats: NDArray[np.int64]


def stack_for(board: Board, box: Ints, depth: int) -> Stack:
    cells = board.axes[:, CELLS]
    return Stack(
        np.zeros((depth, len(box)), np.int32),
        np.zeros((depth, len(board.leaves)), np.uint64),
        np.zeros(len(box), np.int32),
        np.zeros(len(board.tree_words) - 1, np.int32),
        np.zeros(len(board.leaves), np.uint64),
        np.zeros(len(board.leaves), np.uint64),
        np.zeros((cells.sum() + len(cells), 2), np.int32),
        np.cumsum([0, *(cells + 1)], dtype=np.int32),
        np.zeros((len(cells), 4), np.int64),
        np.zeros(cells.sum() + len(cells), np.int64),
        np.zeros(4, np.int64),
    )


@compiled
def search(board: Board, clauses: Ints, stack: Stack, top: int, nodes: int) -> tuple[int, int]:
    boxes, lives = stack.boxes, stack.lives
    if top == START:
        top = 0
        _copy(lives[0], board.leaves)
        for axis in range(len(board.axes)):
            if not narrow(board, boxes[0], lives[0], axis, stack.scratch):
                return EXHAUSTED, -1
    for _ in range(nodes):
        if top < 0:
            return EXHAUSTED, top
        stack.stats[0] += 1
        box, live = boxes[top], lives[top]
        unmet = propagate(board, clauses, box, live, stack.scratch)
        if unmet == CONFLICT:
            top -= 1
            continue
        lead = slack(board, live, live)
        if lead < 0:
            top -= 1
            continue
        _pick_best(board, stack, box, live)
        axis, cut = _choose(board, stack, box, live, lead)
        if axis == _HOPELESS:
            top -= 1
        elif axis == _NARROWED:
            continue
        elif axis == _NONE and unmet == ALL_HOLD:
            _common_box(board, stack, box)
            return (CERTAIN if slack(board, live, live) >= board.certain else POSSIBLE), top
        elif top + (
            2 if axis == _NONE or board.axes[axis, FLAGS] == ORDERED else board.axes[axis, CELLS]
        ) >= len(boxes):
            return FULL, top
        elif axis == _NONE:
            top = _split_clause(board, stack, top, clauses, unmet)
        elif board.axes[axis, FLAGS] == ORDERED:
            top = _split_ordered(board, stack, top, axis, cut)
        else:
            top = _split_unordered(board, stack, top, axis)
    return (PAUSED if top >= 0 else EXHAUSTED), top


@compiled
def _copy(target, source):
    for index in range(len(target)):
        target[index] = source[index]


@compiled
def _pick_best(board, stack, box, live):
    found, axes, spans = stack.found, board.axes, board.spans
    for axis in range(len(axes)):
        found[2 * axis], found[2 * axis + 1] = box[2 * axis], box[2 * axis + 1]
        stack.contests[axis, 2] = box[2 * axis + 1] == axes[axis, MISSING_CELL]
    stack.best_bits[:] = 0
    for tree in range(len(stack.best)):
        word = board.tree_words[tree]
        while True:
            while not live[word]:
                word += 1
            bit = 64 * word + np.int64(trailing_zeros(live[word]))
            flag = live[word] & (~live[word] + np.uint64(1))
            if not board.is_coarse or _fits(board, bit, box):
                break
            live[word] ^= flag
        stack.best[tree] = bit
        stack.best_bits[word] = flag
        for span in range(board.span_starts[bit], board.span_starts[bit + 1]):
            axis = np.uint32(spans[span, AXIS])
            found[2 * axis] = min(found[2 * axis], -spans[span, LOW])
            found[2 * axis + 1] = min(found[2 * axis + 1], spans[span, HIGH])
            stack.contests[axis, 2] &= spans[span, TAKES_MISSING]


@compiled
def _fits(board, bit, box):
    spans = board.spans
    for span in range(board.span_starts[bit], board.span_starts[bit + 1]):
        axis = spans[span, AXIS]
        low, high = -box[2 * axis], box[2 * axis + 1]
        if max(low, spans[span, LOW]) > min(high, spans[span, HIGH]) and not (
            spans[span, TAKES_MISSING] and high == board.axes[axis, MISSING_CELL]
        ):
            return False
    return True


@compiled
def _agrees(best_bits, mask):
    lost = np.uint64(0)
    for word in range(len(best_bits)):
        lost |= best_bits[word] & ~mask[word]
    return lost == 0


@compiled
def _cost(lead, whole):
    share = (lead + 1.0) / (whole + 1.0)
    return share * share * share * share


@compiled
def _choose(board, stack, box, live, lead):
    axes, masks, found, contests = board.axes, board.masks, stack.found, stack.contests
    chosen, cut, least, contested = _NONE, 0, np.inf, 0
    for axis in range(len(axes)):
        flags, first, offset = axes[axis, FLAGS], axes[axis, FIRST_MASK], stack.offsets[axis]
        contests[axis, 0] = 0
        if flags == ORDERED:
            if -found[2 * axis] > found[2 * axis + 1] and not contests[axis, 2]:
                if box[2 * axis + 1] == axes[axis, MISSING_CELL]:
                    return axis, box[2 * axis + 1] - 1
                contests[axis, 0] = 1
                contested += 1
            continue
        agreed = False
        for cell in range(axes[axis, CELLS]):
            if box[flags + cell] and _agrees(stack.best_bits, masks[first + cell]):
                agreed = True
                break
        if agreed:
            continue
        cost, left, dropped = 0.0, 0, False
        for cell in range(axes[axis, CELLS]):
            if box[flags + cell]:
                part = stack.slacks[offset + cell] = slack(board, live, masks[first + cell])
                if part < 0:
                    box[flags + cell], dropped = 0, True
                else:
                    cost += _cost(part, lead)
                    left += 1
        if left == 0:
            return _HOPELESS, 0
        if dropped:
            narrow(board, box, live, axis, stack.scratch)
            return _NARROWED, 0
        if cost < least:
            chosen, least = axis, cost
    if contested == 0:
        return chosen, cut
    _count_votes(board, stack)
    for _ in range(min(contested, _LOOKAHEAD)):
        axis = 0
        for other in range(len(axes)):
            if contests[other, 0] > contests[axis, 0]:
                axis = other
        contests[axis, 0] = 0
        at, first, shift = contests[axis, 1], axes[axis, FIRST_MASK], axes[axis, SHIFT]
        below = slack(board, live, masks[first + 3 * (at >> shift) + UP_TO])
        above = slack(board, live, masks[first + 3 * (at + 1 >> shift) + FROM])
        if below < 0 and above < 0:
            return _HOPELESS, 0
        if below < 0 or above < 0:
            if below < 0:
                box[2 * axis] = -(at + 1)
            else:
                box[2 * axis + 1] = at
            narrow(board, box, live, axis, stack.scratch)
            return _NARROWED, 0
        cost = _cost(below, lead) + _cost(above, lead)
        if cost < least:
            chosen, cut, least = axis, at, cost
    return chosen, cut


@compiled
def _count_votes(board, stack):
    found, contests, votes, spans = stack.found, stack.contests, stack.votes, board.spans
    for bit in stack.best:
        for span in range(board.span_starts[bit], board.span_starts[bit + 1]):
            axis = np.uint32(spans[span, AXIS])
            if contests[axis, 0]:
                if spans[span, HIGH] < -found[2 * axis]:
                    votes[stack.offsets[axis] + spans[span, HIGH], 0] += 1
                if spans[span, LOW] > found[2 * axis + 1]:
                    votes[stack.offsets[axis] + spans[span, LOW] - 1, 1] += 1
                    contests[axis, 3] += 1
    for axis in range(len(board.axes)):
        if contests[axis, 0]:
            lower, higher, most = 0, contests[axis, 3], 0
            contests[axis, 3] = 0
            for cell in range(found[2 * axis + 1], -found[2 * axis]):
                row = stack.offsets[axis] + cell
                lower += votes[row, 0]
                if lower * higher > most:
                    most, contests[axis, 1] = lower * higher, cell
                higher -= votes[row, 1]
                votes[row, 0] = votes[row, 1] = 0
            contests[axis, 0] = most


@compiled
def _common_box(board, stack, box):
    axes, found = board.axes, stack.found
    for axis in range(len(axes)):
        flags = axes[axis, FLAGS]
        if flags != ORDERED:
            for cell in range(axes[axis, CELLS]):
                mask = board.masks[axes[axis, FIRST_MASK] + cell]
                found[flags + cell] = box[flags + cell] and _agrees(stack.best_bits, mask)
        elif -found[2 * axis] > found[2 * axis + 1]:
            found[2 * axis], found[2 * axis + 1] = (
                -axes[axis, MISSING_CELL],
                axes[axis, MISSING_CELL],
            )


@compiled
def _duplicate(stack, top):
    _copy(stack.boxes[top + 1], stack.boxes[top])
    _copy(stack.lives[top + 1], stack.lives[top])


@compiled
def _split_ordered(board, stack, top, axis, cut):
    boxes, lives = stack.boxes, stack.lives
    first, shift = board.axes[axis, FIRST_MASK], board.axes[axis, SHIFT]
    below, above = top + 1, top
    if boxes[top, 2 * axis + 1] != board.axes[axis, MISSING_CELL]:
        lower = slack(board, lives[top], board.masks[first + 3 * (cut >> shift) + UP_TO])
        if lower < slack(board, lives[top], board.masks[first + 3 * (cut + 1 >> shift) + FROM]):
            below, above = above, below
    _duplicate(stack, top)
    boxes[below, 2 * axis + 1], boxes[above, 2 * axis] = cut, -(cut + 1)
    narrow(board, boxes[below], lives[below], axis, stack.scratch)
    narrow(board, boxes[above], lives[above], axis, stack.scratch)
    return top + 1


@compiled
def _split_unordered(board, stack, top, axis):
    flags, count, offset = board.axes[axis, FLAGS], board.axes[axis, CELLS], stack.offsets[axis]
    while True:
        box, worst, left = stack.boxes[top], -1, 0
        for cell in range(count):
            if box[flags + cell]:
                left += 1
                if worst < 0 or stack.slacks[offset + cell] < stack.slacks[offset + worst]:
                    worst = cell
        if left > 1:
            _duplicate(stack, top)
            stack.boxes[top + 1, flags + worst] = 0
        box[flags : flags + count] = 0
        box[flags + worst] = 1
        live, mask = stack.lives[top], board.masks[board.axes[axis, FIRST_MASK] + worst]
        for word in range(len(live)):
            live[word] &= mask[word]
        if left == 1:
            return top
        top += 1


@compiled
def _split_clause(board, stack, top, clauses, row):
    axis = clauses[row, run.AXIS]
    if board.axes[axis, FLAGS] == ORDERED:
        low = clauses[row, run.LOW]
        cut = low - 1 if low > -stack.boxes[top, 2 * axis] else clauses[row, run.HIGH]
        return _split_ordered(board, stack, top, axis, cut)
    _duplicate(stack, top)
    for node, inside in ((top, False), (top + 1, True)):
        keep(board, clauses, row, stack.boxes[node], inside)
        narrow(board, stack.boxes[node], stack.lives[node], axis, stack.scratch)
    return top + 1
