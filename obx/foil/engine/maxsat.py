"""Satisfying soft literals: a maximal set of them, or as many as possible (MaxSAT)."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from obx.foil.engine.encoding import FormulaSolver
from obx.solvers.sat import FALSE, TRUE


class _CoreBound(NamedTuple):
    """At most `allowed` of the `violations`, which are a core's literals negated, may be true."""

    violations: list[int]
    allowed: int


def satisfy_maximal(solver: FormulaSolver, kept: Sequence[int], soft: Sequence[int]) -> None:
    """Improve the last solution until the set of soft literals that it satisfies is maximal.

    The literals `kept` hold in the last solution, and go on holding. Soft literals are tried in
    groups, and a group that fails is halved.
    """
    satisfied = [*kept, *(literal for literal in soft if solver.is_true(literal))]
    waiting = [[literal for literal in soft if literal != FALSE and not solver.is_true(literal)]]
    while waiting:
        group = waiting.pop()
        if all(map(solver.is_true, group)) or solver.solve([*satisfied, *group]):
            satisfied += group
        elif len(group) > 1:
            middle = len(group) // 2
            waiting += group[middle:], group[:middle]


def satisfy_most(
    solver: FormulaSolver, soft: Sequence[int], on_bound: Callable[[int], object]
) -> list[int] | None:
    """Assumptions that hold in just the solutions that falsify the fewest soft literals.

    None means that there is no solution.

    This is OLL (Morgado, Dodaro and Marques-Silva, 2014), on our own solver so that the lazy
    constraints and the deadline are kept. Each core costs one literal, and is relaxed to a bound on
    how many of it may be false. `on_bound` is told each proved lower bound on that cost.
    """
    falsified = soft.count(FALSE)
    # An assumption is a soft literal, with None, or stands for a bound on an earlier core.
    assumed: dict[int, _CoreBound | None] = {
        literal: None for literal in soft if literal not in (TRUE, FALSE)
    }
    while not solver.solve(list(assumed)):
        core = _shrunk(solver, solver.sat.core())
        if not core:
            return None
        falsified += 1
        on_bound(falsified)
        bounds = []
        for literal in core:
            if earlier := assumed.pop(literal):
                bounds.append(_CoreBound(earlier.violations, earlier.allowed + 1))
        bounds.append(_CoreBound([-literal for literal in core], allowed=1))
        for bound in bounds:
            if bound.allowed < len(bound.violations):
                deadline = solver.evaluator.deadline
                literal = solver.counters.at_most(bound.violations, bound.allowed, deadline)
                assumed[literal] = bound
    on_bound(falsified)
    return list(assumed)


def _shrunk(solver: FormulaSolver, core: list[int]) -> list[int]:
    """Solve again under the core alone, while that makes it smaller."""
    while len(core) > 2 and not solver.sat.solve(core, solver.evaluator.deadline):
        smaller = solver.sat.core()
        if len(smaller) == len(core):
            break
        core = smaller
    return core
