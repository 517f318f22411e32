"""A row's reasons depend on the reference's content, and on nothing around it."""

import json
import pickle
import sys
from functools import cache
from pathlib import Path

import pandas as pd
import pytest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import obx
from obx.base.deadline import OutOfTime
from obx.reasons.by_rule.proofs import ShortProofs
from tests import workloads
from tests.cli.running import run
from tests.reasons.loans import BAD_ROW, SPEC, loans

METHODS = "rule", "effect"
ROWS, LABELS = workloads.table("heart")


@cache
def model_of(kind):
    if kind != "linear":
        return workloads.model("heart", kind)
    return make_pipeline(
        workloads._encoder(), SimpleImputer(), LogisticRegression(max_iter=2000)
    ).fit(ROWS, LABELS)


def explainer_of(kind, data=ROWS):
    return obx.Explainer(model_of(kind), workloads.spec("heart"), data)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("kind", ["tree", "forest", "xgboost", "linear"])
def test_neither_order_nor_batch_nor_time_limit_has_a_say(kind, method):
    asked = ROWS[:8]
    first, shuffled = explainer_of(kind), explainer_of(kind, ROWS.sample(frac=1, random_state=1))
    alone = [first.reasons(row, method=method, timeout=None) for _, row in asked.iterrows()]
    turned = [shuffled.reasons(row, method=method, timeout=99) for _, row in asked[::-1].iterrows()]
    assert [own.to_dict() for own in alone] == [own.to_dict() for own in reversed(turned)]

    table = pickle.loads(pickle.dumps(shuffled)).reasons_table(ROWS[:14][::-1], method=method)
    assert table["query"][asked.index].tolist() == [own.query for own in alone]
    assert table.precision[asked.index].fillna(0).tolist() == [
        own.precision.estimate if own.precision else 0 for own in alone
    ]


@pytest.mark.parametrize("method", METHODS)
def test_workers_give_the_reasons_of_one_process(method):
    explainer = explainer_of("xgboost")
    one, two = (explainer.reasons_table(ROWS[:30], n_jobs, method=method) for n_jobs in (1, 2))
    pd.testing.assert_frame_equal(one, two)


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "s.obx").write_text(SPEC)
    (tmp_path / "m.rule").write_text("late >= 2 and years <= 4 or debt > income and home = rent")
    loans().to_csv("training.csv", index=False)
    pd.concat([pd.DataFrame([BAD_ROW]), loans(1100, seed=3)]).to_csv("today.csv", index=False)
    return "reasons", "s.obx", "--model", "m.rule"


@pytest.mark.parametrize("method", METHODS)
def test_the_reference_is_counted_on_and_the_data_is_explained(files, capsys, method):
    options = "--data", "today.csv", "--reference", "training.csv", "--method", method
    lines = run(capsys, *files, *options, "--format", "json").records
    (alone,) = run(capsys, *files, *options, "--row", 0, "--format", "json").records
    expected = obx.Explainer("m.rule", "s.obx", "training.csv").reasons(BAD_ROW, method=method)
    assert len(lines) == 1101 and lines[0] == {"row": 0, **alone}
    assert alone == expected.to_dict()


def test_a_run_does_not_resume_with_another_reference_or_overwrite_its_own(files, capsys):
    def write(reference, output, *more):
        options = "--data", "today.csv", "--method", "effect", "--reference", reference
        return run(capsys, *files, *options, "--output", output, *more)

    assert "is the reference itself" in write("training.csv", "training.csv").err
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("obx.batch.journal.Journal.append", lambda *_: sys.exit(143))
        assert write("training.csv", "out.csv").status == 143
    assert "the reference changed" in write("today.csv", "out.csv", "--resume").err
    assert write("training.csv", "out.csv", "--resume").status == 0


def test_a_search_that_is_cut_short_says_so_everywhere(files, capsys, monkeypatch):
    explainer = obx.Explainer("m.rule", "s.obx", "training.csv")
    assert explainer.reasons(BAD_ROW).unsettled is None

    def too_slow(*_):
        raise OutOfTime("the time limit passed")

    monkeypatch.setattr(ShortProofs, "find", too_slow)
    result = explainer.reasons(BAD_ROW)
    assert "time limit" in result.unsettled and "may not be the row's usual" in str(result)
    assert explainer.reasons_table(pd.DataFrame([BAD_ROW])).unsettled[0] == result.unsettled
    ran = run(capsys, *files, "--data", "today.csv", "--row", 0, "--record", "r.json")
    kinds = [claim["kind"] for claim in json.loads(Path("r.json").read_text())["claims"]]
    assert ran.status == 3 and "reasons" not in kinds


def test_with_no_time_the_reasons_are_the_usual_ones_or_unsettled(files):
    for method in METHODS:
        explainer = obx.Explainer("m.rule", "s.obx", "training.csv")
        hurried = explainer.reasons(BAD_ROW, method=method, timeout=0)
        assert hurried.unsettled and "usual" not in str(explainer.reasons(BAD_ROW, method=method))
    again = explainer.reasons(BAD_ROW, method="effect", timeout=0)
    assert again.to_dict() == explainer.reasons(BAD_ROW, method="effect").to_dict()


def test_a_full_proof_that_is_cut_short_says_so(files):
    explainer = obx.Explainer("m.rule", "s.obx", "training.csv")
    explainer.reasons(BAD_ROW, method="effect")
    result = explainer.reasons(BAD_ROW, method="effect", prove=True, timeout=0)
    assert result.proof is None and "full proof" in result.unsettled
    assert "time limit" in str(result)
