"""Widening a condition on one attribute as far as the proof allows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import count
from math import isqrt
from typing import Protocol

from obx.context.context import Context
from obx.space.attributes import Attribute
from obx.space.valuesets import MISSING, ValueSet

# Asks whether some values may be added to the condition. It returns the empty set if all may, at
# least one of them that may not if there is one, and None if that is undecided.
Obstacle = Callable[[ValueSet], ValueSet | None]


class Steps(Protocol):
    """The steps in which a range of a numeric attribute grows."""

    def index(self, key: int) -> int:
        """The number of the step that holds this value."""

    def values(self, first: int, last: int) -> ValueSet:
        """The values of the steps from `first` to `last`, both included."""


class _SingleValueSteps:
    def index(self, key: int) -> int:
        return key

    def values(self, first: int, last: int) -> ValueSet:
        return ValueSet.between(first, last)


@dataclass(frozen=True)
class DecimalSteps:
    attribute: Attribute
    step: Fraction

    def index(self, key: int) -> int:
        return self.attribute.number(key) // self.step

    def values(self, first: int, last: int) -> ValueSet:
        at_least = self.attribute.at_least
        return at_least(first * self.step) - at_least((last + 1) * self.step)


def steps_of(context: Context, position: int) -> Steps:
    """The attribute's cells if it has any; else decimal steps, or else single values."""
    attribute = context.space.attributes[position]
    cells = context.cells(position)
    if cells is not None:
        return cells
    step = context.prover().resolution(position) if attribute.kind == "real" else None
    return _SingleValueSteps() if step is None else DecimalSteps(attribute, step)


def cell_of(context: Context, position: int, key: int) -> ValueSet:
    """The values that nothing tells apart from this one."""
    cells = context.cells(position)
    return ValueSet.of(key) if cells is None else cells.values(cells.index(key))


def widened(
    attribute: Attribute,
    steps: Steps,
    start: ValueSet,
    obstacle: Obstacle,
    widest: Callable[[], ValueSet | None],
) -> ValueSet:
    """The values with all that can be added to them without an obstacle.

    Numbers widen to an interval, and categories to any set. Either may gain the missing value, and
    special codes.
    `widest` gives the whole interval at once if the prover can compute it, and otherwise None.
    """
    values = start
    if attribute.is_numeric:
        if not start & attribute.regular:
            return start
        for addition in _additions_to_interval(attribute, steps, start, obstacle, widest):
            values |= addition
        unordered = attribute.domain - attribute.regular
    else:
        unordered = attribute.domain - start
    for addition in _additions_among(unordered, obstacle):
        values |= addition
    return values


def _additions_among(candidates: ValueSet, obstacle: Obstacle) -> Iterator[ValueSet]:
    """Try all the values at once, and then again without each obstacle that is found."""
    pending = [candidates] if candidates else []
    while pending:
        addition = pending.pop()
        blocked = obstacle(addition)
        if blocked is None:
            # Values that are undecided together may each be decided alone.
            if addition.size > 1:
                pending += map(ValueSet.of, addition.keys())
        elif not blocked:
            yield addition
        elif blocked != addition:
            pending.append(addition - blocked)


def _additions_to_interval(
    attribute: Attribute,
    steps: Steps,
    start: ValueSet,
    obstacle: Obstacle,
    widest: Callable[[], ValueSet | None],
) -> Iterator[ValueSet]:
    interval = widest()
    if interval is not None:
        yield interval
        return
    for direction in (1, -1):
        yield from _additions_on_one_side(attribute, steps, start, direction, obstacle)


def _additions_on_one_side(
    attribute: Attribute,
    steps: Steps,
    start: ValueSet,
    direction: int,
    obstacle: Obstacle,
) -> Iterator[ValueSet]:
    """Extend the interval upwards if `direction` is 1, and downwards if it is -1."""
    beyond = (start.last + 1, MISSING) if direction > 0 else (-MISSING, start.first - 1)
    side = attribute.regular & ValueSet.between(*beyond)
    if not side:
        return
    next_key, end = (side.first, side.last) if direction > 0 else (side.last, side.first)
    # The farthest step that has been added, and the nearest that cannot be.
    safe = steps.index(next_key) - direction
    unsafe = steps.index(end) + direction
    for turn in count():
        if abs(unsafe - safe) <= 1:
            return
        step = _step_to_try(turn, safe, unsafe, direction)
        addition = steps.values(*sorted((safe + direction, step))) & side
        blocked = obstacle(addition)
        if blocked is None:
            unsafe = step
        elif blocked:
            unsafe = steps.index(blocked.first)
        else:
            safe = step
            yield addition


def _step_to_try(turn: int, safe: int, unsafe: int, direction: int) -> int:
    """How far to try to go towards the nearest known obstacle.

    It tries all the way twice, then one step, and then halfway and all the way by turns.
    """
    if turn == 2:
        # Once another condition has used up the slack, even one step fails: that is worth a try.
        return safe + direction
    if turn < 2 or turn % 2 == 0:
        return unsafe - direction
    gap = abs(unsafe - safe)
    # Across an open range, halve the number of digits rather than the distance.
    halfway = isqrt(gap) if gap.bit_length() > 64 else gap // 2
    return safe + direction * halfway
