import random

import pytest
import rdflib

import obx
from tests.ontology.chase import CONCEPTS, HEADER, TooLargeError, chase, random_axioms, turtle


@pytest.fixture
def rule(tmp_path):
    (tmp_path / "m.rule").write_text("age > 1")
    return tmp_path / "m.rule"


def spec_with(axioms, lines):
    graph = rdflib.Graph().parse(data=HEADER + axioms)
    return obx.parse_spec("attribute age: integer 0..4\n" + lines, ontologies=[graph])


def written(concept):
    if isinstance(concept, str):
        return concept
    (name, inverse), filler = concept
    return f"{'inverse ' * inverse}{name} some {filler}"


def test_a_specification_is_refused_exactly_when_a_bounded_chase_clashes(rule):
    rng, outcomes = random.Random(0), []
    for _ in range(200):
        axioms = random_axioms(rng, negative=1.5)
        mappings = [(rng.sample(range(5), 2), rng.choice(CONCEPTS)) for _ in range(4)]
        try:
            chases = (
                chase(
                    axioms,
                    [("i", "Thing"), *(("i", head) for ages, head in mappings if age in ages)],
                )
                for age in range(5)
            )
            clashing = [age for age, model in enumerate(chases) if model.violates(axioms)]
        except TooLargeError:
            continue
        lines = "\n".join(f"age in {set(ages)} -> {written(head)}" for ages, head in mappings)
        spec = spec_with(turtle(axioms), lines)
        if clashing:
            with pytest.raises(
                obx.InconsistentSpecError, match=f"age={clashing}".replace(", ", "")
            ):
                obx.Explainer(rule, spec)
        else:
            obx.Explainer(rule, spec)
        outcomes.append(bool(clashing))
    assert 30 < sum(outcomes) < len(outcomes) - 30


DISJOINT = """
:Child a owl:Class ; owl:disjointWith :Adult .
:Adult a owl:Class . :Driver a owl:Class ; rdfs:subClassOf :Adult .
"""


def test_the_refusal_names_the_instance_the_mappings_and_the_axioms(rule):
    with pytest.raises(obx.InconsistentSpecError) as raised:
        obx.Explainer(rule, spec_with(DISJOINT, "age <= 2 -> Child\nage >= 2 -> Driver"))
    message = str(raised.value)
    for part in ("age=2", "line 2: age <= 2 -> Child", "line 3: age >= 2 -> Driver", "“Adult”"):
        assert part in message


def test_an_assumption_can_rule_the_clash_out_and_becomes_a_caveat(rule):
    spec = spec_with(DISJOINT, "age <= 2 -> Child\nage >= 2 -> Driver\nassume age != 2")
    result = obx.Explainer(rule, spec).explain({"age": 3})
    assert [caveat.kind for caveat in result.caveats] == ["assume"]


def test_only_the_assumptions_that_conflict_are_named(rule):
    spec = spec_with(DISJOINT, "assume age > 2\nassume age != 0\nassume age < 2")
    with pytest.raises(obx.SpecError, match="no instance satisfies") as raised:
        obx.Explainer(rule, spec)
    assert "age != 0" not in str(raised.value)


def test_a_left_out_axiom_that_could_matter_travels_with_the_answer(rule):
    union = ":Driver rdfs:subClassOf [ owl:unionOf (:Child :Adult) ] ."
    axioms = f":Child a owl:Class . :Adult a owl:Class . :Driver a owl:Class . {union}"
    for head, kinds in (("Driver", ["axiom"]), ("Adult", [])):
        result = obx.Explainer(rule, spec_with(axioms, f"age > 1 -> {head}")).explain({"age": 3})
        assert [caveat["kind"] for caveat in result.to_dict()["caveats"]] == kinds
