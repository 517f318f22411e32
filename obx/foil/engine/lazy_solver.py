"""A SAT solver with lazy constraints.

A lazy constraint starts as a literal that the solver may set freely. Whenever a solution makes the
literal true, the constraint is checked, and if it is broken it adds clauses that exclude that
solution.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Protocol

from obx.foil.engine.evaluation import Evaluator
from obx.foil.engine.patterns import Scope, Unknown
from obx.foil.formulas import Formula
from obx.foil.structure import Partial, Slot
from obx.solvers.cardinality import Counters
from obx.solvers.sat import FALSE, TRUE, Sat


class LazyConstraint(Protocol):
    def refine(self, solver: "LazySolver", literal: int) -> bool:
        """If the last solution breaks the lazy constraint, rule it out and return True."""


class LazySolver(ABC):
    def __init__(self, evaluator: Evaluator) -> None:
        self.evaluator = evaluator
        self.structure = evaluator.structure
        self.sat = Sat()
        self.counters = Counters(self.sat)
        # Literals that a lazy constraint expects to lead to a solution; `solve` tries them once.
        self.hint: list[int] = []
        self._lazy: list[tuple[int, LazyConstraint]] = []
        self._solution: frozenset[int] = frozenset()

    @abstractmethod
    def encode(self, formula: Formula, scope: Scope) -> int: ...

    @abstractmethod
    def fits(self, unknown: Unknown, wanted: bool) -> int: ...

    def same(self, left: Slot, right: Slot) -> int:
        """A literal that is true exactly when both are defined and equal."""
        both = [
            literal if right[value] == TRUE else self.sat.all_of((literal, right[value]))
            for value, literal in left.items()
            if value is not None and value in right
        ]
        return both[0] if len(both) == 1 else self.sat.any_of(both)

    def solve(self, assumptions: Sequence[int] = ()) -> bool:
        """Whether there is a solution that keeps every lazy constraint.

        If there is none, `sat.core` says why, and the last solution stays as it was.
        """
        last_solution = self._solution
        while self._solve_clauses(assumptions):
            self._solution = self.sat.model()
            if not self._refine_one():
                return True
        self._solution = last_solution
        return False

    def is_true(self, literal: int) -> bool:
        return (abs(literal) in self._solution) == (literal > 0)

    def value(self, unknown: Partial | Unknown) -> Partial:
        """The partial instance in the last solution."""
        if isinstance(unknown, tuple):
            return unknown
        # This is `is_true` written out, since the loop is hot.
        solution = self._solution
        return tuple(
            [
                value
                for slot in unknown.slots
                for value, literal in slot.items()
                if (literal in solution if literal > 0 else -literal not in solution)
            ]
        )

    def exclude(self, unknown: Unknown, partial: Partial) -> None:
        pairs = zip(unknown.slots, partial, strict=True)
        self.sat.add([-slot.get(value, FALSE) for slot, value in pairs])

    def _solve_clauses(self, assumptions: Sequence[int]) -> bool:
        deadline = self.evaluator.deadline
        hint, self.hint = self.hint, []
        if hint and self.sat.solve([*assumptions, *hint], deadline):
            return True
        return self.sat.solve(assumptions, deadline)

    def _refine_one(self) -> bool:
        """Refine a lazy constraint that the last solution breaks; False if it breaks none."""
        # Newest first: an old constraint is refined only when all its earlier repairs hold.
        for literal, constraint in self._lazy[::-1]:
            if self.is_true(literal) and constraint.refine(self, literal):
                return True
        return False

    def _lazily(self, constraint: LazyConstraint) -> int:
        literal = self.sat.variable()
        self._lazy.append((literal, constraint))
        return literal
