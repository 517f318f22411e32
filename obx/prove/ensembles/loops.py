"""Whole loops of small searches, kept in compiled code: a call from Python costs more than one."""

from obx.prove.ensembles.boards import Board
from obx.prove.ensembles.compiling import compiled
from obx.prove.ensembles.grid import Ints
from obx.prove.ensembles.nodes import copy
from obx.prove.ensembles.search import CERTAIN, EXHAUSTED, START, search
from obx.prove.ensembles.stacks import Longs, Stack


@compiled
def drop_boxes(board: Board, stack: Stack, boxes: Ints, kept: Ints, start: int, nodes: int) -> int:
    """From `start` on, unmark each box in `kept` without which the race is still lost. Gives the
    index of the first that so many nodes do not settle, or else the number of boxes."""
    root, no_clauses = stack.boxes[0], boxes[:0]
    for index in range(start, len(boxes)):
        copy(root, boxes[0])
        for other in range(1, len(boxes)):
            if kept[other] and other != index:
                box = boxes[other]
                for entry in range(len(root)):
                    root[entry] = min(root[entry], box[entry])
        outcome, _ = search(board, no_clauses, stack, START, nodes)
        if outcome != EXHAUSTED and outcome != CERTAIN:
            return index
        kept[index] = outcome == CERTAIN
    return len(boxes)


@compiled
def approach(
    board: Board,
    clauses: Ints,
    stack: Stack,
    everything: Ints,
    point: Ints,
    entries: Longs,
    box: Ints,
    nodes: int,
) -> None:
    """Replace `box` by boxes that surely win and take in `point` on ever more axes.

    Each row of `entries` is the start and stop of an axis to try. A search that needs more than
    `nodes` is given up, which leaves the box farther than it might be, but still right.
    """
    for tried in range(len(entries)):
        if _takes_in(box, point, entries[tried]):
            continue
        root = stack.boxes[0]
        copy(root, everything)
        for axis in range(len(entries)):
            if axis == tried or _takes_in(box, point, entries[axis]):
                for entry in range(entries[axis, 0], entries[axis, 1]):
                    root[entry] = point[entry]
        if search(board, clauses, stack, START, nodes)[0] == CERTAIN:
            copy(box, stack.common)


@compiled
def _takes_in(box: Ints, point: Ints, span: Longs) -> bool:
    for entry in range(span[0], span[1]):  # noqa: SIM110 - numba compiles no generators here
        if box[entry] < point[entry]:
            return False
    return True
