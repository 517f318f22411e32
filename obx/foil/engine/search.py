"""The encoder: one SAT solver in which formulas about unknown partial instances are literals.

An existential variable becomes a new unknown. What has no small encoding (a universal formula, or
a question to a model that is not a circuit) becomes a lazy constraint.
"""

from collections.abc import Sequence

from obx.foil.engine.cegar import Universal
from obx.foil.engine.lazy_solver import LazySolver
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
from obx.solvers.sat import FALSE, TRUE


class Search(LazySolver):
    """A literal of `encode` implies its formula, and can be true whenever the formula is."""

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
        # Lazy constraints are checked newest first, and it is cheap to see that no instance fits.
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
                return self._lazily(Universal(formula, arguments))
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

    def fits(self, unknown: Unknown, wanted: bool) -> int:
        """A literal that says that some instance fits the unknown, or that none does."""
        if self.structure.unrestricted or (
            unknown.ceiling is not None
            and self.structure.fits(unknown.ceiling, self.evaluator.deadline)
        ):
            return TRUE if wanted else FALSE
        return self._lazily(Reachable(unknown, None) if wanted else Unreachable(unknown, None))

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
        known_lazy = len(self._lazy)
        literals = []
        for part in parts:
            literals.append(sign * self.encode(part, scope))
            if literals[-1] == FALSE:
                del self._lazy[known_lazy:]
                break
        return sign * self.sat.all_of(literals)

    def _reach(self, unknown: Unknown, positive: bool, wanted: bool) -> int:
        deadline = self.evaluator.deadline
        literal = self.structure.encode(self.sat, unknown.slots, positive, wanted, deadline)
        if literal is not None:
            return literal
        if wanted:
            return self._lazily(Reachable(unknown, positive))
        if unknown.ceiling is not None:
            return self._lazily(Unreachable(unknown, positive))
        # What misses one class reaches the other, and failing at that teaches far more.
        literals = []
        if not self.structure.decisive or any(None in slot for slot in unknown.slots):
            literals.append(self._lazily(Unreachable(unknown, positive)))
        return self.sat.all_of([*literals, self._reach(unknown, not positive, True)])


def _slots(value: Partial | Unknown) -> Sequence[Slot]:
    return value.slots if isinstance(value, Unknown) else [{v: TRUE} for v in value]
