"""What users hand over that is out of the ordinary: it works, or the message names the cause."""

import pickle
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import obx
from tests.cli.running import run

ROWS = pd.DataFrame({"a": np.arange(60) % 10, "b": np.arange(60) % 7})
LABELS = (ROWS.a + ROWS.b > 7).astype(int)
DATED = ROWS.assign(day=pd.date_range("2021-03-01", periods=60))
SPEC = obx.parse_spec("attribute a: integer\nattribute b: integer")
TREE = DecisionTreeClassifier(random_state=0).fit(ROWS, LABELS)


def test_a_lazy_frame():
    lazy = pl.from_pandas(ROWS).lazy()
    for call in (
        lambda: obx.Explainer(TREE, data=lazy),
        lambda: obx.Explainer(TREE, SPEC, lazy),
        lambda: obx.Explainer(TREE, SPEC).explain_table(lazy),
    ):
        with pytest.raises(obx.DataError, match=r"LazyFrame .*collect\(\)"):
            call()


@pytest.mark.parametrize(
    "member",
    [LinearRegression(), RandomForestRegressor(4), GradientBoostingRegressor(n_estimators=9)],
)
def test_one_against_the_rest_of_a_regressor(member):
    model = OneVsRestClassifier(member).fit(ROWS, LABELS.map({0: "no", 1: "yes"}))
    explained = obx.Explainer(model, SPEC).explain_table(ROWS)
    assert list(explained.prediction) == list(model.predict(ROWS))


@pytest.mark.parametrize("spec", [None, SPEC])
def test_a_measured_model_that_drops_its_dates(spec):
    numbers = make_column_transformer(("passthrough", ["a", "b"]))
    model = make_pipeline(numbers, LogisticRegression()).fit(DATED, LABELS)
    result = obx.Explainer(model, spec, DATED, proofs=False).reasons(DATED.iloc[9])
    assert result.prediction == 1 and result.caveats[-1].message.endswith("not given them: day")


def test_a_measured_model_that_reads_its_dates():
    with pytest.raises(obx.ModelError, match="without the column day, which holds a date"):
        obx.Explainer(lambda rows: rows.day.dt.month > 3, data=DATED, proofs=False)


@pytest.mark.parametrize("spec", [None, "attribute a: integer\nattribute town: {ayr, ely}"])
def test_a_measured_model_of_dummies(spec):
    rows = pd.DataFrame({"a": ROWS.a, "town": np.where(ROWS.b > 3, "ayr", "ely")})
    model = SVC().fit(dummies := pd.get_dummies(rows), LABELS)
    explainer = obx.Explainer(model, spec and obx.parse_spec(spec), rows, proofs=False)
    assert list(explainer.reasons_table(rows).prediction) == list(model.predict(dummies))


class Forgiving:
    feature_names_in_ = ("a", "b")

    def predict(self, rows):
        return (rows.a + rows.get("b", 0) > 7).to_numpy()


def test_a_measured_model_that_quietly_does_without_a_column():
    with pytest.raises(obx.ModelError, match="reads b, which is no attribute"):
        obx.Explainer(Forgiving(), obx.parse_spec("attribute a: integer"), ROWS, proofs=False)


@pytest.mark.parametrize("cell", [np.datetime64("2021-03-01", "ns"), np.timedelta64(5, "ns")])
def test_a_numpy_time_is_no_integer(cell):
    with pytest.raises(obx.DataError, match="outside its domain"):
        obx.Explainer(TREE, SPEC).explain({"a": cell, "b": 1})


def unchanged(rows):
    return rows


@pytest.mark.parametrize(
    ("module", "message"),
    [("__main__", "needs unchanged, from the script"), ("own_features", "the module own_features")],
)
def test_a_pickle_that_needs_its_users_function(module, message, tmp_path, monkeypatch):
    with monkeypatch.context() as saving:
        saving.setitem(sys.modules, module, sys.modules[__name__])
        saving.setattr(unchanged, "__module__", module)
        (tmp_path / "m.pkl").write_bytes(pickle.dumps(FunctionTransformer(unchanged)))
    with pytest.raises(obx.ModelError, match=message):
        obx.Explainer(tmp_path / "m.pkl", SPEC, trust_pickle=True)


def test_a_new_model_that_reads_one_more_column():
    wider = ROWS.assign(c=ROWS.a % 2)
    new = obx.Explainer(model := DecisionTreeClassifier().fit(wider, wider.c), data=wider)
    old = obx.Explainer(TREE, data=wider)
    with pytest.raises(obx.ModelError, match=r"(?s)the new model: .* attribute c.*one specif"):
        old.compare(model)
    with pytest.raises(obx.ModelError, match="differ in c; give both models one specification"):
        old.compare(new)
    assert obx.Explainer(TREE, new.spec).compare(model).can_differ


@pytest.mark.parametrize("cell", ["$1,200", "1.200 €", "12%", "($5)"])
def test_a_cell_with_a_sign_of_money_or_percent(cell):
    with pytest.raises(obx.DataError, match="write the plain number"):
        obx.Explainer(TREE, SPEC).explain({"a": cell, "b": 1})
    with pytest.raises(obx.ModelError, match="write the plain number"):
        obx.Explainer(TREE, data=ROWS.assign(a=cell))


def test_check_takes_a_threshold(capsys, tmp_path):
    (tmp_path / "s.obx").write_text("attribute a: integer\nattribute b: integer")
    (tmp_path / "m.pkl").write_bytes(pickle.dumps(TREE))
    check = "check", tmp_path / "s.obx", "--model", tmp_path / "m.pkl", "--trust-pickle"
    assert run(capsys, *check, "--threshold", 0.3).status == 0
    assert "from 0 to 1, not 30" in run(capsys, *check, "--threshold", 30).out


def test_init_takes_counts_that_were_saved_as_floats_for_integers(capsys, tmp_path):
    table = pd.DataFrame({"children": [3, None, 0], "rate": [3, 2.5, 1], "vast": [1e300, 1, 2]})
    table.to_csv(tmp_path / "t.csv", index=False)
    drafted = run(capsys, "init", "--data", tmp_path / "t.csv").out
    assert "children: integer or missing" in drafted
    assert "rate: real" in drafted and "vast: real" in drafted
