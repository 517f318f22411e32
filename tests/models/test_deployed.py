"""Calibration, bands, committees, additive models, and steps that look up or bend a column."""

import numpy as np
import pandas as pd
import pytest
import sklearn.ensemble as ensemble
import sklearn.linear_model as linear
import sklearn.preprocessing as preprocessing
import skops.io
from lightgbm import LGBMRegressor
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from xgboost import XGBRegressor

import obx
from obx.base.errors import UnsupportedModelError
from obx.space.attributes import Attribute
from obx.space.space import Space
from tests.models.checks import check_copy
from tests.models.families import lightgbm, xgboost

pytestmark = pytest.mark.filterwarnings("ignore")

RANDOM = np.random.default_rng(0)
ROWS = pd.DataFrame(
    {
        "a": RANDOM.integers(0, 12, 400),
        "b": RANDOM.integers(0, 9, 400),
        "x": RANDOM.gamma(2, 50, 400).round(1),
        "kind": RANDOM.choice([*"pqrs"], 400),
    }
)
PRICE = ROWS.a * 9 + ROWS.b * 5 + ROWS.x / 4 + 30 * (ROWS.kind == "q") + RANDOM.gamma(4, 9, 400)
TWO, THREE = (PRICE > 140).astype(int), pd.Series(np.digitize(PRICE, [110, 160]))
NUMBERS, SMALL = ROWS[["a", "b", "x"]], ROWS[["a", "b"]]
GRID = pd.DataFrame(np.indices((12, 9)).reshape(2, -1).T, columns=["a", "b"])
SPEC = obx.Spec("grid", Space((Attribute.integer("a", 0, 11), Attribute.integer("b", 0, 8))))


def tree():
    return DecisionTreeClassifier(max_depth=3, random_state=0)


def forest():
    return ensemble.RandomForestClassifier(6, max_depth=4, random_state=0)


def catboost(kind="Classifier", **options):
    maker = getattr(pytest.importorskip("catboost"), f"CatBoost{kind}")
    return maker(12, depth=3, verbose=0, thread_count=1, allow_writing_files=False, **options)


def machine(kind="Classifier", **options):
    maker = getattr(pytest.importorskip("interpret.glassbox"), f"ExplainableBoosting{kind}")
    small = {"max_bins": 16, "max_interaction_bins": 6, "outer_bags": 1, "max_rounds": 40}
    return maker(**{"interactions": 2, **options}, **small, n_jobs=1, smoothing_rounds=5)


def check_proofs(model, predict=None, **options):
    """On a small grid, every box is proved just when the library gives all of it one class."""
    explainer = obx.Explainer(model, SPEC, **options)
    predicted = np.asarray((predict or model.predict)(GRID)).ravel()
    assert len(set(predicted)) > 1
    for a, b in RANDOM.integers((12, 9), size=(14, 2)).tolist():
        inside = predicted[GRID.a.between(a, a + 2) & GRID.b.between(b, b + 2)]
        query = f"[a >= {a}] and [a <= {a + 2}] and [b >= {b}] and [b <= {b + 2}]"
        assert explainer.verify({"a": a, "b": b}, query).holds == (len(set(inside)) == 1)


def banded(response, cuts):
    return lambda frame: np.sum([response(frame) >= cut for cut in cuts], axis=0)


CLASSIFIERS = {
    "adaboost": lambda: ensemble.AdaBoostClassifier(tree(), n_estimators=8, random_state=0),
    "bagging": lambda: ensemble.BaggingClassifier(tree(), 6, max_features=0.9, random_state=0),
    "soft": lambda: ensemble.VotingClassifier(
        [("t", tree()), ("f", forest())], voting="soft", weights=[1, 2.3]
    ),
    "hard": lambda: ensemble.VotingClassifier(
        [(str(d), tree().set_params(max_depth=d)) for d in (1, 2, 3, 5)]
    ),
    "lda": LinearDiscriminantAnalysis,
    "rest": lambda: OneVsRestClassifier(linear.LogisticRegression()),
    "catboost": catboost,
    "machine": machine,
    "balanced": lambda: pytest.importorskip("imblearn.ensemble").BalancedRandomForestClassifier(5),
}


@pytest.mark.parametrize("labels", [TWO, THREE], ids=["two", "three"])
@pytest.mark.parametrize("name", CLASSIFIERS)
def test_classifiers(name, labels):
    if getattr(CLASSIFIERS[name](), "algorithm", "") == "SAMME.R":
        pytest.skip("this scikit-learn boosts probabilities")
    model = CLASSIFIERS[name]().fit(NUMBERS, labels)
    check_copy(model, NUMBERS, predict=lambda frame: model.predict(frame).ravel())
    check_proofs(CLASSIFIERS[name]().fit(SMALL, labels))


@pytest.mark.parametrize(
    "make", [lambda: SVC(kernel="linear"), lambda: OneVsRestClassifier(forest())]
)
def test_classifiers_of_two_classes_only(make):
    check_proofs(make().fit(SMALL, TWO.map({0: "low", 1: "top"})))
    with pytest.raises(UnsupportedModelError, match="two classes"):
        obx.Explainer(make().fit(SMALL, THREE), SPEC)


SCORED = {
    "tree": tree,
    "forest": forest,
    "xgboost": xgboost,
    "lightgbm": lightgbm,
    "logistic": linear.LogisticRegression,
    **{name: CLASSIFIERS[name] for name in ("adaboost", "soft", "catboost", "machine")},
}


@pytest.mark.parametrize("method", ["sigmoid", "isotonic", "temperature"])
@pytest.mark.parametrize("name", SCORED)
def test_calibration(name, method):
    frozen = pytest.importorskip("sklearn.frozen").FrozenEstimator
    inner = frozen(SCORED[name]().fit(SMALL[:200], TWO[:200]))
    model = CalibratedClassifierCV(inner, method=method).fit(SMALL[200:], TWO[200:].to_numpy())
    check_copy(model, SMALL)
    check_proofs(model)
    cuts = [0.33, 0.61]
    predict = banded(lambda frame: model.predict_proba(frame)[:, 1], cuts)
    check_copy(model, SMALL, predict=predict, cuts=cuts, classes=[0, 1, 2])
    check_proofs(model, predict, cuts=cuts)


def test_a_falling_calibrator_is_refused():
    inner = pytest.importorskip("sklearn.frozen").FrozenEstimator(tree().fit(SMALL, TWO))
    with pytest.raises(UnsupportedModelError, match="does not rise"):
        obx.Explainer(CalibratedClassifierCV(inner).fit(SMALL, 1 - TWO), SPEC)


def test_a_calibrated_pipeline_loads_from_a_file(tmp_path):
    inner = make_pipeline(preprocessing.StandardScaler(), forest())
    model = CalibratedClassifierCV(inner, ensemble=False, method="isotonic").fit(SMALL, TWO)
    skops.io.dump(model, tmp_path / "m.skops")
    check_proofs(tmp_path / "m.skops", model.predict)
    mean = CalibratedClassifierCV(inner).fit(SMALL, TWO)
    skops.io.dump(mean, tmp_path / "mean.skops")
    check_proofs(tmp_path / "mean.skops", mean.predict)


REGRESSORS = {
    "tree": lambda: DecisionTreeRegressor(max_depth=4),
    "forest": lambda: ensemble.RandomForestRegressor(5, max_depth=4, random_state=0),
    "bagging": lambda: ensemble.BaggingRegressor(n_estimators=3, random_state=0),
    "boosting": lambda: ensemble.GradientBoostingRegressor(n_estimators=20),
    "histogram": lambda: ensemble.HistGradientBoostingRegressor(loss="poisson", max_iter=20),
    "xgboost": lambda: XGBRegressor(n_estimators=10, max_depth=3),
    "xgboost gamma": lambda: XGBRegressor(n_estimators=30, max_depth=2, objective="reg:gamma"),
    "lightgbm": lambda: LGBMRegressor(n_estimators=20, verbose=-1),
    "lightgbm tweedie": lambda: LGBMRegressor(n_estimators=20, objective="tweedie", verbose=-1),
    "linear": linear.LinearRegression,
    "poisson": linear.PoissonRegressor,
    "svr": lambda: SVR(kernel="linear"),
    "catboost": lambda: catboost("Regressor"),
    "machine": lambda: machine("Regressor"),
    "machine log": lambda: machine("Regressor", objective="gamma_deviance"),
}


@pytest.mark.parametrize("name", REGRESSORS)
def test_bands_of_a_regressor(name):
    model = REGRESSORS[name]().fit(SMALL, PRICE)
    # Values that are predicted, so that a value at a cut is seen to be in the upper band.
    cuts = np.quantile(model.predict(GRID), [0.3, 0.7], method="lower").tolist()
    cuts = np.add(cuts, 1e-3).tolist() if hasattr(model, "coef_") else cuts
    check_copy(model, SMALL, predict=banded(model.predict, cuts), cuts=cuts, classes=[0, 1, 2])
    check_proofs(model, banded(model.predict, cuts), cuts=cuts)
    check_proofs(model, banded(model.predict, cuts[:1]), cuts=cuts[:1])
    with pytest.raises(UnsupportedModelError, match="cuts="):
        obx.Explainer(model, SPEC)


def test_every_question_works_on_bands(tmp_path):
    XGBRegressor(n_estimators=10).fit(NUMBERS, PRICE).save_model(tmp_path / "m.json")
    explainer = obx.Explainer(tmp_path / "m.json", data=NUMBERS, cuts=[110, 160])
    assert explainer.classes == ("below 110", "110 to 160", "160 or more")
    row = {"a": 6, "b": 4, "x": 100.0}
    assert explainer.explain(row).prediction == explainer.reasons(row).prediction == "110 to 160"
    assert explainer.why_not(row, "160 or more").changes
    assert explainer.sensitivity("a").can_change


@pytest.mark.parametrize("kind", ["cbm", "json"])
def test_catboost_with_categories_and_gaps(kind, tmp_path):
    rows = ROWS.assign(x=ROWS.x.where(ROWS.x > 30))
    options = {"cat_features": ["b", "kind"], "one_hot_max_size": 4}
    model = catboost(max_ctr_complexity=1, **options).fit(rows, TWO)
    check_copy(model, rows, predict=lambda frame: model.predict(frame.astype({"b": int})))
    model.save_model(str(tmp_path / "m"), kind)
    table = obx.Explainer(tmp_path / "m", data=rows).explain_table(rows[:10])
    assert table.prediction.tolist() == model.predict(rows[:10]).tolist()


def test_a_boosting_machine_with_categories_and_gaps():
    rows = ROWS.assign(x=ROWS.x.where(ROWS.x > 30), b=ROWS.b // 5)
    model = machine(interactions=[(0, 3), (1, 2)]).fit(rows, TWO)
    space = Space(
        (
            Attribute.integer("a"),
            Attribute.integer("b", 0, 1),
            Attribute.real("x", missing=True),
            Attribute.categorical("kind", (*"pqrst",)),
        )
    )
    check_copy(
        model, rows, space=space, predict=lambda frame: model.predict(frame.astype({"b": int}))
    )


def test_a_scorecard():
    optbinning = pytest.importorskip("optbinning")
    rows = ROWS.assign(x=ROWS.x.where(ROWS.x > 30))
    process = optbinning.BinningProcess(
        list(rows), categorical_variables=["kind"], special_codes=[7]
    )
    card = optbinning.Scorecard(process, linear.LogisticRegression())
    check_copy(card.fit(rows, TWO, metric_missing="empirical", metric_special="empirical"), rows)
    check_copy(make_pipeline(process, forest()).fit(rows, TWO), rows)


@pytest.mark.parametrize("name", ["WOE", "Target", "Count", "Ordinal", None])
@pytest.mark.parametrize("make", [forest, linear.LogisticRegression])
def test_steps_that_look_a_category_up(name, make):
    if name:
        step = getattr(pytest.importorskip("category_encoders"), f"{name}Encoder")()
    else:
        step = make_column_transformer(
            (preprocessing.TargetEncoder(), ["kind", "b"]), remainder="passthrough"
        )
    check_copy(make_pipeline(step, make()).fit(ROWS, TWO if name else THREE), ROWS)


@pytest.mark.parametrize(
    "step",
    [
        preprocessing.PowerTransformer(),
        preprocessing.QuantileTransformer(n_quantiles=20),
        preprocessing.QuantileTransformer(n_quantiles=20, output_distribution="normal"),
        preprocessing.Binarizer(threshold=4),
        preprocessing.FunctionTransformer(np.log1p),
    ],
)
def test_rising_steps(step):
    space = Space(
        (Attribute.integer("a", 0, 50), Attribute.integer("b", 0), Attribute.real("x", 0))
    )
    for make in forest, lightgbm:
        check_copy(make_pipeline(step, make()).fit(NUMBERS, TWO), NUMBERS, space=space)
    check_proofs(make_pipeline(step, linear.LogisticRegression()).fit(SMALL, TWO))


def test_a_rising_step_after_a_category_has_become_a_number():
    encoder = make_column_transformer(
        (preprocessing.OrdinalEncoder(), ["kind"]), remainder="passthrough"
    )
    check_copy(
        make_pipeline(encoder, preprocessing.PowerTransformer(), forest()).fit(ROWS, TWO), ROWS
    )


def test_a_step_that_is_undefined_or_curved_says_what_to_declare():
    step = preprocessing.FunctionTransformer(np.log1p)
    with pytest.raises(obx.ModelError, match="log1p gives no number for some values of a"):
        obx.Explainer(make_pipeline(step, forest()).fit(SMALL, TWO), data=SMALL)
    curved = make_pipeline(preprocessing.PowerTransformer(), linear.LogisticRegression())
    with pytest.raises(UnsupportedModelError, match="curved step"):
        obx.Explainer(curved.fit(SMALL, TWO), data=SMALL)


def test_a_sampler_does_nothing_at_prediction():
    imblearn = pytest.importorskip("imblearn")
    steps = imblearn.over_sampling.SMOTE(), preprocessing.StandardScaler(), forest()
    check_copy(imblearn.pipeline.make_pipeline(*steps).fit(NUMBERS, TWO), NUMBERS)


def test_narrow_and_cut_columns():
    rows = NUMBERS.astype({"a": "int8", "x": "float32"}).assign(b=pd.cut(ROWS.b, [-1, 3, 6, 9]))
    steps = (preprocessing.StandardScaler(), ["a", "x"]), (preprocessing.OneHotEncoder(), ["b"])
    model = make_pipeline(make_column_transformer(*steps), forest()).fit(rows, TWO)
    table = obx.Explainer(model, data=rows).explain_table(rows[:20])
    assert table.prediction.tolist() == model.predict(rows[:20]).tolist()


@pytest.mark.parametrize("library", ["polars", "pyarrow", "numpy", "pandas"])
def test_tables_and_rows_of_other_libraries(library):
    module, swapped = pytest.importorskip(library), SMALL[["b", "a"]]
    convert = {"polars": "from_pandas", "pyarrow": "table", "numpy": "array", "pandas": "DataFrame"}
    table, model = getattr(module, convert[library])(swapped), forest().fit(swapped, TWO)
    for spec in SPEC, None:
        explainer = obx.Explainer(model, spec, table)
        assert explainer.explain_table(table[:9]).prediction.tolist() == [
            *model.predict(swapped[:9])
        ]
        assert (
            explainer.explain(table[3:4]).to_dict() == explainer.explain(swapped.iloc[3]).to_dict()
        )


def test_dates_and_infinities_say_what_to_do():
    explainer = obx.Explainer(tree().fit(SMALL, TWO), SPEC)
    for value, advice in (pd.Timestamp("2020-01-01"), "days since"), (np.inf, "cap it"):
        with pytest.raises(obx.DataError, match=advice):
            explainer.explain({"a": value, "b": 1})
