"""HermiT puts under an exported explanation just the rows that fit it."""

import io
import shutil

import owlready2
import pandas as pd
import pytest
import rdflib

import obx
from obx.export.rdf import literal
from tests.spec.test_data_properties import bounded, graph_of

SPEC = """
    attribute age: integer 0..120 as level
    attribute dose: integer 0..9 as other
    attribute smokes: {yes, no}
    class Smoker
    class AtRisk equivalent to Senior and Smoker
    smokes = yes -> Smoker
"""
ROWS = pd.DataFrame(
    [(age, dose, smokes) for age in (64, 65) for dose in (2, 3) for smokes in ("yes", "no")],
    columns=["age", "dose", "smokes"],
)
ONTOLOGY = graph_of(bounded("Senior", ">=", 65))


@pytest.fixture
def explainer(tmp_path):
    (tmp_path / "m.rule").write_text("age >= 65 and smokes = yes and dose >= 3")
    return obx.Explainer(tmp_path / "m.rule", obx.parse_spec(SPEC, ontologies=[ONTOLOGY]), ROWS)


@pytest.mark.skipif(not shutil.which("java"), reason="HermiT needs Java")
@pytest.mark.parametrize(
    "properties",
    [
        ["urn:obx:attribute#age", "urn:obx:attribute#dose", "urn:obx:attribute#smokes"],
        ["urn:lab#level", "urn:lab#other", "urn:obx:attribute#smokes"],
    ],
)
def test_hermit_classifies_rows_by_their_values(explainer, properties):
    (explanation,) = explainer.explain(ROWS.iloc[6]).explanations
    assert explanation.query == "AtRisk and [dose >= 3]"
    lines = [explanation.to_owl("urn:x#Explained")]
    for number, row in enumerate(ROWS.to_numpy().tolist()):
        lines.append(f"<urn:row#r{number}> a owl:NamedIndividual, owl:Thing .")
        values = zip(properties, map(literal, row), strict=True)
        lines += (f"<urn:row#r{number}> <{role}> {value} ." for role, value in values)
    graph = rdflib.Graph().parse(data="\n".join(lines)) + ONTOLOGY
    world = owlready2.World()
    triples = io.BytesIO(graph.serialize(format="nt", encoding="utf-8"))
    world.get_ontology("urn:test").load(fileobj=triples, format="ntriples")
    owlready2.sync_reasoner(world, debug=0)
    assert [own.iri for own in world["urn:x#Explained"].instances()] == ["urn:row#r6"]


def test_a_data_property_has_only_literals_in_the_graph(explainer):
    graph = explainer.graph(ROWS)
    values = list(graph.objects(None, rdflib.URIRef("urn:lab#level")))
    assert len(values) == len(ROWS) and all(isinstance(own, rdflib.Literal) for own in values)
