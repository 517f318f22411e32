"""Defined classes against a naive chase, which builds the tree of successors to some depth."""

import csv
import gzip
import random
from itertools import product

import pytest

import obx
from obx.ontology.read.loading import load_ontology
from obx.ontology.terms import BOTTOM, OWL, RDFS, Exists, Named, Role
from obx.space.formulas import NEVER, holds
from tests.paths import shared

CLASSES, ROLES, NAMESPACE = "ABCDE", "rs", "urn:t#"
HEADER = f"@prefix : <{NAMESPACE}> . @prefix owl: <{OWL}> . @prefix rdfs: <{RDFS}> .\n"


def concept(rng, depth, is_right, inverses):
    kind = (
        rng.choice(["and", "some", *["only"] * (is_right and inverses), "name"])
        if depth
        else "name"
    )
    if kind == "name":
        return rng.choice(CLASSES)
    inner = concept(rng, depth - 1, is_right, inverses)
    if kind == "and":
        return kind, inner, concept(rng, depth - 1, is_right, inverses)
    return kind, (rng.choice(ROLES), inverses and rng.random() < 0.25), inner


def turtle(concept):
    if isinstance(concept, str):
        return "owl:Nothing" if concept == "⊥" else f":{concept}"
    if concept[0] == "and":
        return f"[ owl:intersectionOf ({turtle(concept[1])} {turtle(concept[2])}) ]"
    name, inverse = concept[1]
    role = f"[ owl:inverseOf :{name} ]" if inverse else f":{name}"
    word = "some" if concept[0] == "some" else "all"
    return f"[ owl:onProperty {role} ; owl:{word}ValuesFrom {turtle(concept[2])} ]"


def chase(axioms, chains, facts, deepest):
    """The classes of each node and the links, as a restricted chase leaves them; node 0 is
    first."""
    classes, depths, links = [set()], [0], set()

    def neighbours(node, role):
        return [
            (b, a)[role[1]] for name, a, b in links if name == role[0] and (a, b)[role[1]] == node
        ]

    def has(node, concept):
        if isinstance(concept, str):
            return concept in classes[node]
        if concept[0] == "and":
            return has(node, concept[1]) and has(node, concept[2])
        return concept[0] == "some" and any(
            has(n, concept[2]) for n in neighbours(node, concept[1])
        )

    def give(node, concept):
        if isinstance(concept, str):
            classes[node].add(concept)
        elif concept[0] == "and":
            give(node, concept[1]), give(node, concept[2])
        elif concept[0] == "only":
            for other in neighbours(node, concept[1]):
                give(other, concept[2])
        else:
            if (node, concept) not in made and depths[node] < deepest:
                made[node, concept] = new = len(classes)
                classes.append(set()), depths.append(depths[node] + 1)
                links.add((concept[1][0], *((new, node) if concept[1][1] else (node, new))))
            if (node, concept) in made:
                give(made[node, concept], concept[2])

    made, size = {}, None
    while size != (size := (sum(map(len, classes)), len(links), len(classes))):
        for fact in facts:
            give(0, fact)
        for node, (left, right) in product(range(len(classes)), axioms):
            if has(node, left):
                give(node, right)
        for first, second, whole in chains:
            pairs = [
                (a, c) for n, a, b in links if n == first for c in neighbours(b, (second, False))
            ]
            links.update((whole, *pair) for pair in pairs)
    terms = {Named(NAMESPACE + name) for name in classes[0]}
    for role, name in product(product(ROLES, (False, True)), CLASSES):
        if has(0, ("some", role, name)):
            terms.add(Exists(Role(NAMESPACE + role[0], role[1]), NAMESPACE + name))
    return terms, any("⊥" in own for own in classes)


@pytest.mark.parametrize("seed", range(120))
def test_terms_agree_with_a_chase(seed, tmp_path):
    rng, inverses = random.Random(seed), seed % 2
    axioms = [
        (concept(rng, 2, False, inverses), concept(rng, rng.choice([0, 1, 2]), True, inverses))
        for _ in range(5)
    ]
    axioms += [(("and", "D", ("some", ("s", False), "E")), "⊥")] * (seed % 3 == 0)
    chains = [] if inverses else [rng.choice(["rrr", "rsr", "srr"])]
    lines = [f":{name} a owl:Class ." for name in CLASSES] + [
        f":{r} a owl:ObjectProperty ." for r in ROLES
    ]
    lines += [f"{turtle(left)} rdfs:subClassOf {turtle(right)} ." for left, right in axioms]
    lines += [
        f":{whole} owl:propertyChainAxiom (:{first} :{second}) ." for first, second, whole in chains
    ]
    (tmp_path / "o.ttl").write_text(HEADER + "\n".join(lines))
    heads = ["A", "B", ("some", ("r", False), "C"), ("some", ("s", False), "A")]
    written = "A", "B", "r some C", "s some A"
    text = "".join(
        f"attribute x{n}: {{0, 1}}\nx{n} = 1 -> {head}\n" for n, head in enumerate(written)
    )
    spec = obx.parse_spec(text, ontologies=[tmp_path / "o.ttl"])
    formulas = obx.spec.vocabulary.Vocabulary(spec)
    for instance in product((0, 1), repeat=4):
        expected, clashes = chase(
            axioms, chains, [h for h, x in zip(heads, instance, strict=True) if x], 4
        )
        assert holds(spec.facts.get(BOTTOM, NEVER), instance) == clashes
        if not clashes:
            ours = {
                t for t in formulas.of(instance) if isinstance(t, Named) or NAMESPACE in t.filler
            }
            assert ours == expected


@pytest.mark.parametrize(
    ("name", "least"),
    [
        ("univ-bench.owl", 77),
        ("pizza.owl", 348),
        ("gistCore.ttl", 1),
        ("bfo-core.ofn", 1),
        ("pato.obo", 1),
    ],
)
def test_no_pair_is_wrong(name, least):
    path = shared("ontologies", name)
    (reference,) = path.parent.glob(f"{path.stem}.subsumptions.tsv*")
    with (gzip.open if reference.suffix == ".gz" else open)(reference, "rt") as file:
        pairs = set(map(tuple, csv.reader(file, delimiter="\t")))
    empty = {sub for sub, sup in pairs if sup == BOTTOM.iri}
    ours = set(load_ontology([path], ignore_missing_imports=True).subsumptions())
    assert {pair for pair in ours if pair[0] not in empty} <= pairs and len(ours & pairs) >= least


def test_a_chain_is_a_caveat_where_a_mapped_link_runs_against_it(tmp_path):
    (tmp_path / "o.ttl").write_text(HEADER + ":A a owl:Class . :r a owl:TransitiveProperty .")
    along, against = (
        obx.parse_spec(f"attribute x: real\nx > 0 -> {head}", ontologies=[tmp_path / "o.ttl"])
        for head in ("r some A", "inverse r some A")
    )
    assert not along.caveats() and "r is transitive" in against.caveats()[0].message
