"""Small hitting sets of a growing family of bit sets, by branch and bound.

>>> sets = HittingSets([0b011, 0b110, 0b101], budget=100)
>>> list(sets.within(1, Deadline(None))), next(sets.within(2, Deadline(None)))
([], 3)
"""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from itertools import groupby
from operator import and_

from obx.base.deadline import Deadline
from obx.solvers.bit_sets import members


class OverBudget(Exception):  # noqa: N818 - an outcome, not an error
    """The family needs a method that learns from its failures."""


class HittingSets:
    """`budget` is the number of branches that all searches together may visit."""

    def __init__(self, sets: Iterable[int], budget: float = math.inf) -> None:
        self.sets = list(sets)
        self._budget = budget

    def smallest(
        self,
        missed_by: Callable[[int], list[int]],
        is_useful: Callable[[int], bool],
        deadline: Deadline,
    ) -> int | None:
        """Implicit hitting sets (Moreno-Centeno and Karp, 2013): a smallest candidate of which
        `missed_by` names no further set. None once a size, each a lower bound, is not useful."""
        size = 0
        while is_useful(size):
            for candidate in self.within(size, deadline):
                if not (missed := missed_by(candidate)):
                    return candidate
                self.sets += missed
            size += 1
        return None

    def within(self, size: int, deadline: Deadline) -> Iterator[int]:
        """Hitting sets of at most `size` members, if there are any.

        The caller may append to `sets` between one and the next, to reject it; the search then
        goes on from where it is, since what hit too few sets before still does.
        """
        # Each branch has the sets that it must still hit, among the first `seen`.
        stack: list[tuple[list[int], int, int, int]] = [([], 0, 0, -1)]
        while stack:
            deadline.check()
            self._budget -= 1
            if self._budget < 0:
                raise OverBudget
            sets, seen, chosen, allowed = stack.pop()
            sets = [s & allowed for s in (*sets, *self.sets[seen:]) if not s & chosen]
            seen = len(self.sets)
            if not sets:
                yield chosen
                if len(self.sets) > seen:
                    stack.append((sets, seen, chosen, allowed))
                continue
            left = size - chosen.bit_count()
            if left == 1:
                options = _single_bits(reduce(and_, sets))
            else:
                sets.sort(key=int.bit_count)
                if _needs_more(sets, left):
                    continue
                options = _single_bits(sets[0])
                options.sort(key=lambda member: -sum(map(member.__and__, sets)) // member)
            branches = []
            for member in options:
                branches.append((sets, seen, chosen | member, allowed))
                allowed &= ~member
            stack += reversed(branches)


def _needs_more(sets: list[int], size: int) -> bool:
    """Sets that share no member need one each."""
    covered = 0
    for each in sets:
        if not each & covered:
            covered |= each
            size -= 1
            if size < 0 or not each:
                return True
    return False


def without_supersets(sets: Iterable[int], deadline: Deadline) -> list[int]:
    """The minimal sets, smallest first."""
    kept: list[int] = []
    for _, alike in groupby(sorted(dict.fromkeys(sets), key=int.bit_count), int.bit_count):
        smaller = tuple(kept)
        for each in alike:
            deadline.check()
            if not any(other & each == other for other in smaller):
                kept.append(each)
    return kept


def _single_bits(chosen: int) -> list[int]:
    return [1 << index for index in members(chosen)] if chosen else []
