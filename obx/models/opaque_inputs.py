"""What a model that is not copied is given: instances as pandas frames like the user's own."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from obx.models.importers.estimators import as_classifier
from obx.models.pipeline.columns import SourceColumn
from obx.models.pipeline.inputs import dummy_owner, note_data
from obx.space.attributes import Instance, Value
from obx.space.space import Space
from obx.tables.foreign import as_pandas, is_foreign, is_frame, spread_sample
from obx.tables.inferred import column_names, holds_dates, space_from_data
from obx.tables.one_hot import with_one_hot_groups


def input_names(model: Any) -> list[str] | None:
    names = getattr(as_classifier(model), "feature_names_in_", None)
    return None if names is None else list(map(str, names))


def opaque_space(model: Any, data: pd.DataFrame, order: Sequence[str] | None) -> Space:
    """The attributes behind the model's columns. It is tried without any that hold dates."""
    columns, dated = column_names(data), dated_columns(data)
    inputs = order or input_names(model) or columns
    spread = set(columns).difference(inputs)
    names = dict.fromkeys(n if n in columns else dummy_owner(n, spread) or n for n in inputs)
    undated = [name for name in names if name not in dated]
    return with_one_hot_groups(space_from_data(data, undated or names), data)


def dated_columns(data: Any) -> list[str]:
    columns = as_pandas(spread_sample(data), None).items() if is_frame(data) else ()
    return [str(name) for name, cells in columns if holds_dates(cells)]


@dataclass(frozen=True)
class _Column:
    """In some `dtype`, or else as objects with None for a gap, if it `has_none`."""

    source: SourceColumn
    dtype: Any = None
    has_none: bool = False

    def series(self, instances: Sequence[Instance]) -> pd.Series:
        source = self.source
        keys = [instance[source.position] for instance in instances]
        if source.hot is not None:
            return pd.Series([key in source.hot for key in keys])
        assert source.attribute is not None
        values = list(map(source.attribute.value, keys))
        return pd.Series(values, dtype=object) if self.has_none else _in_dtype(values, self.dtype)


def _in_dtype(values: list[Value], dtype: Any) -> pd.Series:
    plain = pd.Series([np.nan if value is None else value for value in values])
    if dtype is None:
        return plain
    if getattr(dtype, "kind", "") not in ("i", "u", "b"):
        return plain.astype(dtype, errors="ignore")
    # An integer or Boolean dtype may not hold a value that the data lacks.
    with suppress(ArithmeticError, TypeError, ValueError):
        cast = pd.Series(values, dtype=dtype)
        if [None if value is pd.NA else value for value in cast.tolist()] == values:
            return cast
    return plain


@dataclass(frozen=True)
class Frames:
    columns: Sequence[_Column]

    def __call__(self, instances: Sequence[Instance]) -> pd.DataFrame:
        return pd.DataFrame({c.source.name: c.series(instances) for c in self.columns})


def frames_like(data: Any, space: Space, sources: Sequence[SourceColumn]) -> Iterator[Frames]:
    """The ways to stand in for the data, the likeliest first.

    From polars and Arrow, a model gets None for a null in text, and NaN among numbers. Categories
    reach a booster as such, but an encoder as text.
    """
    if is_frame(data):
        note_data(sources, as_pandas(data, space))
    if not is_foreign(data):
        yield Frames(list(map(_as_in_pandas, sources)))
        return
    for text_kinds in ("string",), ("string", "categorical"):
        yield Frames([_as_converted(source, text_kinds) for source in sources])


def _as_in_pandas(source: SourceColumn) -> _Column:
    if source.data is None:
        return _Column(source)
    gaps = source.data[source.data.isna()]
    return _Column(source, source.data.dtype, has_none=len(gaps) > 0 and gaps.iloc[0] is None)


def _as_converted(source: SourceColumn, text_kinds: Sequence[str]) -> _Column:
    column = _as_in_pandas(source)
    is_text = source.data is not None and pd.api.types.infer_dtype(source.data) in text_kinds
    has_none = is_text and source.attribute is not None and source.attribute.may_be_missing
    dtype = getattr(column.dtype, "numpy_dtype", column.dtype)
    return _Column(source, dtype, column.has_none or has_none)
