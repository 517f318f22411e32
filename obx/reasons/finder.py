"""The reasons of some rows: a short proof where there is one, and else a measured rule."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from obx.base.batches import batches
from obx.base.deadline import NO_DEADLINE, Deadline, OutOfTime, Undecided
from obx.context.context import Context
from obx.explain.counterexamples import confirm, real_counterexample, tidied
from obx.explain.search import ExplainOptions
from obx.reasons.beam import Beam
from obx.reasons.candidates import Part, conjunction_of
from obx.reasons.influence import Donors, Push, Trial
from obx.reasons.proofs import ShortProofs
from obx.reasons.split import Precision, split_of
from obx.space.attributes import Instance
from obx.space.formulas import Formula, Within, negation, positions
from obx.space.population import Population
from obx.spec.vocabulary import TermKind

# A reason must push by this share of what sets the row's score apart from the mean.
_LEAST_PUSH = 0.04
# And by this share of what all the row's reasons do.
_LEAST_WEIGHT = 0.01
# After so many rules with a stand-in, the reasons that do push are all that is given.
_MOST_ROUNDS = 12
# A long table looks for a class's proofs only if one of so many rows has one.
_ROWS_PROBED = 30
LONG_TABLE = 1000
_BATCH = 100


@dataclass(frozen=True)
class ReasonOptions:
    limit: int = 4
    precision: float = 0.95
    conditions: bool = True
    terms: TermKind = "qualified"
    excluded: frozenset[int] = frozenset()
    # Whether to pass over the search for proofs in a class where a sample of rows has none.
    probing: bool = False

    @property
    def for_proofs(self) -> ExplainOptions:
        return ExplainOptions(1, self.terms, self.excluded)


@dataclass(frozen=True)
class WeightedReason:
    part: Part
    weight: float
    witness: Instance


@dataclass(frozen=True)
class MeasuredRule:
    """How a rule does on the data. `proved` is None if unknown."""

    predicted: int
    parts: tuple[Part, ...]
    precision: Precision | None
    coverage: float
    base_rate: float | None
    status: Literal["found", "weak"]
    proved: bool | None
    exception: Instance | None
    exception_is_real: bool


@dataclass(frozen=True)
class RowReasons:
    """A row's reasons, the weightiest first. `asked` is the precision that was asked for.

    If time ran out before any could be sought, that is `unsettled`.
    """

    instance: Instance
    causes: tuple[WeightedReason, ...]
    measured: MeasuredRule
    asked: float
    unsettled: str | None = None


@dataclass
class _Case:
    """A row while its reasons are sought. `open` are the parts that it may still be given."""

    row: Instance
    predicted: int
    open: list[int]
    parts: list[Part] = field(default_factory=list)
    pushes: list[Push] = field(default_factory=list)
    # For each part of a proof, an instance of another class that lacks it alone.
    witnesses: list[Instance | None] = field(default_factory=list)
    is_proved: bool = False


def find_reasons(
    context: Context, row: Instance, options: ReasonOptions, deadline: Deadline
) -> RowReasons:
    """Of one row, with the deadline also for preparing the data."""
    try:
        finder = ReasonFinder(context, options, deadline.seconds, ready_by=deadline)
    except OutOfTime as stopped:
        nothing = MeasuredRule(
            predicted=context.model.form.predict([row])[0],
            parts=(),
            precision=None,
            coverage=1.0,
            base_rate=None,
            status="weak",
            proved=None,
            exception=None,
            exception_is_real=False,
        )
        unsettled = f"{stopped} while the data was prepared, which is done once"
        return RowReasons(row, (), nothing, options.precision, unsettled)
    return finder([row], deadline)[0]


class ReasonFinder:
    """Rows go through together, since the model is far quicker on a batch."""

    def __init__(
        self,
        context: Context,
        options: ReasonOptions,
        timeout: float | None,
        ready_by: Deadline = NO_DEADLINE,
    ) -> None:
        self._context, self._options, self._timeout = context, options, timeout
        self.evidence = evidence = split_of(context, options.terms, ready_by)
        self._donors = Donors(evidence)
        used = context.model.form.used
        self._allowed = [
            index
            for index, part in enumerate(evidence.parts)
            if (part.term or options.conditions)
            and options.excluded.isdisjoint(own := positions(part.formula))
            and not used.isdisjoint(own)
        ]
        self._has_proofs: dict[int, bool] = {}
        self._in_terms: dict[tuple[int, ...], tuple[int, ...] | None] = {}
        self._verdicts: dict[tuple[int, Formula], tuple[bool | None, Instance | None]] = {}

    def __call__(
        self, rows: Sequence[Instance], deadline: Deadline | None = None
    ) -> list[RowReasons]:
        """Each row's proofs have the time limit, unless one `deadline` is given for all."""
        if not rows:
            return []
        cases = self._cases(rows)
        for case in cases:
            if self._may_have_proofs(case.predicted):
                self._prove(case, (deadline or Deadline(self._timeout)).share())
        self._choose(cases, NO_DEADLINE)
        found = [self._grounds(case, deadline or Deadline(self._timeout)) for case in cases]
        invented = {g.measured.exception for g in found if not g.measured.exception_is_real}
        if self._context.proofs:
            confirm(self._context, [instance for instance in invented if instance])
        return found

    def in_batches(self, rows: Sequence[Instance]) -> Iterator[RowReasons]:
        for start in range(0, len(rows), _BATCH):
            yield from self(rows[start : start + _BATCH])

    def rules(self, rows: Sequence[Instance], deadline: Deadline = NO_DEADLINE) -> list[list[Part]]:
        """The measured rule of each row, with no look for a proof and no use of held-out rows."""
        cases = self._cases(rows) if rows else []
        self._choose(cases, deadline)
        return [[cause.part for cause in self._causes(case)] for case in cases]

    def measure(
        self,
        parts: Sequence[Part],
        predicted: int,
        deadline: Deadline,
        row: Instance | None = None,
        is_proved: bool = False,
    ) -> MeasuredRule:
        evidence, formula = self.evidence, conjunction_of(parts).formula
        met, proved = evidence.rows.meets(formula), None
        precision = evidence.precision(met, predicted, row)
        exception = real = real_counterexample(self._context, met, predicted, row)
        if real:
            proved = False
        elif is_proved:
            proved = True
        else:
            proved, exception = self._verdict(formula, predicted, row, deadline)
        is_found = proved or (precision and precision.low >= self._options.precision)
        shares = float(met.mean()), float((evidence.predictions == predicted).mean())
        status: Literal["found", "weak"] = "found" if is_found else "weak"
        return MeasuredRule(
            predicted, tuple(parts), precision, *shares, status, proved, exception, bool(real)
        )

    def _cases(self, rows: Sequence[Instance]) -> list[_Case]:
        parts, batch = self.evidence.parts, Population(rows, len(rows[0]))
        has = np.array([batch.meets(parts[i].formula) for i in self._allowed], bool).reshape(
            -1, len(rows)
        )
        allowed, predictions = np.array(self._allowed, int), self._context.model.form.predict(rows)
        return [
            _Case(row, predicted, allowed[own].tolist())
            for row, predicted, own in zip(rows, predictions, has.T, strict=True)
        ]

    def _may_have_proofs(self, predicted: int) -> bool:
        if not self._context.proofs or not self._options.probing:
            return self._context.proofs
        if predicted not in self._has_proofs:
            donors = self.evidence.donors
            own = np.flatnonzero(self.evidence.labels[: len(donors)] == predicted)[:_ROWS_PROBED]
            cases = (_Case(donors[index], predicted, []) for index in own)
            proved = (self._prove(case, Deadline(self._timeout).share()) for case in cases)
            self._has_proofs[predicted] = len(own) < _ROWS_PROBED or any(proved)
        return self._has_proofs[predicted]

    def _prove(self, case: _Case, deadline: Deadline) -> bool:
        context, options = self._context, self._options
        proofs = ShortProofs(context, context.prover(), case.row, case.predicted, deadline)
        with suppress(Undecided):
            if (
                parts := proofs.find(options.limit, options.for_proofs, options.conditions)
            ) is not None:
                case.witnesses = [proofs.witness(parts, part) for part in parts]
                case.parts, case.is_proved = parts, True
        return case.is_proved

    def _choose(self, cases: list[_Case], deadline: Deadline) -> None:
        """Give each case a rule, and another wherever the model shows a part to be a stand-in."""
        for _ in range(_MOST_ROUNDS):
            for case in (case for case in cases if not case.is_proved):
                deadline.check()
                case.parts = [self.evidence.parts[index] for index in self._rule(case)]
            trials = [Trial(self._context, self._donors, case.row, case.parts) for case in cases]
            extra = (w for case in cases for w in case.witnesses if w)
            asked = list(dict.fromkeys([*(i for trial in trials for i in trial.instances), *extra]))
            if not asked:
                return
            scores: dict[Instance, list[float]] = {}
            for part in batches(len(asked), len(asked[0]), deadline):
                scored = self._context.model.scores(asked[part]).tolist()
                scores.update(zip(asked[part], scored, strict=True))
            pairs = zip(cases, trials, strict=True)
            cases = [case for case, trial in pairs if not self._weigh(case, trial, scores)]

    def _rule(self, case: _Case) -> tuple[int, ...]:
        options, parts = self._options, self.evidence.parts
        beam = Beam(self.evidence, case.predicted, options.limit, options.precision)
        terms = [index for index in case.open if parts[index].term]
        # Many rows have the same terms, and then the same rule if terms are enough.
        if (key := (case.predicted, *terms)) not in self._in_terms:
            rule = beam.best(terms, [])
            self._in_terms[key] = (
                rule.parts if rule.parts and rule.bound >= options.precision else None
            )
        return self._in_terms[key] or beam.best(terms, case.open[len(terms) :]).parts

    def _weigh(self, case: _Case, trial: Trial, scores: dict[Instance, list[float]]) -> bool:
        """Whether each part pushes. One that does not is closed to the row, with its like."""

        def score(instance: Instance) -> float:
            return scores[instance][case.predicted]

        case.pushes = trial.pushes(score)
        for index, other in enumerate(case.witnesses):
            # The part of a proof matters even if no real row shows it.
            push, fall = case.pushes[index], score(case.row) - score(other or case.row)
            if fall > 0 and (push.size <= 0 or not push.witness):
                case.pushes[index] = Push(max(push.size, fall * _LEAST_PUSH), push.witness or other)
        if case.is_proved:
            return True
        least = _LEAST_PUSH * max(score(case.row) - self.evidence.mean_scores[case.predicted], 0)
        least = max(least, _LEAST_WEIGHT * sum(max(push.size, 0) for push in case.pushes))
        pairs = zip(case.parts, case.pushes, strict=True)
        idle = [part for part, push in pairs if push.size <= least or not push.witness]
        parts = self.evidence.parts
        case.open = [i for i in case.open if not any(_is_like(parts[i], other) for other in idle)]
        return not idle

    def _causes(self, case: _Case) -> list[WeightedReason]:
        pairs = zip(case.parts, case.pushes, strict=True)
        pushing = [
            (part, push.size, push.witness)
            for part, push in pairs
            if push.size > 0 and push.witness
        ]
        total = sum(size for _, size, _ in pushing)
        causes = (WeightedReason(part, size / total, witness) for part, size, witness in pushing)
        return sorted(causes, key=lambda cause: -cause.weight)

    def _grounds(self, case: _Case, deadline: Deadline) -> RowReasons:
        causes = [self._plain(case, cause, deadline) for cause in self._causes(case)]
        parts = [c.part for c in causes]
        is_proved = case.is_proved and len(causes) == len(case.parts)
        measured = self.measure(parts, case.predicted, deadline, case.row, is_proved)
        return RowReasons(case.row, tuple(causes), measured, self._options.precision)

    def _plain(self, case: _Case, cause: WeightedReason, deadline: Deadline) -> WeightedReason:
        """A witness that changes other attributes too keeps those that another class needs."""
        context, formula = self._context, cause.part.formula
        changed = {p for p, key in enumerate(cause.witness) if key != case.row[p]}
        if changed <= positions(formula) or len(context.model.classes) > 2:
            return cause
        if context.model.form.predict([cause.witness]) == [case.predicted]:
            return cause
        plain = tidied(
            context, cause.witness, [negation(formula)], {1 - case.predicted}, case.row, deadline
        )
        return replace(cause, witness=plain)

    def _verdict(
        self, formula: Formula, predicted: int, row: Instance | None, deadline: Deadline
    ) -> tuple[bool | None, Instance | None]:
        """Of a rule with no exception among the real rows."""
        context = self._context
        if (predicted, formula) not in self._verdicts:
            other = self.evidence.searched_exception(formula, predicted)
            proved = False if other else None
            if context.proofs and not other:
                with suppress(Undecided):
                    prover = context.prover()
                    other = prover.find([formula], prover.others(predicted), deadline, row)
                    proved = other is None
            self._verdicts[predicted, formula] = proved, other
        return self._verdicts[predicted, formula]


def _is_like(part: Part, other: Part) -> bool:
    """The same term, or conditions on one attribute from the same side."""
    one, two = part.formula, other.formula
    if part.term or other.term or not isinstance(one, Within) or not isinstance(two, Within):
        return part is other
    return one.position == two.position and (one.values <= two.values or two.values <= one.values)
