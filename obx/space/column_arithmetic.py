"""A comparison on whole columns at once, by interval arithmetic in floats.

Each bound is rounded outward, so the exact value lies between the two. A row that this does not
settle, such as a tie, is left to exact arithmetic.
"""

from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from obx.space.attributes import LARGEST, Value
from obx.space.formulas import OPERATIONS, RELATIONS, Comparison, Expression, Variable

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]


class _Bounds(NamedTuple):
    """They are NaN where nothing is known."""

    low: Floats
    high: Floats


def as_float(number: Value | Fraction) -> float:
    """The nearest float; NaN for a missing value, or one beyond all floats."""
    if number is None or isinstance(number, str):
        return np.nan
    return float(number) if -LARGEST <= number <= LARGEST else np.nan


def compared(comparison: Comparison, column: Callable[[Variable], Floats]) -> tuple[Mask, Mask]:
    """Which rows are settled, and whether each of those meets the comparison."""
    with np.errstate(all="ignore"):
        left, right = _bounds(comparison.left, column), _bounds(comparison.right, column)
    is_less, is_greater = left.high < right.low, left.low > right.high
    relation = RELATIONS[comparison.relation]
    is_met = np.where(is_less, relation(0, 1), relation(1, 0)) != comparison.negated
    return is_less | is_greater, is_met


def _bounds(expression: Expression, column: Callable[[Variable], Floats]) -> _Bounds:
    if isinstance(expression, Variable):
        return _around([column(expression)])
    if isinstance(expression, Fraction):
        return _around([np.array(as_float(expression))])
    total = _bounds(expression.operands[0], column)
    for sign, operand in zip(expression.operators, expression.operands[1:], strict=True):
        other = _bounds(operand, column)
        corners = [OPERATIONS[sign](one, two) for one in total for two in other]
        if sign == "/":
            excludes_zero = (other.low > 0) | (other.high < 0)
            corners = [np.where(excludes_zero, corner, np.nan) for corner in corners]
        total = _around(corners)
    return total


def _around(rounded: list[Floats]) -> _Bounds:
    low, high = np.min(rounded, axis=0), np.max(rounded, axis=0)
    return _Bounds(np.nextafter(low, -np.inf), np.nextafter(high, np.inf))
