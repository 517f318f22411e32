"""The deletion algorithm for a minimal subset (Chinneck and Dravnieks, 1991).

>>> delete_needless([3, 5, 4], lambda rest, _: sum(rest) >= 9)
[5, 4]
"""

from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def delete_needless(kept: list[T], is_needless: Callable[[list[T], T], bool]) -> list[T]:
    """Delete each item in turn for which `is_needless(the others, item)` holds.

    The list shrinks in place, so that a caller whose time runs out still has what was reached.
    """
    index = 0
    while index < len(kept):
        if is_needless(kept[:index] + kept[index + 1 :], kept[index]):
            del kept[index]
        else:
            index += 1
    return kept
