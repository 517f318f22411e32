"""Satisfying soft literals: a maximal set of them, or as many as possible (MaxSAT)."""

from collections.abc import Callable, Sequence

from obx.foil.engine.search import Search
from obx.solvers.sat import FALSE, TRUE


def satisfy_maximal(search: Search, kept: Sequence[int], soft: Sequence[int]) -> None:
    """Move from the last solution, which meets `kept`, to one that no further literal can join."""
    satisfied = [*kept, *(literal for literal in soft if search.is_true(literal))]
    waiting = [[literal for literal in soft if literal != FALSE and not search.is_true(literal)]]
    while waiting:
        group = waiting.pop()
        if all(map(search.is_true, group)) or search.solve([*satisfied, *group]):
            satisfied += group
        elif len(group) > 1:
            middle = len(group) // 2
            waiting += group[middle:], group[:middle]


def satisfy_most(
    search: Search, soft: Sequence[int], on_bound: Callable[[int], object]
) -> list[int] | None:
    """Assumptions that hold in just the solutions that falsify the fewest soft literals, if there
    are any.

    This is OLL (Morgado, Dodaro and Marques-Silva, 2014), on our own solver so that the lazy
    constraints and the deadline are kept. Each core costs one literal, and is relaxed to a bound on
    how many of it may be false. `on_bound` is told each proved lower bound on that cost.
    """
    falsified = soft.count(FALSE)
    # For each assumption that bounds a core: that core's violations, and how many are allowed.
    assumed: dict[int, tuple[list[int], int] | None]
    assumed = dict.fromkeys(literal for literal in soft if literal not in (TRUE, FALSE))
    while not search.solve(list(assumed)):
        core = _shrunk(search, search.sat.core())
        if not core:
            return None
        falsified += 1
        on_bound(falsified)
        relaxed = [(b[0], b[1] + 1) for literal in core if (b := assumed.pop(literal))]
        for violations, bound in (*relaxed, ([-literal for literal in core], 1)):
            if bound < len(violations):
                literal = search.counters.at_most(violations, bound, search.evaluator.deadline)
                assumed[literal] = violations, bound
    on_bound(falsified)
    return list(assumed)


def _shrunk(search: Search, core: list[int]) -> list[int]:
    """Solve again under the core alone, while that makes it smaller."""
    while len(core) > 2 and not search.sat.solve(core, search.evaluator.deadline):
        smaller = search.sat.core()
        if len(smaller) == len(core):
            break
        core = smaller
    return core
