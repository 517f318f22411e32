import pytest
import rdflib

import obx
from obx.export.own_terms import owl_terms
from tests.cli.running import run
from tests.databases import execute
from tests.obda import wells
from tests.obda.engines import by_morph_kgc

RR = rdflib.Namespace("http://www.w3.org/ns/r2rml#")
LINES = """
attribute purpose: {WILDCAT, APPRAISAL} or missing
attribute operator: {Elf, Fina, Gulf, "O'Neil \\"x\\""} or missing
attribute depth: integer 0..9000 or missing as depth
class Shallow subclass of Well
not depth >= 1000 -> Shallow
purpose = WILDCAT and not Shallow -> Wildcat, drilledBy some Major
operator not in {Elf, Fina} -> drilledBy value <http://example.org/other>
operator = Gulf -> inverse involves some Thing
"""
SUBJECT = wells.EX + "well/{id}"


def own_spec(folder, lines=LINES):
    (folder / "terms.ttl").write_text(wells.PREFIXES + wells.ONTOLOGY)
    (folder / "own.obx").write_text('ontology "terms.ttl"' + lines)
    return folder / "own.obx"


def test_each_query_selects_the_rows_with_its_class(empty_database, tmp_path):
    execute(empty_database, *wells.TABLES)
    spec = obx.load_spec(own_spec(tmp_path))
    graph = rdflib.Graph().parse(data=obx.to_r2rml(spec, table="well", subject=SUBJECT))
    selected = {}
    for node, sql in graph.subject_objects(RR.logicalTable / RR.sqlQuery):
        rows = {row[0] for row in execute(empty_database, str(sql))}
        said = RR.subjectMap / RR["class"] | RR.predicateObjectMap / RR.predicate
        for name in graph.objects(node, said):
            selected.setdefault(name.removeprefix(wells.EX), []).append(rows)
    assert {name: sorted(own, key=sorted) for name, own in selected.items()} == {
        "urn:obx:term#Shallow": [{2, 3, 5}],
        "Wildcat": [{1}],
        "Major": [{1}],
        "drilledBy": [{1}, {4}],
        "involves": [{4}],
        "depth": [{1, 2, 4, 5}],
    }


def test_what_r2rml_cannot_hold_is_named(tmp_path):
    lines = "\nattribute a: real\nattribute b: real\na * b > 1 -> Well\na > 1 -> depth some Thing"
    with pytest.warns(UserWarning) as warned:
        text = obx.to_r2rml(obx.load_spec(own_spec(tmp_path, lines)), table="t", subject=SUBJECT)
    assert [str(own.message)[:18] for own in warned] == ["line 4 is left out", "line 5 is left out"]
    assert text.count("is left out") == 2 and not rdflib.Graph().parse(data=text)


def test_the_command_writes_the_mappings_and_the_classes(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    arguments = (
        "r2rml",
        own_spec(tmp_path),
        "--table",
        "well",
        "--output",
        "m.ttl",
        "--classes",
        "c.ttl",
    )
    assert "needs the name of the table, and a subject" in run(capsys, *arguments).err
    assert run(capsys, *arguments, "--subject", SUBJECT).status == 0
    below = (
        rdflib.URIRef("urn:obx:term#Shallow"),
        rdflib.RDFS.subClassOf,
        rdflib.URIRef(wells.EX + "Well"),
    )
    assert below in rdflib.Graph().parse("c.ttl") and rdflib.Graph().parse("m.ttl")
    assert "overwrites nothing" in run(capsys, *arguments, "--subject", SUBJECT).err


def test_morph_kgc_gives_each_row_its_terms(tmp_path):
    spec, table = obx.load_spec(own_spec(tmp_path)), wells.table(tmp_path)
    r2rml = obx.to_r2rml(spec, table="well", subject=SUBJECT)
    graph = rdflib.Graph()
    graph += by_morph_kgc(r2rml, tmp_path / "wells.db", tmp_path)
    patterns = {
        "Shallow": "?row a <urn:obx:term#Shallow>",
        "Wildcat": "?row a :Wildcat",
        "drilledBy some Major": "?row :drilledBy [ a :Major ]",
        "drilledBy value <http://example.org/other>": "?row :drilledBy :other",
        "inverse involves some Thing": "[] :involves ?row",
        "depth some Thing": "?row :depth []",
    }
    for term, pattern in patterns.items():
        found = graph.query(f"PREFIX : <{wells.EX}> SELECT ?row {{ {pattern} }}")
        having = {row.id for _, row in table.iterrows() if term in wells.heads_of(spec, row)}
        assert {str(own.row) for own in found} == {SUBJECT.format(id=n) for n in having} != set()


def test_an_imported_mapping_that_gives_no_terms_is_named(tmp_path):
    with pytest.warns(UserWarning) as warned:
        obx.to_r2rml(obx.load_spec(wells.write_spec(tmp_path)))
    assert any("operators of wells.obda is left out" in str(own.message) for own in warned)


def test_in_owl_what_every_row_has_is_not_said_of_everything(tmp_path):
    graph = rdflib.Graph().parse(data=owl_terms(wells.load(tmp_path), {}))
    below = set(graph.subjects(rdflib.RDFS.subClassOf, rdflib.URIRef(wells.EX + "Well")))
    assert below == {rdflib.URIRef("urn:obx:vocabulary#Row")}


def test_a_whole_iri_stays_a_column_and_a_schema_stays_apart(tmp_path):
    text = obx.to_r2rml(obx.load_spec(own_spec(tmp_path)), table="main.well", subject="{iri}")
    graph = rdflib.Graph().parse(data=text)
    assert rdflib.Literal("iri") in graph.objects(None, RR.subjectMap / RR.column)
    for sql in graph.objects(None, RR.sqlQuery):
        assert execute(wells.make_database(tmp_path), str(sql))


@pytest.mark.filterwarnings("ignore:.*left out")
def test_an_export_reads_back_with_the_classes_of_individuals(tmp_path):
    exported = obx.to_r2rml(wells.load(tmp_path))
    row = {"purpose": "WILDCAT", "operator": "Fina", "depth": 1}
    assert {"Wildcat", "drilledBy some Major"} <= wells.terms_of(
        wells.load(tmp_path, exported), row
    )
