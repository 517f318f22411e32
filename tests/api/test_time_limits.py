"""Each public call stops at its time limit, on a workload that it would take far longer over.

The clock here counts Python's function calls, so the outcome owes nothing to the machine's speed.
"""

import sys
from contextlib import contextmanager
from functools import cache
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from xgboost import XGBClassifier

import obx
from obx.base import batches, deadline
from obx.prove.ensembles import regions

CALLS_IN_A_SECOND = 1_000_000
LIMIT = 0.05
# For one step of the work, and for tidying up a proof that was cut short.
ALLOWANCE = 0.35
WIDTH, ROWS = 120, 4000


@contextmanager
def counting_clock():
    clock = SimpleNamespace(calls=0, monotonic=lambda: clock.calls / CALLS_IN_A_SECOND)

    def count(frame, event, _):
        clock.calls += event == "call"

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(deadline, "time", clock)
        # Smaller batches let a table of this size stand for a long one.
        patch.setattr(batches, "_BATCH_CELLS", 10_000)
        # This clock does not run in the core, so the core must hand each row back at once.
        patch.setattr(regions, "_MOST_SECONDS", 0)
        sys.setprofile(count)
        try:
            yield clock
        finally:
            sys.setprofile(None)


@cache
def workload():
    """A table, and Explainers of two models, of which the old one has the table as its data."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(0, 30, (ROWS, WIDTH))).add_prefix("x")
    labels = table.sum(axis=1) + rng.normal(0, 30, ROWS) > 14.5 * WIDTH
    lines = [f"attribute {name}: integer 0..29\n{name} >= 15 -> High_{name}" for name in table]
    spec = obx.parse_spec("\n".join(lines))
    old, new = (
        XGBClassifier(n_estimators=trees, max_depth=4, monotone_constraints={"x0": 1}, n_jobs=1)
        for trees in (120, 80)
    )
    return SimpleNamespace(
        table=table,
        row=table.iloc[0],
        spec=spec,
        old=obx.Explainer(old.fit(table, labels), spec, table),
        new=obx.Explainer(new.fit(table, labels), spec),
        measured=obx.Explainer(old, spec, table[:200], proofs=False),
    )


def is_unsettled(result):
    return "time limit" in result.unsettled and "time limit" in str(result)


# Each call, and how its result shows that it is unfinished.
CALLS = {
    "explain": (lambda w, t: w.old.explain(w.row, timeout=t), is_unsettled),
    "verify": (
        lambda w, t: w.old.verify(w.row, "Thing", timeout=t / 50),
        lambda r: r.holds is None,
    ),
    "reasons": (lambda w, t: w.old.reasons(w.row, timeout=t), is_unsettled),
    "reasons by effect": (
        lambda w, t: w.old.reasons(w.row, timeout=t / 5, method="effect"),
        is_unsettled,
    ),
    "why_not": (lambda w, t: w.old.why_not(w.row, timeout=t), lambda r: not r.minimum),
    "why_not with costs": (
        lambda w, t: w.old.why_not(w.row, costs=dict.fromkeys(w.table, 1), timeout=t),
        lambda r: not r.cheapest,
    ),
    "sensitivity": (
        lambda w, t: w.old.sensitivity("x1", timeout=t / 50),
        lambda r: r.can_change is None,
    ),
    "why_not_table": (
        lambda w, t: w.old.why_not_table(w.table[:1], timeout=t),
        lambda frame: frame.unsettled.notna().all(),
    ),
    "why_not without proofs": (
        lambda w, t: w.measured.why_not(w.row, timeout=t / 5),
        lambda r: "time limit" in r.unsettled,
    ),
    "sensitivity on a table": (
        lambda w, t: w.old.sensitivity(["x1", "x2", "x3"], table=w.table[:300], by=(), timeout=t),
        lambda r: is_unsettled(r) and r.undecided,
    ),
    "monotone": (lambda w, t: w.old.monotone("x0", timeout=t), lambda r: 0 < r.rows < ROWS),
    "compare on a long table": (
        lambda w, t: w.old.compare(w.new, table=w.table, timeout=t),
        lambda r: is_unsettled(r) and r.changed is None,
    ),
    "compare on a short table": (
        lambda w, t: w.old.compare(w.new, table=w.table[:80], timeout=4 * t),
        lambda r: is_unsettled(r) and r.changed is not None,
    ),
    "suggest": (lambda w, t: w.old.suggest(w.table[:20], timeout=t), lambda r: not r.finished),
    "suggest for reasons": (
        lambda w, t: w.old.suggest(w.table[:20], timeout=t, aim="reasons"),
        lambda r: not r.finished,
    ),
    "explain_table": (
        lambda w, t: w.old.explain_table(w.table[:1], timeout=t),
        lambda frame: frame.unsettled.notna().all(),
    ),
    "ask": (
        lambda w, t: w.old.ask("mAXp(u, x)", u=w.row, timeout=t).to_dict(),
        lambda answers: not answers["complete"],
    ),
    "check": (lambda w, t: obx.check(w.spec, timeout=t / 50), lambda r: not r.finished),
}


@pytest.mark.parametrize("name", CALLS)
def test_a_call_stops_in_time_and_says_so(name):
    call, is_unfinished = CALLS[name]
    given = workload()
    given.old._context.data_cache.clear()
    with counting_clock() as clock:
        result = call(given, LIMIT)
    assert clock.monotonic() < 4 * LIMIT + ALLOWANCE
    assert is_unfinished(result)


def test_the_data_is_predicted_over_several_calls():
    given = workload()
    given.old._context.data_cache.clear()
    with counting_clock():
        verdicts = [
            given.old.verify(given.row, "Thing", timeout=LIMIT / 50).holds for _ in range(60)
        ]
    assert verdicts[0] is None and verdicts[-1] is False
