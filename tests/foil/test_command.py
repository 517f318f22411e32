import json

import pytest

from tests.cli import running
from tests.paths import ROOT

TREE = "examples/boolean/tree.json"
MOVIES = ["examples/movies.rule", "--spec", "mappings/movies.obx"]
FILM = "u={critic=10, public=10, low_budget=yes, famous_cast=no}"


@pytest.fixture
def obx(capsys, monkeypatch):
    monkeypatch.chdir(ROOT)

    def run(*arguments):
        return running.run(capsys, *arguments)

    return run


@pytest.mark.parametrize(
    "name",
    ["tree.json", "bdd.json", "circuit.json", "clauses.cnf", "terms.dnf", "c2d.nnf", "d4.nnf"],
)
def test_the_sample_files_hold_one_function(obx, name):
    status, out, _ = obx("ask", f"examples/boolean/{name}", "Pos(x)", "--all", "--format", "json")
    positive = ["1000", "1011", "1100", "1101", "1110", "1111"]
    assert status == 0
    assert json.loads(out) == {"format": 1, "answers": positive, "complete": True, "caveats": []}


def test_one_answer_is_not_called_complete(obx):
    _, out, _ = obx("ask", TREE, "mAXp(u, x)", "--let", "u=1111", "--format", "json")
    assert json.loads(out) == {"format": 1, "answers": ["11__"], "complete": False, "caveats": []}


def test_a_false_query_and_one_with_no_answer_are_still_answered(obx):
    assert obx("ask", TREE, "Pos(u)", "--let", "u=0000", "--format", "json")[:2] == (
        0,
        '{"format": 1, "holds": false, "caveats": []}\n',
    )
    assert obx("ask", TREE, "Pos(x) and Undef(x)") == (0, "", "there is no answer\n")


def test_a_query_file(obx):
    bound = ["--let", "u=1111", "--let", "known = 11__"]
    assert obx("ask", TREE, "examples/boolean/second.foil", *bound) == (0, "1_11\n", "")


def test_the_plan_in_json(obx):
    _, out, _ = obx("ask", TREE, "MCR(1111, x)", "--plan", "--format", "json")
    result = json.loads(out)
    assert (result["answers"], result["layer"]) == (["0111"], "Opt-FOIL")
    assert "MaxSAT" in result["plan"][0]


@pytest.mark.parametrize(("query", "key"), [("AXp(1111, x)", "answers"), ("Pos(1111)", "holds")])
def test_no_answer_in_time(obx, query, key):
    status, out, _ = obx("ask", TREE, query, "--timeout", "0", "--format", "json")
    assert status == 3
    assert json.loads(out)[key] in (None, [])
    assert not json.loads(out).get("complete")
    assert "time limit" in "".join(obx("ask", TREE, query, "--timeout", "0")[1:])


def test_an_answer_about_a_real_model_can_be_bound_again(obx):
    for over in "attributes", "terms":
        asked = ["ask", *MOVIES, "AXp(u, x)", "--let", FILM, "--over", over]
        answer = obx(*asked)[1].strip()
        assert obx(*asked, "--let", f"x={answer}") == (0, "true\n", "")


def test_a_row_of_a_table(obx, tmp_path):
    table = tmp_path / "films.csv"
    table.write_text("critic,public,low_budget,famous_cast\n1,1,no,no\n9,9,no,yes\n")
    asked = obx("ask", *MOVIES, "AXp(u, x)", "--data", table, "--row", "1", "--all")
    assert asked == (0, "{famous_cast = yes}\n", "")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["ask", TREE, "AXp(u, x"], "<query>:1:"),
        (["ask", TREE, "AXp(u, x)"], "u and x have no value"),
        (["ask", TREE, "Pos(u)", "--let", "1111"], "as in u=1011"),
        (["ask", TREE, "Pos(u)", "--let", "u=1111", "--let", "u=0000"], "once"),
        (["ask", TREE, "Pos(timeout)", "--let", "timeout=1111"], "cannot be called timeout"),
        (["ask", TREE, "Pos(x)", "--over", "terms"], "--spec"),
        (["ask", TREE, "absent.foil"], "cannot read absent.foil"),
        (["ask", MOVIES[0], "Pos(x)"], "needs a specification"),
        (["ask", *MOVIES, "AXp(u, x)", "--let", "u=1011"], "--let u:1:"),
        (["ask", *MOVIES, "AXp(u, x)", "--row", "0"], "--data"),
        (["check-query", "y < z", "--valid", "--order"], "one of"),
    ],
)
def test_bad_input(obx, arguments, message):
    status, out, err = obx(*arguments)
    assert (status, out) == (2, "")
    assert message in err


@pytest.mark.parametrize(
    ("arguments", "status", "key", "value"),
    [
        (["AXp(u, x)"], 0, "layer", "Opt-FOIL"),
        (["min[Pos(x), y <= z]"], 1, "layer", "ExplAIner"),
        (["--valid", "x <= x"], 0, "holds", True),
        (["--valid", "Full(x)"], 1, "counterexample", {"x": "_"}),
        (["--order", "y < z", "--timeout", "0"], 3, "holds", None),
    ],
)
def test_check_query(obx, arguments, status, key, value):
    code, out, _ = obx("check-query", *arguments, "--format", "json")
    assert (code, json.loads(out)[key]) == (status, value)
