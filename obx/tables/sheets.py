"""The lines of a CSV, TSV, xlsx or Parquet file, or a database's rows, as lists of cells."""

import csv
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any

from obx.base.errors import DataError, FileError, LimitError, ObxError, import_extra
from obx.base.files import StrPath, reading
from obx.tables.held_files import HeldFile
from obx.tables.held_rows import HeldRows

MAX_LINE_CHARACTERS = 10_000_000
MAX_WORKBOOK_BYTES = 2_000_000_000

_SEPARATORS = (",", ";", "\t", "|")
_WORKBOOKS = (".xlsx", ".xlsm")
_PARQUETS = (".parquet", ".pq")
_OTHER_WORKBOOKS = (".xls", ".ods", ".numbers")

# A line's number in the file, from 1, and its cells or the error that kept them from being read.
Line = tuple[int, Sequence[Any] | DataError]
FilePath = Path | HeldFile
SheetPath = FilePath | HeldRows


@dataclass(frozen=True)
class Sheet:
    """One way to read a file: with a `separator`, as a workbook's `page`, or else as records.
    Parquet and a database have those.

    Spaces after a separator are skipped, so that a quotation mark may follow them. `keeps_spaces`
    turns that off.
    """

    path: SheetPath
    encoding: str
    separator: str | None = None
    page: str | None = None
    keeps_spaces: bool = False

    @property
    def has_records(self) -> bool:
        return self.separator is None and self.page is None

    def lines(self) -> Iterator[Line]:
        if isinstance(self.path, HeldRows):
            return enumerate(self.path.lines(), start=1)
        if self.separator is not None:
            return _text_lines(self, self.path, self.separator)
        return _parquet_lines(self.path) if self.page is None else _page_lines(self.path, self.page)

    def place(self, line: int) -> str:
        # Records have no lines. They count from 0, and the first follows the header's line 1.
        return f"{self.path}, row {line - 2}" if self.has_records else f"{self.path}, line {line}"


def sheets_of(path: StrPath | HeldRows, encoding: str, keeps_spaces: bool = False) -> list[Sheet]:
    """Every way to read the file: one for each page of a workbook, or for each separator."""
    if isinstance(path, HeldRows):
        return [Sheet(path, encoding)]
    path = path if isinstance(path, HeldFile) else Path(path)
    suffix = path.suffix.lower()
    if suffix in _OTHER_WORKBOOKS:
        raise FileError(f"cannot read {path}: save it as CSV or xlsx")
    if suffix in _PARQUETS:
        return [Sheet(path, encoding)]
    if suffix in _WORKBOOKS:
        with _workbook(path) as book:
            return [Sheet(path, encoding, page=page.title) for page in book.worksheets]
    return [
        Sheet(path, encoding, separator, keeps_spaces=keeps_spaces) for separator in _SEPARATORS
    ]


def is_blank(cell: object) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def _text_lines(sheet: Sheet, path: FilePath, separator: str) -> Iterator[Line]:
    with reading(path), _decoded(path, sheet.encoding) as file:
        # The limit is the whole process's, so it is never lowered.
        csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
        lines = _bounded(file, path)
        skipping = not sheet.keeps_spaces
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=skipping, strict=True)
        while True:
            number = reader.line_num + 1
            try:
                yield number, next(reader)
            except StopIteration:
                return
            except csv.Error as error:
                if "field limit" in str(error):
                    # Reading on would take the cell's later lines for rows.
                    raise LimitError(
                        f"{sheet.place(number)}: a cell has over {csv.field_size_limit():,} "
                        "characters; check the quotation marks"
                    ) from None
                reach = f" up to line {reader.line_num}" if reader.line_num > number else ""
                cause = f"check the quotation marks{reach} ({error})"
                yield number, DataError(f"{sheet.place(number)}: {cause}")


@contextmanager
def _decoded(path: FilePath, encoding: str) -> Iterator[IO[str]]:
    try:
        file = path.open(encoding=encoding, newline="")
    except LookupError:
        raise FileError(f"unknown encoding {encoding}; try utf-8, cp1252 or utf-16") from None
    with file:
        try:
            yield file
        except UnicodeError:
            raise FileError(
                f"cannot read {path}: it is not {encoding.removesuffix('-sig')} text; "
                "name its encoding with --encoding, such as cp1252 or utf-16"
            ) from None


def _bounded(file: IO[str], path: FilePath) -> Iterator[str]:
    for line in iter(partial(file.readline, MAX_LINE_CHARACTERS + 1), ""):
        if len(line) > MAX_LINE_CHARACTERS:
            raise LimitError(f"{path} has a line of over {MAX_LINE_CHARACTERS:,} characters")
        yield line


@contextmanager
def _opened_as(path: FilePath, kind: str) -> Iterator[Any]:
    """Open a file, and turn any error in reading it into a `FileError`.

    Neither openpyxl nor pyarrow has one class for the errors of a damaged file.
    """
    with reading(path), path.open("rb") as file:
        try:
            yield file
        except ObxError:
            raise
        except Exception as error:
            raise FileError(f"cannot read {path} as {kind}: {error}") from error


@contextmanager
def _workbook(path: FilePath) -> Iterator[Any]:
    openpyxl = import_extra("openpyxl", "tables", "reading an xlsx file")
    with _opened_as(path, "an xlsx workbook") as file:
        with zipfile.ZipFile(file) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_WORKBOOK_BYTES:
                raise LimitError(f"{path} unpacks to over {MAX_WORKBOOK_BYTES:,} bytes; use CSV")
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
        yield book


def _page_lines(path: FilePath, title: str) -> Iterator[Line]:
    with _workbook(path) as book:
        page = book[title]
        # Some programs record a wrong size, which would cut the table short.
        page.reset_dimensions()
        yield from enumerate(page.iter_rows(values_only=True), start=1)


def _parquet_lines(path: FilePath) -> Iterator[Line]:
    parquet = import_extra("pyarrow.parquet", "tables", "reading a Parquet file")
    with _opened_as(path, "Parquet") as file:
        table = parquet.ParquetFile(file)
        yield 1, table.schema_arrow.names
        yield from enumerate(_parquet_rows(table), start=2)


def _parquet_rows(table: Any) -> Iterator[tuple[Any, ...]]:
    for batch in table.iter_batches(batch_size=4096):
        columns = [column.to_pylist() for column in batch.columns]
        yield from zip(*columns, strict=True)
