"""Sets of indices, as integers with a bit for each member.

>>> bit_set([0, 2]), members(0b101), among("abc", 0b101)
(5, [0, 2], ['a', 'c'])
"""

from collections.abc import Iterable
from itertools import compress, count
from typing import TypeVar

T = TypeVar("T")

_DIGITS_TO_FLAGS = bytes.maketrans(b"01", b"\0\1")


def bit_set(indices: Iterable[int]) -> int:
    return sum(1 << index for index in indices)


def among(items: Iterable[T], chosen: int) -> list[T]:
    """The items whose indices are members."""
    # A byte for each bit, the lowest first. This is much faster than shifting a long integer.
    flags = f"{chosen:b}"[::-1].encode().translate(_DIGITS_TO_FLAGS)
    return list(compress(items, flags))


def members(chosen: int) -> list[int]:
    return among(count(), chosen)
