"""Checking a query that the user wrote: do all its certain answers get one class?"""

from obx.base.deadline import Deadline, OutOfTime, Undecided
from obx.explain.context import Context
from obx.explain.counterexamples import tidied
from obx.explain.results import Reason, Verification
from obx.space.attributes import Instance
from obx.space.formulas import holds
from obx.spec.queries import Query


def verify(
    context: Context, query: Query, predicted: int, row: Instance | None, deadline: Deadline
) -> Verification:
    """With a row, the query must also be true of it; without, of some instance."""
    prover = context.prover()
    rivals = prover.others(predicted)
    try:
        parts = query.unfolded(
            context.spec, lambda met: prover.instances.find([met], deadline) is not None, deadline
        )
        if unmet := tuple(text for text, formula in parts if row and not holds(formula, row)):
            return Verification(predicted, "row_not_covered", row, unmet=unmet)
        constraints = [formula for _, formula in parts]
        near = row or prover.instances.find(constraints, deadline)
        if near is None:
            return Verification(predicted, "no_instance")
        counterexample = prover.find(constraints, rivals, deadline, near)
    except Undecided as undecided:
        reason: Reason = "timeout" if isinstance(undecided, OutOfTime) else "undecided"
        return Verification(predicted, reason, row, unsettled=str(undecided))
    if counterexample is None:
        return Verification(predicted, "proved", row)
    plain = tidied(context, counterexample, constraints, rivals, row, deadline)
    return Verification(predicted, "counterexample", row, plain)
