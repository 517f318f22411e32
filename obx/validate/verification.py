"""Checking a query that the user wrote: is it a weak explanation (w-OBX)?

That is, do all its certain answers get one class? The paper's Theorem 1 shows this coNP-complete.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Literal

from obx.base.deadline import Deadline, OutOfTime, Undecided
from obx.base.errors import Caveat
from obx.context.confirming import confirm
from obx.context.context import Context
from obx.explain.counterexamples import real_counterexample, tidied
from obx.explain.readable import preferring_ordinary
from obx.present.wording import class_name, values_table
from obx.prove.prover import Prover
from obx.results.base import BaseResult, Outcome, frozen_result, known_truth, outcome_of_claim
from obx.results.blocks import Block, Heading, Paragraph, caveats_blocks
from obx.results.phrases import counted, listed, no_answer, percent
from obx.results.serialising import only_with
from obx.space.attributes import Category, Instance, Values
from obx.space.formulas import Formula, all_of, holds
from obx.spec.queries import Query

if TYPE_CHECKING:
    from obx.space.population import Mask

VerdictReason = Literal[
    "proved", "counterexample", "row_not_covered", "no_instance", "timeout", "undecided"
]


@frozen_result
class Verdict(BaseResult):
    """Whether a query guarantees a prediction. `holds` is None if that is unknown.

    With data, so many `rows` fit the query, and so many of those are `agreeing` with the class.
    """

    prediction: Category
    holds: bool | None = None
    reason: VerdictReason = "undecided"
    counterexample: Values | None = None
    rows: int | None = only_with("rows")
    agreeing: int | None = only_with("rows")
    counterexample_is_real: bool = only_with("rows", default=False)
    _context: Context
    _query: str
    _predicted: int
    _row: Instance | None
    _counterexample: Instance | None = None
    # The parts of the query that the row lacks.
    _unmet: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return known_truth(self.holds, "holds", self.unsettled)

    def _outcome(self) -> Outcome:
        return outcome_of_claim(self.holds)

    def _blocks(self) -> Iterator[Block]:
        yield Heading(self._headline())
        if self.rows is not None:
            fits = f"In the data, the query fits {counted(self.rows, 'row')}"
            share = f", and {percent(self.agreeing or 0, self.rows)} of them get it"
            yield Paragraph(f"{fits}{share}." if self.rows else f"{fits}.")
        if self._counterexample:
            kind = "a real" if self.counterexample_is_real else "an invented"
            shown = {"the row": self._row} if self._row else {}
            shown[f"{kind} counterexample"] = self._counterexample
            yield values_table(self._context, shown)
        yield from caveats_blocks(self.caveats)

    def _headline(self) -> str:
        goal = f"the prediction {class_name(self._context, self._predicted)}"
        match self.reason:
            case "proved":
                return f"Proved: every possible instance that fits the query gets {goal}."
            case "counterexample":
                return f"Refuted: an instance fits the query, yet does not get {goal}."
            case "row_not_covered":
                return f"Refuted: the row itself does not fit {listed(self._unmet)}."
            case "no_instance":
                return "Refuted: no possible instance fits the query."
        return no_answer(self.unsettled)


def verify(
    context: Context, query: Query, predicted: int, row: Instance | None, deadline: Deadline
) -> Verdict:
    """With a row, the query must also be true of it; without, of some instance."""
    prover = context.prover()
    verdict = Verdict(
        prediction=context.model.classes[predicted],
        caveats=(*context.model.caveats, *query.caveats, *context.space.caveats_of(row)),
        _context=context,
        _query=query.text,
        _predicted=predicted,
        _row=row,
    )

    def is_met(formula: Formula) -> bool:
        return prover.instances.find([formula], deadline) is not None

    try:
        parts = query.unfolded(context.spec, is_met, deadline)
        constraints = [formula for _, formula in parts]
        real = None
        if context.population is not None:
            met = context.population.meets(all_of(constraints))
            agreeing = context.predictions_by(deadline)[met] == predicted
            verdict = replace(verdict, rows=int(met.sum()), agreeing=int(agreeing.sum()))
            if query.opposite:
                ((_, denial),) = query.opposite.unfolded(context.spec, is_met, deadline)
                neither = ~met & ~context.population.meets(denial)
                verdict = _noting_rows_left_out(verdict, neither, deadline)
            real = real_counterexample(context, met, predicted, row)
        if unmet := tuple(part for part, formula in parts if row and not holds(formula, row)):
            return replace(verdict, holds=False, reason="row_not_covered", _unmet=unmet)
        if real:
            return _refuted(verdict, real, is_real=True)
        return _decided(verdict, prover, constraints, deadline)
    except Undecided as undecided:
        reason: VerdictReason = "timeout" if isinstance(undecided, OutOfTime) else "undecided"
        return replace(verdict, reason=reason, unsettled=str(undecided))


def _noting_rows_left_out(verdict: Verdict, neither: "Mask", deadline: Deadline) -> Verdict:
    """A reader takes a row with any code under a term to have it, but the proof does not."""
    if not neither.any():
        return verdict
    context, predicted = verdict._context, verdict._predicted
    rows, agreeing = int(neither.sum()), context.predictions_by(deadline)[neither] == predicted
    message = (
        f"not counted: {counted(rows, 'row')} of the data in which a code that the model does not "
        f"know bears on the query; {percent(int(agreeing.sum()), rows)} of those get "
        f"{class_name(context, predicted)}"
    )
    return replace(verdict, caveats=(*verdict.caveats, Caveat("codes", message)))


def _decided(
    verdict: Verdict, prover: Prover, constraints: Sequence[Formula], deadline: Deadline
) -> Verdict:
    """Search all instances for a counterexample."""
    context, row, rivals = verdict._context, verdict._row, prover.other_classes(verdict._predicted)
    near = row or prover.instances.find(constraints, deadline)
    if near is None:
        return replace(verdict, holds=False, reason="no_instance")
    found = preferring_ordinary(
        context.space, lambda more: prover.find([*constraints, more], rivals, deadline, near)
    )
    if found is None:
        return replace(verdict, holds=True, reason="proved")
    plain = tidied(context, found, constraints, rivals, row, deadline)
    return _refuted(verdict, plain, is_real=False)


def _refuted(verdict: Verdict, counterexample: Instance, is_real: bool) -> Verdict:
    context, row = verdict._context, verdict._row
    confirm(context, [counterexample, row] if row else [counterexample])
    return replace(
        verdict,
        holds=False,
        reason="counterexample",
        counterexample=context.space.values(counterexample),
        counterexample_is_real=is_real,
        _counterexample=counterexample,
    )
