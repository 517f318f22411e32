"""Looking one step ahead on every contested axis: for a tighter bound, and to choose a split.

Whichever part of a split an instance lies in, some trees lose their best leaf. The losses on
different axes add up as long as no tree's loss is counted twice. So each split in turn lowers a
**cap** on the worth of the trees that it relies on, and later splits count only what is lost below
the caps. For any caps, and every instance in the box,

    slack  <=  sum over the trees of min(worth, cap)  +  excess,

where `excess` adds, for each split, the most by which one of its parts can exceed the lowered caps.
"""

from typing import Any

import numpy as np

from obx.prove.ensembles.boards import FIRST_MASK, FROM, UP_TO, Board, Words
from obx.prove.ensembles.compiling import compiled
from obx.prove.ensembles.contests import CELL, PAIRS, find_thresholds, is_contested
from obx.prove.ensembles.grid import CELLS, FLAGS, MISSING_CELL, ORDERED, Ints
from obx.prove.ensembles.nodes import best_worths, mask_row, narrow
from obx.prove.ensembles.stacks import Stack

AGREED, HOPELESS, NARROWED = -1, -2, -3

# The columns of `Stack.splits`, and of `Stack.parts`. A part of an unordered axis is a cell. An
# ordered axis has two parts, up to a cell and past it.
SPLIT_AXIS, FIRST_PART, END_PART, _BEST_SLACK = range(4)
PART_CELL, PART_SLACK, _CAPPED, _SUM = range(4)

_MOST_THRESHOLDS = 32


@compiled
def choose_split(board: Board, stack: Stack, box: Ints, live: Words, slack: int) -> int:
    """A row of `stack.splits`; or AGREED, HOPELESS, or NARROWED if it made the box smaller."""
    for axis in range(len(board.axes)):
        may_be_missing = box[2 * axis + 1] == board.axes[axis, MISSING_CELL]
        is_ordered = board.axes[axis, FLAGS] == ORDERED
        if is_ordered and may_be_missing and is_contested(board, stack, box, axis):
            # Thresholds mean little until the missing value is split off.
            stack.splits[0, SPLIT_AXIS], stack.splits[0, FIRST_PART] = axis, 0
            stack.parts[0, PART_CELL] = box[2 * axis + 1] - 1
            stack.parts[0, PART_SLACK] = stack.parts[1, PART_SLACK] = slack
            return 0
    count = _list_splits(board, stack, box, live)
    if count <= 0:
        return AGREED if count == 0 else HOPELESS
    _sort_splits(stack, count)
    for group in range(len(board.needed)):
        if not _cap(board, stack, count, group):
            return HOPELESS
    return _cheapest(board, stack, box, live, count, slack)


@compiled
def _list_splits(board: Board, stack: Stack, box: Ints, live: Words) -> int:
    """How many splits there are, or HOPELESS if no part of some split can win."""
    axes, contests, parts = board.axes, stack.contests, stack.parts
    count = part = thresholds = 0
    for axis in range(len(axes)):
        flags, contested, first = axes[axis, FLAGS], is_contested(board, stack, box, axis), part
        contests[axis, PAIRS] = contested and flags == ORDERED
        thresholds += contests[axis, PAIRS]
        if contested and flags != ORDERED:
            for cell in range(axes[axis, CELLS]):
                if box[flags + cell]:
                    mask = board.masks[axes[axis, FIRST_MASK] + cell]
                    parts[part, PART_CELL] = cell
                    parts[part, PART_SLACK] = best_worths(
                        board, live, mask, stack.part_worths[part]
                    )
                    part += 1
            if not _add_split(stack, count, axis, first, part):
                return HOPELESS
            count += 1
    if thresholds:
        find_thresholds(board, stack)
    for _ in range(min(thresholds, _MOST_THRESHOLDS)):
        axis = 0
        for other in range(len(axes)):
            axis = other if contests[other, PAIRS] > contests[axis, PAIRS] else axis
        contests[axis, PAIRS] = 0
        for side in range(2):
            mask = board.masks[
                mask_row(board, axis, contests[axis, CELL] + side, FROM if side else UP_TO)
            ]
            parts[part, PART_CELL] = contests[axis, CELL]
            parts[part, PART_SLACK] = best_worths(board, live, mask, stack.part_worths[part])
            part += 1
        if not _add_split(stack, count, axis, part - 2, part):
            return HOPELESS
        count += 1
    return count


@compiled
def _add_split(stack: Stack, row: int, axis: int, first: int, end: int) -> bool:
    best = -1
    for part in range(first, end):
        stack.parts[part, _CAPPED] = stack.parts[part, PART_SLACK]
        best = max(best, stack.parts[part, PART_SLACK])
    split = stack.splits[row]
    split[SPLIT_AXIS], split[FIRST_PART], split[END_PART], split[_BEST_SLACK] = (
        axis,
        first,
        end,
        best,
    )
    return best >= 0


@compiled
def _sort_splits(stack: Stack, count: int) -> None:
    """The split that is sure to lose most comes first."""
    splits = stack.splits
    for row in range(1, count):
        while row and splits[row, _BEST_SLACK] < splits[row - 1, _BEST_SLACK]:
            for column in range(splits.shape[1]):
                splits[row, column], splits[row - 1, column] = (
                    splits[row - 1, column],
                    splits[row, column],
                )
            row -= 1


@compiled
def _cap(board: Board, stack: Stack, count: int, group: int) -> bool:
    """Tighten each part's slack in one group; False if the group cannot be won."""
    start, stop = board.group_trees[group], board.group_trees[group + 1]
    caps, cuts, worths = stack.caps[start:stop], stack.cuts[start:stop], stack.part_worths
    excess = -board.needed[group]
    bound = _capped_sum(caps, caps) + excess
    for split in stack.splits[:count]:
        parts, most = range(split[FIRST_PART], split[END_PART]), -1
        for part in parts:
            stack.parts[part, _SUM] = _capped_sum(worths[part, start:stop], caps) + excess
            most = max(most, stack.parts[part, _SUM])
        if most < 0:
            return False
        if most == bound:
            continue
        # Each part needs only this share of its losses to lose as much as the best part does.
        cuts[:] = 0
        for part in parts:
            share, worth = (
                np.float32((bound - most) / (bound - stack.parts[part, _SUM])),
                worths[part, start:stop],
            )
            for tree in range(len(caps)):
                loss = np.float32(np.int32(caps[tree] - worth[tree]))
                cuts[tree] = max(cuts[tree], np.int32(share * loss))
        most = -(1 << 62)
        for part in parts:
            total, worth = 0, worths[part, start:stop]
            for tree in range(len(caps)):
                lowered: Any = np.int32(caps[tree] - cuts[tree])
                total += max(min(worth[tree], caps[tree]), lowered)
            most = max(most, total)
        for tree in range(len(caps)):
            caps[tree] -= cuts[tree]
        bound = most + excess
        excess = bound - _capped_sum(caps, caps)
    for split in stack.splits[:count]:
        for part in range(split[FIRST_PART], split[END_PART]):
            capped = _capped_sum(worths[part, start:stop], caps) + excess
            stack.parts[part, _CAPPED] = min(stack.parts[part, _CAPPED], capped)
    return True


@compiled
def _capped_sum(worths: Ints, caps: Ints) -> int:
    total = 0
    for tree in range(len(caps)):
        total += min(worths[tree], caps[tree])
    return total


@compiled
def _cheapest(board: Board, stack: Stack, box: Ints, live: Words, count: int, slack: int) -> int:
    """Drop every hopeless part; if there is none, the split that seems to leave least work."""
    chosen, least, narrowed = 0, np.inf, False
    for row in range(count):
        split = stack.splits[row]
        axis, work, dropped = split[SPLIT_AXIS], 0.0, False
        for part in range(split[FIRST_PART], split[END_PART]):
            cell = stack.parts[part, PART_CELL]
            if stack.parts[part, _CAPPED] >= 0:
                # The work below a node grows steeply with its slack.
                work += ((stack.parts[part, PART_SLACK] + 1) / (slack + 1)) ** 8
                continue
            dropped = True
            if board.axes[axis, FLAGS] != ORDERED:
                box[board.axes[axis, FLAGS] + cell] = 0
            elif part == split[FIRST_PART]:
                box[2 * axis] = -(cell + 1)
            else:
                box[2 * axis + 1] = cell
        if dropped and not narrow(board, box, live, axis, stack.scratch):
            return HOPELESS
        narrowed |= dropped
        if work < least:
            chosen, least = row, work
    return NARROWED if narrowed else chosen
