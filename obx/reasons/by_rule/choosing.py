"""Choosing the parts of a row's rule: by counting on the data, and then by asking the model.

A rule may be precise on the data through a stand-in, a part that only goes along with what the
model looks at. Such a part does not push the row's score, so it is ruled out, and another rule is
chosen.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import compress, count

import numpy as np
from numpy.typing import NDArray

from obx.base.batches import batches
from obx.base.caching import BoundedCache
from obx.base.collector import collector_paused
from obx.base.deadline import NO_DEADLINE, Deadline, Undecided
from obx.context.context import Context
from obx.prove.instances import InstanceSolver
from obx.reasons.allowed import allowed_terms, allows_conditions
from obx.reasons.by_rule.influence import FewDonors, Push, Trial
from obx.reasons.by_rule.split import DataSplit, packed, split_of
from obx.reasons.options import ReasonOptions
from obx.reasons.parts import Part, WeightedReason
from obx.space.attributes import Instance
from obx.space.formula_index import FormulaIndex
from obx.space.formulas import Formula, Within, holds, negation, positions

# A reason must push by this share of what sets the row's score apart from the mean.
_LEAST_PUSH = 0.04
# And by this share of what all the row's reasons do.
_LEAST_WEIGHT = 0.01
# After so many rules with a stand-in, the reasons that do push are all that is given.
_MOST_ROUNDS = 12
_REMEMBERED_RULES = 10_000


@dataclass
class RowChoice:
    """A row while its reasons are chosen. It may still be given the `available` parts, which are
    indices into the split's, terms first."""

    row: Instance
    predicted: int
    available: list[int]
    parts: list[Part] = field(default_factory=list)
    pushes: list[Push] = field(default_factory=list)
    # For each part of a proof, an instance of another class that lacks that part alone.
    proof_witnesses: list[Instance | None] = field(default_factory=list)
    is_proved: bool = False
    unsettled: str | None = None

    def weighted_reasons(self) -> list[WeightedReason]:
        """The parts that push, the weightiest first."""
        pushing = [
            (part, push.size, push.witness)
            for part, push in zip(self.parts, self.pushes, strict=True)
            if push.size > 0 and push.witness
        ]
        total = sum(size for _, size, _ in pushing)
        reasons = (WeightedReason(part, size / total, witness) for part, size, witness in pushing)
        # A library's last digits may depend on the batch, and must not decide between equals.
        return sorted(reasons, key=lambda reason: -round(reason.weight, 5))


def chooser_for(context: Context, options: ReasonOptions, ready_by: Deadline) -> "RuleChooser":
    """What a chooser remembers depends on no row and no time limit, so calls can share it."""
    split = split_of(context, options.terms, ready_by)
    key = "chooser", replace(options, in_full=True)
    return context.cache.value(key, lambda: RuleChooser(context, split, options))


class RuleChooser:
    def __init__(self, context: Context, split: DataSplit, options: ReasonOptions) -> None:
        self.split = split
        self._context = context
        self._model = context.model
        self._options = options
        self._donors = FewDonors(split)
        self._term_count = sum(part.term is not None for part in split.parts)
        classes = range(len(context.model.classes))
        self._is_allowed = np.array(list(map(self._allowed_for, classes)), bool)
        self._numbers_of_terms = list(map(self._numbered_terms, classes))
        conditions = (part.formula for part in split.parts[self._term_count :])
        self._conditions = FormulaIndex(context.space, conditions)
        # For the donors that have been probed, by their number.
        self.has_a_proof: dict[int, bool] = {}
        self._equal_terms = BoundedCache(_REMEMBERED_RULES)
        self._alike = BoundedCache(_REMEMBERED_RULES)
        self._rules_in_terms = BoundedCache(_REMEMBERED_RULES)

    def begin(self, rows: Sequence[Instance]) -> list[RowChoice]:
        """Each row with its prediction, and the parts that it has."""
        if not rows:
            return []
        choices = []
        for row, predicted in zip(rows, self._model.form.predict(rows), strict=True):
            allowed = allowed_terms(self._context, self._options, predicted)
            terms = self._numbers_of_terms[predicted][allowed.of(row)]
            conditions = np.array(self._conditions.met_by(row), int) + self._term_count
            had = np.sort(np.append(terms[terms >= 0], conditions))
            choices.append(
                RowChoice(row, predicted, had[self._is_allowed[predicted, had]].tolist())
            )
        return choices

    def _numbered_terms(self, predicted: int) -> NDArray[np.int64]:
        """For each term that is allowed for a class, its index among the split's parts, or -1."""
        numbers = {part: index for index, part in enumerate(self.split.parts)}
        allowed = allowed_terms(self._context, self._options, predicted)
        return np.array([numbers.get(part, -1) for part in allowed.parts], np.int64)

    def choose(self, choices: Sequence[RowChoice], deadline: Deadline) -> None:
        """Give each row a rule unless it has a proof, and weigh the parts of both."""
        self._choose_parts(choices, deadline)
        for choice in choices:
            as_terms = ((self._as_term(part, choice.predicted), part) for part in choice.parts)
            # The row may lack such a term, through a code that no instance has.
            choice.parts = [term if holds(term.formula, choice.row) else p for term, p in as_terms]

    @collector_paused()
    def _choose_parts(self, choices: Sequence[RowChoice], deadline: Deadline) -> None:
        for _ in range(_MOST_ROUNDS):
            if not choices:
                return
            for choice in choices:
                if not choice.is_proved:
                    deadline.check()
                    choice.parts = [self.split.parts[index] for index in self._best_rule(choice)]
            trials = [Trial(self._model.space, self._donors, c.row, c.parts) for c in choices]
            scored = zip(choices, trials, self._scores(choices, trials, deadline), strict=True)
            choices = []
            for choice, trial, scores in scored:
                _weigh(choice, trial, scores)
                if self._rule_out_stand_ins(choice, row_score=scores[0]):
                    choices.append(choice)

    def _allowed_for(self, predicted: int) -> list[bool]:
        """For each of the split's parts, whether it may be a reason for this class."""
        context, options = self._context, self._options
        terms = set(allowed_terms(context, options, predicted).parts)

        def is_allowed(part: Part) -> bool:
            own = positions(part.formula)
            if own.isdisjoint(self._model.form.used):
                return False
            if part.term:
                return part in terms
            is_excluded = not own.isdisjoint(options.excluded)
            return allows_conditions(context, options, predicted) and not is_excluded

        return list(map(is_allowed, self.split.parts))

    def _as_term(self, part: Part, predicted: int) -> Part:
        """An allowed term that exactly the same instances have, if there is one."""
        if part.term:
            return part
        return self._equal_terms.value((part, predicted), lambda: self._equal_term(part, predicted))

    def _equal_term(self, condition: Part, predicted: int) -> Part:
        split = self.split
        rows = packed([split.searched.meets(condition.formula)], len(split.labels))
        has_same_rows = (split.has == rows).all(axis=1) & self._is_allowed[predicted]
        for part in compress(split.parts, has_same_rows):
            if part.term and self._are_equivalent(part.formula, condition.formula):
                return part
        return condition

    def _are_equivalent(self, one: Formula, other: Formula) -> bool:
        instances = InstanceSolver(self._model.space)
        differences = [one, negation(other)], [other, negation(one)]
        with suppress(Undecided):
            return not any(instances.find(formulas, NO_DEADLINE) for formulas in differences)
        return False

    def _best_rule(self, choice: RowChoice) -> tuple[int, ...]:
        """A rule in terms alone, if one is precise enough; else one with conditions too."""
        options = self._options
        for_class = partial(self.split.counted.best_rule, choice.predicted)
        best = partial(for_class, limit=options.limit, precision=options.precision)
        terms = choice.available[: bisect_left(choice.available, self._term_count)]
        # Many rows have the same terms.
        key = choice.predicted, *terms
        in_terms = self._rules_in_terms.value(key, lambda: best(terms, []))
        if in_terms.parts and in_terms.bound >= options.precision:
            return in_terms.parts
        return best(terms, choice.available[len(terms) :]).parts

    def _scores(
        self, choices: Sequence[RowChoice], trials: Sequence[Trial], deadline: Deadline
    ) -> list[list[float]]:
        """For each row, the score of its class: on its trial's instances, and then on its proof's
        witnesses. Rows share many instances, and each is scored once."""
        numbers: dict[Instance, int] = defaultdict(count().__next__)
        asked = []
        for choice, trial in zip(choices, trials, strict=True):
            witnesses = (witness or choice.row for witness in choice.proof_witnesses)
            asked.append([numbers[instance] for instance in (*trial.instances, *witnesses)])
        distinct = list(numbers)
        parts = batches(len(distinct), len(distinct[0]), deadline)
        by_class = np.concatenate([self._model.scores(distinct[part]) for part in parts]).T
        return [
            by_class[choice.predicted].take(own).tolist()
            for choice, own in zip(choices, asked, strict=True)
        ]

    def _rule_out_stand_ins(self, choice: RowChoice, row_score: float) -> bool:
        """Take from the row each part that does not push, and its like. Say if there was one."""
        if choice.is_proved:
            return False
        lead = row_score - self.split.mean_scores[choice.predicted]
        total_push = sum(max(push.size, 0) for push in choice.pushes)
        least = max(_LEAST_PUSH * max(lead, 0), _LEAST_WEIGHT * total_push)
        stand_ins = [
            part
            for part, push in zip(choice.parts, choice.pushes, strict=True)
            if push.size <= least or not push.witness
        ]
        for part in stand_ins:
            alike = self._parts_like(part)
            choice.available = [index for index in choice.available if index not in alike]
        return bool(stand_ins)

    def _parts_like(self, part: Part) -> set[int]:
        def find() -> set[int]:
            return {index for index, other in enumerate(self.split.parts) if _is_like(other, part)}

        return self._alike.value(part, find)


def _weigh(choice: RowChoice, trial: Trial, scores: Sequence[float]) -> None:
    choice.pushes = trial.pushes(scores)
    of_witnesses = scores[len(trial.instances) :]
    # The part of a proof matters even if no real row shows that it does.
    for index, witness in enumerate(choice.proof_witnesses):
        push = choice.pushes[index]
        fall = scores[0] - of_witnesses[index]
        if fall > 0 and (push.size <= 0 or not push.witness):
            choice.pushes[index] = Push(max(push.size, fall * _LEAST_PUSH), push.witness or witness)


def _is_like(part: Part, other: Part) -> bool:
    """The same term, or conditions on one attribute from the same side."""
    one, two = part.formula, other.formula
    if part.term or other.term or not isinstance(one, Within) or not isinstance(two, Within):
        return part is other
    return one.position == two.position and (one.values <= two.values or two.values <= one.values)
