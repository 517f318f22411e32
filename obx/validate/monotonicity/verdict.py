"""A claim of monotonicity, tried on all instances and then on the real rows."""

from dataclasses import dataclass, replace

from obx.backends.monotone import MonotoneClaim
from obx.base.deadline import Deadline, Undecided
from obx.context.context import Context
from obx.validate.monotonicity.counting import count_failures
from obx.validate.monotonicity.scores import ClassScore, Pair
from obx.validate.monotonicity.search import find_violation

# The instances that the model scores for the count. After a proof, it is only a second opinion.
_SCORED_AFTER_A_PROOF, _SCORED_OTHERWISE = 30_000, 300_000


@dataclass(frozen=True)
class ClaimVerdict:
    """`scores` are the model's own at the `pair`. Of so many real `rows`, so many are `failing`."""

    claim: MonotoneClaim
    holds: bool | None
    pair: Pair | None = None
    scores: tuple[float, float] | None = None
    rows: int | None = None
    failing: int | None = None
    unsettled: str | None = None


def monotone(context: Context, claim: MonotoneClaim, deadline: Deadline) -> ClaimVerdict:
    context.require_copy()
    data = context.population
    verdict = ClaimVerdict(claim, None)
    try:
        pair = find_violation(context, claim, deadline.share(0.8 if data else 1))
        verdict = ClaimVerdict(claim, pair is None, pair)
    except Undecided as undecided:
        verdict = replace(verdict, unsettled=str(undecided))
    if data is not None:
        most_scored = _SCORED_AFTER_A_PROOF if verdict.holds else _SCORED_OTHERWISE
        count = count_failures(context, claim, data, most_scored, deadline)
        verdict = replace(verdict, rows=count.rows, failing=len(count.failures))
        if count.failures:
            verdict = replace(verdict, holds=False, pair=count.failures[0], unsettled=None)
    if verdict.pair is None:
        return verdict
    lower, higher = ClassScore(context.model, claim.predicted).shown(verdict.pair).tolist()
    return replace(verdict, scores=(lower, higher))
