import itertools
import random
import sqlite3
from contextlib import closing

import pandas as pd
import pytest

from obx.base.errors import QueryError
from obx.export.sql import select
from obx.space.attributes import Attribute
from obx.space.conditions import parse_condition
from obx.space.formulas import holds
from obx.space.space import Space
from obx.space.valuesets import ValueSet
from obx.tables.rows import read_instance

SPACE = Space(
    (
        Attribute.integer("a", -700, 700, missing=True),
        Attribute.integer("b", -700, 700, missing=True),
        Attribute.real("x", missing=True),
        Attribute.real("y"),
        Attribute.categorical("dose", (0.1, 0.2, 0.3), missing=True),
    )
)
ROWS = [
    dict(zip(SPACE.positions, values, strict=True))
    for values in itertools.product(
        [None, -3, 0, 1, 7], [None, -2, 0, 3], [None, 0.1, 0.3], [0.1 + 0.2, 0.3], [None, 0.1, 0.2]
    )
]


@pytest.fixture(scope="module")
def database():
    connection = sqlite3.connect(":memory:")
    pd.DataFrame(ROWS).to_sql("data", connection)
    yield connection
    connection.close()


def compare(database, text, **options):
    formula = parse_condition(text, SPACE, "test").formula
    expected = [n for n, row in enumerate(ROWS) if holds(formula, read_instance(SPACE, row))]
    sql = select(formula, SPACE, "data", **options)
    assert [row[0] for row in database.execute(sql)] == expected, (text, sql)


def test_integer_arithmetic_is_exact_with_missing_values_and_zero_divisors(database):
    rng = random.Random(0)

    def expression(depth):
        if depth == 0 or rng.random() < 0.2:
            return rng.choice(["a", "b", "a", "b", "3", "0", "-2", "0.5"])
        return f"({expression(depth - 1)} {rng.choice('+-*//')} {expression(depth - 1)})"

    for _ in range(200):
        relation, negated = rng.choice(["=", "!=", "<", ">="]), rng.choice(["", "not "])
        compare(database, f"{negated}{expression(2)} {relation} {rng.choice('ab')}")


@pytest.mark.parametrize(
    "text",
    [
        "x < y",
        "not x >= y",
        "y > 0.3",
        "not (x > 0.1 and a != 0)",
        "x is not missing or b in {0, 3}",
        "dose + y = 0.4",
        "a > 9000",
        "y < 0 or y >= 0",
        " or ".join(f"(a = {n} and b < {n})" for n in range(-700, 700)),
    ],
    ids=lambda text: text[:30],
)
def test_sql_selects_the_rows_that_meet_the_condition(database, text):
    compare(database, text)


@pytest.mark.parametrize("text", ["x / y > 2", "not a / x > 1", "a * a * a * a * a * a * a > b"])
def test_arithmetic_that_would_round_needs_consent(database, text):
    with pytest.raises(QueryError, match="approximate=True"):
        compare(database, text)
    compare(database, text, approximate=True)


def test_sqlite_reads_each_bound_as_the_very_float():
    rng, y = random.Random(0), SPACE.attributes[3]
    with closing(sqlite3.connect(":memory:")) as connection:
        for _ in range(30_000):
            value = rng.uniform(0, 1000)
            sql = select(SPACE.within(3, ValueSet.of(y.key(value))), SPACE, "data")
            assert connection.execute(f"WITH data(y) AS (VALUES (?)) {sql}", [value]).fetchall()
