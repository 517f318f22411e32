"""The exported SQL on real databases, against obx's own reading of the same cells."""

import math
import random
import sqlite3
from contextlib import closing
from decimal import Decimal

import duckdb
import numpy as np
import pytest

from obx.base.errors import QueryError
from obx.export.sql import select
from obx.space.attributes import Attribute
from obx.space.conditions import parse_condition
from obx.space.formulas import holds
from obx.space.space import Space
from obx.space.spelling import spell_value
from obx.tables.rows import read_instance

ENGINES = {"sqlite": lambda: sqlite3.connect(":memory:"), "duckdb": duckdb.connect}
REAL, INTEGER = Attribute.real("v", missing=True), Attribute.integer("v", missing=True)
FLOATS = [0.1, 0.3, 0.1 + 0.2, -2.5, 0.0, 9.0, 10.0, 1e-30, 1e30, 0.9424502837770503, 16777217.0]
HUGE = [2**53 - 1, 2**53, 2**53 + 1, -(2**53) - 1, 2**63 - 2]


def among(*categories):
    return Attribute.categorical("v", categories, missing=True)


# The attribute, the column's type, and its cells beside NULL.
COLUMNS = {
    "double": (REAL, "DOUBLE PRECISION", [*FLOATS, -0.0, math.nan, -math.nan]),
    "float32": (REAL, "REAL", [*(float(np.float32(n)) for n in FLOATS), math.nan]),
    "decimal": (REAL, "DECIMAL(9, 3)", [Decimal("0.1"), Decimal("-2.5"), Decimal("0.301")]),
    "reals as text": (REAL, "TEXT", [*map(repr, FLOATS), "", " ", "NA", "NaN", " 9 "]),
    "never missing": (Attribute.real("v"), "TEXT", ["9", "10", "-2.5"]),
    "integer": (INTEGER, "INTEGER", [-(2**31), -1, 0, 9, 2**31 - 1]),
    "bigint": (INTEGER, "BIGINT", [0, 9, *HUGE]),
    "integers as floats": (INTEGER, "DOUBLE PRECISION", [-1.0, 9.0, 2.0**53, math.nan]),
    "integers as text": (INTEGER, "TEXT", ["9", "10", "10.0", "1e+05", "", "n/a", str(HUGE[2])]),
    "words": (among("Oak", "elm", "Été", "it's"), "TEXT", ["Oak", " OAK", "elm ", "Été", ""]),
    "lookalikes": (
        among("Oak", "oak", "oak ", "öak", "oakoak", " ", "NaN"),
        "TEXT COLLATE NOCASE",
        ["Oak", "oak", "oak ", "öak", "oakoak", " ", "", "NaN"],
    ),
    "only gaps": (among("oak", "elm"), "DOUBLE PRECISION", [math.nan]),
    "booleans": (among(True, False), "BOOLEAN", [True, False]),
    "booleans as text": (among(True, False), "TEXT", ["True", "false", ""]),
    "booleans as floats": (among(True, False), "DOUBLE PRECISION", [1.0, 0.0, math.nan]),
    "codes": (among("01", "1", "2"), "TEXT", ["01", "1", "2"]),
    "codes as integers": (among("1", "2", "x"), "INTEGER", [1, 2]),
    "codes as floats": (among("1", "-2", "x"), "DOUBLE PRECISION", [1.0, -2.0, math.nan]),
    "doses": (among(0.1, 1, 2.5), "DOUBLE PRECISION", [0.1, 1.0, 2.5, math.nan]),
    "long codes": (among(1, *HUGE), "BIGINT", [1, *HUGE]),
    "mixed": (among(0, 1, 2.5, "3 or More"), "TEXT", ["0", "1.0", "2.5", "3 or More", ""]),
}


def fill(database, columns, rows):
    database.execute(f"CREATE TABLE data (id INTEGER, {columns})")
    marks = ", ".join("?" * (len(rows[0]) + 1))
    stored = [
        [number, *(str(cell) if isinstance(cell, Decimal) else cell for cell in row)]
        for number, row in enumerate(rows)
    ]
    database.executemany(f"INSERT INTO data VALUES ({marks})", stored)


def compare(database, space, rows, text, **options):
    formula = parse_condition(text, space, "test").formula
    instances = [read_instance(space, dict(zip(space.positions, row, strict=True))) for row in rows]
    expected = [number for number, instance in enumerate(instances) if holds(formula, instance)]
    sql = select(formula, space, "data", **options)
    assert sorted(row[0] for row in database.execute(sql).fetchall()) == expected, (text, sql)


def conditions(attribute, cells, rng):
    space = Space((attribute,))
    present = [attribute.value(read_instance(space, {"v": cell})[0]) for cell in cells]
    values = [value for value in present if value is not None]
    values += FLOATS[:7] if attribute.is_numeric else attribute.categories
    written = list(map(spell_value, values))
    signs = ["=", "!=", "<", "<=", ">", ">="] if attribute.is_numeric else ["=", "!="]
    atoms = [f"v {sign} {value}" for value in dict.fromkeys(written) for sign in signs]
    yield from ("v is missing", "v is not missing")
    yield from rng.sample(atoms, min(len(atoms), 40))
    for _ in range(10):
        yield f"not {rng.choice(atoms)} {rng.choice(['and', 'or'])} {rng.choice(atoms)}"
        yield f"v in {{{', '.join(rng.choices(written, k=3))}}}"


@pytest.fixture(params=ENGINES)
def database(request):
    with closing(ENGINES[request.param]()) as connection:
        yield connection


@pytest.mark.parametrize("name", COLUMNS)
def test_a_column_of_any_type_is_read_as_obx_reads_it(database, name):
    attribute, kind, cells = COLUMNS[name]
    rows = [[cell] for cell in [*cells, *[None] * attribute.may_be_missing]]
    fill(database, f"v {kind}", rows)
    for text in conditions(attribute, cells, random.Random(name)):
        compare(database, Space((attribute,)), rows, text)


def test_sqlite_keeps_an_empty_text_in_a_column_of_numbers():
    rows = [[7.5], [""], ["NA"], [None], [0.0]]
    with closing(ENGINES["sqlite"]()) as database:
        fill(database, "v REAL", rows)
        for text in "v > 5", "v < 5", "v is missing", "not v >= 0":
            compare(database, Space((REAL,)), rows, text)


@pytest.mark.parametrize("kind", ["INTEGER", "DOUBLE PRECISION", "TEXT"])
def test_arithmetic_is_in_64_bits_and_passes_over_gaps(database, kind):
    rng = random.Random(kind)
    space = Space(tuple(Attribute.integer(name, -(10**5), 10**5, missing=True) for name in "ab"))
    gap = {"INTEGER": None, "DOUBLE PRECISION": math.nan, "TEXT": ""}[kind]
    cells = [gap, -70_000, 0, 9, 10, 100_000]
    rows = [[a, b] for a in cells for b in cells]
    fill(database, f"a {kind}, b {kind}", rows)
    sides = ["a * b", "a / 70000 + b / 90000", "a * 0.00001", "100000 * 100000 - a", "a / b", "a"]
    for _ in range(30):
        relation, negated = rng.choice(["=", "!=", "<", ">="]), rng.choice(["", "not "])
        compare(database, space, rows, f"{negated}{rng.choice(sides)} {relation} b")


def test_two_columns_of_reals(database):
    space = Space((Attribute.real("a", missing=True), Attribute.real("b", missing=True)))
    narrow = float(np.float32(0.1))
    rows = [[a, b] for a in (math.nan, narrow, 4.0) for b in (math.nan, None, 0.1, narrow)]
    fill(database, "a REAL, b DOUBLE PRECISION", rows)
    for text in "a = b", "a > b", "not a <= b", "a != b":
        compare(database, space, rows, text)
    compare(database, space, rows, "a / b > 2", approximate=True)


def test_each_bound_is_read_as_the_very_float(database):
    rng = random.Random(0)
    rows = [[rng.uniform(-1, 1) * 10 ** rng.randint(-5, 18)] for _ in range(300)]
    fill(database, "v DOUBLE PRECISION", rows)
    listed = ", ".join(spell_value(value) for (value,) in rows)
    compare(database, Space((REAL,)), rows, f"v in {{{listed}}}")


@pytest.mark.parametrize("categories", [(1, "1"), (True, "True"), (2, "2.0")])
def test_categories_that_differ_only_in_type_are_refused(categories):
    space = Space((among(*categories),))
    formula = parse_condition(f"v = {spell_value(categories[0])}", space, "test").formula
    with pytest.raises(QueryError, match="cannot tell the category"):
        select(formula, space, "data")
