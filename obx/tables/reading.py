"""Tables as people save them: finding the header, and reading the rows below it."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from obx.base.caching import cached_property
from obx.base.errors import DataError, did_you_mean
from obx.base.files import StrPath
from obx.space.attributes import Attribute, Value
from obx.tables.decimals import decimal_mark, is_ambiguous, with_point
from obx.tables.headers import match_headers
from obx.tables.rows import PANDAS_MISSING
from obx.tables.sheets import Line, Sheet, is_blank, sheets_of

# How far down the header may lie, and how many rows are asked for the file's decimal mark.
HEADER_LINES = 100
DECIMAL_MARK_ROWS = 10_000


def read_rows(
    path: StrPath,
    attributes: Sequence[Attribute],
    *,
    extra: Sequence[str] = (),
    encoding: str = "utf-8-sig",
) -> Iterator[dict[str, object] | DataError]:
    """Stream the data rows, keyed by the attributes' names and `extra`.

    A row that cannot be read comes as a `DataError` in its place. What is wrong with the header
    is raised at once.
    """
    table, indices = locate(path, attributes, extra, encoding)
    numeric = {a.name: indices[a.name] for a in attributes if _holds_numbers(a)}
    gaps = {
        a.name: PANDAS_MISSING - a.trained - set(a.categories)
        for a in attributes
        if None in a.trained and a.may_be_missing
    }
    return _rows(table, indices, Numbers(table, tuple(numeric.values())), numeric, gaps)


def locate(
    path: StrPath, attributes: Sequence[Attribute], extra: Sequence[str], encoding: str
) -> tuple["DataTable", dict[str, int]]:
    """The table that has these columns, and where each stands in it."""
    names = list(dict.fromkeys([*(attribute.name for attribute in attributes), *extra]))
    keeps_spaces = spaces_matter({*a.categories, *a.trained} for a in attributes)
    table = _with_columns(sheets_of(Path(path), encoding, keeps_spaces), names)
    columns = match_headers(names, table.header)
    for name, indices in columns.items():
        if len(indices) > 1:
            raise DataError(f"{table.sheet.place(table.start)}: two columns are called {name}")
    return table, {name: indices[0] for name, indices in columns.items()}


def spaces_matter(columns: Iterable[Collection[Value]]) -> bool:
    """Whether two categories of a column differ only by leading spaces."""
    texts = ([value.lstrip(" ") for value in own if isinstance(value, str)] for own in columns)
    return any(len(set(own)) < len(own) for own in texts)


@dataclass(frozen=True)
class DataTable:
    """A sheet whose `header` is on line `start`."""

    sheet: Sheet
    start: int
    header: tuple[str, ...]

    def rows(self) -> Iterator[Line]:
        """The lines below the header that hold anything, each as wide as the header."""
        width = len(self.header)
        named = max(index for index, name in enumerate(self.header) if name.strip()) + 1
        usual = None
        for number, cells in self.sheet.lines():
            if number <= self.start:
                continue
            if isinstance(cells, DataError) or self.sheet.is_parquet:
                yield number, cells
            elif not all(map(is_blank, cells)):
                usual = usual or len(cells)
                # Every row may end in a spare separator; one row that does has shifted.
                padded = len(cells) == usual and all(map(is_blank, cells[width:]))
                if self.sheet.page or len(cells) == width or (padded and len(cells) >= named):
                    yield number, [*cells, *[None] * (width - len(cells))]
                else:
                    yield number, self._ragged(number, len(cells))

    def _ragged(self, number: int, count: int) -> DataError:
        fix = f"; put a value that holds {self.sheet.separator!r} in quotation marks"
        return DataError(
            f"{self.sheet.place(number)}: the row has {count} cells and the header "
            f"{len(self.header)}{fix if count > len(self.header) else ''}"
        )


@dataclass(frozen=True)
class Numbers:
    """Reads the cells of a table's numeric columns, which share one decimal mark."""

    table: DataTable
    columns: tuple[int, ...]

    def read(self, cell: Any, name: str, line: int) -> Any:
        if not isinstance(cell, str) or cell.isdigit():
            return cell
        text = cell.strip()
        if is_ambiguous(text) and self._marks != {text[-4]}:
            whole, decimal = text[:-4] + text[-3:], with_point(text)
            raise DataError(
                f"{self.table.sheet.place(line)}: {name} = {text} could mean {whole} or "
                f"{decimal}; write {whole} for the first, or {text}0 for the second"
            )
        return with_point(text)

    @cached_property
    def _marks(self) -> set[str]:
        """The decimal marks that the table shows beyond doubt."""
        marks = {"."} if self.table.sheet.separator == "," else set()
        shown = {
            decimal_mark(cells[index].strip())
            for _, cells in islice(self.table.rows(), DECIMAL_MARK_ROWS)
            if not isinstance(cells, DataError)
            for index in self.columns
            if isinstance(cells[index], str)
        }
        return {mark for mark in shown if mark} or marks


def _holds_numbers(attribute: Attribute) -> bool:
    return not any(isinstance(category, str | bool) for category in attribute.categories)


def _rows(
    table: DataTable,
    indices: dict[str, int],
    numbers: Numbers,
    numeric: Collection[str],
    gaps: Mapping[str, Collection[str]],
) -> Iterator[dict[str, object] | DataError]:
    for line, cells in table.rows():
        if isinstance(cells, DataError):
            yield cells
            continue
        row = {name: cells[index] for name, index in indices.items()}
        row.update({n: None for n in gaps if isinstance(row[n], str) and row[n] in gaps[n]})
        try:
            row.update({name: numbers.read(row[name], name, line) for name in numeric})
        except DataError as error:
            yield error
        else:
            yield row


def openings_of(sheet: Sheet) -> list[DataTable]:
    """The sheet with each of its first lines taken as the header."""
    return [
        DataTable(sheet, number, tuple("" if cell is None else str(cell) for cell in cells))
        for number, cells in islice(sheet.lines(), 1 if sheet.is_parquet else HEADER_LINES)
        if not isinstance(cells, DataError) and not all(map(is_blank, cells))
    ]


def _with_columns(sheets: Sequence[Sheet], names: Sequence[str]) -> DataTable:
    """The first line that has all the names."""
    nearest: list[DataTable] = []
    for table in (table for sheet in sheets for table in openings_of(sheet)):
        if len(match_headers(names, table.header)) == len(names):
            return table
        nearest.append(table)
    if not nearest:
        raise DataError(f"{sheets[0].path} is empty")
    best = max(nearest, key=lambda table: len(match_headers(names, table.header)))
    present = match_headers(names, best.header)
    absent = [name for name in names if name not in present]
    if len(absent) == len(names) > 1:
        raise DataError(
            f"{best.sheet.path} has no header: none of its first {HEADER_LINES} lines names the "
            f"columns {', '.join(names[:5])}{', …' if len(names) > 5 else ''}"
        )
    taken = {index for indices in present.values() for index in indices}
    spare = [column for index, column in enumerate(best.header) if index not in taken]
    hint = did_you_mean(absent[0], spare).replace("did you mean", "is it")
    raise DataError(f"{best.sheet.path} has no column {', '.join(absent)}{hint}")
