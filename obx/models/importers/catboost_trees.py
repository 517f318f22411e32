"""CatBoost's symmetric trees as plain ones. Which way a category goes is asked of CatBoost.

All nodes of one depth make the same split, and a leaf's number has a bit for each. A split on a
target statistic may depend on several categories, and on the sides of some numbers' borders. It is
a table over those, and is spelt out as tests of one column at a time.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from obx.base.errors import UnsupportedModelError
from obx.models.forms import LEAF, Floats
from obx.models.importers.learner import library, require_known
from obx.models.importers.trees import Nodes, no_codes
from obx.models.model import WITHOUT_PROOFS
from obx.models.pipeline.columns import TracedColumn, TracedTable
from obx.models.pipeline.lookups import samples_of
from obx.models.pipeline.operations import TO_FLOAT32

MAX_CATBOOST_NODES = 2_000_000
MAX_CATBOOST_COMBINATIONS = 100_000


class _Factor(NamedTuple):
    """What a split may depend on: the level of a categorical column, or else whether a number is
    above a `border`. NaN is not, if `nan_fails`."""

    column: int
    border: float | None = None
    nan_fails: bool = True


@dataclass(frozen=True, eq=False)
class _Split:
    """`passes` has an axis for each of the `factors`."""

    factors: tuple[_Factor, ...]
    passes: NDArray[np.bool_]


# A test sends left the values up to its factor's border, or else the levels that it lists.
_Test = tuple[_Factor, frozenset[int] | None]
# The outcomes that are still possible, for each factor that has been tested.
_Known = Mapping[_Factor, tuple[int, ...]]


def symmetric_trees(
    model: Any, document: Any, table: TracedTable, leaves_by_tree: Sequence[Floats]
) -> tuple[list[TracedColumn], list[Nodes]]:
    """The trees, and the columns that they split. Each different test has a column of its own."""
    categorical = {index: table.columns[index] for index in model.get_cat_feature_indices()}
    reader = _SplitReader(model, document["features_info"], categorical, len(table.columns))
    trees, room = [], MAX_CATBOOST_NODES
    column_of: dict[_Test, int] = {}
    for number, leaves in enumerate(leaves_by_tree):
        written = document["oblivious_trees"][number]["splits"] or ()
        splits = [reader.split(own, number, bit) for bit, own in enumerate(written)]
        trees.append(_plain_tree(splits, leaves, room, column_of))
        # Only the nodes that spelling out adds count against the limit.
        room -= max(0, len(trees[-1].left) - (2 * len(leaves) - 1))
    return [_tested_column(table, test) for test in column_of], trees


def _tested_column(table: TracedTable, test: _Test) -> TracedColumn:
    """A test of categories makes a column of 0 and 1."""
    factor, going_left = test
    column = table.columns[factor.column]
    if going_left is None:
        return column.then(TO_FLOAT32)
    levels = enumerate(column.levels)
    return column.encoded((keys, float(index not in going_left)) for index, (keys, _) in levels)


class _SplitReader:
    def __init__(
        self, model: Any, features: Any, categorical: Mapping[int, TracedColumn], width: int
    ) -> None:
        self._model, self._categorical = model, categorical
        self._samples = samples_of(categorical, width).to_numpy(object)
        self._floats = {own["feature_index"]: own for own in features.get("float_features", ())}
        coded = features.get("categorical_features", ())
        self._coded = {own["feature_index"]: own["flat_feature_index"] for own in coded}
        # Target statistics have the last split indices, one for each of their borders.
        before = sum(len(own.get("borders") or ()) for own in self._floats.values())
        before += sum(len(own.get("values") or ()) for own in coded)
        statistics = [own for own in features.get("ctrs", ()) for _ in own["borders"]]
        self._statistics = dict(enumerate(statistics, before))
        self._known: dict[int, _Split] = {}
        self._pool = cache(self._every_combination)

    def split(self, written: Mapping[str, Any], tree: int, bit: int) -> _Split:
        """The split that gives this bit of a tree's leaves."""
        index = written["split_index"]
        if index not in self._known:
            factors = tuple(dict.fromkeys(map(self._factor, self._elements(written))))
            if written["split_type"] == "FloatFeature":
                passes = np.array([False, True])
            else:
                reached = self._model.calc_leaf_indexes(self._pool(factors), tree, tree + 1, 1)
                passes = (reached >> bit & 1).astype(bool).reshape(self._shape(factors))
            self._known[index] = _Split(factors, passes)
        return self._known[index]

    def _elements(self, written: Mapping[str, Any]) -> Sequence[Mapping[str, Any]]:
        require_known(
            [written["split_type"]], "FloatFeature OneHotFeature OnlineCtr", "a CatBoost tree"
        )
        if written["split_type"] != "OnlineCtr":
            return [written]
        elements = self._statistics[written["split_index"]]["elements"]
        kinds = (element["combination_element"] for element in elements)
        require_known(kinds, "cat_feature_value cat_feature_exact_value float_feature", "CatBoost")
        return elements

    def _factor(self, element: Mapping[str, Any]) -> _Factor:
        if "cat_feature_index" in element:
            return _Factor(self._coded[element["cat_feature_index"]])
        feature = self._floats[element["float_feature_index"]]
        nan_fails = feature["nan_value_treatment"] != "AsTrue"
        return _Factor(
            feature["flat_feature_index"], float(np.float32(element["border"])), nan_fails
        )

    def _shape(self, factors: Sequence[_Factor]) -> list[int]:
        levels = self._categorical
        return [len(levels[own.column].levels) if own.border is None else 2 for own in factors]

    def _every_combination(self, factors: tuple[_Factor, ...]) -> Any:
        """A row for each. Where two borders of one number allow no value, any row will do."""
        shape = self._shape(factors)
        if math.prod(shape) > MAX_CATBOOST_COMBINATIONS:
            raise _too_large(f"{MAX_CATBOOST_COMBINATIONS:,} combinations of categories in a split")
        outcomes = np.indices(shape).reshape(len(shape), -1)
        rows = np.repeat(self._samples[:1], outcomes.shape[1], axis=0)
        numbers: dict[int, Floats] = {}
        for (column, border, _), own in zip(factors, outcomes, strict=True):
            if border is None:
                rows[:, column] = self._samples[own, column]
            else:
                above = np.nextafter(np.float32(border), np.float32(np.inf))
                least = np.where(own, above, -np.inf)
                rows[:, column] = numbers[column] = np.maximum(numbers.get(column, least), least)
        return library("catboost").Pool(rows, cat_features=list(self._categorical))


def _plain_tree(
    splits: Sequence[_Split], leaves: Floats, room: int, column_of: dict[_Test, int]
) -> Nodes:
    """Splits of several factors are spelt out first, so that the rest are full subtrees below.
    Tests that are new join `column_of`."""
    joint = [bit for bit, split in enumerate(splits) if len(split.factors) > 1]
    # CatBoost's last split gives the highest bit of a leaf's number, so it goes highest.
    plain = [bit for bit in reversed(range(len(splits))) if bit not in joint]
    subtree = _FullTree([_only_test(splits[bit]) for bit in plain], plain)
    most_ends = (room + 2 * len(leaves)) // (len(subtree.left) + 1)

    tests: list[_Test] = []
    children: list[list[int]] = []
    # Each end is the bits that the joint splits give. As a child, it is its index inverted.
    ends: list[int] = []

    def grow(bits: Sequence[int], known: _Known, leaf: int) -> int:
        if not bits:
            ends.append(leaf)
            if len(ends) > most_ends:
                raise _too_large(
                    f"{MAX_CATBOOST_NODES:,} more nodes, once its splits are spelt out"
                )
            return ~(len(ends) - 1)
        outcome = _next_test(splits[bits[0]], known)
        if isinstance(outcome, bool):
            return grow(bits[1:], known, leaf | outcome << bits[0])
        factor, sides = outcome
        node = len(tests)
        tests.append((factor, frozenset(sides[0]) if factor.border is None else None))
        children.append([])
        children[node] += (grow(bits, {**known, factor: side}, leaf) for side in sides)
        return node

    grow(joint, {}, 0)
    for test in *reversed(subtree.tests), *tests:
        column_of.setdefault(test, len(column_of))
    return _assembled(tests, children, ends, subtree, leaves, column_of)


def _only_test(split: _Split) -> _Test:
    (factor,) = split.factors
    failing = frozenset(np.flatnonzero(~split.passes).tolist())
    return factor, failing if factor.border is None else None


def _next_test(split: _Split, known: _Known) -> bool | tuple[_Factor, list[tuple[int, ...]]]:
    """The split's outcome if that is settled; else a factor to test, and each side's outcomes."""
    axes = zip(split.factors, split.passes.shape, strict=True)
    possible = [known.get(factor) or tuple(range(size)) for factor, size in axes]
    table = split.passes[np.ix_(*possible)]
    if table.all() or not table.any():
        return bool(table.all())
    choices = []
    for axis, (factor, outcomes) in enumerate(zip(split.factors, possible, strict=True)):
        alike: dict[bytes, list[int]] = {}
        for outcome, part in zip(outcomes, np.moveaxis(table, axis, 0), strict=True):
            alike.setdefault(part.tobytes(), []).append(outcome)
        if len(alike) > 1:
            choices.append((factor, list(alike.values())))
    factor, groups = min(choices, key=lambda choice: len(choice[1]))
    halves = groups[: len(groups) // 2], groups[len(groups) // 2 :]
    return factor, [tuple(outcome for group in half for outcome in group) for half in halves]


class _FullTree:
    """A full tree with one test for all nodes of each depth. Passing it sets one of the `bits`."""

    def __init__(self, tests: Sequence[_Test], bits: Sequence[int]) -> None:
        self.tests = tests
        depths = np.arange(len(tests) + 1)
        self.depth = np.repeat(depths, 2**depths)
        self.left = np.where(self.depth < len(tests), 2 * np.arange(len(self.depth)) + 1, LEAF)
        paths = np.arange(2 ** len(tests))
        self.leaf_numbers = np.zeros(len(paths), np.int64)
        for place, bit in enumerate(reversed(bits)):
            self.leaf_numbers |= (paths >> place & 1) << bit


def _assembled(
    tests: Sequence[_Test],
    children: Sequence[Sequence[int]],
    ends: Sequence[int],
    subtree: _FullTree,
    leaves: Floats,
    column_of: Mapping[_Test, int],
) -> Nodes:
    """The tests first, and then a copy of the subtree for each end."""
    starts = len(tests) + len(subtree.left) * np.arange(len(ends))
    upper = np.array(children, np.int64).reshape(-1, 2)
    upper = np.where(upper < 0, starts[np.where(upper < 0, ~upper, 0)], upper)
    is_leaf = np.tile(subtree.left == LEAF, len(ends))
    lower_left = (starts[:, None] + subtree.left).ravel()

    splits = [
        (
            column_of[factor, levels],
            0.5 if factor.border is None else factor.border,
            factor.nan_fails,
        )
        for factor, levels in (*tests, *subtree.tests)
    ]
    at_a_leaf = 0, 0.0, True
    columns, borders, nan_left = map(np.array, zip(*splits, at_a_leaf, strict=True))
    test_of_node = np.append(np.arange(len(tests)), np.tile(len(tests) + subtree.depth, len(ends)))
    values = np.zeros((len(test_of_node), leaves.shape[1]))
    numbers = np.array(ends)[:, None] | subtree.leaf_numbers
    values[len(tests) + np.flatnonzero(is_leaf)] = leaves[numbers.ravel()]
    return Nodes(
        left=np.append(upper[:, 0], np.where(is_leaf, LEAF, lower_left)),
        right=np.append(upper[:, 1], np.where(is_leaf, LEAF, lower_left + 1)),
        column=columns[test_of_node],
        threshold=borders[test_of_node],
        nan_left=nan_left[test_of_node],
        codes=no_codes(len(test_of_node)),
        value=values,
    )


def _too_large(limit: str) -> UnsupportedModelError:
    return UnsupportedModelError(
        f"this CatBoost model's statistics of several attributes pass the limit of {limit}. For "
        f"proofs, fit it with max_ctr_complexity=1. {WITHOUT_PROOFS}"
    )
