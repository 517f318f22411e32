"""Calibrated means, CatBoost's joint statistics, a scorecard's points and MLflow's folders."""

import json
import pickle
import random
from itertools import product

import joblib
import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn import ensemble, model_selection
from sklearn.calibration import CalibratedClassifierCV
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import obx
from obx.models.importers import catboost_trees
from tests.cli.running import run
from tests.models.families import lightgbm, xgboost

pytestmark = pytest.mark.filterwarnings("ignore")

RANDOM = np.random.default_rng(0)
SIZES = {"a": 9, "b": 7, "c": 5}
GRID = pd.DataFrame(product(*map(range, SIZES.values())), columns=list(SIZES))
SPEC = obx.parse_spec(
    "\n".join(f"attribute {n}: integer 0..{size - 1}" for n, size in SIZES.items())
)
ROWS = GRID.sample(500, replace=True, random_state=0)
LABELS = (ROWS.a + 1.5 * ROWS.b - ROWS.c + RANDOM.normal(0, 2.5, 500) > 6).astype(int)


def check_boxes(explainer, predicted, count=40):
    """A box is proved just when the library gives all of it one class."""
    rng, verdicts = random.Random(0), []
    for _ in range(count):
        ends = {
            n: sorted([low := rng.randrange(size), low + rng.randrange(4)])
            for n, size in SIZES.items()
        }
        inside = np.all([GRID[name].between(*ends[name]) for name in SIZES], axis=0)
        query = " and ".join(f"[{low} <= {name} <= {high}]" for name, (low, high) in ends.items())
        verdicts.append(explainer.verify({name: ends[name][0] for name in SIZES}, query).holds)
        assert verdicts[-1] in (len(set(predicted[inside])) == 1, None)
    assert verdicts.count(None) <= count // 20 and {True, False} <= set(verdicts)


MEMBERS = {
    "default": lambda: None,
    "logistic": lambda: make_pipeline(StandardScaler(), LogisticRegression()),
    "tree": lambda: DecisionTreeClassifier(max_depth=4, random_state=0),
    "forest": lambda: ensemble.RandomForestClassifier(6, max_depth=4, random_state=0),
    "boosted": lambda: ensemble.GradientBoostingClassifier(n_estimators=15, random_state=0),
    "adaboost": lambda: ensemble.AdaBoostClassifier(n_estimators=15, random_state=0),
    "xgboost": xgboost,
    "lightgbm": lightgbm,
}


@pytest.mark.parametrize("method", ["sigmoid", "isotonic"])
@pytest.mark.parametrize("kind", MEMBERS)
def test_a_mean_of_calibrated_models_is_proved(kind, method):
    if kind == "adaboost" and hasattr(ensemble.AdaBoostClassifier(), "algorithm"):
        pytest.skip("an old scikit-learn boosts by SAMME.R")
    model = CalibratedClassifierCV(MEMBERS[kind](), method=method).fit(ROWS, LABELS)
    check_boxes(obx.Explainer(model, SPEC), model.predict(GRID))
    shares = model.predict_proba(GRID)[:, 1]
    check_boxes(
        pickle.loads(pickle.dumps(obx.Explainer(model, SPEC, threshold=0.23))), shares >= 0.23, 20
    )


def test_a_calibrated_mean_under_a_threshold_on_the_first_class():
    mean = CalibratedClassifierCV(MEMBERS["boosted"]())
    if not hasattr(model_selection, "FixedThresholdClassifier"):
        pytest.skip("an old scikit-learn has no FixedThresholdClassifier")
    model = model_selection.FixedThresholdClassifier(mean, threshold=0.7, pos_label=0).fit(
        ROWS, LABELS
    )
    check_boxes(obx.Explainer(model, SPEC), model.predict(GRID))


def test_a_calibrated_mean_is_monotone_if_its_members_are():
    member = ensemble.HistGradientBoostingClassifier(max_iter=10, monotonic_cst={"a": 1})
    explainer = obx.Explainer(CalibratedClassifierCV(member).fit(ROWS, LABELS), SPEC, ROWS)
    assert explainer.monotone("a").holds and explainer.monotone("c").holds is False
    assert explainer.sensitivity("c").can_change
    assert explainer.reasons(ROWS.iloc[0], method="effect").score > 0.5


def test_what_is_still_refused_gives_the_line_for_measured_answers():
    three = CalibratedClassifierCV(MEMBERS["tree"]()).fit(ROWS, LABELS + (ROWS.a > 6))
    two = CalibratedClassifierCV(MEMBERS["tree"]()).fit(ROWS, LABELS)
    for model, options in (three, {}), (two, {"cuts": [0.3, 0.6]}):
        with pytest.raises(obx.UnsupportedModelError, match=r"data=table, proofs=False\)"):
            obx.Explainer(model, SPEC, **options)
        assert (
            obx.Explainer(model, SPEC, ROWS, proofs=False, **options).why_not(ROWS.iloc[0]).changes
        )


def catboost(labels=LABELS, **options):
    maker = pytest.importorskip("catboost").CatBoostClassifier
    quiet = {"verbose": 0, "thread_count": 1, "allow_writing_files": False}
    return maker(**{"iterations": 250, "depth": 4, **quiet, **options}).fit(ROWS, labels)


def has_joint_statistics(model, tmp_path):
    model.save_model(str(tmp_path / "m.json"), format="json")
    statistics = json.loads((tmp_path / "m.json").read_text())["features_info"]["ctrs"]
    return any(len(own["elements"]) > 1 for own in statistics)


@pytest.mark.parametrize("one_hot", [2, 5])
@pytest.mark.parametrize("classes", [2, 3])
def test_catboost_with_statistics_of_several_attributes(classes, one_hot, tmp_path):
    labels = LABELS + (ROWS.a % 3 == ROWS.c) if classes == 3 else LABELS
    model = catboost(labels, cat_features=["b", "c"], one_hot_max_size=one_hot)
    assert has_joint_statistics(model, tmp_path)
    explainer, predicted = obx.Explainer(model, SPEC, GRID), model.predict(GRID).ravel()
    assert explainer.explain_table(GRID[::9]).prediction.tolist() == predicted[::9].tolist()
    form = explainer._context.model.form
    raw = model.predict(GRID, prediction_type="RawFormulaVal")
    copied = form.scores[form.leaves(explainer._context.population)].sum(axis=1)
    assert np.allclose(copied[:, 1] if classes == 2 else copied, raw)
    check_boxes(explainer, predicted, 20)


def test_catboost_past_the_limit_gives_the_line_for_measured_answers(monkeypatch):
    monkeypatch.setattr(catboost_trees, "MAX_CATBOOST_NODES", 100)
    with pytest.raises(obx.UnsupportedModelError, match=r"max_ctr_complexity=1.*proofs=False"):
        obx.Explainer(catboost(cat_features=["b", "c"]), SPEC)


def test_catboost_keeps_its_stored_threshold(tmp_path):
    model = catboost(iterations=20)
    usual = model.predict(GRID)
    model.set_probability_threshold(0.8)
    model.save_model(str(tmp_path / "m.cbm"))
    assert (model.predict(GRID) != usual).any()
    for given in model, tmp_path / "m.cbm":
        check_boxes(obx.Explainer(given, SPEC), model.predict(GRID))
    check_boxes(obx.Explainer(model, SPEC, threshold=0.5), usual)
    assert obx.Explainer(model, SPEC).why_not(GRID.iloc[0], margin=0.05).score["to"] <= 0.15


def scorecard(**options):
    optbinning = pytest.importorskip("optbinning")
    binning = optbinning.BinningProcess(list(SIZES), special_codes={"unknown": [2]})
    scale = {"pdo": 20, "odds": 1, "scorecard_points": 600}
    card = optbinning.Scorecard(binning, LogisticRegression(), "pdo_odds", scale, **options)
    return card.fit(ROWS, LABELS, metric_special="empirical")


@pytest.mark.parametrize("options", [{}, {"rounding": True}, {"intercept_based": True}], ids=str)
def test_a_scorecard_is_cut_in_points(options):
    card = scorecard(**options)
    points = card.score(GRID)
    # Some instances have just so many.
    cut = float(np.sort(points)[len(points) // 2])
    explainer = obx.Explainer(card, SPEC, ROWS, cuts=[cut], classes=["refuse", "accept"])
    check_boxes(explainer, points >= cut)
    check_boxes(obx.Explainer(card, SPEC, cuts=[580, 620]), np.digitize(points, [580, 620]))
    row = GRID.iloc[int(points.argmin())]
    for own in explainer, obx.Explainer(card, SPEC, ROWS, threshold=cut, proofs=False):
        plan = own.why_not(row, margin=5)
        assert own.reasons(row).score == plan.score["from"] == points.min()
        assert plan.score["to"] >= cut + 5


def test_a_draft_takes_a_scorecards_codes(tmp_path, capsys):
    joblib.dump(scorecard(), tmp_path / "m.pkl")
    ROWS.to_csv(tmp_path / "t.csv", index=False)
    files = ["--data", tmp_path / "t.csv", "--model", tmp_path / "m.pkl", "--trust-pickle"]
    assert 'attribute a: integer special {2 "unknown"}' in run(capsys, "init", *files).out


def mlflow_folder(folder, flavour, key, file, signature=None):
    folder.mkdir(exist_ok=True)
    text = f"flavors:\n  python_function:\n    loader_module: x\n  {flavour}:\n    {key}: {file}\n"
    if signature:
        inputs = json.dumps([{"type": "long", "name": name} for name in signature])
        text += f"signature:\n  inputs: '{inputs}'\n"
    (folder / "MLmodel").write_text(text)
    return folder


def test_an_mlflow_folder_is_read_under_the_same_trust(tmp_path):
    model = MEMBERS["tree"]().fit(ROWS, LABELS)
    folder = mlflow_folder(tmp_path / "m", "sklearn", "pickled_model", "model.pkl")
    joblib.dump(model, folder / "model.pkl")
    with pytest.raises(obx.ModelError, match="--trust-pickle"):
        obx.Explainer(folder, SPEC)
    check_boxes(obx.Explainer(folder, SPEC, trust_pickle=True), model.predict(GRID))

    booster = xgboost().fit(ROWS, LABELS)
    booster.save_model(mlflow_folder(folder, "xgboost", "data", "model.json") / "model.json")
    check_boxes(obx.Explainer(folder / "MLmodel", SPEC), booster.predict(GRID))


def test_a_signature_orders_the_columns_and_a_record_finds_the_folder(tmp_path):
    order = ["c", "a", "b"]
    model = MEMBERS["tree"]().fit(ROWS[order].to_numpy(), LABELS)
    folder = mlflow_folder(tmp_path / "m", "sklearn", "pickled_model", "model.skops", order)
    skops.io.dump(model, folder / "model.skops")
    (tmp_path / "s.obx").write_text("\n".join(f"attribute {name}: integer 0..9" for name in SIZES))
    explainer = obx.Explainer(folder, tmp_path / "s.obx")
    check_boxes(obx.Explainer(folder, SPEC), model.predict(GRID[order].to_numpy()))
    explainer.record(explainer.explain(ROWS.iloc[0]), tmp_path / "r.json")
    checked = obx.recheck(tmp_path / "r.json")
    assert checked.holds and not checked.changed


@pytest.mark.parametrize(
    ("description", "message"),
    [
        (None, "it has no MLmodel"),
        ("flavors: [", "cannot read"),
        ("just text", "no flavors"),
        ("flavors: !!python/object/apply:os.getcwd []", "cannot read"),
        ("flavors:\n  python_function: {python_model: m.pkl}", "mlflow.pyfunc.load_model"),
        ("flavors:\n  sklearn: {pickled_model: ../m.pkl}", "outside its folder"),
        ("flavors:\n  sklearn: {pickled_model: gone.pkl}", "cannot read"),
    ],
)
def test_a_wrong_folder_is_named(description, message, tmp_path):
    if description:
        (tmp_path / "MLmodel").write_text(description)
    with pytest.raises(obx.ObxError, match=message):
        obx.Explainer(tmp_path, SPEC)


@pytest.mark.parametrize("seed", range(4))
def test_a_calibrated_linear_mean_takes_open_ranges(seed):
    rows = ROWS + np.random.default_rng(seed).normal(0, 1, ROWS.shape)
    model = CalibratedClassifierCV().fit(rows / 50, LABELS)
    assert obx.Explainer(model, data=rows / 50).verify(rows.iloc[0] / 50, "[a > -9]").holds is False


@pytest.mark.parametrize("is_mean", [True, False])
def test_temperature_scaling_keeps_the_labels(is_mean):
    if "temperature" not in CalibratedClassifierCV.__doc__:
        pytest.skip("an old scikit-learn has no temperature scaling")
    model = CalibratedClassifierCV(MEMBERS["logistic"](), method="temperature", ensemble=is_mean)
    model.fit(ROWS, LABELS.map({0: "1", 1: "2"}))
    for options in {}, {"threshold": 0.5}:
        assert obx.Explainer(model, SPEC, **options).classes == ("1", "2")
    check_boxes(obx.Explainer(model, SPEC), model.predict(GRID))


def test_a_scorecards_undeclared_code_is_a_caveat():
    (caveat,) = obx.Explainer(scorecard(), SPEC).monotone("a").caveats
    assert "sets apart a = 2, b = 2, c = 2" in caveat.message
