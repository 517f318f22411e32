"""A table's valid rows, and a count of the others."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from obx.base.errors import DataError
from obx.space.population import Population
from obx.space.space import Space
from obx.tables.sources import TableSource, read_parts


@dataclass(frozen=True)
class TableRows:
    """The `valid` rows have these `numbers` in the table. So many rows are `invalid`, and the first
    of those has this number and this error."""

    valid: Population
    numbers: NDArray[np.int64]
    invalid: int
    first_invalid: int | None
    first_error: DataError | None

    @property
    def total(self) -> int:
        return len(self.valid) + self.invalid


def read_table_rows(space: Space, table: TableSource) -> TableRows:
    parts, flags = [], [np.zeros(0, bool)]
    first_invalid, first_error = None, None
    for part in read_parts(space, table):
        if first_error is None and not part.is_valid.all():
            index = int(part.is_valid.argmin())
            first_invalid, first_error = sum(map(len, flags)) + index, part.error(index)
        parts.append(part.valid)
        flags.append(part.is_valid)
    valid, is_valid = Population.joined(parts, len(space.attributes)), np.concatenate(flags)
    invalid = len(is_valid) - len(valid)
    return TableRows(valid, np.flatnonzero(is_valid), invalid, first_invalid, first_error)
