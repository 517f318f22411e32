"""Target encoders, category_encoders and optbinning. Each step is asked for its own numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from obx.base.errors import UnsupportedModelError
from obx.models.pipeline.columns import TracedColumn, TracedTable, bin_spans
from obx.models.pipeline.encoders import by_category, plain_copy
from obx.models.pipeline.scorecards import special_codes
from obx.space.valuesets import ValueSet


def target_encoder(step: Any, table: TracedTable) -> TracedTable:
    known = enumerate(step.categories_)
    looked_up = {i: by_category(table.columns[i], categories, None) for i, categories in known}
    owners = np.repeat(list(looked_up), len(step.encodings_) // len(looked_up)).tolist()
    return _tabulated(plain_copy(step), table, looked_up, owners, None)


def category_encoder(step: Any, table: TracedTable) -> TracedTable:
    """An encoder from category_encoders. It passes on unchanged the columns that it does not
    encode."""
    names = list(step.feature_names_in_)
    outputs = list(step.feature_names_out_)
    if getattr(step, "composite_cols", None) or not set(outputs) <= set(names):
        raise UnsupportedModelError(f"{type(step).__name__} of joined columns is not supported")
    refused_by = type(step).__name__ if step.handle_unknown == "error" else None
    looked_up = {}
    for entry in getattr(step, "ordinal_encoder", step).mapping:
        index = names.index(entry["col"])
        known = np.array(list(entry["mapping"].keys()), object)
        looked_up[index] = by_category(table.columns[index], known[pd.notna(known)], refused_by)
    encoded = _tabulated(step, table, looked_up, list(map(names.index, outputs)), names)
    return replace(encoded, stored=None) if step.return_df else encoded


def binning_process(step: Any, table: TracedTable) -> TracedTable:
    process = getattr(step, "process", step)
    names = list(process.variable_names)
    owners = process.get_support(indices=True).tolist()
    looked_up = {i: _binned(table.columns[i], process._binned_variables[names[i]]) for i in owners}
    return _tabulated(step, table, looked_up, owners, names)


def _binned(column: TracedColumn, binning: Any) -> TracedColumn:
    if type(binning).__name__ not in ("OptimalBinning", "ContinuousOptimalBinning"):
        raise UnsupportedModelError(f"optbinning's {type(binning).__name__} is not supported")
    special = special_codes(binning)
    if binning.dtype == "categorical":
        known = [*(category for group in binning.splits for category in group), *special]
        return by_category(column, np.array(list(dict.fromkeys(known)), object), None)
    numbers = sorted({float(code) for code in special if not isinstance(code, str)})
    column = column.numeric().flattened([(x, x) for x in numbers], numbers)
    edges = np.asarray(binning.splits, np.float64)
    bins = [keys for keys in column.between(bin_spans(edges)) if keys]
    values = column.values([keys.nearest(0) for keys in bins]).tolist()
    return column.with_levels([*column.levels, *zip(bins, values, strict=True)], ValueSet())


def samples_of(columns: Mapping[int, TracedColumn], width: int) -> pd.DataFrame:
    """A table in which each of these columns lists the values of its levels. The others are 0."""
    height = max([1, *(len(column.levels) for column in columns.values())])
    frame = pd.DataFrame(np.zeros((height, width)))
    for index, column in columns.items():
        values = [value for _, value in column.levels] or [0.0]
        dtype = object if column.source.as_objects else None
        padding = [values[0]] * (height - len(values))
        frame[index] = pd.Series(values + padding, dtype=dtype)
    return frame


def _tabulated(
    step: Any,
    table: TracedTable,
    looked_up: Mapping[int, TracedColumn],
    owners: Sequence[int],
    names: Sequence[Any] | None,
) -> TracedTable:
    """The step's output, found by running it on every level of the `looked_up` columns.

    `owners` has the index of the input column behind each output. An input that is not looked up
    passes through. The step is given a frame with these `names`, or an array if there are none.
    """
    columns = [looked_up.get(owner, table.columns[owner]) for owner in owners]
    if all(column.levels for column in looked_up.values()):
        samples = samples_of(looked_up, len(table.columns))
        given = samples.to_numpy(object) if names is None else samples.set_axis(names, axis=1)
        made = np.asarray(step.transform(given), np.float64)
        for output, owner in enumerate(owners):
            if owner in looked_up:
                column = looked_up[owner]
                sets = [keys for keys, _ in column.levels]
                columns[output] = column.encoded(zip(sets, made[:, output].tolist(), strict=False))
    return TracedTable(tuple(columns), sparse=False, stored=np.dtype(np.float64))
