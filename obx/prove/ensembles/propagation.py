"""Compiled unit propagation: what the clauses force on a box."""

from obx.prove.ensembles import clauses as run
from obx.prove.ensembles.boards import Board, Words
from obx.prove.ensembles.compiling import compiled
from obx.prove.ensembles.grid import CELLS, FLAGS, ORDERED, Ints
from obx.prove.ensembles.nodes import narrow

CONFLICT, ALL_HOLD = -2, -1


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
