"""The terms `R value x`, in a specification's own lines."""

import pandas as pd
import pytest
import rdflib

import obx
from tests.obda.wells import EX, PREFIXES, terms_of

ONTOLOGY = """
:livesIn a owl:ObjectProperty ; rdfs:subPropertyOf :in ; rdfs:domain :Resident .
:in a owl:ObjectProperty, owl:TransitiveProperty .
:City rdfs:subClassOf :Place . :Country rdfs:subClassOf :Place .
:oslo a :City ; rdfs:label "Oslo" ; :in :norway . :bergen a :City ; :in :norway .
:norway a :Country . :rome a :City . :farm a owl:NamedIndividual .
:Roman owl:equivalentClass [ owl:onProperty :livesIn ; owl:hasValue :rome ] .
:grade a owl:DatatypeProperty ; rdfs:subPropertyOf :mark . :age a owl:DatatypeProperty .
:mark a owl:DatatypeProperty .
:Best owl:equivalentClass [ owl:onProperty :mark ; owl:hasValue "A" ] .
"""
LINES = """
attribute town: {oslo, bergen, rome, farm}
attribute years: integer 0..99 as age
town = oslo -> livesIn value 'Oslo'
town = bergen -> livesIn value bergen
town = rome -> livesIn value <http://example.org/rome>
town = farm -> livesIn value farm, grade value "A"
"""


def spec_with(lines=LINES, ontology=ONTOLOGY, **options):
    graph = rdflib.Graph().parse(data=PREFIXES + ontology)
    return obx.parse_spec(lines, ontologies=[graph], **options)


@pytest.fixture
def explain(tmp_path):
    def explainer(rule, spec=None):
        (tmp_path / "m.rule").write_text(rule)
        return obx.Explainer(tmp_path / "m.rule", spec or spec_with())

    return explainer


@pytest.mark.parametrize(
    "rule, town, query",
    [
        ("town = oslo", "oslo", "livesIn value oslo"),
        ("town != farm", "oslo", "livesIn some City"),
        ("town in {oslo, bergen}", "oslo", "<http://example.org/in> value norway"),
        ("town = rome", "rome", "Roman"),
        ("town = farm", "farm", "Best"),
    ],
)
def test_a_value_has_its_place_in_the_hierarchy(rule, town, query, explain):
    explainer = explain(rule)
    result = explainer.explain({"town": town, "years": 5})
    assert result.explanations[0].query == query and not result.caveats
    assert explainer.verify(query=query, prediction=True)


def test_why_a_value_gives_a_class(explain):
    text = str(explain("town != farm").explain({"town": "oslo", "years": 5}))
    assert "“Oslo” counts as “City”" in text


def test_values_are_no_basic_terms_and_need_no_rules(explain):
    explainer = explain("town = oslo", spec_with(logic="dl-lite"))
    assert (
        explainer.explain({"town": "oslo", "years": 5}, terms="basic").status == "needs_conditions"
    )
    assert "Roman" in terms_of(explainer.spec, {"town": "rome", "years": 5})


def test_a_tied_attribute_gives_the_values_that_are_asked_for(explain):
    explainer = explain("years > 17", spec_with(LINES + "class Odd\nage value 7 -> Odd"))
    assert explainer.verify(query="age value 18", prediction=True) and explainer.verify(
        query="Odd", prediction=False
    )
    assert explainer.verify(query="Q(?x) <- age(?x, 18)", prediction=True)
    assert not explainer.verify(query="not age value 18", prediction=False)


@pytest.mark.parametrize(
    "written",
    ['"a \\"b\\""', "-2.5", "7", "true", '"hei"@nb', '"2020-01-31"^^xsd:date', '"x"^^<urn:t>'],
)
def test_a_literal_is_spelt_as_it_is_read(written):
    spec = obx.parse_spec(
        f"attribute a: {{x, y}}\na = x -> p value {written}\np value {written} -> B"
    )
    assert terms_of(spec, {"a": "x"}) == {f"p value {written}", "p some Thing", "B"}


def test_value_and_mappings_are_still_names():
    spec = obx.parse_spec(
        "attribute value: {value, mappings}\nvalue = mappings -> value, mappings some value"
    )
    assert {"value", "mappings some value"} <= terms_of(spec, {"value": "mappings"})


@pytest.mark.parametrize(
    "head, message",
    [
        ("livesIn value olso", r"unknown individual olso; did you mean oslo"),
        ('livesIn value "oslo"', "a value of livesIn is an individual"),
        ("grade value oslo", "a value of grade is a number"),
        ("inverse grade value 1", "has no inverse"),
    ],
)
def test_a_value_of_the_wrong_kind(head, message):
    with pytest.raises(obx.SpecError, match=message):
        spec_with(f"{LINES}true -> {head}")


def test_a_value_that_its_roles_range_forbids_is_inconsistent(explain):
    spec = spec_with(
        ontology=ONTOLOGY + ":livesIn rdfs:range :Home . :Home owl:disjointWith :City ."
    )
    with pytest.raises(obx.InconsistentSpecError):
        explain("years > 1", spec)


def test_a_class_that_only_another_link_gives_is_a_caveat(explain):
    more = ":worksIn a owl:ObjectProperty ; rdfs:range :Workplace ."
    spec = spec_with(LINES + "years > 17 -> worksIn value oslo", ONTOLOGY + more)
    assert "one role's range" in str(
        explain("years > 1", spec).verify(query="Resident", prediction=True).caveats
    )


def test_the_graph_links_rows_to_their_values(explain):
    table = pd.DataFrame({"town": ["oslo", "farm"], "years": 5})
    graph, ex = explain("years > 1").graph(table), rdflib.Namespace(EX)
    assert set(graph.objects(None, ex.livesIn)) == {ex.oslo, ex.farm}
    assert set(graph.objects(None, ex.mark)) == {rdflib.Literal("A")}


def test_without_such_a_term_an_axiom_about_a_value_stays_left_out():
    spec = spec_with("attribute town: {a, b}\ntown = a -> Roman")
    assert "livesIn some {rome}" in str(spec.caveats())


def test_so_it_is_where_an_axiom_gives_the_other_link(explain):
    more = """:livesIn rdfs:range :Home . :worksIn a owl:ObjectProperty .
        :Worker rdfs:subClassOf [ owl:onProperty :worksIn ; owl:hasValue :oslo ] ."""
    spec = spec_with(LINES + "years > 17 -> Worker", ONTOLOGY + more)
    verdict = explain("years > 1", spec).verify(query="worksIn some Home", prediction=True)
    assert "one role's range" in str(verdict.caveats)
