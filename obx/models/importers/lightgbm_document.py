"""Reads the trees and categories in a LightGBM model's text, and refuses damage in them."""

import json
import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from obx.base.errors import ModelError, UnsupportedModelError
from obx.models.forms import LEAF
from obx.models.importers.learner import require_known
from obx.models.importers.trees import Forest, Nodes, bits_of, damaged, no_codes
from obx.models.pipeline.categories import nameless_codes
from obx.models.pipeline.columns import TracedColumn, TracedTable
from obx.models.pipeline.encoders import category_codes

# The bits of a node's `decision_type`, and the kinds of missing value above them.
_CATEGORICAL, _DEFAULT_LEFT = 1, 2
_NOTHING_MISSING, _ZERO_MISSING, _NAN_MISSING = range(3)

# Arrays that only LightGBM reads. Some have an entry for each split, and some for each leaf.
_SPLIT_STATISTICS = ("split_gain", "internal_value", "internal_weight", "internal_count")
_LEAF_STATISTICS = ("leaf_weight", "leaf_count")
_STATISTICS = (*_SPLIT_STATISTICS, *_LEAF_STATISTICS)

_HEADER_KEYS = (
    "tree version num_class num_tree_per_iteration label_index max_feature_idx objective "
    "average_output feature_names monotone_constraints feature_infos tree_sizes"
)
_TREE_KEYS = (
    "num_leaves num_cat split_feature threshold decision_type left_child right_child leaf_value "
    f"cat_boundaries cat_threshold is_linear shrinkage {' '.join(_STATISTICS)}"
)


_CLASSIFYING = ("binary", "cross_entropy", "multiclass")
EXPONENTIAL = ("poisson", "gamma", "tweedie")
REGRESSING = ("regression", "regression_l1", "huber", "fair", "quantile", "mape", *EXPONENTIAL)


def check_text(text: str) -> None:
    """Refuse a damaged model before LightGBM sees it. LightGBM trusts a file's indices, and aborts
    the process over a tree that it cannot parse."""
    document = LightGBMDocument.parse(text)
    document.forest()
    _check_parameters(text)
    blocks = text.partition("\nend of trees")[0].split("\nTree=")[1:]
    sizes = " ".join(str(len(f"Tree={block}\n".encode())) for block in blocks)
    if document.header.get("tree_sizes", sizes) != sizes:
        raise damaged("its trees are not of the sizes that it states")
    for tree in document.trees:
        if not math.isfinite(float(tree.get("shrinkage", 1))) or int(tree["num_cat"]) < 0:
            raise damaged("a tree's shrinkage or its number of categories is impossible")
        for key in _STATISTICS:
            count = len(np.array(tree.get(key, "").split(), dtype=float))
            leaves = count if key in _LEAF_STATISTICS else count + 1
            if key in tree and tree["num_leaves"] not in ("1", str(leaves)):
                raise damaged(f"a tree's {key} is of the wrong length")


def _check_parameters(text: str) -> None:
    _, start, rest = text.partition("\nparameters:\n")
    listed, end, _ = f"{rest}\n".partition("\nend of parameters\n")
    if start and not end:
        raise damaged("its text stops before the end of the parameters")
    for line in filter(None, listed.split("\n")):
        if not re.fullmatch(r"\[\w+: .*\]", line):
            raise damaged(f"{line[:40]!r} is no parameter")


@dataclass(frozen=True)
class LightGBMDocument:
    """The `key=value` blocks of a model's text, and its pandas categories if it has a record."""

    header: dict[str, str]
    trees: list[dict[str, str]]
    categories: list[list[Any]] | None

    @staticmethod
    def parse(text: str) -> "LightGBMDocument":
        body, end, rest = text.partition("\nend of trees")
        if not end:
            raise damaged("its text stops before the end of the trees")
        header, *trees = (_pairs(block.split("\n"), "=") for block in body.split("\nTree="))
        objective = header.get("objective", "custom").split()[0]
        if objective not in (*_CLASSIFYING, *REGRESSING):
            raise UnsupportedModelError(f"LightGBM's objective {objective} is not supported")
        if any(tree.get("is_linear", "0") != "0" for tree in trees):
            raise UnsupportedModelError("LightGBM's linear_tree is not supported")
        require_known(filter(None, header), _HEADER_KEYS, "the LightGBM model")
        keys = set().union(*trees) - {""}
        require_known((key for key in keys if not key.isdigit()), _TREE_KEYS, "a LightGBM tree")
        options = (word.partition(":")[0] for word in header["objective"].split()[1:])
        require_known(options, "sigmoid num_class", "LightGBM's objective")
        listed = re.search(r"(?m)^pandas_categorical:(.*)", rest)
        return LightGBMDocument(header, trees, json.loads(listed[1]) if listed else None)

    @property
    def width(self) -> int:
        return int(self.header["max_feature_idx"]) + 1

    @property
    def names(self) -> tuple[str, ...] | None:
        names = tuple(self.header["feature_names"].split(" "))
        return None if names == tuple(f"Column_{i}" for i in range(len(names))) else names

    @property
    def groups(self) -> int:
        return int(self.header["num_class"])

    @property
    def options(self) -> dict[str, str]:
        return _pairs(self.header["objective"].split(), ":")

    @property
    def objective(self) -> str:
        return next(iter(self.options))

    @property
    def steepness(self) -> float:
        return float(self.options.get("sigmoid", 1))

    def forest(self) -> Forest:
        counts = {self.header["num_tree_per_iteration"], self.options.get("num_class", "1")}
        if counts != {str(self.groups)} or self.groups < 1 or len(self.trees) % self.groups:
            raise damaged("its trees do not match its classes")
        return Forest.of(list(map(_nodes, self.trees)), 2 * self.width, self.groups)

    def encode(self, table: TracedTable) -> TracedTable:
        columns = list(table.columns)
        if self.categories is None:
            # A model without the columns' names was not given a frame, so it saw only codes.
            if self.names:
                for index, codes in self._split_codes().items():
                    columns[index] = nameless_codes(columns[index], codes, "LightGBM")
        elif any(column.source.attribute is None for column in columns):
            # Without attributes, the categories' columns are known only if all were split as such.
            indices = list(self._split_codes())
            if len(indices) == len(self.categories):
                for index, categories in zip(indices, self.categories, strict=True):
                    columns[index].source.trained |= set(categories)
        else:
            indices = self._coded_columns(columns, self.categories)
            for index, categories in zip(indices, self.categories, strict=True):
                columns[index] = category_codes(columns[index], categories, None)
        return replace(table, columns=tuple(columns))

    def _split_codes(self) -> dict[int, set[int]]:
        """The codes that training saw, in each column that may be split by category."""
        codes = {}
        for index, info in enumerate(self.header["feature_infos"].split(" ")):
            if _lists_codes(info):
                seen = {int(code) for code in info.split(":")} - {-1}
                codes[index] = seen or {0}
        return codes

    def _coded_columns(self, columns: Sequence[TracedColumn], lists: list[list[Any]]) -> list[int]:
        """The index of the column that each list of pandas categories belongs to.

        LightGBM keeps the lists in the columns' order, but does not say whose they are. Three tests
        are tried in turn, until one allows only a single way to match them.
        """
        infos = self.header["feature_infos"].split(" ")

        def fits(index: int, categories: Sequence[Any]) -> bool:
            column_is_text = any(isinstance(value, str) for _, value in columns[index].levels)
            list_is_text = any(isinstance(category, str) for category in categories)
            seen = [float(x) for x in infos[index].strip("[]").split(":") if x != "none"]
            are_codes = all(code.is_integer() and -1 <= code < len(categories) for code in seen)
            return column_is_text == list_is_text and are_codes

        def is_categorical_in_data(index: int, categories: Sequence[Any]) -> bool:
            return columns[index].source.data_categories is not None and fits(index, categories)

        def is_declared_with(index: int, categories: Sequence[Any]) -> bool:
            # The info alone is no proof: integers can be split as categories, and the reverse.
            return (
                _lists_codes(infos[index])
                and fits(index, categories)
                and _has_exactly(columns[index], categories)
            )

        indices = range(len(infos))
        for test in fits, is_categorical_in_data, is_declared_with:
            earliest = _first_match(indices, lists, test)
            latest = _first_match(indices[::-1], lists[::-1], test)[::-1]
            if earliest == latest and len(earliest) == len(lists):
                return earliest
        listed = "; ".join(", ".join(map(repr, values[:5])) for values in lists[:8])
        raise ModelError(
            "cannot tell which attributes were LightGBM's pandas categories; declare them with "
            "just the values that it was trained on, give data= in the dtypes of its training, or "
            f"put an encoder before it. It has: {listed}"
        )


def _pairs(items: Iterable[str], separator: str) -> dict[str, str]:
    """Items such as `key=value` as a dictionary. An item with no separator has an empty value."""
    parts = (item.partition(separator) for item in items)
    return {key: value for key, _, value in parts}


def _lists_codes(info: str) -> bool:
    """A column's info is `none` if it is unused, `[low:high]` for numbers, and else its codes."""
    return info != "none" and not info.startswith("[")


def _has_exactly(column: TracedColumn, categories: Sequence[Any]) -> bool:
    attribute = column.source.attribute
    if attribute is None or attribute.domain.present.size != len(categories):
        return False
    return set(map(attribute.value, attribute.domain.present.keys())) == set(categories)


def _first_match(
    indices: Iterable[int], wanted: Sequence[Any], fits: Callable[[int, Any], bool]
) -> list[int]:
    """Match each of the `wanted` in turn with the first later index that fits it."""
    found: list[int] = []
    for index in indices:
        if len(found) < len(wanted) and fits(index, wanted[len(found)]):
            found.append(index)
    return found


def _nodes(tree: dict[str, str]) -> Nodes:
    """A tree's nodes: its splits, and then its leaves.

    Each split chooses whether zero counts as missing, so each of the model's columns becomes two:
    column 2j is column j as it is, and column 2j + 1 is the same with NaN for zero.
    """
    leaf_values = _numbers(tree, "leaf_value", float)
    thresholds = _numbers(tree, "threshold", float)
    decision_types = _numbers(tree, "decision_type")
    left = _numbers(tree, "left_child")
    right = _numbers(tree, "right_child")
    leaves = len(leaf_values)
    splits = leaves - 1
    if int(tree["num_leaves"]) != leaves or len(decision_types) != splits:
        raise damaged("a tree's size does not match its contents")
    if (left >= splits).any() or (right >= splits).any():
        raise damaged("a node's child lies outside its tree")

    is_categorical = (decision_types & _CATEGORICAL) > 0
    defaults_left = (decision_types & _DEFAULT_LEFT) > 0
    missing_kinds = decision_types >> 2
    unknown = decision_types[(missing_kinds < 0) | (missing_kinds > _NAN_MISSING)]
    if unknown.size:
        raise UnsupportedModelError(f"LightGBM's decision_type {unknown[0]} is not supported")
    # Where training saw nothing missing, NaN counts as zero.
    nan_left = np.where(missing_kinds == _NOTHING_MISSING, thresholds >= 0, defaults_left)
    is_zero_missing = (missing_kinds == _ZERO_MISSING) & ~is_categorical

    # At a categorical split, the threshold is the number of a set of codes.
    codes = no_codes(splits + leaves)
    bounds = _numbers(tree, "cat_boundaries")
    words = _numbers(tree, "cat_threshold")
    for node in np.flatnonzero(is_categorical):
        at = int(thresholds[node])
        sets = len(bounds) - 1
        is_listed = 0 <= at < sets and sets == int(tree["num_cat"])
        if not is_listed or not 0 <= bounds[at] <= bounds[at + 1] <= len(words):
            raise damaged("a node names categories that the model does not have")
        codes[node] = bits_of(words[bounds[at] : bounds[at + 1]])

    def with_leaves(of_splits: Any, fill: Any = 0) -> Any:
        return np.concatenate([of_splits, np.full(leaves, fill, dtype=of_splits.dtype)])

    def node_numbers(children: Any) -> Any:
        # LightGBM writes the child that is leaf k as ~k.
        return np.where(children < 0, splits + ~children, children)

    return Nodes(
        left=with_leaves(node_numbers(left), LEAF),
        right=with_leaves(node_numbers(right), LEAF),
        column=with_leaves(2 * _numbers(tree, "split_feature") + is_zero_missing),
        threshold=with_leaves(thresholds),
        nan_left=with_leaves(nan_left & ~is_categorical),
        codes=codes,
        value=np.concatenate([np.zeros(splits), leaf_values]),
    )


def _numbers(tree: dict[str, str], key: str, dtype: Any = np.int64) -> Any:
    return np.array(tree.get(key, "").split(), dtype=dtype)
