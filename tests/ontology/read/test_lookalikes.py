"""Statements that only look like axioms get a caveat, and unusual files and queries are read."""

import gzip
from pathlib import Path

import pandas as pd
import pytest

import obx
from obx.ontology.read.loading import load_ontology
from obx.ontology.terms import OWL, RDF, RDFS

PREFIXES = f"""@prefix : <http://example.org/> . @prefix owl: <{OWL}> . @prefix rdfs: <{RDFS}> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> . @prefix rr: <http://www.w3.org/ns/r2rml#> .
:A a owl:Class . :B a owl:Class . :C a owl:Class .
"""
ROWS = pd.DataFrame({"a": [1, 6, 9]})


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def explainer(turtle):
    Path("o.ttl").write_text(PREFIXES + turtle)
    Path("m.rule").write_text("a > 4")
    spec = 'ontology "o.ttl"\nattribute a: integer 0..9\na > 4 -> A'
    return obx.Explainer("m.rule", obx.parse_spec(spec))


def pairs(name, content):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(load_ontology([name]).subsumptions())


@pytest.mark.parametrize(
    ("turtle", "said"),
    [
        (":A skos:broader :B .", "A skos:broader B"),
        (":B skos:narrower :A .", "B skos:narrower A"),
        (":B owl:sameAs :A .", "B owl:sameAs A"),
        (":A rdfs:subclassOf :B .", "A rdfs:subclassOf B"),
        (":m a rr:TriplesMap ; rr:subjectMap [ rr:class :B ] .", "R2RML"),
    ],
)
def test_a_lookalike_is_a_caveat(turtle, said):
    (caveat,) = explainer(turtle).explain({"a": 6}).caveats
    assert said in caveat.message


def test_a_lookalike_that_cannot_matter_is_no_caveat():
    assert not explainer(":C skos:broader :A . :x owl:sameAs :y .").explain({"a": 6}).caveats


def test_a_caveat_is_short_and_check_has_it_whole():
    members = " ".join(f":Member{number}" for number in range(3000))
    tried = explainer(f":A rdfs:subClassOf [ owl:unionOf ({members}) ] .")
    assert len(tried.explain({"a": 6}).caveats[0].message) <= 400
    assert "Member2999" in str(obx.check(tried.spec))


@pytest.mark.parametrize(
    "pattern",
    [
        "?c rdfs:subClassOf+ :Bb",
        "?c rdfs:subclassOf* :B",
        "?c obx:hass|obx:uses ?d",
        "?c obx:has :Bb",
    ],
)
def test_a_typo_in_sparql_is_an_error(pattern):
    with pytest.raises(obx.QueryError, match=r"Bb|subclassOf|hass"):
        explainer("").sparql(f"SELECT ?c {{ {pattern} }}", ROWS)


def test_a_path_follows_the_hierarchy():
    tried = explainer(":A rdfs:subClassOf :B . :B rdfs:subClassOf :C .")
    assert len(tried.sparql("SELECT ?c { ?c rdfs:subClassOf* :C }", ROWS)) == 3
    assert len(tried.sparql("SELECT DISTINCT ?r { ?r a/rdfs:subClassOf* :C }", ROWS)) == 2


@pytest.mark.parametrize(("grouping", "counts"), [("GROUP BY ?a", []), ("", [0])])
def test_a_count_of_no_matches_is_zero_unless_it_is_grouped(grouping, counts):
    inner = f"SELECT (COUNT(?r) AS ?n) {{ ?r attr:a ?a FILTER(?a > 50) }} {grouping}"
    for query in inner, f"SELECT ?n {{ {{ {inner} }} }}":
        assert explainer("").sparql(query, ROWS)["n"].tolist() == counts


@pytest.mark.parametrize(
    ("about", "resource", "expected"),
    [
        ("#A", "http://e.org/B/", ("http://e.org/o/#A", "http://e.org/B/")),
        ("#A", "", ("http://e.org/o/#A", "http://e.org/o/")),
        ("A", "B", ("http://e.org/o/A", "http://e.org/o/B")),
    ],
)
def test_a_trailing_slash_stays(about, resource, expected):
    xml = f"""<rdf:RDF xmlns:rdf="{RDF}" xmlns:rdfs="{RDFS}" xml:base="http://e.org/o/">
    <rdfs:Class rdf:about="{about}"><rdfs:subClassOf rdf:resource="{resource}"/></rdfs:Class>
    </rdf:RDF>"""
    assert pairs("o.owl", xml) == [expected]


def test_manchester_syntax_takes_that_for_and():
    text = """Prefix: : <urn:x#> Ontology: <urn:x> ObjectProperty: :r Class: :B
    Class: :A SubClassOf: :B that :r some :B"""
    assert pairs("o.omn", text) == [("urn:x#A", "urn:x#B")]


def test_gzip_also_for_an_import():
    other = PREFIXES + ":B rdfs:subClassOf :C ."
    Path("other.ttl.gz").write_bytes(gzip.compress(other.encode()))
    main = PREFIXES + ":o owl:imports :other . :A rdfs:subClassOf :B ."
    assert len(pairs("o.ttl.gz", gzip.compress(main.encode()))) == 3


@pytest.mark.parametrize("name", ["other.obo", "other"])
def test_an_obo_import_alongside(name):
    Path("other.obo").write_text(
        "format-version: 1.2\nontology: other\n\n[Term]\nid: Y:1\nis_a: Y:2\n"
    )
    main = f"format-version: 1.2\nontology: main\nimport: {name}\n\n[Term]\nid: X:1\nis_a: Y:1\n"
    assert len(pairs("main.obo", main)) == 3


def test_an_iri_with_a_space():
    with pytest.warns(UserWarning, match="<urn:a b> holds a space"):
        pairs("o.ttl", PREFIXES + "<urn:a b> a owl:Class .")
    with pytest.raises(obx.OntologyError, match="<urn:a b> holds a space"):
        pairs("o.ofn", "Ontology(<urn:o> Declaration(Class(<urn:a b>)))")


def test_an_import_by_a_unc_path_is_not_opened(tmp_path):
    (tmp_path / "far").mkdir()
    (tmp_path / "far" / "x.ttl").write_text(PREFIXES)
    # On POSIX, two slashes still lead to the local file.
    with pytest.raises(obx.OntologyError, match="was not found"):
        pairs("o.ttl", PREFIXES + f":o owl:imports <file:///{tmp_path}/far/x.ttl> .")
