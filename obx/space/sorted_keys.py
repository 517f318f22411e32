"""The distinct keys that a table has for one attribute.

>>> keys = SortedKeys([3, 8, MISSING])
>>> len(keys), keys.rank(5), keys.at(np.array([1, 0, 1])), keys[2] == MISSING
(3, 1, [8, 3, 8], True)
"""

from array import array
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from obx.space.attributes import Attribute
from obx.space.column_arithmetic import Floats, as_float
from obx.space.valuesets import MISSING


class SortedKeys(Sequence[int]):
    """They rise, so the missing value's is the last. An index into them is called a **rank**.

    A wide table of measurements has millions, so those that are `present` are packed in an array,
    unless one needs more than 64 bits.
    """

    def __init__(self, keys: Sequence[int]) -> None:
        self.has_missing = len(keys) > 0 and keys[-1] == MISSING
        self.present = keys[:-1] if self.has_missing else keys
        with suppress(OverflowError):
            self.present = array("q", self.present)

    @staticmethod
    def packed(present: NDArray[np.int64], has_missing: bool) -> "SortedKeys":
        keys = SortedKeys(array("q", present.tobytes()))
        keys.has_missing = has_missing
        return keys

    def __len__(self) -> int:
        return len(self.present) + self.has_missing

    @overload
    def __getitem__(self, index: int) -> int: ...

    @overload
    def __getitem__(self, index: slice) -> list[int]: ...

    def __getitem__(self, index: int | slice) -> int | list[int]:
        ranks = range(len(self))[index]
        if isinstance(ranks, range):
            return self.at(np.arange(ranks.start, ranks.stop, ranks.step))
        return self.key(ranks)

    def __iter__(self) -> Iterator[int]:
        yield from self.present
        if self.has_missing:
            yield MISSING

    def __repr__(self) -> str:
        return repr(list(self))

    def key(self, rank: int) -> int:
        return self.present[rank] if rank < len(self.present) else MISSING

    def rank(self, key: int) -> int:
        """How many of them are below this key."""
        return len(self) if key > MISSING else bisect_left(self.present, key)

    def at(self, ranks: NDArray[np.integer]) -> list[int]:
        present = self._as_array()
        if not self.has_missing:
            return present[ranks].tolist()
        keys = np.full(len(ranks), MISSING, object)
        is_present = ranks < len(present)
        keys[is_present] = present[ranks[is_present]]
        return keys.tolist()

    def cells(self, starts: Sequence[int]) -> NDArray[np.int32]:
        """The cell of each, among cells that begin at these keys."""
        edges = [*map(self.rank, starts), len(self)]
        return np.repeat(np.arange(len(starts), dtype=np.int32), np.diff(edges))

    def numbers(self, attribute: Attribute) -> Floats:
        """The nearest float to the value of each; NaN if it is missing."""
        present = self._as_array()
        if not attribute.is_numeric or present.dtype == object:
            return np.array([as_float(attribute.value(key)) for key in self], np.float64)
        numbers = key_numbers(attribute, present)
        return np.append(numbers, np.nan) if self.has_missing else numbers

    def _as_array(self) -> NDArray[Any]:
        return np.asarray(self.present, np.int64 if isinstance(self.present, array) else object)


def float_keys(numbers: Floats) -> NDArray[np.int64]:
    """`float_key` of each number."""
    ranks = np.abs(numbers).view(np.int64)
    return np.where(numbers < 0, -ranks, ranks)


def key_floats(keys: NDArray[np.int64]) -> Floats:
    """`key_float` of each key."""
    sizes = np.abs(keys).view(np.float64)
    return np.where(keys < 0, -sizes, sizes)


def key_numbers(attribute: Attribute, keys: NDArray[np.int64]) -> Floats:
    """The nearest float to each key's value, for a numeric attribute."""
    return key_floats(keys) if attribute.kind == "real" else keys.astype(np.float64)
