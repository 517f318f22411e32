import csv
import itertools
import random
from functools import cache

import pytest

from obx.base.deadline import Deadline, OutOfTime
from obx.base.errors import LimitError, ObxError, QueryError
from obx.ontology.query.queries import QueryVariable
from obx.ontology.query.rewriting import rewrite
from obx.ontology.query.rules import admitting_unknown_names, parse_rule
from obx.ontology.query.sparql import parse_pattern
from obx.ontology.read.loading import load_ontology
from obx.ontology.terms import local_name
from tests.ontology.chase import (
    CLASSES,
    ROLES,
    TooLargeError,
    chase,
    from_turtle,
    random_atoms,
    random_axioms,
    rule,
    turtle,
)
from tests.paths import shared

NAMES = ["a", "b", "c"]
CONSTANTS = {name: (name,) for name in NAMES}


def answers(model, answer, atoms):
    return {
        values
        for values in itertools.product(CONSTANTS.values(), repeat=len(answer))
        if all(
            (bound := CONSTANTS | dict(zip(answer, values, strict=True)))[argument] == value
            and CONSTANTS.get(argument, value) == value
            for argument, value in zip(answer, values, strict=True)
        )
        and any(model.matches(atoms, bound if answer else CONSTANTS))
    }


def plain(query):
    atoms = [(local_name(atom.predicate), *map(str, atom.arguments)) for atom in query.atoms]
    return list(map(str, query.answer)), atoms


def test_rewriting_agrees_with_a_chase():
    helped = 0
    for seed in range(400):
        rng = random.Random(seed)
        axioms = random_axioms(rng, negative=False)
        ontology = from_turtle(turtle(axioms))
        facts = [(name, "Thing") for name in NAMES]
        facts += [(rng.choice(NAMES), rng.choice(CLASSES)) for _ in range(3)]
        links = [(rng.choice(ROLES), *rng.choices(NAMES, k=2)) for _ in range(2)]
        try:
            model, data = chase(axioms, facts, links), chase([], facts, links)
        except TooLargeError:
            continue
        for _ in range(12):
            atoms = random_atoms(rng, ["?x", "?y", "?z"] * 3 + ["a", "b"])
            variables = sorted({a for atom in atoms for a in atom[1:] if a.startswith("?")})
            answer = variables[: rng.randint(0, 2)]
            union = rewrite(ontology, parse_rule(rule(answer, atoms), ontology))
            found = set().union(*(answers(data, *plain(query)) for query in union))
            assert found == answers(model, answer, atoms), (seed, rule(answer, atoms))
            helped += found != answers(data, answer, atoms)
    assert helped > 300


@cache
def benchmark(name):
    return load_ontology([shared("rewriting", f"{name}.owl")])


@pytest.mark.parametrize("name", ["V", "P1", "P5", "S", "U", "A", "P5X", "UX", "AX"])
def test_rewritings_have_the_published_sizes(name):
    queries = shared("rewriting", f"{name}.txt").read_text().splitlines()
    with shared("rewriting", "sizes.csv").open() as file:
        expected = [int(row["size"]) for row in csv.DictReader(file) if row["ontology"] == name]
    sizes = []
    for text in queries:
        ontology, _ = admitting_unknown_names(text, benchmark(name))
        sizes.append(len(rewrite(ontology, parse_rule(text, ontology))))
    assert sizes == expected


def rewritten(body, text):
    ontology = from_turtle(body)
    union = [q.spell(ontology.lexicon) for q in rewrite(ontology, parse_rule(text, ontology))]
    assert [parse_rule(q, ontology).spell(ontology.lexicon) for q in union] == union
    return union


def test_unifying_can_repeat_an_answer_variable_or_fix_it():
    body = ":A rdfs:subClassOf [ owl:onProperty :p ; owl:someValuesFrom owl:Thing ] ."
    assert "Q(?x,?x) <- A(?x)" in rewritten(body, "Q(?x,?y) <- p(?x,?z), p(?y,?z)")
    assert "Q(tom) <- A(tom)" in rewritten(body, "Q(?x) <- p(?x,?z), p(tom,?z)")
    assert len(rewritten(body, "Q() <- p(ann,?z), p(tom,?z)")) == 1


def test_what_holds_of_everything_needs_no_atom():
    assert rewritten("owl:Thing rdfs:subClassOf :A .", "Q(?x) <- A(?x)") == ["Q(?x) <- Thing(?x)"]


def test_rewriting_keeps_to_its_limits_of_size_and_time():
    body = "".join(f":A{n} rdfs:subClassOf :A ." for n in range(100))
    ontology = from_turtle(body)
    query = parse_rule("Q(?a,?b,?c,?d) <- A(?a), A(?b), A(?c), A(?d)", ontology)
    with pytest.raises(LimitError, match="500,000 queries"):
        rewrite(ontology, query)
    with pytest.raises(OutOfTime):
        rewrite(ontology, query, Deadline(0))
    with pytest.raises(LimitError, match="200 atoms"):
        parse_rule("Q(?x) <- " + ", ".join(["A(?x)"] * 201), ontology)


SMALL = ":A a owl:Class . :p a owl:ObjectProperty ."


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Q(?x) <- A(?y)", "query:1:3: the answer variable ?x is in no atom"),
        ("Q(?x) <- p(?x)", "query:1:10: p is a role, not a class"),
        ("Q(?x) <- p(?x,?y,?z)", "query:1:10: a class takes one argument, and a role two"),
        ("Q(?x) <- Aa(?x)", "query:1:10: unknown class Aa; did you mean A?"),
    ],
)
def test_faulty_rules(text, message):
    with pytest.raises(QueryError) as caught:
        parse_rule(text, from_turtle(SMALL))
    assert str(caught.value) == message


def test_sparql_patterns():
    ontology = from_turtle(SMALL)
    query = parse_pattern("SELECT DISTINCT ?x { ?x :p/^:p [ a :A ] ; :p 3 }", ontology)
    assert query.answer == (QueryVariable("x"),)
    assert sorted(len(atom.arguments) for atom in query.atoms) == [1, 2, 2, 2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("SELECT ?x { ?x a :A FILTER(?x) }", "only triple patterns"),
        ("SELECT ?x { { ?x a :A } UNION { ?x :p ?y } }", "only triple patterns"),
        ("SELECT ?x { ?x :p ?y { SELECT ?z { ?z :p ?y } } }", "subquery"),
        ("SELECT ?x { ?x a ?c }", "names a class or a role"),
        ("SELECT ?x { ?x :p+ ?y }", "names a class or a role"),
        ("SELECT ?x { ?x a :Aa }", "did you mean A"),
        ("SELECT ?x { ?y a :A }", "in no triple pattern"),
        ("SELECT ?x { ?x a n:A }", "prefix n: is not declared"),
        ("ASK { ?x a :A }", "must be a SELECT"),
        ("SELECT ?x {", "invalid SPARQL"),
    ],
)
def test_faulty_patterns(text, message):
    with pytest.raises(QueryError, match=message):
        parse_pattern(text, from_turtle(SMALL))


@pytest.mark.parametrize(
    ("parse", "text"),
    [
        (parse_rule, "Q ( ?x , c ) <- A ( ?x ) , 'p' ( ?x , \"v\" ) , <urn:p> ( ?y , 1 )"),
        (parse_pattern, "PREFIX n: <urn:n> SELECT ?x WHERE { ?x a :A ; :p / ^ :p [ :p 1 ] . }"),
    ],
)
def test_any_text_gives_a_rewriting_or_an_error(parse, text):
    ontology, rng, outcomes = from_turtle(SMALL), random.Random(0), set()
    for _ in range(400):
        words = text.replace("<urn:p>", "p").split()
        for _ in range(rng.randint(0, 3)):
            words[rng.randrange(len(words))] = rng.choice([*words, "", "\0", "'", "é", "*"])
        try:
            outcomes.add(bool(rewrite(ontology, parse(" ".join(words), ontology))))
        except ObxError:
            outcomes.add("error")
    assert outcomes == {True, "error"}
