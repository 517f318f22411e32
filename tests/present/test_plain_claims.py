"""A sentence says no more than was proved, in numbers that can be read."""

import re
from functools import cache

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

import obx
from obx.explain.lattice import Lattice
from obx.results.blocks import Item, Items
from obx.results.text import as_text
from obx.review.drafting.draft import draft
from obx.space.rounding import spell_roundly

UNREADABLE = re.compile(r"\de-\d|\d{10}")
INCOMES = """
attribute income: integer 0..99 or missing
attribute debt: integer 0..9
attribute age: integer
"""


def ruled(folder, rule, text):
    (folder / "m.rule").write_text(rule)
    (folder / "s.obx").write_text(text)
    return obx.Explainer(folder / "m.rule", folder / "s.obx")


def flowed(result):
    return " ".join(str(result).split())


@pytest.mark.parametrize("asked", [{"costs": {"income": 1, "debt": 1}}, {"rising": "income"}])
def test_no_plan_says_what_was_held(tmp_path, asked):
    explainer = ruled(tmp_path, "income >= 50", INCOMES)
    plan = explainer.why_not({"income": None, "debt": 1, "age": 30}, frozen="age", **asked)
    assert plan.status == "impossible" and plan.held == ("income",)
    assert plan.to_dict()["held"] == ["income"]
    assert "Only debt could change. The row's income is missing, and stayed so" in flowed(plan)
    explainer.record(plan, tmp_path / "r.json")
    assert "with income left missing" in flowed(obx.recheck(tmp_path / "r.json"))


def test_a_cheapest_plan_says_what_was_held(tmp_path):
    explainer = ruled(tmp_path, "income >= 50 or debt = 0", INCOMES)
    row = {"income": None, "debt": 9, "age": 30}
    plan = explainer.why_not(row, costs={"income": 1, "debt": 100})
    assert plan.cheapest and "income is missing" in flowed(plan)
    assert explainer.why_not(row).held == ("income",)
    assert explainer.why_not(row, supply={"income": 1}).held == ()
    assert explainer.why_not(row, costs={"debt": 1}).held == ()


def test_no_plan_names_its_margin():
    rows = pd.DataFrame({"a": [0, 0, 1, 1, 1]})
    model = DecisionTreeClassifier().fit(rows, [0, 0, 0, 1, 1])
    plan = obx.Explainer(model, data=rows).why_not({"a": 0}, margin=0.3)
    assert plan.status == "impossible" and "clear the cut by 0.3" in flowed(plan)


def test_a_missing_number_is_filled_with_an_ordinary_one():
    rows = pd.DataFrame({"a": [0, 1, 2, None] * 5})
    model = DecisionTreeClassifier().fit(rows, rows.a.isna())
    plan = obx.Explainer(model, data=rows).why_not({"a": None}, supply={"a": 1})
    assert plan.changes == {"a": {"from": None, "to": 0}}


def split_at_zero(kind):
    """A model whose cut lies a hair from zero, and its rows."""
    values = [0.0] * 60 + [1.5, 2.0, 3.0] * 20
    rows = pd.DataFrame({"years": values if kind == "lightgbm" else np.subtract(values, 1.5)})
    model = LGBMClassifier(n_estimators=9, verbose=-1) if kind == "lightgbm" else XGBClassifier()
    return model.fit(rows, [0] * 60 + [1] * 60), rows


@pytest.mark.parametrize("kind", ["lightgbm", "xgboost"])
def test_a_cut_at_zero_is_readable_everywhere(kind):
    model, rows = split_at_zero(kind)
    explainer, bare = obx.Explainer(model, data=rows), obx.Explainer(model, draft_of(rows))
    results = [
        explainer.summary(rows),
        explainer.suggest(rows),
        bare.monotone("years", "decreasing"),
        bare.sensitivity("years"),
        bare.compare(LogisticRegression().fit(rows, rows.years > 1)),
    ]
    for row in rows.iloc[0], rows.iloc[-1]:
        results += [explainer.explain(row), explainer.reasons(row), explainer.why_not(row)]
        results += [explainer.why_not(row, costs={"years": 1})]
    assert [str(result) for result in results if UNREADABLE.search(str(result))] == []
    assert not UNREADABLE.search(draft(rows, model=model))


def draft_of(rows):
    return obx.parse_spec(f"attribute {rows.columns[0]}: real")


@pytest.mark.parametrize("kind", ["lightgbm", "xgboost"])
def test_a_bound_that_is_moved_off_zero_is_still_proved(kind):
    model, rows = split_at_zero(kind)
    explainer = obx.Explainer(model, data=rows)
    for row in rows.iloc[0], rows.iloc[-1], {"years": 3e-6}, {"years": -3e-6}:
        (shown,) = re.findall(r"\[.*\]", str(explainer.explain(row)))
        assert explainer.verify(row, shown).holds
        assert explainer.verify(row, explainer.reasons(row).query).holds


def test_above_zero_is_said_so():
    (years,) = obx.parse_spec("attribute years: real").space.attributes
    assert spell_roundly(years, years.domain - years.at_most(0)) == ["years > 0"]


def test_a_small_weight_is_not_shown_as_none():
    assert "(weight <1%)" in as_text([Items((Item("tenant", (), 0.002),))])


def test_a_share_of_a_few_rows_is_not_shown():
    rows = pd.DataFrame({"a": range(8)})
    explainer = obx.Explainer(lambda given: given.a > 3, data=rows, proofs=False)
    results = [explainer.reasons({"a": a}) for a in range(8)]
    texts = [flowed(result) for result in results if result.precision]
    assert texts and all("too few to measure" in t and "likely" not in t for t in texts)


def test_a_proof_that_is_cut_short_is_marked_and_drops_wider_terms(tmp_path, monkeypatch):
    def out_of_time(*_):
        raise obx.base.deadline.OutOfTime("the time limit passed")

    monkeypatch.setattr(Lattice, "_implies", out_of_time)
    bands = "\n".join(f"age >= {age} -> From{age}" for age in (20, 40, 60))
    explainer = ruled(tmp_path, "age >= 30", f"attribute age: integer\n{bands}")
    (proof,) = explainer.explain({"age": 70}).explanations
    assert proof.terms == ("From60",) and not proof.best
    assert proof.unsettled == proof.to_dict()["unsettled"] == "the time limit passed"
    assert "cut short" in str(proof)

    table = pd.DataFrame({"age": [70]})
    assert list(explainer.explain_table(table).unsettled) == ["the time limit passed"]
    assert "cut short" in str(explainer.summary(table))


@cache
def with_long_cuts():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"pay": rng.uniform(2e4, 9e4, 2000).round(2), "rate": rng.random(2000)})
    labels = rows.pay * rows.rate + rng.normal(0, 5000, 2000) > 25_000
    return XGBClassifier(n_estimators=6, max_depth=3).fit(rows, labels), rows


def test_a_shown_explanation_covers_the_rows_that_it_says():
    model, rows = with_long_cuts()
    explainer = obx.Explainer(model, data=rows)
    for _, row in rows[:15].iterrows():
        (explanation,) = explainer.explain(row).explanations
        shown = " and ".join(re.findall(r"\[.*?\]", flowed(explanation)))
        verdict = explainer.verify(row, shown)
        assert verdict.holds and verdict.rows == explanation.coverage
        assert shown != explanation.query and not UNREADABLE.search(shown)


def test_a_drafted_label_says_just_what_its_term_means():
    model, rows = with_long_cuts()
    text = draft(rows, model=model)
    signs = {"under": "<", "up to": "<=", "from": ">=", "over": ">"}
    labels = re.findall(r'class (\w+) "(pay|rate) (\D+) (.*)"', text)
    assert len(labels) == 16
    for term, name, word, number in labels:
        assert f"{name} {signs[word]} {number} -> {term}\n" in text


def test_with_an_exclusion_nothing_is_said_of_all_the_terms(tmp_path):
    text = "attribute a: integer 0..3\nattribute b: integer 0..3\na >= 2 -> HighA\nb >= 1 -> SomeB"
    explainer = ruled(tmp_path, "a >= 2 or b = 3", text)
    assert explainer.explain({"a": 3, "b": 3}).status == "explained"
    told = " ".join(str(explainer.explain({"a": 3, "b": 3}, exclude="a")).split())
    assert "Without the excluded attributes, the terms do not decide" in told
    assert "has all of the row's terms that are not excluded" in told
    told = " ".join(str(explainer.explain({"a": 3, "b": 3}, exclude="b")).split())
    assert "cannot be made more general without the excluded attributes" in told
