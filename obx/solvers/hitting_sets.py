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

_EVERY_MEMBER = -1


class OverBudget(Exception):  # noqa: N818 - an outcome, not an error
    """The search has used up its branches. The caller should turn to a solver that learns."""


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
        """A smallest hitting set of a family that is known only in part.

        This is the implicit hitting set method (Moreno-Centeno and Karp, 2013). `missed_by` gives
        further sets that a candidate misses, and none if it is a solution. Sizes are tried in
        rising order, so each is a lower bound. The result is None once `is_useful` rejects a size.
        """
        size = 0
        while is_useful(size):
            for candidate in self.within(size, deadline):
                missed = missed_by(candidate)
                if not missed:
                    return candidate
                self.sets += missed
            size += 1
        return None

    def within(self, size: int, deadline: Deadline) -> Iterator[int]:
        """Hitting sets of at most `size` members, if there are any.

        The caller may reject one by appending to `sets`. The search then goes on from where it
        is, since a branch that failed with fewer sets would fail again.
        """
        # A branch has its unhit sets among the family's first `seen`, the members that it has
        # chosen, and those that it is allowed to add. Earlier branches have tried the others.
        stack: list[tuple[list[int], int, int, int]] = [([], 0, 0, _EVERY_MEMBER)]
        while stack:
            deadline.check()
            self._budget -= 1
            if self._budget < 0:
                raise OverBudget
            unhit, seen, chosen, allowed = stack.pop()
            unhit = [each & allowed for each in (*unhit, *self.sets[seen:]) if not each & chosen]
            seen = len(self.sets)
            if not unhit:
                yield chosen
                was_rejected = len(self.sets) > seen
                if was_rejected:
                    stack.append((unhit, seen, chosen, allowed))
                continue
            branches = []
            for member in _members_to_try(unhit, room=size - chosen.bit_count()):
                branches.append((unhit, seen, chosen | member, allowed))
                allowed &= ~member
            stack += reversed(branches)


def _members_to_try(unhit: list[int], room: int) -> list[int]:
    """Single bits, of which any `room` members that hit all the sets include one.

    It may sort the sets in place.
    """
    if room == 1:
        return _single_bits(reduce(and_, unhit))
    unhit.sort(key=int.bit_count)
    if _needs_more(unhit, room):
        return []

    def sets_hit(member: int) -> int:
        return sum(map(member.__and__, unhit)) // member

    return sorted(_single_bits(unhit[0]), key=sets_hit, reverse=True)


def _needs_more(sets: list[int], size: int) -> bool:
    """Whether the sets surely need more than `size` members, as disjoint sets need one each."""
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
