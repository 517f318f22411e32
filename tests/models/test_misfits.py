"""Caveats where a file or the data gives a sign that the model is not the one that its user has."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import obx
from tests import workloads
from tests.cli.running import run

RNG = np.random.default_rng(0)
PEOPLE = pd.DataFrame(
    {
        "age": RNG.integers(18, 80, 400),
        "balance": RNG.normal(500, 2000, 400),
        "owner": RNG.integers(0, 2, 400),
    }
)
LABELS = (PEOPLE.age + PEOPLE.balance / 100 + RNG.normal(0, 15, 400) > 55).astype(int)
SPEC_TEXT = "attribute age: integer\nattribute balance: real\nattribute owner: integer"
SPEC = obx.parse_spec(SPEC_TEXT)


def caveats(model, data=PEOPLE, spec=None, **options):
    result = obx.Explainer(model, spec, data, **options).reasons(data.iloc[0], timeout=1)
    return " ".join(caveat.message for caveat in result.caveats)


@pytest.mark.parametrize("model", [RandomForestClassifier(9, random_state=0), LogisticRegression()])
def test_a_scaler_outside_the_model(model, tmp_path):
    whole = make_pipeline(StandardScaler().set_output(transform="pandas"), model).fit(
        PEOPLE, LABELS
    )
    assert caveats(whole) == ""
    assert "wrong units" in caveats(whole[-1])

    PEOPLE.to_csv(tmp_path / "t.csv", index=False)
    assert "units" in str(obx.check(SPEC, whole[-1], tmp_path / "t.csv"))
    assert "units" in str(obx.Explainer(whole[-1], SPEC).summary(PEOPLE[:30]))


def test_scaled_data_for_a_model_of_the_raw_units():
    model = RandomForestClassifier(9, random_state=0).fit(PEOPLE, LABELS)
    assert "thresholds for age, balance" in caveats(model, (PEOPLE - PEOPLE.mean()) / PEOPLE.std())


@pytest.mark.parametrize("rows", [3, 15, 60])
@pytest.mark.parametrize("kind", ["tree", "forest", "xgboost"])
def test_a_few_real_rows_raise_no_alarm(kind, rows):
    data = workloads.table("credit")[0][:rows]
    assert "units" not in caveats(workloads.model("credit", kind), data, workloads.spec("credit"))


def test_an_early_stop_in_a_boosters_file(tmp_path):
    model = xgboost.XGBClassifier(n_estimators=50, early_stopping_rounds=5)
    model.fit(PEOPLE[:200], LABELS[:200], eval_set=[(PEOPLE[200:], LABELS[200:])], verbose=False)
    booster, best = model.get_booster(), model.best_iteration + 1
    booster.save_model(tmp_path / "booster.json")
    for proofs in True, False:
        assert f"early stop after {best} of" in caveats(tmp_path / "booster.json", proofs=proofs)

    booster[:best].save_model(tmp_path / "cut.json")
    model.save_model(tmp_path / "classifier.json")
    assert caveats(tmp_path / "cut.json") == caveats(tmp_path / "classifier.json") == ""


def with_code(code):
    return PEOPLE.assign(age=PEOPLE.age.where(np.arange(400) % 5 > 0, code))


@pytest.mark.parametrize("method", ["hist", "exact"])
@pytest.mark.parametrize("code", [-999, -1, 0, 999])
def test_a_file_that_has_lost_its_code_for_a_gap(code, method, tmp_path):
    data, path = with_code(code), tmp_path / "m.json"
    model = xgboost.XGBClassifier(n_estimators=20, missing=code, tree_method=method)
    model.fit(data, LABELS).save_model(path)
    assert "gaps in age, and is given none" in caveats(path, data)
    assert "missing=" in str(obx.Explainer(path, SPEC).explain(data.iloc[0]))
    assert caveats(model, data) == ""


@pytest.mark.parametrize("method", ["hist", "exact"])
@pytest.mark.parametrize("value", [np.nan, -999, 40])
def test_a_file_that_has_lost_nothing(value, method, tmp_path):
    data = with_code(value)
    model = xgboost.XGBClassifier(n_estimators=20, tree_method=method)
    model.fit(data, LABELS).save_model(tmp_path / "m.json")
    assert caveats(tmp_path / "m.json", data) == ""


def test_a_code_in_the_data_that_no_split_sets_apart(tmp_path):
    xgboost.XGBClassifier(n_estimators=2, max_depth=2).fit(PEOPLE, LABELS).save_model(
        tmp_path / "m.json"
    )
    assert "age = -999 in the data looks like a code" in caveats(
        tmp_path / "m.json", with_code(-999)
    )


def test_a_whole_table_carries_the_caveats(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data = with_code(0)
    xgboost.XGBClassifier(n_estimators=5, missing=0).fit(data, LABELS).save_model("m.json")
    with pytest.warns(UserWarning, match="missing="):
        explained = obx.Explainer("m.json", SPEC).explain_table(data[:2])
    assert "missing=" in explained.attrs["caveats"][0]["message"]

    data[:2].to_csv("t.csv")
    Path("s.obx").write_text(SPEC_TEXT)
    assert "missing=" in run(capsys, "explain", "s.obx", "--model", "m.json", "--data", "t.csv").err


def test_a_sharp_linear_model_with_its_scaler_raises_no_alarm():
    model = make_pipeline(StandardScaler(), LogisticRegression()).fit(PEOPLE, LABELS)
    model[-1].coef_ *= 1e4
    assert caveats(model) == ""
