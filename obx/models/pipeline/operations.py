"""A pipeline's float operations on a number, and where their result crosses a bound."""

import math
import sys
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from obx.space.attributes import LARGEST, float_key, key_float
from obx.space.formulas import OPERATIONS
from obx.space.sorted_keys import float_keys, key_floats

Doubles = NDArray[np.float64]
# An operator and a number; or `CALL` and a rising function.
Operation = tuple[str, Any]

CALL = "call"
TO_FLOAT32: Operation = ("float32", 0.0)
TO_FLOAT64: Operation = ("*", 1.0)
FLOAT64_MAX = sys.float_info.max
FLOAT32_MAX = float(np.finfo(np.float32).max)

_LAST_RANK = float_key(FLOAT64_MAX)


# Many columns ask the same thing, such as where float32 ends.
@lru_cache(maxsize=16)
def last_ranks(operations: tuple[Operation, ...], packed_bounds: bytes) -> list[int]:
    """For each bound, the rank of the last float that the operations keep at or below it.

    A float's rank is its key. The bounds come as bytes so that the cache can hash them.
    """
    bounds = np.frombuffer(packed_bounds)
    within = np.full(len(bounds), -_LAST_RANK - 1)
    beyond = np.full(len(bounds), _LAST_RANK + 1)
    guesses = iter(_guesses(bounds) if set(operations) <= {TO_FLOAT32, TO_FLOAT64} else ())
    while (unsettled := within + 1 < beyond).any():
        # This is their mean, rounded down. Their sum could overflow.
        middle = (within >> 1) + (beyond >> 1) + (within & beyond & 1)
        guess = next(guesses, middle)
        tried = np.where((within < guess) & (guess < beyond), guess, middle)
        fits = apply_operations(operations, key_floats(tried)) <= bounds
        within = np.where(unsettled & fits, tried, within)
        beyond = np.where(unsettled & ~fits, tried, beyond)
    return within.tolist()


def _guesses(bounds: Doubles) -> list[NDArray[np.int64]]:
    """Ranks near which a cast alone ends: halfway to the next float32, or at the bound itself. They
    only shorten the bisection."""
    with np.errstate(all="ignore"):
        nearest = bounds.astype(np.float32)
        below = np.where(nearest > bounds, np.nextafter(nearest, np.float32(-np.inf)), nearest)
        above = np.nextafter(below, np.float32(np.inf))
        halfway = float_keys((below.astype(np.float64) + above) / 2)
    return [halfway, halfway - 1, halfway + 1, float_keys(bounds), float_keys(bounds) + 1]


def last_integer(rank: int) -> int:
    """The last integer that rounds to the float of this rank or to a lower one."""
    if rank < -_LAST_RANK:
        return -LARGEST - 1
    number = key_float(rank)
    if abs(number) < 2**53 or rank == _LAST_RANK:
        return math.floor(number)
    middle = (int(number) + int(key_float(rank + 1))) // 2
    return middle if float(middle) <= number else middle - 1


def apply_operations(operations: Sequence[Operation], numbers: Any) -> Any:
    with np.errstate(all="ignore"):
        for operation in operations:
            if operation == TO_FLOAT32:
                numbers = numbers.astype(np.float32).astype(np.float64)
            elif operation[0] == CALL:
                numbers = operation[1](numbers)
            else:
                numbers = OPERATIONS[operation[0]](numbers, operation[1])
    return numbers
