"""Suggestions for a table: for proofs or for reasons, and for reasons where proofs gain nothing."""

from dataclasses import replace

from obx.base.deadline import Deadline
from obx.base.errors import QueryError
from obx.context.context import Context
from obx.explain.options import ExplainOptions
from obx.review.suggestions.for_proofs import suggest_for_proofs
from obx.review.suggestions.for_reasons import suggest_for_reasons
from obx.review.suggestions.result import Suggestions
from obx.space.population import Population

# The rest of the time is kept for reasons, in case no proof is in reach.
_SHARE_FOR_PROOFS = 0.85


def suggest(
    context: Context,
    rows: Population,
    options: ExplainOptions,
    limit: int,
    intervals: int,
    aim: str,
    timeout: float | None,
) -> Suggestions:
    if aim not in ("proofs", "reasons"):
        raise QueryError(f"aim is proofs or reasons, not {aim}")
    on_table = context.with_data(rows)
    deadline = Deadline(timeout)

    def for_reasons() -> Suggestions:
        # Reasons need rows of every class to be measured on, which the table may lack.
        measured_on = context if context.population else on_table
        return suggest_for_reasons(measured_on, list(rows), options, limit, deadline)

    def for_proofs() -> Suggestions:
        share = deadline.share(_SHARE_FOR_PROOFS)
        found = suggest_for_proofs(on_table, options, limit, intervals, share)
        if found.terms or found.before == found.rows:
            return found
        instead = for_reasons()
        return replace(instead, _is_fallback=True) if instead.terms else found

    with deadline.catching_ctrl_c():
        return for_reasons() if aim == "reasons" else for_proofs()
