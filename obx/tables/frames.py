"""A table as a DataFrame, for when no specification says what its columns hold."""

import math
import re
import warnings
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from decimal import Decimal
from itertools import pairwise
from statistics import median_high
from typing import Any

import pandas as pd

from obx.base.errors import DataError
from obx.base.files import StrPath
from obx.space.attributes import Category, Value
from obx.space.spelling import BOOLEANS
from obx.tables.decimals import DECORATED_NUMBER, PLAIN_NUMBERS, with_point
from obx.tables.headers import folded, match_headers
from obx.tables.held_rows import HeldRows
from obx.tables.reading import HeadedSheet, NumberReader, header_candidates, spaces_matter
from obx.tables.rows import PANDAS_MISSING, spells_missing
from obx.tables.sheets import Sheet, is_blank, sheets_of
from obx.tables.spelt_gaps import is_spelt_as

_NUMBER = re.compile(r"[+-]?([0-9]{1,300}\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,3})?")

# A column with many different numbers or decimals, and few different words, is taken for a
# measurement with some bad entries, and not for categories.
_MANY_NUMBERS = 12
_MANY_DECIMALS = 4
_FEW_WORDS = 3

_SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]?")
_TOTAL = re.compile(r"(grand |sub)?totals?|sum(me)?|gesamt|totale|totaal|合计|合計", re.IGNORECASE)


def read_frame(
    path: StrPath | HeldRows,
    encoding: str = "utf-8-sig",
    trained: Mapping[str, Collection[Value]] | None = None,
    missing: Sequence[Category] = (),
) -> pd.DataFrame:
    """Read a whole table, and tell each column's type from its cells.

    `trained` has the values that a model was trained on, by the column's name. They settle which
    words are categories, and how those are spelt. `missing` has the table's own spellings of a
    missing value.
    """
    trained = trained or {}
    sheets = sheets_of(path, encoding, spaces_matter(trained.values()))
    return _frame_of(_likeliest_table(sheets), trained, tuple(missing))


def _likeliest_table(sheets: Sequence[Sheet]) -> HeadedSheet:
    """Choose the most regular sheet. Its header is the first line that is as full as the rows."""
    by_sheet = [candidates for candidates in map(header_candidates, sheets) if candidates]
    if not by_sheet:
        raise DataError(f"{sheets[0].path} is empty")
    candidates = max(by_sheet, key=_regularity)
    filled = [sum(not is_blank(cell) for cell in table.header) for table in candidates]
    # A header may leave one name out, as pandas does over its index.
    nearly_as_full = median_high(filled) - 1
    # A line with a single cell is a title, unless no line has more.
    more_than_a_title = min(2, max(filled))
    least = max(nearly_as_full, more_than_a_title)
    return next(table for table, count in zip(candidates, filled, strict=True) if count >= least)


def _regularity(candidates: Sequence[HeadedSheet]) -> tuple[int, int]:
    """How many lines have the commonest width above one cell, and that width."""
    widths = Counter(len(table.header) for table in candidates if len(table.header) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 1))


def _frame_of(
    table: HeadedSheet, trained: Mapping[str, Collection[Value]], missing: tuple[Category, ...]
) -> pd.DataFrame:
    names = _column_names(table)
    lines, rows = _data_rows(table)
    _check_header(table.sheet.place(table.start), names, rows)
    if label := _total_label(rows):
        _warn(f"{table.sheet.place(lines[-1])}: the row “{label}” is left out, as a total")
        del lines[-1], rows[-1]

    trained_by_index: dict[int, Collection[Value]] = dict.fromkeys(names, ())
    for name, indices in match_headers(list(trained), table.header).items():
        trained_by_index.update(dict.fromkeys(indices, trained[name]))
    columns: dict[int, Any] = {}
    numeric: dict[int, list[Any]] = {}
    for index, name in names.items():
        known = trained_by_index[index]
        cells = _without_missing_words([row[index] for row in rows], known, missing)
        as_numbers = _as_if_numeric(cells)
        was_trained_on_text = any(isinstance(value, str) for value in known)
        stored = _stored_texts(table, cells)
        # With a leading zero, a database's text is a code.
        is_text = was_trained_on_text or any(re.match("0[0-9]", own) for own in stored)
        if not is_text and _is_numeric(table, name, as_numbers, lines):
            numeric[index] = as_numbers
        else:
            columns[index] = _unified_categories(cells, {*known, *stored})

    # Numbers are read last, since all the numeric columns together show the decimal mark.
    reader = NumberReader(table, tuple(numeric))
    for index, cells in numeric.items():
        placed = zip(cells, lines, strict=True)
        texts = (reader.read(cell, names[index], line) for cell, line in placed)
        columns[index] = _number_array(list(map(_to_number, texts)))
    if len(rows) > 3 and any(_ends_in_its_sum(columns[index]) for index in numeric):
        _warn(f"{table.sheet.place(lines[-1])}: if this last row is a total, delete it")
    return pd.DataFrame({name: columns[index] for index, name in names.items()})


def _column_names(table: HeadedSheet) -> dict[int, str]:
    """The name of each column that has one, by its index."""
    stripped = (name.removeprefix("\ufeff").strip() for name in table.header)
    names = {index: name for index, name in enumerate(stripped) if name}
    for name, count in Counter(names.values()).items():
        if count > 1:
            raise DataError(f"{table.sheet.place(table.start)}: two columns are called {name}")
    return names


def _data_rows(table: HeadedSheet) -> tuple[list[int], list[list[Any]]]:
    """Each row's line number, and each row's cells with None for a blank or NaN."""
    lines = []
    rows = []
    for line, cells in table.rows():
        if isinstance(cells, DataError):
            raise cells
        lines.append(line)
        # Only NaN differs from itself.
        rows.append([None if is_blank(cell) or cell != cell else cell for cell in cells])
    if not rows:
        raise DataError(f"{table.sheet.path} has no rows below its header")
    return lines, rows


def _warn(message: str) -> None:
    warnings.warn(message, stacklevel=2)


def _check_header(place: str, names: Mapping[int, str], rows: Sequence[Sequence[Any]]) -> None:
    """Refuse or warn of a header that looks like data. In a file with none, a row passes for it."""
    numeric = [i for i, name in names.items() if _is_number(name) and _is_number(rows[0][i])]
    if _count_upward([names[index] for index in numeric]):
        return
    recurring = [i for i, name in names.items() if any(row[i] == name for row in rows)]
    like_data = len({*numeric, *recurring})
    advice = f"{place}: the header looks like a row of data; add a line that names the columns"
    if numeric and like_data == len(names):
        raise DataError(advice)
    if 2 * like_data >= len(names):
        _warn(advice)


def _count_upward(names: Sequence[str]) -> bool:
    """Whether the names are consecutive numbers, as 0, 1, 2 or 2019, 2020, 2021 may well be."""
    if len(names) < 2 or not all(re.fullmatch("[0-9]{1,4}", name) for name in names):
        return False
    return all(int(after) == int(before) + 1 for before, after in pairwise(names))


def _total_label(rows: Sequence[Sequence[Any]]) -> str | None:
    """The word by which the last row, and no other, calls itself a total."""
    if len(rows) <= 2:
        return None
    for index, cell in enumerate(rows[-1]):
        is_label = isinstance(cell, str) and _TOTAL.fullmatch(cell.strip(" :"))
        if is_label and all(row[index] != cell for row in rows[:-1]):
            return cell
    return None


def _ends_in_its_sum(numbers: Any) -> bool:
    others = numbers[:-1].dropna()
    last = numbers[-1]
    if pd.isna(last) or (others != 0).sum() < 3:
        return False
    return bool(abs(others.sum() - last) <= 1e-9 * abs(last) and last > others.max())


def _without_missing_words(
    cells: list[Any], trained: Collection[Value], spellings: tuple[Category, ...]
) -> list[Any]:
    """The cells, with None for each of the `spellings` that the model does not know as a value.

    Likewise for each word such as NA that pandas read as missing in training. It must have, if the
    model knows the missing value but not the word.
    """
    words = PANDAS_MISSING.difference(trained) if None in trained else frozenset()
    known = tuple(value for value in trained if value is not None)
    own = tuple(spelling for spelling in spellings if not is_spelt_as(spelling, known))

    def is_missing(cell: Any) -> bool:
        return (isinstance(cell, str) and cell in words) or (bool(own) and is_spelt_as(cell, own))

    return [None if is_missing(cell) else cell for cell in cells]


def _stored_texts(table: HeadedSheet, cells: Sequence[Any]) -> set[str]:
    """Those of a database. Its SQL tells their spellings apart, so they stay as they are."""
    is_stored = isinstance(table.sheet.path, HeldRows)
    return {cell for cell in cells if isinstance(cell, str)} if is_stored else set()


def _as_if_numeric(cells: list[Any]) -> list[Any]:
    """If the column has some number, its cells with None for each word for a missing number."""
    if not any(map(_is_number, cells)):
        return cells
    return [
        None if isinstance(cell, str) and spells_missing(cell, among_numbers=True) else cell
        for cell in cells
    ]


def _is_number(cell: Any) -> bool:
    if isinstance(cell, str):
        return bool(_NUMBER.fullmatch(with_point(cell.strip())))
    return isinstance(cell, int | float | Decimal) and not isinstance(cell, bool)


def _is_numeric(table: HeadedSheet, name: str, cells: Sequence[Any], lines: Sequence[int]) -> bool:
    """Whether the column has only numbers. It raises or warns if it seems meant to, but has not."""
    distinct = {repr(cell): cell for cell in cells if cell is not None}.values()
    words = [cell for cell in distinct if not _is_number(cell)]
    if not words:
        return True
    number_like = [word for word in words if _stands_for_a_number(word)]
    shown = number_like[0] if number_like else words[0]
    place = table.sheet.place(lines[cells.index(shown)])
    advice = (
        "write a number there, or leave the cell empty if it is missing, or name it with --missing"
    )
    if DECORATED_NUMBER.fullmatch(str(shown).strip()):
        advice = PLAIN_NUMBERS

    numbers = [with_point(str(cell).strip()) for cell in distinct if _is_number(cell)]
    decimals = [number for number in numbers if "." in number]
    is_measurement = len(numbers) >= _MANY_NUMBERS or len(decimals) >= _MANY_DECIMALS
    if is_measurement and len(words) <= _FEW_WORDS:
        raise DataError(f"{place}: {name} holds numbers, and also {shown!r}; {advice}")
    present = len(cells) - cells.count(None)
    if number_like or 2 * sum(map(_is_number, cells)) > present:
        _warn(f"{place}: {shown!r} makes categories of {name}; if they are numbers, {advice}")
    return False


def _stands_for_a_number(cell: Any) -> bool:
    text = str(cell).strip()
    return bool(DECORATED_NUMBER.fullmatch(text) or _SPREADSHEET_ERROR.fullmatch(text))


def _to_number(cell: Any) -> Any:
    if isinstance(cell, str):
        return int(cell) if cell.lstrip("+-").isdigit() else float(cell)
    return float(cell) if isinstance(cell, Decimal) else cell


def _number_array(numbers: Sequence[Any]) -> Any:
    """An integer array if all are whole, even as 3.0, which pandas saves beside a missing value.

    Otherwise an array of floats.
    """
    if all(number is None or _is_whole(number) for number in numbers):
        return pd.array([None if n is None else int(n) for n in numbers], dtype="Int64")
    return pd.array(numbers, dtype="Float64")


def _is_whole(number: float) -> bool:
    if isinstance(number, int):
        return abs(number) < 2**63
    # Every large float is whole, whatever it measures.
    return number.is_integer() and abs(number) < 2**53


def _unified_categories(cells: Sequence[Any], trained: Collection[Value]) -> list[Any]:
    """Give one spelling to cells that differ only in letter case or spaces.

    It is the model's spelling, or else the commonest. Those that the model tells apart stay apart.
    """
    known = {value for value in trained if isinstance(value, str)}
    texts = [None if cell is None else str(cell) for cell in cells]
    counts = Counter(filter(None, texts))

    def preference(text: str) -> tuple[bool, int, str]:
        return text not in known, -counts[text], text

    by_folded: dict[str, Any] = {}
    for text in sorted(counts.keys() | known, key=preference):
        by_folded.setdefault(folded(text), text if text in known else text.strip())
    if by_folded.keys() <= BOOLEANS.keys() and not known:
        by_folded = dict(BOOLEANS)
    unified = {text: text if text in known else by_folded[folded(text)] for text in counts}
    return [unified[text] if text else math.nan for text in texts]
