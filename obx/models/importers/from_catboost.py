"""CatBoost's models. Which way a category goes at a split is asked of CatBoost."""

import json
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from obx.base.errors import ModelError, UnsupportedModelError
from obx.models.forms import LEAF, Ensemble, Floats
from obx.models.importers.catboost_categories import check_categories, texts_to_hash
from obx.models.importers.learner import (
    Learner,
    library,
    own_classes,
    require_known,
    with_tree_count,
)
from obx.models.importers.scoring import summed
from obx.models.importers.trees import Forest, Nodes, constant_tree, no_codes
from obx.models.model import WITHOUT_PROOFS
from obx.models.pipeline.columns import TracedColumn, TracedTable
from obx.models.pipeline.lookups import samples_of
from obx.models.pipeline.operations import TO_FLOAT32
from obx.models.pipeline.thresholds import Threshold
from obx.space.attributes import Category
from obx.space.space import Space

_BINARY = ("Logloss", "CrossEntropy")
CLASSIFYING = (*_BINARY, "MultiClass")
# Poisson and Tweedie go through an exponential of CatBoost's own, which obx cannot copy.
_REGRESSING = ("RMSE", "MAE", "Quantile", "MAPE", "Huber", "Lq", "Expectile", "LogCosh")


class _Split(NamedTuple):
    """A value of the column fails the split if it is at most `border`, or is NaN and `nan_fails`.
    What fails goes left."""

    column: TracedColumn
    border: float
    nan_fails: bool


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
        raise UnsupportedModelError(f"CatBoost's loss function {loss} is not supported")
    if model.get_text_feature_indices() or model.get_embedding_feature_indices():
        raise UnsupportedModelError("CatBoost's text and embedding features are not supported")
    names = tuple(model.feature_names_)
    is_named = names != tuple(map(str, range(len(names))))
    return Learner(
        description=with_tree_count("a CatBoost ensemble", model.tree_count_),
        classes=_trained_classes(model) if is_classifier else (),
        width=len(names),
        names=names if is_named else None,
        copy=partial(_copy, model),
        encode=partial(_with_listed_categories, model.get_cat_feature_indices()),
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
    # Each distinct split gets a column of its own.
    splits = dict(_splits(model, document, table))
    columns = [split.column for split in splits.values()]
    node_splits = {
        index: (column_number, split.border, split.nan_fails)
        for column_number, (index, split) in enumerate(splits.items())
    }
    all_leaves = model.get_leaf_values().reshape(-1, groups)
    leaves_by_tree = np.split(all_leaves, np.cumsum(leaf_counts)[:-1])
    trees = []
    for tree, leaves in zip(document["oblivious_trees"], leaves_by_tree, strict=True):
        own_splits = [node_splits[split["split_index"]] for split in tree["splits"] or ()]
        trees.append(_oblivious_tree(own_splits, leaves))
    trees.append(constant_tree(np.broadcast_to(bias, groups)))
    forest = Forest.of(trees, len(columns), groups)
    if loss == "MultiClass" and threshold:
        raise UnsupportedModelError("a threshold is not supported with the loss MultiClass")
    if loss in _BINARY and model.get_probability_threshold() != 0.5 and not threshold:
        raise UnsupportedModelError("give CatBoost's probability threshold as threshold=")
    return forest.ensemble(space, columns, summed(forest, threshold))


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
        raise UnsupportedModelError("CatBoost is supported with grow_policy=SymmetricTree only")
    require_known(
        document, "ctr_data features_info model_info oblivious_trees scale_and_bias", "CatBoost"
    )
    return document


def _splits(model: Any, document: Any, table: TracedTable) -> Iterator[tuple[int, _Split]]:
    """Each distinct split with its index. A split by category becomes a column of 0 and 1."""
    features = document["features_info"]
    floats = {f["feature_index"]: f for f in features.get("float_features", ())}
    coded = {
        f["feature_index"]: f["flat_feature_index"]
        for f in features.get("categorical_features", ())
    }
    categorical = {index: table.columns[index] for index in coded.values()}
    samples = samples_of(categorical, len(table.columns)).to_numpy(object)
    pool = library("catboost").Pool(samples, cat_features=list(categorical))
    reached = model.calc_leaf_indexes(pool)
    seen = set()
    for tree, leaves in zip(document["oblivious_trees"], reached.T, strict=True):
        for bit, split in enumerate(tree["splits"] or ()):
            index = split["split_index"]
            if index in seen:
                continue
            seen.add(index)
            if split["split_type"] == "FloatFeature":
                feature = floats[split["float_feature_index"]]
                column = table.columns[feature["flat_feature_index"]].then(TO_FLOAT32)
                border = float(np.float32(split["border"]))
                nan_fails = feature["nan_value_treatment"] != "AsTrue"
                yield index, _Split(column, border, nan_fails)
            else:
                # Sample i has the column's level i, and this bit of its leaf says if it passed.
                column = categorical[coded[_categorical_feature_of(split, features)]]
                passed = ((leaves >> bit) & 1).tolist()
                pairs = zip(column.levels, passed, strict=False)
                flags = column.encoded((keys, float(flag)) for (keys, _), flag in pairs)
                yield index, _Split(flags, border=0.5, nan_fails=True)


def _categorical_feature_of(split: Mapping[str, Any], features: Mapping[str, Any]) -> int:
    """The categorical feature that a split is about. Target statistics have the last indices."""
    if split["split_type"] == "OneHotFeature":
        return split["cat_feature_index"]
    require_known([split["split_type"]], "OnlineCtr", "a CatBoost tree")
    before = sum(len(f.get("borders") or ()) for f in features.get("float_features", ()))
    before += sum(len(f.get("values") or ()) for f in features["categorical_features"])
    statistics = [ctr for ctr in features["ctrs"] for _ in ctr["borders"]]
    first, *others = statistics[split["split_index"] - before]["elements"]
    if others or first["combination_element"] != "cat_feature_value":
        raise UnsupportedModelError(
            "CatBoost's target statistics of several attributes are not supported; fit it with "
            f"max_ctr_complexity=1. {WITHOUT_PROOFS}"
        )
    return first["cat_feature_index"]


def _oblivious_tree(splits: list[tuple[int, float, bool]], leaves: Floats) -> Nodes:
    """A full tree with one split for all nodes of each depth: a column, a border and `nan_left`.

    CatBoost's last split gives the highest bit of a leaf's number, so it goes at the root.
    """
    no_split = (0, 0.0, True)
    by_depth = [*reversed(splits), no_split]
    columns, borders, nan_left = map(np.array, zip(*by_depth, strict=True))
    depths = np.arange(len(by_depth))
    depth_of_node = np.repeat(depths, 2**depths)
    inner = np.arange(len(leaves) - 1)
    no_children = np.full(len(leaves), LEAF)
    return Nodes(
        left=np.append(2 * inner + 1, no_children),
        right=np.append(2 * inner + 2, no_children),
        column=columns[depth_of_node],
        threshold=borders[depth_of_node],
        nan_left=nan_left[depth_of_node],
        codes=no_codes(len(depth_of_node)),
        value=np.vstack([np.zeros((len(inner), leaves.shape[1])), leaves]),
    )
