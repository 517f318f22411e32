"""A table's valid rows, and a count of the others."""

from array import array
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from obx.base.errors import DataError
from obx.space.attributes import Instance
from obx.space.population import Population
from obx.space.space import Space
from obx.tables.sources import TableSource, read_instances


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
    invalid, first_invalid, first_error = 0, None, None
    numbers = array("q")

    def valid_rows() -> Iterator[Instance]:
        nonlocal invalid, first_invalid, first_error
        for number, (_, row) in enumerate(read_instances(space, table)):
            if not isinstance(row, DataError):
                numbers.append(number)
                yield row
                continue
            if not invalid:
                first_invalid, first_error = number, row
            invalid += 1

    valid = Population(valid_rows(), len(space.attributes))
    return TableRows(valid, np.array(numbers, np.int64), invalid, first_invalid, first_error)
