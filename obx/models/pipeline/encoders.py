"""One-hot and ordinal encoders, and the category codes of XGBoost and LightGBM."""

import copy
import math
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd

from obx.base.errors import ModelError, UnsupportedModelError
from obx.models.pipeline.columns import TO_FLOAT32, Absent, TracedColumn, TracedTable, is_nan
from obx.space.valuesets import ValueSet


def one_hot(step: Any, table: TracedTable) -> TracedTable:
    looked_up, samples = _samples(step, table)
    encoder = plain_copy(step)
    encoder.sparse_output, encoder.dtype = True, np.float64
    encoded = encoder.transform(samples).tocsc()
    owners = np.repeat(np.arange(len(looked_up)), step._n_features_outs)
    cold = Absent() if step.sparse_output else 0.0
    domains = [_united(column, range(len(column.levels))) for column in looked_up]
    columns = []
    for output, owner in enumerate(owners):
        rows = encoded.indices[encoded.indptr[output] : encoded.indptr[output + 1]]
        hot = _united(looked_up[owner], rows.tolist())
        columns.append(looked_up[owner].encoded([(hot, 1.0), (domains[owner] - hot, cold)]))
    return TracedTable(tuple(columns), step.sparse_output, np.dtype(step.dtype))


def ordinal(step: Any, table: TracedTable) -> TracedTable:
    looked_up, samples = _samples(step, table)
    codes = plain_copy(step).transform(samples)
    columns = (
        column.encoded((keys, float(codes[i, j])) for i, (keys, _) in enumerate(column.levels))
        for j, column in enumerate(looked_up)
    )
    return TracedTable(tuple(columns), False, np.dtype(step.dtype))


def category_codes(column: TracedColumn, categories: Any, refuser: str | None) -> TracedColumn:
    """A pandas-categorical column as its codes. Unseen values are NaN, unless there's a refuser."""
    column.source.categories = categories
    column = _looked_up(column, categories)
    codes = {category: float(code) for code, category in enumerate(categories)}
    unseen = [value for _, value in column.levels if not is_nan(value) and value not in codes]
    _check_unseen(column, unseen, categories, refuser)
    return column.encoded((keys, codes.get(value, math.nan)) for keys, value in column.levels)


def plain_copy(step: Any) -> Any:
    """A copy of a step that takes and gives arrays."""
    encoder = copy.copy(step)
    encoder._sklearn_output_config = {"transform": "default"}
    vars(encoder).pop("feature_names_in_", None)
    return encoder


def _united(column: TracedColumn, rows: Collection[int]) -> ValueSet:
    levels = column.levels
    return ValueSet.covering(s for row in rows if row < len(levels) for s in levels[row][0].spans())


def _samples(step: Any, table: TracedTable) -> tuple[list[TracedColumn], Any]:
    """The columns as levels alone, and an array that lists each column's values for the encoder."""
    refuser = type(step).__name__ if step.handle_unknown == "error" else None
    columns = [
        by_category(column, known, refuser)
        for column, known in zip(table.columns, step.categories_, strict=True)
    ]
    height = max(1, *(len(column.levels) for column in columns))
    samples = np.empty((height, len(columns)), dtype=object)
    for j, (column, known) in enumerate(zip(columns, step.categories_, strict=True)):
        samples[:, j] = known[:1].tolist()[0]
        samples[: len(column.levels), j] = [value for _, value in column.levels]
    return columns, samples


def by_category(
    column: TracedColumn, categories: Any, refuser: str | None, as_objects: bool = True
) -> TracedColumn:
    """The column as levels alone, for a step that looks its values up among these."""
    known = categories.tolist()
    column.source.as_objects |= as_objects and categories.dtype.kind not in "biuf"
    column = _looked_up(column, known)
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
    if refuser and not knows_nan:
        column.require_present(refuser)
    seen = set(known)
    unseen = [value for _, value in column.levels if not is_nan(value) and value not in seen]
    _check_unseen(column, unseen, categories, refuser)
    return column


def _looked_up(column: TracedColumn, known: Sequence[Any]) -> TracedColumn:
    """The column with a level for each known number, and one for all the other numbers."""
    column.source.read = True
    # The bins of pandas.cut are declared by their text.
    if bins := {str(value): value for value in known if isinstance(value, pd.Interval)}:
        column.source.spellings = bins
        column = column.mapped(lambda value: bins.get(value, value))
    if column.is_raw and column.source.hot is None:
        column.source.trained |= {*bins, *(None if is_nan(v) else v for v in known)} - {
            *bins.values()
        }
    numbers = [v for v in known if isinstance(v, int | float | np.number) and math.isfinite(v)]
    column = column.flattened([(float(v), float(v)) for v in numbers], numbers)
    if not column.ramp:
        return column
    nearest_zero = column.ramp & ValueSet.between(0, column.ramp.last) or column.ramp
    other = float(column.values([nearest_zero.first])[0])
    return column.with_levels([*column.levels, (column.ramp, other)], ValueSet())


def _check_unseen(
    column: TracedColumn, unseen: Sequence[Any], known: Any, refuser: str | None
) -> None:
    """Refuse values on which the step raises, and those that look like a slip of spelling."""
    if refuser and set(column.operations) <= {TO_FLOAT32} and column.source.only is None:
        column.source.only = list(known)
    if not unseen:
        return
    name = column.source.label
    listed = ", ".join(map(_shown, known[:12])) + (", …" if len(known) > 12 else "")
    advice = f"declare {name} with the values that it was trained on: {listed}"
    if refuser:
        raise ModelError(f"{refuser} has never seen {name} = {_shown(unseen[0])}; {advice}")
    declared = {value for _, value in column.levels}
    lookalikes = {str(v).strip().casefold(): v for v in known if v not in declared}
    for value in unseen:
        twin = lookalikes.get(str(value).strip().casefold())
        if twin is not None and not is_nan(twin):
            raise ModelError(f"the model knows {_shown(twin)}, not {_shown(value)}; {advice}")
    present = sum(value is not None and not is_nan(value) for _, value in column.levels)
    if len(unseen) == present and any(v is not None and not is_nan(v) for v in known):
        raise ModelError(f"the model has never seen any declared value of {name}; {advice}")


def _shown(value: Any) -> str:
    return repr(str(value)) if isinstance(value, str) else str(value)
