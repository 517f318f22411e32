from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import obx
from obx.space.attributes import Attribute
from obx.space.conditions import parse_condition
from obx.space.formulas import holds
from obx.space.population import Population
from obx.space.spelling import spell_instance
from obx.tables.rows import parse_row, read_instance, read_key
from tests.explain.naive import random_condition, world

SPACE = obx.parse_spec("""
attribute age: integer 18..100
attribute `height (m)`: real 0.. or missing
attribute scan: {None, "7 or more", 2} or missing
attribute pregnant: {true, false}
assume pregnant = false or age < 60
""").space
ROW = {"age": 40, "height (m)": 1.2, "scan": "None", "pregnant": True}


def read(**changes):
    return SPACE.values(read_instance(SPACE, {**ROW, **changes}))


@pytest.mark.parametrize("missing", [None, float("nan"), pd.NA, np.float32("nan"), "", "  "])
def test_every_spelling_of_missing(missing):
    assert read(scan=missing)["scan"] is None


@pytest.mark.parametrize(
    ("name", "cell", "value"),
    [
        ("age", 40.0, 40),
        ("age", np.int8(40), 40),
        ("age", " 40 ", 40),
        ("height (m)", "NA", None),
        ("scan", "None", "None"),
        ("scan", 2.0, 2),
        ("scan", "2", 2),
        ("scan", " 7  OR more", "7 or more"),
        ("pregnant", "TRUE", True),
        ("pregnant", np.False_, False),
    ],
)
def test_values_as_they_are_really_held(name, cell, value):
    assert read(**{name: cell})[name] == value


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"age": 17}, "age = 17 is outside its domain, integer 18..100"),
        ({"age": 40.5}, "outside its domain"),
        ({"age": 10**400}, "beyond float64"),
        ({"age": [1]}, "outside its domain"),
        ({"age": None}, "or missing"),
        ({"height (m)": float("inf")}, "outside its domain"),
        ({"scan": "7 or mor"}, 'did you mean "7 or more"'),
        ({"age": 70}, "breaks “assume pregnant = false or age < 60”"),
    ],
)
def test_a_bad_value_is_named(changes, message):
    with pytest.raises(obx.DataError, match=message):
        read(**changes)


def test_leaving_an_attribute_out_is_an_error_but_other_columns_are_ignored():
    assert read(ward=3) == ROW
    with pytest.raises(obx.DataError, match="no value for age; did you mean agee"):
        read_instance(SPACE, {"agee" if name == "age" else name: v for name, v in ROW.items()})


def test_an_instance_on_the_command_line_reads_back():
    instance = read_instance(SPACE, {**ROW, "scan": "7 or more", "height (m)": None})
    assert read_instance(SPACE, parse_row(spell_instance(SPACE, instance))) == instance


@pytest.mark.parametrize("few_edges", [0, 64])
def test_conditions_mean_what_python_says_row_by_row_and_in_bulk(few_edges, monkeypatch):
    monkeypatch.setattr("obx.space.population._FEW_EDGES", few_edges)
    made = world("rule", 1)
    space = made.explainer.spec.space
    population = Population(made.instances, len(space.attributes))
    assert list(population) == made.instances
    for _ in range(80):
        text, meaning = random_condition(made.rng, depth=3)
        formula = parse_condition(text, space, "test").formula
        expected = [bool(meaning(row)) for row in made.rows]
        assert [holds(formula, instance) for instance in made.instances] == expected
        assert population.meets(formula).tolist() == expected
        assert population.count(formula) == sum(expected)


def test_booleans_and_the_numbers_that_equal_them_are_not_confused():
    numbers, booleans = (Attribute.categorical("a", c) for c in ((0, 1), (False, True)))
    with pytest.raises(obx.DataError):
        read_key(numbers, "true")
    assert read_key(booleans, "true") == 1


@pytest.mark.parametrize("cell", [Decimal(2**53 + 1), "9007199254740993.0"])
def test_a_large_whole_number_is_not_rounded(cell):
    assert read_key(Attribute.integer("n"), cell) == 2**53 + 1
