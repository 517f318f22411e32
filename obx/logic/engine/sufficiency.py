"""The shape of an abductive explanation: keep enough of some facts to rule a class out."""

from collections.abc import Container, Iterator
from dataclasses import dataclass

from obx.logic.engine.hitting import HittingSets, OverBudget, without_supersets
from obx.logic.engine.methods import Task
from obx.logic.engine.patterns import ceiling_of, narrowed
from obx.logic.formulas import AtMost, Reach, conjuncts
from obx.logic.structure import Fact, Partial, facts_of, meets

# Branches of the hitting-set search before MaxSAT takes over, which is slower with a prover.
_BUDGET, _BUDGET_WITH_A_PROVER = 2_000, 100_000


@dataclass(frozen=True)
class Sufficiency:
    """The answers are the parts of `ceiling` that include `fixed` and do not reach the class."""

    task: Task
    ceiling: Partial
    fixed: list[Fact]
    candidates: list[Fact]
    positive: bool

    def possible(self) -> bool:
        return not self.task.evaluator.reaches(self.ceiling, self.positive)

    def minimal(self) -> Partial:
        structure, deadline = self.task.evaluator.structure, self.task.evaluator.deadline
        return self._with(
            structure.irredundant(self.fixed, self.candidates, self.positive, deadline)
        )

    def minimum(self) -> Partial | None:
        """A least set of features that hits every conflict, of which more are found as needed.

        None if the conflicts are too tangled; the task then has them, for a SAT solver to go on.
        """
        evaluator, progress = self.task.evaluator, self.task.progress
        progress.best = self.ceiling
        progress.bound(len(self.fixed))
        progress.best = best = self.minimal()
        listed = evaluator.structure.conflicts(self.ceiling, self.positive)
        given = sum(1 << feature for feature, _, _ in self.fixed)
        budget = _BUDGET_WITH_A_PROVER if listed is None else _BUDGET
        unhit = (conflict for conflict in listed or () if not conflict & given)
        conflicts = HittingSets(without_supersets(unhit, evaluator.deadline), budget)
        self.task.conflicts = conflicts.sets
        try:
            for size in range(len(facts_of(best)) - len(self.fixed)):
                progress.bound(len(self.fixed) + size)
                for hitting in conflicts.within(size, evaluator.deadline):
                    kept = [fact for fact in self.candidates if hitting >> fact[0] & 1]
                    more = list(self._conflicts_missed_by(kept)) if listed is None else []
                    if not more:
                        return self._with(kept)
                    conflicts.sets += more
        except OverBudget:
            return None
        progress.bound(len(facts_of(best)))
        return best

    def _conflicts_missed_by(self, kept: list[Fact]) -> Iterator[int]:
        """Small conflicts, each apart from the facts kept and from the conflicts before it."""
        structure, deadline = self.task.evaluator.structure, self.task.evaluator.deadline
        facts = [*self.fixed, *kept]
        while (
            instance := structure.find(facts, self.positive, deadline, self.ceiling)
        ) is not None:
            instance = structure.approach(instance, self.ceiling, self.positive, deadline)
            broken = [fact for fact in self.candidates if not meets(instance, fact)]
            yield sum(1 << feature for feature, _, _ in broken)
            facts += broken

    def _with(self, kept: list[Fact]) -> Partial:
        values: list[int | None] = [None] * len(self.ceiling)
        for feature, value, _ in (*self.fixed, *kept):
            values[feature] = value
        return tuple(values)


def sufficiency_of(task: Task, counted: Container[int]) -> Sufficiency | None:
    """The task in this shape, if it says no more than AllPos or AllNeg and what each feature is.

    Features that are not `counted` cost nothing, and are kept.
    """
    evaluator = task.evaluator
    parts = conjuncts(task.formula)
    others = {part for part in parts if not isinstance(part, AtMost)}
    reach = others.pop() if len(others) == 1 else None
    if not isinstance(reach, Reach) or reach.wanted:
        return None
    options, settled = narrowed(task.name, task.formula, task.bindings, evaluator.structure)
    if not all(options) or any(part not in settled for part in parts if isinstance(part, AtMost)):
        return None
    ceiling = ceiling_of(options)
    if ceiling is None or not evaluator.structure.fits(ceiling, evaluator.deadline):
        return None
    fixed: list[Fact] = []
    candidates: list[Fact] = []
    for fact in facts_of(ceiling):
        is_optional = len(options[fact[0]]) > 1 and fact[0] in counted
        (candidates if is_optional else fixed).append(fact)
    return Sufficiency(task, ceiling, fixed, candidates, reach.positive)
