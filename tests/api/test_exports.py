import itertools
import random
import sqlite3
from contextlib import closing

import pandas as pd
import pyhornedowl
import pytest
import rdflib
from rdflib import OWL, RDF
from rdflib.collection import Collection

import obx
from obx.export.rdf import ROW
from tests import workloads
from tests.ontology.chase import HEADER

NOTE = 'o\'clock "note"; --'
KINDS = ["it's", 'say "no"', "back\\u0041slash\\", "tab\there\nline é", "'); DROP TABLE data; --"]
ONTOLOGY = """
    :Tall rdfs:label "<b>\\"tall\\"</b>" ; rdfs:subClassOf :Notable .
    :Odd rdfs:subClassOf :Notable . :Flagged a owl:Class . :Unsized a owl:Class .
    :p rdfs:subPropertyOf :r ; rdfs:domain :Odd . :q rdfs:subPropertyOf :r .
"""
SPEC = r"""
attribute `o'clock "note"; --`: {"it's", "say \"no\"", "back\\u0041slash\\", "tab\there\nline é",
    "'); DROP TABLE data; --"} or missing
attribute `size (m)`: real or missing
attribute n: integer -1000..1000 or missing
attribute m: integer -1000..1000
attribute flag: {true, false} or missing

`size (m)` > 0.3 -> Tall
not `size (m)` >= -1.1 -> Unsized
not n / m > 0.5 -> p some Tall
`o'clock "note"; --` != "it's" -> inverse q some Thing
flag = true and n > 0 -> Flagged, q some Tall
"""
ATOMS = [
    "`size (m)` > 0.3",
    "`size (m)` >= -1.1",
    "`size (m)` < -0.12345678901234567",
    "`size (m)` is missing",
    "n / m > 0.5",
    "n > 0",
    "n = -2",
    "flag = true",
    "flag is missing",
    r"""`o'clock "note"; --` != "it's" """,
    r"""`o'clock "note"; --` in {"say \"no\"", "back\\u0041slash\\"}""",
    r"""`o'clock "note"; --` in {"tab\there\nline é", "'); DROP TABLE data; --"}""",
]
COLUMNS = {
    NOTE: [*KINDS, None, ""],
    "size (m)": [None, -1.1, -0.12345678901234567, -0.1234567890123457, 0.3, 0.1 + 0.2, 1e20, -7.0],
    "n": [None, -2, 0, 1, 3],
    "m": [-3, 0, 2],
    "flag": [None, True, False],
}


def meets_class(owl, graph, node, concept):
    """The class read with a closed world, over the graph of the rows."""

    def get(predicate, subject=concept):
        return owl.value(subject, predicate)

    def in_range(value, datatype):
        signs = {"minInclusive": (0, 1), "minExclusive": (1,)}
        signs |= {"maxInclusive": (-1, 0), "maxExclusive": (-1,)}
        facets = Collection(owl, get(OWL.withRestrictions, datatype) or RDF.nil)
        return all(
            (value.value > bound.value) - (value.value < bound.value) in signs[facet.fragment]
            for restriction in facets
            for facet, bound in owl.predicate_objects(restriction)
        )

    if isinstance(concept, rdflib.URIRef):
        return concept == OWL.Thing or (node, RDF.type, concept) in graph
    for constructor, join in (OWL.intersectionOf, all), (OWL.unionOf, any):
        if members := get(constructor):
            return join(meets_class(owl, graph, node, part) for part in Collection(owl, members))
    inverse = get(OWL.inverseOf, get(OWL.onProperty))
    values = list(graph.objects(node, ~inverse if inverse else get(OWL.onProperty)))
    if filler := get(OWL.someValuesFrom):
        return any(
            in_range(v, filler)
            if isinstance(v, rdflib.Literal)
            else meets_class(owl, graph, v, filler)
            for v in values
        )
    return get(OWL.hasValue) in values if get(OWL.hasValue) is not None else not values


def compare_forms(explainer, table, explanations):
    graph = explainer.graph(table)
    rows = [rdflib.URIRef(f"{ROW}{number}") for number in range(len(table))]
    with closing(sqlite3.connect(":memory:")) as database:
        table.reset_index(drop=True).to_sql('the "rows"', database)
        for explanation in explanations:
            mask = explanation.mask(table)
            assert mask.index.equals(table.index)
            numbers = [number for number, met in enumerate(mask) if met]
            assert [r[0] for r in database.execute(explanation.to_sql('the "rows"'))] == numbers
            expected, query = [str(rows[number]) for number in numbers], explanation.to_sparql()
            assert expected
            assert sorted(explainer.sparql(query, table)["row"]) == sorted(expected), query
            assert sorted(str(answer.row) for answer in graph.query(query)) == sorted(expected)
            owl = rdflib.Graph().parse(data=explanation.to_owl("urn:e"))
            defined = owl.value(rdflib.URIRef("urn:e"), OWL.equivalentClass)
            assert [str(row) for row in rows if meets_class(owl, graph, row, defined)] == expected
            strict = pyhornedowl.open_ontology_from_string(owl.serialize(format="xml"), "rdf")
            assert any("EquivalentClasses" in str(axiom) for axiom in strict.get_axioms())


@pytest.mark.parametrize("seed", range(8))
def test_every_form_selects_the_same_rows(seed, tmp_path):
    rng = random.Random(seed)
    rows = rng.sample(list(itertools.product(*COLUMNS.values())), 40)
    table = pd.DataFrame(rows, columns=list(COLUMNS), index=[f"r{n // 2}" for n in range(40)])
    atoms = [f"{rng.choice(['', 'not '])}{atom}" for atom in (ATOMS * 3)[3 * seed :][:3]]
    (tmp_path / "m.rule").write_text(f"{atoms[0]} and {atoms[1]} or {atoms[2]}", "utf-8")
    spec = obx.parse_spec(SPEC, ontologies=[rdflib.Graph().parse(data=HEADER + ONTOLOGY)])
    explainer = obx.Explainer(tmp_path / "m.rule", spec)
    found = {e.query: e for _, row in table.iterrows() for e in explainer.explain(row).explanations}
    compare_forms(explainer, table, list(found.values())[:8])


def test_the_forms_on_a_trained_tree():
    explainer, table = workloads.explainer("heart", "tree"), workloads.table("heart")[0].tail(50)
    explanations = [
        explainer.explain(row, 1).explanations[0] for _, row in table.tail(8).iterrows()
    ]
    assert {bool(explanation.conditions) for explanation in explanations} == {False, True}
    compare_forms(explainer, table, explanations)
    for (_, row), explanation in zip(table.tail(8).iterrows(), explanations, strict=True):
        if not explanation.conditions:
            assert explainer.verify(row, explanation.to_sparql()).holds


def test_an_invalid_row_is_in_no_mask_and_a_constant_model_takes_all_others(tmp_path):
    (tmp_path / "m.rule").write_text("a >= 0")
    explainer = obx.Explainer(tmp_path / "m.rule", obx.parse_spec("attribute a: integer 0..5"))
    (explanation,) = explainer.explain({"a": 1}).explanations
    assert explanation.mask(pd.DataFrame({"a": [1, 9, 5]})).tolist() == [True, False, True]
    compare_forms(explainer, pd.DataFrame({"a": [1, 5]}), [explanation])


@pytest.mark.parametrize("name", [None, ""])
def test_a_table_or_a_class_needs_a_name(name):
    explainer = workloads.explainer("heart", "tree")
    explanation = explainer.explain(workloads.table("heart")[0].iloc[0]).explanations[0]
    for export in explanation.to_sql, explanation.to_owl:
        with pytest.raises(obx.ObxError, match="given as text"):
            export(name)
