"""The triples that are taken directly, against those that go through RDF/XML."""

from collections import Counter

import pytest

from obx.ontology.read import horned_owl
from obx.ontology.read.syntaxes import file_triples
from tests.paths import ROOT, shared

FUNCTIONAL = """Prefix(:=<urn:x#>) Ontology(<urn:x>
    Declaration(Class(:A)) SubClassOf(Annotation(rdfs:comment "why") :A :B) SubClassOf(:A :B)
    AnnotationAssertion(rdfs:label :A "plain <&> \\"text\\"")
    AnnotationAssertion(rdfs:label :A "Tier"@de)
    AnnotationAssertion(:rank :A "007"^^xsd:integer)
    AnnotationAssertion(owl:deprecated :B "true"^^xsd:boolean)
    AnnotationAssertion(rdfs:seeAlso :A :B) AnnotationAssertion(rdfs:comment _:one "anonymous"))
"""


def named_triples(path):
    """Blank nodes have new names on each reading."""
    triples = file_triples(path)
    return Counter(
        tuple("_" if str(node).startswith("_:") else node for node in (subject, predicate, value))
        for predicate in triples.predicates
        for subject, value in triples.pairs(predicate)
    )


@pytest.mark.parametrize(
    "name", ["x.ofn", "plants.obo", "pato.obo", "bfo-core.ofn", "oeo-social.omn"]
)
def test_both_ways_give_the_same_triples(name, tmp_path, monkeypatch):
    (tmp_path / "x.ofn").write_text(FUNCTIONAL)
    own = {"x.ofn": tmp_path / name, "plants.obo": ROOT / "ontologies" / name}
    path = own.get(name) or shared("ontologies", name)
    direct = named_triples(path)
    monkeypatch.setattr(horned_owl, "_single_triple", lambda component, model: None)
    assert direct == named_triples(path)
