"""LightGBM's classifiers, boosters and text files."""

import json
import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from obx.base.caching import cached_property
from obx.base.errors import ModelError, UnsupportedModelError
from obx.models.forms import LEAF, Ensemble
from obx.models.importers.learner import (
    BareBooster,
    Learner,
    library,
    own_classes,
    require_known,
    with_tree_count,
)
from obx.models.importers.scoring import Boost, boosted
from obx.models.importers.trees import Forest, Nodes, bits_of, damaged, no_codes
from obx.models.pipeline.categories import nameless_codes
from obx.models.pipeline.columns import TracedColumn, TracedTable
from obx.models.pipeline.encoders import category_codes
from obx.models.pipeline.thresholds import Threshold
from obx.space.space import Space

# LightGBM takes a number no larger than this for zero.
_ZERO = float(np.float32(1e-35))

# The bits of a node's `decision_type`, and the kinds of missing value above them.
_CATEGORICAL, _DEFAULT_LEFT = 1, 2
_NOTHING_MISSING, _ZERO_MISSING, _NAN_MISSING = range(3)

# Arrays that only LightGBM reads, with an entry for each split, or with one more for the leaves.
_STATISTICS = {
    **dict.fromkeys(("split_gain", "internal_value", "internal_weight", "internal_count"), 0),
    **dict.fromkeys(("leaf_weight", "leaf_count"), 1),
}


_HEADER_KEYS = (
    "tree version num_class num_tree_per_iteration label_index max_feature_idx objective "
    "average_output feature_names monotone_constraints feature_infos tree_sizes"
)
_TREE_KEYS = (
    "num_leaves num_cat split_feature threshold decision_type left_child right_child leaf_value "
    f"cat_boundaries cat_threshold is_linear shrinkage {' '.join(_STATISTICS)}"
)


_CLASSIFYING = ("binary", "cross_entropy", "multiclass")
_EXPONENTIAL = ("poisson", "gamma", "tweedie")
_REGRESSING = ("regression", "regression_l1", "huber", "fair", "quantile", "mape", *_EXPONENTIAL)


class LightGBMBooster(BareBooster):
    @cached_property
    def is_regressor(self) -> bool:
        return self.booster.dump_model(1).get("objective", "custom").split()[0] in _REGRESSING

    def output(self, rows: Any) -> Any:
        return self.booster.predict(rows)


def read_lightgbm(path: Path) -> LightGBMBooster:
    text = path.read_text(encoding="utf-8-sig")
    check_text(text)
    # Without the trees' sizes it parses them in one thread, where an error is only an exception.
    unsized = re.sub(r"(?m)^tree_sizes=.*\n", "", text)
    return LightGBMBooster(library("lightgbm").Booster(model_str=unsized))


def check_text(text: str) -> None:
    """LightGBM trusts a file's indices, and aborts the process over a tree that it cannot parse."""
    document = _LightGBMDocument.parse(text)
    document.forest()
    _check_parameters(text)
    blocks = text.partition("\nend of trees")[0].split("\nTree=")[1:]
    sizes = " ".join(str(len(f"Tree={block}\n".encode())) for block in blocks)
    if document.header.get("tree_sizes", sizes) != sizes:
        raise damaged("its trees are not of the sizes that it states")
    for tree in document.trees:
        if not math.isfinite(float(tree.get("shrinkage", 1))) or int(tree["num_cat"]) < 0:
            raise damaged("a tree's shrinkage or its number of categories is impossible")
        for key, extra in _STATISTICS.items():
            count = len(np.array(tree.get(key, "").split(), dtype=float))
            if key in tree and tree["num_leaves"] not in ("1", str(count + 1 - extra)):
                raise damaged(f"a tree's {key} is of the wrong length")


def _check_parameters(text: str) -> None:
    _, start, rest = text.partition("\nparameters:\n")
    listed, end, _ = f"{rest}\n".partition("\nend of parameters\n")
    if start and not end:
        raise damaged("its text stops before the end of the parameters")
    for line in filter(None, listed.split("\n")):
        if not re.fullmatch(r"\[\w+: .*\]", line):
            raise damaged(f"{line[:40]!r} is no parameter")


def lightgbm_model(model: Any) -> Learner:
    is_bare = isinstance(model, LightGBMBooster)
    booster = model.booster if is_bare else model.booster_
    if not is_bare and model.get_params().get("pred_early_stop"):
        raise UnsupportedModelError("LightGBM's pred_early_stop is not supported")
    # Like predict(), this stops at the best iteration.
    document = _LightGBMDocument.parse(booster.model_to_string())
    classes = () if document.objective in _REGRESSING else tuple(range(max(2, document.groups)))
    sigmoid = float(booster.params.get("sigmoid", document.steepness))
    if not is_bare and own_classes(model) and not classes:
        raise UnsupportedModelError(f"a classifier cannot have the objective {document.objective}")
    return Learner(
        with_tree_count("a LightGBM ensemble", len(document.trees)),
        classes if is_bare else own_classes(model),
        document.width,
        document.names,
        partial(_copy, document, sigmoid, not is_bare and not own_classes(model)),
        underscores_names=True,
        encode=document.encode,
    )


@dataclass(frozen=True)
class _LightGBMDocument:
    """The `key=value` blocks of a model's text, and its pandas categories if it has a record."""

    header: dict[str, str]
    trees: list[dict[str, str]]
    categories: list[list[Any]] | None

    @staticmethod
    def parse(text: str) -> "_LightGBMDocument":
        body, end, rest = text.partition("\nend of trees")
        if not end:
            raise damaged("its text stops before the end of the trees")
        header, *trees = (
            dict(line.partition("=")[::2] for line in block.split("\n"))
            for block in body.split("\nTree=")
        )
        objective = header.get("objective", "custom").split()[0]
        if objective not in (*_CLASSIFYING, *_REGRESSING):
            raise UnsupportedModelError(f"LightGBM's objective {objective} is not supported")
        if any(tree.get("is_linear", "0") != "0" for tree in trees):
            raise UnsupportedModelError("LightGBM's linear_tree is not supported")
        require_known(filter(None, header), _HEADER_KEYS, "the LightGBM model")
        keys = set().union(*trees) - {""}
        require_known((key for key in keys if not key.isdigit()), _TREE_KEYS, "a LightGBM tree")
        options = (word.partition(":")[0] for word in header["objective"].split()[1:])
        require_known(options, "sigmoid num_class", "LightGBM's objective")
        listed = re.search(r"(?m)^pandas_categorical:(.*)", rest)
        return _LightGBMDocument(header, trees, json.loads(listed[1]) if listed else None)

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
        return dict(word.partition(":")[::2] for word in self.header["objective"].split())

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
            for index, codes in self._split_codes().items() if self.names else ():
                columns[index] = nameless_codes(columns[index], codes, "LightGBM")
        elif any(column.source.attribute is None for column in columns):
            # Without attributes, the categories are placed only if all were split as such.
            if len(indices := list(self._split_codes())) == len(self.categories):
                for index, categories in zip(indices, self.categories, strict=True):
                    columns[index].source.trained |= set(categories)
        else:
            indices = self._coded_columns(columns, self.categories)
            for index, categories in zip(indices, self.categories, strict=True):
                columns[index] = category_codes(columns[index], categories, None)
        return replace(table, columns=tuple(columns))

    def _split_codes(self) -> dict[int, set[int]]:
        """The codes that training saw, in each column that may be split by category."""
        return {
            index: {int(code) for code in info.split(":")} - {-1} or {0}
            for index, info in enumerate(self.header["feature_infos"].split(" "))
            if info != "none" and not info.startswith("[")
        }

    def _coded_columns(self, columns: Sequence[TracedColumn], lists: list[list[Any]]) -> list[int]:
        """LightGBM keeps the pandas categories in order, but not whose they are."""
        infos = self.header["feature_infos"].split(" ")

        def fits(index: int, categories: Sequence[Any]) -> bool:
            is_text = any(isinstance(value, str) for _, value in columns[index].levels)
            seen = [float(x) for x in infos[index].strip("[]").split(":") if x != "none"]
            return is_text == any(isinstance(c, str) for c in categories) and all(
                code.is_integer() and -1 <= code < len(categories) for code in seen
            )

        def is_so_in_data(index: int, categories: Sequence[Any]) -> bool:
            return columns[index].source.data_categories is not None and fits(index, categories)

        def is_declared_so(index: int, categories: Sequence[Any]) -> bool:
            # The info alone is no proof: integers can be split as categories, and the reverse.
            is_split_so = infos[index] != "none" and not infos[index].startswith("[")
            return is_split_so and fits(index, categories) and _has_just(columns[index], categories)

        indices = range(len(infos))
        for test in fits, is_so_in_data, is_declared_so:
            earliest = _matched(indices, lists, test)
            latest = _matched(indices[::-1], lists[::-1], test)[::-1]
            if earliest == latest and len(earliest) == len(lists):
                return earliest
        listed = "; ".join(", ".join(map(repr, values[:5])) for values in lists[:8])
        raise ModelError(
            "cannot tell which attributes were LightGBM's pandas categories; declare them with "
            "just the values that it was trained on, give data= in the dtypes of its training, or "
            f"put an encoder before it. It has: {listed}"
        )


def _has_just(column: TracedColumn, categories: Sequence[Any]) -> bool:
    attribute = column.source.attribute
    if attribute is None or attribute.domain.present.size != len(categories):
        return False
    return set(map(attribute.value, attribute.domain.present.keys())) == set(categories)


def _matched(
    indices: Iterable[int], wanted: Sequence[Any], fits: Callable[[int, Any], bool]
) -> list[int]:
    found: list[int] = []
    for index in indices:
        if len(found) < len(wanted) and fits(index, wanted[len(found)]):
            found.append(index)
    return found


def _nodes(tree: dict[str, str]) -> Nodes:
    """Splits, then leaves. TracedColumn 2j is column j as it is, and 2j + 1 has its zero as missing."""

    def numbers(key: str, dtype: Any = np.int64) -> Any:
        return np.array(tree.get(key, "").split(), dtype=dtype)

    values, thresholds = numbers("leaf_value", float), numbers("threshold", float)
    kinds, splits = numbers("decision_type"), len(values) - 1
    children = [numbers("left_child"), numbers("right_child")]
    if int(tree["num_leaves"]) != len(values) or len(kinds) != splits:
        raise damaged("a tree's size does not match its contents")
    if any((side >= splits).any() for side in children):
        raise damaged("a node's child lies outside its tree")
    is_coded, missing = kinds & _CATEGORICAL > 0, kinds >> 2
    for kind in kinds[(missing < 0) | (missing > _NAN_MISSING)][:1]:
        raise UnsupportedModelError(f"LightGBM's decision_type {kind} is not supported")
    # Where training saw nothing missing, NaN counts as zero.
    nan_left = np.where(missing == _NOTHING_MISSING, thresholds >= 0, kinds & _DEFAULT_LEFT > 0)
    codes = no_codes(splits + len(values))
    bounds, words = numbers("cat_boundaries"), numbers("cat_threshold")
    for node in np.flatnonzero(is_coded):
        at = int(thresholds[node])
        is_listed = 0 <= at < len(bounds) - 1 == int(tree["num_cat"])
        if not is_listed or not 0 <= bounds[at] <= bounds[at + 1] <= len(words):
            raise damaged("a node names categories that the model does not have")
        codes[node] = bits_of(words[bounds[at] : bounds[at + 1]])

    def padded(array: Any, fill: Any = 0) -> Any:
        return np.concatenate([array, np.full(len(values), fill, dtype=array.dtype)])

    left, right = (padded(np.where(side < 0, splits + ~side, side), LEAF) for side in children)
    return Nodes(
        left,
        right,
        padded(2 * numbers("split_feature") + ((missing == _ZERO_MISSING) & ~is_coded)),
        padded(thresholds),
        padded(nan_left & ~is_coded),
        codes,
        np.concatenate([np.zeros(splits), values]),
    )


def _copy(
    document: _LightGBMDocument,
    sigmoid: float,
    is_regressor: bool,
    space: Space,
    table: TracedTable,
    threshold: Threshold | None,
) -> Ensemble:
    forest = document.forest()
    groups = document.groups
    regresses = document.objective in _REGRESSING
    if threshold and is_regressor and not regresses:
        threshold = replace(threshold, of_probability=True)
    if threshold and groups > 1:
        raise UnsupportedModelError("a threshold is not supported with the objective multiclass")
    # A booster predicts with the value as given, or with the six digits of its text.
    if threshold and threshold.of_probability and sigmoid != document.steepness:
        raise UnsupportedModelError(f"a threshold is not supported with sigmoid={sigmoid}")
    rounds = len(document.trees) // groups
    # A random forest's raw score is a sum, and only its probability comes from the mean.
    is_raw = threshold and not threshold.of_probability and not regresses
    is_mean = "average_output" in document.header and not is_raw
    boost = Boost(
        forest.nodes.value,
        np.tile(np.arange(groups), rounds),
        np.zeros(groups),
        "probability",
        threshold,
        steepness=document.steepness,
        divisor=rounds if is_mean else 1,
        is_exponential=document.objective in _EXPONENTIAL,
    )
    columns = []
    for column in table.columns:
        plain = column.numeric() if table.sparse else _with_zero_as(column, 0.0)
        columns += [plain, _with_zero_as(column, math.nan)]
    scoring = boosted(boost, forest.roots, forest.is_leaf)
    return forest.ensemble(space, columns, scoring, least_code=math.nextafter(-1.0, 0.0))


def _with_zero_as(column: TracedColumn, value: float) -> TracedColumn:
    column = column.numeric().mapped(lambda v: value if abs(v) <= _ZERO else v)
    return column.flattened([(-_ZERO, _ZERO)], [value])
