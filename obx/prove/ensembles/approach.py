"""Bringing a winning box back towards a point, axis by axis, in compiled code."""

import numpy as np
from numpy.typing import NDArray

from obx.prove.ensembles.boards import Board
from obx.prove.ensembles.grid import Ints
from obx.prove.ensembles.nodes import compiled
from obx.prove.ensembles.search import CERTAIN, START, Stack, search


@compiled
def approach(
    board: Board,
    clauses: Ints,
    stack: Stack,
    everything: Ints,
    point: Ints,
    entries: NDArray[np.int64],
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
        for entry in range(len(root)):
            root[entry] = everything[entry]
        for axis in range(len(entries)):
            if axis == tried or _takes_in(box, point, entries[axis]):
                for entry in range(entries[axis, 0], entries[axis, 1]):
                    root[entry] = point[entry]
        if search(board, clauses, stack, np.int64(START), nodes)[0] == CERTAIN:
            for entry in range(len(box)):
                box[entry] = stack.found[entry]


@compiled
def _takes_in(box: Ints, point: Ints, span: NDArray[np.int64]) -> bool:
    for entry in range(span[0], span[1]):  # noqa: SIM110 - numba compiles no generators here
        if box[entry] < point[entry]:
            return False
    return True
