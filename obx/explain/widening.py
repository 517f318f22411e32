"""Stretching a condition on one attribute as far as the proof allows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import ROUND_FLOOR, Context, Decimal
from fractions import Fraction
from itertools import count
from typing import Protocol

from obx.explain.setting import Setting
from obx.space.attributes import Attribute
from obx.space.valuesets import ValueSet

# Where rounding blurs a linear model's boundary anyway, a real bound gets this many digits.
_DIGITS = 6
_LEAST_EXPONENT = -30
_MANTISSAS = 9 * 10 ** (_DIGITS - 1)


# Of some values, at least one that may not be added: empty if all may be, None if undecided.
Obstacle = Callable[[ValueSet], ValueSet | None]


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
    attribute: Attribute, ladder: Ladder, start: ValueSet, obstacle: Obstacle
) -> Iterator[ValueSet]:
    """Ever wider sets with no obstacle, until nothing can be added: to an interval on numbers, to
    any set on categories, and with the missing value."""
    values = start
    if attribute.is_numeric and not start.present:
        return
    for direction in (1, -1) if attribute.is_numeric else ():
        for addition in _stretches(attribute, ladder, start, direction, obstacle):
            yield (values := values | addition)
    rest = attribute.domain - (attribute.domain.present if attribute.is_numeric else start)
    pending = [rest] if rest else []
    while pending:
        addition = pending.pop()
        blocked = obstacle(addition)
        if blocked is None:
            pending += map(ValueSet.of, addition.keys() if addition.size > 1 else ())
        elif not blocked:
            yield (values := values | addition)
        elif blocked != addition:
            pending.append(addition - blocked)


def _stretches(
    attribute: Attribute, ladder: Ladder, start: ValueSet, direction: int, obstacle: Obstacle
) -> Iterator[ValueSet]:
    """Try all the way to the nearest known obstacle, and halfway to it, by turns."""
    present = attribute.domain.present
    next_key = start.last + 1 if direction > 0 else start.first - 1
    if next_key not in present:
        return
    end = present.last if direction > 0 else present.first
    safe, unsafe = ladder.index(next_key) - direction, ladder.index(end) + direction
    for turn in count():
        if abs(unsafe - safe) <= 1:
            return
        # Once another condition has used up the slack, even one step fails: that is worth a try.
        step = safe + direction if turn == 2 else unsafe - direction
        step = (safe + unsafe) // 2 if turn > 2 and turn % 2 else step
        addition = ladder.values(*sorted((safe + direction, step))) & present
        blocked = obstacle(addition)
        if blocked is None or blocked:
            unsafe = ladder.index(blocked.first) if blocked else step
        else:
            safe = step
            yield addition
