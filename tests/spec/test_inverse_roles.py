import pytest
import rdflib

import obx
from obx.spec.vocabulary import Vocabulary

ONTOLOGY = """
    @prefix : <urn:farm#> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
    @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
    :feeds a owl:ObjectProperty ; rdfs:label "gives food to" .
    :fedBy owl:inverseOf :feeds . :Goat a owl:Class . :Marked a owl:Class .
"""
SPEC = """
prefix : <urn:farm#>
attribute n: integer 0..3
n = 1 -> feeds some Goat
n = 2 -> inverse feeds some Goat
n = 3 -> fedBy some Thing
"""


def marked(spec):
    spell = spec.ontology.spell
    return [n for n in range(4) if "Marked" in map(spell, Vocabulary(spec).of((n,)))]


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("inverse feeds some Goat", [2]),
        ("inverse(feeds) some Goat", [2]),
        ("inverse ( :feeds ) SOME Goat", [2]),
        ("inverse :feeds some Goat", [2]),
        ("inverse 'gives food to' some Goat", [2]),
        ("inverse <urn:farm#feeds> some Goat", [2]),
        ("inverse feeds some Thing", [2, 3]),
        ("inverse fedBy some Goat", [1]),
        ("not inverse feeds some Goat and n > 0", [1, 3]),
        ("feeds some Goat and not inverse feeds some Goat", [1]),
    ],
)
def test_an_inverse_role_in_a_condition(condition, expected):
    graph = rdflib.Graph().parse(data=ONTOLOGY)
    assert marked(obx.parse_spec(f"{SPEC}{condition} -> Marked", ontologies=[graph])) == expected


@pytest.mark.parametrize(
    "mappings",
    [
        "inverse = 2 -> Marked",
        "inverse in {2} -> Marked",
        "inverse not in {0, 1, 3} -> Marked",
        "inverse <3 and 1 < inverse AND inverse is not missing -> Marked",
        "inverse = 2 -> A\nA or inverse > 7 -> Marked",
    ],
)
def test_inverse_remains_a_name(mappings):
    assert marked(obx.parse_spec(f"attribute inverse: integer 0..3\n{mappings}")) == [2]


def test_a_rule_cannot_name_a_role():
    with pytest.raises(obx.SpecError, match="only a mapping's condition can name a term"):
        obx.parse_spec("attribute n: integer\nassume inverse feeds some Goat")
