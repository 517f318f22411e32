"""A table as a DataFrame, for when no specification says what its columns hold."""

import math
import re
import warnings
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

import pandas as pd

from obx.base.errors import DataError
from obx.base.files import StrPath
from obx.space.attributes import Value
from obx.space.spelling import BOOLEANS
from obx.tables.decimals import DECORATED_NUMBER, PLAIN_NUMBERS, with_point
from obx.tables.headers import folded, match_headers
from obx.tables.reading import DataTable, Numbers, openings_of, spaces_matter
from obx.tables.rows import PANDAS_MISSING, spells_missing
from obx.tables.sheets import Sheet, is_blank, sheets_of

_NUMBER = re.compile(r"[+-]?([0-9]{1,300}\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,3})?")

# So many different numbers, beside so few words, are a measurement with some bad cells.
_MANY_NUMBERS, _MANY_DECIMALS, _FEW_WORDS = 12, 4, 3

_SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]?")
_TOTAL = re.compile(r"(grand |sub)?totals?|sum(me)?|gesamt|totale|totaal|合计|合計", re.IGNORECASE)


def read_frame(
    path: StrPath,
    encoding: str = "utf-8-sig",
    trained: Mapping[str, Collection[Value]] | None = None,
) -> pd.DataFrame:
    """A whole table, with each column's type told from its cells, and from the values that a
    model was `trained` on, by its columns' names."""
    trained = trained or {}
    sheets = sheets_of(Path(path), encoding, spaces_matter(trained.values()))
    return _frame_of(_most_regular(sheets), trained)


def _most_regular(sheets: Sequence[Sheet]) -> DataTable:
    """With no names to look for, the header is the first line that is as full as the rows."""
    candidates = [openings for sheet in sheets if (openings := openings_of(sheet))]
    if not candidates:
        raise DataError(f"{sheets[0].path} is empty")
    openings = max(candidates, key=_regularity)
    filled = [sum(not is_blank(cell) for cell in table.header) for table in openings]
    # A header may leave one name out, as pandas does over its index; a title has one cell.
    least = max(sorted(filled)[len(filled) // 2] - 1, min(2, max(filled)))
    return next(table for table, count in zip(openings, filled, strict=True) if count >= least)


def _regularity(openings: Sequence[DataTable]) -> tuple[int, int]:
    """How many of the lines have the same number of cells, above one, and that number."""
    widths = Counter(len(table.header) for table in openings if len(table.header) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 1))


def _frame_of(table: DataTable, trained: Mapping[str, Collection[Value]]) -> pd.DataFrame:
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
    _check_header(place, names, rows)
    if label := _total_label(rows):
        _warn(f"{table.sheet.place(lines.pop())}: the row “{label}” is left out, as a total")
        rows.pop()
    matched = match_headers(list(trained), table.header)
    known = {index: trained[name] for name, indices in matched.items() for index in indices}
    columns = {
        index: _as_trained([row[index] for row in rows], known.get(index, ())) for index in names
    }
    gapped = {index: _with_gaps(cells) for index, cells in columns.items()}
    numeric = [
        index
        for index, name in names.items()
        if not any(isinstance(value, str) for value in known.get(index, ()))
        and _is_numeric(table, name, gapped[index], lines)
    ]
    numbers = Numbers(table, tuple(numeric))
    for index, name in names.items():
        if index in numeric:
            placed = zip(gapped[index], lines, strict=True)
            columns[index] = _numbers([_number(numbers.read(c, name, line)) for c, line in placed])
        else:
            columns[index] = _categories(columns[index], known.get(index, ()))
    if len(rows) > 3 and any(_ends_in_its_sum(columns[index]) for index in numeric):
        _warn(f"{table.sheet.place(lines[-1])}: if this last row is a total, delete it")
    return pd.DataFrame({name: columns[index] for index, name in names.items()})


def _warn(message: str) -> None:
    warnings.warn(message, stacklevel=2)


def _check_header(place: str, names: Mapping[int, str], rows: Sequence[Sequence[Any]]) -> None:
    """Without a header, the first row would pass for one."""
    numeric = {i for i, name in names.items() if _is_number(name) and _is_number(rows[0][i])}
    recurring = {i for i, name in names.items() if any(row[i] == name for row in rows)}
    # Columns may well be called 0, 1, 2 or 2019, 2020, 2021.
    whole = [int(names[i]) for i in sorted(numeric) if re.fullmatch("[0-9]{1,4}", names[i])]
    if len(numeric) == len(whole) > 1 and whole == list(range(whole[0], whole[0] + len(whole))):
        return
    advice = f"{place}: the header looks like a row of data; add a line that names the columns"
    if numeric and len(numeric | recurring) == len(names):
        raise DataError(advice)
    if 2 * len(numeric | recurring) >= len(names):
        _warn(advice)


def _total_label(rows: Sequence[Sequence[Any]]) -> str | None:
    """The word by which the last row, and no other, calls itself a total."""
    for index, cell in enumerate(rows[-1] if len(rows) > 2 else ()):
        is_label = isinstance(cell, str) and _TOTAL.fullmatch(cell.strip(" :"))
        if is_label and all(row[index] != cell for row in rows[:-1]):
            return cell
    return None


def _ends_in_its_sum(numbers: Any) -> bool:
    others, last = numbers[:-1].dropna(), numbers[-1]
    if pd.isna(last) or (others != 0).sum() < 3:
        return False
    return bool(abs(others.sum() - last) <= 1e-9 * abs(last) and last > others.max())


def _as_trained(cells: list[Any], trained: Collection[Value]) -> list[Any]:
    """Where the model knows a missing value and not the word, pandas read the word as missing."""
    words = PANDAS_MISSING.difference(trained) if None in trained else frozenset()
    return [None if isinstance(cell, str) and cell in words else cell for cell in cells]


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
    if not words:
        return True
    odd = next(filter(_stands_for_a_number, words), None)
    shown = words[0] if odd is None else odd
    place = table.sheet.place(lines[cells.index(shown)])
    advice = "write a number there, or leave the cell empty if it is missing"
    if DECORATED_NUMBER.fullmatch(str(shown).strip()):
        advice = PLAIN_NUMBERS
    if is_measured and len(words) <= _FEW_WORDS:
        raise DataError(f"{place}: {name} holds numbers, and also {shown!r}; {advice}")
    if odd is not None or 2 * sum(map(_is_number, cells)) > len(cells) - cells.count(None):
        _warn(f"{place}: {shown!r} makes categories of {name}; if they are numbers, {advice}")
    return False


def _stands_for_a_number(cell: Any) -> bool:
    text = str(cell).strip()
    return bool(DECORATED_NUMBER.fullmatch(text) or _SPREADSHEET_ERROR.fullmatch(text))


def _number(cell: Any) -> Any:
    if isinstance(cell, str):
        return int(cell) if cell.lstrip("+-").isdigit() else float(cell)
    return float(cell) if isinstance(cell, Decimal) else cell


def _numbers(numbers: Sequence[Any]) -> Any:
    """Whole numbers are integers, also beside a missing value, where pandas saves 3 as 3.0."""
    if all(number is None or _is_whole(number) for number in numbers):
        return pd.array([None if n is None else int(n) for n in numbers], dtype="Int64")
    return pd.array(numbers, dtype="Float64")


def _is_whole(number: float) -> bool:
    if isinstance(number, int):
        return abs(number) < 2**63
    # Every large float is whole, whatever it measures.
    return number.is_integer() and abs(number) < 2**53


def _categories(cells: Sequence[Any], trained: Collection[Value]) -> list[Any]:
    """Cells that differ only in letter case or spaces, in the model's spelling or else the
    commonest. Spellings that the model tells apart stay apart."""
    known = {value for value in trained if isinstance(value, str)}
    texts = [None if cell is None else str(cell) for cell in cells]
    spellings: dict[str, Any] = {}
    counts = Counter(filter(None, texts))
    for text in sorted(counts.keys() | known, key=lambda t: (t not in known, -counts[t], t)):
        spellings.setdefault(folded(text), text if text in known else text.strip())
    if spellings.keys() <= BOOLEANS.keys() and not known:
        spellings = dict(BOOLEANS)
    spelt = {text: text if text in known else spellings[folded(text)] for text in counts}
    return [spelt[text] if text else math.nan for text in texts]
