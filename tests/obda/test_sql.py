"""A mapping's SQL, against the databases themselves."""

import random
from itertools import product

import pytest

import obx
from tests.databases import execute
from tests.obda import wells

TEXTS, WHOLES, REALS = ["a", "B", "ab", "a b", None], [-2, 0, 1, 3, 7, None], [0.1, 2.5, 3.0, None]
ATTRIBUTES = """
attribute s: {a, B, ab, "a b"} or missing
attribute k: {0, 1, 7} or missing
attribute m: integer or missing
attribute n: integer -2..7 or missing
attribute x: real or missing
"""


def random_test(draw):
    sign = draw.choice(["=", "<>", "<", "<=", ">", ">="])
    text, number = (
        draw.choice(own) for own in (["'a'", "'b'", "'B'", "'ab'"], ["0", "1", "-2", "3"])
    )
    whole, other = draw.sample(["k", "m", "n"], 2)
    negated = draw.choice(["", "NOT "])
    return draw.choice(
        [
            f"s {draw.choice(['=', '<>'])} {text}",
            f"{whole} {sign} {number}",
            f"{number} {sign} {whole}",
            f"{whole} {sign} '{number}'",
            f"x {sign} {draw.choice(['0.1', '2.5', '3', '2.75'])}",
            f"m {sign} n",
            f"m {sign} x",
            f"2 * m - n {sign} {number}",
            f"{draw.choice('skmx')} IS {negated}NULL",
            f"s {negated}IN ({text}, 'a b')",
            f"{whole} {negated}IN ({number}, {draw.choice(['7', 'NULL'])})",
            f"{whole} {negated}BETWEEN {number} AND 3",
            f"LOWER(s) {negated}LIKE '{draw.choice(['a%', '_', '%b', 'a_b', '%a%b%'])}'",
            "UPPER(s) || 'x' = 'ABx'",
            "LENGTH(REPLACE(s, ' ', '')) = 2",
            f"COALESCE({whole}, {number}) {sign} 1",
            f"NULLIF({whole}, {number}) IS NULL",
            f"CASE WHEN {other} > 0 THEN {whole} ELSE 3 END {sign} {number}",
            f"CASE s WHEN {text} THEN 1 WHEN 'a b' THEN 2 END = 1",
            f"({whole} > {number}) IS {negated}{draw.choice(['TRUE', 'FALSE'])}",
        ]
    )


def random_condition(draw, depth=2):
    if depth == 0 or draw.random() < 0.2:
        return random_test(draw)
    parts = (f"({random_condition(draw, depth - 1)})" for _ in range(2))
    return f"{draw.choice(['', 'NOT '])}({draw.choice([' AND ', ' OR ']).join(parts)})"


def as_sql(value):
    return "NULL" if value is None else repr(value)


def test_each_row_has_the_classes_that_the_database_selects_it_for(empty_database, tmp_path):
    draw = random.Random(7)
    rows = draw.sample(list(product(TEXTS, [0, 1, 7, None], WHOLES, WHOLES, REALS)), 200)
    values = ", ".join(f"({', '.join(map(as_sql, (n, *row)))})" for n, row in enumerate(rows))
    columns = "id INTEGER, s TEXT, k INTEGER, m INTEGER, n INTEGER, x DOUBLE PRECISION"
    execute(empty_database, f"CREATE TABLE well ({columns})", f"INSERT INTO well VALUES {values}")
    queries = {f"C{n}": f"SELECT id FROM well WHERE {random_condition(draw)}" for n in range(150)}
    mappings = {name: (f":well/{{id}} a :{name}", sql) for name, sql in queries.items()}
    spec = obx.load_spec(wells.write_spec(tmp_path, mappings, ATTRIBUTES))
    assert wells.causes(spec) == {}

    table = obx.read_table(empty_database, table="well")
    heads = {row["id"]: wells.heads_of(spec, row) for row in table.to_dict("records")}
    for name, sql in queries.items():
        selected = {number for (number,) in execute(empty_database, sql)}
        assert {number for number, own in heads.items() if name in own} == selected, sql


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT id, number AS v FROM well, company WHERE name = operator AND size <> 'minor'",
        "SELECT w.id, c.size v FROM well w JOIN company c ON w.operator = c.name AND w.depth > 500",
        "SELECT id, size v FROM (SELECT id, operator name FROM well) w JOIN company USING (name)",
        "SELECT id, b.name v FROM well, company a, company b "
        "WHERE operator = a.name AND a.size = b.size",
        "SELECT id, name v FROM well JOIN company ON depth > number AND depth <> 900",
        "SELECT id, purpose v FROM well "
        "WHERE operator IN (SELECT name FROM company WHERE number > 10)",
        "SELECT id, purpose v FROM well UNION ALL SELECT id, operator FROM well WHERE depth < 1000",
        "SELECT DISTINCT id, CASE WHEN depth >= 3000 THEN 'deep' ELSE 'other' END v "
        "FROM well ORDER BY id",
        "SELECT id, purpose || '-' || operator AS v, depth / 2 AS unused FROM well",
        "SELECT id, purpose v FROM well WHERE depth > 500 -- deep\n AND depth > -1 /* known */",
        'SELECT "ID", [Purpose] AS `V` FROM main.WELL',
    ],
)
def test_joins_and_results_are_those_of_the_database(sql, tmp_path):
    spec = wells.load(tmp_path, {"m": (':well/{id} :note "{v}"', sql)})
    assert wells.causes(spec) == {}
    found = {
        (row["id"], head)
        for row in wells.table(tmp_path).to_dict("records")
        for head in wells.heads_of(spec, row)
    }
    results = execute(wells.make_database(tmp_path), sql)
    assert found == {(n, f'note value "{v}"') for n, v, *_ in results if v is not None}


@pytest.mark.parametrize(
    "sql, cause",
    [
        ("SELECT id FROM well WHERE depth / 2 > 100", "cannot evaluate SQL like depth / 2"),
        ("SELECT id FROM well WHERE depth * 0.3 > 100", "may round"),
        ("SELECT id FROM well WHERE operator < 'G'", "collation"),
        ("SELECT id FROM well WHERE soundex(operator) = 'E410'", "cannot evaluate"),
        ("SELECT id FROM well WHERE operator LIKE 'E!%' ESCAPE '!'", "cannot evaluate"),
        ("SELECT id FROM well WHERE operator NOT IN (SELECT name FROM company)", "cannot evaluate"),
        ("SELECT id FROM well LEFT JOIN company ON operator = name", "LEFT JOIN"),
        ("SELECT id FROM well GROUP BY id", "GROUP"),
        ("SELECT id, max(depth) FROM well", "cannot evaluate"),
        ("SELECT id FROM well LIMIT 1", "LIMIT"),
        ("SELECT id FROM well EXCEPT SELECT twin FROM well", "no plain SELECT"),
        ("SELECT id FROM well JOIN rig ON operator = rig.owner", "no table rig"),
        ("SELECT depth FROM well", "no column id"),
        ("SELECT id FROM well WHERE", "cannot be parsed"),
        ("DELETE FROM well", "not one SELECT"),
    ],
)
def test_what_cannot_be_turned_is_named_and_is_a_caveat(sql, cause, tmp_path):
    mappings = wells.MAPPINGS | {"odd": (":well/{id} a :Wildcat", sql)}
    explainer = wells.explainer(tmp_path, "purpose = WILDCAT", mappings)
    (remark,) = (own for own in obx.check(explainer.spec).remarks if "odd of wells" in own.message)
    assert cause in remark.message
    assert "“Wildcat” only by 1 left-out mapping (odd of" in str(
        explainer.verify(query="Wildcat", prediction=True).caveats
    )
    assert not explainer.verify(query="drilledBy some Major", prediction=True).caveats


@pytest.mark.parametrize("kind", ["CHAR(4)", "VARCHAR(4)", "TEXT COLLATE NOCASE"])
def test_padding_and_letter_case_count_where_the_column_says_so(kind, empty_database, tmp_path):
    if "NOCASE" in kind and empty_database.startswith("postgresql"):
        kind = "TEXT"
    execute(
        empty_database,
        f"CREATE TABLE well (id INTEGER, s {kind})",
        "INSERT INTO well VALUES (1, 'OTA'), (2, 'ota'), (3, 'CORP'), (4, 'WEB '), (5, NULL)",
        "CREATE TABLE channel (code VARCHAR(4))",
        "INSERT INTO channel VALUES ('OTA'), ('WEB')",
    )
    tests = ["s <> 'OTA'", "s IN ('WEB', 'corp')", "s NOT LIKE 'ot%'", "LENGTH(s) = 3"]
    tests += "s || '!' = 'WEB!'", "s IN (SELECT code FROM channel)"
    tests += "s LIKE '%A'", "TRIM(s) = 'ota'", "COALESCE(s, 'x') = 'ota'"
    queries = {f"C{n}": f"SELECT id FROM well WHERE {test}" for n, test in enumerate(tests)}
    mappings = {name: (f":well/{{id}} a :{name}", sql) for name, sql in queries.items()}
    table = obx.read_table(empty_database, table="well")
    categories = ", ".join(f'"{own}"' for own in table.s.dropna())
    path = wells.write_spec(tmp_path, mappings, f"attribute s: {{{categories}}} or missing")
    spec = obx.load_spec(path, database=empty_database)
    # Only a collation that ignores letter case leaves some in doubt.
    assert "NOCASE" in kind or not wells.causes(spec)
    for name, sql in queries.items():
        if name in wells.causes(spec):
            continue
        having = {row.id for _, row in table.iterrows() if name in wells.heads_of(spec, row)}
        assert having == {number for (number,) in execute(empty_database, sql)}, sql
    # With no database to ask, padding is not guessed at.
    assert "trailing spaces" in wells.causes(obx.load_spec(path))["C1"][1]


@pytest.mark.parametrize(
    "test, is_left_out",
    [
        ("r >= 0.5", False),
        ("r >= 0.7", None),
        ("code = '7'", False),
        ("code > '50'", True),
        ("padded = '007'", True),
        ("(r = 0.5) = (r = 1)", None),
    ],
)
def test_a_columns_own_type_is_heeded_or_the_mapping_is_left_out(
    test, is_left_out, empty_database, tmp_path
):
    execute(
        empty_database,
        "CREATE TABLE well (id INTEGER, r REAL, code TEXT, padded TEXT)",
        "INSERT INTO well VALUES (1, 0.7, '7', '007'), (2, 0.1, '100', '7'), (3, 0.5, '60', '8')",
    )
    sql = f"SELECT id FROM well WHERE {test}"
    lines = "attribute r: real\nattribute code: integer\nattribute padded: integer"
    path = wells.write_spec(tmp_path, {"m": (":well/{id} a :Hit", sql)}, lines)
    spec = obx.load_spec(path, database=empty_database)
    # SQLite's REAL has 64 bits.
    is_left_out = not empty_database.startswith("sqlite") if is_left_out is None else is_left_out
    assert bool(wells.causes(spec)) == is_left_out
    rows = obx.read_table(empty_database, table="well").iterrows()
    having = {row.id for _, row in rows if wells.heads_of(spec, row)}
    assert having == (set() if is_left_out else {own for (own,) in execute(empty_database, sql)})


def test_a_category_is_padded_as_its_column_is(empty_database, tmp_path):
    execute(
        empty_database,
        "CREATE TABLE well (id INTEGER, s CHAR(3))",
        "INSERT INTO well VALUES (1, 'n')",
    )
    mappings = {"m": (':well/{id} :note "{s}!"', "SELECT * FROM well")}
    spec = obx.load_spec(
        wells.write_spec(tmp_path, mappings, "attribute s: {n, x}"), database=empty_database
    )
    ((stored,),) = execute(empty_database, "SELECT s FROM well")
    assert wells.heads_of(spec, {"s": "n"}) == {f'note value "{stored}!"'}
