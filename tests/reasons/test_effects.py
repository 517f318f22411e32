"""Reasons by effect, against means that are taken with the library over every donor."""

import json
from functools import cache

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from scipy.special import logit
from sklearn.compose import make_column_transformer
from sklearn.ensemble import (
    GradientBoostingRegressor,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from xgboost import XGBClassifier

import obx
from tests.reasons.loans import BAD_ROW, HAS_TERM, SPEC, Scorecard, loans, risk

ROWS = loans()
NOISY_RISK = risk(ROWS) + np.random.default_rng(1).normal(0, 0.7, len(ROWS))
TARGETS = {"two": NOISY_RISK > 0, "three": np.digitize(NOISY_RISK, [-1, 0.5]), "number": NOISY_RISK}
# From the safest to the riskiest.
ASKED = loans(200, seed=2).assign(risk=risk).sort_values("risk")[10::16]
ASKED = ASKED.drop(columns="risk").to_dict("records")
CUTS = [-1.2, 0.4]


def margins(model, rows):
    raw = model[-1].predict(model[:-1].transform(rows), output_margin=True)
    return raw if raw.ndim > 1 else np.column_stack([0 * raw, raw])


def log_odds(model, rows):
    return np.column_stack([np.zeros(len(rows)), logit(model.predict_proba(rows)[:, 1])])


def decisions(model, rows):
    raw = model.decision_function(rows)
    return raw if raw.ndim > 1 else np.column_stack([0 * raw, raw])


def shares(model, rows):
    raw = model.predict_proba(rows)
    return raw if raw.shape[1] > 2 else raw * [0, 1]


def numbers(model, rows):
    return model.predict(rows)[:, None]


def small_xgboost():
    return XGBClassifier(n_estimators=30, max_depth=3, n_jobs=1)


# The last step, its target, the options, and how the library gives its raw scores.
MODELS = {
    "XGBoost": (small_xgboost(), "two", {}, margins),
    "with a threshold": (small_xgboost(), "two", {"threshold": 0.2}, margins),
    "of three classes": (small_xgboost(), "three", {}, margins),
    "without proofs": (small_xgboost(), "two", {"proofs": False}, margins),
    "LightGBM": (LGBMClassifier(n_estimators=20, verbose=-1), "two", {}, log_odds),
    "a forest": (RandomForestClassifier(15, max_depth=6, random_state=0), "two", {}, shares),
    "a forest of three": (
        RandomForestClassifier(9, max_depth=5, random_state=0),
        "three",
        {},
        shares,
    ),
    "a tree": (DecisionTreeClassifier(max_depth=5), "two", {"threshold": 0.4}, shares),
    "logistic": (LogisticRegression(), "two", {}, decisions),
    "logistic of three": (LogisticRegression(), "three", {}, decisions),
    "a linear SVC": (LinearSVC(), "two", {}, decisions),
    "neighbours": (KNeighborsClassifier(), "two", {"proofs": False}, shares),
    "boosted bands": (
        GradientBoostingRegressor(n_estimators=20),
        "number",
        {"cuts": CUTS},
        numbers,
    ),
    "a tree's bands": (DecisionTreeRegressor(max_depth=5), "number", {"cuts": CUTS}, numbers),
    "linear bands": (LinearRegression(), "number", {"cuts": CUTS}, numbers),
    "measured bands": (LinearRegression(), "number", {"cuts": CUTS, "proofs": False}, numbers),
}


@cache
def fitted(name):
    last, target, options, _ = MODELS[name]
    columns = make_column_transformer((OneHotEncoder(), ["home"]), remainder=StandardScaler())
    model = make_pipeline(columns, last).fit(ROWS, TARGETS[target])
    return model, obx.Explainer(model, obx.parse_spec(SPEC), ROWS, **options)


def class_by_library(name, row):
    (model, _), options, frame = fitted(name), MODELS[name][2], pd.DataFrame([row])
    if "cuts" in options:
        return int(np.digitize(model.predict(frame), CUTS)[0])
    if "threshold" in options:
        return int(model.predict_proba(frame)[0, 1] >= options["threshold"])
    return int(model.predict(frame)[0])


def mean_lead(name, rows, predicted):
    raw = MODELS[name][3](fitted(name)[0], rows).astype(float)
    if raw.shape[1] == 1:
        ends = [-np.inf, *CUTS, np.inf]
        return np.minimum(raw - ends[predicted], ends[predicted + 1] - raw).mean()
    return (raw[:, predicted] - np.delete(raw, predicted, axis=1).max(axis=1)).mean()


def naive_effect(name, row, attributes, donors):
    swapped = donors.assign(**{key: value for key, value in row.items() if key not in attributes})
    predicted = class_by_library(name, row)
    return mean_lead(name, pd.DataFrame([row]), predicted) - mean_lead(name, swapped, predicted)


@pytest.mark.parametrize("name", MODELS)
def test_every_figure_and_change_holds_on_the_library(name):
    model, explainer = fitted(name)
    results = []
    for row in ASKED:
        result, predicted = explainer.reasons(row, method="effect"), class_by_library(name, row)
        results.append(result)
        assert explainer.classes.index(result.prediction) == predicted
        own_lead = mean_lead(name, pd.DataFrame([row]), predicted)
        for reason in result.reasons:
            has_term = HAS_TERM[reason.query]
            expected = naive_effect(name, row, reason.attributes, ROWS[~has_term(ROWS)])
            assert reason.effect == pytest.approx(expected, abs=1e-4) and reason.effect > 0
            witness = pd.DataFrame([row | reason.witness])
            assert has_term(pd.DataFrame([row])).all() and not has_term(witness).any()
            assert mean_lead(name, witness, predicted) < own_lead
        effects = [reason.effect for reason in result.reasons]
        assert effects == sorted(effects, reverse=True)
        for gap in result.unnamed:
            expected = naive_effect(name, row, [gap.attribute], ROWS)
            assert gap.effect == pytest.approx(expected, abs=1e-4)
            assert gap.effect > min(effects, default=0)
        if result.reversal:
            assert set(result.reversal) <= {a for own in result.reasons for a in own.attributes}
            assert class_by_library(name, row | result.reversal) != predicted

        frame = pd.DataFrame([row])
        if hasattr(model, "predict_proba"):
            score = model.predict_proba(frame)[0, predicted]
        else:
            score = getattr(model, "decision_function", model.predict)(frame)[0]
        assert result.score == pytest.approx(score) == explainer.reasons(row).score
        assert json.loads(json.dumps(result.to_dict())) == result.to_dict()
    assert sum(len(result.reasons) for result in results) >= 5
    assert any(r.reversal for r in results) and any(r.unnamed for r in results)


def scored_by(risk, spec=SPEC, rows=ROWS):
    return obx.Explainer(Scorecard(risk), obx.parse_spec(spec), rows, proofs=False)


def reasons(explainer, row=BAD_ROW, **options):
    return [own.query for own in explainer.reasons(row, method="effect", **options).reasons]


def test_the_narrower_term_is_told_once_and_nothing_that_does_not_count():
    explainer = scored_by(risk)
    assert reasons(explainer) == ["Indebted", "VeryLate", "Tenant"]
    assert reasons(explainer, limit=1) == ["Indebted"]
    assert reasons(explainer, BAD_ROW | {"home": "own", "years": 0}) == ["Indebted", "VeryLate"]
    assert reasons(explainer, BAD_ROW | {"late": 1, "years": 0})[:2] == ["Indebted", "Tenant"]


def test_a_trace_of_an_effect_is_padding():
    assert "Noisy" not in reasons(scored_by(lambda rows: risk(rows) + 0.005 * rows.noise))
    assert "Noisy" in reasons(scored_by(lambda rows: risk(rows) + 0.2 * rows.noise))


def test_a_term_that_mostly_helps_is_no_reason_unless_a_line_says_so():
    spec = SPEC + "years >= 1 -> Experienced\n"

    def with_an_odd_year(rows):
        return 3 * rows.late + 0.3 * (rows.years == 1) - 2 * (rows.years > 1) + 0.2 * rows.noise

    row = BAD_ROW | {"years": 1}
    steep = scored_by(with_an_odd_year, spec)
    result = steep.reasons(row, method="effect")
    assert "Experienced" not in result.query
    assert reasons(steep.with_spec(obx.parse_spec(spec + "reason Experienced for 1")), row) == [
        "Experienced"
    ]


def test_a_term_takes_no_credit_from_the_mapping_of_a_subclass():
    spec = SPEC + "class Both subclass of Noisy\nlate >= 2 and noise >= 2 -> Both\n"
    explainer = scored_by(risk, spec + "reason Noisy for 1\nreason Tenant for 1")
    assert reasons(explainer) == ["Tenant"]
    counting = scored_by(lambda rows: risk(rows) + rows.noise, spec + "reason Noisy for 1")
    (reason,) = counting.reasons(BAD_ROW, method="effect").reasons
    assert reason.attributes == ["late", "noise"]


def test_an_excluded_attribute_is_no_reason_and_shows_as_a_gap():
    result = scored_by(risk).reasons(
        BAD_ROW | {"years": 0, "debt": 9}, method="effect", exclude="debt"
    )
    assert result.query == "VeryLate and Tenant" and "debt" not in str(result)
    assert [gap.attribute for gap in result.unnamed] == ["debt", "years"]


def test_a_term_that_nearly_all_have_is_no_reason_where_the_value_is_favourable():
    spec = SPEC + "years <= 4 -> NotSenior\n"
    explainer = scored_by(lambda rows: 3 + rows.late - rows.years, spec)
    assert "NotSenior" in reasons(explainer, BAD_ROW | {"years": 1})
    assert "NotSenior" not in reasons(explainer, BAD_ROW | {"years": 4})


def test_a_term_that_has_no_line_shows_as_a_gap_of_its_own_size():
    whole = scored_by(risk).reasons(BAD_ROW, method="effect")
    result = scored_by(risk, SPEC + "reason Tenant for 1").reasons(BAD_ROW, method="effect")
    gaps = {gap.attribute: gap.effect for gap in result.unnamed}
    assert gaps["late"] >= whole.reasons[1].effect and "Something else counted for more" in str(
        result
    )


@pytest.mark.parametrize("sign", [1, -1])
def test_a_middle_band_is_explained_from_the_side_that_its_lines_push_away_from(sign):
    features = pd.get_dummies(ROWS)
    model = LinearRegression().fit(features, sign * risk(ROWS))
    spec = obx.parse_spec(SPEC + "reason Late for refer\nreason Tenant for refer")
    classes = ["accept", "refer", "decline"][::sign]
    explainer = obx.Explainer(model, spec, ROWS, cuts=sorted([0, 2 * sign]), classes=classes)
    nearly_declined = {"late": 2, "debt": 5, "income": 4, "home": "rent", "years": 3, "noise": 0}
    result = explainer.reasons(nearly_declined, method="effect")
    assert (result.prediction, result.query) == ("refer", "Late and Tenant")
    assert str(result).endswith("accept.")


@pytest.mark.parametrize("cuts", [None, [-1, 1]])
def test_donors_that_leave_a_class_both_ways_do_not_cancel_out(cuts):
    rows = pd.DataFrame({"a": np.tile([-10, 0, 10], 100), "b": np.repeat([0, 1], 150)})
    model = (
        LinearRegression().fit(rows, rows.a + rows.b / 2)
        if cuts
        else LogisticRegression().fit(rows, rows.a)
    )
    spec = obx.parse_spec("attribute a: integer\nattribute b: integer\na = 0 -> Mid\nb = 0 -> B")
    assert reasons(obx.Explainer(model, spec, rows, cuts=cuts), {"a": 0, "b": 0})[0] == "Mid"


def test_a_term_that_does_not_count_hides_no_stronger_attribute_in_silence():
    def by_years(rows):
        return 5 + rows.late - 3 * rows.years.replace(0, 1)

    row, rows = BAD_ROW | {"years": 1}, ROWS[ROWS.years > 0]
    spec = SPEC + "years >= 1 -> Experienced"
    unusable, usable = (
        scored_by(by_years, spec, own).reasons(row, method="effect") for own in (rows, ROWS)
    )
    assert unusable.unnamed[0].attribute == "years"
    assert not usable.unnamed and "years counts for more" in usable.caveats[-1].message
    for result in unusable, usable:
        assert "Something else counted for more" in str(result) and "years" not in str(result)


def test_a_probability_near_1_still_has_reasons_and_one_at_1_has_a_caveat():
    def with_a_cliff(height):
        return scored_by(
            lambda rows: risk(rows) + height * (rows.years == 5), rows=ROWS[ROWS.years < 5]
        )

    assert reasons(with_a_cliff(20)) == reasons(scored_by(risk, rows=ROWS[ROWS.years < 5]))
    assert "can rise no more" in str(with_a_cliff(99).reasons(BAD_ROW, method="effect"))


def test_a_function_of_one_class_has_no_reasons():
    constant = obx.Explainer(lambda rows: [1] * len(rows), obx.parse_spec(SPEC), ROWS, proofs=False)
    assert reasons(constant) == []


def test_a_tiny_reference_is_a_caveat():
    explainer = scored_by(risk, rows=pd.DataFrame([BAD_ROW]))
    assert "against only 1 row" in str(explainer.reasons(BAD_ROW, method="effect"))
    with pytest.warns(UserWarning, match="against only 1 row"):
        explainer.reasons_table(ROWS[:2], method="effect")


def test_a_missing_value_can_be_a_reason_and_is_not_advised():
    rows = ROWS.astype({"income": float})
    rows.loc[::4, "income"] = np.nan
    features = rows.drop(columns="home")
    model = HistGradientBoostingClassifier(max_iter=20).fit(
        features, rows.income.isna() | (rows.late > 2)
    )
    spec = SPEC.replace("1..9", "1..9 or missing") + "income is missing -> NoIncome\n"
    explainer = obx.Explainer(model, obx.parse_spec(spec), rows)
    row = BAD_ROW | {"late": 0, "income": None}
    result = explainer.reasons(row, method="effect")
    assert result.query == "NoIncome" and "income is missing" in str(result)
    assert result.reversal["income"] is not None


def test_a_reversal_and_a_witness_keep_to_the_assumptions():
    rows = ROWS[(ROWS.late == 0) | (ROWS.debt > 0)]
    explainer = scored_by(risk, SPEC + "assume late = 0 or debt > 0", rows)
    for row in rows[:25].to_dict("records"):
        result = explainer.reasons(row, method="effect")
        changes = [result.reversal, *(reason.witness for reason in result.reasons)]
        for changed in (row | own for own in changes if own):
            assert changed["late"] == 0 or changed["debt"] > 0


def test_a_proof_is_sought_only_on_request(tmp_path):
    (tmp_path / "m.rule").write_text("late >= 2 and debt > income")
    explainer = obx.Explainer(tmp_path / "m.rule", obx.parse_spec(SPEC), ROWS)
    plain, proved = (explainer.reasons(BAD_ROW, method="effect", prove=p) for p in (False, True))
    assert plain.proved is None and plain.precision.estimate == 1 and plain.score is None
    assert "Proved" not in str(plain) and "proof" not in plain.to_dict()
    assert proved.proved and proved.status == "found" and "Proved" in str(proved)
    assert set(proved.proof.terms) == {"VeryLate", "Indebted"}


def test_a_table_has_the_scores_and_the_codes_after_the_released_columns():
    explainer = scored_by(risk, SPEC + 'reason VeryLate "Arrears" code "07" for 1')
    rows = pd.DataFrame([BAD_ROW, BAD_ROW | {"late": 9}], index=["a", "b"])
    table = explainer.reasons_table(rows, method="effect", limit=2)
    assert list(table)[8:] == ["error", "score", "code_1", "code_2", "unnamed", "unsettled"]
    first = table.loc["a"]
    assert (first.reason_1, first.code_1, first.code_2) == ("Arrears", "07", None)
    assert first.score == explainer.reasons(BAD_ROW, method="effect").score
    assert table.status["b"] == "invalid"


def test_a_refitted_classifier_is_noticed():
    features = ROWS.drop(columns="home")
    model = make_pipeline(StandardScaler(), DecisionTreeClassifier()).fit(features, ROWS.late > 1)
    explainer = obx.Explainer(model, obx.parse_spec(SPEC), ROWS)
    assert reasons(explainer) == ["VeryLate"]
    model.fit(features, ROWS.late < 1)
    with pytest.raises(obx.ModelError, match="refitted"):
        reasons(explainer)


def test_an_unknown_method_is_refused():
    with pytest.raises(obx.QueryError, match="rule or effect"):
        scored_by(risk).reasons(BAD_ROW, method="shap")
