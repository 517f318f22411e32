"""A table's own spellings of a missing value.

>>> [is_spelt_as(cell, ("unknown", -9)) for cell in (" Unknown", "-9,0", -9.0, "9", True)]
[True, True, True, False, False]
"""

import math
from array import array
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from typing import Any

from obx.base.errors import DataError
from obx.space.attributes import Attribute, Category
from obx.space.space import Space
from obx.space.spelling import spell_value
from obx.tables.cells import python_value
from obx.tables.decimals import with_point
from obx.tables.foreign import as_pandas_keeping_none, is_frame
from obx.tables.headers import folded, match_headers


def listed_spellings(given: Iterable[Category] | None) -> tuple[Category, ...]:
    """The user's argument `missing`, which may also be one spelling."""
    if given is None:
        return ()
    cells = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    spellings: tuple[Any, ...] = tuple(map(python_value, cells))
    if not all(isinstance(spelling, Category) for spelling in spellings):
        raise DataError(f'missing lists texts or numbers, such as ["?", -9]; not {given!r}')
    return spellings


def is_spelt_as(cell: object, spellings: tuple[Category, ...]) -> bool:
    value = python_value(cell)
    return isinstance(value, Category) and _comparable(value) in _all_comparable(*spellings)


def is_spelt_gap(attribute: Attribute, cell: object) -> bool:
    """A category or a special code keeps its meaning. But a text that only looks like a category is
    a gap, if it is one of the spellings to the letter."""
    if not attribute.missing_spellings or not is_spelt_as(cell, attribute.missing_spellings):
        return False
    if isinstance(cell, str) and isinstance(_comparable(cell), str):
        text = cell.strip()
        if text in attribute.missing_spellings:
            return text not in attribute.category_keys
    codes: Any = map(attribute.value, attribute.special.keys())
    return not is_spelt_as(cell, (*attribute.categories, *codes))


def gap_numbers(attribute: Attribute) -> list[float]:
    """The numbers that spell a missing value of the attribute."""
    spellings = _all_comparable(*attribute.missing_spellings)
    numbers = (own for own in spellings if not isinstance(own, str) and math.isfinite(own))
    return sorted(number for number in numbers if is_spelt_gap(attribute, number))


def gap_texts(attribute: Attribute) -> list[str]:
    """The other spellings of its missing value."""
    spellings = (own for own in attribute.missing_spellings if isinstance(_comparable(own), str))
    return [
        own if isinstance(own, str) else spell_value(own)
        for own in spellings
        if is_spelt_gap(attribute, own)
    ]


@lru_cache(maxsize=1024)
def _in_float32(*numbers: float) -> dict[float, float]:
    rounded = {array("f", [number])[0]: number for number in numbers}
    return {narrow: number for narrow, number in rounded.items() if narrow not in numbers}


def rounded_codes(attribute: Attribute) -> dict[float, float]:
    """Each special code or spelt gap that float32 cannot hold, by the number that it becomes."""
    if not attribute.is_numeric or not (attribute.special_codes or attribute.missing_spellings):
        return {}
    codes: Any = map(attribute.value, attribute.special.keys())
    return _in_float32(*codes, *gap_numbers(attribute))


def with_plain_gaps(space: Space, table: Any) -> Any:
    """A frame as the model is given it, with NaN for each spelt gap. Other tables stay."""
    spelt = {own.name: own for own in space.plain if own.missing_spellings}
    if not spelt or not is_frame(table):
        return table
    import pandas as pd

    frame = as_pandas_keeping_none(table, space)
    columns = {}
    for name, (index, *_) in match_headers(list(spelt), list(map(str, frame.columns))).items():
        column = frame.iloc[:, index]
        if gaps := [cell for cell in column.dropna().unique() if is_spelt_gap(spelt[name], cell)]:
            columns[index] = column.mask(column.isin(gaps))
            with suppress(TypeError, ValueError):
                if spelt[name].is_numeric:
                    columns[index] = pd.to_numeric(columns[index])
    if not columns:
        return table
    frame = frame.copy()
    for index, column in columns.items():
        frame.isetitem(index, column)
    return frame


# Typed, since False and True equal 0 and 1.
@lru_cache(maxsize=1024, typed=True)
def _all_comparable(*spellings: Category) -> frozenset[str | float]:
    return frozenset(map(_comparable, spellings))


def _comparable(value: Category) -> str | float:
    if isinstance(value, bool):
        return spell_value(value)
    if not isinstance(value, str):
        return value
    if any(map(str.isdigit, value)):
        with suppress(ValueError):
            return float(with_point(value.strip()))
    return folded(value)
