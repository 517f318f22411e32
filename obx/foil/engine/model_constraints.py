"""Lazy constraints about a model that is known only through `Structure.find`, refined with
clauses."""

from collections.abc import Iterator
from dataclasses import dataclass

from obx.foil.engine.lazy_solver import LazySolver
from obx.foil.engine.patterns import Unknown
from obx.foil.structure import Fact, Partial, facts_of
from obx.solvers.sat import FALSE


@dataclass(frozen=True)
class Unreachable:
    """No instance of the class fits the unknown. One that does must be contradicted."""

    unknown: Unknown
    positive: bool | None

    def refine(self, solver: LazySolver, literal: int) -> bool:
        structure, deadline = solver.structure, solver.evaluator.deadline
        ceiling = self.unknown.ceiling
        facts = facts_of(solver.value(self.unknown))
        if ceiling is None:
            if (instance := structure.find(facts, self.positive, deadline)) is None:
                return False
            contradictions = [(feature, value, False) for feature, value, _ in facts_of(instance)]
        else:
            if (conflict := structure.conflict(facts, ceiling, self.positive, deadline)) is None:
                return False
            contradictions = [fact for fact in facts_of(ceiling) if conflict >> fact[0] & 1]
        solver.sat.add([-literal, *(_holds(solver, self.unknown, f) for f in contradictions)])
        return True


@dataclass(frozen=True)
class Reachable:
    """Some instance of the class fits the unknown. Facts that rule this out cannot all hold."""

    unknown: Unknown
    positive: bool | None

    def refine(self, solver: LazySolver, literal: int) -> bool:
        structure, deadline = solver.structure, solver.evaluator.deadline
        partial = solver.value(self.unknown)
        if structure.find(facts_of(partial), self.positive, deadline) is not None:
            return False
        for facts in _weakenings(partial, structure.anchor):
            instance = structure.find(facts, self.positive, deadline, structure.anchor)
            if instance is None:
                break
            solver.hint = [
                slot.get(None if chosen is None else value, FALSE)
                for slot, chosen, value in zip(self.unknown.slots, partial, instance, strict=True)
            ]
        else:
            facts = facts_of(partial)
        reason = structure.irredundant([], facts, self.positive, deadline)
        solver.sat.add([-literal, *(-_holds(solver, self.unknown, fact) for fact in reason)])
        return True


def _weakenings(partial: Partial, anchor: Partial | None) -> Iterator[list[Fact]]:
    """Less than the partial instance says: where it agrees with the anchor, then where not."""
    if anchor is None:
        return
    compared = [(f, value, partial[f] == value) for f, value, _ in facts_of(anchor)]
    agreeing = [fact for fact in compared if fact[2]]
    differing = [fact for fact in compared if not fact[2] and partial[fact[0]] is not None]
    if differing:
        yield agreeing
        yield differing + agreeing


def _holds(solver: LazySolver, unknown: Unknown, fact: Fact) -> int:
    """A literal that is true exactly when the unknown defines the feature, and meets the fact."""
    feature, value, equal = fact
    slot = unknown.slots[feature]
    literal = slot.get(value, FALSE)
    return literal if equal else solver.sat.all_of((-literal, -slot.get(None, FALSE)))
