"""The memory of one search. It belongs to the caller, so that the search can pause and go on."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from obx.prove.ensembles.boards import Board, Words
from obx.prove.ensembles.grid import CELLS, FLAGS, ORDERED, Ints

Longs = NDArray[np.int64]

_FIRST_DEPTH = 64


class Stack(NamedTuple):
    # The nodes that are left: their boxes and their live leaves.
    boxes: Ints
    lives: Words
    # Each tree's best leaf at the current node, as a list and as a set, and their common box.
    best: Ints
    best_bits: Words
    common: Ints
    # For the ordered axes: where each one's cells start in `votes`, and how it is contested.
    offsets: Ints
    votes: Ints
    contests: Longs
    # The splits under consideration, their parts, and each tree's best worth in each part.
    splits: Longs
    parts: Longs
    part_worths: Ints
    # For each tree, the cap on its worth, and how much the next split lowers it.
    caps: Ints
    cuts: Ints
    scratch: Words

    def deeper(self) -> "Stack":
        return self._replace(boxes=np.tile(self.boxes, (2, 1)), lives=np.tile(self.lives, (2, 1)))


def stack_for(board: Board, box_size: int) -> Stack:
    cells, is_ordered = board.axes[:, CELLS], board.axes[:, FLAGS] == ORDERED
    trees, words = len(board.tree_words) - 1, len(board.leaves)
    parts = int(np.where(is_ordered, 2, cells).sum())
    return Stack(
        boxes=np.empty((_FIRST_DEPTH, box_size), np.int32),
        lives=np.empty((_FIRST_DEPTH, words), np.uint64),
        best=np.empty(trees, np.int32),
        best_bits=np.empty(words, np.uint64),
        common=np.empty(box_size, np.int32),
        offsets=(np.cumsum(cells) - cells).astype(np.int32),
        votes=np.zeros((cells.sum(), 2), np.int32),
        contests=np.zeros((len(cells), 4), np.int64),
        splits=np.empty((len(cells), 4), np.int64),
        parts=np.empty((parts, 4), np.int64),
        part_worths=np.empty((parts, trees), np.int32),
        caps=np.empty(trees, np.int32),
        cuts=np.empty(trees, np.int32),
        scratch=np.empty(words, np.uint64),
    )
