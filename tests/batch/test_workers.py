import os
import signal
import time

import pytest
from distributed import Client, LocalCluster

from obx.batch import shared_proofs, workers
from obx.batch.workers import Run, explain_rows
from obx.explain.options import ExplainOptions
from obx.space.formulas import holds
from tests import workloads
from tests.explain.naive import KINDS, frame, world


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", KINDS)
def test_shared_proofs_are_as_true_as_a_rows_own(kind, seed, monkeypatch):
    monkeypatch.setattr(shared_proofs, "_INDEX_SIZE", 16)
    made = world(kind, seed)
    indices = made.sample(120)
    run = Run(made.explainer._context, ExplainOptions(), None)
    rows = explain_rows(run, frame([made.rows[index] for index in indices]))
    for index, found in zip(indices, (row.outcome for row in rows), strict=True):
        best, (proof,) = made.best(index), found.conjunctions
        answers = made.everything & {
            i for i, x in enumerate(made.instances) if holds(proof.formula, x)
        }
        assert index in answers <= made.like(index)
        assert found.status == ("explained" if best else "needs_conditions")
        assert (proof.best, found.complete) == (answers in best, not best)
        if not best:
            vocabulary = run.context.vocabulary
            assert set(vocabulary.of(found.instance)) <= set(vocabulary.of(found.counterexample))
            other = run.context.space.values(found.counterexample)
            assert made.predict(other) != made.predictions[index]


@pytest.fixture(scope="module")
def heart():
    explainer, rows = workloads.explainer("heart", "xgboost"), workloads.table("heart")[0]
    return explainer, rows, [explainer.explain(row, 1).status for row in rows.to_dict("records")]


def assert_valid(explainer, rows, statuses, explained):
    assert explained["status"].tolist() == statuses
    for row, query in zip(rows.to_dict("records"), explained["explanation"], strict=True):
        assert explainer.verify(row, query).holds


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_table_has_the_statuses_found_row_by_row(heart, n_jobs):
    explainer, rows, _ = heart
    explained = explainer.explain_table(rows, n_jobs=n_jobs)
    assert_valid(*heart, explained)
    assert (
        explained["prediction"].tolist()
        == workloads.model("heart", "xgboost").predict(rows).tolist()
    )
    assert explained["explanation"].nunique() < len(rows)


def test_the_index_is_kept_and_a_bad_row_stops_nothing(heart):
    explainer, rows, statuses = heart
    table = rows.iloc[:3].set_axis(["a", "b", "a"]).assign(age=[63, 7, 67])
    explained = explainer.explain_table(table)
    assert explained.index.tolist() == ["a", "b", "a"]
    assert explained["status"].tolist() == [statuses[0], "invalid", statuses[2]]
    assert "age = 7" in explained.loc["b", "error"]
    assert explainer.explain_table(rows.iloc[:0]).empty


def test_workers_wait_for_a_slow_reader(heart, monkeypatch):
    explainer, rows, statuses = heart
    monkeypatch.setattr(workers, "_BATCHES_AHEAD", 2)
    monkeypatch.setattr(workers, "_LARGEST_BATCH", 4)
    instances, found = workers.read_instances(explainer.spec.space, rows), []
    unread = list(instances)[::-1]
    monkeypatch.setattr(workers, "read_instances", lambda *_: (unread.pop() for _ in statuses))
    for row in explain_rows(Run(explainer._context, ExplainOptions(), None, n_jobs=2), rows):
        if row.number == 0:
            time.sleep(1)
        assert len(rows) - len(unread) - row.number <= 20
        found.append(row.outcome.status)
    assert found == statuses


def test_a_dask_cluster_loses_no_row_with_a_worker(heart, monkeypatch):
    monkeypatch.setattr(workers, "_BATCHES_AHEAD", 1)
    explainer, rows, statuses = heart
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        assert_valid(*heart, explainer.explain_table(rows, dask=client))

        victim, found = next(iter(client.run(os.getpid).values())), []
        run = Run(explainer._context, ExplainOptions(), None, dask=cluster.scheduler_address)
        for row in explain_rows(run, rows):
            if row.number == 0:
                os.kill(victim, signal.SIGKILL)
            found.append((row.number, row.outcome.status))
        assert found == list(enumerate(statuses))
