import json

import pytest

from tests.cli import running
from tests.ontology.chase import BASE, HEADER

ONTOLOGY = """
    :A rdfs:label "eins"@de ; rdfs:subClassOf :B, [ owl:onProperty :p ; owl:someValuesFrom :C ] .
    :B rdfs:subClassOf :C . :p a owl:TransitiveProperty . :q a owl:TransitiveProperty .
    :D rdfs:subClassOf [ owl:unionOf (:A :B) ] .
"""


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def command(*arguments, more=""):
        (tmp_path / "o.ttl").write_text(HEADER + ONTOLOGY + more)
        (tmp_path / "s.obx").write_text('ontology "o.ttl"\nattribute a: real\na > 1 -> A\n')
        return running.run(capsys, *arguments)

    return command


@pytest.mark.parametrize("query", ["Q(?x) <- p(?x,?y), C(?y)", "SELECT ?x {?x :p ?y . ?y a :C}"])
def test_rewrite(run, query):
    status, out, err = run("rewrite", "o.ttl", "--query", query)
    assert status == 0
    assert out.splitlines() == [
        "Q(?x) <- A(?x)",
        *(f"Q(?x) <- {name}(?y), p(?x,?y)" for name in "ABC"),
    ]
    assert "transitive role (2), union (1)" in err
    _, as_json, _ = run("rewrite", "o.ttl", "--query", query, "--format", "json")
    assert json.loads(as_json)["queries"] == out.splitlines()


def test_rewrite_warns_of_a_name_that_the_ontology_lacks(run):
    status, out, err = run("rewrite", "o.ttl", "--query", "Q(?x) <- Aa(?x)")
    assert (status, out) == (0, "Q(?x) <- Aa(?x)\n")
    assert "warning: query:1:10: unknown class Aa; did you mean A" in err


def test_rewrite_fails_with_the_right_status(run):
    assert run("rewrite", "o.ttl", "--query", "Q(?x) <- A(?x")[:2] == (2, "")
    assert run("rewrite", "absent.ttl", "--query", "Q(?x) <- A(?x)")[:2] == (2, "")
    assert run("rewrite", "o.ttl", "--query", "Q(?x) <- A(?x)", "--timeout", "0")[:2] == (3, "")


def test_classify(run):
    status, out, _ = run("classify", "o.ttl")
    assert (status, out.replace(BASE, "")) == (0, "A\tB\nA\tC\nB\tC\n")
    pairs = json.loads(run("classify", "o.ttl", "--format", "json")[1])["subsumptions"]
    assert pairs == [line.split("\t") for line in out.splitlines()]


def test_classify_refuses_an_inconsistent_ontology(run):
    status, _, err = run("classify", "o.ttl", more="owl:Thing rdfs:subClassOf owl:Nothing .")
    assert (status, err) == (2, "error: o.ttl is inconsistent: nothing exists\n")


def test_check_lists_what_is_left_out_by_kind(run):
    status, out, _ = run("check", "s.obx", "--format", "json", "--logic", "dl-lite")
    remarks = [r for r in json.loads(out)["remarks"] if r["kind"] == "left_out"]
    assert status == 0
    assert [(r["severity"], *r["message"].splitlines()) for r in remarks] == [
        (
            "warning",
            "axioms left out (transitive role): 2; 1 (marked *) could bear on the terms",
            "* p is transitive",
            "q is transitive",
        ),
        (
            "note",
            "axioms left out (union): 1; none could bear on the terms",
            "D SubClassOf A or B",
        ),
    ]


@pytest.mark.parametrize(("command", "failure"), [("classify o.ttl", 2), ("check s.obx", 1)])
def test_a_missing_import_can_be_waived(run, command, failure):
    more = "<urn:me> owl:imports <urn:absent> ."
    assert run(*command.split(), more=more)[0] == failure
    status, out, err = run(*command.split(), "--ignore-missing-imports", more=more)
    assert status == 0
    assert "<urn:absent> was not found" in out + err


def test_check_speaks_the_chosen_language(run):
    assert "D SubClassOf eins or B" in run("check", "s.obx", "--language", "de")[1]
