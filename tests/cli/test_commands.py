import os
import shutil
import subprocess
import sys

import pytest
import skops.io

from tests import workloads
from tests.cli.running import run
from tests.paths import ROOT

MOVIES = [ROOT / "mappings/movies.obx", "--model", ROOT / "examples/movies.rule"]
ROW = ["--instance", "critic=10,public=10,low_budget=yes,famous_cast=no"]
JSON = ["--format", "json"]


def test_the_text_tells_the_terms_why_each_holds_and_the_guarantee(capsys):
    ran = run(capsys, "explain", *MOVIES, *ROW)
    assert (ran.status, ran.err) == (0, "")
    for part in (
        "Prediction: true",
        "“B movie” and “cult movie”",
        "Proved: every possible instance",
        "public is 10, and line 9 says: public = 10 -> PubliclyAcclaimed",
        "“publicly acclaimed” is a kind of “cult movie”",
    ):
        assert part in ran.out


def test_where_terms_do_not_decide_the_counterexample_stands_beside_the_row(capsys):
    ran = run(
        capsys, "explain", *MOVIES, "--instance", "critic=6,public=6,low_budget=yes,famous_cast=no"
    )
    assert "terms alone do not decide" in ran.out
    assert ran.out.split()[-4:] == ["*", "prediction", "true", "false"]


@pytest.mark.parametrize(("mapping", "is_told"), [("a > 2 -> A", False), ("b > 2 -> B", True)])
def test_a_missing_value_is_told_unless_a_term_rules_it_out(capsys, folder, mapping, is_told):
    attributes = "attribute a: integer or missing\nattribute b: integer\n"
    (folder / "a.obx").write_text(attributes + mapping)
    (folder / "a.rule").write_text("(a > 2 and a < 7 or a is missing) and b > 2")
    ran = run(capsys, "explain", "a.obx", "--model", "a.rule", "--instance", "a=5,b=5")
    assert "a <= 6" in ran.out and ("a is missing]" in ran.out) == is_told


def test_a_row_of_a_table_under_a_skops_forest(capsys, tmp_path):
    skops.io.dump(workloads.model("heart", "forest"), tmp_path / "forest.skops")
    files = ["--model", tmp_path / "forest.skops", "--data", ROOT / "examples/data/heart.csv"]
    ran = run(capsys, "explain", ROOT / "mappings/heart.obx", *files, "--row", 1, *JSON)
    expected = workloads.explainer("heart", "forest").explain(workloads.table("heart")[0].iloc[1])
    assert ran.records == [expected.to_dict()]


@pytest.mark.parametrize(
    ("arguments", "status", "reason"),
    [
        ([*ROW, "--query", "CultMovie and BMovie"], 0, "proved"),
        ([*ROW, "--query", "BMovie"], 1, "counterexample"),
        ([*ROW, "--query", "[critic < 3]"], 1, "row_not_covered"),
        (["--prediction", "false", "--query", "[famous_cast = yes]"], 0, "proved"),
        (["--prediction", "true", "--query", "BMovie and [famous_cast = yes]"], 1, "no_instance"),
        ([*ROW, "--query", "BMovie", "--timeout", "0"], 3, "timeout"),
    ],
)
def test_verify_exits_by_its_verdict(capsys, arguments, status, reason):
    ran = run(capsys, "verify", *MOVIES, *arguments, *JSON)
    assert (ran.status, ran.records[0]["reason"]) == (status, reason)
    assert run(capsys, "verify", *MOVIES, *arguments).status == status


def test_no_answer_in_time_is_status_three(capsys):
    ran = run(capsys, "explain", *MOVIES, *ROW, "--timeout", "0", *JSON)
    assert (ran.status, ran.records[0]["status"]) == (3, "unknown")


def test_why_not_tells_the_change_as_terms_lost(capsys):
    (record,) = run(capsys, "why-not", *MOVIES, *ROW, *JSON).records
    assert record["changes"] == {"famous_cast": {"from": "no", "to": "yes"}}
    assert (record["terms_lost"], record["target"], record["minimum"]) == (["BMovie"], False, True)
    ran = run(capsys, "why-not", *MOVIES, *ROW, "--frozen", "famous_cast", "--rising", "critic")
    assert (ran.status, "no allowed change" in ran.out) == (0, True)


def test_a_repeated_list_of_names_adds_up(capsys):
    frozen = ["--frozen", "critic,public", "--frozen", "famous_cast"]
    assert run(capsys, "why-not", *MOVIES, *ROW, *frozen[2:], *JSON).records[0]["changes"]
    ran = run(capsys, "why-not", *MOVIES, *ROW, *frozen, *JSON)
    assert ran.records[0]["status"] == "impossible"


def test_a_closed_pipe_is_no_refutation():
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-c", "from obx.cli import main; main()", "explain", *MOVIES, *ROW]
    with os.fdopen(writer) as output:
        done = subprocess.run(command, stdout=output, stderr=subprocess.PIPE, check=False)
    assert (done.returncode, done.stderr) == (141, b"")


def test_sensitivity_for_a_row_and_for_any(capsys):
    question = ["sensitivity", *MOVIES, "--attributes", "critic"]
    assert "cannot change this decision" in run(capsys, *question, *ROW).out
    assert "can change a decision" in run(capsys, *question).out


@pytest.fixture
def folder(tmp_path, monkeypatch):
    files = {
        "ok.obx": "attribute age: integer 0..120\nassume age != 13\nage >= 18 -> Adult",
        "syntax.obx": "attribute age integer",
        "term.obx": 'ontology "movies.ttl"\nattribute age: integer\nage > 1 -> BMovy',
        "lost.obx": 'ontology "lost.ttl"\nattribute age: integer',
        "nothing.obx": "attribute age: integer\nassume age > 1\nassume age < 1",
        "quotes.obx": "attribute age: integer\nclass Old “old”",
        "age.rule": "age > 30",
        "other.rule": "height > 30",
        "junk.skops": "not a model",
        "rows.csv": "age\n40\n200\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "latin.obx").write_bytes("attribute âge: integer".encode("latin-1"))
    shutil.copy(ROOT / "ontologies/movies.ttl", tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.usefixtures("folder")
@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("absent.obx --model age.rule --instance age=1", "cannot read absent.obx"),
        ("ok.obx --model absent.rule --instance age=1", "cannot read absent.rule"),
        ("lost.obx --model age.rule --instance age=1", "lost.ttl"),
        ("latin.obx --model age.rule --instance age=1", "save it as UTF-8"),
        ("syntax.obx --model age.rule --instance age=1", "syntax.obx:1:15: unexpected"),
        ("term.obx --model age.rule --instance age=1", "BMovie"),
        ("nothing.obx --model age.rule --instance age=1", "no instance satisfies"),
        ("ok.obx --model age.rule --instance age=200", "outside its domain"),
        ("ok.obx --model age.rule --instance age=13", "breaks “assume age != 13”"),
        ("ok.obx --model age.rule --instance age", "expected '='"),
        ("ok.obx --model age.rule --instance age=1,age=2", "twice"),
        ("ok.obx --model age.rule --instance age=1 --instance age=2", "--instance is given 2"),
        ("quotes.obx --model age.rule --instance age=1", "write a straight quote"),
        ("ok.obx --model other.rule --instance age=1", "unknown attribute height"),
        ("ok.obx --model junk.skops --instance age=1", "junk.skops"),
        ("ok.obx --model age.rule", "either --instance, or --data"),
        ("ok.obx --model age.rule --data rows.csv --row 1", "row 1: age = 200"),
        ("ok.obx --model age.rule --data rows.csv --row 2", "has no row 2"),
    ],
)
def test_bad_input_is_one_message_and_status_two(capsys, command, message):
    ran = run(capsys, "explain", *command.split())
    assert (ran.status, ran.out, ran.err.count("error: ")) == (2, "", 1)
    assert message in ran.err


def test_check_reports_what_is_doubtful(capsys, folder):
    (folder / "doubtful.obx").write_text(
        "attribute age: integer 0..120\nattribute height: real or missing\nattribute ward: {a, b}\n"
        "age > 130 -> Ancient\nage >= 0 -> Born\nage >= 18 -> Adult\nage * age > 300 -> Voter\n"
        "not height > 2 -> Short\nclass Voters"
    )
    (folder / "ward.rule").write_text("ward = a")
    ran = run(capsys, "check", "doubtful.obx", "--model", "ward.rule", *JSON)
    found = {remark["kind"]: remark["message"] for remark in ran.records[0]["remarks"]}
    expected = {
        "never_fires": "age > 130",
        "unreached": "Voters; did you mean Voter?",
        "always_true": "Born",
        "equivalent": "Adult, Voter",
        "unmentioned": "ward",
        "wording": "height is missing",
    }
    assert (ran.status, set(found)) == (0, set(expected))
    assert all(part in found[kind] for kind, part in expected.items())


@pytest.mark.usefixtures("folder")
@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ("ok.obx --model age.rule", 0, "consistent"),
        ("syntax.obx", 1, "syntax.obx:1:15"),
        ("nothing.obx", 1, "no instance satisfies"),
        ("ok.obx --model other.rule", 1, "height"),
        ("ok.obx --data rows.csv", 1, "row 1: age = 200"),
        ("absent.obx", 2, "cannot read"),
        ("ok.obx --timeout 0", 3, "Unfinished"),
    ],
)
def test_check_exits_by_what_it_found(capsys, command, status, message):
    ran = run(capsys, "check", *command.split())
    assert ran.status == status
    assert message in ran.out + ran.err


def test_users_text_cannot_drive_the_terminal(capsys, folder):
    (folder / "evil.obx").write_text(
        'attribute age: integer\nclass A "\x1b[2J[red]x"\nage > 30 -> A'
    )
    ran = run(capsys, "explain", "evil.obx", "--model", "age.rule", "--instance", "age=40")
    assert "\\x1b[2J[red]x" in ran.out
