"""Tables as people save them: finding the header, and reading the rows below it."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, starmap
from typing import Any

from obx.base.caching import cached_property
from obx.base.errors import DataError, did_you_mean
from obx.base.files import StrPath
from obx.space.attributes import Attribute, Value
from obx.space.space import Space
from obx.tables.decimals import decimal_mark, is_ambiguous, with_point
from obx.tables.headers import match_headers
from obx.tables.held_rows import HeldRows
from obx.tables.rows import PANDAS_MISSING
from obx.tables.set_columns import indices_of_sets, sets_in
from obx.tables.sheets import Line, Sheet, is_blank, sheets_of

# The header must be among the first so many lines.
_HEADER_LINES = 100
# So many rows are searched for the file's decimal mark.
_DECIMAL_MARK_ROWS = 10_000


def read_rows(
    path: StrPath | HeldRows,
    attributes: Sequence[Attribute],
    *,
    extra: Sequence[str] = (),
    encoding: str = "utf-8-sig",
) -> Iterator[dict[str, object] | DataError]:
    """Stream the data rows, keyed by the attributes' names and `extra`.

    A row that cannot be read comes as a `DataError` in its place. What is wrong with the header
    is raised at once.
    """
    reader = RowReader(path, Space(tuple(attributes)), extra, encoding)
    return starmap(reader.row, reader.table.rows())


class RowReader:
    """Reads the cells of some attributes and `extra` columns from the lines of a file's `table`.
    `indices` says where each stands in a line, and so do the `sets`."""

    def __init__(
        self, path: StrPath | HeldRows, space: Space, extra: Sequence[str], encoding: str
    ) -> None:
        attributes = space.plain
        self.table, self.indices = _locate(path, space, extra, encoding)
        self.sets = sets_in(space, self.table.header, "table")
        self.indices |= indices_of_sets(self.sets)
        self._numeric = {a.name: self.indices[a.name] for a in attributes if _holds_numbers(a)}
        self._numbers = NumberReader(self.table, tuple(self._numeric.values()))
        # If the model was trained on missing values and does not know a word such as NA, pandas
        # must have read that word as missing.
        self._missing_words = {
            attribute.name: PANDAS_MISSING - attribute.trained - set(attribute.categories)
            for attribute in attributes
            if None in attribute.trained and attribute.may_be_missing
        }

    def row(self, line: int, cells: Sequence[Any] | DataError) -> dict[str, object] | DataError:
        if isinstance(cells, DataError):
            return cells
        try:
            return {name: self.cell(name, cells[at], line) for name, at in self.indices.items()}
        except DataError as error:
            return error

    def cell(self, name: str, written: Any, line: int) -> object:
        if isinstance(written, str) and written in self._missing_words.get(name, ()):
            return None
        return self._numbers.read(written, name, line) if name in self._numeric else written


def _locate(
    path: StrPath | HeldRows, space: Space, extra: Sequence[str], encoding: str
) -> tuple["HeadedSheet", dict[str, int]]:
    """The table that has the space's columns and the extra ones, and where each plain one
    stands."""
    attributes = space.plain
    names = list(dict.fromkeys([*(attribute.name for attribute in attributes), *extra]))
    keeps_spaces = spaces_matter({*a.categories, *a.trained} for a in attributes)
    table = _first_with_columns(sheets_of(path, encoding, keeps_spaces), names, space)
    columns = match_headers(names, table.header)
    for name, indices in columns.items():
        if len(indices) > 1:
            raise DataError(f"{table.sheet.place(table.start)}: two columns are called {name}")
    return table, {name: indices[0] for name, indices in columns.items()}


def spaces_matter(columns: Iterable[Collection[Value]]) -> bool:
    """Whether two categories of some column differ only by leading spaces."""
    for categories in columns:
        stripped = [category.lstrip(" ") for category in categories if isinstance(category, str)]
        if len(set(stripped)) < len(stripped):
            return True
    return False


@dataclass(frozen=True)
class HeadedSheet:
    """A sheet whose `header` is on line `start`."""

    sheet: Sheet
    start: int
    header: tuple[str, ...]

    def rows(self) -> Iterator[Line]:
        """The lines below the header that hold anything, each at least as wide as the header."""
        width = len(self.header)
        named_width = max(index for index, name in enumerate(self.header) if name.strip()) + 1
        first_row_width = None
        for number, cells in self.sheet.lines():
            if number <= self.start:
                continue
            if isinstance(cells, DataError) or self.sheet.has_records:
                yield number, cells
                continue
            if all(map(is_blank, cells)):
                continue
            if first_row_width is None:
                first_row_width = len(cells)
            # Either the header or all the rows may end in spare separators. But if just one row
            # has another width, its cells have shifted.
            differs_by_spare_separators = (
                len(cells) == first_row_width
                and len(cells) >= named_width
                and all(map(is_blank, cells[width:]))
            )
            if self.sheet.page or len(cells) == width or differs_by_spare_separators:
                padding = [None] * (width - len(cells))
                yield number, [*cells, *padding]
            else:
                yield number, self._width_error(number, len(cells))

    def _width_error(self, number: int, count: int) -> DataError:
        message = f"the row has {count} cells and the header {len(self.header)}"
        if count > len(self.header):
            message += f"; put a value that holds {self.sheet.separator!r} in quotation marks"
        return DataError(f"{self.sheet.place(number)}: {message}")


@dataclass(frozen=True)
class NumberReader:
    """Reads the cells of a table's numeric columns, which share one decimal mark."""

    table: HeadedSheet
    columns: tuple[int, ...]

    def read(self, cell: Any, name: str, line: int) -> Any:
        if not isinstance(cell, str) or cell.isdigit():
            return cell
        text = cell.strip()
        # An ambiguous number, such as 1,234, has its mark before the last three digits.
        if is_ambiguous(text) and self._decimal_marks != {text[-4]}:
            whole = text[:-4] + text[-3:]
            decimal = with_point(text)
            raise DataError(
                f"{self.table.sheet.place(line)}: {name} = {text} could mean {whole} or "
                f"{decimal}; write {whole} for the first, or {text}0 for the second"
            )
        return with_point(text)

    @cached_property
    def _decimal_marks(self) -> set[str]:
        """The decimal marks that the table shows beyond doubt."""
        marks = set()
        for _, cells in islice(self.table.rows(), _DECIMAL_MARK_ROWS):
            if isinstance(cells, DataError):
                continue
            for index in self.columns:
                cell = cells[index]
                if isinstance(cell, str) and (mark := decimal_mark(cell.strip())):
                    marks.add(mark)
        if not marks and self.table.sheet.separator == ",":
            return {"."}
        return marks


def _holds_numbers(attribute: Attribute) -> bool:
    return not any(isinstance(category, str | bool) for category in attribute.categories)


def header_candidates(sheet: Sheet) -> list[HeadedSheet]:
    """The sheet with each of its first lines taken as the header."""
    candidates = []
    for number, cells in islice(sheet.lines(), 1 if sheet.has_records else _HEADER_LINES):
        if not isinstance(cells, DataError) and not all(map(is_blank, cells)):
            header = tuple("" if cell is None else str(cell) for cell in cells)
            candidates.append(HeadedSheet(sheet, number, header))
    return candidates


def _first_with_columns(sheets: Sequence[Sheet], names: Sequence[str], space: Space) -> HeadedSheet:
    """Take as the header the first line that has all the names, and all the space's sets."""
    rejected: list[HeadedSheet] = []
    set_errors: list[DataError] = []
    for sheet in sheets:
        for table in header_candidates(sheet):
            if len(match_headers(names, table.header)) < len(names):
                rejected.append(table)
                continue
            try:
                sets_in(space, table.header, "table")
            except DataError as error:
                set_errors.append(error)
                continue
            return table
    if set_errors:
        # The longest message is of the line that came nearest.
        raise DataError(f"{sheets[0].path}: {max(map(str, set_errors), key=len)}")
    if not rejected:
        raise DataError(f"{sheets[0].path} is empty")
    best = max(rejected, key=lambda table: len(match_headers(names, table.header)))
    raise _absent_columns_error(best, names)


def _absent_columns_error(best: HeadedSheet, names: Sequence[str]) -> DataError:
    present = match_headers(names, best.header)
    absent = [name for name in names if name not in present]
    if len(absent) == len(names) > 1:
        return DataError(
            f"{best.sheet.path} has no header: none of its first {_HEADER_LINES} lines names the "
            f"columns {', '.join(names[:5])}{', …' if len(names) > 5 else ''}"
        )
    taken = {index for indices in present.values() for index in indices}
    spare = [column for index, column in enumerate(best.header) if index not in taken]
    hint = did_you_mean(absent[0], spare).replace("did you mean", "is it")
    return DataError(f"{best.sheet.path} has no column {', '.join(absent)}{hint}")
