"""XGBoost's classifiers, boosters and files."""

import json
import math
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from obx.base.caching import cached_property
from obx.base.errors import ModelError, UnsupportedModelError
from obx.models.forms import Ensemble
from obx.models.importers import ubjson
from obx.models.importers.learner import BareBooster, Learner, library, own_classes, with_tree_count
from obx.models.importers.scoring import Boost, boosted
from obx.models.importers.xgboost_document import (
    EXPONENTIAL,
    OBJECTIVES,
    REGRESSING,
    XGBoostDocument,
)
from obx.models.options import UnusedEarlyStop
from obx.models.pipeline.columns import Absent, TracedColumn, TracedTable
from obx.models.pipeline.operations import FLOAT32_MAX, TO_FLOAT32
from obx.models.pipeline.thresholds import Threshold
from obx.space.attributes import Category
from obx.space.space import Space


@dataclass(frozen=True, eq=False)
class XGBoostBooster(BareBooster):
    """`rounds` is how many boosting rounds to predict with, or 0 for all. A Booster uses all, but a
    file that a classifier saved stops at that classifier's best round."""

    rounds: int = 0

    def output(self, rows: Any) -> Any:
        return self.booster.inplace_predict(rows, iteration_range=(0, self.rounds))

    @cached_property
    def _objective(self) -> str:
        return json.loads(self.booster.save_config())["learner"]["objective"]["name"]

    @property
    def is_regressor(self) -> bool:
        return self._objective in REGRESSING

    def predict_proba(self, rows: Any) -> Any:
        if self._objective != "multi:softmax":
            return super().predict_proba(rows)
        from scipy.special import softmax

        # With this objective the booster outputs the class. Like XGBClassifier, use the margins.
        rounds = 0, self.rounds
        margins = self.booster.inplace_predict(rows, iteration_range=rounds, predict_type="margin")
        return softmax(margins, axis=1)

    def predict(self, rows: Any) -> Any:
        if self._objective == "multi:softmax":
            return self.output(rows).astype(np.int64)
        return super().predict(rows)


def read_xgboost(path: Path) -> XGBoostBooster | UnusedEarlyStop:
    content = path.read_bytes().removeprefix(b"\xef\xbb\xbf").lstrip()
    is_binary = content[1:2] in (b"L", b"l", b"I", b"i", b"U")
    whole = ubjson.decode(content) if is_binary else json.loads(content)
    if "learner" not in whole:
        raise ModelError(f"{path} is JSON, but not a model from XGBoost's save_model()")
    # XGBoost trusts a file's indices, so they are checked before it sees them.
    XGBoostDocument(whole).forest(0)
    booster = library("xgboost").Booster(model_file=bytearray(content))
    rounds = booster.num_boosted_rounds()
    best = int(booster.attr("best_iteration") or rounds - 1) + 1
    if best >= rounds:
        return XGBoostBooster(booster)
    if booster.attr("scikit_learn"):
        return XGBoostBooster(booster, best)
    return UnusedEarlyStop(XGBoostBooster(booster), best, rounds)


def check_snapshot(content: bytes) -> None:
    """Refuse a damaged booster in the form that it pickles itself in."""
    XGBoostDocument(ubjson.decode(content)["Model"]).forest(0)


def xgboost_model(model: Any) -> Learner:
    is_bare = isinstance(model, XGBoostBooster)
    booster = model.booster if is_bare else model.get_booster()
    document = XGBoostDocument(ubjson.decode(bytes(booster.save_raw("ubj"))))
    classes: tuple[Category, ...]
    if is_bare:
        classes = () if model.is_regressor else tuple(range(max(2, document.groups)))
        rounds = model.rounds
        missing = math.nan
    else:
        classes = own_classes(model)
        rounds = getattr(model, "best_iteration", -1) + 1
        missing = math.nan if model.missing is None else model.missing
        supported = OBJECTIVES if classes else (*REGRESSING, "reg:logistic")
        if document.objective not in supported:
            raise UnsupportedModelError(
                f"{type(model).__name__} with the objective {document.objective} is not supported"
            )
        if document.groups == 2 and document.objective == "multi:softprob":
            raise UnsupportedModelError("for two classes use binary:logistic, not multi:softprob")
    return Learner(
        description=with_tree_count("an XGBoost ensemble", document.tree_count(rounds)),
        classes=classes,
        width=document.width,
        names=tuple(booster.feature_names) if booster.feature_names else None,
        copy=partial(_copy, document, rounds, missing),
        encode=document.encode,
        gap_columns=document.gap_columns() if is_bare else None,
        reads_unstored_as_missing=True,
    )


def _copy(
    document: XGBoostDocument,
    rounds: int,
    missing: float,
    space: Space,
    table: TracedTable,
    threshold: Threshold | None,
) -> Ensemble:
    link, cut = OBJECTIVES.get(document.objective, ("above", 0.0))
    if threshold and document.objective in OBJECTIVES:
        if link != "probability" or document.groups > 1:
            raise UnsupportedModelError(f"a threshold is not supported with {document.objective}")
        threshold = replace(threshold, of_probability=True)
    could_be_code = missing >= 0 and float(missing).is_integer()
    if could_be_code and any(column.source.categories is not None for column in table.columns):
        raise UnsupportedModelError(
            f"XGBoost's missing={missing} is not supported with native categories: which category "
            "has that code depends on the frame that it is given"
        )
    forest = document.forest(rounds)
    groups = np.array(document.model["tree_info"][: len(forest.roots)], dtype=np.int64)
    boost = Boost(document.leaf_values(forest), groups, document.start, link, threshold, cut)
    if document.objective in EXPONENTIAL:
        boost = replace(boost, is_exponential=True, response=partial(_response, document.empty))
    columns = [_as_xgboost_reads(column, float(np.float32(missing))) for column in table.columns]
    return forest.ensemble(space, columns, boosted(boost, forest.roots, forest.is_leaf))


def _response(empty: Any, raw: Any) -> Any:
    return empty.inplace_predict(np.zeros((len(raw), empty.num_features())), base_margin=raw)


def _as_xgboost_reads(column: TracedColumn, missing: float) -> TracedColumn:
    """The column in float32, with absent sparse entries and the `missing` value as NaN."""
    column = column.then(TO_FLOAT32)
    column.limit(FLOAT32_MAX)
    column = column.mapped(lambda v: math.nan if isinstance(v, Absent) or v == missing else v)
    return column if math.isnan(missing) else column.flattened([(missing, missing)], [math.nan])
