"""Stretching a condition on one attribute as far as the proof allows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain, count
from math import isqrt
from typing import Protocol

from obx.context.context import Context
from obx.space.attributes import Attribute
from obx.space.valuesets import ValueSet

# Of some values, at least one that may not be added: empty if all may be, None if undecided.
Obstacle = Callable[[ValueSet], ValueSet | None]


class Steps(Protocol):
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
    attribute: Attribute
    step: Fraction

    def index(self, key: int) -> int:
        return self.attribute.number(key) // self.step

    def values(self, first: int, last: int) -> ValueSet:
        at_least = self.attribute.at_least
        return at_least(first * self.step) - at_least((last + 1) * self.step)


def steps_of(context: Context, position: int) -> Steps:
    attribute, cells = context.space.attributes[position], context.cells(position)
    if cells is not None:
        return cells
    step = context.prover().resolution(position) if attribute.kind == "real" else None
    return _Keys() if step is None else _Decimals(attribute, step)


def pinned(context: Context, position: int, key: int) -> ValueSet:
    """The values that nothing tells apart from this one."""
    cells = context.cells(position)
    return ValueSet.of(key) if cells is None else cells.values(cells.index(key))


def widenings(
    attribute: Attribute,
    steps: Steps,
    start: ValueSet,
    obstacle: Obstacle,
    widest: Callable[[], ValueSet | None],
) -> Iterator[ValueSet]:
    """Ever wider sets with no obstacle, until nothing can be added: to an interval on numbers, to
    any set on categories, and with the missing value. `widest` may know that interval."""
    values = start
    if attribute.is_numeric and not start.present:
        return
    if attribute.is_numeric:
        interval = widest()
        sides = (_stretches(attribute, steps, start, side, obstacle) for side in (1, -1))
        for addition in chain.from_iterable(sides) if interval is None else [interval]:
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
    attribute: Attribute,
    steps: Steps,
    start: ValueSet,
    direction: int,
    obstacle: Obstacle,
) -> Iterator[ValueSet]:
    """Try all the way to the nearest known obstacle, and halfway to it, by turns."""
    present = attribute.domain.present
    next_key = start.last + 1 if direction > 0 else start.first - 1
    if next_key not in present:
        return
    end = present.last if direction > 0 else present.first
    side = ValueSet.between(*sorted((next_key, end)))
    safe, unsafe = steps.index(next_key) - direction, steps.index(end) + direction
    for turn in count():
        if abs(unsafe - safe) <= 1:
            return
        # Once another condition has used up the slack, even one step fails: that is worth a try.
        step = safe + direction if turn == 2 else unsafe - direction
        if turn > 2 and turn % 2:
            # Across an open range, halve the number of digits rather than the distance.
            gap = abs(unsafe - safe)
            step = safe + direction * (isqrt(gap) if gap.bit_length() > 64 else gap // 2)
        addition = steps.values(*sorted((safe + direction, step))) & side
        blocked = obstacle(addition)
        if blocked is None or blocked:
            unsafe = steps.index(blocked.first) if blocked else step
        else:
            safe = step
            yield addition
