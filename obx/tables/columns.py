"""A whole column at once. Each different cell is read once, and plain numbers all together.

>>> from functools import partial
>>> from obx.tables.rows import read_key
>>> age = Attribute.integer("age", 18, 100)
>>> keys, ranks = read_column(age, coded_cells(["40", "7", "25", "40"]), partial(read_key, age))
>>> list(keys), ranks.tolist()
([25, 40], [1, -1, 0, 1])
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import compress, count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from obx.base.errors import DataError
from obx.space.attributes import Attribute
from obx.space.population import Column, ranked_column
from obx.space.sorted_keys import SortedKeys, float_keys
from obx.space.valuesets import MISSING
from obx.tables.spelt_gaps import rounded_codes

# The rank of a cell that cannot be read.
INVALID = -1

# A number that means the same whatever the file's decimal mark, and is exact as a float if it is
# whole. With three decimals, its point might group thousands.
_PLAIN_NUMBER = re.compile(r"-?[0-9]{1,15}(\.([0-9]{1,2}|[0-9]{4,40}))?")
_LARGEST_PACKED = 2**63 - 1
_LARGEST_WHOLE_FLOAT = 2.0**62


class CodedCells(NamedTuple):
    """A column's different cells, and for each row the index of its own among them."""

    distinct: Sequence[Any] | NDArray[Any]
    codes: NDArray[np.integer]


# A column's cells that may be other than 0: their rows, or None for every row; and those cells.
StoredCells = tuple[NDArray[np.integer] | None, CodedCells]


def coded_cells(cells: Sequence[Any]) -> CodedCells:
    try:
        coded = _coded(cells, len(cells))
        if set(map(type, coded.distinct)) <= {str}:
            return coded
        # True equals 1, but is not read as 1 is.
        typed = _coded(zip(map(type, cells), cells, strict=True), len(cells))
    except TypeError:  # Some cell is a list, or the like.
        return CodedCells(cells, np.arange(len(cells)))
    return CodedCells([cell for _, cell in typed.distinct], typed.codes)


def _coded(cells: Iterable[Any], size: int) -> CodedCells:
    code_of: dict[Any, int] = defaultdict(count().__next__)
    codes = np.fromiter(map(code_of.__getitem__, cells), np.int32, size)
    return CodedCells(list(code_of), codes)


def coded_series(column: Any) -> CodedCells:
    """The same for a column of a pandas frame."""
    dtype = column.dtype
    # In a column of Python objects, pandas would take None for NaN and True for 1.
    if dtype == np.dtype(object) or getattr(dtype, "storage", None) == "python":
        return coded_cells(column.tolist())
    try:
        codes, distinct = column.factorize(use_na_sentinel=False)
    except (TypeError, ValueError, NotImplementedError):  # It holds lists, or is big-endian.
        return coded_cells(column.tolist())
    is_numeric = isinstance(dtype, np.dtype) and dtype.kind in "if" and dtype.itemsize <= 8
    return CodedCells(distinct.to_numpy() if is_numeric else list(distinct), codes)


def stored_cells(column: Any) -> StoredCells:
    """Of a sparse column of a pandas frame, only those that it stores."""
    array = column.array
    fill = getattr(array, "fill_value", None)
    if not isinstance(fill, int | float | np.number | np.bool_) or fill != 0:
        return None, coded_series(column)
    distinct, codes = np.unique(array.sp_values, return_inverse=True)
    return array.sp_index.indices, CodedCells(distinct, codes)


def read_column(attribute: Attribute, cells: CodedCells, read: Callable[[Any], int]) -> Column:
    """`read` gives the key of one cell, or raises `DataError`; the rank is then `INVALID`. It is
    not asked about a plain number within the attribute's domain."""
    is_plain, plain_keys = _plain_keys(attribute, cells.distinct)
    other_keys = {}
    for code in np.flatnonzero(~is_plain).tolist():
        try:
            other_keys[code] = read(cells.distinct[code])
        except DataError:
            continue
    keys, ranks = _ranked(plain_keys, list(other_keys.values()))
    rank_of_code = np.full(len(cells.distinct), INVALID, np.int32)
    rank_of_code[is_plain] = ranks[: len(plain_keys)]
    rank_of_code[list(other_keys)] = ranks[len(plain_keys) :]
    return keys, rank_of_code[cells.codes]


def _ranked(plain_keys: NDArray[np.int64], other_keys: list[int]) -> Column:
    """The ranks of the plain keys, and then of the others."""
    if any(abs(key) >= _LARGEST_PACKED for key in other_keys if key != MISSING):
        return ranked_column([*plain_keys.tolist(), *other_keys])
    # The missing value's key has the same place in the order as the largest that can be packed.
    packed = np.array([min(key, _LARGEST_PACKED) for key in other_keys], np.int64)
    distinct, ranks = np.unique(np.append(plain_keys, packed), return_inverse=True)
    has_missing = MISSING in other_keys
    present = distinct[:-1] if has_missing else distinct
    return SortedKeys.packed(present, has_missing), ranks.astype(np.int32)


def _plain_keys(attribute: Attribute, distinct: Any) -> tuple[NDArray[np.bool_], NDArray[np.int64]]:
    """Which of the cells are plain numbers within the domain, and the keys of those."""
    numbers = _plain_numbers(attribute, distinct)
    if attribute.kind == "real":
        is_plain = np.isfinite(numbers)
        keys = float_keys(numbers.astype(np.float64))
    else:
        is_whole = numbers == np.floor(numbers)
        is_plain = is_whole & (numbers > -_LARGEST_WHOLE_FLOAT) & (numbers < _LARGEST_WHOLE_FLOAT)
        keys = np.where(is_plain, numbers, 0).astype(np.int64)
    is_inside = np.zeros(len(keys), bool)
    for first, last in attribute.domain.present.spans():
        if first <= _LARGEST_PACKED and last >= -_LARGEST_PACKED:
            is_inside |= (keys >= max(first, -_LARGEST_PACKED)) & (
                keys <= min(last, _LARGEST_PACKED)
            )
    is_plain &= is_inside & ~np.isin(numbers, list(rounded_codes(attribute)))
    return is_plain, keys[is_plain]


def _plain_numbers(attribute: Attribute, distinct: Any) -> NDArray[Any]:
    """NaN for a cell that is no plain number, or whose very spelling may matter to the model."""
    if attribute.is_numeric and isinstance(distinct, np.ndarray):
        return distinct.astype(np.int64 if distinct.dtype.kind == "i" else np.float64)
    numbers = np.full(len(distinct), np.nan)
    looks_up_text = attribute.needs_exact_text or any(isinstance(v, str) for v in attribute.trained)
    if attribute.is_numeric and not looks_up_text:
        is_plain = [type(cell) is str and bool(_PLAIN_NUMBER.fullmatch(cell)) for cell in distinct]
        numbers[np.array(is_plain, bool)] = list(map(float, compress(distinct, is_plain)))
    return numbers
