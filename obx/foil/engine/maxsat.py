"""Granting wishes, which are literals: a maximal set of them, or as many as possible."""

from collections.abc import Callable, Sequence

from obx.foil.engine.search import Search
from obx.solvers.sat import FALSE, TRUE


def grant_maximal(search: Search, kept: Sequence[int], wishes: Sequence[int]) -> None:
    """Move from the last solution, which meets `kept`, to one that no further wish can join."""
    granted = [*kept, *(wish for wish in wishes if search.is_true(wish))]
    waiting = [[wish for wish in wishes if wish != FALSE and not search.is_true(wish)]]
    while waiting:
        group = waiting.pop()
        if all(map(search.is_true, group)) or search.solve([*granted, *group]):
            granted += group
        elif len(group) > 1:
            middle = len(group) // 2
            waiting += group[middle:], group[:middle]


def grant_most(
    search: Search, wishes: Sequence[int], on_bound: Callable[[int], object]
) -> list[int] | None:
    """Assumptions that hold in just the solutions that deny the fewest wishes, if there are any.

    This is the OLL algorithm of RC2, on our own solver so that promises are kept and the deadline
    is met. Each core costs one wish, and is relaxed to a bound on how many of it may be denied.
    `on_bound` is told each proved lower bound on the wishes denied.
    """
    denied = wishes.count(FALSE)
    # For each assumption that bounds a core: that core's denials, and how many are allowed.
    assumed: dict[int, tuple[list[int], int] | None]
    assumed = dict.fromkeys(wish for wish in wishes if wish not in (TRUE, FALSE))
    while not search.solve(list(assumed)):
        core = _shrunk(search, search.sat.core())
        if not core:
            return None
        denied += 1
        on_bound(denied)
        relaxed = [(b[0], b[1] + 1) for literal in core if (b := assumed.pop(literal))]
        for denials, bound in (*relaxed, ([-literal for literal in core], 1)):
            if bound < len(denials):
                literal = search.counters.at_most(denials, bound, search.evaluator.deadline)
                assumed[literal] = denials, bound
    on_bound(denied)
    return list(assumed)


def _shrunk(search: Search, core: list[int]) -> list[int]:
    """Solve again under the core alone, while that makes it smaller."""
    while len(core) > 2 and not search.sat.solve(core, search.evaluator.deadline):
        smaller = search.sat.core()
        if len(smaller) == len(core):
            break
        core = smaller
    return core
