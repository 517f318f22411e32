"""The export of a specification's terms, judged by HermiT."""

import io
import shutil
from itertools import product

import owlready2
import pytest
import rdflib

import obx
from obx.export.own_terms import owl_terms
from obx.export.rdf import attribute_iri, literal
from obx.ontology.terms import LOCAL, OWL, Named
from obx.spec.vocabulary import Vocabulary

SPEC = obx.parse_spec("""
attribute age: integer 0..120
attribute `dose (mg)`: real 0..10 or missing
attribute smokes: {no, "a \\"lot\\""}
class Old "old \\"\\" person" subclass of AtRisk
class Frail equivalent to Old and takes some (Drug and Strong)
class Opioid subclass of Drug, Strong
age >= 65 -> Old
`dose (mg)` > 2.5 -> takes some Opioid
`dose (mg)` is missing -> Untested
at least 2 of (Old, smokes != no, `dose (mg)` <= 1) -> Flagged
not Old and smokes = no -> Fit
age * `dose (mg)` > 100 -> Overdosed
""")


@pytest.mark.skipif(not shutil.which("java"), reason="HermiT needs Java")
def test_hermit_gives_each_row_the_classes_that_obx_does():
    attributes, lines = SPEC.space.attributes, [owl_terms(SPEC, {})]
    rows = list(product([64, 65], [1.0, 2.5, 2.6, None], attributes[2].categories))
    for number, row in enumerate(rows):
        lines.append(f"<urn:row#r{number}> a owl:NamedIndividual, owl:Thing .")
        for attribute, value in zip(attributes, row, strict=True):
            role = f"<{attribute_iri(attribute)}>"
            absent = f"a [ a owl:Restriction ; owl:onProperty {role} ; owl:maxCardinality 0 ]"
            stated = absent if value is None else f"{role} {literal(value)}"
            lines.append(f"<urn:row#r{number}> {stated} .")
    triples = rdflib.Graph().parse(data="\n".join(lines)).serialize(format="nt", encoding="utf-8")
    world = owlready2.World()
    world.get_ontology("urn:test").load(fileobj=io.BytesIO(triples), format="ntriples")
    owlready2.sync_reasoner(world, debug=0)

    for number, row in enumerate(rows):
        instance = tuple(own.key(value) for own, value in zip(attributes, row, strict=True))
        terms = Vocabulary(SPEC).of(instance)
        expected = {term.iri for term in terms if isinstance(term, Named)} - {LOCAL + "Overdosed"}
        classes = world[f"urn:row#r{number}"].INDIRECT_is_a
        found = {own.iri for own in classes if hasattr(own, "iri")} - {OWL + "Thing"}
        assert found == expected, row


def test_labels_and_conditions_in_words_stay_text():
    words = 'age × dose is over 100" ; a <urn:x> . #'
    graph = rdflib.Graph().parse(data=owl_terms(SPEC, {Named(LOCAL + "Overdosed"): [words]}))
    assert str(graph.value(rdflib.URIRef(LOCAL + "Old"), rdflib.RDFS.label)) == 'old "" person'
    comment = graph.value(rdflib.URIRef(LOCAL + "Overdosed"), rdflib.RDFS.comment)
    assert str(comment) == f"Holds where {words}."
