"""Lazy constraints about a model that is known only through `Structure.find`."""

from collections.abc import Iterator
from dataclasses import dataclass

from obx.foil.engine.lazy_solver import LazySolver
from obx.foil.engine.patterns import Unknown
from obx.foil.structure import Fact, Partial, facts_of
from obx.solvers.sat import FALSE


@dataclass(frozen=True)
class Unreachable:
    """No instance of the class fits the unknown.

    When one does, a new clause makes the unknown differ from that instance somewhere.
    """

    unknown: Unknown
    positive: bool | None

    def refine(self, solver: LazySolver, literal: int) -> bool:
        structure, deadline = solver.structure, solver.evaluator.deadline
        ceiling = self.unknown.ceiling
        facts = facts_of(solver.value(self.unknown))
        if ceiling is None:
            instance = structure.find(facts, self.positive, deadline)
            if instance is None:
                return False
            contradictions = [(feature, value, False) for feature, value, _ in facts_of(instance)]
        else:
            conflict = structure.conflict(facts, ceiling, self.positive, deadline)
            if conflict is None:
                return False
            contradictions = [fact for fact in facts_of(ceiling) if conflict >> fact[0] & 1]
        differences = [_fact_literal(solver, self.unknown, fact) for fact in contradictions]
        solver.sat.add([-literal, *differences])
        return True


@dataclass(frozen=True)
class Reachable:
    """Some instance of the class fits the unknown.

    When none does, a new clause forbids a minimal set of facts that rules the class out.
    """

    unknown: Unknown
    positive: bool | None

    def refine(self, solver: LazySolver, literal: int) -> bool:
        structure, deadline = solver.structure, solver.evaluator.deadline
        partial = solver.value(self.unknown)
        if structure.find(facts_of(partial), self.positive, deadline) is not None:
            return False
        facts = self._weakest_ruling_out(solver, partial)
        reason = structure.irredundant([], facts, self.positive, deadline)
        escapes = [-_fact_literal(solver, self.unknown, fact) for fact in reason]
        solver.sat.add([-literal, *escapes])
        return True

    def _weakest_ruling_out(self, solver: LazySolver, partial: Partial) -> list[Fact]:
        """Facts of `partial` that rule the class out. Weaker ones make a more general clause.

        An instance that is found on the way becomes the solver's hint.
        """
        structure, deadline = solver.structure, solver.evaluator.deadline
        for facts in _weakenings(partial, structure.anchor):
            instance = structure.find(facts, self.positive, deadline, structure.anchor)
            if instance is None:
                return facts
            solver.hint = [
                slot.get(None if chosen is None else value, FALSE)
                for slot, chosen, value in zip(self.unknown.slots, partial, instance, strict=True)
            ]
        return facts_of(partial)


def _weakenings(partial: Partial, anchor: Partial | None) -> Iterator[list[Fact]]:
    """Sets of facts that the partial instance implies, the weaker first.

    The first says only where it agrees with the anchor. The second also says where it differs
    from the anchor, but not by which values.
    """
    if anchor is None:
        return
    agreeing: list[Fact] = []
    differing: list[Fact] = []
    for feature, value, _ in facts_of(anchor):
        if partial[feature] == value:
            agreeing.append((feature, value, True))
        elif partial[feature] is not None:
            differing.append((feature, value, False))
    if differing:
        yield agreeing
        yield differing + agreeing


def _fact_literal(solver: LazySolver, unknown: Unknown, fact: Fact) -> int:
    """A literal that is true exactly when the unknown defines the feature, and meets the fact."""
    feature, value, equal = fact
    slot = unknown.slots[feature]
    literal = slot.get(value, FALSE)
    return literal if equal else solver.sat.all_of((-literal, -slot.get(None, FALSE)))
