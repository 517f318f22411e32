"""What a service needs of an Explainer: cancellation, bounded caches, and threads."""

import threading
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import pytest

import obx
from obx.base.deadline import Deadline
from obx.batch import shared_proofs
from obx.context import context
from tests import workloads

ROWS = workloads.table("heart")[0]
ROW = ROWS.iloc[1]

QUESTIONS = {
    "explain": lambda e: e.explain(ROW, timeout=None),
    "verify": lambda e: e.verify(ROW, "Man", timeout=None),
    "why_not": lambda e: e.why_not(ROW, timeout=None),
    "sensitivity": lambda e: e.sensitivity("age", timeout=None),
    "monotone": lambda e: e.monotone("age", timeout=None),
    "compare": lambda e: e.compare(other_booster(), timeout=None),
    "suggest": lambda e: e.suggest(ROWS[:20], timeout=None),
    "ask": lambda e: e.ask("mAXp(u, x)", u=ROW, timeout=None).to_dict(),
}


@cache
def other_booster():
    rows, labels = workloads.table("heart")
    return obx.Explainer(
        workloads.fitted("xgboost", rows[:200], labels[:200]), workloads.spec("heart")
    )


def without_data():
    return obx.Explainer(workloads.model("heart", "xgboost"), workloads.spec("heart"))


@pytest.mark.parametrize("name", QUESTIONS)
def test_another_thread_cancels_a_search_that_has_begun(name, monkeypatch):
    explainer, cancellation = without_data(), obx.Cancellation()
    has_begun, is_cancelled, check = threading.Event(), threading.Event(), Deadline.check
    other_booster()

    def check_after_the_cancellation(deadline):
        has_begun.set()
        assert is_cancelled.wait(60)
        check(deadline)

    monkeypatch.setattr(Deadline, "check", check_after_the_cancellation)
    with ThreadPoolExecutor() as pool:
        running = pool.submit(cancellation.run, QUESTIONS[name], explainer)
        assert has_begun.wait(60)
        cancellation.cancel()
        is_cancelled.set()
        result = running.result()
    assert (result["unsettled"] if name == "ask" else result.unsettled) == "cancelled"


def test_a_cancellation_touches_only_the_calls_that_it_runs():
    explainer, cancellation = without_data(), obx.Cancellation()
    expected = explainer.explain(ROW).to_dict()
    cancellation.cancel()
    assert cancellation.run(explainer.explain, ROW).status == "unknown"
    assert explainer.explain(ROW).to_dict() == expected


def test_a_cancelled_table_keeps_its_finished_rows(monkeypatch):
    cancellation, explain, calls = obx.Cancellation(), shared_proofs.explain, []

    def cancelling_at_the_tenth(*arguments):
        calls.append(arguments)
        if len(calls) == 10:
            cancellation.cancel()
        return explain(*arguments)

    monkeypatch.setattr(shared_proofs, "explain", cancelling_at_the_tenth)
    with pytest.warns(UserWarning, match="cancelled after"):
        frame = cancellation.run(without_data().explain_table, ROWS)
    finished = frame.error.isna()
    assert len(calls) == 10 and 0 < finished.sum() < len(frame) == len(ROWS)
    assert frame.explanation[finished].notna().all()
    assert set(frame.status[~finished]) == {"unknown"} and set(frame.error[~finished]) == {
        "cancelled"
    }


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_cancelled_report_writes_nothing(tmp_path, n_jobs):
    cancellation = obx.Cancellation()
    cancellation.cancel()
    with pytest.raises(obx.CancelledError):
        cancellation.run(without_data().report, ROWS, tmp_path / "report.html", n_jobs=n_jobs)
    assert not list(tmp_path.iterdir())


def test_the_cache_is_bounded_and_forgetting_changes_no_answer(monkeypatch):
    monkeypatch.setattr(context, "_CACHE_ENTRIES", 3)
    explainer = obx.Explainer(
        workloads.model("heart", "tree"), workloads.spec("heart"), ROWS, threshold=0.5
    )
    expected = explainer.reasons(ROW).to_dict()
    for step in range(1, 6):
        explainer.why_not(ROW, margin=step / 100)
        assert len(explainer._context.cache) <= 3
    assert explainer.reasons(ROW).to_dict() == expected


def test_threads_that_share_a_small_cache_get_the_answers_of_one(monkeypatch):
    monkeypatch.setattr(context, "_CACHE_ENTRIES", 2)
    alone, shared = (
        obx.Explainer(
            workloads.model("heart", "tree"), workloads.spec("heart"), ROWS, threshold=0.5
        )
        for _ in range(2)
    )

    def ask(explainer, number):
        row = ROWS.iloc[number]
        reasons = explainer.reasons(row, limit=1 + number % 3, timeout=None)
        plan = explainer.why_not(row, costs="spread", margin=number % 4 / 50, timeout=None)
        return reasons.to_dict(), plan.to_dict()

    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(ask, [shared] * 12, range(12)))
    assert together == [ask(alone, number) for number in range(12)]
