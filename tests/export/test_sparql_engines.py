"""Exported queries on Oxigraph, and obx's own answers against Oxigraph's."""

import random

import pandas as pd
import pyoxigraph
import pytest
import rdflib

import obx
from obx.export.rdf import ROW
from obx.ontology.terms import RDFS, XSD
from obx.space.spelling import spell_value

PREFIXES = f"PREFIX attr: <urn:obx:attribute#> PREFIX xsd: <{XSD}> "
REALS = [0.0, 1.0, 0.3, 0.1 + 0.2, -0.1, -1 / 3, 1 / 7000, 5e-324, -1e-30, 1e22, 1.7e308]
INTEGERS = [0, -3, 7, 2**53, 2**53 + 1, -(2**53) - 1, 10**30, -(10**30)]
DOMAINS = {
    "real": REALS,
    "integer": INTEGERS,
    "integer -9..9": [-9, -3, 0, 7],
    '{1, -0.5, 0.00014285714285714287, "1", "-0.5", oak}': [1, -0.5, 1 / 7000, "1", "-0.5", "oak"],
    f'{{7, {10**30 + 1}, {10**30 + 2}, "7"}}': [7, 10**30 + 1, 10**30 + 2, "7"],
    '{Oak, oak, true, "true", 2, "a\\\\u0041"}': ["Oak", "oak", True, "true", 2, "a\\u0041"],
}


def in_oxigraph(graph, syntax="nt"):
    store = pyoxigraph.Store()
    store.load(graph.serialize(format=syntax), pyoxigraph.RdfFormat.TURTLE)
    return store


def numbers(rows):
    return sorted(int(str(row).removeprefix(ROW)) for row in rows)


def selected(store, query):
    return numbers(answer["row"].value for answer in store.query(query))


def explainer_of(folder, rule, text, ontology=""):
    (folder / "m.rule").write_text(rule)
    graphs = [rdflib.Graph().parse(data=ontology)] if ontology else []
    return obx.Explainer(folder / "m.rule", obx.parse_spec(text, ontologies=graphs))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("domain", DOMAINS)
def test_an_exported_query_selects_the_mask_on_every_engine(tmp_path, domain, seed):
    rng, values = random.Random(f"{domain}{seed}"), DOMAINS[domain]
    table = pd.DataFrame({"v": [*values, None]}, dtype=object)
    rule = f"v in {{{', '.join(map(spell_value, rng.sample(values, 2)))}}}"
    if not domain.startswith("{"):
        bound = rng.choice([value for value in values if value not in (10**30, -(10**30))])
        rule = f"{rule} or v {rng.choice(['<', '>='])} {spell_value(bound)}"
    explainer = explainer_of(tmp_path, rule, f"attribute v: {domain} or missing")
    graph = explainer.graph(table)
    store = in_oxigraph(graph, rng.choice(["nt", "turtle"]))
    found = [explainer.explain({"v": value}).explanations[0] for value in table["v"]]
    for explanation in {explanation.query: explanation for explanation in found}.values():
        expected = list(table.index[explanation.mask(table)])
        query = explanation.to_sparql()
        assert selected(store, query) == expected, query
        assert numbers(answer.row for answer in graph.query(query)) == expected, query
        assert numbers(explainer.sparql(query, table)["row"]) == expected, query
        assert list(pyoxigraph.parse(explanation.to_owl(), pyoxigraph.RdfFormat.TURTLE))


def test_a_long_list_of_values(tmp_path):
    listed = ", ".join(str(2 * number) for number in range(250))
    explainer = explainer_of(tmp_path, f"v in {{{listed}}}", "attribute v: {" + listed + ", 1}")
    table = pd.DataFrame({"v": [0, 1, 498]})
    query = explainer.explain({"v": 0}).explanations[0].to_sparql()
    assert selected(in_oxigraph(explainer.graph(table)), query) == [0, 2]
    assert numbers(explainer.sparql(query, table)["row"]) == [0, 2]


TABLE = pd.DataFrame({"x": [1.0, 0.1, -0.1, -2.5, 0.0, 3.0], "n": [1, 2, -3, 0, 10, 3]})


@pytest.fixture(scope="module")
def explainer(tmp_path_factory):
    attributes = "attribute x: real\nattribute n: integer"
    return explainer_of(tmp_path_factory.mktemp("rule"), "x < 2", attributes)


def test_filters_on_numbers_agree_with_oxigraph(explainer):
    rng, store = random.Random(0), in_oxigraph(explainer.graph(TABLE))
    constants = ["1", "1.0", "1e0", "0.1", "1e-1", "-0.1", "-1e-1", "-2.5", "-3", "3.00", "0"]
    constants += ['"0.1"^^xsd:float', '"1"']
    sides = ["?x", "?n", "-?x", "?x * 1e0", "1e0 * ?x", "?x + 0e0", "?n / 10", "1e0 / ?x", "1 / ?n"]
    for _ in range(120):
        sign = rng.choice(["=", "!=", "<", "<=", ">", ">=", "IN", "NOT IN"])
        listed = f"({', '.join(rng.sample([*constants, '?n'], 3))})"
        test = f"{rng.choice(sides)} {sign} {listed if 'IN' in sign else rng.choice(constants)}"
        query = f"{PREFIXES} SELECT ?row {{ ?row attr:x ?x ; attr:n ?n FILTER({test}) }}"
        assert numbers(explainer.sparql(query, TABLE)["row"]) == selected(store, query), test


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("?row attr:x -0.1", [2]),
        ("?row attr:x 1", [0]),
        ("?row attr:n 3.0", [5]),
        ("?row attr:x 1e-1", [1]),
        ("?row attr:x '1'", []),
        ("VALUES ?x { -2.5 0.1 } ?row attr:x ?x", [1, 3]),
        ("?row attr:x ?x FILTER(?x IN ())", []),
        ("?row attr:x ?x FILTER(?x IN (1 / 0, 3))", [5]),
        ("?row attr:x ?x FILTER(?x NOT IN (1 / 0, 3))", []),
        ("?row attr:x ?x FILTER(?x > -0.1000000000000000000000000000000001)", [0, 1, 2, 4, 5]),
        ("?row attr:n [] FILTER EXISTS { ?row attr:x ?x FILTER(?x IN (1, 3)) }", [0, 5]),
        ("?row attr:x ?x BIND(?x IN (1, 3) AS ?listed) FILTER(?listed)", [0, 5]),
        ("{ SELECT ?row { ?row attr:x ?x } GROUP BY ?row HAVING(SUM(?x) IN (1, 3)) }", [0, 5]),
    ],
)
def test_numbers_go_by_value(explainer, pattern, expected):
    assert numbers(explainer.sparql(f"SELECT ?row {{ {pattern} }}", TABLE)["row"]) == expected


def test_ctrl_c_during_a_cast_does_not_drop_a_row(explainer, monkeypatch):
    def interrupted(text):
        raise KeyboardInterrupt

    monkeypatch.setattr("rdflib.plugins.sparql.operators.Decimal", interrupted)
    with pytest.raises(KeyboardInterrupt):
        explainer.sparql("SELECT ?row { ?row attr:n ?n FILTER(xsd:decimal(STR(?n)) > 0) }", TABLE)


def test_literals_keep_their_language_and_type(tmp_path):
    ontology = f"""
        @prefix : <urn:wood#> . @prefix rdfs: <{RDFS}> . @prefix xsd: <{XSD}> .
        :Tall a rdfs:Class ; rdfs:label "Tall"@en-GB, "Groß"@de ;
            :rank 3 ; :code "3" ; :since "2020-02-01"^^xsd:date ; :open true ."""
    explainer = explainer_of(tmp_path, "x > 2", "attribute x: real\nx > 2 -> Tall", ontology)
    stated, graph = rdflib.Graph().parse(data=ontology), explainer.graph(TABLE)
    tall = rdflib.URIRef("urn:wood#Tall")
    for name in "rank", "code", "since", "open":
        annotation = rdflib.URIRef(f"urn:wood#{name}")
        assert graph.value(tall, annotation) == stated.value(tall, annotation)
    assert len(explainer.sparql("SELECT ?c { ?c :rank ?r FILTER(?r > 2) }", TABLE)) == 1
    owl = rdflib.Graph().parse(data=explainer.explain({"x": 3}).explanations[0].to_owl())
    assert owl.value(tall, rdflib.RDFS.label) == rdflib.Literal("Tall", lang="en-GB")
