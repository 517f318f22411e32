import pyoxigraph
import pytest
import rdflib

import obx
from tests.databases import execute
from tests.obda import wells

EX = wells.EX


@pytest.fixture
def explainer(tmp_path):
    return wells.explainer(tmp_path, "operator in {Elf, Fina}")


def short(answers):
    return sorted(" ".join(str(cell).removeprefix(EX) for cell in row) for row in answers)


@pytest.mark.parametrize(
    "select, expected",
    [
        ("?w { ?w obx:prediction false }", ["well/4", "well/5"]),
        ("?w { ?w :involves <http://example.org/company/10> }", ["well/1", "well/2"]),
        ("?w { ?w :involves [ a :Major ] }", ["well/1", "well/2", "well/3"]),
        ("?c { ?c a :Company }", ["company/10", "company/20", "company/30"]),
        (
            "?w ?n { ?w a :Wildcat ; :drilledBy ?c . ?c rdfs:label ?n }",
            ["well/1 Elf", "well/3 Fina"],
        ),
        ("?w { ?w :inBlock ?b . <http://example.org/well/1> :inBlock ?b }", ["well/1", "well/2"]),
        (
            "?a ?b { ?a :drilledBy ?c . ?b :drilledBy ?c FILTER (STR(?a) < STR(?b)) }",
            ["well/1 well/2"],
        ),
        ("?w ?d { ?w :twinOf/:depth ?d }", ["well/2 3000"]),
        ("?w { ?w :twinOf [ a :Wildcat ] }", ["well/2", "well/4"]),
        ("?w { ?w :depth 900 }", ["well/2"]),
    ],
)
def test_obx_and_another_engine_join_rows_by_their_own_iris(select, expected, explainer, tmp_path):
    prefixes = f"PREFIX : <{EX}> PREFIX obx: <urn:obx:vocabulary#> PREFIX rdfs: <{rdflib.RDFS}>"
    query, table = f"{prefixes} SELECT DISTINCT {select}", wells.table(tmp_path)
    answers = explainer.sparql(query, table)
    assert short(answers.to_numpy()) == expected and answers.attrs["caveats"] == []
    store = pyoxigraph.Store()
    store.load(explainer.graph(table).serialize(format="nt"), pyoxigraph.RdfFormat.N_TRIPLES)
    assert short([cell.value for cell in row] for row in store.query(query)) == expected


def test_a_file_gives_the_graph_of_the_database(explainer, tmp_path):
    table = wells.table(tmp_path)
    table.astype({"twin": float, "id": float}).to_csv(tmp_path / "wells.csv", index=False)

    def mapped(source):
        return {own for own in explainer.graph(source) if own[1].startswith(EX)}

    assert mapped(tmp_path / "wells.csv") == mapped(table)


def test_a_column_that_the_table_lacks_is_a_caveat(explainer, tmp_path):
    table = wells.table(tmp_path).drop(columns=["id", "block", "twin"])
    answers = explainer.sparql("SELECT ?w { ?w a :Wildcat }", table)
    assert answers.w.tolist() == ["urn:obx:row#0", "urn:obx:row#2"]
    assert "own IRIs: the table has no column id" in str(answers.attrs["caveats"])


def test_two_rows_with_one_iri_are_refused(explainer, tmp_path):
    with pytest.raises(obx.DataError, match=r"rows 0 and 1 have the same IRI"):
        explainer.graph(wells.table(tmp_path).assign(id=1))


def test_a_rule_sees_what_other_columns_give(tmp_path):
    lines = wells.ATTRIBUTES + "class Repeat equivalent to Wildcat and inBlock some Thing"
    explainer = wells.explainer(tmp_path, "depth > 1", lines=lines)
    answers = explainer.sparql("SELECT ?w { ?w a <urn:obx:term#Repeat> }", wells.table(tmp_path))
    assert short(answers.to_numpy()) == ["well/1", "well/3"]


def test_an_explanation_selects_its_rows_in_each_export(tmp_path):
    explainer, table = wells.explainer(tmp_path, "operator = Elf"), wells.table(tmp_path)
    explanation = explainer.explain(table.iloc[0]).explanations[0]
    assert short(explainer.graph(table).query(explanation.to_sparql())) == ["well/1", "well/2"]
    assert explainer.verify(query=explanation.to_sparql(), prediction=True)
    assert [
        row[0] for row in execute(wells.make_database(tmp_path), explanation.to_sql("well"))
    ] == [1, 2]
    owl = rdflib.Graph().parse(data=explanation.to_owl())
    assert (None, rdflib.OWL.hasValue, rdflib.URIRef(EX + "company/10")) in owl


def test_what_the_graph_does_not_draw_is_a_caveat(tmp_path):
    more = {"more": (":well/{id} a :Wildcat", "SELECT id FROM well LIMIT 1")}
    ontology = wells.ONTOLOGY + ":twinOf a owl:TransitiveProperty ."
    explainer = wells.explainer(tmp_path, "depth > 5", wells.MAPPINGS | more, ontology=ontology)
    answers = explainer.sparql("SELECT ?w { ?w obx:has :Wildcat }", wells.table(tmp_path))
    assert "more of wells.obda" in str(answers.attrs) and "all along “twinOf”" in str(answers.attrs)
