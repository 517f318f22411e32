import itertools
import random

import pytest
import rdflib

import obx
from obx.base.deadline import Deadline
from obx.space.formulas import holds
from obx.spec.queries import parse_query
from obx.spec.vocabulary import Vocabulary
from tests.ontology.chase import (
    CLASSES,
    CONCEPTS,
    HEADER,
    ROLES,
    TooLargeError,
    chase,
    random_atoms,
    random_axioms,
    rule,
    turtle,
)
from tests.paths import ROOT

INSTANCES = [(0, 0), (0, 1), (1, 0)]


def manchester(concept):
    if isinstance(concept, str):
        return concept
    if isinstance(concept, list):
        return f"({' and '.join(map(manchester, concept))})"
    (name, inverse), filler = concept
    return f"{'inverse ' * inverse}{name} some {manchester(filler)}"


def random_concept(rng, depth):
    if depth == 0 or rng.random() < 0.2:
        return rng.choice([*CLASSES, "Thing"])
    if rng.random() < 0.25:
        return [random_concept(rng, depth - 1), random_concept(rng, depth - 1)]
    return rng.choice(ROLES), random_concept(rng, depth - 1)


def has(model, individual, concept):
    if isinstance(concept, list):
        return all(has(model, individual, part) for part in concept)
    if isinstance(concept, str):
        return concept in model.classes[individual]
    return any(r == concept[0] and has(model, y, concept[1]) for r, y in model.links[individual])


def sparql(atoms):
    triples = (f"{a[1]} a :{a[0]}" if len(a) == 2 else f"{a[1]} :{a[0]} {a[2]}" for a in atoms)
    return f"SELECT ?x WHERE {{ {' . '.join(triples)} }}"


def answers(text, vocabulary):
    def is_met(formula):
        return any(holds(formula, instance) for instance in INSTANCES)

    parts = parse_query(text, vocabulary).unfolded(vocabulary.spec, is_met, Deadline(None))
    return {i for i in INSTANCES if all(holds(formula, i) for _, formula in parts)}


def test_each_syntax_unfolds_to_the_certain_answers_of_a_chase():
    telling = 0
    for seed in range(150):
        rng = random.Random(seed)
        axioms = random_axioms(rng, negative=False)
        mappings = list(zip([0, 1] * 3, [1, 1, 0, 0, 1, 1], rng.sample(CONCEPTS, 6), strict=True))
        spec = obx.parse_spec(
            "attribute a0: integer 0..1\nattribute a1: integer 0..1\nassume a0 + a1 < 2\n"
            + "".join(f"a{n} = {value} -> {manchester(head)}\n" for n, value, head in mappings),
            ontologies=[rdflib.Graph().parse(data=HEADER + turtle(axioms))],
        )
        facts = [(i, head) for i in INSTANCES for n, value, head in mappings if i[n] == value]
        try:
            model = chase(axioms, [*facts, *itertools.product(INSTANCES, ["Thing"])])
        except TooLargeError:
            continue
        vocabulary = Vocabulary(spec)
        for _ in range(6):
            concept = random_concept(rng, 3)
            expected = {i for i in INSTANCES if has(model, (i,), concept)}
            assert answers(manchester(concept), vocabulary) == expected, (seed, concept)
            atoms = [(rng.choice("pqr"), "?x", "?y"), *random_atoms(rng, ["?x", "?y", "?z"])[:2]]
            matched = {i for i in INSTANCES if any(model.matches(atoms, {"?x": (i,)}))}
            for text in rule(["?x"], atoms), sparql(atoms):
                assert answers(text, vocabulary) == matched, (seed, text)
            telling += (0 < len(expected) < 3) + (0 < len(matched) < 3)
    assert telling > 200


MOVIE = {"critic": 10, "public": 10, "low_budget": "yes", "famous_cast": "no"}


def explainer(name):
    return obx.Explainer(ROOT / "examples" / f"{name}.rule", ROOT / "mappings" / f"{name}.obx")


@pytest.mark.parametrize(
    ("query", "reason"),
    [
        ("Q(?x) <- BMovie(?x), CultMovie(?x)", "proved"),
        ("SELECT ?m WHERE { ?m a :BMovie, :CultMovie }", "proved"),
        ("Q(?x) <- BMovie(?x), CultMovie(?y)", "counterexample"),
        ("Q(?x) <- BMovie(?x), CultMovie(?x), BMovie(casablanca)", "row_not_covered"),
    ],
)
def test_verify_gives_the_reason_for_its_verdict(query, reason):
    assert explainer("movies").verify(MOVIE, query).reason == reason


def test_a_part_on_another_variable_respects_the_assumptions(tmp_path):
    (tmp_path / "m.rule").write_text("a = 1")
    text = "attribute a: integer 0..2\na = 1 -> One\na = 2 -> Two\n"
    query = "Q(?x) <- One(?x), Two(?y)"
    for assumption, reason in ("", "proved"), ("assume a < 2", "no_instance"):
        checker = obx.Explainer(tmp_path / "m.rule", obx.parse_spec(text + assumption))
        assert checker.verify(query=query, prediction=True).reason == reason


def test_unfolding_keeps_to_the_time_limit():
    verdict = explainer("movies").verify(MOVIE, "Q(?x) <- BMovie(?x)", timeout=0)
    assert (verdict.holds, verdict.reason) == (None, "timeout")


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("Q(?x,?y) <- backedBy(?x,?y)", "exactly one answer variable"),
        ("Q(ann) <- Relative(ann)", "exactly one answer variable"),
        ("SELECT * { ?x :backedBy ?y }", "exactly one answer variable"),
        ("backedBy some (Relative and [guarantor = bank])", "cannot stand inside"),
        ("backedBy some (Relativ)", "query:1:16: unknown class Relativ; did you mean Relative"),
    ],
)
def test_faulty_queries(query, message):
    with pytest.raises(obx.QueryError, match=message):
        explainer("loans").verify(query=query, prediction=True)


def test_caveats_follow_the_query_s_own_names():
    body = ":A a owl:Class . :B a owl:Class . :p a owl:TransitiveProperty . :tom a :B ."
    graph = rdflib.Graph().parse(data=HEADER + body)
    vocabulary = Vocabulary(
        obx.parse_spec("attribute a: real\na > 1 -> A", ontologies=[graph], logic="dl-lite")
    )

    def caveats(text):
        return [caveat.message for caveat in parse_query(text, vocabulary).caveats]

    assert caveats("Q(?x) <- A(?x)") == []
    for text in "p some (A and B)", "Q(?x) <- p(?x,?y)", "SELECT ?x { ?x :p [] }":
        assert caveats(text) == ["left out (transitive role): p is transitive"]
    for text in "Q(?x) <- A(?x), B(?y)", "Q(?x) <- A(?x), B(tom)":
        assert caveats(text) == ["left out: the ontology's 1 assertion(s) about individuals"]


def test_many_branches_below_a_successor_stay_within_the_limit():
    body = ":A rdfs:subClassOf [ owl:onProperty :r ; owl:someValuesFrom :B ] ."
    body += "".join(
        f":B rdfs:subClassOf [ owl:onProperty :s{n} ; owl:someValuesFrom :C ] ." for n in range(40)
    )
    spec = obx.parse_spec(
        "attribute a0: integer 0..1\nattribute a1: integer 0..1\na0 = 1 -> A",
        ontologies=[rdflib.Graph().parse(data=HEADER + body)],
    )
    branches = " and ".join(f"s{n} some C" for n in range(40))
    assert answers(f"r some ({branches})", Vocabulary(spec)) == {(1, 0)}
