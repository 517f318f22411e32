import itertools
import os
import pickle
import random
import subprocess
import sys

import pytest

from obx.base.errors import Place
from obx.ontology.ontology import Ontology
from obx.ontology.terms import NOTHING, Named
from tests.ontology.chase import (
    CONCEPTS,
    TooLargeError,
    chase,
    from_turtle,
    iri,
    random_axioms,
    term,
    turtle,
)
from tests.paths import ROOT


def test_consequences_agree_with_a_chase():
    compared = 0
    for seed in range(300):
        rng = random.Random(seed)
        axioms = random_axioms(rng, negative=False)
        ontology = from_turtle(turtle(axioms))
        for head in ["Thing", *rng.sample(CONCEPTS, 3)]:
            try:
                model = chase(axioms, [("a", head)])
            except TooLargeError:
                break
            expected = {term(c) for c in CONCEPTS if model.has(("a",), c)}
            assert ontology.consequences(term(head)) == expected, (seed, head)
            compared += 1
            for consequence in expected:
                without_axioms = Ontology().consequences(term(head))
                assert ontology.why(term(head), consequence) or consequence in without_axioms
    assert compared > 1000


def test_clashes_agree_with_a_chase():
    sizes = set()
    for seed in range(300):
        rng = random.Random(seed)
        axioms = random_axioms(rng, negative=True)
        heads = rng.sample(CONCEPTS[:10], 2) + rng.sample(CONCEPTS[10:], 2)
        expected = []
        try:
            for size in range(4):
                for chosen in itertools.combinations(heads, size):
                    if not any(set(map(term, chosen)) >= smaller for smaller in expected):
                        facts = [("a", head) for head in ["Thing", *chosen]]
                        if chase(axioms, facts).violates(axioms):
                            expected.append(frozenset(map(term, chosen)))
        except TooLargeError:
            continue
        clashes = list(from_turtle(turtle(axioms)).clashes(list(map(term, heads))))
        assert {frozenset(clash.heads) for clash in clashes} == set(expected), seed
        assert len(clashes) == len(expected)
        assert all(clash.axioms for clash in clashes)
        sizes.update(map(len, expected))
    assert sizes == {0, 1, 2}


def test_why_reads_as_sentences():
    ontology = from_turtle("""
        :A rdfs:label "smoker" ; rdfs:subClassOf [ owl:onProperty :p ; owl:someValuesFrom :B ] .
        :B rdfs:label "habit" ; rdfs:subClassOf :C . :C rdfs:label "risk" .
        :p rdfs:label "keeps" ; rdfs:subPropertyOf :q . :q rdfs:label "has" .
    """)
    target = term((("q", False), "C"))
    assert ontology.why(term("A"), target) == (
        "whatever counts as “smoker” has a link “keeps” to some “habit”",
        "“keeps” is a special case of “has”",
        "“habit” is a kind of “risk”",
    )
    assert ontology.why(target, target) == ()
    assert ontology.label(target) == "has: risk"


def test_links_by_disjoint_roles_do_not_clash_but_a_role_below_both_is_empty():
    ontology = from_turtle(":p owl:propertyDisjointWith :q . :r rdfs:subPropertyOf :p, :q .")
    p, q, r = (term(((name, False), "Thing")) for name in "pqr")
    assert [clash.heads for clash in ontology.clashes([p, q, r])] == [(r,)]


def test_an_empty_class_is_classified_below_nothing_only():
    ontology = from_turtle(":A rdfs:subClassOf :B, :C . :B owl:disjointWith :C .")
    assert list(ontology.subsumptions()) == [(iri("A"), NOTHING)]


def test_a_chain_of_ten_thousand():
    names = [f"urn:C{n}" for n in range(10_001)]
    axioms = [(sub, Named(sup), Place("s", 1, 1)) for sub, sup in itertools.pairwise(names)]
    ontology = pickle.loads(pickle.dumps(Ontology().declaring(dict.fromkeys(names), [], axioms)))
    assert len(ontology.consequences(Named(names[0]))) == 10_001
    assert len(ontology.why(Named(names[0]), Named(names[-1]))) == 10_000
    assert not list(ontology.clashes([Named(names[0])]))


def test_declaring_leaves_the_original_alone():
    ontology = from_turtle(":A rdfs:subClassOf :B .")
    more = ontology.declaring({"urn:N": "new"}, [], [("urn:N", term("A"), Place("s", 1, 1))])
    assert term("B") in more.consequences(Named("urn:N"))
    assert more.parents("urn:N") == (iri("A"),)
    assert not ontology.defines("N")
    assert more.digest != ontology.digest


def test_the_digest_does_not_depend_on_the_hash_seed():
    code = "from obx.ontology.read.loading import *\n"
    code += "print(load_ontology(['ontologies/heart.ttl']).digest)"
    digests = {
        subprocess.check_output(
            [sys.executable, "-c", code], cwd=ROOT, env={**os.environ, "PYTHONHASHSEED": seed}
        )
        for seed in "12"
    }
    assert len(digests) == 1


def test_the_digest_of_a_nested_filler_never_changes():
    """It holds a hash of the filler's repr, and so depends on the names of classes and fields."""
    filler = "[ owl:unionOf (:B [ owl:oneOf (:i) ]) ]"
    ontology = from_turtle(
        f":A rdfs:subClassOf [ owl:onProperty :p ; owl:someValuesFrom {filler} ] ."
    )
    assert ontology.digest == "7a2d3aaecce3dae7a0252c5bae3633e608650f813bd032e0b8095d512e1badbe"


def test_the_digest_of_several_long_role_chains_is_the_same_on_every_reading():
    chains = "".join(f":r{n} owl:propertyChainAxiom (:p :q :s{n}) .\n" for n in range(6))
    assert len({from_turtle(chains).digest for _ in range(5)}) == 1


SOME = "[ owl:onProperty :p ; owl:someValuesFrom :C ]"


@pytest.mark.parametrize(
    ("body", "kept", "left_out"),
    [
        (
            f":A owl:equivalentClass [ owl:intersectionOf (:B {SOME}) ] .",
            {"B", "p some C"},
            ["sufficient condition"],
        ),
        (":A owl:intersectionOf (:B :C) .", {"B", "C"}, ["sufficient condition"]),
        (":B owl:unionOf (:A :C) .", {"B"}, ["union"]),
        (":B owl:disjointUnionOf (:A :C) .", {"B"}, ["union"]),
        (":A rdfs:subClassOf [ owl:onProperty :p ; owl:minCardinality 1 ] .", {"p some Thing"}, []),
        (":A rdfs:subClassOf [ owl:onProperty :p ; owl:minCardinality 0 ] .", set(), []),
        (
            ":A rdfs:subClassOf [ owl:onProperty :p ; owl:qualifiedCardinality 2; owl:onClass :C].",
            {"p some C"},
            ["cardinality"],
        ),
        (
            ":A rdfs:subClassOf [ owl:onProperty :p ; owl:maxCardinality 1 ] .",
            set(),
            ["cardinality"],
        ),
        (
            ":A rdfs:subClassOf [ owl:onProperty :p ; owl:hasValue :i ] .",
            {"p some Thing"},
            ["individuals"],
        ),
        (
            ":A rdfs:subClassOf [ owl:onProperty :p ; owl:allValuesFrom :C ] .",
            set(),
            ["universal restriction"],
        ),
        (
            ":d a owl:DatatypeProperty ; rdfs:domain :B . "
            ":A rdfs:subClassOf [ owl:onProperty :d ; owl:someValuesFrom xsd:int ] .",
            {"B", "d some Thing"},
            ["datatype"],
        ),
        (
            f":A rdfs:subClassOf {SOME} . :p a owl:SymmetricProperty ; rdfs:range :B .",
            {"B", "p some B", "p some C", *(f"inverse p some {c}" for c in ("B", "C", "Thing"))},
            [],
        ),
        (":A a owl:Class . :n a owl:AnnotationProperty ; rdfs:domain :A .", set(), []),
    ],
)
def test_the_part_that_fits_is_kept(body, kept, left_out):
    ontology = from_turtle(body, logic="dl-lite")
    implied = {"A"} | ({"p some Thing"} if "p some C" in kept else set())
    assert set(map(ontology.spell, ontology.consequences(term("A")))) == kept | implied
    assert [axiom.kind for axiom in ontology.left_out] == left_out


@pytest.mark.parametrize(
    "body",
    [
        ":A rdfs:subClassOf [ owl:complementOf [ owl:unionOf (:C :B) ] ] .",
        "[ owl:intersectionOf (:A :B) ] rdfs:subClassOf owl:Nothing .",
        "[ a owl:AllDisjointClasses ; owl:members (:C :A :B) ] .",
        f"[ a owl:AllDisjointClasses ; owl:members ({SOME} :A [ owl:unionOf (:B :D) ]) ] .",
        f":A rdfs:subClassOf [ owl:onProperty :p ; owl:maxCardinality 0 ] . "
        f":B rdfs:subClassOf {SOME} .",
    ],
)
def test_the_forms_of_disjointness(body):
    heads = (term("A"), term("B"))
    assert [clash.heads for clash in from_turtle(body).clashes(heads)] == [heads]


def messages(body, *heads):
    return [
        caveat.message for caveat in from_turtle(body, logic="dl-lite").caveats(map(term, heads))
    ]


def test_caveats_are_the_left_out_axioms_in_the_module():
    body = """
        :A rdfs:subClassOf :B . [ owl:intersectionOf (:B :C) ] rdfs:subClassOf :D .
        :D rdfs:subClassOf [ owl:onProperty :p ; owl:someValuesFrom :E ] .
        :p a owl:TransitiveProperty . :q a owl:TransitiveProperty . :i a :A .
    """
    assert messages(body, "A") == []
    assert messages(body, "A", "C") == [
        "left out (sufficient condition): B and C SubClassOf D",
        "left out (transitive role): p is transitive",
    ]


def test_caveats_reach_beyond_ancestors():
    body = "owl:Thing rdfs:subClassOf [ owl:unionOf (:X :Y) ] . :X rdfs:subClassOf :T ."
    assert messages(body, "A") == ["left out (union): Thing SubClassOf X or Y"]
    body = "[ owl:onProperty :p ; owl:allValuesFrom :C ] rdfs:subClassOf :T ."
    assert messages(body, "A") == ["left out (sufficient condition): p only C SubClassOf T"]
