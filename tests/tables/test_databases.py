import json
import pickle
import shutil
import traceback
from datetime import date
from decimal import Decimal

import pandas as pd
import pytest
import sqlalchemy

import obx
from obx.tables import database
from tests.cli.running import run
from tests.databases import PASSWORD, execute
from tests.obda import wells
from tests.paths import ROOT

LARGE = 2**62 + 1


@pytest.fixture
def url(empty_database):
    execute(empty_database, *wells.TABLES)
    return empty_database


@pytest.fixture
def files(tmp_path, monkeypatch):
    """The arguments that name a specification and a model."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "m.rule").write_text("operator in {Elf, Fina}")
    return wells.write_spec(tmp_path), "--model", "m.rule"


def test_values_arrive_as_they_are_stored(empty_database):
    execute(
        empty_database,
        "CREATE TABLE t (n BIGINT, d DECIMAL(30, 20), day DATE, code VARCHAR(5))",
        f"INSERT INTO t VALUES ({LARGE}, 0.10000000000000000001, '2020-02-29', '007')",
        "INSERT INTO t VALUES (NULL, NULL, NULL, NULL)",
    )
    frame = obx.read_table(empty_database, table="t")
    # SQLite has no such types.
    is_sqlite = empty_database.startswith("sqlite")
    stored = (
        (0.1, "2020-02-29") if is_sqlite else (Decimal("0.1" + "0" * 18 + "1"), date(2020, 2, 29))
    )
    assert [frame[name][0] for name in frame] == [LARGE, *stored, "007"]
    assert frame.iloc[1].isna().all()


def test_a_large_integer_beside_a_fraction_is_not_rounded(tmp_path):
    url = f"sqlite:///{tmp_path / 'mixed.db'}"
    execute(url, "CREATE TABLE t (n NUMERIC)", f"INSERT INTO t VALUES ({LARGE}), (0.5)")
    assert obx.read_table(url, table="t").n.tolist() == [LARGE, 0.5]


def test_a_query_comes_whole_and_in_its_order_over_several_chunks(url, monkeypatch):
    monkeypatch.setattr(database, "_ROWS_OF_A_CHUNK", 2)
    sql = "SELECT id, ':x' AS c FROM well WHERE id = 4 OR block LIKE '%' ORDER BY id DESC; -- all"
    assert obx.read_table(url, sql=sql).id.tolist() == [5, 4, 3, 2, 1]
    assert list(obx.read_table(url, sql="SELECT id FROM well WHERE id = 0")) == ["id"]


def test_rows_keep_their_numbers_after_an_update(url):
    execute(url, "UPDATE well SET depth = 1 WHERE id = 1")
    assert obx.read_table(url, table="WELL").id.tolist() == [1, 2, 3, 4, 5]


def test_a_view_and_a_table_of_a_schema(url):
    execute(url, "CREATE VIEW deep AS SELECT * FROM well WHERE depth > 1000")
    schema = "public" if url.startswith("postgresql") else "main"
    assert len(obx.read_table(url, table="deep")) == 2
    assert len(obx.read_table(url, table=f"{schema}.well")) == 5


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM well",
        "SELECT 1; COMMIT; DELETE FROM well",
        "WITH gone AS (DELETE FROM well RETURNING id) SELECT * FROM gone",
        "SELECT * INTO copied FROM well",
    ],
)
def test_only_a_select_is_sent(url, sql):
    with pytest.raises(obx.DatabaseError, match=r"not one SELECT|cannot be parsed"):
        obx.read_table(url, sql=sql)
    assert execute(url, "SELECT count(*) FROM well") == [(5,)]


def test_the_connection_itself_refuses_to_write(url):
    with (
        pytest.raises(obx.DatabaseError, match=r"read.?only"),
        database.Database(url)._connection() as connection,
    ):
        connection.exec_driver_sql("DELETE FROM well")


@pytest.mark.parametrize(
    "names, message",
    [
        ({"table": "wel"}, r"no table wel; did you mean well\?"),
        ({"table": "well; DROP TABLE well"}, "no table"),
        ({"sql": "SELECT dept FROM well"}, "dept"),
        ({}, "either the name of a table or an SQL query"),
    ],
)
def test_what_is_not_there(url, names, message):
    with pytest.raises(obx.ObxError, match=message):
        obx.read_table(url, **names)


def test_an_invalid_option(tmp_path):
    with pytest.raises(obx.DatabaseError, match="option"):
        obx.read_table(f"{wells.make_database(tmp_path)}?timeout=soon", table="well")


def test_a_file_that_is_not_there_is_not_made(tmp_path):
    with pytest.raises(obx.DatabaseError, match="there is no file"):
        obx.read_table(f"sqlite:///{tmp_path / 'typo.db'}", table="well")
    assert not list(tmp_path.iterdir())


def test_commands_give_what_they_give_for_a_file(url, files, capsys):
    obx.read_table(url, table="well").to_csv("wells.csv", index=False)

    def printed(*source):
        ran = run(capsys, "explain", *files, *source, "--format", "json")
        assert ran.status == 0, ran.err
        return ran.records

    from_a_file = printed("--data", "wells.csv", "--database", url)
    assert from_a_file[0]["explanations"][0]["terms"] == ["drilledBy some Major"]
    assert printed("--data", url, "--table", "well") == from_a_file
    assert printed("--data", url, "--sql", "SELECT * FROM well ORDER BY id") == from_a_file


def test_the_reference_may_be_another_table_of_the_same_database(url, files, capsys):
    source = "--data", url, "--table", "well", "--row", "0", "--format", "json"
    ran = run(
        capsys, "explain", *files, *source, "--reference-sql", "SELECT * FROM well WHERE id < 3"
    )
    assert ran.records[0]["explanations"][0]["coverage"] == 2


def test_a_trained_model_takes_a_table_with_decimals(empty_database):
    from tests import workloads

    rows = workloads.table("heart")[0]
    engine = sqlalchemy.create_engine(empty_database, poolclass=sqlalchemy.NullPool)
    with engine.begin() as connection:
        kinds = {"i": "INTEGER", "f": "DECIMAL(6, 2)", "b": "BOOLEAN"}
        columns = (f"{name} {kinds.get(rows[name].dtype.kind, 'TEXT')}" for name in rows)
        connection.exec_driver_sql(f"CREATE TABLE heart ({', '.join(columns)})")
        cells = rows.astype(object).where(rows.notna(), None).to_dict("records")
        table = sqlalchemy.table("heart", *map(sqlalchemy.column, rows))
        connection.execute(table.insert(), cells)
    stored, model = (
        obx.read_table(empty_database, table="heart"),
        workloads.model("heart", "forest"),
    )
    explainer = obx.Explainer(model, ROOT / "mappings/heart.obx", data=stored)
    assert explainer.explain_table(stored[:20]).prediction.tolist() == list(
        model.predict(rows[:20])
    )


def test_the_output_is_never_the_database(files, tmp_path, capsys):
    shutil.move(wells.make_database(tmp_path).removeprefix("sqlite:///"), "wells.csv")
    source = "--data", "sqlite:///wells.csv", "--table", "well"
    for command in "explain", "report":
        ran = run(capsys, command, *files, *source, "--output", "wells.csv")
        assert ran.status == 2 and "choose another" in ran.err


def test_nothing_that_is_written_has_the_password(postgresql, files, tmp_path, capsys, monkeypatch):
    execute(postgresql, "DROP SCHEMA public CASCADE", "CREATE SCHEMA public", *wells.TABLES)
    source = "--data", postgresql, "--table", "well"
    # The journal of a finished run is deleted.
    monkeypatch.setattr("pathlib.Path.unlink", lambda *_, **__: None)
    runs = [
        ("explain", *files, *source, "--output", "out.jsonl", "--records", "records"),
        ("reasons", *files, *source, "--row", "0", "--record", "record.json"),
        ("report", *files, *source, "--output", "report.html"),
        ("check", *files, *source),
        ("init", *source, "--mappings", "wells.obda", "--output", "draft.obx"),
        ("recheck", "record.json", "--reference", postgresql, "--reference-table", "well"),
    ]
    for arguments in runs:
        ran = run(capsys, *arguments)
        assert ran.status == 0 and PASSWORD not in ran.out + ran.err, ran
    written = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert tmp_path / "out.jsonl.partial" in written
    assert not [path for path in written if PASSWORD.encode() in path.read_bytes()]
    reference = json.loads((tmp_path / "record.json").read_text())["inputs"]["reference"]
    assert reference["database"].startswith("well of postgresql+psycopg://obx:***@")


def test_no_error_has_the_password(postgresql, files, capsys):
    wrong = postgresql.replace(PASSWORD, "wrong-7x")
    in_the_query = postgresql.replace(f":{PASSWORD}", "") + "?password=wrong-7x"
    unescaped, unknown = (
        wrong.replace("wrong", "a@wrong"),
        wrong.replace("postgresql+psycopg", "pg"),
    )
    for url in wrong, in_the_query, unescaped, unknown, wrong.replace("://", ":/"):
        with pytest.raises(obx.ObxError) as raised:
            obx.read_table(url, table="well")
        assert "7x" not in "".join(traceback.format_exception(raised.value))
        for arguments in (
            [*files, "--data", url, "--table", "well"],
            [*files, "--data", url],
            [*files, url],
            [url, "--model", "m.rule", "--instance", "a=1"],
        ):
            ran = run(capsys, "explain", *arguments)
            assert ran.status == 2 and "7x" not in ran.out + ran.err, ran


def test_a_url_is_no_path(files):
    explainer = obx.Explainer("m.rule", files[0])
    with pytest.raises(obx.DataError, match=r"use obx.read_table"):
        explainer.explain_table("sqlite:///wells.db")


def test_a_record_opens_no_database_and_sees_a_changed_lookup(files, tmp_path, capsys):
    url = wells.make_database(tmp_path)
    run(
        capsys,
        "explain",
        *files,
        "--data",
        url,
        "--table",
        "well",
        "--row",
        "0",
        "--record",
        "r.json",
    )
    with pytest.raises(obx.QueryError, match="--database"):
        obx.recheck("r.json")
    assert obx.recheck("r.json", database=url).holds
    execute(url, "UPDATE company SET size = 'major'")
    rechecked = obx.recheck("r.json", database=url)
    assert rechecked.holds is False and rechecked.changed == ("database",)


def test_an_explainer_with_a_database_goes_to_workers(files, tmp_path):
    spec = obx.load_spec(files[0], database=wells.make_database(tmp_path))
    explainer, rows = obx.Explainer("m.rule", spec), wells.table(tmp_path)
    copied = pickle.loads(pickle.dumps(explainer))
    pd.testing.assert_frame_equal(
        copied.explain_table(rows, n_jobs=2), explainer.explain_table(rows)
    )
