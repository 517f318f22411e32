from collections import Counter

import pandas as pd
import pytest
import rdflib

import obx
from tests import workloads
from tests.ontology.chase import HEADER
from tests.paths import ROOT

LOANS = pd.DataFrame(
    {"guarantor": ["parent", "spouse", "bank", "none", "uncle"]}, index=list("abcde")
)


@pytest.fixture(scope="module")
def loans():
    return obx.Explainer(ROOT / "examples" / "loans.rule", ROOT / "mappings" / "loans.obx")


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("?row :backedBy [ a :Relative ]", "ab"),
        ("?row :backedBy ?someone", "abc"),
        ("?row :backedBy/^:backedByBank ?row", "c"),
        ("?row :backedBy ?someone FILTER(isIRI(?someone))", ""),
        ("?row :backedBy [] FILTER NOT EXISTS { ?row :backedBy ?r . ?r a :Relative }", "c"),
        ("?row a obx:Row MINUS { ?row :backedBy [] }", "d"),
        ("{ ?row :backedByBank [] } UNION { ?row attr:guarantor 'none' }", "cd"),
        (
            "?row a obx:Row OPTIONAL { ?row :backedBy []; obx:prediction ?p } FILTER(!BOUND(?p))",
            "d",
        ),
        ("{ SELECT ?row { ?row :backedBy ?x . ?x a :Relative } }", "ab"),
        ("{ ?row :backedByBank ?x } UNION { ?row :backedByParent ?x }", "ac"),
        ("?row a obx:Row MINUS { ?row :backedByBank ?x } MINUS { ?row :backedByParent ?x }", "bd"),
        (
            "?row a obx:Row FILTER NOT EXISTS { ?row :backedByBank ?x }"
            " FILTER EXISTS { ?row :backedBy ?x }",
            "ab",
        ),
        ("?row obx:prediction ?x FILTER EXISTS { ?row :backedBy ?x }", ""),
        ("?row obx:prediction ?x { SELECT ?row { ?row :backedBy ?x } }", "abc"),
        ("?row :backedBy ?x { SELECT ?row { ?row obx:prediction ?x } }", "abc"),
        ("?row a owl:Thing . [] a :Relative", "abcd"),
        ("?row a owl:Thing . ?named a :Relative FILTER(BOUND(?named))", ""),
        ("?row :backedBy ?x . <urn:obx:row#1> :backedBy ?x", "b"),
        ("?row :backedBy ?x . ?other :backedBy ?x . ?other obx:index 'c'", "c"),
        ("?row a obx:InvalidRow ; obx:status 'invalid' ; obx:error ?why", "e"),
        ("?row obx:has/obx:spelling 'backedBy some Relative'", "ab"),
        ("?row obx:explanation [ obx:best true ; obx:query 'backedBy some Relative' ]", "ab"),
        ("?row obx:status 'needs_conditions' ; obx:explanation/obx:condition []", "d"),
    ],
)
def test_certain_answers(loans, pattern, expected):
    query = f"SELECT ?i WHERE {{ {pattern} . ?row obx:index ?i }} ORDER BY ?i"
    assert "".join(loans.sparql(query, LOANS)["i"]) == expected


def test_a_star_sees_only_its_scope_and_keeps_the_written_order(loans):
    unbacked = "?row a obx:Row FILTER NOT EXISTS { ?row :backedBy ?x }"
    assert loans.sparql(f"SELECT (COUNT(*) AS ?n) {{ {unbacked} }}", LOANS)["n"].tolist() == [1]
    assert loans.sparql("SELECT (COUNT(*) AS ?n) { ?row :backedBy ?x }", LOANS)["n"][0] == 0
    query = "SELECT * { ?row obx:index ?i ; obx:prediction ?p ; attr:guarantor ?g ; obx:has ?t }"
    assert list(loans.sparql(query, LOANS)) == ["row", "i", "p", "g", "t"]
    with pytest.raises(obx.ObxError, match="FILTER and BIND only"):
        loans.sparql("SELECT (EXISTS { ?row :backedBy [] } AS ?b) { ?row a obx:Row }", LOANS)


def test_counting_and_open_patterns(loans):
    for count in "(COUNT(*) AS ?n) { ?row :backedBy [] }", "(COUNT(?r) AS ?n) { ?r :backedBy ?x }":
        assert loans.sparql(f"SELECT {count}", LOANS)["n"].tolist() == [3]
    everything = loans.sparql("SELECT ?p { ?row :backedBy [] ; ?p ?o }", LOANS)
    assert all(
        p.startswith(("urn:obx:voc", "urn:obx:attr", str(rdflib.RDF))) for p in everything["p"]
    )
    assert loans.sparql("SELECT ?r { ?r a obx:Row }", LOANS[:0]).shape == (0, 1)


def test_which_terms_explain_the_most_refusals():
    explainer, table = workloads.explainer("credit", "tree"), workloads.table("credit")[0][:60]
    answers = explainer.sparql(
        """SELECT ?term (COUNT(?row) AS ?refusals) WHERE {
             ?row obx:prediction "bad" ; obx:explanation/obx:uses/obx:spelling ?term
           } GROUP BY ?term ORDER BY DESC(?refusals)""",
        table,
    )
    refused = explainer.explain_table(table).query("prediction == 'bad'")["explanation"]
    parts = (part for text in refused for part in text.partition(" and [")[0].split(" and "))
    expected = Counter(part for part in parts if not part.startswith("[") and "]" not in part)
    assert expected
    assert dict(answers.itertuples(index=False)) == expected
    assert answers["refusals"].is_monotonic_decreasing


def test_values_come_back_as_they_went_in_and_the_graph_can_be_saved():
    explainer, table = workloads.explainer("heart", "tree"), workloads.table("heart")[0].tail(20)
    answers = explainer.sparql(
        """SELECT ?i ?st_depression ?thal ?major_vessels { ?row obx:index ?i ;
             attr:st_depression ?st_depression OPTIONAL { ?row attr:thal ?thal }
             OPTIONAL { ?row attr:major_vessels ?major_vessels } } ORDER BY ?i""",
        table,
    ).set_index("i")
    pd.testing.assert_frame_equal(answers, table[answers.columns], check_names=False)
    graph = explainer.graph(table)
    assert len(rdflib.Graph().parse(data=graph.serialize())) == len(graph)


def test_a_rewriting_of_many_branches_needs_no_union(tmp_path):
    (tmp_path / "m.rule").write_text("a > 1")
    body = "".join(f":A{n} rdfs:subClassOf :A .\n" for n in range(600))
    spec = obx.parse_spec(
        "attribute a: integer 0..999\nassume a != 5\n"
        + "".join(f"a = {n} -> A{n}\n" for n in range(600)),
        ontologies=[rdflib.Graph().parse(data=HEADER + body)],
    )
    table = pd.DataFrame({"a": [0, 599, 600]})
    answers = obx.Explainer(tmp_path / "m.rule", spec).sparql("SELECT ?r { ?r a :A }", table)
    assert answers["r"].tolist() == ["urn:obx:row#0", "urn:obx:row#1"]
    assert [caveat["kind"] for caveat in answers.attrs["caveats"]] == ["assume"]


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("SELECT ?r { ?r obx:predicton ?p }", "did you mean obx:prediction"),
        ("SELECT ?r { ?r attr:guarantee ?p }", "did you mean attr:guarantor"),
        ("SELECT ?r { ?r a :Relativ }", "did you mean Relative"),
        ("SELECT ?r { ?r :backedBy+ ?x }", "only / and"),
        ("SELECT ?c { ?r :backedBy [ a ?c ] }", "must be named"),
        ("SELECT ?r FROM <urn:other> { ?r a obx:Row }", "its own rows only"),
        ("SELECT ?r { SERVICE <urn:other> { ?r a obx:Row } }", "its own rows only"),
        ("SELECT ?r { FILTER EXISTS { SERVICE <urn:other> { ?r ?p ?o } } }", "its own rows only"),
        ("SELECT (EXISTS { SERVICE <urn:other> { ?r ?p ?o } } AS ?e) {}", "its own rows only"),
        (
            "SELECT ?r {} ORDER BY (EXISTS { SERVICE <urn:other> { ?r ?p ?o } })",
            "its own rows only",
        ),
        ("DELETE WHERE { ?s ?p ?o }", "invalid SPARQL"),
        (LOANS, "the query first"),
    ],
)
def test_faulty_queries(loans, query, message):
    with pytest.raises(obx.QueryError, match=message):
        loans.sparql(query, LOANS)
