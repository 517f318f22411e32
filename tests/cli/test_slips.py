"""Files as people really save them, and runs that something disturbs."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import joblib
import pandas as pd
import psutil
import pytest

import obx
from obx.batch import outputs
from obx.batch.journal import Journal
from tests.cli.running import run
from tests.paths import ROOT

RULE = ["s.obx", "--model", "m.rule", "--data", "t.csv"]
OBX = [sys.executable, "-m", "obx"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "s.obx").write_text('attribute a_b: integer\nclass Big "≥ 5"\na_b > 4 -> Big')
    (tmp_path / "m.rule").write_text("a_b > 4")
    (tmp_path / "t.csv").write_text("a_b\n7\n1\n2\n")
    return tmp_path


@pytest.mark.parametrize("header", ["A B", "a-b", "ａ＿ｂ", "a_b,a b", "A_B,a-b"])
def test_a_header_is_matched_by_its_closest_spelling(header, folder):
    (folder / "t.csv").write_text(f"{header}\n7{',0' * header.count(',')}\n")
    explainer = obx.Explainer("m.rule", "s.obx")
    for table in "t.csv", pd.read_csv("t.csv"):
        assert explainer.explain_table(table)["prediction"].tolist() == [True]


def test_an_ambiguous_header_is_refused():
    with pytest.raises(obx.DataError, match="two columns called a_b"):
        obx.Explainer("m.rule", "s.obx").explain({"a b": 7, "a-b": 0})
    spec = obx.parse_spec("attribute a_b: integer\nattribute `a-b`: integer")
    with pytest.raises(obx.DataError, match="no value for"):
        obx.Explainer("m.rule", spec).explain({"a b": 7})


@pytest.mark.parametrize(
    ("text", "status", "said"),
    [
        ("1,1.75,41\n2,3.25,40\n3,4.75,41\n", 2, "header looks like a row of data"),
        ("north,10\nsouth,20\nnorth,30\n", 2, "header looks like a row of data"),
        ("Ann,34,1.5\nBo,40,1.7\n", 0, "header looks like a row of data"),
        ("region,n\nnorth,10\nsouth,20\nnorth,5\nTotal,35\n", 0, "“Total” is left out"),
        ("region,n\nnorth,10\nsouth,20\nnorth,5\n,35\n", 0, "if this last row is a total"),
        ("ratio,kind\n0.5,a\n0.7,b\n#DIV/0!,b\n", 0, "line 4: '#DIV/0!' makes categories"),
        ("fee,kind\n100,a\n$250,b\n", 0, "line 3: '$250' makes categories"),
    ],
)
def test_init_says_what_is_odd(text, status, said, folder, capsys):
    (folder / "t.csv").write_text(text)
    ran = run(capsys, "init", "--data", "t.csv")
    assert (ran.status, said in ran.err, "Total" in ran.out) == (status, True, False)


def test_years_are_a_header(folder, capsys):
    (folder / "t.csv").write_text("2019,2020\n5,6\n7,9\n")
    assert run(capsys, "init", "--data", "t.csv")[::2] == (0, "")


def test_a_draft_keeps_one_hot_columns_so(folder, capsys):
    (folder / "t.csv").write_text("t_x,t_y,t_z\n1,0,0\n0,1,0\n0,0,1\n")
    (folder / "m.rule").write_text("t_y = 0 and t_z = 0")
    run(capsys, "init", "--data", "t.csv", "--output", "d.obx")
    assert obx.Explainer("m.rule", "d.obx").verify(query="[t_x = 1]", prediction=True).holds


def test_a_table_without_rows_warns(folder, capsys):
    (folder / "t.csv").write_text("a_b\n")
    assert run(capsys, "explain", *RULE) == (0, "", "warning: the table has no rows\n")


@pytest.mark.parametrize(("file", "kind"), [("m.rule", "a model"), ("t.csv", "a table")])
def test_another_file_in_the_place_of_the_specification(file, kind, capsys):
    assert f"seems to be {kind}" in run(capsys, "explain", file, *RULE[1:]).err


def test_classify_has_a_time_limit(capsys):
    ran = run(capsys, "classify", ROOT / "ontologies/heart.ttl", "--timeout", "0")
    assert ran == (3, "", "no answer: the time limit passed\n")


def test_a_journal_in_use_is_not_resumed(folder, capsys):
    with Journal(folder / "o.jsonl.partial", {}).locked():
        ran = run(capsys, "explain", *RULE, "--output", "o.jsonl", "--resume")
    assert (ran.status, "another run" in ran.err) == (2, True)
    assert run(capsys, "explain", *RULE, "--output", "o.jsonl", "--resume").status == 0
    assert sorted(path.name for path in folder.glob("*o.jsonl*")) == ["o.jsonl"]


def test_output_to_a_narrow_encoding():
    environment = {**os.environ, "PYTHONIOENCODING": "cp1252"}
    done = subprocess.run(
        [*OBX, "explain", *RULE, "--row", "0"], env=environment, capture_output=True
    )
    assert (done.returncode, b"\\u2265 5" in done.stdout) == (0, True)


def test_a_crash_does_not_read_as_refuted(monkeypatch, capsys):
    monkeypatch.setattr(obx.Explainer, "verify", None)
    assert run(capsys, "verify", *RULE, "--row", "0", "--query", "Big").status == 70


@pytest.mark.parametrize(("sent", "status"), [(signal.SIGTERM, 143), (signal.SIGKILL, -9)])
def test_workers_end_with_the_command(sent, status, folder):
    (folder / "m.rule").write_text("a_b * a_b > 7")
    pd.DataFrame({"a_b": range(200_000)}).to_csv("t.csv", index=False)
    command = subprocess.Popen([*OBX, "explain", *RULE, "--jobs", "2", "--output", "o.jsonl"])
    journal = folder / "o.jsonl.partial"
    while not journal.exists() or journal.stat().st_size < 20_000:
        assert command.poll() is None
        time.sleep(0.05)
    workers = psutil.Process(command.pid).children(recursive=True)
    command.send_signal(sent)
    assert command.wait() == status and workers

    def is_running(worker):
        try:
            return worker.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    for _ in range(600):
        workers = list(filter(is_running, workers))
        time.sleep(0.05 if workers else 0)
    assert not workers


def test_ctrl_c_keeps_the_finished_rows(monkeypatch):
    def interrupted(*arguments):
        yield from islice(explain_rows(*arguments), 2)
        raise KeyboardInterrupt

    explain_rows = outputs.explain_rows
    monkeypatch.setattr(outputs, "explain_rows", interrupted)
    for table in "t.csv", pd.read_csv("t.csv"):
        with pytest.warns(UserWarning, match="interrupted after 2 of 3 rows"):
            explained = obx.Explainer("m.rule", "s.obx").explain_table(table)
        assert explained["status"].tolist() == ["explained", "needs_conditions", "unknown"]


def test_the_multiprocessing_backend():
    with joblib.parallel_config(backend="multiprocessing"):
        explained = obx.Explainer("m.rule", "s.obx").explain_table("t.csv", n_jobs=2)
    assert explained["prediction"].tolist() == [True, False, False]


def test_queries_from_several_threads():
    model = obx.load_boolean_model(ROOT / "examples/boolean/tree.json")
    row = "1" * model.dimension

    def answers(name):
        return len(list(obx.ask(model, f"AXp(u, {name})", u=row)))

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(8) as threads:
            counts = set(threads.map(answers, [f"x{n}" for n in range(32)], timeout=120))
    finally:
        sys.setswitchinterval(interval)
    assert counts == {answers("x")} != {0}
