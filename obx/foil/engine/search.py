"""The encoder: one SAT solver in which formulas about unknown partial instances are literals.

An existential variable becomes a new unknown. What has no small encoding (a universal formula, or
a question to a model that is not a circuit) becomes a promise: a literal that the solver may set
freely, which `solve` checks in each solution and backs with more clauses when it is broken.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

from obx.foil.engine.cegar import Universal
from obx.foil.engine.model_constraints import Reachable, Unreachable
from obx.foil.engine.patterns import Column, Scope, Unknown, known, narrowed
from obx.foil.formulas import (
    NEVER,
    And,
    AtMost,
    Exists,
    Forall,
    Formula,
    Minimal,
    Or,
    Pattern,
    Reach,
)
from obx.foil.structure import Partial, Slot
from obx.solvers.cardinality import Counters
from obx.solvers.sat import FALSE, TRUE, Sat

if TYPE_CHECKING:
    from obx.foil.engine.evaluation import Evaluator


class Promise(Protocol):
    def mend(self, search: "Search", literal: int) -> bool:
        """If the last solution breaks the promise, rule it out and return True."""


class Search:
    """A literal of `encode` implies its formula, and can be true whenever the formula is."""

    def __init__(self, evaluator: "Evaluator") -> None:
        self.evaluator = evaluator
        self.structure = evaluator.structure
        self.sat = Sat()
        self.counters = Counters(self.sat)
        # Literals that a promise expects to lead to a solution; `solve` tries them once.
        self.hint: list[int] = []
        self._promises: list[tuple[int, Promise]] = []
        self._solution: frozenset[int] = frozenset()

    def choose(self, name: str, formula: Formula, scope: Scope) -> tuple[Unknown, int]:
        """A new unknown, and a literal that says that it meets the formula."""
        formula = self.evaluator.reduced(formula, known(scope))
        nothing = Unknown([{None: TRUE}] * self.structure.dimension), FALSE
        if formula == NEVER:
            return nothing
        options, _ = narrowed(name, formula, scope, self.structure)
        if not all(options):
            return nothing
        unknown = Unknown([self._slot(values) for values in options])
        # Promises are checked newest first, and it is cheap to see that no instance fits.
        literal = self.encode(formula, {**scope, name: unknown})
        return unknown, self.sat.all_of([literal, self.fits(unknown, True)])

    def require(self, name: str, formula: Formula, scope: Scope) -> Unknown:
        unknown, literal = self.choose(name, formula, scope)
        self.sat.add([literal])
        return unknown

    def encode(self, formula: Formula, scope: Scope) -> int:
        self.evaluator.deadline.check()
        if formula.free <= (given := known(scope)).keys():
            return TRUE if self.evaluator.holds(formula, given) else FALSE
        match formula:
            case AtMost(plus, minus, bound):
                added = self.showing(plus, scope) if plus else []
                taken = [-literal for literal in self.showing(minus, scope)] if minus else []
                deadline = self.evaluator.deadline
                return self.counters.at_most(added + taken, bound + len(taken), deadline)
            case Reach(name, positive, wanted):
                return self._reach(Unknown(_slots(scope[name])), positive, wanted)
            case And(parts):
                return self._junction(parts, scope, 1)
            case Or(parts):
                return self._junction(parts, scope, -1)
            case Exists(name, body):
                return self.choose(name, body, scope)[1]
            case Forall():
                arguments = {name: scope[name] for name in sorted(formula.free)}
                return self._promise(Universal(formula, arguments))
            case Minimal():
                return self.encode(formula.expansion, scope)

    def showing(self, pattern: Pattern, scope: Scope) -> list[int]:
        """For each feature, a literal that is true exactly when it shows the pattern."""
        tests = []
        for left, right, wanted in pattern:
            if left == right:
                literals = [-slot.get(None, FALSE) for slot in _slots(scope[left])]
            else:
                literals = list(map(self.same, _slots(scope[left]), _slots(scope[right])))
            tests.append(literals if wanted else [-literal for literal in literals])
        return tests[0] if len(tests) == 1 else list(map(self.sat.all_of, zip(*tests, strict=True)))

    def same(self, left: Slot, right: Slot) -> int:
        """A literal that is true exactly when both are defined and equal."""
        both = [
            literal if right[value] == TRUE else self.sat.all_of((literal, right[value]))
            for value, literal in left.items()
            if value is not None and value in right
        ]
        return both[0] if len(both) == 1 else self.sat.any_of(both)

    def fits(self, unknown: Unknown, wanted: bool) -> int:
        """A literal that says that some instance fits the unknown, or that none does."""
        if self.structure.unrestricted or (
            unknown.ceiling is not None
            and self.structure.fits(unknown.ceiling, self.evaluator.deadline)
        ):
            return TRUE if wanted else FALSE
        return self._promise(Reachable(unknown, None) if wanted else Unreachable(unknown, None))

    def solve(self, assumptions: Sequence[int] = ()) -> bool:
        """Whether there is a solution that keeps every promise; if not, `sat.core` says why, and
        the last solution stays as it was."""
        deadline, last = self.evaluator.deadline, self._solution
        while True:
            hint, self.hint = self.hint, []
            hinted = bool(hint) and self.sat.solve([*assumptions, *hint], deadline)
            if not hinted and not self.sat.solve(assumptions, deadline):
                self._solution = last
                return False
            self._solution = self.sat.model()
            # Newest first: an old promise is mended only when all its earlier repairs hold.
            if not any(
                self.is_true(literal) and promise.mend(self, literal)
                for literal, promise in self._promises[::-1]
            ):
                return True

    def is_true(self, literal: int) -> bool:
        return (abs(literal) in self._solution) == (literal > 0)

    def value(self, unknown: Partial | Unknown) -> Partial:
        """The partial instance in the last solution."""
        if isinstance(unknown, tuple):
            return unknown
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

    def _slot(self, values: Column) -> Slot:
        if len(values) == 1:
            return {values[0]: TRUE}
        if len(values) == 2:
            literal = self.sat.variable()
            return {values[0]: -literal, values[1]: literal}
        others = {value: self.sat.variable() for value in values[1:]}
        self.sat.add([self.counters.at_most(others.values(), 1, self.evaluator.deadline)])
        return {values[0]: -self.sat.any_of(others.values()), **others}

    def _junction(self, parts: Sequence[Formula], scope: Scope, sign: int) -> int:
        promised = len(self._promises)
        literals = []
        for part in parts:
            literals.append(sign * self.encode(part, scope))
            if literals[-1] == FALSE:
                del self._promises[promised:]
                break
        return sign * self.sat.all_of(literals)

    def _reach(self, unknown: Unknown, positive: bool, wanted: bool) -> int:
        deadline = self.evaluator.deadline
        literal = self.structure.encode(self.sat, unknown.slots, positive, wanted, deadline)
        if literal is not None:
            return literal
        if wanted:
            return self._promise(Reachable(unknown, positive))
        if unknown.ceiling is not None:
            return self._promise(Unreachable(unknown, positive))
        # What misses one class reaches the other, and failing at that teaches far more.
        literals = []
        if not self.structure.decisive or any(None in slot for slot in unknown.slots):
            literals.append(self._promise(Unreachable(unknown, positive)))
        return self.sat.all_of([*literals, self._reach(unknown, not positive, True)])

    def _promise(self, promise: Promise) -> int:
        literal = self.sat.variable()
        self._promises.append((literal, promise))
        return literal


def _slots(value: Partial | Unknown) -> Sequence[Slot]:
    return value.slots if isinstance(value, Unknown) else [{v: TRUE} for v in value]
