"""The shape of abductive and contrastive explanations: some facts, and a class to rule out.

They are defined in §2.2 of the ExplAIner paper. A minimum one is found by hitting-set duality
(Ignatiev, Narodytska and Marques-Silva, 2019).
"""

from collections.abc import Container, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from obx.base.caching import cached_property
from obx.base.deadline import Deadline, Undecided
from obx.foil.engine.methods import Task
from obx.foil.engine.patterns import ceiling_of, narrowed
from obx.foil.formulas import AtMost, Reach, conjuncts
from obx.foil.structure import Fact, Partial, facts_of, meets
from obx.solvers.deletion import delete_needless
from obx.solvers.hitting_sets import HittingSets, OverBudget, without_supersets

# Branches of the hitting-set search before MaxSAT takes over, which is slower with a prover.
_BUDGET, _BUDGET_WITH_A_PROVER = 2_000, 10_000_000
_FEW_CONFLICTS = 64

# A long search now and then looks for a shorter explanation, to show if time runs out.
_CONFLICTS_BEFORE_AN_OFFER = 128
_SHORTENING_SECONDS = 0.5


@dataclass(frozen=True)
class Sufficiency:
    """The answers are the parts of `ceiling` that include `fixed` and rule the class out; or,
    if it is `wanted`, those that leave it open."""

    task: Task
    ceiling: Partial
    fixed: list[Fact]
    candidates: list[Fact]
    positive: bool
    wanted: bool

    @cached_property
    def conflicts(self) -> list[int] | None:
        """The structure's conflicts that the fixed facts miss, if it can list them."""
        listed = self.task.evaluator.structure.conflicts(self.ceiling, self.positive)
        given = sum(1 << feature for feature, _, _ in self.fixed)
        return None if listed is None else [conflict for conflict in listed if not conflict & given]

    def possible(self) -> bool:
        extreme = self._with([]) if self.wanted else self.ceiling
        return self.task.evaluator.reaches(extreme, self.positive) == self.wanted

    def maximal(self) -> Partial | None:
        structure, deadline = self.task.evaluator.structure, self.task.evaluator.deadline
        found = structure.find(self.fixed, self.positive, deadline, self.ceiling)
        if found is None:
            return None
        closest = structure.closest(found, self.ceiling, self.positive, deadline)
        return self._with([fact for fact in self.candidates if meets(closest, fact)])

    def other_maximal(self) -> Iterator[Partial]:
        """The maximal answers that the task has not found, where there are `conflicts`."""
        for conflict in without_supersets(self.conflicts or (), self.task.evaluator.deadline):
            self.task.evaluator.deadline.check()
            answer = self._with([fact for fact in self.candidates if not conflict >> fact[0] & 1])
            if answer not in self.task.found:
                yield answer

    def minimal(self) -> Partial:
        return self._irredundant(self.candidates, self.task.evaluator.deadline)

    def minimum(self) -> Partial | None:
        """A least set of features that hits every conflict, of which more are found as needed.

        None if the conflicts are too tangled; the task then has them, for a SAT solver to go on.
        """
        evaluator, progress = self.task.evaluator, self.task.progress
        progress.best = self.ceiling
        progress.bound(len(self.fixed))
        self._offer_part_of(self.candidates)
        listed = self.conflicts
        budget = _BUDGET_WITH_A_PROVER if listed is None else _BUDGET
        conflicts = HittingSets(without_supersets(listed or (), evaluator.deadline), budget)
        self.task.conflicts = conflicts.sets
        next_offer = _CONFLICTS_BEFORE_AN_OFFER

        def missed_by(hitting: int) -> list[int]:
            nonlocal next_offer
            missed = self._conflicts_missed_by(hitting) if listed is None else iter(())
            # The last of several takes a proof, which pays only while few conflicts are known.
            more = list(islice(missed, 1 if len(conflicts.sets) > _FEW_CONFLICTS else None))
            if more and len(conflicts.sets) >= next_offer:
                next_offer *= 2
                more += missed
                self._offer_part_of(self._among(hitting | sum(more)))
            return more

        def is_useful(size: int) -> bool:
            return progress.bound(len(self.fixed) + size) < len(facts_of(progress.best or ()))

        try:
            least = conflicts.smallest(missed_by, is_useful, evaluator.deadline)
        except OverBudget:
            return None
        return progress.best if least is None else self._with(self._among(least))

    def _among(self, features: int) -> list[Fact]:
        return [fact for fact in self.candidates if features >> fact[0] & 1]

    def _conflicts_missed_by(self, kept: int) -> Iterator[int]:
        """Small conflicts, apart from the features kept and each other, until those suffice."""
        structure, deadline = self.task.evaluator.structure, self.task.evaluator.deadline
        while True:
            facts = [*self.fixed, *self._among(kept)]
            conflict = structure.conflict(facts, self.ceiling, self.positive, deadline)
            if conflict is None:
                return
            yield conflict
            kept |= conflict

    def _offer_part_of(self, enough: list[Fact]) -> None:
        """Shorten facts that suffice, without dwelling on it, and keep the result if it is best."""
        structure, deadline = self.task.evaluator.structure, self.task.evaluator.deadline
        with suppress(Undecided):
            self._offer(self._irredundant(enough, deadline.share(seconds=_SHORTENING_SECONDS)))
            return

        def is_needless(fewer: list[Fact], _: Fact) -> bool:
            deadline.check()
            brief = deadline.share(seconds=_SHORTENING_SECONDS / len(self.candidates))
            with suppress(Undecided):
                if structure.find([*self.fixed, *fewer], self.positive, brief) is None:
                    self._offer(self._with(fewer))
                    return True
            return False

        delete_needless(list(enough), is_needless)

    def _offer(self, explanation: Partial) -> None:
        progress = self.task.progress
        if progress.best is None or explanation.count(None) > progress.best.count(None):
            progress.best = explanation

    def _irredundant(self, enough: list[Fact], deadline: Deadline) -> Partial:
        structure = self.task.evaluator.structure
        return self._with(structure.irredundant(self.fixed, enough, self.positive, deadline))

    def _with(self, kept: list[Fact]) -> Partial:
        values: list[int | None] = [None] * len(self.ceiling)
        for feature, value, _ in (*self.fixed, *kept):
            values[feature] = value
        return tuple(values)


def sufficiency_of(task: Task, counted: Container[int], wanted: bool) -> Sufficiency | None:
    """The task in this shape, if it says only what each feature may be, and one thing of a class.

    Features that are not `counted` cost nothing, and are kept.
    """
    evaluator = task.evaluator
    parts = conjuncts(task.formula)
    others = {part for part in parts if not isinstance(part, AtMost)}
    reach = others.pop() if len(others) == 1 else None
    if not isinstance(reach, Reach) or reach.wanted != wanted:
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
    return Sufficiency(task, ceiling, fixed, candidates, reach.positive, wanted)
