"""A table as a DataFrame, for when no specification says what its columns hold."""

import re
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import pandas as pd

from obx.errors import DataError
from obx.space.decimals import with_point
from obx.space.rows import spells_missing
from obx.space.sheets import is_blank
from obx.space.spelling import BOOLEANS
from obx.space.tables import DataTable, Numbers, folded

_NUMBER = re.compile(r"[+-]?([0-9]{1,300}\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,3})?")

# So many different numbers, beside so few words, are a measurement with some bad cells.
_MANY_NUMBERS, _MANY_DECIMALS, _FEW_WORDS = 12, 4, 3


def frame_of(table: DataTable) -> pd.DataFrame:
    names = {i: name.removeprefix("\ufeff").strip() for i, name in enumerate(table.header)}
    names = {index: name for index, name in names.items() if name}
    place = table.sheet.place(table.start)
    for name, count in Counter(names.values()).items():
        if count > 1:
            raise DataError(f"{place}: two columns are called {name}")
    lines, rows = [], []
    for line, cells in table.rows():
        if isinstance(cells, DataError):
            raise cells
        lines.append(line)
        rows.append([None if is_blank(cell) or cell != cell else cell for cell in cells])
    if not rows:
        raise DataError(f"{table.sheet.path} has no rows below its header")
    columns = {index: [row[index] for row in rows] for index in names}
    gapped = {index: _with_gaps(cells) for index, cells in columns.items()}
    numeric = [i for i in names if _is_numeric(table, names[i], gapped[i], lines)]
    numbers = Numbers(table, tuple(numeric))
    for index, name in names.items():
        if index in numeric:
            placed = zip(gapped[index], lines, strict=True)
            columns[index] = _numbers([_number(numbers.read(c, name, line)) for c, line in placed])
        else:
            columns[index] = _categories(columns[index])
    return pd.DataFrame({name: columns[index] for index, name in names.items()})


def _with_gaps(cells: list[Any]) -> list[Any]:
    """The cells as they would read if the column, which has some number, were numeric."""
    if not any(map(_is_number, cells)):
        return cells
    return [None if isinstance(c, str) and spells_missing(c, True) else c for c in cells]


def _is_number(cell: Any) -> bool:
    if isinstance(cell, str):
        return bool(_NUMBER.fullmatch(with_point(cell.strip())))
    return isinstance(cell, int | float | Decimal) and not isinstance(cell, bool)


def _is_numeric(table: DataTable, name: str, cells: Sequence[Any], lines: Sequence[int]) -> bool:
    distinct = {repr(cell): cell for cell in cells if cell is not None}.values()
    words = [cell for cell in distinct if not _is_number(cell)]
    numbers = [with_point(str(cell).strip()) for cell in distinct if _is_number(cell)]
    is_measured = len(numbers) >= _MANY_NUMBERS or sum("." in n for n in numbers) >= _MANY_DECIMALS
    if is_measured and 0 < len(words) <= _FEW_WORDS:
        raise DataError(
            f"{table.sheet.place(lines[cells.index(words[0])])}: {name} holds numbers, and also "
            f"{words[0]!r}; write a number there, or leave the cell empty if it is missing"
        )
    return not words


def _number(cell: Any) -> Any:
    if isinstance(cell, str):
        return int(cell) if cell.lstrip("+-").isdigit() else float(cell)
    return float(cell) if isinstance(cell, Decimal) else cell


def _numbers(numbers: Sequence[Any]) -> Any:
    """Integers stay integers beside a missing value."""
    is_whole = all(n is None or (isinstance(n, int) and abs(n) < 2**63) for n in numbers)
    return pd.array(numbers, dtype="Int64" if is_whole else "Float64")


def _categories(cells: Sequence[Any]) -> list[Any]:
    """Cells that differ only in letter case or spaces, as their commonest spelling."""
    texts = [None if cell is None else str(cell).strip() for cell in cells]
    spellings: dict[str, Any] = {}
    for text, _ in Counter(filter(None, texts)).most_common():
        spellings.setdefault(folded(text), text)
    if spellings.keys() <= BOOLEANS.keys():
        spellings = dict(BOOLEANS)
    return [None if text is None else spellings[folded(text)] for text in texts]
