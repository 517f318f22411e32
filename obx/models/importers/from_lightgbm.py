"""LightGBM's classifiers, boosters and text files."""

import math
import re
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from obx.base.caching import cached_property
from obx.base.errors import UnsupportedModelError
from obx.models.forms import Ensemble
from obx.models.importers.learner import BareBooster, Learner, library, own_classes, with_tree_count
from obx.models.importers.lightgbm_document import (
    EXPONENTIAL,
    REGRESSING,
    LightGBMDocument,
    check_text,
)
from obx.models.importers.scoring import Boost, boosted
from obx.models.pipeline.columns import TracedColumn, TracedTable
from obx.models.pipeline.thresholds import Threshold
from obx.space.space import Space

# LightGBM takes a number no larger than this for zero.
_ZERO = float(np.float32(1e-35))


class LightGBMBooster(BareBooster):
    @cached_property
    def is_regressor(self) -> bool:
        return self.booster.dump_model(1).get("objective", "custom").split()[0] in REGRESSING

    def output(self, rows: Any) -> Any:
        return self.booster.predict(rows)


def read_lightgbm(path: Path) -> LightGBMBooster:
    text = path.read_text(encoding="utf-8-sig")
    check_text(text)
    # Without the trees' sizes it parses them in one thread, where an error is only an exception.
    unsized = re.sub(r"(?m)^tree_sizes=.*\n", "", text)
    return LightGBMBooster(library("lightgbm").Booster(model_str=unsized))


def lightgbm_model(model: Any) -> Learner:
    is_bare = isinstance(model, LightGBMBooster)
    booster = model.booster if is_bare else model.booster_
    if not is_bare and model.get_params().get("pred_early_stop"):
        raise UnsupportedModelError("LightGBM's pred_early_stop is not supported")
    # Like predict(), this stops at the best iteration.
    document = LightGBMDocument.parse(booster.model_to_string())
    classes = () if document.objective in REGRESSING else tuple(range(max(2, document.groups)))
    sigmoid = float(booster.params.get("sigmoid", document.steepness))
    if not is_bare and own_classes(model) and not classes:
        raise UnsupportedModelError(f"a classifier cannot have the objective {document.objective}")
    is_regressor = not is_bare and not own_classes(model)
    return Learner(
        description=with_tree_count("a LightGBM ensemble", len(document.trees)),
        classes=classes if is_bare else own_classes(model),
        width=document.width,
        names=document.names,
        copy=partial(_copy, document, sigmoid, is_regressor),
        underscores_names=True,
        encode=document.encode,
    )


def _copy(
    document: LightGBMDocument,
    sigmoid: float,
    is_regressor: bool,
    space: Space,
    table: TracedTable,
    threshold: Threshold | None,
) -> Ensemble:
    forest = document.forest()
    groups = document.groups
    has_regression_objective = document.objective in REGRESSING
    if threshold and is_regressor and not has_regression_objective:
        threshold = replace(threshold, of_probability=True)
    if threshold and groups > 1:
        raise UnsupportedModelError("a threshold is not supported with the objective multiclass")
    # A booster predicts with the value as given, or with the six digits of its text.
    if threshold and threshold.of_probability and sigmoid != document.steepness:
        raise UnsupportedModelError(f"a threshold is not supported with sigmoid={sigmoid}")
    rounds = len(document.trees) // groups
    # A random forest's raw score is a sum, and only its probability comes from the mean.
    is_raw = threshold and not threshold.of_probability and not has_regression_objective
    is_mean = "average_output" in document.header and not is_raw
    boost = Boost(
        values=forest.nodes.value,
        groups=np.tile(np.arange(groups), rounds),
        start=np.zeros(groups),
        link="probability",
        threshold=threshold,
        steepness=document.steepness,
        divisor=rounds if is_mean else 1,
        is_exponential=document.objective in EXPONENTIAL,
    )
    # The trees split on two versions of each column: as it is, and with zero as missing.
    columns = []
    for column in table.columns:
        plain = column.numeric() if table.sparse else _with_zero_as(column, 0.0)
        columns += [plain, _with_zero_as(column, math.nan)]
    scoring = boosted(boost, forest.roots, forest.is_leaf)
    return forest.ensemble(space, columns, scoring, least_code=math.nextafter(-1.0, 0.0))


def _with_zero_as(column: TracedColumn, value: float) -> TracedColumn:
    column = column.numeric().mapped(lambda v: value if abs(v) <= _ZERO else v)
    return column.flattened([(-_ZERO, _ZERO)], [value])
