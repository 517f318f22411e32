"""`monotone` is about the number that the model's user sees, whatever cuts it into classes."""

import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import RandomForestRegressor, VotingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from xgboost import XGBClassifier, XGBRegressor

import obx

STEPS = pd.DataFrame({"a": range(5)})
SPEC = obx.parse_spec("attribute a: integer 0..4")
FALLING_ONCE = [0.1, 0.3, 0.6, 0.56, 0.8]


def sample(shares):
    """A hundred rows for each value of `a`, with this share of them in class 1."""
    rows = STEPS.loc[STEPS.index.repeat(100)]
    return rows, (np.tile(np.arange(100), 5) < 100 * np.repeat(shares, 100)).astype(int)


def regressor(values):
    return XGBRegressor(n_estimators=30, reg_lambda=0).fit(STEPS, list(values))


def assert_refuted_by(verdict, numbers):
    assert verdict.holds is False
    assert verdict.scores == pytest.approx(numbers(pd.DataFrame(verdict.pair)).tolist())


@pytest.mark.parametrize(
    "options", [{}, {"threshold": 3e-6}, {"threshold": 1 - 3e-6}, {"cuts": [3e-6, 0.5]}]
)
def test_a_cut_near_the_end_forgives_nothing(options):
    model = XGBClassifier(n_estimators=30).fit(*sample(FALLING_ONCE))
    verdict = obx.Explainer(model, SPEC, **options).monotone("a")
    assert_refuted_by(verdict, lambda pair: model.predict_proba(pair)[:, 1])
    assert verdict.scored_by == "predict_proba"


def test_a_linear_models_cut_forgives_nothing():
    model = LogisticRegression().fit(STEPS, [1, 1, 0, 1, 0])
    model.coef_[:] = -0.001
    assert obx.Explainer(model, SPEC, threshold=1e-14).monotone("a").holds is False


def test_a_plateau_at_the_cut_forgives_nothing():
    base = XGBClassifier(n_estimators=30).fit(*sample([0.1, 0.3, 0.65, 0.5, 0.9]))
    model = CalibratedClassifierCV(FrozenEstimator(base), method="isotonic")
    model.fit(*sample([0.2, 0.5, 0.7, 0.5, 0.9]))
    verdict = obx.Explainer(model, SPEC).monotone("a")
    assert_refuted_by(verdict, lambda pair: model.predict_proba(pair)[:, 1])


def test_a_fall_that_a_plateau_hides_is_unknown():
    base = XGBClassifier(n_estimators=30).fit(*sample(FALLING_ONCE))
    model = CalibratedClassifierCV(FrozenEstimator(base), method="isotonic")
    model.fit(*sample([0.1, 0.3, 0.6, 0.8, 0.9]))
    verdict = obx.Explainer(model, SPEC).monotone("a")
    assert verdict.holds is None and "raw score" in verdict.unsettled


def test_a_huge_cut_forgives_nothing():
    model = regressor([1, 2, 3, 2.9, 4])
    assert_refuted_by(obx.Explainer(model, SPEC, cuts=[2, 1e9]).monotone("a"), model.predict)


def test_a_regressor_whose_leaves_are_all_near_one():
    model = RandomForestRegressor(3, bootstrap=False).fit(STEPS, 1 + STEPS.a * 1e-6)
    explainer = obx.Explainer(model, SPEC, cuts=[1.000002], classes=["low", "high"])
    assert explainer.monotone("a", prediction="low").holds is False
    assert explainer.monotone("a", prediction="high").holds is True


@pytest.mark.parametrize("model", [regressor(range(5)), LinearRegression().fit(STEPS, range(5))])
def test_bands_share_the_models_one_number(model):
    explainer = obx.Explainer(model, SPEC, cuts=[0.5, 2.5], classes=["low", "mid", "high"])
    assert "never lowers the model's score" in str(explainer.monotone("a", "increasing", "high"))
    assert "never lowers the model's score" in str(explainer.monotone("a", "decreasing", "low"))
    assert_refuted_by(explainer.monotone("a", "increasing", "low"), model.predict)

    left = explainer.monotone("a", "increasing", "mid")
    assert_refuted_by(left, model.predict)
    assert left.scored_by is None and "can lose the prediction mid" in str(left)
    assert explainer.monotone("a", "increasing", "mid", where="[a <= 2]").holds is True
    assert explainer.monotone("a", "decreasing", "mid", where="[a <= 2]").holds is False


def hard_vote(*ballots):
    """Each member gives the class of its ballot at `a` = 0 and at `a` = 1."""
    rows = pd.DataFrame({"a": [0, 1, 7, 8, 9]})
    members = [(f"m{number}", DecisionTreeClassifier()) for number in range(len(ballots))]
    vote = VotingClassifier(members).fit(rows, [0, 0, 0, 1, 2])
    vote.estimators_ = [DecisionTreeClassifier().fit(rows, [*own, 0, 1, 2]) for own in ballots]
    return obx.Explainer(vote, obx.parse_spec("attribute a: integer 0..1"))


def test_a_hard_vote_is_judged_by_its_class():
    rivals_unite = hard_vote((0, 0), (0, 0), (2, 2), (1, 2), (1, 2)).monotone("a", prediction=0)
    assert rivals_unite.holds is False and rivals_unite.scored_by is None

    loses_one_vote = hard_vote((0, 0), (0, 0), (0, 1)).monotone("a", prediction=0)
    assert loses_one_vote.holds is True
    assert str(loses_one_vote) == "Proved: a higher a never loses the prediction 0."


@pytest.mark.parametrize("objective", ["multi:softprob", "multi:softmax"])
def test_three_classes_of_a_booster(objective):
    rows = STEPS.loc[STEPS.index.repeat(20)]
    model = XGBClassifier(n_estimators=5, objective=objective).fit(rows, (rows.a + 1) // 2)
    verdict = obx.Explainer(model.get_booster(), SPEC).monotone("a", prediction=1)
    assert_refuted_by(verdict, lambda pair: model.predict_proba(pair)[:, 1])


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_an_svcs_probabilities_are_not_its_score():
    model = SVC(kernel="linear", probability=True, random_state=0).fit(STEPS, [0, 0, 1, 1, 1])
    verdict = obx.Explainer(model, SPEC).monotone("a", "decreasing")
    assert verdict.scored_by == "decision_function"
    assert_refuted_by(verdict, model.decision_function)


def test_real_rows_are_counted_after_a_proof_too():
    model = XGBClassifier(n_estimators=9).fit(*sample([0.1, 0.2, 0.5, 0.7, 0.9]))
    explainer = obx.Explainer(model, SPEC, STEPS)
    verdict = explainer.monotone("a")
    assert (verdict.holds, verdict.rows, verdict.failing) == (True, 5, 0)

    # Only a count on the model itself notices that it is no longer the one that was copied.
    model.fit(*sample(FALLING_ONCE))
    verdict = explainer.monotone("a")
    assert (verdict.holds, verdict.rows, verdict.failing) == (False, 5, 2)


def test_the_sentence_names_the_categories_that_were_ordered(tmp_path):
    (tmp_path / "m.rule").write_text("grade = mid")
    explainer = obx.Explainer(
        tmp_path / "m.rule", obx.parse_spec("attribute grade: {low, mid, top}")
    )
    assert "a higher grade (low < mid)" in str(explainer.monotone("grade", order=["low", "mid"]))


def test_a_huge_leaf_elsewhere_forgives_nothing():
    rows = pd.DataFrame({"group": [0, 0, 1, 1], "a": [0, 1, 0, 1]})
    model = DecisionTreeRegressor().fit(rows, [5, 1, 1e16, 2e16])
    spec = obx.parse_spec("attribute group: integer 0..1\nattribute a: integer 0..1")
    assert_refuted_by(obx.Explainer(model, spec, cuts=[3]).monotone("a"), model.predict)


@pytest.mark.parametrize("domain", ["real 0..1 or missing", "real"])
def test_a_huge_value_elsewhere_forgives_a_linear_model_nothing(domain):
    filling = SimpleImputer(strategy="constant", fill_value=-1e18)
    model = make_pipeline(filling, LogisticRegression()).fit(STEPS / 4, [1, 1, 0, 1, 0])
    model[-1].coef_[:] = -5
    explainer = obx.Explainer(model, obx.parse_spec(f"attribute a: {domain}"))
    assert explainer.monotone("a", where="[a >= 0 and a <= 0.01]").holds is False
    assert explainer.monotone("a", "decreasing").holds is True


def test_the_count_tries_a_value_that_where_allows(tmp_path):
    (tmp_path / "m.rule").write_text("a >= 2")
    explainer = obx.Explainer(tmp_path / "m.rule", SPEC, STEPS)
    verdict = explainer.monotone("a", "decreasing", where="[a != 1 and a != 4]")
    assert (verdict.rows, verdict.failing) == (3, 3)
