import random

import pytest

import obx
from obx.space.formulas import holds
from obx.spec.vocabulary import Vocabulary
from obx.tables.rows import read_instance
from tests.paths import ROOT

CLINIC = """@prefix : <https://example.org/clinic#> .
@prefix obo: <http://purl.obolibrary.org/obo/> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
:Patient a owl:Class . :OlderAdult a owl:Class . :Lesion a owl:Class . :Untested a owl:Class .
:Defect a owl:Class ; rdfs:label "perfusion defect" .
:Old a owl:Class ; owl:deprecated true .
obo:HP_0001513 a owl:Class ; rdfs:label "obesity" .
:hasFinding a owl:ObjectProperty . :carriedBy a owl:ObjectProperty .
"""
SPEC = """
ontology "clinic.ttl"                  # a comment (with a bracket
prefix obo: <http://purl.obolibrary.org/obo/>

attribute age: integer 18..100
attribute weight: real 30..250
attribute `height (m)`: real
attribute sex: {female, male}
attribute pregnant: {true, false}
attribute scan: {normal, fixed_defect,
                 "7 or more"} or missing

assume pregnant = false or sex = female
class Frail "frail patient" subclass of Patient

age >= 65 -> OlderAdult
age >= 80 and weight < 50 -> Frail
scan in {fixed_defect, "7 or more"} -> 'perfusion defect', hasFinding some Lesion
weight / (`height (m)` * `height (m)`) >= 30 -> obo:HP_0001513
pregnant = true -> inverse carriedBy some Thing
scan is missing -> Untested
"""
ROW = {
    "age": 81,
    "weight": 43.2,
    "height (m)": 1.2,
    "sex": "female",
    "pregnant": True,
    "scan": None,
}


@pytest.fixture
def load(tmp_path):
    (tmp_path / "clinic.ttl").write_text(CLINIC)

    def load(text):
        (tmp_path / "clinic.obx").write_bytes(text.encode())
        return obx.load_spec(tmp_path / "clinic.obx")

    return load


def terms_of(spec, row):
    return {spec.ontology.spell(t) for t in Vocabulary(spec).of(read_instance(spec.space, row))}


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\n\n \t"),
        lambda text: text.replace(" and ", " AND ").replace("attribute ", "Attribute\u00a0"),
        lambda text: text.replace(">=", "≥").replace("= true", "== True"),
    ],
)
def test_the_whole_language(load, saved):
    spec = load(saved(SPEC))
    assert terms_of(spec, ROW) == {
        "OlderAdult",
        "Frail",
        "Patient",
        "HP_0001513",
        "inverse carriedBy some Thing",
        "Untested",
    }
    other = {**ROW, "age": 30, "height (m)": 0, "pregnant": False, "scan": "7 or more"}
    assert terms_of(spec, other) == {"Defect", "hasFinding some Lesion", "hasFinding some Thing"}


@pytest.mark.parametrize(
    ("line", "column", "message"),
    [
        ("agee > 3 -> Patient", 1, "unknown attribute agee; did you mean age?"),
        ("sex = femal -> Patient", 7, "not a category of sex; did you mean female"),
        ("age > 3 -> Pateint", 12, "Patient"),
        ("age > 3 -> hasFinding", 12, "hasFinding"),
        ("age > -> Patient", 7, "unexpected '->'"),
        ("(age > 3 -> Patient", 10, "expected"),
        ("age > 3", 1, "condition -> Term"),
        ("atribute x: integer", 1, "did you mean attribute"),
        ("attribute x: integr", 14, "'integer'"),
        ("attribute x: {a, b", 19, "end of the text"),
        ("attribute age: real", 11, "declared twice"),
        ("attribute x: integer 5..1", 14, "holds no integer"),
        ("attribute x: {a, b, a}", 14, "listed twice"),
        ('attribute x: {"a}', 15, "never closed"),
        ("1 < 2 -> Patient", 1, "must name an attribute"),
        ("sex < 2 -> Patient", 1, "has categories, not numbers"),
        ('age = "old" -> Patient', 7, "is text"),
        ("scan = missing -> Patient", 8, "scan is missing"),
        ("class Patient", 7, "already declared"),
        ("age > 1e999 -> Patient", 7, "at most 400 digits"),
    ],
)
def test_a_malformed_line_gets_its_place_and_cause(load, line, column, message):
    with pytest.raises(obx.SpecError) as raised:
        load(SPEC + line)
    (problem,) = raised.value.problems
    assert message in problem.message
    assert (problem.place.line, problem.place.column) == (SPEC.count("\n") + 1, column)
    assert problem.place.source.endswith("clinic.obx")


def test_all_errors_come_at_once_and_none_follows_from_another(load):
    with pytest.raises(obx.SpecError) as raised:
        load(
            SPEC.replace("real 30..250", "rael").replace("age >= 65", "aeg >= 65") + "age > 1 -> X"
        )
    assert [problem.place.line for problem in raised.value.problems] == [6, 16, 22]


def test_an_obsolete_term_and_a_not_that_lets_missing_in_are_warnings(load):
    lines = "age > 1 -> Old\nnot scan = normal -> Patient\nnot scan is missing -> Patient"
    obsolete, negated = load(SPEC + lines).warnings
    assert "obsolete" in obsolete.message
    assert "scan is missing" in negated.message


def test_without_an_ontology_heads_declare_themselves_and_keywords_can_be_columns():
    spec = obx.parse_spec("attribute class: {1, 2}\nclass + 1 > 2 -> Second, owns some Cabin")
    assert terms_of(spec, {"class": 2}) == {"Second", "owns some Cabin", "owns some Thing"}


def test_categorical_attributes_compare_by_their_values():
    spec = obx.parse_spec("attribute a: {x, y}\nattribute b: {z, x} or missing\na != b -> Differ")
    rows = [{"a": a, "b": b} for a in "xy" for b in ("x", "z", None)]
    formula = spec.mappings[0].condition.formula
    met = [holds(formula, read_instance(spec.space, row)) for row in rows]
    assert met == [row["b"] is not None and row["a"] != row["b"] for row in rows]


@pytest.mark.parametrize(
    "condition",
    ["not " * 5000 + "age > 1", "-" * 5000 + "age > 1", "age" + " * age" * 5000 + " > 1"],
)
def test_past_a_limit_the_refusal_is_clear(condition):
    with pytest.raises(obx.ObxError, match=r"limit of|at most"):
        obx.parse_spec(f"attribute age: integer\n{condition} -> A")


def test_a_mangled_specification_gives_a_result_or_an_obx_error():
    rng, outcomes = random.Random(0), set()
    source = (
        SPEC.replace('ontology "clinic.ttl"', "")
        .replace("obo:HP", "HP")
        .replace("'perfusion defect',", "")
    )
    pieces = [
        *"(){}[],\"'`\\#\n-<>=.:*/0\x00é",
        "->",
        "..",
        " not ",
        " some ",
        "1e400",
        "class ",
        "Nothing",
    ]
    for _ in range(600):
        text = source
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(text))
            start = rng.randrange(len(text))
            insert = rng.choice(["", rng.choice(pieces), text[start : start + rng.randint(1, 12)]])
            text = text[:at] + insert + text[at + rng.choice([0, 0, 1, 6]) :]
        try:
            outcomes.add(type(Vocabulary(obx.parse_spec(text))))
        except obx.ObxError as error:
            outcomes.add(type(error))
    assert {Vocabulary, obx.SpecError} <= outcomes


@pytest.mark.parametrize("path", sorted((ROOT / "mappings").glob("*.obx")), ids=lambda p: p.name)
def test_the_shipped_specifications_are_sound(path):
    assert obx.check(path).ok
