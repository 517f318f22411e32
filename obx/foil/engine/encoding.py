"""Encoding formulas about unknown partial instances as the literals of one SAT solver.

An existential variable becomes a new unknown. What has no small encoding (a universal formula, or
a question to a model that is not a circuit) becomes a lazy constraint.
"""

from collections.abc import Sequence

from obx.foil.engine.cegar import UniversalConstraint
from obx.foil.engine.lazy_solver import LazySolver
from obx.foil.engine.model_constraints import Reachable, Unreachable
from obx.foil.engine.patterns import Column, Scope, Unknown, known, narrowed
from obx.foil.formulas import (
    NEVER,
    And,
    AtMost,
    Existential,
    Formula,
    Minimal,
    Or,
    Pattern,
    Reach,
    Universal,
)
from obx.foil.structure import Partial, Slot
from obx.solvers.sat import FALSE, TRUE


class FormulaSolver(LazySolver):
    """A literal of `encode` implies its formula, and can be true whenever the formula is."""

    def choose(self, name: str, formula: Formula, scope: Scope) -> tuple[Unknown, int]:
        """A new unknown, and a literal that says that it meets the formula."""
        formula = self.evaluator.reduced(formula, known(scope))
        impossible = Unknown([{None: TRUE}] * self.structure.dimension), FALSE
        if formula == NEVER:
            return impossible
        options, _ = narrowed(name, formula, scope, self.structure)
        if not all(options):
            return impossible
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
        given = known(scope)
        if formula.free <= given.keys():
            return TRUE if self.evaluator.holds(formula, given) else FALSE
        match formula:
            case AtMost():
                return self._count(formula, scope)
            case Reach(name, positive, wanted):
                return self._reach(Unknown(_slots(scope[name])), positive, wanted)
            case And(parts):
                return self._junction(parts, scope, sign=1)
            case Or(parts):
                return self._junction(parts, scope, sign=-1)
            case Existential(name, body):
                _, literal = self.choose(name, body, scope)
                return literal
            case Universal():
                arguments = {name: scope[name] for name in sorted(formula.free)}
                return self._lazily(UniversalConstraint(formula, arguments))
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
        if len(tests) == 1:
            return tests[0]
        return list(map(self.sat.all_of, zip(*tests, strict=True)))

    def fits(self, unknown: Unknown, wanted: bool) -> int:
        """A literal that says that some instance fits the unknown, or that none does."""
        if self._always_fits(unknown):
            return TRUE if wanted else FALSE
        return self._lazily(Reachable(unknown, None) if wanted else Unreachable(unknown, None))

    def _always_fits(self, unknown: Unknown) -> bool:
        if self.structure.unrestricted:
            return True
        ceiling = unknown.ceiling
        return ceiling is not None and self.structure.fits(ceiling, self.evaluator.deadline)

    def _count(self, atom: AtMost, scope: Scope) -> int:
        plus = self.showing(atom.plus, scope) if atom.plus else []
        minus = self.showing(atom.minus, scope) if atom.minus else []
        # Subtracting a literal is adding its negation, less one.
        counted = plus + [-literal for literal in minus]
        return self.counters.at_most(counted, atom.bound + len(minus), self.evaluator.deadline)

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
        """A conjunction if `sign` is 1. If it is -1, a disjunction, by De Morgan's law."""
        lazy_before = len(self._lazy)
        literals = []
        for part in parts:
            literals.append(sign * self.encode(part, scope))
            if literals[-1] == FALSE:
                # This part decides the whole, so the others' lazy constraints need no checking.
                del self._lazy[lazy_before:]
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
        # An unknown that rules one class out must reach the other. Saying so helps, since a
        # failure to reach a class gives a far stronger clause.
        literals = []
        if not self.structure.decisive or any(None in slot for slot in unknown.slots):
            literals.append(self._lazily(Unreachable(unknown, positive)))
        return self.sat.all_of([*literals, self._reach(unknown, not positive, True)])


def _slots(value: Partial | Unknown) -> Sequence[Slot]:
    return value.slots if isinstance(value, Unknown) else [{v: TRUE} for v in value]
