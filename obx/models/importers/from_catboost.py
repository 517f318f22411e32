"""CatBoost's models. Which way a category goes at a split is asked of CatBoost."""

import json
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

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
from obx.models.pipeline.columns import TO_FLOAT32, TracedColumn, TracedTable
from obx.models.pipeline.lookups import samples_of
from obx.models.pipeline.thresholds import Threshold
from obx.space.attributes import Category
from obx.space.space import Space

CLASSIFYING = ("Logloss", "CrossEntropy", "MultiClass")
# Poisson and Tweedie go through an exponential of CatBoost's own, which obx cannot copy.
_PLAIN = ("RMSE", "MAE", "Quantile", "MAPE", "Huber", "Lq", "Expectile", "LogCosh")


def loss_of(model: Any) -> str:
    """A sum of models has no parameters of its own, and a loss only if they all share one."""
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
    loss, is_classifier = loss_of(model), type(model).__name__ == "CatBoostClassifier"
    if loss not in (CLASSIFYING if is_classifier else _PLAIN):
        raise UnsupportedModelError(f"CatBoost's loss function {loss} is not supported")
    if model.get_text_feature_indices() or model.get_embedding_feature_indices():
        raise UnsupportedModelError("CatBoost's text and embedding features are not supported")
    names, classes = tuple(model.feature_names_), _trained_classes(model) if is_classifier else ()
    description = with_tree_count("a CatBoost ensemble", model.tree_count_)
    copy, encode = partial(_copy, model), partial(_listed, model.get_cat_feature_indices())
    is_named = names != tuple(map(str, range(len(names))))
    return Learner(
        description, classes, len(names), names if is_named else None, copy, encode=encode
    )


def _trained_classes(model: Any) -> tuple[Category, ...]:
    """`classes_count` and `class_names` can name classes that no row had, and none ever gets."""
    classes = own_classes(model) or (0, 1)
    if loss_of(model) != "MultiClass":
        return classes
    trained = json.loads(model.get_metadata()["class_params"])["class_to_label"]
    return classes if len(trained) == len(classes) else tuple(classes[int(k)] for k in trained)


def _listed(categorical: list[int], table: TracedTable) -> TracedTable:
    """CatBoost keeps only hashes of categories, so each declared value is tried."""
    columns = list(table.densified().columns)
    for index in categorical:
        source = columns[index].source
        source.as_objects, source.only = True, source.only or []
        columns[index].require_present("CatBoost's categorical feature")
        listed = columns[index].enumerated("a categorical feature of CatBoost")
        columns[index] = listed.mapped(partial(_as_category, source.label))
    return replace(table, columns=tuple(columns))


def _as_category(name: str, value: Any) -> str | int:
    """An encoder's codes are traced as floats."""
    if isinstance(value, float) and not value.is_integer():
        raise ModelError(
            f"CatBoost takes text or whole numbers for the categories of {name}, not {value}; "
            f"declare {name} with the values that it was trained on"
        )
    return int(value) if isinstance(value, float) else value


def _copy(model: Any, space: Space, table: TracedTable, threshold: Threshold | None) -> Ensemble:
    categorical = {index: table.columns[index] for index in model.get_cat_feature_indices()}
    document = _document(model, categorical, len(table.columns))
    check_categories(document, categorical)
    (scale, bias), loss = model.get_scale_and_bias(), loss_of(model)
    if scale != 1:
        raise UnsupportedModelError("a CatBoost model with a scale is not supported")
    groups = len(document["oblivious_trees"][0]["leaf_values"]) // model.get_tree_leaf_counts()[0]
    splits = dict(_splits(model, document, table))
    numbers = {index: number for number, index in enumerate(splits)}
    values = model.get_leaf_values().reshape(-1, groups)
    leaves = np.split(values, np.cumsum(model.get_tree_leaf_counts())[:-1])
    trees = []
    for tree, own in zip(document["oblivious_trees"], leaves, strict=True):
        indices = [split["split_index"] for split in tree["splits"] or ()]
        trees.append(_oblivious([(numbers[i], *splits[i][1:]) for i in indices], own))
    trees.append(constant_tree(np.broadcast_to(bias, groups)))
    forest, columns = Forest.of(trees, len(splits), groups), [split[0] for split in splits.values()]
    if loss == "MultiClass" and threshold:
        raise UnsupportedModelError("a threshold is not supported with the loss MultiClass")
    if loss in CLASSIFYING[:2] and model.get_probability_threshold() != 0.5 and not threshold:
        raise UnsupportedModelError("give CatBoost's probability threshold as threshold=")
    return forest.ensemble(space, columns, summed(forest, threshold))


def _document(model: Any, categorical: Mapping[int, TracedColumn], width: int) -> Any:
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


def _splits(
    model: Any, document: Any, table: TracedTable
) -> Iterator[tuple[int, tuple[TracedColumn, float, bool]]]:
    """Each split's index; a column, the highest value that fails it, and whether NaN does."""
    features = document["features_info"]
    floats = {f["feature_index"]: f for f in features.get("float_features", ())}
    coded = {
        f["feature_index"]: f["flat_feature_index"]
        for f in features.get("categorical_features", ())
    }
    categorical = {index: table.columns[index] for index in coded.values()}
    samples = samples_of(categorical, len(table.columns)).to_numpy(object)
    pool = library("catboost").Pool(samples, cat_features=list(categorical))
    reached, seen = model.calc_leaf_indexes(pool), set()
    for tree, leaves in zip(document["oblivious_trees"], reached.T, strict=True):
        for bit, split in enumerate(tree["splits"] or ()):
            if (index := split["split_index"]) in seen:
                continue
            seen.add(index)
            if split["split_type"] == "FloatFeature":
                feature = floats[split["float_feature_index"]]
                column = table.columns[feature["flat_feature_index"]].then(TO_FLOAT32)
                border = float(np.float32(split["border"]))
                yield index, (column, border, feature["nan_value_treatment"] != "AsTrue")
                continue
            column = categorical[coded[_owner(split, features)]]
            passed = zip(column.levels, (leaves >> bit & 1).tolist(), strict=False)
            yield index, (column.encoded((keys, float(x)) for (keys, _), x in passed), 0.5, True)


def _owner(split: Mapping[str, Any], features: Mapping[str, Any]) -> int:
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


def _oblivious(splits: list[tuple[int, float, bool]], leaves: Floats) -> Nodes:
    """Each level has one split. The last split gives the highest bit of a leaf's number."""
    inner = np.arange(len(leaves) - 1)
    levels = np.repeat(np.arange(len(splits) + 1), 2 ** np.arange(len(splits) + 1))
    columns, borders, nan_left = (
        np.array(x)[levels] for x in zip(*splits[::-1], (0, 0.0, True), strict=True)
    )
    left, right = (np.append(2 * inner + side, np.full(len(leaves), LEAF)) for side in (1, 2))
    values = np.vstack([np.zeros((len(inner), leaves.shape[1])), leaves])
    return Nodes(left, right, columns, borders, nan_left, no_codes(len(levels)), values)
