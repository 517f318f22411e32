"""scikit-learn's trees, forests and gradient boosting."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from obx.base.errors import UnsupportedModelError
from obx.models.forms import LEAF, Ensemble
from obx.models.importers.learner import (
    Learner,
    fitted_names,
    own_classes,
    require_known,
    with_tree_count,
)
from obx.models.importers.scoring import Boost, boosted, mean_shares
from obx.models.importers.trees import Forest, Nodes, bits_of, damaged, no_codes
from obx.models.pipeline.columns import TracedColumn, TracedTable
from obx.models.pipeline.encoders import ordinal
from obx.models.pipeline.operations import FLOAT32_MAX, TO_FLOAT32
from obx.models.pipeline.thresholds import Threshold
from obx.models.pipeline.wrappers import sklearn_name
from obx.space.space import Space

_TREE_FIELDS = (
    "left_child right_child feature threshold impurity n_node_samples weighted_n_node_samples "
    "missing_go_to_left left_cat_bitset split_kind max_depth node_count nodes values"
)
_HISTOGRAM_FIELDS = (
    "value count feature_idx num_threshold missing_go_to_left left right gain depth is_leaf "
    "bin_threshold is_categorical bitset_idx nodes binned_left_cat_bitsets raw_left_cat_bitsets"
)
# A node's `split_kind`, from scikit-learn 1.10.
_NUMERIC, _BIT_SET, _HASHED = range(3)


def voting_trees(model: Any) -> Learner:
    name = type(model).__name__
    if hasattr(model, "tree_"):
        trees = [model]
        description = "a decision tree"
    else:
        kind = "a random forest" if "RandomForest" in name else "an extra-trees forest"
        trees = model.estimators_
        description = with_tree_count(kind, len(trees))
    return _learner(model, description, partial(_voting, model, trees))


def gradient_boosting(model: Any) -> Learner:
    description = with_tree_count("a gradient-boosted ensemble", model.estimators_.size)
    return _learner(model, description, partial(_gradient_boosting, model))


def histogram_boosting(model: Any) -> Learner:
    description = with_tree_count("a gradient-boosted ensemble", sum(map(len, model._predictors)))
    return _learner(model, description, partial(_histogram_boosting, model))


def _learner(model: Any, description: str, copy: Any) -> Learner:
    return Learner(
        description=description,
        width=model.n_features_in_,
        names=fitted_names(model),
        classes=own_classes(model),
        copy=copy,
        encode=partial(_with_category_codes, model),
    )


def _with_category_codes(model: Any, table: TracedTable) -> TracedTable:
    """The table with the model's own categorical columns as codes; an unknown value is NaN."""
    if getattr(model, "_preprocessor", None) is None:
        return table
    encoders = model._preprocessor.named_transformers_
    indices = np.flatnonzero(model.is_categorical_).tolist()
    coded = ordinal(encoders.get("encoder") or encoders["categorical"], table.take(indices))
    replaced = dict(zip(indices, coded.columns, strict=True))
    return replace(table, columns=tuple(replaced.get(i, c) for i, c in enumerate(table.columns)))


def _voting(
    model: Any, trees: Sequence[Any], space: Space, table: TracedTable, threshold: Threshold | None
) -> Ensemble:
    columns = as_float32(table)
    if table.sparse:
        for column in columns:
            column.require_present(f"{type(model).__name__} on a sparse matrix")
    outputs = len(own_classes(model)) or 1
    forest = Forest.of([tree_nodes(tree, outputs) for tree in trees], len(columns), outputs)
    values = forest.nodes.value
    # A regressor's prediction stands in for the second class's share.
    shares = values if own_classes(model) else np.hstack([0 * values, values])
    return forest.ensemble(space, columns, mean_shares(forest, shares, threshold))


def _gradient_boosting(
    model: Any, space: Space, table: TracedTable, threshold: Threshold | None
) -> Ensemble:
    columns = as_float32(table)
    for column in columns:
        column.require_present(type(model).__name__)
    init = model.init_
    is_constant = (sklearn_name(init) or "").startswith("Dummy") and init.strategy != "stratified"
    if not is_constant and init != "zero":
        raise UnsupportedModelError(
            f"{type(model).__name__}(init={type(init).__name__}) is not supported"
        )
    stages, groups = model.estimators_.shape
    start = model._raw_predict_init(np.zeros((1, len(columns)), dtype=np.float32))[0]
    _check_groups(model, [groups, len(start)])
    trees = [tree_nodes(tree, 1) for tree in model.estimators_.flat]
    forest = Forest.of(trees, len(columns), groups)
    boost = Boost(
        values=model.learning_rate * forest.nodes.value[:, 0],
        groups=np.tile(np.arange(groups), stages),
        start=start,
        link="from",
        threshold=threshold,
        steepness=2.0 if model.loss == "exponential" else 1.0,
    )
    return forest.ensemble(space, columns, boosted(boost, forest.roots, forest.is_leaf))


def _check_groups(model: Any, counts: Sequence[int]) -> None:
    classes = len(own_classes(model))
    groups = 1 if classes in (0, 2) else classes
    if set(counts) != {groups}:
        raise damaged("its trees do not match its classes")


def as_float32(table: TracedTable) -> list[TracedColumn]:
    columns = [column.then(TO_FLOAT32) for column in table.densified().columns]
    for column in columns:
        column.limit(FLOAT32_MAX)
    return columns


def tree_nodes(estimator: Any, outputs: int) -> Nodes:
    tree = estimator.tree_
    # The arrays are views of `node_count` nodes, whatever was allocated.
    if not 0 < tree.node_count <= tree.capacity or tree.value.shape[1:] != (1, outputs):
        raise damaged("a tree's size does not match its contents")
    state = tree.__getstate__()
    require_known([*state, *state["nodes"].dtype.names], _TREE_FIELDS, "a scikit-learn tree")
    return Nodes(
        left=tree.children_left,
        right=tree.children_right,
        column=tree.feature,
        # scikit-learn 1.4 can leave NaN here, which no number is at or below.
        threshold=np.where(np.isnan(tree.threshold), -np.inf, tree.threshold),
        nan_left=tree.missing_go_to_left.astype(bool),
        codes=_left_codes(tree, state["nodes"]),
        value=tree.value[:, 0, :],
    )


def _left_codes(tree: Any, nodes: Any) -> Any:
    codes = no_codes(len(nodes))
    if "split_kind" not in nodes.dtype.names:
        return codes
    for at in np.flatnonzero((nodes["split_kind"] != _NUMERIC) & (nodes["left_child"] != LEAF)):
        kind, words = nodes["split_kind"][at], nodes["left_cat_bitset"][at]
        count = tree._n_categories[nodes["feature"][at]]
        if kind not in (_BIT_SET, _HASHED):
            raise UnsupportedModelError(f"scikit-learn's split_kind {kind} is not supported")
        if not 0 <= count <= 2**24:
            raise damaged("a node names categories that the model does not have")
        codes[at] = bits_of(words) if kind == _BIT_SET else _hashed_left(words[0], count)
    return codes


def _hashed_left(seed: Any, count: int) -> frozenset[int]:
    """The codes that a random split sends left: those whose lowbias32 hash is odd."""
    mixed = np.arange(count, dtype=np.uint32) ^ seed
    for shift, factor in (16, 0x7FEB352D), (15, 0x846CA68B), (16, 1):
        mixed = (mixed ^ mixed >> np.uint32(shift)) * np.uint32(factor)
    return frozenset(np.flatnonzero(mixed & 1).tolist())


def _histogram_boosting(
    model: Any, space: Space, table: TracedTable, threshold: Threshold | None
) -> Ensemble:
    columns = list(table.columns)
    if model._preprocessor is not None:
        # Categorical columns are moved first.
        columns = [columns[i] for i in np.argsort(~model.is_categorical_, kind="stable")]
    columns = [column.numeric() for column in columns]
    start = model._baseline_prediction.ravel()
    _check_groups(model, [len(start), *map(len, model._predictors)])
    coded_count = int(np.sum(model.is_categorical_)) if model._preprocessor is not None else 0
    if np.flatnonzero(model._bin_mapper.is_categorical_).tolist() != list(range(coded_count)):
        raise damaged("its categorical columns do not match its encoder")
    trees = [_histogram_nodes(tree, coded_count) for stage in model._predictors for tree in stage]
    forest = Forest.of(trees, len(columns), len(start))
    groups = np.tile(np.arange(len(start)), len(model._predictors))
    boost = Boost(forest.nodes.value, groups, start, "above", threshold)
    if model.loss in ("poisson", "gamma"):
        boost = replace(boost, is_exponential=True, response=np.exp)
    elif not isinstance(model.loss, str):
        raise UnsupportedModelError(f"{type(model).__name__} with a loss object is not supported")
    return forest.ensemble(space, columns, boosted(boost, forest.roots, forest.is_leaf))


def _histogram_nodes(predictor: Any, coded_count: int) -> Nodes:
    nodes, bitsets = predictor.nodes, predictor.raw_left_cat_bitsets
    require_known([*vars(predictor), *nodes.dtype.names], _HISTOGRAM_FIELDS, "a scikit-learn tree")
    leaf = nodes["is_leaf"].astype(bool)
    codes = no_codes(len(nodes))
    for at in np.flatnonzero(nodes["is_categorical"].astype(bool) & ~leaf):
        index = nodes["bitset_idx"][at]
        is_coded = 0 <= nodes["feature_idx"][at] < coded_count
        if not is_coded or index >= len(bitsets) or bitsets.shape[1:] != (8,):
            raise damaged("a node names categories that the model does not have")
        codes[at] = bits_of(bitsets[index])
    return Nodes(
        left=np.where(leaf, LEAF, nodes["left"].astype(np.int64)),
        right=nodes["right"].astype(np.int64),
        column=nodes["feature_idx"],
        threshold=nodes["num_threshold"],
        nan_left=nodes["missing_go_to_left"].astype(bool),
        codes=codes,
        value=nodes["value"],
    )
