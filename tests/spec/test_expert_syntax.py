import warnings
from unittest.mock import Mock

import pandas as pd
import pytest
import rdflib

import obx
from obx.spec.vocabulary import Vocabulary
from tests.cli.running import run
from tests.paths import ROOT

SPEC, RULE = ROOT / "mappings/frailty.obx", ROOT / "examples/frailty.rule"
ROW = {"age": 80, "weight": 60, "last_weight": 66, "gait_speed": 0.6}
ROWS = pd.DataFrame([{**ROW, "ward": "east"}, {**ROW, "age": 40, "ward": "west"}] * 3)
NUMBERS = "attribute x: integer 0..9\nattribute y: integer 0..9\n"
THESAURUS = """@prefix : <urn:t#> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> .
:Cat a skos:Concept ; skos:prefLabel "cat" ; skos:altLabel "puss" ; skos:broader :Pet .
:Pet a skos:Concept . :Animal a skos:Concept ; skos:narrower :Pet ."""


def terms(text, *instance, **options):
    spec = obx.parse_spec(NUMBERS + text, **options)
    return set(map(spec.ontology.spell, Vocabulary(spec).of(instance)))


def test_a_defined_class_stands_for_its_parts():
    result = obx.Explainer(RULE, SPEC).explain(ROW)
    (explanation,) = result.explanations
    assert explanation.terms == ("Frail",) and not result.caveats
    assert explanation.iris == ("https://example.org/frailty#Frail",)
    assert "walks slowly" in explanation.definitions[0] and "walks slowly" in result._repr_html_()
    assert "says: loss >= 4.5 -> hasFinding some WeightLoss" in " ".join(str(result).split())
    assert "prediction True" in explanation.to_owl() and "owl:imports" in explanation.to_owl()
    papers = obx.Explainer(RULE, obx.load_spec(SPEC, logic="dl-lite")).explain(ROW)
    assert papers.status == "needs_conditions" and papers.caveats


def test_definitions_chains_and_terms_in_conditions():
    text = """define sum = x + y
define big = sum > 12
true -> Any
3 <= x < 6 -> Middle
(big) or (Middle) and not Low -> Picked
y < 2 -> Low
class Both equivalent to Middle and Low
at least 2 of (Both, x = 3, y = 9) -> Two"""
    assert terms(text, 3, 1) == {"Any", "Middle", "Low", "Both", "Two"}
    assert terms(text, 5, 2) == {"Any", "Middle", "Picked"}
    assert terms(text, 6, 7) == {"Any", "Picked"}


def test_a_circle_has_its_least_fixpoint_unless_it_goes_through_not():
    text = "A or x = 1 -> B\nB and y > 4 -> A\n"
    assert (terms(text, 0, 9), terms(text, 1, 9), terms(text, 1, 0)) == (set(), {"A", "B"}, {"B"})
    with pytest.raises(obx.SpecError, match=r"(?s)own absence.*not A -> B.*B -> A"):
        terms("not A -> B\nB -> A", 0, 0)


def test_the_new_keywords_remain_names():
    text = "attribute define: {as, some, to}\nattribute as: integer\nclass equivalent\n"
    spec = obx.parse_spec(text + "define = some and as > 1 -> equivalent")
    assert len(Vocabulary(spec).of((1, 2))) == 1


def test_a_clash_by_rules_alone_warns_and_falls_back(tmp_path):
    (tmp_path / "m.rule").write_text("x > 4")
    text = "x > 4 -> A\ny > 4 -> B\nclass C equivalent to A and B subclass of Nothing"
    with pytest.warns(UserWarning, match=r"(?s)inconsistent.*y > 4 -> B.*left out"):
        explainer = obx.Explainer(tmp_path / "m.rule", obx.parse_spec(NUMBERS + text))
    assert explainer.explain({"x": 5, "y": 5}).caveats


def test_skos_concepts_are_classes_only_on_request(tmp_path):
    (tmp_path / "t.ttl").write_text(THESAURUS)
    options = {"ontologies": [tmp_path / "t.ttl"]}
    assert terms("x = 1 -> 'puss'", 1, 0, skos=True, **options) == {"Cat", "Pet", "Animal"}
    with pytest.raises(obx.SpecError, match="--skos"):
        terms("x = 1 -> Cat", 1, 0, **options)


def test_init_ties_a_column_to_its_property(capsys, tmp_path):
    ROWS.to_csv(tmp_path / "t.csv", index=False)
    ran = run(
        capsys, "init", "--data", tmp_path / "t.csv", "--ontology", ROOT / "ontologies/frailty.ttl"
    )
    assert "attribute age: integer as hasAge" in ran.out


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("?r a :Frail ; attr:ward ?x", {"east"}),
        ("?r :hasAge ?x FILTER (?x > 50)", {80}),
        (
            "?c rdfs:subClassOf* :OlderAdult ; rdfs:label ?x",
            {"frail", "older adult", "personne âgée"},
        ),
        (":OlderAdult rdfs:label ?x FILTER (lang(?x) = 'en')", {"older adult"}),
        (":OlderAdult skos:definition ?x", {"A person of 65 or more."}),
        ("?r :hasFinding [ a :Finding ] ; attr:age ?x", {40, 80}),
        ("?r attr:age 80 ; obx:reason [ rdfs:label ?x ]", {"frail"}),
    ],
)
def test_sparql_sees_the_ontology_and_the_whole_table(pattern, expected):
    answers = obx.Explainer(RULE, SPEC, ROWS).sparql(f"SELECT ?x {{ {pattern} }}", ROWS)
    assert set(answers.x) == expected and not answers.attrs["caveats"]


def test_a_files_undeclared_columns_stay_with_their_rows(tmp_path):
    header = "Ward list\nage;weight;last_weight;gait_speed;bed\n"
    (tmp_path / "t.csv").write_text(header + "80;60;66;1;7\n\n81;60\n82;60;66;1;007\n")
    query = "SELECT ?age ?bed { ?r attr:age ?age ; attr:bed ?bed } ORDER BY ?age"
    answers = obx.Explainer(RULE, SPEC).sparql(query, tmp_path / "t.csv")
    assert answers.to_numpy().tolist() == [[80, 7], [82, "007"]]


def test_ask_and_construct():
    explainer = obx.Explainer(RULE, SPEC)
    assert explainer.sparql("ASK { ?r a :Frail }", ROWS) is True
    assert explainer.sparql("ASK { ?r a :Frail ; attr:age 40 }", ROWS) is False
    assert explainer.sparql("ASK { ?r :hasFinding ?f . ?f a :SlowGait }", ROWS) is True
    assert len(explainer.sparql("CONSTRUCT { ?r a :Frail } WHERE { ?r :hasFinding ?f }", ROWS)) == 6
    for head in "{ ?r a :Frail } WHERE", "WHERE":
        graph = explainer.sparql(f"CONSTRUCT {head} {{ ?r a :Frail }}", ROWS)
        assert set(graph.predicates()) == {rdflib.RDF.type} and len(graph) == 3


def test_a_pattern_that_rules_may_add_to_says_so():
    with warnings.catch_warnings(action="error"):
        verdict = obx.Explainer(RULE, SPEC).verify(ROW, "hasFinding some (Finding and SlowGait)")
    assert "more answers" in verdict.caveats[0].message


def test_a_run_resumes_under_the_logic_that_it_began_with(capsys, tmp_path, monkeypatch):
    ROWS.to_csv(tmp_path / "t.csv", index=False)
    command = (
        "explain",
        SPEC,
        "--model",
        RULE,
        "--data",
        tmp_path / "t.csv",
        "--output",
        tmp_path / "o.csv",
    )
    with monkeypatch.context() as patch:
        patch.setattr("obx.batch.journal.Journal.append", Mock(side_effect=KeyboardInterrupt))
        run(capsys, *command, "--logic", "dl-lite")
    assert run(capsys, *command, "--resume").status == 0
    assert set(pd.read_csv(tmp_path / "o.csv").status) == {"needs_conditions"}
