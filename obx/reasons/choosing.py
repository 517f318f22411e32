"""Choosing the parts of a row's rule: by counting on the data, and then by asking the model.

A rule may be precise on the data through a stand-in, a part that only goes along with what the
model looks at. Such a part does not push the row's score, so it is ruled out, and another rule is
chosen.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from obx.base.batches import batches
from obx.base.caching import BoundedCache
from obx.base.deadline import Deadline
from obx.context.context import Context
from obx.reasons.beam import Beam
from obx.reasons.candidates import Part
from obx.reasons.influence import Donors, Push, Trial
from obx.reasons.options import ReasonOptions
from obx.reasons.split import DataSplit, split_of
from obx.space.attributes import Instance
from obx.space.formulas import Within, positions
from obx.space.population import Population

# A reason must push by this share of what sets the row's score apart from the mean.
_LEAST_PUSH = 0.04
# And by this share of what all the row's reasons do.
_LEAST_WEIGHT = 0.01
# After so many rules with a stand-in, the reasons that do push are all that is given.
_MOST_ROUNDS = 12
_REMEMBERED_RULES = 10_000


@dataclass(frozen=True)
class WeightedReason:
    """The `witness` lacks the part, and the model scores it lower than the row."""

    part: Part
    weight: float
    witness: Instance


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

    def weighted_reasons(self) -> list[WeightedReason]:
        """The parts that push, the weightiest first."""
        pushing = [
            (part, push.size, push.witness)
            for part, push in zip(self.parts, self.pushes, strict=True)
            if push.size > 0 and push.witness
        ]
        total = sum(size for _, size, _ in pushing)
        reasons = (WeightedReason(part, size / total, witness) for part, size, witness in pushing)
        return sorted(reasons, key=lambda reason: -reason.weight)


def chooser_for(context: Context, options: ReasonOptions, ready_by: Deadline) -> "RuleChooser":
    """What a chooser remembers depends on no row and no time limit, so calls can share it."""
    split = split_of(context, options.terms, ready_by)
    key = "chooser", replace(options, is_for_long_table=False)
    return context.cache.value(key, lambda: RuleChooser(context, split, options))


class RuleChooser:
    def __init__(self, context: Context, split: DataSplit, options: ReasonOptions) -> None:
        self.split = split
        self._model = context.model
        self._options = options
        self._donors = Donors(split)
        self._allowed = [index for index, part in enumerate(split.parts) if self._is_allowed(part)]
        self._rules_in_terms = BoundedCache(_REMEMBERED_RULES)

    def begin(self, rows: Sequence[Instance]) -> list[RowChoice]:
        """Each row with its prediction, and the parts that it has."""
        if not rows:
            return []
        batch = Population(rows, len(rows[0]))
        has_part = [batch.meets(self.split.parts[index].formula) for index in self._allowed]
        by_row = np.array(has_part, bool).reshape(-1, len(rows)).T
        allowed = np.array(self._allowed, int)
        predictions = self._model.form.predict(rows)
        return [
            RowChoice(row, predicted, allowed[has].tolist())
            for row, predicted, has in zip(rows, predictions, by_row, strict=True)
        ]

    def choose(self, choices: Sequence[RowChoice], deadline: Deadline) -> None:
        """Give each row a rule unless it has a proof, and weigh the parts of both."""
        for _ in range(_MOST_ROUNDS):
            if not choices:
                return
            for choice in choices:
                if not choice.is_proved:
                    deadline.check()
                    choice.parts = [self.split.parts[index] for index in self._best_rule(choice)]
            trials = [Trial(self._model.space, self._donors, c.row, c.parts) for c in choices]
            scores = self._scores(choices, trials, deadline)
            for choice, trial in zip(choices, trials, strict=True):
                _weigh(choice, trial, scores)
            choices = [choice for choice in choices if self._rule_out_stand_ins(choice, scores)]

    def _is_allowed(self, part: Part) -> bool:
        own = positions(part.formula)
        if part.term is None and not self._options.conditions:
            return False
        return own.isdisjoint(self._options.excluded) and not own.isdisjoint(self._model.form.used)

    def _best_rule(self, choice: RowChoice) -> tuple[int, ...]:
        """A rule in terms alone, if one is precise enough; else one with conditions too."""
        options = self._options
        beam = Beam(self.split, choice.predicted, options.limit, options.precision)
        terms = [index for index in choice.available if self.split.parts[index].term]
        # Many rows have the same terms.
        key = choice.predicted, *terms
        in_terms = self._rules_in_terms.value(key, lambda: beam.best(terms, []))
        if in_terms.parts and in_terms.bound >= options.precision:
            return in_terms.parts
        return beam.best(terms, choice.available[len(terms) :]).parts

    def _scores(
        self, choices: Sequence[RowChoice], trials: Sequence[Trial], deadline: Deadline
    ) -> dict[Instance, list[float]]:
        """The model's scores of all that the trials and the proofs ask about."""
        of_trials = (instance for trial in trials for instance in trial.instances)
        of_proofs = (witness for choice in choices for witness in choice.proof_witnesses if witness)
        asked = list(dict.fromkeys([*of_trials, *of_proofs]))
        scores: dict[Instance, list[float]] = {}
        for part in batches(len(asked), len(asked[0]), deadline):
            scored = self._model.scores(asked[part]).tolist()
            scores.update(zip(asked[part], scored, strict=True))
        return scores

    def _rule_out_stand_ins(
        self, choice: RowChoice, scores: Mapping[Instance, list[float]]
    ) -> bool:
        """Take from the row each part that does not push, and its like. Say if there was one."""
        if choice.is_proved:
            return False
        lead = scores[choice.row][choice.predicted] - self.split.mean_scores[choice.predicted]
        total_push = sum(max(push.size, 0) for push in choice.pushes)
        least = max(_LEAST_PUSH * max(lead, 0), _LEAST_WEIGHT * total_push)
        stand_ins = [
            part
            for part, push in zip(choice.parts, choice.pushes, strict=True)
            if push.size <= least or not push.witness
        ]
        choice.available = [
            index
            for index in choice.available
            if not any(_is_like(self.split.parts[index], part) for part in stand_ins)
        ]
        return bool(stand_ins)


def _weigh(choice: RowChoice, trial: Trial, scores: Mapping[Instance, list[float]]) -> None:
    def score(instance: Instance) -> float:
        return scores[instance][choice.predicted]

    choice.pushes = trial.pushes(score)
    # The part of a proof matters even if no real row shows that it does.
    for index, witness in enumerate(choice.proof_witnesses):
        push = choice.pushes[index]
        fall = score(choice.row) - score(witness or choice.row)
        if fall > 0 and (push.size <= 0 or not push.witness):
            choice.pushes[index] = Push(max(push.size, fall * _LEAST_PUSH), push.witness or witness)


def _is_like(part: Part, other: Part) -> bool:
    """The same term, or conditions on one attribute from the same side."""
    one, two = part.formula, other.formula
    if part.term or other.term or not isinstance(one, Within) or not isinstance(two, Within):
        return part is other
    return one.position == two.position and (one.values <= two.values or two.values <= one.values)
