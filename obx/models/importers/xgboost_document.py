"""Reads the trees and categories of a saved XGBoost model, and refuses damage in them."""

import json
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import Any, Literal

import numpy as np

from obx.base.caching import cached_property
from obx.base.errors import UnsupportedModelError
from obx.models.forms import LEAF
from obx.models.importers.learner import library, require_known
from obx.models.importers.trees import Forest, Nodes, damaged, is_coded, no_codes
from obx.models.pipeline.categories import nameless_codes
from obx.models.pipeline.columns import TracedTable
from obx.models.pipeline.encoders import category_codes

# How each objective picks a class, and the raw score above which that is the second of two.
OBJECTIVES: dict[str, tuple[Literal["probability", "above"], float]] = {
    "binary:logistic": ("probability", 0.0),
    "reg:logistic": ("probability", 0.0),
    "binary:logitraw": ("above", 0.5),
    "binary:hinge": ("above", 0.0),
    "multi:softprob": ("probability", 0.0),
    "multi:softmax": ("above", 0.0),
}
EXPONENTIAL = ("count:poisson", "reg:gamma", "reg:tweedie")
REGRESSING = (
    "reg:absoluteerror",
    "reg:pseudohubererror",
    "reg:quantileerror",
    "reg:squarederror",
    "reg:squaredlogerror",
    *EXPONENTIAL,
)
# XGBoost numbers the types of numeric categories from 7.
_CATEGORY_DTYPES = dict(enumerate(["f4", "f8", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"], 7))


_KEYS = {
    "learner": (
        "attributes feature_names feature_types gradient_booster learner_model_param objective"
    ),
    "learner_model_param": "base_score boost_from_average num_class num_feature num_target",
    "gradient_booster": "name model gbtree weight_drop",
    "model": "cats gbtree_model_param iteration_indptr tree_info trees weight_drop",
    "gbtree_model_param": "num_parallel_tree num_trees size_leaf_vector",
    "cats": "enc feature_segments sorted_idx",
    "tree": (
        "base_weights categories categories_nodes categories_segments categories_sizes "
        "default_left id left_children loss_changes parents right_children split_conditions "
        "split_indices split_type sum_hessian tree_param leaf_child_counts"
    ),
    "tree_param": "num_deleted num_feature num_nodes size_leaf_vector",
}


@dataclass(frozen=True, eq=False)
class XGBoostDocument:
    """A saved model, as JSON or UBJSON gives it."""

    whole: dict[str, Any]

    def __post_init__(self) -> None:
        kind = self.learner["gradient_booster"]["name"]
        if kind not in ("gbtree", "dart"):
            raise UnsupportedModelError(f"XGBoost's booster={kind} is not supported")
        if self.objective not in (*OBJECTIVES, *REGRESSING):
            raise UnsupportedModelError(f"XGBoost's objective {self.objective} is not supported")
        if int(self.learner["learner_model_param"].get("num_target", 1)) != 1:
            raise UnsupportedModelError("XGBoost with several outputs is not supported")
        self._require_known_keys()
        if self.model.get("cats", {}).get("enc"):
            _check_categories(self.model["cats"], self.width)

    def _require_known_keys(self) -> None:
        trees = self.model["trees"]
        if any(t["tree_param"].get("size_leaf_vector", "1") not in ("0", "1") for t in trees):
            raise UnsupportedModelError(
                "XGBoost's multi_strategy=multi_output_tree is not supported"
            )
        found = {
            **self.model,
            **self.learner,
            "learner": self.learner,
            "model": self.model,
            "tree": set().union(*trees),
            "tree_param": set().union(*(tree["tree_param"] for tree in trees)),
        }
        for part, known in _KEYS.items():
            require_known(found.get(part, ()), known, f"XGBoost's {part}")

    @property
    def learner(self) -> Any:
        return self.whole["learner"]

    @property
    def model(self) -> Any:
        booster = self.learner["gradient_booster"]
        return booster.get("gbtree", booster)["model"]

    def leaf_values(self, forest: Forest) -> Any:
        """What each leaf adds, after dart's weight for its tree."""
        booster = self.learner["gradient_booster"]
        values = forest.nodes.value
        weights = booster.get("weight_drop", self.model.get("weight_drop", ()))
        if not len(weights):
            return values
        if len(weights) != len(self.model["trees"]):
            raise damaged("its weights do not match its trees")
        trees = len(forest.roots)
        sizes = np.diff(forest.roots, append=len(values))
        if "gbtree" in booster:
            # Before 3.4, each tree's prediction is made with the base score, which is then removed.
            groups = np.asarray(self.model["tree_info"][:trees], int)
            base = np.repeat(self.start[groups], sizes)
            values = (base + values) - base
        return values * np.repeat(np.asarray(weights[:trees], dtype=np.float32), sizes)

    @property
    def objective(self) -> str:
        return self.learner["objective"]["name"]

    @property
    def width(self) -> int:
        return int(self.learner["learner_model_param"]["num_feature"])

    @property
    def groups(self) -> int:
        return max(1, int(self.learner["learner_model_param"]["num_class"]))

    def tree_count(self, rounds: int) -> int:
        return int(self.model["iteration_indptr"][rounds]) if rounds else len(self.model["trees"])

    def forest(self, rounds: int) -> Forest:
        trees = self.model["trees"]
        groups = np.asarray(self.model["tree_info"])
        starts = np.asarray(self.model.get("iteration_indptr", [0, len(trees)]))
        if (
            [tree["id"] for tree in trees] != list(range(len(groups)))
            or ((groups < 0) | (groups >= self.groups)).any()
            or (self.groups > 1) != self.objective.startswith("multi:")
            or (starts[0], starts[-1]) != (0, len(trees))
            or (np.diff(starts) < 0).any()
        ):
            raise damaged("its trees do not match its rounds or its classes")
        used = trees[: self.tree_count(rounds)]
        return Forest.of(list(map(_nodes, used)), self.width, self.groups)

    @cached_property
    def start(self) -> Any:
        """The raw scores before any tree."""
        return self.empty.inplace_predict(np.zeros((1, self.width)), predict_type="margin").ravel()

    @cached_property
    def empty(self) -> Any:
        """This booster with one leaf of zero for its trees. XGBoost can then be asked for its base
        score and its link function alone."""
        leaf = {
            "id": 0,
            "tree_param": {"num_nodes": "1", "num_feature": "1", "size_leaf_vector": "1"},
            "default_left": [0],
            "split_indices": [0],
            "left_children": [-1],
            "right_children": [-1],
            "parents": [-1],
            "split_conditions": [0.0],
            "base_weights": [0.0],
            "loss_changes": [0.0],
            "sum_hessian": [0.0],
        }
        counts = {"num_trees": "1", "num_parallel_tree": "1"}
        model = {"gbtree_model_param": counts, "trees": [leaf], "tree_info": [0]}
        learner = {
            **self.learner,
            "gradient_booster": {"name": "gbtree", "model": model},
            "feature_names": [],
            "feature_types": [],
        }
        text = json.dumps({**self.whole, "learner": learner}, default=np.ndarray.tolist)
        return library("xgboost").Booster(model_file=bytearray(text, "ascii"))

    def encode(self, table: TracedTable) -> TracedTable:
        columns = list(table.columns)
        encodings = enumerate(self.model.get("cats", {}).get("enc", ()))
        named = {index: stored for index, stored in encodings if len(stored["values"])}
        for index, stored in named.items():
            categories = _categories(stored, columns[index].source.label)
            columns[index] = category_codes(columns[index], categories, "XGBoost")
        # A model without the columns' names was not given a frame, so it saw the codes themselves.
        if self.learner.get("feature_names"):
            for index, highest in self._highest_codes().items():
                if index not in named:
                    columns[index] = nameless_codes(columns[index], range(highest + 1), "XGBoost")
        return replace(table, columns=tuple(columns))

    def gap_columns(self) -> frozenset[int]:
        """The columns that show signs of missing values in training.

        If training saw none, a missing value goes the same way at every numeric split: right, or
        left with `tree_method="exact"`.
        """
        sent_left: set[int] = set()
        sent_right: set[int] = set()
        for tree in self.model["trees"]:
            columns = np.asarray(tree["split_indices"])
            goes_left = np.asarray(tree["default_left"], bool)
            is_numeric_split = np.asarray(tree["left_children"]) != LEAF
            is_numeric_split &= np.asarray(tree.get("split_type", 0)) == 0
            sent_left.update(columns[is_numeric_split & goes_left].tolist())
            sent_right.update(columns[is_numeric_split & ~goes_left].tolist())
        if not sent_right:
            return frozenset()
        sent_both_ways = sent_left & sent_right
        return frozenset(sent_both_ways or sent_left)

    def _highest_codes(self) -> dict[int, int]:
        """For each categorical column, the highest code that a split names."""
        highest: dict[int, int] = {}
        for tree in self.model["trees"]:
            if not len(tree.get("categories", ())):
                continue
            codes = _codes(tree, len(tree["split_indices"]))
            for node in np.flatnonzero(is_coded(codes)):
                column = int(tree["split_indices"][node])
                highest[column] = max(highest.get(column, 0), *codes[node])
        return highest


def _check_categories(cats: dict[str, Any], width: int) -> None:
    """Refuse damage in the columns' categories, or in the index by which XGBoost looks them up."""
    counts = []
    for stored in cats["enc"]:
        offsets = [int(offset) for offset in stored.get("offsets", ())]
        if offsets and not (offsets == sorted(offsets) and offsets[0] == 0):
            raise damaged("its categories' names are out of order")
        if offsets and offsets[-1] != len(stored["values"]):
            raise damaged("its categories' names are cut short")
        counts.append(len(offsets) - 1 if offsets else len(stored["values"]))
    bounds = [0, *accumulate(counts)]
    index = list(cats["sorted_idx"])
    if (
        len(counts) != width
        or list(cats["feature_segments"]) != bounds
        or len(index) != bounds[-1]
        or any(sorted(index[a:b]) != list(range(b - a)) for a, b in pairwise(bounds))
    ):
        raise damaged("its index of categories does not match them")


def _categories(stored: dict[str, Any], name: str) -> Any:
    if "offsets" not in stored:
        return np.asarray(stored["values"]).astype(_CATEGORY_DTYPES[stored["type"]])
    text = np.asarray(stored["values"]).astype(np.uint8).tobytes()
    if not text.isascii():
        raise UnsupportedModelError(
            f"XGBoost garbles the non-ASCII category names of {name}, and may confuse them; "
            "put an OrdinalEncoder or a OneHotEncoder before it"
        )
    return [text[start:stop].decode() for start, stop in pairwise(stored["offsets"])]


def _nodes(tree: dict[str, Any]) -> Nodes:
    left, right, parents, columns = (
        np.array(tree[key], dtype=np.int64)
        for key in ("left_children", "right_children", "parents", "split_indices")
    )
    if int(tree["tree_param"]["num_nodes"]) != len(left) or len(parents) != len(left):
        raise damaged("a tree's size does not match its contents")
    if ((parents[1:] < 0) | (parents[1:] >= len(left))).any():
        raise damaged("a node's parent lies outside its tree")
    # XGBoost's predictor takes the node after the left child for the right one.
    if not np.array_equal(right, np.where(left == LEAF, LEAF, left + 1)):
        raise damaged("a node's children are not side by side")
    conditions = np.array(tree["split_conditions"], dtype=np.float32)
    codes = _codes(tree, len(left))
    # XGBoost sends the categories in the set right, and `Nodes` left, so those children swap.
    is_swapped = is_coded(codes) & (left != LEAF)
    # XGBoost goes left below the condition, and `Nodes` at or below the threshold.
    thresholds = np.nextafter(conditions, np.float32(-np.inf))
    return Nodes(
        left=np.where(is_swapped, right, left),
        right=np.where(is_swapped, left, right),
        column=columns,
        # Before 2.0, a categorical split's condition is NaN.
        threshold=np.where(is_swapped, 0, thresholds).astype(np.float64),
        nan_left=np.array(tree["default_left"], dtype=bool) != is_swapped,
        codes=codes,
        value=conditions,
    )


def _codes(tree: dict[str, Any], count: int) -> Any:
    codes = no_codes(count)
    members = np.array(tree.get("categories", ()), dtype=np.int64).tolist()
    nodes, starts, sizes = (
        np.array(tree.get(f"categories_{key}", ()), dtype=np.int64).tolist()
        for key in ("nodes", "segments", "sizes")
    )
    kinds = np.asarray(tree.get("split_type", ()))
    unknown = kinds[(kinds != 0) & (kinds != 1)]
    if unknown.size:
        raise UnsupportedModelError(f"XGBoost's split_type {unknown[0]} is not supported")
    if nodes != np.flatnonzero(kinds).tolist():
        raise damaged("its categorical nodes do not match their categories")
    for node, start, size in zip(nodes, starts, sizes, strict=True):
        codes[node] = frozenset(members[start : start + size])
        is_inside = 0 <= start < start + size <= len(members)
        if not is_inside or not all(0 <= code < 2**24 for code in codes[node]):
            raise damaged("a node names categories that the model does not have")
    return codes
