"""Queries over attributes and over terms, against brute force on small spaces."""

from functools import cache
from itertools import product
from random import Random

import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import obx
from obx.base.errors import DataError, QueryError
from obx.models.rules import RuleFile
from obx.space.formulas import holds
from obx.spec.vocabulary import Vocabulary
from tests.foil import naive

SPEC = """
attribute a: integer 0..3
attribute b: {0, 1, 2}
attribute c: integer 0..1
assume not (a = 0 and b = 2)
class Top subclass of High
a >= 2 -> High
a = 3 and c = 1 -> Top
b = 1 or a = 1 -> Odd
c = 1 -> Marked
"""
ROWS = [dict(zip("abc", values, strict=True)) for values in product(range(4), range(3), range(2))]
ROWS = [row for row in ROWS if (row["a"], row["b"]) != (0, 2)]
ESTIMATORS = {
    "tree": DecisionTreeClassifier(random_state=0),
    "forest": RandomForestClassifier(5, max_depth=3, random_state=0),
    "three classes": RandomForestClassifier(5, max_depth=4, random_state=0),
    "linear": LogisticRegression(),
}
KINDS = ["rule", *ESTIMATORS]


@cache
def context(kind):
    """An explainer, and the class of each row."""
    spec = obx.parse_spec(SPEC)
    if kind == "rule":
        labels = [row["a"] + row["c"] >= 3 or row["b"] == 1 for row in ROWS]
        return obx.Explainer(RuleFile("a + c >= 3 or b = 1", "test.rule"), spec), labels
    random, table = Random(kind), pd.DataFrame(ROWS)
    scores = [row["a"] + row["c"] + (row["b"] == 1) + random.random() for row in ROWS]
    labels = [(score > 3) + (kind == "three classes" and score > 2) for score in scores]
    estimator = ESTIMATORS[kind].fit(table, labels)
    return obx.Explainer(estimator, spec), estimator.predict(table).tolist()


def features(over):
    """The features' names, and each row's values of them."""
    if over == "attributes":
        return "abc", [tuple(row.values()) for row in ROWS]
    spec = obx.parse_spec(SPEC)
    vocabulary = Vocabulary(spec)
    formulas = list(map(vocabulary.formula, vocabulary.terms()))
    values = [tuple(holds(formula, tuple(row.values())) for formula in formulas) for row in ROWS]
    return list(map(spec.ontology.spell, vocabulary.terms())), values


def listed(found, names):
    answers = [tuple(answer.get(name) for name in names) for answer in found]
    assert found.complete
    return sorted(answers, key=str)


def mapping(names, partial):
    return {name: value for name, value in zip(names, partial, strict=True) if value is not None}


@pytest.mark.parametrize("over", ["attributes", "terms"])
@pytest.mark.parametrize("kind", KINDS)
def test_the_named_queries(kind, over):
    explainer, labels = context(kind)
    names, values = features(over)
    assert len(set(labels)) == (3 if kind == "three classes" else 2)
    for row, u, label in zip(ROWS, values, labels, strict=True):
        world = naive.World(zip(values, (other == label for other in labels), strict=True))
        for name in naive.NAMED:
            found = explainer.ask(f"{name}(u, x)", u=row, over=over, timeout=None)
            assert listed(found, names) == sorted(world.named(name, u), key=str), (name, row)
        undecided = "undecided" in [caveat.kind for caveat in found.caveats]
        assert undecided == (len(world.classes[u]) == 2)


@pytest.mark.parametrize("over", ["attributes", "terms"])
@pytest.mark.parametrize("layer", naive.LAYERS)
def test_random_formulas(layer, over):
    random, mixed = Random(layer + over), 0
    names, values = features(over)
    while mixed < 8:
        explainer, labels = context(random.choice(KINDS))
        positive = random.choice(labels)
        world = naive.World(zip(values, (label == positive for label in labels), strict=True))
        formula = naive.LAYERS[layer](random, ["u", "x"])
        u = random.choice(random.choice([world.partials, world.full]))
        if "x" not in formula.free:
            continue
        expected = [x for x in world.partials if formula.holds(world, {"u": u, "x": x})]
        given = {"u": mapping(names, u)} if "u" in formula.free else {}
        try:
            found = explainer.ask(formula.text, over=over, positive=positive, timeout=None, **given)
        except DataError:
            # The formula needs a whole row, and u is not one.
            assert not expected
            continue
        assert listed(found, names) == sorted(expected, key=str), (formula.text, u)
        mixed += 0 < len(expected) < len(world.partials)


@pytest.mark.parametrize("classes", [2, 3])
def test_minimum_explanations_on_a_forest_with_no_assumptions(classes):
    """Here counterexamples are grown in compiled code; the first attribute is not ordered."""
    random, names = Random(classes), list("abcdef")
    spec = obx.parse_spec(
        "attribute a: {0, 1, 2}\n" + "".join(f"attribute {n}: integer 0..2\n" for n in names[1:])
    )
    table = pd.DataFrame(product(range(3), repeat=6), columns=names)
    labels = [int(total + random.gauss(0, 1)) // 4 % classes for total in table.sum(axis=1)]
    forest = RandomForestClassifier(7, max_depth=5, random_state=0).fit(table, labels)
    explainer, predicted = obx.Explainer(forest, spec), forest.predict(table)
    rows = list(table.itertuples(index=False, name=None))
    worlds = [naive.World(zip(rows, predicted == c, strict=True)) for c in range(classes)]
    for index, name in product(random.sample(range(len(rows)), 12), ["mAXp", "AXp", "mCXp"]):
        found = explainer.ask(f"{name}(u, x)", u=table.iloc[index], timeout=None)
        expected = worlds[predicted[index]].named(name, rows[index])
        assert listed(found, names) == sorted(expected, key=str)


def test_a_minimum_is_found_even_if_there_is_no_time_to_shorten_explanations(monkeypatch):
    monkeypatch.setattr("obx.foil.engine.sufficiency._SHORTENING_SECONDS", 0)
    monkeypatch.setattr("obx.foil.engine.sufficiency._CONFLICTS_BEFORE_AN_OFFER", 1)
    explainer = explainer_of("age >= 65 and weight < 50 or sex = f and age > 20", WIDE)
    found = explainer.ask("mAXp(u, x)", u=ROW, timeout=None)
    assert sorted(map(list, found)) == [["age", "sex"], ["age", "weight"]]
    assert (found.lower_bound, found.best_so_far) == (2, None)


def explainer_of(rule, spec):
    return obx.Explainer(RuleFile(rule, "test.rule"), obx.parse_spec(spec))


WIDE = "attribute age: integer 18..\nattribute weight: real or missing\nattribute sex: {f, m}"
ROW = {"age": 70, "weight": 48.25, "sex": "f"}


def test_answers_give_the_rows_values_or_a_plain_one_from_another_cell():
    explainer = explainer_of("age >= 65 and weight < 50.37", WIDE)
    assert list(explainer.ask("AXp(u, x)", u=ROW)) == [{"age": 70, "weight": 48.25}]
    changed = explainer.ask("MCR(u, x)", u=ROW).to_dict()["answers"]
    assert changed == [ROW | {"age": 64}, ROW | {"weight": None}, ROW | {"weight": 51.0}]
    farthest = next(explainer.ask("MCA(u, x)", u=ROW))
    assert all(farthest[name] != ROW[name] for name in ROW)
    assert explainer.ask("Pos(x)", x=farthest)
    assert explainer.ask('AllNeg({weight = ""}) and not AllNeg({age = 65, sex = "m"})')


def test_arithmetic_on_wide_domains_is_exact_within_a_row_and_refused_beyond():
    explainer = explainer_of("age - weight > 20", WIDE)
    assert list(explainer.ask("mAXp(u, x)", u=ROW)) == [{"age": 70, "weight": 48.25}]
    assert list(explainer.ask("AXp(u, x)", u=ROW | {"weight": -3})) == [{"weight": -3}]
    assert len(list(explainer.ask("RF(u, x)", u=ROW))) == 2
    with pytest.raises(QueryError, match="computes with age"):
        list(explainer.ask("MCR(u, x)", u=ROW))


def test_an_arithmetic_assumption_shortens_an_explanation():
    explainer = explainer_of("age >= 40", WIDE + "\nassume age >= weight")
    found = explainer.ask("AXp(u, x)", u=ROW)
    assert sorted(map(list, found)) == [["age"], ["weight"]]
    assert [caveat.kind for caveat in found.caveats] == ["assume"]


def test_names_are_escaped_in_html():
    explainer = explainer_of('`<b>` = "<i>"', 'attribute `<b>`: {"<i>", plain}')
    html = explainer.ask("Pos(x)")._repr_html_()
    assert "&lt;b&gt;" in html
    assert "<b>" not in html
    assert "<i>" not in html


@pytest.mark.parametrize(
    ("query", "options", "error", "message"),
    [
        ("AXp(u, x)", {"u": {"a": 1, "b": 1}}, DataError, "whole row, but has no value for c"),
        ("AXp(u, x)", {"u": {"a": 0, "b": 2, "c": 0}}, DataError, "assume"),
        ("AllPos(u)", {"u": {"a": 0, "b": 2}}, QueryError, "no instance fits"),
        ("AllPos({a = 9})", {}, QueryError, "1:9: a = .* is outside"),
        ("AllPos(101)", {}, QueryError, "1:8: a row is a mapping"),
        ("AllPos({Top = true, High = false})", {"over": "terms"}, QueryError, "no instance fits"),
        ("AllPos({Tops = true})", {"over": "terms"}, QueryError, "did you mean Top"),
        ("AllPos({Top = maybe})", {"over": "terms"}, QueryError, "true or false"),
        ("Pos(x)", {"over": "cells"}, QueryError, "attributes or terms"),
        ("Pos(x)", {"positive": 7}, QueryError, "has no class 7"),
    ],
)
def test_bad_questions(query, options, error, message):
    with pytest.raises(error, match=message):
        context("tree")[0].ask(query, **options)


def test_with_several_classes_pos_must_be_clear():
    explainer, labels = context("three classes")
    u, v = ROWS[labels.index(0)], ROWS[labels.index(1)]
    with pytest.raises(QueryError, match="no whole row is given"):
        explainer.ask("Pos(x)")
    with pytest.raises(QueryError, match="different ones"):
        explainer.ask("Same(u, v)", u=u, v=v)
    assert explainer.ask("Pos(v) and not Pos(u)", u=u, v=v, positive="1")
