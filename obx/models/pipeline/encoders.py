"""One-hot and ordinal encoders, and the category codes of XGBoost and LightGBM."""

import copy
import math
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd

from obx.base.errors import ModelError, UnsupportedModelError
from obx.models.pipeline.columns import Absent, TracedColumn, TracedTable, is_nan
from obx.models.pipeline.operations import TO_FLOAT32
from obx.space.valuesets import ValueSet


def one_hot(step: Any, table: TracedTable) -> TracedTable:
    looked_up, samples = _samples(step, table)
    encoder = plain_copy(step)
    encoder.sparse_output, encoder.dtype = True, np.float64
    encoded = encoder.transform(samples).tocsc()
    # For each output column, the input column that it comes from.
    owners = np.repeat(np.arange(len(looked_up)), step._n_features_outs)
    cold = Absent() if step.sparse_output else 0.0
    domains = [_keys_of_levels(column, range(len(column.levels))) for column in looked_up]
    columns = []
    for output, owner in enumerate(owners):
        rows = encoded.indices[encoded.indptr[output] : encoded.indptr[output + 1]]
        hot = _keys_of_levels(looked_up[owner], rows.tolist())
        columns.append(looked_up[owner].encoded([(hot, 1.0), (domains[owner] - hot, cold)]))
    return TracedTable(tuple(columns), step.sparse_output, np.dtype(step.dtype))


def ordinal(step: Any, table: TracedTable) -> TracedTable:
    looked_up, samples = _samples(step, table)
    codes = plain_copy(step).transform(samples)
    columns = []
    for index, column in enumerate(looked_up):
        levels = [(keys, float(codes[row, index])) for row, (keys, _) in enumerate(column.levels)]
        columns.append(column.encoded(levels))
    return TracedTable(tuple(columns), sparse=False, stored=np.dtype(step.dtype))


def category_codes(column: TracedColumn, categories: Any, refused_by: str | None) -> TracedColumn:
    """A pandas-categorical column as its codes.

    An unseen value becomes NaN. If the library raises an error on one instead, `refused_by` names
    that library.
    """
    column.source.categories = categories
    column = _as_levels(column, categories)
    codes = {category: float(code) for code, category in enumerate(categories)}
    unseen = [value for _, value in column.levels if not is_nan(value) and value not in codes]
    _check_unseen(column, unseen, categories, refused_by)
    return column.encoded((keys, codes.get(value, math.nan)) for keys, value in column.levels)


def plain_copy(step: Any) -> Any:
    """A copy of a step that takes and gives arrays."""
    encoder = copy.copy(step)
    encoder._sklearn_output_config = {"transform": "default"}
    vars(encoder).pop("feature_names_in_", None)
    return encoder


def _keys_of_levels(column: TracedColumn, rows: Collection[int]) -> ValueSet:
    """The keys that some rows of the samples stand for. Rows past the levels are only padding."""
    sets = [column.levels[row][0] for row in rows if row < len(column.levels)]
    return ValueSet.covering(span for keys in sets for span in keys.spans())


def _samples(step: Any, table: TracedTable) -> tuple[list[TracedColumn], Any]:
    """The columns with levels only, and an array to give the encoder. Row i has each column's level
    i, and shorter columns are padded with a known category."""
    refused_by = type(step).__name__ if step.handle_unknown == "error" else None
    columns = [
        by_category(column, known, refused_by)
        for column, known in zip(table.columns, step.categories_, strict=True)
    ]
    height = max(1, *(len(column.levels) for column in columns))
    samples = np.empty((height, len(columns)), dtype=object)
    for j, (column, known) in enumerate(zip(columns, step.categories_, strict=True)):
        samples[:, j] = known[:1].tolist()[0]
        samples[: len(column.levels), j] = [value for _, value in column.levels]
    return columns, samples


def by_category(
    column: TracedColumn, categories: Any, refused_by: str | None, as_objects: bool = True
) -> TracedColumn:
    """The column with levels only, for a step that looks its values up among `categories`.

    `refused_by` names the step if it raises an error on an unseen value.
    """
    known = categories.tolist()
    column.source.as_objects |= as_objects and categories.dtype.kind not in "biuf"
    column = _as_levels(column, known)
    knows_nan = any(map(is_nan, known))
    if knows_nan and None in known:
        raise UnsupportedModelError(
            f"the encoder tells None from NaN in {column.source.label}, and to obx both are the "
            "missing value; fit the model with one of them"
        )
    if knows_nan or None in known:
        column.source.tells_gaps_apart |= column.has_own_gap
    if None in known:
        column.source.missing_as = None
        column = column.mapped(lambda value: None if is_nan(value) else value)
    if refused_by and not knows_nan:
        column.require_present(refused_by)
    seen = set(known)
    unseen = [value for _, value in column.levels if not is_nan(value) and value not in seen]
    _check_unseen(column, unseen, categories, refused_by)
    return column


def _as_levels(column: TracedColumn, known: Sequence[Any]) -> TracedColumn:
    """The column with a level for each known number, and one for all the other numbers."""
    column.source.read = True
    # The bins of pandas.cut are declared by their text.
    bins = {str(value): value for value in known if isinstance(value, pd.Interval)}
    if bins:
        column.source.spellings = bins
        column = column.mapped(lambda value: bins.get(value, value))
    if column.is_raw and column.source.hot is None:
        values = {None if is_nan(value) else value for value in known}
        column.source.trained |= (values - set(bins.values())) | bins.keys()
    numbers = [v for v in known if isinstance(v, int | float | np.number) and math.isfinite(v)]
    column = column.flattened([(float(v), float(v)) for v in numbers], numbers)
    if not column.ramp:
        return column
    # All other numbers are unknown to the step, so any one of them can stand for the rest.
    not_negative = column.ramp & ValueSet.between(0, column.ramp.last)
    key = not_negative.first if not_negative else column.ramp.first
    other = float(column.values([key])[0])
    return column.with_levels([*column.levels, (column.ramp, other)], ValueSet())


def _check_unseen(
    column: TracedColumn, unseen: Sequence[Any], known: Any, refused_by: str | None
) -> None:
    """Refuse values on which the step raises, and those that look like a slip of spelling."""
    if refused_by and set(column.operations) <= {TO_FLOAT32} and column.source.only is None:
        column.source.only = list(known)
    if not unseen:
        return
    name = column.source.label
    listed = ", ".join(map(_shown, known[:12])) + (", …" if len(known) > 12 else "")
    advice = f"declare {name} with the values that it was trained on: {listed}"
    if refused_by:
        raise ModelError(f"{refused_by} has never seen {name} = {_shown(unseen[0])}; {advice}")
    declared = {value for _, value in column.levels}
    lookalikes = {str(v).strip().casefold(): v for v in known if v not in declared}
    for value in unseen:
        lookalike = lookalikes.get(str(value).strip().casefold())
        if lookalike is not None and not is_nan(lookalike):
            raise ModelError(f"the model knows {_shown(lookalike)}, not {_shown(value)}; {advice}")
    present = sum(value is not None and not is_nan(value) for _, value in column.levels)
    if len(unseen) == present and any(v is not None and not is_nan(v) for v in known):
        raise ModelError(f"the model has never seen any declared value of {name}; {advice}")


def _shown(value: Any) -> str:
    return repr(str(value)) if isinstance(value, str) else str(value)
