"""Trees as the libraries store them, and their translation to tests on attributes."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from obx.base.errors import LimitError, ModelError
from obx.models.forms import LEAF, Ensemble, Floats, Indices, Link
from obx.models.pipeline.columns import TracedColumn, is_nan
from obx.space.space import Space
from obx.space.valuesets import ValueSet

MAX_TREES = 100_000
MAX_NODES = 10_000_000
MAX_SCORES = 100_000_000

# A column's index, and the highest value of each of its bins but the last.
BinnedColumn = tuple[int, Floats]


@dataclass(frozen=True)
class Nodes:
    """The nodes of a tree, the root first. At a leaf, `left` is `LEAF`.

    A value goes left if it is at most `threshold`, or, where `codes` holds a set and not None, if
    it is in that set. NaN follows `nan_left`. `value` has one row a node.
    """

    left: NDArray[Any]
    right: NDArray[Any]
    column: NDArray[Any]
    threshold: NDArray[Any]
    nan_left: NDArray[Any]
    codes: NDArray[Any]
    value: NDArray[Any]


@dataclass(frozen=True)
class Scoring:
    """How leaves are scored and a class is picked. `Ensemble` describes these fields."""

    scores: Floats
    base: Floats
    tolerance: float
    decide: Callable[[Indices], Indices]
    exact: NDArray[np.bool_] | None = None
    graded: Floats | None = None
    graded_base: Floats | None = None
    unit: float = 1.0
    link: Link = "leads"


@dataclass(frozen=True)
class Forest:
    """Trees that have been checked, in one set of arrays. Nodes that no path reaches are left out,
    and a parent comes before its children."""

    nodes: Nodes
    roots: Indices

    @staticmethod
    def of(trees: Sequence[Nodes], width: int, classes: int) -> "Forest":
        sizes = [len(tree.left) for tree in trees]
        check_size(len(trees), sum(sizes), classes)
        names = [field.name for field in fields(Nodes)]
        if not trees or not all(sizes):
            raise ModelError("the model has no trees, or a tree without nodes")
        if any(len(getattr(tree, name)) != len(tree.left) for tree in trees for name in names):
            raise damaged("a tree's arrays differ in length")
        joined = {name: np.concatenate([getattr(tree, name) for tree in trees]) for name in names}
        starts = np.cumsum([0, *sizes[:-1]])
        # For each node, where its tree starts and ends.
        offsets = np.repeat(starts, sizes)
        ends = np.repeat(starts + sizes, sizes)
        is_split = joined["left"] != LEAF
        for side in ("left", "right"):
            child = joined[side].astype(np.int64) + offsets
            if (is_split & ((child < offsets) | (child >= ends))).any():
                raise damaged("a node's child lies outside its tree")
            joined[side] = np.where(is_split, child, LEAF)
        order = _reachable(starts, joined["left"], joined["right"])
        order = order[np.argsort(offsets[order], kind="stable")]
        # The extra last entry is what the index LEAF finds, so a leaf keeps LEAF for its children.
        renumbered = np.full(len(offsets) + 1, LEAF)
        renumbered[order] = np.arange(len(order))
        kept = {name: array[order] for name, array in joined.items()}
        for side in ("left", "right"):
            kept[side] = renumbered[kept[side]]
        nodes = Nodes(**kept)
        _check_contents(nodes, width)
        return Forest(nodes, renumbered[starts])

    @property
    def is_leaf(self) -> NDArray[np.bool_]:
        return self.nodes.left == LEAF

    def ensemble(
        self,
        space: Space,
        columns: Sequence[TracedColumn],
        scoring: Scoring,
        least_code: float = 0.0,
    ) -> Ensemble:
        """The trees with their splits on columns turned into tests on attributes.

        At a split by category, a number from `least_code` up is truncated to a category's code,
        and a lower number is in no category.
        """
        nodes = self.nodes
        test_numbers: dict[tuple[int, ValueSet], int] = {}
        test = np.full(len(nodes.left), LEAF, dtype=np.int64)
        # All splits of one kind on one column are translated at once.
        groups = 2 * nodes.column.astype(np.int64) + is_coded(nodes.codes)
        for group, at in _grouped(np.flatnonzero(~self.is_leaf), groups):
            index, is_by_code = divmod(group, 2)
            column = columns[index].saturated()
            criteria = nodes.codes[at] if is_by_code else nodes.threshold[at].tolist()
            splits = list(zip(criteria, nodes.nan_left[at].tolist(), strict=True))
            distinct = list(dict.fromkeys(splits))
            if is_by_code:
                going_left = _left_by_code(column, distinct, least_code)
            else:
                going_left = _left_by_threshold(column, distinct)
            test_of = {}
            for split, keys in zip(distinct, going_left, strict=True):
                tested = column.source.position, keys
                test_of[split] = test_numbers.setdefault(tested, len(test_numbers))
            test[at] = [test_of[split] for split in splits]
        return Ensemble(
            space=space,
            roots=self.roots,
            test=test,
            left=nodes.left,
            right=nodes.right,
            tests=tuple(test_numbers),
            **vars(scoring),
        )


def constant_tree(value: Any) -> Nodes:
    return Nodes(
        left=np.array([LEAF]),
        right=np.array([LEAF]),
        column=np.zeros(1, np.int64),
        threshold=np.zeros(1),
        nan_left=np.zeros(1, bool),
        codes=no_codes(1),
        value=np.array([value], np.float64),
    )


def lookup_tree(binned: Sequence[BinnedColumn], table: Floats) -> Nodes:
    """A tree that looks up a table by the bins of some columns, of which the first is for NaN. It
    halves the table until each part has one value."""
    # A node's box is a start and a stop among the bins of each column. The list grows in the loop.
    boxes = [[(0, len(highest) + 2) for _, highest in binned]]
    rows = []
    for box in boxes:
        part = table[tuple(slice(*span) for span in box)].reshape(-1, table.shape[-1])
        if (part == part[0]).all():
            rows.append((LEAF, LEAF, 0, 0.0, False, part[0]))
            continue
        widths = [stop - start for start, stop in box]
        widest = widths.index(max(widths))
        column, highest = binned[widest]
        start, stop = box[widest]
        middle = (start + stop) // 2
        # Bins below `middle` go left. Bin 0 has only NaN, so `highest` starts with bin 1.
        cut = highest[middle - 2] if middle > 1 else -math.inf
        rows.append((len(boxes), len(boxes) + 1, column, cut, True, part[0]))
        for half in (start, middle), (middle, stop):
            boxes.append([*box[:widest], half, *box[widest + 1 :]])
    left, right, columns, cuts, nan_left, values = map(np.array, zip(*rows, strict=True))
    return Nodes(left, right, columns, cuts, nan_left, no_codes(len(rows)), values)


def no_codes(count: int) -> NDArray[Any]:
    return np.full(count, None, dtype=object)


def is_coded(codes: Any) -> NDArray[np.bool_]:
    return codes != np.array(None)


def bits_of(words: Any) -> frozenset[int]:
    """The members of a bit set that is stored in 32-bit words."""
    bits = np.unpackbits(np.array(words, dtype="<u4").view(np.uint8), bitorder="little")
    return frozenset(np.flatnonzero(bits).tolist())


def damaged(cause: str) -> ModelError:
    return ModelError(f"the model is damaged: {cause}")


def check_size(trees: int, nodes: int, classes: int) -> None:
    for count, limit, what in (
        (trees, MAX_TREES, "trees"),
        (nodes, MAX_NODES, "nodes"),
        (nodes * classes, MAX_SCORES, "nodes times classes"),
    ):
        if count > limit:
            raise LimitError(f"the model has {count:,} {what}; the limit is {limit:,}")


def _reachable(roots: Indices, left: Indices, right: Indices) -> Indices:
    """The nodes level by level, each of which must be reached once only."""
    seen = np.zeros(len(left), dtype=bool)
    levels, level = [], roots
    while level.size:
        if seen[level].any() or np.unique(level).size < level.size:
            raise damaged("a tree's nodes form a cycle, or share a child")
        seen[level] = True
        levels.append(level)
        parents = level[left[level] != LEAF]
        level = np.column_stack([left[parents], right[parents]]).ravel()
    return np.concatenate(levels)


def _check_contents(nodes: Nodes, width: int) -> None:
    splits = nodes.left != LEAF
    if ((nodes.column[splits] < 0) | (nodes.column[splits] >= width)).any():
        raise damaged("a node tests a column that the model does not have")
    if np.isnan(nodes.threshold[splits]).any() or not np.isfinite(nodes.value[~splits]).all():
        raise damaged("a threshold or a leaf's value is not a number")


def _grouped(indices: Indices, keys: Indices) -> Iterator[tuple[int, Indices]]:
    """Each distinct value of `keys[indices]`, with the indices that have it."""
    indices = indices[np.argsort(keys[indices], kind="stable")]
    distinct, starts = np.unique(keys[indices], return_index=True)
    return zip(distinct.tolist(), np.split(indices, starts)[1:], strict=True)


def _left_by_threshold(
    column: TracedColumn, splits: Sequence[tuple[float, bool]]
) -> Iterator[ValueSet]:
    """The attribute's values that go left at each split. A split is a threshold and `nan_left`."""
    ramps = column.at_most(np.array([threshold for threshold, _ in splits]))
    for ramp, (threshold, nan_left) in zip(ramps, splits, strict=True):
        spans = [
            span
            for keys, value in column.levels
            if value <= threshold or (nan_left and is_nan(value))
            for span in keys.spans()
        ]
        yield ValueSet.covering([*spans, *ramp.spans()]) if spans else ramp


def _left_by_code(
    column: TracedColumn, splits: Sequence[tuple[frozenset[int], bool]], least_code: float
) -> Iterator[ValueSet]:
    """The attribute's values that go left at each split. A split is some codes and `nan_left`."""
    named = sorted(frozenset().union(*(codes for codes, _ in splits)))
    # The numbers that are truncated to each code. For 0, they may start below zero.
    truncated = [(code or least_code, math.nextafter(code + 1, 0)) for code in named]
    spans: dict[int | None, list[tuple[int, int]]] = defaultdict(list)
    for keys, value in column.flattened(truncated, named).levels:
        if is_nan(value):
            spans[None] += keys.spans()
        elif least_code <= value < math.inf:
            spans[int(value)] += keys.spans()
    for codes, nan_left in splits:
        going = [*codes, None] if nan_left else codes
        yield ValueSet.covering(span for code in going for span in spans[code])
