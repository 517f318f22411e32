"""interpret's explainable boosting machines: each term is a table, and becomes one tree."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from obx.base.errors import UnsupportedModelError
from obx.models.forms import Ensemble, Floats
from obx.models.importers.learner import Learner, library, own_classes
from obx.models.importers.scoring import summed
from obx.models.importers.trees import Forest, constant_tree, lookup_tree
from obx.models.pipeline.columns import TracedColumn, TracedTable, is_nan
from obx.models.pipeline.encoders import by_category
from obx.models.pipeline.thresholds import Threshold
from obx.space.space import Space


def boosting_machine(model: Any) -> Learner:
    if model.link_ not in ("logit", "mlogit", "identity", "log"):
        raise UnsupportedModelError(
            f"a boosting machine with the link {model.link_} is not supported"
        )
    names = tuple(model.feature_names_in_)
    is_named = names != tuple(f"feature_{index:04}" for index in range(len(names)))
    return Learner(
        description=f"an explainable boosting machine of {len(model.term_features_)} terms",
        classes=own_classes(model),
        width=len(names),
        names=names if is_named else None,
        copy=partial(_copy, model),
        encode=partial(_with_trained_texts, model),
    )


def _with_trained_texts(model: Any, table: TracedTable) -> TracedTable:
    columns = list(table.densified().columns)
    for index, binnings in enumerate(model.bins_):
        if binnings and isinstance(binnings[0], dict):
            columns[index] = _as_trained(columns[index], binnings[0])
    return replace(table, columns=tuple(columns))


def _as_trained(column: TracedColumn, texts: Mapping[str, int]) -> TracedColumn:
    """The column with each category as the text that the model was trained on. The library knows a
    category by its text, so 1 and 1.0 differ."""
    is_text = any(isinstance(value, str) for _, value in column.levels)
    spellings = {text if is_text else _value_of_text(text): text for text in texts}
    if len(spellings) < len(texts) or not (column.is_raw or is_text or _are_floats(texts)):
        raise UnsupportedModelError(
            f"the model's categories of {column.source.label} are ambiguous"
        )
    made = by_category(column, np.array(list(spellings), object), None, as_objects=column.is_raw)
    if column.is_raw and column.source.hot is None:
        column.source.spellings = spellings
    return made.mapped(lambda value: spellings.get(value, value))


def _value_of_text(text: str) -> Any:
    with suppress(ValueError):
        return int(text) if text.lstrip("-").isdecimal() else float(text)
    return {"False": False, "True": True}.get(text, text)


def _are_floats(texts: Mapping[str, int]) -> bool:
    return all(isinstance(_value_of_text(text), float) for text in texts)


def _copy(model: Any, space: Space, table: TracedTable, threshold: Threshold | None) -> Ensemble:
    columns: list[TracedColumn] = []
    trees = [constant_tree(np.atleast_1d(model.intercept_))]
    for features, scores in zip(model.term_features_, model.term_scores_, strict=True):
        binned = []
        for feature in features:
            # A feature has a binning for terms of each size. The last serves all larger terms too.
            binnings = model.bins_[feature]
            bins = binnings[min(len(features), len(binnings)) - 1]
            column, highest = _binned(table.columns[feature], bins)
            binned.append((len(columns), highest))
            columns.append(column)
        trees.append(lookup_tree(binned, scores.reshape(*scores.shape[: len(binned)], -1)))
    forest = Forest.of(trees, len(columns), trees[0].value.shape[1])
    response = partial(_response, model.link_)
    scoring = summed(forest, threshold, response, is_exponential=model.link_ == "log")
    return forest.ensemble(space, columns, scoring)


def _response(link: str, raw: Floats) -> Floats:
    made = library("interpret.utils").inv_link(raw, link, math.nan)
    return made if made.ndim == 1 else made[:, 1]


def _binned(column: TracedColumn, bins: Any) -> tuple[TracedColumn, Floats]:
    """The column as numbers, and the highest number in each bin but the last.

    The library keeps bin 0 for the missing value, and a last bin for an unseen category.
    """
    if not isinstance(bins, dict):
        return column.numeric(), np.nextafter(bins, -np.inf)
    unseen = max(bins.values(), default=0) + 1
    coded = column.mapped(lambda v: math.nan if is_nan(v) else float(bins.get(v, unseen)))
    return coded, np.arange(1.0, unseen)
