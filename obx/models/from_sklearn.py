"""scikit-learn's trees, forests and gradient boosting."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from obx.errors import UnsupportedModelError
from obx.models.columns import FLOAT32_MAX, TO_FLOAT32, Column, Table
from obx.models.encoders import ordinal
from obx.models.forms import LEAF, Ensemble
from obx.models.learner import Learner, counted, fitted_names, own_classes
from obx.models.scoring import Boost, boosted, soft_vote
from obx.models.thresholds import Threshold
from obx.models.trees import Forest, Nodes, bits_of, damaged, no_codes
from obx.models.wrappers import sklearn_name
from obx.space.space import Space


def voting_trees(model: Any) -> Learner:
    name = type(model).__name__
    if hasattr(model, "tree_"):
        return _learner(model, "a decision tree", partial(_voting, model, [model]))
    kind = "a random forest" if name == "RandomForestClassifier" else "an extra-trees forest"
    copy = partial(_voting, model, model.estimators_)
    return _learner(model, counted(kind, len(model.estimators_)), copy)


def gradient_boosting(model: Any) -> Learner:
    description = counted("a gradient-boosted ensemble", model.estimators_.size)
    return _learner(model, description, partial(_gradient_boosting, model))


def histogram_boosting(model: Any) -> Learner:
    description = counted("a gradient-boosted ensemble", sum(map(len, model._predictors)))
    return _learner(model, description, partial(_histogram_boosting, model))


def _learner(model: Any, description: str, copy: Any) -> Learner:
    return Learner(description, own_classes(model), model.n_features_in_, fitted_names(model), copy)


def _voting(
    model: Any, trees: Sequence[Any], space: Space, table: Table, threshold: Threshold | None
) -> Ensemble:
    columns = _as_float32(table)
    if table.sparse:
        for column in columns:
            column.require_present(f"{type(model).__name__} on a sparse matrix")
    classes = len(model.classes_)
    forest = Forest.of([_nodes(tree, classes) for tree in trees], len(columns), classes)
    scoring = soft_vote(forest.nodes.value, forest.roots, forest.is_leaf, threshold)
    return forest.ensemble(space, columns, scoring)


def _gradient_boosting(
    model: Any, space: Space, table: Table, threshold: Threshold | None
) -> Ensemble:
    columns = _as_float32(table)
    for column in columns:
        column.require_present("GradientBoostingClassifier")
    init = model.init_
    is_constant = sklearn_name(init) == "DummyClassifier" and init.strategy != "stratified"
    if not is_constant and init != "zero":
        raise UnsupportedModelError(
            f"GradientBoostingClassifier(init={type(init).__name__}) is not supported"
        )
    stages, groups = model.estimators_.shape
    start = model._raw_predict_init(np.zeros((1, len(columns)), dtype=np.float32))[0]
    _check_groups(model, [groups, len(start)])
    forest = Forest.of([_nodes(tree, 1) for tree in model.estimators_.flat], len(columns), groups)
    boost = Boost(
        model.learning_rate * forest.nodes.value[:, 0],
        np.tile(np.arange(groups), stages),
        start,
        "from",
        threshold,
        steepness=2.0 if model.loss == "exponential" else 1.0,
    )
    return forest.ensemble(space, columns, boosted(boost, forest.roots, forest.is_leaf))


def _check_groups(model: Any, counts: Sequence[int]) -> None:
    classes = len(model.classes_)
    if set(counts) != {1 if classes == 2 else classes}:
        raise damaged("its trees do not match its classes")


def _as_float32(table: Table) -> list[Column]:
    columns = [column.then(TO_FLOAT32) for column in table.densified().columns]
    for column in columns:
        column.limit(FLOAT32_MAX)
    return columns


def _nodes(estimator: Any, outputs: int) -> Nodes:
    tree = estimator.tree_
    # The arrays are views of `node_count` nodes, whatever was allocated.
    if not 0 < tree.node_count <= tree.capacity or tree.value.shape[1:] != (1, outputs):
        raise damaged("a tree's size does not match its contents")
    return Nodes(
        tree.children_left,
        tree.children_right,
        tree.feature,
        tree.threshold,
        tree.missing_go_to_left.astype(bool),
        no_codes(tree.node_count),
        tree.value[:, 0, :],
    )


def _histogram_boosting(
    model: Any, space: Space, table: Table, threshold: Threshold | None
) -> Ensemble:
    columns = list(table.columns)
    if model._preprocessor is not None:
        # Categorical columns are coded afresh and moved first; an unknown one becomes NaN.
        encoder = model._preprocessor.named_transformers_["encoder"]
        coded = ordinal(encoder, table.taking(np.flatnonzero(model.is_categorical_)))
        columns = [*coded.columns, *table.taking(np.flatnonzero(~model.is_categorical_)).columns]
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
    return forest.ensemble(space, columns, boosted(boost, forest.roots, forest.is_leaf))


def _histogram_nodes(predictor: Any, coded_count: int) -> Nodes:
    nodes, bitsets = predictor.nodes, predictor.raw_left_cat_bitsets
    leaf = nodes["is_leaf"].astype(bool)
    codes = no_codes(len(nodes))
    for at in np.flatnonzero(nodes["is_categorical"].astype(bool) & ~leaf):
        index = nodes["bitset_idx"][at]
        is_coded = 0 <= nodes["feature_idx"][at] < coded_count
        if not is_coded or index >= len(bitsets) or bitsets.shape[1:] != (8,):
            raise damaged("a node names categories that the model does not have")
        codes[at] = bits_of(bitsets[index])
    return Nodes(
        np.where(leaf, LEAF, nodes["left"].astype(np.int64)),
        nodes["right"].astype(np.int64),
        nodes["feature_idx"],
        nodes["num_threshold"],
        nodes["missing_go_to_left"].astype(bool),
        codes,
        nodes["value"],
    )
