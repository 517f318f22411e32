"""Records and journals of a model that is only measured."""

import json
import pickle
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import obx
from obx.batch.journal import Journal
from obx.records.files import checksum
from tests.cli.running import run

SPEC = """
attribute income: integer 0..100
attribute debt: integer 0..100
attribute home: {own, rent} or missing
income < 40 -> LowIncome
debt > 60 -> HighDebt
"""


def applicants():
    rng = np.random.default_rng(0)
    homes = pd.Series(rng.choice(np.array(["own", "rent", None]), 400), dtype=object)
    # The columns are not in the specification's order.
    rows = pd.DataFrame({"debt": rng.integers(0, 101, 400), "home": homes})
    rows["income"] = rng.integers(0, 101, 400)
    return rows, np.where(rows.debt + 30 * homes.isna() > rows.income, "refused", "granted")


def neighbours(rows, labels):
    encoder = make_column_transformer((OneHotEncoder(), ["home"]), remainder="passthrough")
    return make_pipeline(encoder, KNeighborsClassifier()).fit(rows, labels)


class ByPosition:
    """A model that names neither its columns nor its classes."""

    def predict(self, frame):
        debt, home, income = (frame.iloc[:, column] for column in range(3))
        is_homeless = np.array([cell is None for cell in home])
        return np.where(debt + 30 * is_homeless > income, "refused", "granted")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "s.obx").write_text(SPEC)
    return tmp_path


def record(model, folder):
    """Record the reasons of a row whose class turns on its missing home."""
    rows, _ = applicants()
    (folder / "m.pkl").write_bytes(pickle.dumps(model))
    explainer = obx.Explainer("m.pkl", "s.obx", rows, proofs=False, trust_pickle=True)
    result = explainer.reasons({"income": 70, "debt": 60, "home": None}, limit=1)
    assert result.proved is False
    explainer.record(result, "r.json")


def as_released(folder):
    stored = json.loads((folder / "r.json").read_text())
    del stored["checksum"], stored["layout"], stored["options"]["model"]["proofs"]
    (folder / "r.json").write_text(json.dumps({**stored, "checksum": checksum(stored)}))


@pytest.mark.parametrize("model", [neighbours(*applicants()), ByPosition()])
def test_a_record_is_rechecked_without_its_data(model, folder):
    record(model, folder)
    result = obx.recheck("r.json", trust_pickle=True)
    assert [(claim.kind, claim.holds) for claim in result.claims] == [
        ("prediction", True),
        ("no guarantee", True),
    ]
    assert result.holds and not result.changed and "only measured" in str(result)


def test_a_record_cannot_vouch_for_its_own_pickle(folder):
    record(ByPosition(), folder)
    with pytest.raises(obx.ModelError, match="trust"):
        obx.recheck("r.json")


def test_an_exception_that_is_gone_proves_no_guarantee(folder):
    record(ByPosition(), folder)
    result = obx.recheck("r.json", lambda frame: ["refused"] * len(frame))
    assert [claim.holds for claim in result.claims] == [True, None]
    assert result.holds is None and result.unsettled and result.changed == ("model",)
    assert obx.recheck("r.json", lambda frame: ["granted"] * len(frame)).holds is False


def test_a_released_record_is_rechecked_if_its_model_names_its_columns(folder):
    rows, labels = applicants()
    record(KNeighborsClassifier().fit(rows[["debt", "income"]], labels), folder)
    as_released(folder)
    assert obx.recheck("r.json", trust_pickle=True).holds

    record(ByPosition(), folder)
    as_released(folder)
    with pytest.raises(obx.ModelError, match="order is not recorded"):
        obx.recheck("r.json", trust_pickle=True)


def test_a_run_does_not_resume_under_another_model_or_threshold(folder, capsys, monkeypatch):
    rows, labels = applicants()
    rows[:30].to_csv("rows.csv", index=False)
    for count in 3, 5:
        model = KNeighborsClassifier(count).fit(rows[["debt", "income"]], labels)
        (folder / f"{count}.pkl").write_bytes(pickle.dumps(model))
    asked = ["reasons", "s.obx", "--data", "rows.csv", "--no-proofs", "--trust-pickle"]
    asked += ["--output", "out.csv", "--resume"]
    with monkeypatch.context() as patch:
        patch.setattr(Journal, "append", Mock(side_effect=KeyboardInterrupt))
        run(capsys, *asked, "--model", "3.pkl")
    assert "the model changed" in run(capsys, *asked, "--model", "5.pkl").err
    assert "options changed" in run(capsys, *asked, "--model", "3.pkl", "--threshold", 0.9).err
    assert run(capsys, *asked, "--model", "3.pkl").status == 0
