import json
import random
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

import obx
from obx.reasons.reference import Precision, reference_of
from tests import workloads

SPEC = """
attribute a: integer 0..9
attribute b: integer 0..9
attribute twin: integer 0..9
attribute c: integer 0..9
class HighA
class VeryHighA
class HighTwin
a >= 5 -> HighA
a >= 8 -> VeryHighA
twin >= 5 -> HighTwin
"""


def small_data(rows=2000):
    table = pd.DataFrame(np.random.default_rng(0).integers(10, size=(rows, 3)), columns=[*"abc"])
    return table.assign(twin=table.a)


@pytest.fixture
def spec(tmp_path):
    (tmp_path / "s.obx").write_text(SPEC)
    return tmp_path / "s.obx"


def ruled(spec, rule, data):
    spec.with_name("m.rule").write_text(rule)
    return obx.Explainer(spec.with_name("m.rule"), spec, data)


@pytest.mark.parametrize("name", ["heart", "credit"])
def test_every_claim_holds_on_the_model_and_the_data(name):
    explainer, model = workloads.explainer(name, "xgboost"), workloads.model(name, "xgboost")
    rows = workloads.table(name)[0]
    predicted = model.predict(rows)
    held_out = reference_of(explainer._context).is_held_out
    for index in range(12):
        row, result = rows.iloc[index], explainer.reasons(rows.iloc[index])
        met, own = np.asarray(result.mask(rows)), predicted[index]
        weights = [reason.weight for reason in result.reasons]
        assert met[index] and 0 < len(weights) <= 4
        assert weights == sorted(weights, reverse=True) and weights[-1] > 0
        changed = pd.DataFrame([dict(row), *({**row, **r.witness} for r in result.reasons)])
        scores = model.predict_proba(changed)[:, own]
        assert (scores[1:] < scores[0]).all()
        counted = met & held_out & (np.arange(len(rows)) != index)
        assert counted.sum() == (result.precision.rows if result.precision else 0)
        if result.precision:
            assert result.precision.estimate == pytest.approx((predicted[counted] == own).mean())
        assert result.coverage == met.mean() and result.base_rate == (predicted == own).mean()
        assert result.proved == explainer.verify(row, result.query).holds
        if not result.proved:
            exception = pd.DataFrame([result.exception])
            assert model.predict(exception)[0] != own and result.mask(exception).all()
            assert result.exception_is_real == (predicted[met] != own).any()
            assert "Proved" not in str(result)
        assert json.dumps(result.to_dict()) == json.dumps(explainer.reasons(row).to_dict())


@pytest.mark.parametrize("seed", range(8))
def test_a_short_proof_is_found_wherever_exhaustion_has_one(seed):
    rng = random.Random(seed)
    grid = pd.DataFrame(product([False, True], repeat=6), columns=[*"pqrstu"])
    labels = np.array([rng.random() < 0.5 for _ in range(64)])
    tree = DecisionTreeClassifier(max_depth=4, random_state=seed).fit(grid, labels)
    predicted, explainer = tree.predict(grid), obx.Explainer(tree, data=grid)
    for index in rng.sample(range(64), 6):
        agrees = grid == grid.iloc[index]
        exists = any(
            (predicted[agrees[list(kept)].all(axis=1)] == predicted[index]).all()
            for kept in combinations(grid, 2)
        )
        assert explainer.reasons(grid.iloc[index], limit=2).proved == exists


def test_the_general_term_is_taken_and_a_stand_in_is_not(spec):
    result = ruled(spec, "a >= 5", small_data()).reasons({"a": 9, "b": 1, "c": 1, "twin": 9})
    assert (result.query, result.proved, result.status) == ("HighA", True, "found")
    measured = obx.Explainer(lambda df: df.twin >= 5, spec, small_data(), proofs=False)
    assert measured.reasons({"a": 9, "b": 1, "c": 1, "twin": 9}).query == "HighTwin"


def test_exclusion_reaches_through_terms(spec):
    explainer = ruled(spec, "a >= 5 and b >= 3", small_data())
    result = explainer.reasons({"a": 9, "b": 7, "c": 1, "twin": 9}, exclude="a")
    assert "HighA" not in result.query and "[a" not in result.query
    assert result.status == "weak"


def test_few_rows_are_weak_and_the_proof_extends_the_rule(spec):
    explainer = ruled(spec, "a >= 5 and b >= 1 and c >= 1", small_data(12))
    result = explainer.reasons(row := {"a": 9, "b": 7, "c": 4, "twin": 9}, limit=1)
    assert (result.status, result.proved) == ("weak", False)
    proof = result.prove()
    assert result.query in proof.query and explainer.verify(row, proof.query).holds


@pytest.mark.parametrize(("hits", "rows"), [(0, 3), (3, 3), (97, 100)])
def test_the_interval_is_scipys(hits, rows):
    interval, ours = binomtest(hits, rows).proportion_ci(), Precision.of(hits, rows, rows, rows)
    assert (ours.low, ours.high) == pytest.approx(tuple(interval))


def test_any_model_gets_reasons_and_no_proof(spec):
    data = small_data()
    model = KNeighborsClassifier().fit(data, data.a >= 5)
    with pytest.raises(obx.UnsupportedModelError, match="proofs=False"):
        obx.Explainer(model, spec, data)
    explainer = obx.Explainer(model, spec, data, proofs=False)
    result = explainer.reasons({"a": 9, "b": 1, "c": 1, "twin": 9})
    assert result.status == "found" and not result.proved
    with pytest.raises(obx.QueryError, match="needs proofs"):
        explainer.explain(data.iloc[0])


def test_reasons_need_data(spec):
    with pytest.raises(obx.QueryError, match="counted on real rows"):
        ruled(spec, "a >= 5", None).reasons({"a": 9, "b": 1, "c": 1, "twin": 9})


def test_a_table_gives_each_row_its_reasons():
    explainer, rows = workloads.explainer("heart", "forest"), workloads.table("heart")[0][10:30]
    table = explainer.reasons_table(rows)
    assert table.index.equals(rows.index)
    for index, row in rows.iterrows():
        result = explainer.reasons(row)
        assert table.reason_1[index] == result.reasons[0].label
        assert (table.status[index], table.coverage[index]) == (result.status, result.coverage)


def test_verify_counts_the_real_rows_and_shows_one(spec):
    data = small_data()
    verdict = ruled(spec, "a >= 5 and b >= 1", data).verify(query="HighA", prediction=True)
    assert verdict.holds is False and verdict.counterexample_is_real
    assert (verdict.rows, verdict.agreeing) == ((data.a >= 5).sum(), len(data.query("a>4 & b>0")))
    assert (data == pd.Series(dict(verdict.counterexample))[data.columns]).all(axis=1).any()


def test_the_summary_has_short_rules_for_each_class(spec):
    data = small_data()
    summary = ruled(spec, "a >= 5", data).summary(data[:20])
    rules = {entry.prediction: [rule.query for rule in entry.rules] for entry in summary.classes}
    assert rules == {True: ["HighA"], False: ["[a <= 4]"]}


def test_suggestions_can_aim_at_reasons(spec):
    data = small_data()
    suggestions = ruled(spec, "b >= 7", data).suggest(data[:100], aim="reasons", timeout=20)
    assert "b >= 7" in str(suggestions)
