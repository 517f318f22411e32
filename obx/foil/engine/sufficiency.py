"""Fast methods for abductive and contrastive explanations: which facts rule a class out?

These explanations are defined in §2.2 of the ExplAIner paper. A minimum one is found by hitting-set
duality (Ignatiev, Narodytska and Marques-Silva, 2019).
"""

from collections.abc import Container, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from obx.base.caching import cached_property
from obx.base.deadline import Deadline, Undecided
from obx.foil.engine.methods import AnswerTask
from obx.foil.engine.patterns import ceiling_of, narrowed
from obx.foil.formulas import AtMost, Reach, conjuncts
from obx.foil.structure import Fact, Partial, facts_of, meets
from obx.solvers.deletion import delete_needless
from obx.solvers.hitting_sets import HittingSets, OverBudget, without_supersets

# The hitting-set search gives way to MaxSAT after so many branches. MaxSAT is slow when each
# conflict has to come from a prover, so the search then goes on for far longer.
_BUDGET = 2_000
_BUDGET_WITH_A_PROVER = 10_000_000

# Up to so many known conflicts, a candidate is asked for all that it misses, and then only for one.
_FEW_CONFLICTS = 64

# A long search now and then looks for a shorter explanation, to show if time runs out.
_CONFLICTS_BEFORE_AN_OFFER = 128
_SHORTENING_SECONDS = 0.5


@dataclass(frozen=True)
class Sufficiency:
    """A task whose solutions are parts of `ceiling`: the `fixed` facts, and some `candidates`.

    A solution rules the class `positive` out, as an abductive explanation does. If `wanted` is
    true it reaches that class instead, as the facts left by a contrastive explanation do.
    """

    task: AnswerTask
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

    def has_solution(self) -> bool:
        easiest = self._partial_with([]) if self.wanted else self.ceiling
        return self.task.evaluator.reaches(easiest, self.positive) == self.wanted

    def maximal(self) -> Partial | None:
        structure, deadline = self.task.evaluator.structure, self.task.evaluator.deadline
        found = structure.find(self.fixed, self.positive, deadline, self.ceiling)
        if found is None:
            return None
        closest = structure.closest(found, self.ceiling, self.positive, deadline)
        return self._partial_with([fact for fact in self.candidates if meets(closest, fact)])

    def other_maximal(self) -> Iterator[Partial]:
        """The maximal answers that the task has not found yet. It needs the listed `conflicts`."""
        for conflict in without_supersets(self.conflicts or (), self.task.evaluator.deadline):
            self.task.evaluator.deadline.check()
            answer = self._partial_with(
                [fact for fact in self.candidates if not conflict >> fact[0] & 1]
            )
            if answer not in self.task.found:
                yield answer

    def minimal(self) -> Partial:
        return self._irredundant(self.candidates, self.task.evaluator.deadline)

    def minimum(self) -> Partial | None:
        """A least set of features that hits every conflict, of which more are found as needed.

        None means that the search used up its budget. It leaves its conflicts in the task, so that
        a SAT solver can go on from there.
        """
        evaluator, progress = self.task.evaluator, self.task.progress
        progress.best = self.ceiling
        progress.raise_bound(len(self.fixed))
        self._offer_part_of(self.candidates)
        listed = self.conflicts
        budget = _BUDGET_WITH_A_PROVER if listed is None else _BUDGET
        conflicts = HittingSets(without_supersets(listed or (), evaluator.deadline), budget)
        self.task.conflicts = conflicts.sets
        next_offer = _CONFLICTS_BEFORE_AN_OFFER

        def missed_by(hitting: int) -> list[int]:
            nonlocal next_offer
            if listed is not None:
                return []
            missed = self._conflicts_missed_by(hitting)
            # Learning that no more are missed takes a proof, which pays only while few are known.
            limit = 1 if len(conflicts.sets) > _FEW_CONFLICTS else None
            more = list(islice(missed, limit))
            if more and len(conflicts.sets) >= next_offer:
                next_offer *= 2
                more += missed
                self._offer_part_of(self._candidates_among(hitting | sum(more)))
            return more

        def is_useful(size: int) -> bool:
            lower_bound = progress.raise_bound(len(self.fixed) + size)
            return lower_bound < len(facts_of(progress.best or ()))

        try:
            least = conflicts.smallest(missed_by, is_useful, evaluator.deadline)
        except OverBudget:
            return None
        return progress.best if least is None else self._partial_with(self._candidates_among(least))

    def _candidates_among(self, features: int) -> list[Fact]:
        return [fact for fact in self.candidates if features >> fact[0] & 1]

    def _conflicts_missed_by(self, kept: int) -> Iterator[int]:
        """Small conflicts that share no feature with `kept`, or with each other.

        They end when `kept` and all of them together rule the class out.
        """
        structure, deadline = self.task.evaluator.structure, self.task.evaluator.deadline
        while True:
            facts = [*self.fixed, *self._candidates_among(kept)]
            conflict = structure.conflict(facts, self.ceiling, self.positive, deadline)
            if conflict is None:
                return
            yield conflict
            kept |= conflict

    def _offer_part_of(self, enough: list[Fact]) -> None:
        """Briefly try to shorten facts that suffice, and keep the result if it is the best yet."""
        structure, deadline = self.task.evaluator.structure, self.task.evaluator.deadline
        with suppress(Undecided):
            self._offer(self._irredundant(enough, deadline.share(seconds=_SHORTENING_SECONDS)))
            return

        # That took too long. Give each fact its own share of time, and keep it if that runs out.
        def is_needless(fewer: list[Fact], _: Fact) -> bool:
            deadline.check()
            brief = deadline.share(seconds=_SHORTENING_SECONDS / len(self.candidates))
            with suppress(Undecided):
                if structure.find([*self.fixed, *fewer], self.positive, brief) is None:
                    self._offer(self._partial_with(fewer))
                    return True
            return False

        delete_needless(list(enough), is_needless)

    def _offer(self, explanation: Partial) -> None:
        progress = self.task.progress
        if progress.best is None or explanation.count(None) > progress.best.count(None):
            progress.best = explanation

    def _irredundant(self, enough: list[Fact], deadline: Deadline) -> Partial:
        structure = self.task.evaluator.structure
        return self._partial_with(
            structure.irredundant(self.fixed, enough, self.positive, deadline)
        )

    def _partial_with(self, kept: list[Fact]) -> Partial:
        values: list[int | None] = [None] * len(self.ceiling)
        for feature, value, _ in (*self.fixed, *kept):
            values[feature] = value
        return tuple(values)


def sufficiency_of(task: AnswerTask, counted: Container[int], wanted: bool) -> Sufficiency | None:
    """The task as a `Sufficiency`, or None if it is not one.

    Its formula must have one `Reach` atom, and otherwise say only what each feature may be.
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
        feature = fact[0]
        if len(options[feature]) > 1 and feature in counted:
            candidates.append(fact)
        else:
            fixed.append(fact)
    return Sufficiency(task, ceiling, fixed, candidates, reach.positive, wanted)
