"""A table in parts of many rows, each of which is read column by column."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from operator import itemgetter
from typing import Any

import numpy as np

from obx.base.errors import DataError, ObxError
from obx.space.attributes import Attribute, Instance
from obx.space.formulas import all_of
from obx.space.population import Column, Mask, Population
from obx.space.space import Space
from obx.tables.columns import (
    INVALID,
    CodedCells,
    StoredCells,
    coded_cells,
    coded_series,
    read_column,
    stored_cells,
)
from obx.tables.gaps import require_known_gap, with_known_gaps
from obx.tables.reading import RowReader
from obx.tables.rows import read_instance, read_key
from obx.tables.set_columns import SetColumns
from obx.tables.sheets import Line


@dataclass(frozen=True)
class TablePart:
    """`valid` has the rows that `is_valid` marks. `row` gives the cells of the row with an index by
    their names, or the error that keeps them from being read; and `cell` gives one of a valid row.
    """

    space: Space
    valid: Population
    is_valid: Mask
    row: Callable[[int], Mapping[str, Any] | DataError]
    cell: Callable[[int, str], Any]

    def error(self, index: int) -> DataError:
        """What is wrong with an invalid row. Reading it alone finds all that is, in words."""
        row = self.row(index)
        if isinstance(row, DataError):
            return row
        try:
            read_instance(self.space, row)
        except DataError as error:
            return error
        raise AssertionError("a row that is invalid among the others is valid alone")

    def instances(self, id_column: str | None) -> Iterator[tuple[Any, Instance | DataError]]:
        valid = iter(self.valid)
        for index, is_valid in enumerate(self.is_valid.tolist()):
            instance = next(valid) if is_valid else self.error(index)
            yield self._id(index, id_column) if id_column else None, instance

    def _id(self, index: int, column: str) -> Any:
        """None for a row whose cells cannot be read."""
        if not self.is_valid[index] and isinstance(self.row(index), DataError):
            return None
        cell = self.cell(index, column)
        return cell.strip() if isinstance(cell, str) else cell


def frame_part(
    space: Space, frame: Any, indices: Mapping[str, int], sets: Sequence[SetColumns]
) -> TablePart:
    """`indices` says where each column stands in the pandas frame, those of the `sets` too."""
    in_order = [column for _, column in frame.items()]
    series = {name: in_order[index] for name, index in indices.items()}
    # A column's array has NumPy's scalars, and its list has Python's.
    listed = cache(lambda name: list(series[name]))

    def cell(index: int, name: str) -> Any:
        return listed(name)[index]

    def row(index: int) -> Mapping[str, Any] | DataError:
        cells = {name: column.array[index] for name, column in series.items()}
        return with_known_gaps(space, cells)

    def read(attribute: Attribute, cell: Any) -> int:
        if attribute.known_gap and attribute.may_be_missing:
            require_known_gap(attribute, cell)
        return read_key(attribute, cell)

    columns = [read_column(a, coded_series(series[a.name]), partial(read, a)) for a in space.plain]
    is_valid = np.ones(len(frame), bool)
    rows = _all_rows(columns, sets, lambda index: stored_cells(in_order[index]), is_valid)
    return TablePart(space, *_valid_rows(space, rows, is_valid), row, cell)


def file_parts(space: Space, reader: RowReader, size: int) -> Iterator[TablePart]:
    for lines in _in_lists(reader.table.rows(), size):
        yield _file_part(space, reader, lines)


def _in_lists(unread: Iterator[Line], size: int) -> Iterator[list[Line]]:
    """If the file breaks off, the lines before that place still come first."""
    lines: list[Line] = []
    try:
        for line in unread:
            lines.append(line)
            if len(lines) == size:
                yield lines
                lines = []
    except ObxError:
        if lines:
            yield lines
        raise
    if lines:
        yield lines


def _file_part(space: Space, reader: RowReader, lines: Sequence[Line]) -> TablePart:
    is_whole = [not isinstance(cells, DataError) for _, cells in lines]
    no_cells = [None] * len(reader.table.header)
    rows = [no_cells if isinstance(cells, DataError) else cells for _, cells in lines]

    def read(attribute: Attribute, written: Any) -> int:
        # The line is only for a message, and `TablePart.error` words that anew.
        return read_key(attribute, reader.cell(attribute.name, written, line=0))

    def cells_at(index: int) -> CodedCells:
        return coded_cells(list(map(itemgetter(index), rows)))

    def column(attribute: Attribute) -> Column:
        cells = cells_at(reader.indices[attribute.name])
        return read_column(attribute, cells, partial(read, attribute))

    def cell(index: int, name: str) -> Any:
        return reader.cell(name, rows[index][reader.indices[name]], lines[index][0])

    columns, is_valid = list(map(column, space.plain)), np.array(is_whole)
    every = _all_rows(columns, reader.sets, lambda index: (None, cells_at(index)), is_valid)
    valid = _valid_rows(space, every, is_valid)
    return TablePart(space, *valid, lambda index: reader.row(*lines[index]), cell)


def _all_rows(
    plain: Sequence[Column],
    sets: Sequence[SetColumns],
    cells_at: Callable[[int], StoredCells],
    is_valid: Mask,
) -> Population:
    """`is_valid` comes with the rows that may be, and loses those with a cell that cannot be
    read."""
    for _, ranks in plain:
        is_valid &= ranks != INVALID
    if not sets:
        return Population.of_columns(len(is_valid), plain)
    from obx.tables.set_parts import rows_with_sets

    return rows_with_sets(plain, sets, cells_at, is_valid)


def _valid_rows(space: Space, rows: Population, is_valid: Mask) -> tuple[Population, Mask]:
    """`is_valid` loses the rows that break an assumption."""
    rows = rows.only(is_valid)
    is_admitted = rows.meets(all_of(assumption.formula for assumption in space.assumptions))
    is_valid[np.flatnonzero(is_valid)] = is_admitted
    return rows.only(is_admitted), is_valid
