"""Special codes, ordered categories, spellings of a missing value, and restrictions."""

import random
import sqlite3

import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

import obx
from obx.space.conditions import parse_condition
from obx.space.formulas import holds
from obx.space.rounding import spell_roundly
from obx.space.spelling import spell_condition, spell_domain
from obx.space.valuesets import ValueSet
from obx.tables.rows import read_instance
from tests.cli.running import run
from tests.recourse.applicants import (
    CLASSIFIERS,
    GRADES,
    INSTANCES,
    TEXT,
    frame_of,
    is_regular,
    world,
)

SPACE = obx.parse_spec(TEXT).space
KEYS = [read_instance(SPACE, row) for row in INSTANCES]


def amount(row, name):
    """NaN meets no comparison."""
    value = row[name] if is_regular(name, row[name]) else float("nan")
    return GRADES.index(value) if value in GRADES else value


MEANINGS = {
    "income >= 5": lambda r: amount(r, "income") >= 5,
    "income < 2": lambda r: amount(r, "income") < 2,
    "not income < 2": lambda r: not amount(r, "income") < 2,
    "income = 40": lambda r: r["income"] == 40,
    "-3 = income": lambda r: r["income"] == -3,
    "income != 40": lambda r: r["income"] not in (40, None),
    "income in {40, 1}": lambda r: r["income"] in (40, 1),
    "2 * income = 80": lambda r: False,
    "1 < months < 5": lambda r: r["months"] in (2, 4),
    "income > months": lambda r: amount(r, "income") > amount(r, "months"),
    "not income + months > 8": lambda r: not amount(r, "income") + amount(r, "months") > 8,
    "income is not missing": lambda r: r["income"] is not None,
    "grade >= medium": lambda r: amount(r, "grade") >= 1,
    "low < grade <= high": lambda r: r["grade"] in ("medium", "high"),
    "grade != low": lambda r: r["grade"] != "low",
}


@pytest.mark.parametrize("text", MEANINGS)
def test_no_range_holds_a_code(text):
    formula = parse_condition(text, SPACE, "test").formula
    assert [holds(formula, keys) for keys in KEYS] == list(map(MEANINGS[text], INSTANCES))


def test_two_ordered_attributes_compare():
    space = obx.parse_spec("attribute a: ordered {z, y, x}\nattribute b: ordered {z, y, x}").space
    formula = parse_condition("a < b", space, "test").formula
    assert all(holds(formula, (a, b)) == (a < b) for a in range(3) for b in range(3))


@pytest.mark.parametrize("position", range(3))
def test_any_set_of_values_is_spelt_as_itself(position):
    attribute, rng = SPACE.attributes[position], random.Random(0)
    keys = list(attribute.domain.keys())
    for _ in range(300):
        values = ValueSet.of(*rng.sample(keys, rng.randint(1, len(keys) - 1)))
        for text in (
            spell_condition(attribute, values),
            " or ".join(spell_roundly(attribute, values)),
        ):
            assert parse_condition(text, SPACE, "test").formula.values == values, text
    again = obx.parse_spec(f"attribute {attribute.name}: {spell_domain(attribute)}")
    assert again.space.attributes[0] == attribute


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_explanations_and_their_exports_hold_of_every_instance(kind):
    made = world(kind)
    explainer, every = made.explainer(), frame_of(INSTANCES)
    database = sqlite3.connect(":memory:")
    every.to_sql("t", database, index_label="n")
    for row in random.Random(0).sample(INSTANCES, 12):
        (explanation,) = explainer.explain(row, limit=1, timeout=None).explanations
        fits = every.index[explanation.mask(every)]
        assert {made.predictions[n] for n in fits} == {made.predict(row)}
        assert explainer.verify(row, explanation.query).holds
        selected = database.execute(explanation.to_sql("t"))
        assert sorted(n for n, *_ in selected) == list(fits)


def ruled(tmp_path, rule, text, **options):
    (tmp_path / "m.rule").write_text(rule)
    return obx.Explainer(tmp_path / "m.rule", obx.parse_spec(text, **options))


def test_a_range_widens_past_a_code(tmp_path):
    explainer = ruled(tmp_path, "a >= 2", "attribute a: integer 0..9 special {5, 99}")
    assert explainer.explain({"a": 3}).explanations[0].conditions == ("a >= 2",)
    assert explainer.monotone("a").holds


def test_an_order_needs_no_argument(tmp_path):
    explainer = ruled(tmp_path, "g > b", "attribute g: ordered {c, b, a} special {none}")
    assert explainer.monotone("g").holds
    assert explainer.why_not({"g": "c"}, costs={"g": 3}).cost == 6
    assert explainer.why_not({"g": "a"}, rising="g").status == "impossible"


def test_a_code_is_no_value_of_a_data_property(tmp_path):
    (tmp_path / "o.ttl").write_text(
        "<http://x/age> a <http://www.w3.org/2002/07/owl#DatatypeProperty> ."
    )
    text = "attribute a: integer 0..9 special {99} as age"
    explainer = ruled(tmp_path, "a >= 0", text, ontologies=[tmp_path / "o.ttl"])
    assert explainer.verify({"a": 3}, "age some Thing").holds
    assert explainer.verify({"a": 99}, "age some Thing").reason == "row_not_covered"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("attribute a: integer special {1.5}", "1.5 cannot be a special code"),
        ("attribute a: real special {none}", "none cannot be a special code"),
        ("attribute a: integer special {9, 9}", "listed twice"),
        ("attribute a: integer 1..1 special {1}", "every value"),
        ("attribute a: integer special {9} or missing {9}", "both a value and a missing one"),
        ("attribute a: integer or missing or missing", "may each come once"),
        ("attribute a: {x, y}\na < y -> T", "declare them “ordered”"),
        ("attribute a: ordered {x, y} special {z}\na < z -> T", "no place in the order"),
        ("attribute a: ordered {x, y}\nattribute b: ordered {y, x}\na < b -> T", "no common order"),
        ("attribute age: integer\nfrozen agee", "2:8: agee is no attribute and no term; did you"),
        ("attribute a: {x, y}\nrising a", "cannot rise or fall"),
    ],
)
def test_a_wrong_declaration_is_named(text, message):
    with pytest.raises(obx.SpecError, match=message):
        obx.parse_spec(text)


def test_the_new_words_are_still_names():
    spec = obx.parse_spec(
        "attribute frozen: {ordered, special}\nattribute special: integer\nattribute rising: real\n"
        "frozen = ordered -> falling\nrising > special -> frozen\nfrozen frozen\nfalling rising"
    )
    assert (spec.restrictions.frozen, spec.restrictions.falling) == (("frozen",), ("rising",))


GAPS = "attribute a: integer 0..9 or missing\nattribute b: {x, unknown} or missing\n"
CELLS = pd.DataFrame(
    {"a": ["?", "-9", " -9.0", "Unknown", "3"], "b": ["x", "?", "x", "unknown", "x"]}
)


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_a_tables_own_spellings_are_missing(suffix, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "s.obx").write_text(GAPS)
    (tmp_path / "m.rule").write_text("a is missing and b is not missing")
    getattr(CELLS, f"to_{suffix.replace('xlsx', 'excel')}")(f"t.{suffix}", index=False)
    asked = ["explain", "s.obx", "--model", "m.rule", "--data", f"t.{suffix}", "--format", "json"]
    assert "--missing" in run(capsys, *asked).records[0]["error"]
    ran = run(capsys, *asked, "--missing", "?,-9,unknown")
    assert [own["prediction"] for own in ran.records] == [True, False, True, True, False]


def test_a_spelt_gap_in_a_frame_reaches_the_model_as_a_gap():
    made = world("boosted")
    spelt = frame_of(made.data).fillna({"income": -9})
    spec = obx.parse_spec(TEXT.replace("or missing", "or missing {-9}"))
    for proofs in True, False:
        reasons = obx.Explainer(made.model, spec, spelt, proofs=proofs).reasons_table(spelt[:40])
        assert reasons.prediction.tolist() == list(map(made.predict, made.data[:40]))


def test_a_spelling_is_never_read_as_a_number(tmp_path):
    explainer = ruled(tmp_path, "a > 0", "attribute a: integer", missing=[-9])
    rows = explainer.explain_table(pd.DataFrame({"a": [-9, 1]}))
    assert rows.status.tolist() == ["invalid", "needs_conditions"]


def test_sql_reads_the_spellings_as_obx_does(tmp_path):
    text = 'attribute a: integer or missing {-9, "?"}\nattribute b: {na, eu} or missing {"NA", -9}'
    rows = pd.DataFrame({"a": [1, "?", -9, "-9.0", 7] * 4, "b": ["na", "NA", "eu", -9] * 5})
    database = sqlite3.connect(":memory:")
    rows.astype(str).to_sql("t", database, index_label="n")
    sizes = []
    for rule in "a <= 3", "a is missing", "b = na", "b is missing":
        explainer = ruled(tmp_path, rule, text)
        row = rows[explainer.explain_table(rows).prediction].iloc[0]
        explanation = explainer.explain(row).explanations[0]
        selected = sorted(n for n, *_ in database.execute(explanation.to_sql("t")))
        assert selected == list(rows.index[explanation.mask(rows)])
        sizes.append(len(selected))
    assert sizes == [4, 12, 5, 10]


def test_a_number_that_spells_a_gap_is_no_amount(tmp_path):
    explainer = ruled(tmp_path, "a < 1", "attribute a: integer -2..10 or missing {0}")
    plan = explainer.why_not({"a": 4})
    assert plan.changes["a"]["to"] == -1 and "in the place of 0" in plan.caveats[0].message
    assert explainer.explain({"a": -2}).explanations[0].conditions == ("a <= -1",)


def test_a_spelling_that_the_model_knows_is_refused():
    rows = pd.DataFrame({"a": [1, -9, 2] * 5})
    model = make_pipeline(OneHotEncoder(handle_unknown="ignore"), DecisionTreeClassifier())
    spec = obx.parse_spec("attribute a: {1, 2} or missing", missing=[-9])
    with pytest.raises(obx.ModelError, match="knows a = -9 as a value"):
        obx.Explainer(model.fit(rows, rows.a < 0), spec)


def test_a_code_that_float32_has_rounded_is_no_amount(tmp_path):
    explainer = ruled(tmp_path, "a > 3", "attribute a: real special {99999999} or missing {-99.9}")
    rows = pd.DataFrame({"a": [99_999_999, -99.9, 5]})
    assert explainer.explain_table(rows).prediction.tolist() == [False, False, True]
    assert explainer.explain_table(rows.astype("float32")).error.str.contains("float32").sum() == 2
