"""How a frame spells a missing value, which is called a gap here.

scikit-learn's encoders and imputers know one spelling, None or NaN, and take any other for a
category that they never saw. A file or a mapping has no spelling of its own, and is not checked.
"""

from collections.abc import Mapping
from typing import Any

from obx.base.errors import DataError
from obx.space.attributes import Attribute
from obx.space.space import Space
from obx.space.spelling import spell_name
from obx.tables.foreign import as_pandas_keeping_none
from obx.tables.headers import match_headers


def require_known_gaps(space: Space, cells: Mapping[str, object], is_series: bool = False) -> None:
    """Refuse a frame's row with a gap that the model would not take for one."""
    for attribute in space.with_known_gap:
        # In making a Series, pandas may itself turn None into NaN.
        if is_series and attribute.known_gap == "None":
            continue
        require_known_gap(attribute, cells[attribute.name])


def with_known_gaps(space: Space, row: Mapping[str, Any]) -> Mapping[str, Any] | DataError:
    """A frame's row, or in its place the error of `require_known_gaps`."""
    try:
        require_known_gaps(space, row)
    except DataError as error:
        return error
    return row


def require_known_gap(attribute: Attribute, cell: object) -> None:
    if problem := _unknown_gap(attribute, cell):
        raise DataError(problem)


def unknown_gap_in(space: Space, table: Any) -> str | None:
    """What is wrong with the first gap in a frame that the model would not take for one."""
    if not space.with_known_gap:
        return None
    frame = as_pandas_keeping_none(table, space)
    columns = match_headers(space.declared_names, list(map(str, frame.columns)))
    for attribute in space.with_known_gap:
        if attribute.name not in columns:
            continue
        column = frame.iloc[:, columns[attribute.name][0]]
        for cell in column[column.isna()]:
            if problem := _unknown_gap(attribute, cell):
                return problem
    return None


def _unknown_gap(attribute: Attribute, cell: object) -> str | None:
    spelling = _gap_spelling(attribute, cell)
    if spelling in (None, attribute.known_gap):
        return None
    return (
        f"{spell_name(attribute.name)} is {spelling} in this frame, but to the model only "
        f"{attribute.known_gap} is missing, and {spelling} is a category that it never saw; give "
        "the gaps one spelling, as in training"
    )


def _gap_spelling(attribute: Attribute, cell: object) -> str | None:
    import pandas as pd

    if cell is None:
        return "None"
    if cell is pd.NA:
        # Among numbers and Booleans, pandas hands it on as NaN.
        has_text = any(isinstance(category, str) for category in attribute.categories)
        return "pandas.NA" if has_text else "NaN"
    return "NaN" if pd.isna(cell) is True else None
