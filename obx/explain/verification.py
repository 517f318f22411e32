"""Checking a query that the user wrote: is it a weak explanation (w-OBX)?

That is, do all its certain answers get one class? The paper's Theorem 1 shows this coNP-complete.
"""

from dataclasses import replace

from obx.base.deadline import Deadline, OutOfTime, Undecided
from obx.context.context import Context
from obx.explain.counterexamples import real_counterexample, tidied
from obx.explain.explanations import Reason, Verification
from obx.explain.readable import preferring_ordinary
from obx.space.attributes import Instance
from obx.space.formulas import all_of, holds
from obx.spec.queries import Query


def verify(
    context: Context, query: Query, predicted: int, row: Instance | None, deadline: Deadline
) -> Verification:
    """With a row, the query must also be true of it; without, of some instance."""
    prover = context.prover()
    rivals, result = prover.others(predicted), Verification(predicted, "proved", row)
    try:
        parts = query.unfolded(
            context.spec, lambda met: prover.instances.find([met], deadline) is not None, deadline
        )
        constraints, real = [formula for _, formula in parts], None
        if context.population is not None:
            met = context.population.meets(all_of(constraints))
            agreeing = int((context.predictions_by(deadline)[met] == predicted).sum())
            result = replace(result, rows=int(met.sum()), agreeing=agreeing)
            real = real_counterexample(context, met, predicted, row)
        if unmet := tuple(text for text, formula in parts if row and not holds(formula, row)):
            return replace(result, reason="row_not_covered", unmet=unmet)
        near = real or row or prover.instances.find(constraints, deadline)
        if near is None:
            return replace(result, reason="no_instance")
        found = real or preferring_ordinary(
            context.space, lambda more: prover.find([*constraints, more], rivals, deadline, near)
        )
    except Undecided as undecided:
        reason: Reason = "timeout" if isinstance(undecided, OutOfTime) else "undecided"
        return replace(result, reason=reason, unsettled=str(undecided))
    if found is None:
        return result
    plain = real or tidied(context, found, constraints, rivals, row, deadline)
    return replace(result, reason="counterexample", counterexample=plain)
