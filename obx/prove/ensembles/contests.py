"""Where the trees' best leaves disagree, and at which thresholds most."""

import numpy as np

from obx.prove.ensembles.boards import AXIS, FIRST_MASK, HIGH, LOW, TAKES_MISSING, Board, Words
from obx.prove.ensembles.compiling import compiled, trailing_zeros
from obx.prove.ensembles.grid import CELLS, FLAGS, MISSING_CELL, ORDERED, Ints
from obx.prove.ensembles.stacks import Stack

# The columns of `Stack.contests`: how many pairs of best leaves the threshold separates (zero
# where they agree), that threshold's cell, whether all take the missing value, and a counter.
PAIRS, CELL, ALL_TAKE_MISSING, _HIGHER = range(4)


@compiled
def pick_best(board: Board, stack: Stack, box: Ints, live: Words) -> None:
    """Fill in each tree's best leaf, and their common part of every ordered axis."""
    common, spans = stack.common, board.spans
    for axis in range(len(board.axes)):
        common[2 * axis], common[2 * axis + 1] = box[2 * axis], box[2 * axis + 1]
        stack.contests[axis, ALL_TAKE_MISSING] = box[2 * axis + 1] == board.axes[axis, MISSING_CELL]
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
        stack.best[tree], stack.best_bits[word] = bit, flag
        for span in range(board.span_starts[bit], board.span_starts[bit + 1]):
            at = np.uint32(spans[span, AXIS])
            common[2 * at] = min(common[2 * at], -spans[span, LOW])
            common[2 * at + 1] = min(common[2 * at + 1], spans[span, HIGH])
            stack.contests[at, ALL_TAKE_MISSING] &= spans[span, TAKES_MISSING]


@compiled
def _fits(board: Board, bit: int, box: Ints) -> bool:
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
def is_contested(board: Board, stack: Stack, box: Ints, axis: int) -> bool:
    flags = board.axes[axis, FLAGS]
    if flags == ORDERED:
        is_empty = -stack.common[2 * axis] > stack.common[2 * axis + 1]
        return is_empty and not stack.contests[axis, ALL_TAKE_MISSING]
    for cell in range(board.axes[axis, CELLS]):
        if box[flags + cell] and _suits_all(board, stack, axis, cell):
            return False
    return True


@compiled
def _suits_all(board: Board, stack: Stack, axis: int, cell: int) -> bool:
    mask, lost = board.masks[board.axes[axis, FIRST_MASK] + cell], np.uint64(0)
    for word in range(len(mask)):
        lost |= stack.best_bits[word] & ~mask[word]
    return lost == 0


@compiled
def find_thresholds(board: Board, stack: Stack) -> None:
    """On each axis that is marked in PAIRS, the threshold that separates most best leaves."""
    common, contests, votes, spans = stack.common, stack.contests, stack.votes, board.spans
    for bit in stack.best:
        for span in range(board.span_starts[bit], board.span_starts[bit + 1]):
            at = np.uint32(spans[span, AXIS])
            if contests[at, PAIRS]:
                if spans[span, HIGH] < -common[2 * at]:
                    votes[stack.offsets[at] + spans[span, HIGH], 0] += 1
                if spans[span, LOW] > common[2 * at + 1]:
                    votes[stack.offsets[at] + spans[span, LOW] - 1, 1] += 1
                    contests[at, _HIGHER] += 1
    for axis in range(len(board.axes)):
        if contests[axis, PAIRS]:
            lower, higher, most = 0, contests[axis, _HIGHER], 0
            for cell in range(common[2 * axis + 1], -common[2 * axis]):
                row = stack.offsets[axis] + cell
                lower += votes[row, 0]
                if lower * higher > most:
                    most, contests[axis, CELL] = lower * higher, cell
                higher -= votes[row, 1]
                votes[row, 0] = votes[row, 1] = 0
            contests[axis, PAIRS], contests[axis, _HIGHER] = most, 0


@compiled
def finish_common(board: Board, stack: Stack, box: Ints) -> None:
    """With no axis contested, make `common` the box in which every best leaf is reached."""
    axes, common = board.axes, stack.common
    for axis in range(len(axes)):
        flags, missing = axes[axis, FLAGS], axes[axis, MISSING_CELL]
        if flags != ORDERED:
            for cell in range(axes[axis, CELLS]):
                common[flags + cell] = box[flags + cell] and _suits_all(board, stack, axis, cell)
        elif -common[2 * axis] > common[2 * axis + 1]:
            common[2 * axis], common[2 * axis + 1] = -missing, missing
