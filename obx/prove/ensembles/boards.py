"""An ensemble laid out for one race.

Each pair of the race is a **group** of trees whose leaves are worth the winner's score less the
loser's, as integers rounded up. A tree's leaves are sorted by worth and get a bit each, so its
best leaf in a box is its lowest live bit.
"""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from obx.models.forms import LEAF, Ensemble, Floats, Indices
from obx.prove.ensembles.compiling import compiled_allocating
from obx.prove.ensembles.grid import CELLS, FLAGS, MISSING_CELL, NO_CELL, ORDERED, Grid, Ints
from obx.prove.goals import Race

Words = NDArray[np.uint64]

# The columns that `Board.axes` adds to `Grid.axes`. An unordered axis has a mask for each cell.
# An ordered one has three for every 2**SHIFT cells; see the offsets below.
FIRST_MASK, SHIFT = 3, 4
UP_TO, FROM, FROM_OR_MISSING = range(3)

# The columns of `Board.spans`: what a leaf needs of an ordered axis.
AXIS, LOW, HIGH, TAKES_MISSING = range(4)

# Past this, ordered axes get masks for only some cells, and the search checks the rest by hand.
MASK_BYTES = 1 << 27


class Board(NamedTuple):
    axes: Ints
    masks: Words
    leaves: Words
    tree_words: Ints
    group_trees: Ints
    needed: NDArray[np.int64]
    worth: Ints
    span_starts: Ints
    spans: Ints
    # A box that beats `needed` by this much wins whatever the rounding.
    certain: int
    is_coarse: bool


def board_of(ensemble: Ensemble, grid: Grid, race: Race) -> Board:
    parents, trees = _ancestry(ensemble.roots, ensemble.test, ensemble.left, ensemble.right)
    leaves = np.flatnonzero((ensemble.test == LEAF) & (trees >= 0))
    scores = np.asarray(ensemble.scores[leaves], dtype=np.float64)
    # A power of two, so that scaling itself is exact.
    scale = 2.0 ** (28 - math.frexp(max(float(np.abs(scores).max()), 1e-30))[1])

    # Where only some leaves can round, it is they that carry the tolerance.
    doubt: Floats = np.zeros(len(leaves))
    tolerance = ensemble.tolerance
    if ensemble.exact is not None:
        doubt, tolerance = ~ensemble.exact[leaves] * (math.ceil(tolerance * scale) + 1.0), 0.0

    nodes, worth, sizes, group_trees, needed = [], [], [], [0], []
    for winner, loser in race:
        lead = np.ceil(scores[:, winner] * scale) - np.floor(scores[:, loser] * scale) + doubt
        matters = np.isin(trees[leaves], trees[leaves[lead != 0]])
        order = np.lexsort((-lead[matters], trees[leaves[matters]]))
        nodes.append(leaves[matters][order])
        worth.append(lead[matters][order])
        sizes.append(np.unique(trees[nodes[-1]], return_counts=True)[1])
        group_trees.append(group_trees[-1] + len(sizes[-1]))
        needed.append(_needed(ensemble.base, winner, loser, tolerance, scale))

    counts = np.concatenate(sizes)
    tree_words = np.cumsum([0, *((counts + 63) // 64)], dtype=np.int32)
    first_leaves = np.cumsum(counts) - counts
    bits = np.arange(counts.sum()) + np.repeat(
        64 * tree_words[:-1].astype(int) - first_leaves, counts
    )
    node_at = np.full(64 * int(tree_words[-1]), -1, dtype=np.int64)
    node_at[bits] = np.concatenate(nodes)
    worth_at = np.zeros(len(node_at), dtype=np.int32)
    worth_at[bits] = np.concatenate(worth)

    axes, mask_count = _mask_layout(grid, int(tree_words[-1]))
    masks = np.zeros((mask_count, int(tree_words[-1])), dtype=np.uint64)
    tests = (grid.test_axes, grid.test_starts, grid.test_edges)
    paths = (parents, ensemble.test.astype(np.int64), ensemble.left.astype(np.int64))
    live, span_starts, spans = _fill_masks(masks, axes, node_at, *paths, *tests)
    slop = (2 + doubt.max()) * len(ensemble.roots) + 4 + 2 * ensemble.tolerance * scale
    return Board(
        axes,
        masks,
        live,
        tree_words,
        np.array(group_trees, dtype=np.int32),
        np.array(needed, dtype=np.int64),
        worth_at,
        span_starts,
        spans,
        int(min(slop, 2**62)),
        bool(axes[:, SHIFT].any()),
    )


def _needed(base: Floats, winner: int, loser: int, tolerance: float, scale: float) -> int:
    """The least total worth with which the winner may beat the loser."""

    behind = Fraction(float(base[loser])) - Fraction(float(base[winner]))
    total = (behind - Fraction(tolerance)) * Fraction(scale)
    loses_ties = tolerance == 0 and winner > loser
    return max(-(2**61), min(2**61, math.floor(total) + 1 if loses_ties else math.ceil(total)))


def _mask_layout(grid: Grid, words: int) -> tuple[Ints, int]:
    cells, is_ordered = grid.axes[:, CELLS], grid.axes[:, FLAGS] == ORDERED
    most = max(cells, default=1)
    while most > 16 and 24 * words * np.minimum(cells[is_ordered], most).sum() > MASK_BYTES:
        most //= 2
    shifts = np.where(is_ordered, np.ceil(np.log2(np.maximum(cells / most, 1))), 0).astype(int)
    counts = np.where(is_ordered, 3 * ((cells - 1 >> shifts) + 1), cells)
    firsts = np.cumsum(counts) - counts
    return np.column_stack([grid.axes, firsts, shifts]).astype(np.int32), int(counts.sum())


def _ancestry(
    roots: Indices, test: Indices, left: Indices, right: Indices
) -> tuple[Indices, Indices]:
    """Each node's parent (-1 at a root) and tree (-1 where no root leads to it)."""
    parents, trees = np.full(len(test), -1), np.full(len(test), -1)
    trees[roots] = np.arange(len(roots))
    level = np.asarray(roots)
    while (level := level[test[level] != LEAF]).size:
        children = np.concatenate([left[level], right[level]])
        parents[children] = np.tile(level, 2)
        trees[children] = trees[parents[children]]
        level = children
    return parents, trees


@compiled_allocating
def _fill_masks(
    masks: Words,
    axes: Ints,
    node_at: Indices,
    parents: Indices,
    test: Indices,
    left: Indices,
    test_axes: Ints,
    test_starts: Ints,
    test_edges: Ints,
) -> tuple[Words, Ints, Ints]:
    """Fill the masks; give the leaves that some instance reaches, and their spans."""
    live = np.zeros(masks.shape[1], dtype=np.uint64)
    span_starts = np.zeros(len(node_at) + 1, dtype=np.int32)
    spans = np.empty((len(node_at), 4), dtype=np.int32)
    # Until the end, a mask holds the leaves that start to be ruled out there.
    for bit in range(len(node_at)):
        first = end = span_starts[bit]
        node, word, flag = node_at[bit], bit >> 6, np.uint64(1) << np.uint64(bit & 63)
        reachable = node >= 0
        while node >= 0 and parents[node] >= 0:
            goes_left, node = left[parents[node]] == node, parents[node]
            axis = test_axes[test[node]]
            edges = test_edges[test_starts[test[node]] : test_starts[test[node] + 1]]
            if axes[axis, FLAGS] != ORDERED:
                for cell in range(axes[axis, CELLS]):
                    if _among(edges, cell) != goes_left:
                        masks[axes[axis, FIRST_MASK] + cell, word] |= flag
                continue
            span = first
            while span < end and spans[span, AXIS] != axis:
                span += 1
            if span == end:
                if end == len(spans):
                    spans = np.concatenate((spans, spans))
                spans[span, AXIS], spans[span, LOW], spans[span, HIGH] = axis, 0, axes[axis, CELLS]
                spans[span, TAKES_MISSING] = axes[axis, MISSING_CELL] != NO_CELL
                end += 1
            _tighten(spans[span], axes[axis], edges, goes_left)
        for span in range(first, end):
            reachable &= _rule_out(masks[:, word], flag, spans[span], axes[spans[span, AXIS]])
        span_starts[bit + 1] = end
        if reachable:
            live[word] |= flag
    _spread(masks, axes)
    return live, span_starts, spans[: span_starts[-1]].copy()


@compiled_allocating
def _among(edges: Ints, cell: int) -> bool:
    inside = False
    for edge in edges:
        if edge > cell:
            break
        inside = not inside
    return inside


@compiled_allocating
def _tighten(span: Ints, axis: Ints, edges: Ints, goes_left: bool) -> None:
    """Add one side of a threshold to a span."""
    present = axis[CELLS] - (axis[MISSING_CELL] != NO_CELL)
    threshold = present
    for edge in edges:
        if 0 < edge < present:
            threshold = edge
    if _among(edges, 0) == goes_left:
        span[HIGH] = min(span[HIGH], threshold - 1)
    else:
        span[LOW], span[HIGH] = max(span[LOW], threshold), min(span[HIGH], present - 1)
    if _among(edges, present) != goes_left:
        span[TAKES_MISSING] = 0


@compiled_allocating
def _rule_out(column: Words, flag: np.uint64, span: Ints, axis: Ints) -> bool:
    """Mark the nearest masks that exclude a leaf's span; False if the span is empty."""
    first, shift = axis[FIRST_MASK], axis[SHIFT]
    last = axis[CELLS] - 1 >> shift
    if span[LOW] > span[HIGH]:
        span[LOW], span[HIGH] = axis[CELLS], -1
    below = last if span[HIGH] < 0 else (span[LOW] >> shift) - 1
    above = (span[HIGH] >> shift) + 1
    if below >= 0:
        column[first + 3 * below + UP_TO] |= flag
    if above <= last:
        column[first + 3 * above + FROM] |= flag
        if not span[TAKES_MISSING]:
            column[first + 3 * above + FROM_OR_MISSING] |= flag
    return span[HIGH] >= 0 or span[TAKES_MISSING] != 0


@compiled_allocating
def _spread(masks: Words, axes: Ints) -> None:
    """Carry exclusions along the ordered axes, and turn them into what is allowed."""
    for axis in axes:
        if axis[FLAGS] == ORDERED:
            first, last = axis[FIRST_MASK], axis[CELLS] - 1 >> axis[SHIFT]
            for step in range(last):
                rising, falling = first + 3 * step, first + 3 * (last - step)
                for word in range(masks.shape[1]):
                    masks[falling - 3 + UP_TO, word] |= masks[falling + UP_TO, word]
                    for kind in (FROM, FROM_OR_MISSING):
                        masks[rising + 3 + kind, word] |= masks[rising + kind, word]
    for row in range(masks.shape[0]):
        for word in range(masks.shape[1]):
            masks[row, word] = ~masks[row, word]
