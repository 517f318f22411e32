import pytest

from obx.base.errors import OntologyError
from obx.ontology.ontology import Ontology
from obx.ontology.terms import NOTHING, THING, Named
from tests.ontology.chase import from_turtle, iri

OBO = "http://purl.obolibrary.org/obo/"
BODY = f"""
    <{OBO}HP_0001513> a owl:Class ; rdfs:label "obesity"@en, "Fettleibigkeit"@de-AT ;
        <http://www.geneontology.org/formats/oboInOwl#hasExactSynonym> "corpulence" .
    :Old a owl:Class ; owl:deprecated true .
    :Twin a owl:Class ; rdfs:label "Crohn's \\\\ twin" . <urn:other#Twin> a owl:Class .
    :class a owl:Class . :Thing a owl:Class . :has a owl:ObjectProperty .
"""
ONTOLOGY = from_turtle(BODY)


@pytest.mark.parametrize(
    "written",
    [
        "HP_0001513",
        "HP:0001513",
        "obo:HP_0001513",
        f"<{OBO}HP_0001513>",
        "'obesity'",
        "'Fettleibigkeit'",
    ],
)
def test_every_way_to_write_a_name(written):
    assert ONTOLOGY.resolve(written, "class", {"obo": OBO}) == OBO + "HP_0001513"


def test_spellings_resolve_back():
    spellings = {name: ONTOLOGY.spell(Named(name)) for name in [*ONTOLOGY.classes, THING, NOTHING]}
    assert all(ONTOLOGY.resolve(text, "class") == name for name, text in spellings.items())
    assert spellings[iri("Twin")] == r"'Crohn\'s \\ twin'"
    assert spellings["urn:other#Twin"] == "<urn:other#Twin>"
    assert spellings[THING] == "Thing"


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ("Twin", "ambiguous; write <https://example.org/t#Twin> or <urn:other#Twin>"),
        ("has", "has is a role, not a class; write has some Thing"),
        ("'obesety'", "did you mean HP_0001513 ('obesity')"),
        ("corpulence", "HP_0001513 ('obesity', synonym “corpulence”)"),
        ("hp:Old", "the prefix hp: is not declared"),
    ],
)
def test_faulty_names(written, message):
    with pytest.raises(OntologyError) as caught:
        ONTOLOGY.resolve(written, "class")
    assert message in str(caught.value)


def test_suggestions_among_many_names():
    classes = {f"urn:C{n}": f"finding number {n}" for n in range(2000)} | {"urn:X": "tachycardia"}
    with pytest.raises(OntologyError, match=r"did you mean X \('tachycardia'\)"):
        Ontology().declaring(classes, [], []).resolve("'tachicardia'", "class")


def test_labels_follow_the_language_and_fall_back_on_english():
    obesity = Named(OBO + "HP_0001513")
    assert from_turtle(BODY, language="de").label(obesity) == "Fettleibigkeit"
    assert from_turtle(BODY, language="fr").label(obesity) == "obesity"


def test_obsolete_names():
    assert ONTOLOGY.is_obsolete(iri("Old"))
    assert not ONTOLOGY.is_obsolete(iri("Twin"))


def test_a_foreign_label_shows_only_for_an_opaque_name():
    ontology = from_turtle(
        ':Cheese a owl:Class ; rdfs:label "queijo"@pt . :X_1 a owl:Class ; rdfs:label "pão"@pt .'
    )
    assert [ontology.label(Named(iri(name))) for name in ("Cheese", "X_1")] == ["Cheese", "pão"]
    assert ontology.resolve("'queijo'", "class") == iri("Cheese")
