import csv
import json
from itertools import islice

import pandas as pd
import pytest

from obx.api import table_runs
from obx.batch.outputs import writer_for
from tests.cli.running import run

COMMAND = ["explain", "age.obx", "--model", "age.rule", "--data", "rows.csv", "--id", "name"]
NAMES = ["=SUM(A1)", "<script>", *(f"n{index}" for index in range(2, 40))]
AGES = [70, "old", *range(2, 78, 2)]
STATUSES = [
    "explained",
    "invalid",
    *("needs_conditions" if 18 <= a < 65 else "explained" for a in AGES[2:]),
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "age.obx").write_text(
        "attribute age: integer 0..\nage >= 65 -> Old\nage < 18 -> Young"
    )
    (tmp_path / "age.rule").write_text("age > 40")
    pd.DataFrame({"name": NAMES, "age": AGES}).to_csv(tmp_path / "rows.csv", index=False)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def interrupted(capsys, folder, monkeypatch):
    """A run that Ctrl-C stopped after seven rows, in the middle of writing the eighth."""

    def stopping(rows, *_):
        yield from islice(rows, 7)
        raise KeyboardInterrupt

    with monkeypatch.context() as patched:
        patched.setattr(table_runs, "tracked", stopping)
        ran = run(capsys, *COMMAND, "--output", "out.jsonl")
    assert (ran.status, "--resume" in ran.err) == (130, True)
    assert not (folder / "out.jsonl").exists()
    with (folder / "out.jsonl.partial").open("a") as journal:
        journal.write('{"format": 1, "ro')


def test_json_is_one_object_a_line_and_a_bad_row_stops_nothing(capsys):
    ran = run(capsys, *COMMAND, "--format", "json")
    assert ran.status == 0
    assert [(r["row"], r["id"], r["status"]) for r in ran.records] == list(
        zip(range(40), NAMES, STATUSES, strict=True)
    )
    assert "outside its domain" in ran.records[1]["error"]
    assert ran.records[0]["explanations"][0]["coverage"] == 7


def test_text_is_one_line_a_row(capsys):
    assert run(capsys, *COMMAND).out.splitlines()[0] == "0\t=SUM(A1)\tTrue\texplained\tOld"


def test_a_slow_row_is_reported_in_its_place(capsys):
    ran = run(capsys, *COMMAND, "--format", "json", "--timeout", "0")
    assert (ran.status, [r["status"] for r in ran.records[:3]]) == (
        0,
        ["unknown", "invalid", "unknown"],
    )


def test_a_spreadsheet_gets_no_formula(capsys, folder):
    run(capsys, *COMMAND, "--output", "out.csv")
    lines = list(csv.DictReader((folder / "out.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert [line["id"] for line in lines[:2]] == ["'=SUM(A1)", "<script>"]
    assert [line["status"] for line in lines] == STATUSES


def test_a_carriage_return_starts_no_line_of_a_spreadsheet(capsys, folder):
    (folder / "rows.csv").write_bytes(b'name,age\n"a\r=SUM(A1)",70\n')
    run(capsys, *COMMAND, "--output", "out.csv")
    with (folder / "out.csv").open(newline="") as written:
        assert [line["id"] for line in csv.DictReader(written)] == ["a\r=SUM(A1)"]


def test_parquet_takes_classes_of_several_types_as_text(folder):
    labels = enumerate((0, "many"))
    records = [{"row": n, "prediction": label, "explanations": []} for n, label in labels]
    writer_for(folder / "out.parquet", (0, "many"))(iter(records), folder / "out.parquet")
    assert pd.read_parquet("out.parquet")["prediction"].tolist() == ["0", "many"]


def test_parquet_keeps_types(capsys):
    run(capsys, *COMMAND, "--output", "out.parquet")
    written = pd.read_parquet("out.parquet")
    assert (written["status"].tolist(), written["id"].tolist()) == (STATUSES, NAMES)
    assert written["prediction"].tolist()[:3] == [True, None, False]


@pytest.mark.usefixtures("interrupted")
def test_an_interrupted_run_resumes_after_its_finished_rows(capsys, folder):
    journal = folder / "out.jsonl.partial"
    journal.write_text(journal.read_text().replace('"n2"', '"kept"'))
    assert "--resume" in run(capsys, *COMMAND, "--output", "out.jsonl").err
    assert run(capsys, *COMMAND, "--output", "out.jsonl", "--resume").status == 0
    records = [json.loads(line) for line in (folder / "out.jsonl").read_text().splitlines()]
    assert [(r["row"], r["status"]) for r in records] == list(enumerate(STATUSES))
    assert records[2]["id"] == "kept"
    assert not journal.exists()


@pytest.mark.usefixtures("interrupted")
@pytest.mark.parametrize(
    ("name", "addition", "changed"),
    [
        ("age.rule", " and age < 99", "model"),
        ("age.obx", "\nage > 60 -> Old", "specification"),
        ("age.obx", "\nclass Old subclass of Person", "ontology"),
        ("rows.csv", "late,3\n", "table"),
    ],
)
def test_a_run_does_not_resume_under_other_inputs(capsys, folder, name, addition, changed):
    with (folder / name).open("a") as file:
        file.write(addition)
    ran = run(capsys, *COMMAND, "--output", "out.jsonl", "--resume")
    assert ran.status == 2
    assert f"the {changed} changed" in ran.err


@pytest.mark.parametrize(
    ("output", "message"),
    [("out.txt", "must end in"), ("rows.csv", "the table itself"), ("no/out.csv", "cannot write")],
)
def test_a_bad_output_is_refused_before_the_work(capsys, output, message):
    ran = run(capsys, *COMMAND, "--output", output)
    assert (ran.status, message in ran.err) == (2, True)
