"""A table, from a DataFrame or a file, as a stream of instances."""

import copy
import os
import warnings
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from obx.base.errors import DataError, did_you_mean
from obx.base.files import StrPath, fingerprint
from obx.base.passwords import is_url
from obx.space.attributes import Instance
from obx.space.space import Space
from obx.tables.foreign import as_pandas_keeping_none
from obx.tables.gaps import with_known_gaps
from obx.tables.headers import folded, match_headers
from obx.tables.held_files import HeldFile
from obx.tables.held_rows import HeldRows
from obx.tables.rows import columns_of, undeclared_value
from obx.tables.set_columns import indices_of_sets, sets_in

if TYPE_CHECKING:
    import pandas as pd

    from obx.tables.parts import TablePart

_ROWS_OF_A_STREAM = 2048
# A file's cells take some 60 bytes each until their part is read.
_CELLS_OF_A_FILE = 1_000_000


@dataclass(frozen=True)
class TableFile:
    """A file with a table, or what stands in for one."""

    path: StrPath | HeldRows
    encoding: str = "utf-8-sig"

    def __post_init__(self) -> None:
        if isinstance(self.path, str) and is_url(self.path) and not Path(self.path).exists():
            raise DataError("a table is no URL; for a database, use obx.read_table(url, table=…)")

    @property
    def is_held(self) -> bool:
        return isinstance(self.path, HeldFile | HeldRows)

    @property
    def is_of_a_database(self) -> bool:
        return isinstance(self.path, HeldRows)

    @property
    def file(self) -> Path | None:
        """What no output may overwrite."""
        return self.path.file if isinstance(self.path, HeldRows) else Path(self.path)

    def fingerprint(self) -> tuple[str, str]:
        """Its absolute path or else its name, and the SHA-256 of its content."""
        held = self.path
        return held.fingerprint if isinstance(held, HeldFile | HeldRows) else fingerprint(held)


TableSource: TypeAlias = "pd.DataFrame | TableFile | StrPath"


def snapshot(source: "TableSource | None") -> "TableSource | None":
    """The table as it is now, whatever becomes of the user's frame or file."""
    if isinstance(source, str | os.PathLike):
        source = TableFile(source)
    if not isinstance(source, TableFile):
        return copy.copy(source)
    if isinstance(source.path, HeldRows):
        return source
    return TableFile(HeldFile.of(Path(source.path)), source.encoding)


def read_instances(
    space: Space, source: TableSource, id_column: str | None = None
) -> Iterator[tuple[Any, Instance | DataError]]:
    """Each row's id and instance, or what is wrong with the row. A bad table raises."""
    extra = [id_column] if id_column else []
    for part in read_parts(space, source, extra, _ROWS_OF_A_STREAM):
        yield from part.instances(id_column)


def read_parts(
    space: Space, source: TableSource, extra: Sequence[str] = (), size: int | None = None
) -> Iterator["TablePart"]:
    """The table in parts of so many rows, or else in parts as large as memory allows."""
    from obx.tables.parts import file_parts, frame_part
    from obx.tables.reading import RowReader

    source = _checked(source, space)
    if isinstance(source, TableFile):
        reader = RowReader(source.path, space, extra, source.encoding)
        most = _CELLS_OF_A_FILE // len(reader.table.header) + 1
        parts = file_parts(space, reader, min(size or most, most))
    else:
        indices, size = _indices_in_frame(space, source, extra), size or max(len(source), 1)
        sets = sets_in(space, list(map(str, source.columns)), "table")
        starts = range(0, len(source), size)
        parts = (frame_part(space, source.iloc[at : at + size], indices, sets) for at in starts)
    part = None
    for part in parts:
        yield part
    if part is None:
        warnings.warn("the table has no rows", stacklevel=2)


def attribute_order(space: Space, source: TableSource) -> list[str]:
    """The attributes' names, in the order of the table's columns. For a set, those columns'."""
    _, columns = _headers_and_own(space, _checked(source, space))
    return sorted(columns, key=columns.__getitem__)


def _headers_and_own(
    space: Space, source: "pd.DataFrame | TableFile"
) -> tuple[list[str], dict[str, int]]:
    """The table's headers, and where the columns of the attributes stand among them."""
    if isinstance(source, TableFile):
        from obx.tables.reading import RowReader

        reader = RowReader(source.path, space, (), source.encoding)
        return [name.strip() for name in reader.table.header], reader.indices
    return list(map(str, source.columns)), _indices_in_frame(space, source, ())


def distinct_cells(source: TableSource, name: str) -> list[Any]:
    """The different values in one column."""
    nothing = Space(())
    rows = _rows(nothing, source, [name])
    is_text = has_untyped_cells(source)
    cells = (undeclared_value(row[name], is_text) for row in rows if not isinstance(row, DataError))
    return list(dict.fromkeys(cells))


def other_columns(space: Space, source: TableSource) -> dict[str, list[Any]]:
    """The cells of each column that is no attribute and has a name of its own; None if empty."""
    source = _checked(source, space)
    headers, own = _headers_and_own(space, source)
    taken = set(own.values())
    counts = Counter(map(folded, headers))
    names = [
        name
        for index, name in enumerate(headers)
        if name and index not in taken and counts[folded(name)] == 1
    ]
    rows = (
        list(_rows(replace(space, attributes=space.plain, sets=()), source, names)) if names else []
    )
    is_text = has_untyped_cells(source)

    def cell(row: Mapping[str, Any] | DataError, name: str) -> Any:
        return None if isinstance(row, DataError) else undeclared_value(row[name], is_text)

    return {name: [cell(row, name) for row in rows] for name in names}


def stored_columns(space: Space, source: TableSource, names: Sequence[str]) -> dict[str, list[Any]]:
    """The cells of those of the columns that the table has, just as it holds them. A row that
    cannot be read has None."""
    source = _checked(source, space)
    headers, _ = _headers_and_own(space, source)
    alike = {name: match_headers([name], headers).get(name, []) for name in names}
    found = {name: headers[indices[0]] for name, indices in alike.items() if len(indices) == 1}
    rows = list(_rows(Space(()), source, list(set(found.values())))) if found else []
    return {
        name: [None if isinstance(row, DataError) else row[header] for row in rows]
        for name, header in found.items()
    }


def has_untyped_cells(source: TableSource) -> bool:
    """Whether a text in it may stand for a number, and an empty one for a missing value."""
    if isinstance(source, TableFile):
        return not source.is_of_a_database
    return isinstance(source, str | os.PathLike)


def _checked(source: TableSource, space: Space) -> "pd.DataFrame | TableFile":
    source = as_pandas_keeping_none(source, space)
    if isinstance(source, str | os.PathLike):
        return TableFile(source)
    if not isinstance(source, TableFile) and not hasattr(source, "columns"):
        raise DataError(f"a table is a DataFrame or a file's path, not {type(source).__name__}")
    return source


def _rows(
    space: Space, source: TableSource, extra: list[str]
) -> Iterator[Mapping[str, Any] | DataError]:
    source = _checked(source, space)
    if isinstance(source, TableFile):
        from obx.tables.reading import read_rows

        return read_rows(source.path, space.plain, extra=extra, encoding=source.encoding)
    columns = _indices_in_frame(space, source, extra)
    cells = source.iloc[:, list(columns.values())].itertuples(index=False, name=None)
    return (with_known_gaps(space, dict(zip(columns, row, strict=True))) for row in cells)


def _indices_in_frame(space: Space, frame: "pd.DataFrame", extra: Sequence[str]) -> dict[str, int]:
    headers = list(map(str, frame.columns))
    for name in set(extra) - set(headers):
        raise DataError(f"the table has no column {name}{did_you_mean(name, headers)}")
    indices = {name: headers.index(name) for name in extra} | columns_of(space, headers, "table")
    return indices | indices_of_sets(sets_in(space, headers, "table"))
