"""What a model that is not copied is given: instances as pandas frames like the user's own."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from obx.models.importers.estimators import as_classifier
from obx.models.pipeline.columns import SourceColumn
from obx.models.pipeline.inputs import dummy_owner, note_data
from obx.space.attributes import Category, Instance, Value
from obx.space.population import Population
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
class ColumnType:
    """A column that the model is given. It has a `dtype`, or whichever pandas infers. If it
    `has_none`, it holds objects instead, with None for a gap."""

    name: str
    dtype: Any = None
    has_none: bool = False

    def stored(self) -> dict[str, Any]:
        stored = {"name": self.name, "has_none": self.has_none}
        if isinstance(self.dtype, pd.CategoricalDtype):
            categories = self.dtype.categories.tolist()
            return {**stored, "categories": categories, "ordered": self.dtype.ordered}
        return {**stored, "dtype": None if self.dtype is None else str(self.dtype)}

    @staticmethod
    def from_stored(stored: Mapping[str, Any]) -> "ColumnType":
        if "categories" in stored:
            dtype = pd.CategoricalDtype(stored["categories"], stored["ordered"])
        else:
            dtype = stored["dtype"] and pd.api.types.pandas_dtype(stored["dtype"])
        return ColumnType(stored["name"], dtype, stored["has_none"])


@dataclass(frozen=True)
class InputLayout:
    """How a model that is not copied is called: the `columns` of its frames, the `classes` that it
    answers with, and the columns of the data that are `left_out`."""

    columns: tuple[ColumnType, ...]
    classes: tuple[Category, ...]
    left_out: tuple[str, ...] = ()

    def stored(self) -> dict[str, Any]:
        columns = [column.stored() for column in self.columns]
        return {"columns": columns, "classes": self.classes, "left_out": self.left_out}

    @staticmethod
    def from_stored(stored: Mapping[str, Any]) -> "InputLayout":
        columns = tuple(map(ColumnType.from_stored, stored["columns"]))
        return InputLayout(columns, tuple(stored["classes"]), tuple(stored["left_out"]))


@dataclass(frozen=True)
class Frames:
    """Turns instances into a frame."""

    sources: Sequence[SourceColumn]
    types: Sequence[ColumnType]

    def __call__(self, instances: Sequence[Instance]) -> pd.DataFrame:
        columns = zip(self.sources, self.types, strict=True)
        return pd.DataFrame({own.name: _column(own, kind, instances) for own, kind in columns})


def _column(source: SourceColumn, kind: ColumnType, instances: Sequence[Instance]) -> Any:
    """Rows that are stored by column have each of their different values converted once."""
    if not isinstance(instances, Population):
        return _converted(source, kind, [instance[source.position] for instance in instances])
    used, ranks = np.unique(instances.ranks_at(source.position), return_inverse=True)
    distinct = _converted(source, kind, instances.keys[source.position].at(used))
    taken = distinct.take(ranks)
    return taken.reset_index(drop=True) if isinstance(taken, pd.Series) else taken


def _converted(source: SourceColumn, kind: ColumnType, keys: Sequence[int]) -> Any:
    """Plain numbers make an array, which is much quicker to make than a Series."""
    attribute = source.attribute
    if attribute and attribute.is_numeric and source.hot is None and not kind.has_none:
        numbers = np.array(list(map(attribute.value, keys)))
        if numbers.dtype.kind in "if" and (kind.dtype is None or kind.dtype == numbers.dtype):
            return numbers
    return _series(source, kind, keys)


def _series(source: SourceColumn, kind: ColumnType, keys: Sequence[int]) -> pd.Series:
    if source.hot is not None:
        return pd.Series([key in source.hot for key in keys])
    assert source.attribute is not None
    values = list(map(source.attribute.value, keys))
    return pd.Series(values, dtype=object) if kind.has_none else _in_dtype(values, kind.dtype)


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


def column_types_like(
    data: Any, space: Space, sources: Sequence[SourceColumn]
) -> Iterator[tuple[ColumnType, ...]]:
    """The ways for a pandas frame to stand in for the data, the likeliest first.

    From polars and Arrow, a model gets None for a null in text, and NaN among numbers. Categories
    reach a booster as such, but an encoder as text.
    """
    if is_frame(data):
        note_data(sources, as_pandas(data, space))
    if not is_foreign(data):
        yield tuple(map(_as_in_pandas, sources))
        return
    for text_kinds in ("string",), ("string", "categorical"):
        yield tuple(_as_converted(source, text_kinds) for source in sources)


def _as_in_pandas(source: SourceColumn) -> ColumnType:
    if source.data is None:
        return ColumnType(source.name)
    gaps = source.data[source.data.isna()]
    has_none = len(gaps) > 0 and gaps.iloc[0] is None
    return ColumnType(source.name, source.data.dtype, has_none)


def _as_converted(source: SourceColumn, text_kinds: Sequence[str]) -> ColumnType:
    column = _as_in_pandas(source)
    is_text = source.data is not None and pd.api.types.infer_dtype(source.data) in text_kinds
    has_none = is_text and source.attribute is not None and source.attribute.may_be_missing
    dtype = getattr(column.dtype, "numpy_dtype", column.dtype)
    return ColumnType(source.name, dtype, column.has_none or has_none)
