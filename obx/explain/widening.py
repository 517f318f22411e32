"""Stretching a condition on one attribute as far as the proof allows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import ROUND_FLOOR, Context, Decimal
from fractions import Fraction
from typing import Protocol

from obx.explain.setting import Setting
from obx.space.attributes import Attribute
from obx.space.valuesets import MISSING, ValueSet

# Where rounding blurs a linear model's boundary anyway, a real bound gets this many digits.
_DIGITS = 6
_LEAST_EXPONENT = -30
_MANTISSAS = 9 * 10 ** (_DIGITS - 1)


class Ladder(Protocol):
    """The steps in which a range of a numeric attribute grows."""

    def index(self, key: int) -> int: ...

    def values(self, first: int, last: int) -> ValueSet: ...


class _Keys:
    def index(self, key: int) -> int:
        return key

    def values(self, first: int, last: int) -> ValueSet:
        return ValueSet.between(first, last)


@dataclass(frozen=True)
class _Decimals:
    """Step 0 starts at zero, and every other step at a short decimal."""

    attribute: Attribute

    def index(self, key: int) -> int:
        number = Context(_DIGITS, ROUND_FLOOR).create_decimal(repr(self.attribute.value(key)))
        if not number or number.adjusted() < _LEAST_EXPONENT:
            return -1 if number < 0 else 0
        mantissa = int(abs(number).scaleb(_DIGITS - 1 - number.adjusted())) - _MANTISSAS // 9
        index = (number.adjusted() - _LEAST_EXPONENT) * _MANTISSAS + mantissa + 1
        return index if number > 0 else -index

    def values(self, first: int, last: int) -> ValueSet:
        return self.attribute.at_least(_start(first)) - self.attribute.at_least(_start(last + 1))


def _start(index: int) -> Fraction:
    exponent, mantissa = divmod(abs(index) - 1, _MANTISSAS)
    size = Decimal(mantissa + _MANTISSAS // 9).scaleb(exponent + _LEAST_EXPONENT - _DIGITS + 1)
    return Fraction(size) * ((index > 0) - (index < 0))


def ladder_of(setting: Setting, position: int) -> Ladder:
    attribute, cells = setting.space.attributes[position], setting.cells(position)
    if cells is not None:
        return cells
    return (
        _Decimals(attribute)
        if attribute.kind == "real" and setting.prover().rounds_scores
        else _Keys()
    )


def pinned(setting: Setting, position: int, key: int) -> ValueSet:
    """The values that nothing tells apart from this one."""
    cells = setting.cells(position)
    return ValueSet.of(key) if cells is None else cells.values(cells.index(key))


def widenings(
    attribute: Attribute, ladder: Ladder, start: ValueSet, is_safe: Callable[[ValueSet], bool]
) -> Iterator[ValueSet]:
    """Ever wider sets, each grown by values that `is_safe` accepts, until none can be added:
    to an interval on numbers, to any set on categories, and with the missing value."""
    values = start
    if attribute.is_numeric and start.present:
        for direction in (1, -1):
            for addition in _stretches(attribute, ladder, start, direction, is_safe):
                yield (values := values | addition)
        singles = [MISSING] if attribute.may_be_missing else []
    else:
        singles = [] if attribute.is_numeric else list(attribute.domain.keys())
    for key in singles:
        if key not in values:
            step = None if key == MISSING else ladder.index(key)
            addition = ValueSet.of(key) if step is None else ladder.values(step, step)
            if is_safe(addition):
                yield (values := values | addition)


def _stretches(
    attribute: Attribute,
    ladder: Ladder,
    start: ValueSet,
    direction: int,
    is_safe: Callable[[ValueSet], bool],
) -> Iterator[ValueSet]:
    """Try all the way, then one step, and then halve the doubt."""
    present = attribute.domain.present
    next_key, end = (
        (start.last + 1, present.last) if direction > 0 else (start.first - 1, present.first)
    )
    if next_key not in present:
        return
    safe, unsafe = ladder.index(next_key) - direction, ladder.index(end) + direction
    first_tries = [safe + direction, unsafe - direction]
    while abs(unsafe - safe) > 1:
        step = first_tries.pop() if first_tries else (safe + unsafe) // 2
        addition = ladder.values(*sorted((safe + direction, step))) & present
        if is_safe(addition):
            safe = step
            yield addition
        else:
            unsafe = step
