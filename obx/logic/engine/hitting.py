"""Small hitting sets of a growing family of bit sets, by branch and bound.

>>> sets = HittingSets([0b011, 0b110, 0b101])
>>> sets.within(1, Deadline(None)), sets.within(2, Deadline(None))
(None, 3)
"""

from collections.abc import Iterable, Iterator

from obx.deadline import Deadline


class HittingSets:
    def __init__(self, sets: Iterable[int]) -> None:
        self._sets: list[int] = []
        self.extend(sets)

    def extend(self, sets: Iterable[int]) -> None:
        self._sets = without_supersets([*self._sets, *sets])

    def within(self, size: int, deadline: Deadline) -> int | None:
        """At most `size` members that together hit every set."""
        stack = [(self._sets, 0, size)]
        while stack:
            deadline.check()
            sets, chosen, left = stack.pop()
            if not sets:
                return chosen
            if _needs_more(sets, left):
                continue
            branches = []
            allowed = -1
            for member in bits(sets[0]):
                rest = sorted([s & allowed for s in sets if not s & member], key=int.bit_count)
                branches.append((rest, chosen | member, left - 1))
                allowed &= ~member
            stack += reversed(branches)
        return None


def _needs_more(sets: list[int], size: int) -> bool:
    covered = 0
    for members in sets:
        if not members & covered:
            covered |= members
            size -= 1
            if size < 0 or not members:
                return True
    return False


def without_supersets(sets: Iterable[int]) -> list[int]:
    """The minimal sets, smallest first."""
    kept: list[int] = []
    for members in sorted(dict.fromkeys(sets), key=int.bit_count):
        if not any(smaller & members == smaller for smaller in kept):
            kept.append(members)
    return kept


def bits(members: int) -> Iterator[int]:
    while members:
        yield (lowest := members & -members)
        members ^= lowest
