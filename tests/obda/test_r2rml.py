"""The rules of the R2RML recommendation that bear on a row's triples, by its sections."""

from datetime import date, datetime
from decimal import Decimal

import pytest
import rdflib
from rdflib import RDF, XSD, BNode, Literal, Namespace

import obx
from tests.obda import wells

EX = Namespace(wells.EX)
SUBJECT = 'rr:subjectMap [ rr:template "http://example.org/well/{id}" ]'
COMPANIES = """
:Companies rr:logicalTable [ rr:tableName "company" ] ;
  rr:subjectMap [ rr:template "http://example.org/company/{number}" ; rr:class :Company ] .
"""


def of_wells(pairs, table='rr:tableName "well"', subject=SUBJECT):
    return f":Wells rr:logicalTable [ {table} ] ; {subject} ; rr:predicateObjectMap [ {pairs} ] ."


def with_object(term_map, **more):
    return of_wells(f"rr:predicate :p ; rr:objectMap [ {term_map} ]", **more)


@pytest.fixture
def graph_of(tmp_path):
    def graph_of(mappings, table=None):
        """A `table` may have columns that the database lacks."""
        explainer = wells.explainer(tmp_path, "depth > 1000", mappings)
        if table is None:
            return explainer.graph(wells.table(tmp_path))
        return explainer.with_spec(obx.load_spec(tmp_path / "wells.obx")).graph(table)

    return graph_of


@pytest.fixture
def values_of(graph_of):
    """By the number of each well, its values of :p."""

    def values_of(mappings, table=None):
        found = {}
        for well, value in graph_of(mappings, table).subject_objects(EX.p):
            found.setdefault(int(well.rpartition("/")[2]), set()).add(value)
        return found

    return values_of


def test_5_1_a_table_name_may_be_delimited_and_have_a_schema(values_of):
    table = r'rr:tableName "main.\"well\""'
    assert values_of(with_object(r'rr:column "\"depth\""', table=table))[2] == {Literal(900)}


def test_5_2_a_view_has_the_rows_and_the_names_of_its_query(values_of):
    sql = "SELECT id, depth AS d FROM well WHERE depth < 1000;"
    table = f'rr:sqlQuery "{sql}" ; rr:sqlVersion rr:SQL2008'
    found = values_of(with_object('rr:column "d"', table=table))
    assert found == {2: {Literal(900)}, 5: {Literal(100)}}


def test_6_2_each_class_of_a_subject_map_is_a_type(graph_of):
    subject = 'rr:subjectMap [ rr:template "http://example.org/well/{id}" ; rr:class :A, :B ]'
    graph = graph_of(with_object("rr:constant 1", subject=subject))
    assert {EX.A, EX.B} <= set(graph.objects(EX["well/4"], RDF.type))


def test_6_3_each_predicate_goes_with_each_object(graph_of):
    graph = graph_of(of_wells('rr:predicate :p, :q ; rr:object "a", "b"'))
    found = {(p, str(o)) for p, o in graph.predicate_objects(EX["well/1"]) if p in (EX.p, EX.q)}
    assert found == {(EX.p, "a"), (EX.p, "b"), (EX.q, "a"), (EX.q, "b")}


def test_7_1_a_shortcut_is_a_constant_term_map(values_of):
    long = of_wells("rr:predicateMap [ rr:constant :p ] ; rr:objectMap [ rr:constant :x ]")
    short = of_wells("rr:predicate :p ; rr:object :x")
    assert values_of(long) == values_of(short) == {n: {EX.x} for n in range(1, 6)}


def test_7_2_an_iri_from_a_column_is_not_encoded(values_of, tmp_path):
    table = wells.table(tmp_path).assign(page="http://example.org/a/b?c=%20")
    found = values_of(with_object('rr:column "page" ; rr:termType rr:IRI'), table)
    assert found[1] == {EX["a/b?c=%20"]}


def test_7_3_a_value_in_the_template_of_an_iri_is_made_iri_safe(values_of):
    found = values_of(with_object('rr:template "http://example.org/block/{block}"'))
    assert (found[1], found[3]) == ({EX["block/7%2F11"]}, {EX["block/Å%202"]})


def test_7_3_a_value_in_the_template_of_a_literal_is_not_and_braces_can_be_escaped(values_of):
    template = r'rr:template "\\{{block}\\} {depth}" ; rr:termType rr:Literal'
    assert values_of(with_object(template))[1] == {Literal("{7/11} 3000")}


@pytest.mark.parametrize(
    "term_map, value",
    [
        ('rr:column "purpose"', Literal("WILDCAT")),
        ('rr:template "urn:{purpose}"', rdflib.URIRef("urn:WILDCAT")),
        ('rr:template "urn:{purpose}" ; rr:language "en"', Literal("urn:WILDCAT", lang="en")),
        ('rr:template "urn:{purpose}" ; rr:datatype :T', Literal("urn:WILDCAT", datatype=EX.T)),
    ],
)
def test_7_4_the_default_term_type(values_of, term_map, value):
    assert values_of(with_object(term_map))[1] == {value}


def test_7_4_equal_values_give_one_blank_node_which_is_no_value_of_a_term(values_of, tmp_path):
    mappings = with_object('rr:column "operator" ; rr:termType rr:BlankNode')
    found = values_of(mappings)
    assert found[1] == found[2] != found[3] and all(isinstance(own, BNode) for own in found[1])
    row = wells.table(tmp_path).iloc[0]
    assert wells.terms_of(wells.load(tmp_path, mappings), row) == {"p some Thing"}


def test_7_5_a_language_tag_is_part_of_the_value(tmp_path):
    spec = wells.load(tmp_path, with_object('rr:column "purpose" ; rr:language "en-GB"'))
    assert wells.heads_of(spec, wells.table(tmp_path).iloc[0]) == {'p value "WILDCAT"@en-gb'}


def test_7_6_a_datatype_overrides_the_natural_one(values_of):
    (value,) = values_of(with_object('rr:column "depth" ; rr:datatype xsd:decimal'))[2]
    assert (value.datatype, value.value) == (XSD.decimal, 900)


def test_7_7_and_9_inverse_expressions_and_named_graphs_change_no_triple(values_of):
    plain = values_of(with_object('rr:column "depth"'))
    term_map = 'rr:column "depth" ; rr:inverseExpression "{depth} = 1"'
    pairs = f"rr:predicate :p ; rr:graph :g ; rr:objectMap [ {term_map} ]"
    assert values_of(of_wells(pairs)) == plain


def test_8_a_join_condition_links_to_the_parents_subject(values_of):
    join = 'rr:joinCondition [ rr:child "operator" ; rr:parent "name" ]'
    found = values_of(with_object(f"rr:parentTriplesMap :Companies ; {join}") + COMPANIES)
    assert found == {n: {EX[f"company/{c}"]} for n, c in {1: 10, 2: 10, 3: 20, 4: 30}.items()}


def test_8_all_join_conditions_must_hold(values_of):
    joins = '[ rr:child "operator" ; rr:parent "name" ], [ rr:child "depth" ; rr:parent "number" ]'
    reference = f"rr:parentTriplesMap :Companies ; rr:joinCondition {joins}"
    assert values_of(with_object(reference) + COMPANIES) == {}


def test_8_with_no_join_condition_the_parent_reads_the_same_row(values_of):
    parent = """:Purposes rr:logicalTable [ rr:tableName "well" ] ;
        rr:subjectMap [ rr:template "http://example.org/{purpose}" ] ."""
    assert values_of(with_object("rr:parentTriplesMap :Purposes") + parent)[2] == {EX.APPRAISAL}


def test_8_a_table_may_join_itself(values_of):
    reference = 'rr:parentTriplesMap :Wells ; rr:joinCondition [ rr:child "twin" ; rr:parent "id" ]'
    assert values_of(with_object(reference)) == {2: {EX["well/1"]}, 4: {EX["well/3"]}}


@pytest.mark.parametrize(
    "cell, text, datatype",
    [
        ("007", "007", None),
        (2**62 + 1, str(2**62 + 1), XSD.integer),
        (Decimal("1.250"), "1.25", XSD.decimal),
        (True, "true", XSD.boolean),
        (date(2020, 2, 29), "2020-02-29", XSD.date),
        (datetime(2020, 2, 29, 8, 30), "2020-02-29T08:30:00", XSD.dateTime),
    ],
)
def test_10_2_the_natural_literal_of_a_value(values_of, tmp_path, cell, text, datatype):
    (value,) = values_of(with_object('rr:column "c"'), wells.table(tmp_path).assign(c=cell))[1]
    assert (str(value), value.datatype) == (text, datatype)


def test_11_a_null_in_any_column_of_a_term_gives_no_triple(values_of, tmp_path):
    mappings = with_object('rr:template "http://example.org/{purpose}/{operator}"')
    assert set(values_of(mappings)) == {1, 2, 3}
    spec = wells.load(tmp_path, mappings)
    having = [bool(wells.heads_of(spec, row)) for _, row in wells.table(tmp_path).iterrows()]
    assert having == [True, True, True, False, False]


def test_11_a_class_and_a_predicate_may_come_from_a_template(tmp_path):
    template = 'rr:template "http://example.org/{purpose}"'
    typed = of_wells(f"rr:predicate rdf:type ; rr:objectMap [ {template} ]")
    linked = of_wells(f"rr:predicateMap [ {template.replace('{', 'as{')} ] ; rr:object :x")
    spec = wells.load(tmp_path, typed + linked.replace(":Wells", ":More"))
    assert wells.heads_of(spec, wells.table(tmp_path).iloc[0]) == {"WILDCAT", "asWILDCAT value x"}


def test_11_a_relative_iri_is_not_guessed_at(tmp_path):
    spec = wells.load(tmp_path, with_object('rr:template "kinds/{purpose}"'))
    assert "no absolute IRI" in wells.causes(spec)["Wells (p)"][1]


@pytest.mark.parametrize(
    "mappings, message",
    [
        (f":Wells {SUBJECT} .", "one rr:logicalTable"),
        (
            with_object("rr:constant 1", table='rr:tableName "a" ; rr:sqlQuery "b"'),
            "or one rr:sqlQuery",
        ),
        (with_object("rr:constant 1", subject=f"{SUBJECT} ; rr:subject :x"), "this has 2"),
        (with_object("rr:constant 1", subject='rr:subject "x"'), "subject cannot be a literal"),
        (of_wells("rr:predicate :p"), "needs a predicate and an object"),
        (of_wells('rr:predicate "p" ; rr:object :x'), "predicate cannot be a literal"),
        (
            with_object('rr:column "a" ; rr:template "b"'),
            "one rr:constant, rr:column or rr:template",
        ),
        (with_object('rr:template "{a"'), "braces"),
        (with_object('rr:column "a" ; rr:language "en" ; rr:datatype xsd:string'), "not both"),
        (with_object('rr:column "a" ; rr:language "en" ; rr:termType rr:IRI'), "only a literal"),
        (with_object('rr:column "a" ; rr:termType rr:Iri'), "rr:termType is"),
        (with_object("rr:parentTriplesMap :Companies") + COMPANIES, "needs an rr:joinCondition"),
        (":a :b :c .", "holds no R2RML"),
        (':Wells <http://w3id.org/rml/logicalSource> [ :source "a.csv" ] .', "is in RML"),
    ],
)
def test_an_invalid_document_is_an_error(mappings, message, tmp_path):
    with pytest.raises(obx.SpecError, match=message):
        wells.load(tmp_path, mappings)


@pytest.mark.parametrize("syntax", ["xml", "nt", "json-ld"])
def test_any_syntax_gives_the_same_specification(syntax, tmp_path):
    join = 'rr:joinCondition [ rr:child "operator" ; rr:parent "name" ]'
    mappings = with_object(f"rr:parentTriplesMap :Companies ; {join}") + COMPANIES
    in_turtle = wells.load(tmp_path, mappings)
    rdflib.Graph().parse(tmp_path / "wells.ttl").serialize(
        tmp_path / "wells.ttl", syntax, encoding="utf-8"
    )
    other = obx.load_spec(tmp_path / "wells.obx", database=wells.make_database(tmp_path))
    assert len(other.mappings) == 3 and other.digest == in_turtle.digest
