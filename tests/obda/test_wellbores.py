"""The NPD benchmark's mappings on its exploration wellbores, beside other engines."""

import re
from collections import defaultdict

import pytest
from rdflib import RDF, URIRef

import obx
from obx.graph.mapped_rows import MappedRows
from obx.graph.nodes import node_of
from obx.ontology.terms import Named
from obx.ontology.values import as_value
from obx.space.formulas import holds
from obx.tables.sources import read_instances
from tests.cli.running import run
from tests.obda import engines
from tests.paths import shared

TABLE, WELLBORE = "wellbore_exploration_all", "http://sws.ifi.uio.no/data/npd-v2/wellbore/"
STORED = {
    TABLE,
    "field",
    "company",
    "licence",
    "discovery",
    "wellbore_npdid_overview",
    "wellbore_formation_top",
}


def mappings_of_wellbores():
    """Those whose tables are in the database."""
    for sql, terms in engines.simple_mappings(shared("obda", "npd.obda")):
        tables = set(re.findall(r'(?:FROM|JOIN) "?(\w+)', sql))
        if re.fullmatch(WELLBORE + r"{\w+}", terms[0]) and tables <= STORED:
            yield sql, terms


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("engine", ["SQLite", "morph-kgc"])
def test_each_wellbore_has_the_types_and_values_that_another_engine_gives_it(
    engine, tmp_path, capsys
):
    database, mappings = shared("obda", "npd.sqlite"), list(mappings_of_wellbores())
    if engine == "SQLite":
        triples = engines.by_sqlite(mappings, database)
    else:
        triples = engines.by_morph_kgc(engines.as_r2rml(mappings), database, tmp_path)
    expected = defaultdict(set)
    for subject, predicate, value in triples:
        expected[str(subject)].add((str(predicate), engines.comparable(value)))

    url, path = f"sqlite:///{database}", tmp_path / "npd.obx"
    files = (
        "--mappings",
        shared("obda", "npd.obda"),
        "--ontology",
        shared("ontologies", "npd-v2-ql.owl"),
    )
    assert (
        run(capsys, "init", "--data", url, "--table", TABLE, *files, "--output", path).status == 0
    )
    spec, table = obx.load_spec(path, database=url), obx.read_table(url, table=TABLE)
    instances = dict(enumerate(row for _, row in read_instances(spec.space, table)))
    rows = MappedRows(spec.imported, spec.space, table)
    iris = rows.iris()
    assert len(iris) == 1560

    in_the_graph = defaultdict(set)
    for number, (role, other) in rows.statements(instances):
        if not role.inverse:
            in_the_graph[iris[number]].add((role.iri, engines.comparable(node_of(other))))
    for iri in iris.values():
        assert in_the_graph[iri] == expected[iri], iri

    # What the attributes' formulas give is all that their mappings do.
    in_terms = defaultdict(set)
    for mapping in spec.imported.mappings:
        if stated := statement_of(mapping.heads[0]):
            having = (n for n, own in instances.items() if holds(mapping.condition.formula, own))
            in_terms[stated].update(map(iris.get, having))
    assert len(in_terms) > 2000
    for stated, having in in_terms.items():
        assert all(stated in expected[iri] for iri in having), stated
    predicates = {predicate for predicate, _ in in_terms}
    beyond = {
        str(own.triple_map.predicate)
        for own in spec.imported.left_out
        if own.kind in ("columns", "values")
    }
    for iri in iris.values():
        of_attributes = (own for own in expected[iri] if own[0] in predicates - beyond)
        assert all(iri in in_terms[stated] for stated in of_attributes), iri

    own_maps = {side.triple_map for side in spec.imported.sides_of_the_row if not side.is_inverse}
    of_the_table = set(filter(spec.imported.reads_the_table, own_maps))
    assert len(of_the_table) == 203 and of_the_table <= rows.evaluated


def statement_of(head):
    """None for `R some Thing`, and for a link that leads to the row."""
    if own := as_value(head):
        return None if own.role.inverse else (own.role.iri, engines.comparable(node_of(own.value)))
    return (
        (str(RDF.type), engines.comparable(URIRef(head.iri))) if isinstance(head, Named) else None
    )
