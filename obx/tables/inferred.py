"""A space from a DataFrame: its dtypes, its categories and where it has missing values.

>>> frame = pd.DataFrame({"age": [63, 41], "sex": ["m", None]})
>>> [(a.kind, a.may_be_missing) for a in space_from_data(frame, ["age", "sex"]).attributes]
[('integer', False), ('categorical', True)]
"""

from collections.abc import Iterable, Sequence
from datetime import date, time, timedelta
from typing import Any

import numpy as np
import pandas as pd

from obx.base.errors import DataError, did_you_mean
from obx.space.attributes import Attribute, Category
from obx.space.space import Space
from obx.tables.rows import DATES

_KINDS = {
    "integer": "integer",
    "floating": "real",
    "mixed-integer-float": "real",
    "decimal": "real",
}


def space_from_data(df: pd.DataFrame, columns: Iterable[str]) -> Space:
    """Numbers are unbounded. A column may be missing only if it is so somewhere in `df`."""
    return Space(tuple(attribute_of(name, column_of(df, name)) for name in columns))


def column_names(df: pd.DataFrame) -> list[str]:
    if not isinstance(df, pd.DataFrame):
        raise DataError(f"data is a pandas DataFrame, not {type(df).__name__}")
    if df.empty:
        raise DataError("the data has no rows or no columns")
    return [str(name) for name in df.columns]


def column_of(df: pd.DataFrame, name: str) -> pd.Series:
    names = column_names(df)
    if name not in names:
        raise DataError(f"the data has no column {name}{did_you_mean(name, names)}")
    if names.count(name) > 1:
        raise DataError(f"the data has two columns called {name}")
    return df.iloc[:, names.index(name)]


def attribute_of(name: str, column: pd.Series) -> Attribute:
    missing = bool(column.isna().any())
    kind = _KINDS.get(pd.api.types.infer_dtype(column, skipna=True))
    if kind == "integer":
        return Attribute.integer(name, missing=missing)
    if kind == "real" or (column.isna().all() and column.dtype == object):
        return Attribute.real(name, missing=missing)
    return Attribute.categorical(name, categories_of(name, column), missing)


def holds_dates(column: pd.Series) -> bool:
    """Whether the column has dates, times or durations, which no attribute can hold."""
    kinds = date | time | timedelta | pd.Period
    return any(isinstance(cell, kinds) for cell in column.dropna().head(1))


def categories_of(name: str, column: pd.Series) -> tuple[Category, ...]:
    """A pandas-categorical column's own categories, or else its values in rising order."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return tuple(_as_categories(name, column.cat.categories.tolist()))
    values = dict.fromkeys(_as_categories(name, column.dropna().tolist()))
    return tuple(sorted(values, key=lambda value: (isinstance(value, str), value)))


def _as_categories(name: str, cells: Sequence[Any]) -> list[Category]:
    values = [cell.item() if isinstance(cell, np.generic) else cell for cell in cells]
    values = [str(value) if isinstance(value, pd.Interval) else value for value in values]
    for value in values:
        if isinstance(value, date):
            raise DataError(f"the column {name} holds {DATES}")
        if not isinstance(value, Category):
            raise DataError(
                f"the column {name} holds a {type(value).__name__}; "
                "an attribute holds numbers, text or Booleans"
            )
    return values
