"""Testing a belief that every case which meets a condition gets one prediction."""

from collections.abc import Iterator

import numpy as np

from obx.base.deadline import Deadline, Undecided
from obx.explain.options import ExplainOptions
from obx.explain.search import explain
from obx.native.rules import lower_bound
from obx.reasons.reference import at_even_steps, reference_of
from obx.results.serialising import Json
from obx.space.attributes import Instance
from obx.space.formulas import Formula
from obx.space.population import Mask
from obx.spec.conjunctions import Conjunction
from obx.spec.queries import Query
from obx.validate.verification import verify
from obx.workbench.names import term_json
from obx.workbench.proofs import MAX_SEARCH_SECONDS, instance_json, proof_json
from obx.workbench.versions import Version

_EXCEPTIONS_LISTED = 20
_HELPFUL_TERMS = 3
_ROWS_SCORED, _ROWS_EXTENDED = 200, 3


def tested_belief(version: Version, formula: Formula, predicted: int) -> Iterator[Json]:
    """First what the table shows, then the verdict, and then what would make it a guarantee."""
    context = version.context
    fits, agrees = version.rows.meets(formula), context.predictions == predicted
    exceptions = np.flatnonzero(fits & ~agrees)
    yield {
        "measured": {
            "rows": int(fits.sum()),
            "agreeing": int((fits & agrees).sum()),
            "exceptions": [
                {"number": int(version.numbers[row])} for row in exceptions[:_EXCEPTIONS_LISTED]
            ],
            "helpful": _helpful_terms(version, fits, agrees),
        }
    }
    if not context.proofs:
        return

    deadline = Deadline(MAX_SEARCH_SECONDS)
    query = Query((("the belief", formula),), context.spec.caveats())
    verdict = verify(context, query, predicted, None, deadline)
    invented = None if verdict.counterexample_is_real else verdict._counterexample
    yield {
        "verdict": {
            "reason": verdict.reason,
            "unsettled": verdict.unsettled,
            "invented": invented and instance_json(context, invented),
        }
    }
    if verdict.reason == "counterexample":
        yield {"addition": _addition(version, formula, predicted, fits & agrees, deadline)}


def _helpful_terms(version: Version, fits: Mask, agrees: Mask) -> list[Json]:
    """The terms that, added to the belief, most surely leave out its exceptions."""
    share = (fits & agrees).sum() / max(fits.sum(), 1)
    candidates = []
    for formula, term in version.context.vocabulary.distinct().items():
        narrowed = fits & version.rows.meets(formula)
        rows, agreeing = int(narrowed.sum()), int((narrowed & agrees).sum())
        if agreeing > share * rows and rows < fits.sum():
            candidates.append({**term_json(version.spec, term), "rows": rows, "agreeing": agreeing})
    candidates.sort(key=lambda own: -lower_bound(own["agreeing"], own["rows"]))
    return candidates[:_HELPFUL_TERMS]


def _addition(
    version: Version, formula: Formula, predicted: int, agreeing: Mask, deadline: Deadline
) -> Json:
    """Terms and conditions with which the belief is proved. Of a few tries, the one that most rows
    meet; or else a proof that no addition can do it."""
    context = version.context
    options = ExplainOptions(
        settle_completeness=False, kept=Conjunction((), (), formula, best=False)
    )
    try:
        starts = _typical_cases(version, formula, predicted, agreeing, deadline)
    except Undecided:
        return {"proof": None, "is_impossible": False}
    proofs = [
        proof_json(context, conjunction, row)
        for row in starts
        for conjunction in explain(context, row, predicted, options, deadline).conjunctions
    ]
    best = max(proofs, key=lambda proof: proof["rows"], default=None)
    return {"proof": best, "is_impossible": not starts}


def _typical_cases(
    version: Version, formula: Formula, predicted: int, agreeing: Mask, deadline: Deadline
) -> list[Instance]:
    """Cases for which the belief is true: real ones, the surest first, or else an invented one."""
    context = version.context
    rows = reference_of(context).sample(_ROWS_SCORED, agreeing)
    if not rows:
        found = context.prover().find([formula], {predicted}, deadline)
        return [found] if found else []
    surest_first = np.argsort(-context.model.scores(rows)[:, predicted], kind="stable")
    upper_half = surest_first[: (len(rows) + 1) // 2]
    return [rows[index] for index in at_even_steps(upper_half, _ROWS_EXTENDED)]
