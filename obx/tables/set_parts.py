"""The sets of codes in many rows at once. A sparse column is never made dense."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from scipy import sparse

from obx.base.errors import DataError
from obx.space.flagged_population import FlaggedPopulation
from obx.space.population import Column, Mask, Population, ranked_column
from obx.tables.columns import StoredCells
from obx.tables.set_columns import SetColumns


def rows_with_sets(
    plain: Sequence[Column],
    sets: Sequence[SetColumns],
    cells_at: Callable[[int], StoredCells],
    is_valid: Mask,
) -> Population:
    """`is_valid` loses the rows with a set that cannot be read."""
    listings = [_listing(own, cells_at, is_valid) for own in sets]
    columns = list(plain)
    flags = []
    for own, listing in zip(sets, listings, strict=True):
        columns += _other_codes(own, listing)
        flags.append(listing[:, list(own.code_set.flags)])
    unflagged = Population.of_columns(len(is_valid), columns)
    return FlaggedPopulation(unflagged, sparse.csr_array(sparse.hstack(flags)))


def _listing(
    columns: SetColumns, cells_at: Callable[[int], StoredCells], is_valid: Mask
) -> sparse.csr_array:
    """By row and code, 1 where the row has it."""
    flagged = _flagged(columns, cells_at, is_valid)
    if columns.listing is None:
        return flagged
    _, cells = cells_at(columns.listing)
    listed, is_readable = _read_each(columns.listed, cells.distinct, default=())
    is_valid &= is_readable[cells.codes]
    listing = _matrix(listed, len(columns.code_set.codes))[cells.codes]
    differing = (listing != flagged)[:, list(columns.of_codes)]
    is_valid[differing.nonzero()[0]] = False
    return listing


def _flagged(
    columns: SetColumns, cells_at: Callable[[int], StoredCells], is_valid: Mask
) -> sparse.csr_array:
    every_row = np.arange(len(is_valid))
    rows_by_code: list[Sequence[int]] = [()] * len(columns.code_set.codes)
    for number, index in columns.of_codes.items():
        stored, cells = cells_at(index)
        rows = every_row if stored is None else stored
        flags, is_readable = _read_each(partial(columns.flag, number), cells.distinct, default=0)
        is_valid[rows] &= is_readable[cells.codes]
        rows_by_code[number] = rows[np.array(flags, bool)[cells.codes]].tolist()
    return _matrix(rows_by_code, len(is_valid)).T.tocsr()


def _read_each(read: Callable[[Any], Any], cells: Any, default: Any) -> tuple[list[Any], Mask]:
    """What each cell gives, and whether it can be read."""
    values, is_readable = [], np.ones(len(cells), bool)
    for index, cell in enumerate(cells):
        try:
            values.append(read(cell))
        except DataError:
            values.append(default)
            is_readable[index] = False
    return values, is_readable


def _matrix(members: Sequence[Any], width: int) -> sparse.csr_array:
    """With a row for each collection, and a 1 at each of its members."""
    starts = np.cumsum([0, *map(len, members)])
    indices = np.fromiter(chain.from_iterable(members), np.int32, starts[-1])
    return sparse.csr_array(
        (np.ones(len(indices), np.int8), indices, starts), (len(members), width)
    )


def _other_codes(columns: SetColumns, listing: sparse.csr_array) -> list[Column]:
    code_set = columns.code_set
    keys = {position: [0] * listing.shape[0] for position in code_set.others}
    rows, numbers = listing.nonzero()
    is_other = ~np.isin(numbers, list(code_set.flags))
    for row, number in zip(rows[is_other].tolist(), numbers[is_other].tolist(), strict=True):
        for position, bit in code_set.keys_of([number]).items():
            keys[position][row] |= bit
    return list(map(ranked_column, keys.values()))
