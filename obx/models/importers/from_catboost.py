"""CatBoost's models. Which way a category goes at a split is asked of CatBoost."""

import json
import math
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from obx.base.errors import ModelError, UnsupportedModelError
from obx.models.forms import Ensemble
from obx.models.importers.catboost_categories import check_categories, texts_to_hash
from obx.models.importers.catboost_trees import symmetric_trees
from obx.models.importers.learner import (
    Learner,
    library,
    own_classes,
    require_known,
    with_tree_count,
)
from obx.models.importers.scoring import summed
from obx.models.importers.trees import Forest, constant_tree
from obx.models.model import WITHOUT_PROOFS
from obx.models.pipeline.columns import TracedColumn, TracedTable
from obx.models.pipeline.thresholds import Threshold
from obx.space.attributes import Category
from obx.space.space import Space

_BINARY = ("Logloss", "CrossEntropy")
CLASSIFYING = (*_BINARY, "MultiClass")
# Poisson and Tweedie go through an exponential of CatBoost's own, which obx cannot copy.
_REGRESSING = ("RMSE", "MAE", "Quantile", "MAPE", "Huber", "Lq", "Expectile", "LogCosh")


def loss_of(model: Any) -> str:
    """The name of a model's loss function. A sum of models has no parameters of its own, and has a
    loss only if all its members share one."""
    metadata = dict(model.get_metadata())
    if metadata.get("params"):
        return json.loads(metadata["params"])["loss_function"]["type"]
    if "loss_function" not in metadata:
        raise UnsupportedModelError(
            "this CatBoost model names no loss function, as when models with different ones are "
            "summed"
        )
    return json.loads(metadata["loss_function"])["type"]


def general_model(_: Any) -> Learner:
    raise UnsupportedModelError(
        "a plain CatBoost object, such as sum_models gives, predicts raw scores; pass "
        "catboost.to_classifier(model), or catboost.to_regressor(model) with cuts="
    )


def catboost_model(model: Any) -> Learner:
    loss = loss_of(model)
    is_classifier = type(model).__name__ == "CatBoostClassifier"
    if loss not in (CLASSIFYING if is_classifier else _REGRESSING):
        raise UnsupportedModelError(
            f"CatBoost's loss function {loss} is not supported. {WITHOUT_PROOFS}"
        )
    if model.get_text_feature_indices() or model.get_embedding_feature_indices():
        raise UnsupportedModelError(
            f"CatBoost's text and embedding features are not supported. {WITHOUT_PROOFS}"
        )
    names = tuple(model.feature_names_)
    is_named = names != tuple(map(str, range(len(names))))
    return Learner(
        description=with_tree_count("a CatBoost ensemble", model.tree_count_),
        classes=_trained_classes(model) if is_classifier else (),
        width=len(names),
        names=names if is_named else None,
        copy=partial(_copy, model),
        encode=partial(_with_listed_categories, model.get_cat_feature_indices()),
        probability_cut=_probability_cut(model),
    )


def _trained_classes(model: Any) -> tuple[Category, ...]:
    """The classes that the model can predict. `classes_count` and `class_names` can name others,
    which no training row had."""
    classes = own_classes(model) or (0, 1)
    if loss_of(model) != "MultiClass":
        return classes
    trained = json.loads(model.get_metadata()["class_params"])["class_to_label"]
    return classes if len(trained) == len(classes) else tuple(classes[int(k)] for k in trained)


def _with_listed_categories(categorical: list[int], table: TracedTable) -> TracedTable:
    """Give each categorical column a level for each declared value. CatBoost keeps only hashes of
    categories, so each value must be tried."""
    columns = list(table.densified().columns)
    for index in categorical:
        source = columns[index].source
        source.as_objects = True
        source.only = source.only or []
        columns[index].require_present("CatBoost's categorical feature")
        listed = columns[index].enumerated("a categorical feature of CatBoost")
        columns[index] = listed.mapped(partial(_as_category, source.label))
    return replace(table, columns=tuple(columns))


def _as_category(name: str, value: Any) -> str | int:
    """A value as CatBoost takes it. An encoder's codes are traced as floats, so they become
    ints."""
    if isinstance(value, float) and not value.is_integer():
        raise ModelError(
            f"CatBoost takes text or whole numbers for the categories of {name}, not {value}; "
            f"declare {name} with the values that it was trained on"
        )
    return int(value) if isinstance(value, float) else value


def _copy(model: Any, space: Space, table: TracedTable, threshold: Threshold | None) -> Ensemble:
    categorical = {index: table.columns[index] for index in model.get_cat_feature_indices()}
    document = _exported(model, categorical, len(table.columns))
    check_categories(document, categorical)
    scale, bias = model.get_scale_and_bias()
    loss = loss_of(model)
    if scale != 1:
        raise UnsupportedModelError("a CatBoost model with a scale is not supported")
    leaf_counts = model.get_tree_leaf_counts()
    groups = len(document["oblivious_trees"][0]["leaf_values"]) // leaf_counts[0]
    all_leaves = model.get_leaf_values().reshape(-1, groups)
    leaves_by_tree = np.split(all_leaves, np.cumsum(leaf_counts)[:-1])
    columns, trees = symmetric_trees(model, document, table, leaves_by_tree)
    trees.append(constant_tree(np.broadcast_to(bias, groups)))
    forest = Forest.of(trees, len(columns), groups)
    if loss == "MultiClass" and threshold:
        raise UnsupportedModelError("a threshold is not supported with the loss MultiClass")
    return forest.ensemble(space, columns, summed(forest, threshold, cut=_raw_cut(model)))


def _probability_cut(model: Any) -> float:
    return model.get_probability_threshold() if loss_of(model) in _BINARY else 0.5


def _raw_cut(model: Any) -> float:
    """CatBoost compares the raw score with the logit of its stored threshold."""
    probability = _probability_cut(model)
    if not 0 < probability < 1:
        raise UnsupportedModelError(
            f"CatBoost's stored threshold of {probability} leaves one class"
        )
    return -math.log(1 / probability - 1)


def _exported(model: Any, categorical: Mapping[int, TracedColumn], width: int) -> Any:
    """The model as JSON, with the hashes of texts that these columns may hold."""
    texts = {index: texts_to_hash(column) for index, column in categorical.items()}
    rows = np.zeros((max(map(len, texts.values()), default=1), width), object)
    for index, own in texts.items():
        rows[:, index] = np.resize(np.array(own, object), len(rows))
    pool = library("catboost").Pool(rows, cat_features=list(categorical)) if texts else None
    with tempfile.TemporaryDirectory() as folder:
        model.save_model(f"{folder}/model.json", format="json", pool=pool)
        document = json.loads(Path(folder, "model.json").read_bytes())
    if "oblivious_trees" not in document:
        raise UnsupportedModelError(
            f"CatBoost is supported with grow_policy=SymmetricTree only. {WITHOUT_PROOFS}"
        )
    require_known(
        document, "ctr_data features_info model_info oblivious_trees scale_and_bias", "CatBoost"
    )
    return document
