import itertools
import random
from fractions import Fraction

import pytest
import rdflib

import obx
from obx.ontology.read.loading import load_ontology
from obx.space.formulas import RELATIONS
from obx.spec.vocabulary import Vocabulary
from obx.tables.rows import read_instance

HEADER = """
    @prefix : <urn:lab#> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
    @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
    @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
    :level a owl:DatatypeProperty . :other a owl:DatatypeProperty .
    :peak a owl:DatatypeProperty ; rdfs:subPropertyOf :level .
"""
FACETS = {">=": "minInclusive", ">": "minExclusive", "<=": "maxInclusive", "<": "maxExclusive"}


def bounded(name, sign, bound, role="level", kind="integer"):
    facet = f"[ xsd:{FACETS[sign]} {bound} ]"
    values = f"[ a rdfs:Datatype ; owl:onDatatype xsd:{kind} ; owl:withRestrictions ({facet}) ]"
    return defined(name, role, f"owl:someValuesFrom {values}")


def valued(name, literal, role="level"):
    return defined(name, role, f"owl:hasValue {literal}")


def defined(name, role, constraint):
    restriction = f"[ a owl:Restriction ; owl:onProperty :{role} ; {constraint} ]"
    return f":{name} a owl:Class ; owl:equivalentClass {restriction} .\n"


def graph_of(*axioms):
    return rdflib.Graph().parse(data=HEADER + "".join(axioms))


def tie(domain, *axioms, role="level"):
    return obx.parse_spec(f"attribute x: {domain} as {role}", ontologies=[graph_of(*axioms)])


def classes(spec, value):
    terms = Vocabulary(spec).of(read_instance(spec.space, {"x": value}))
    return {name for name in map(spec.ontology.spell, terms) if " some " not in name}


def subsumptions(source):
    pairs = load_ontology([source]).subsumptions()
    return {(sub.removeprefix("urn:lab#"), sup.removeprefix("urn:lab#")) for sub, sup in pairs}


def messages(spec):
    return [caveat.message for caveat in spec.caveats()]


@pytest.mark.parametrize("seed", range(12))
def test_a_value_has_just_the_classes_whose_bounds_it_meets(seed):
    rng = random.Random(seed)
    ranges = {
        f"C{number}": (
            rng.choice(list(FACETS)),
            rng.choice([3, 4, 4.5]),
            rng.choice(["level", "peak", "other"]),
            rng.choice(["integer", "integer", "decimal", "double"]),
        )
        for number in range(12)
    }
    axioms = [bounded(name, *rest) for name, rest in ranges.items()]
    domains = {
        "integer": [2, 3, 4, 5],
        "real": [2.5, 3, 3.25, 4, 4.25, 4.5, 4.75, 5],
        "{3, 3.5, 4.5, 5, many}": [3, 3.5, 4.5, 5],
    }
    for (domain, values), role in itertools.product(domains.items(), ["level", "peak"]):
        spec = tie(domain, *axioms, role=role)
        for value in values:
            assert classes(spec, value) == {
                name
                for name, (sign, bound, own, _) in ranges.items()
                if own in (role, "level") and RELATIONS[sign](Fraction(value), bound)
            }, (domain, role, value)


def test_integer_ranges_on_fractions_are_a_caveat_and_remain_whole_in_the_ontology():
    axioms = bounded("AtLeast4", ">=", 4), bounded("Above3", ">", 3)
    assert classes(tie("real", *axioms), 3.5) == {"Above3"}
    assert "x need not be whole" in messages(tie("real", *axioms))[0]
    assert not messages(tie("integer", *axioms))
    assert ("Above3", "AtLeast4") in subsumptions(graph_of(*axioms))


def test_a_range_holds_through_a_subproperty():
    axioms = bounded("Spike", ">", 9, "peak"), bounded("High", ">", 5), valued("Top", 12, "peak")
    axioms += bounded("Apart", ">", 1, "other"), bounded("Higher", ">", 20)
    assert subsumptions(graph_of(*axioms)) == {
        ("Spike", "High"),
        ("Top", "Spike"),
        ("Top", "High"),
        ("Higher", "High"),
    }
    spec = obx.parse_spec("attribute x: integer\nx = 1 -> Spike", ontologies=[graph_of(*axioms)])
    assert classes(spec, 1) == {"Spike", "High"}


@pytest.mark.parametrize("syntax", ["turtle", "xml"])
@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("1", "1.0", True),
        ('"01"^^xsd:unsignedByte', "1", True),
        ("true", '"1"^^xsd:boolean', True),
        ('"gift"', '"gift"^^xsd:string', True),
        ('"gift"@en-GB', '"gift"@en-gb', True),
        ('"gift"@en', '"gift"@de', False),
        ('"gift"@en', '"gift"', False),
        ('"gift"', '"Gift"', False),
        ('"gift"', '"gift"^^xsd:anyURI', False),
        ("1", '"1"', False),
        ("1", "true", False),
        ("1.0", "1.0e0", False),
        ("true", '"true"', False),
    ],
)
def test_two_literals_are_one_value_as_in_owl(tmp_path, syntax, one, other, is_same):
    graph_of(valued("A", one), valued("B", other)).serialize(tmp_path / "o.owl", format=syntax)
    assert subsumptions(tmp_path / "o.owl") == ({("A", "B"), ("B", "A")} if is_same else set())


@pytest.mark.parametrize(
    ("literal", "is_within"),
    [("7", True), ("7.0", True), ("7.5", False), ('"7"', False), ('"7"@en', False)],
)
def test_only_a_whole_number_is_in_a_range_of_integers(literal, is_within):
    found = subsumptions(graph_of(valued("A", literal), bounded("B", ">", 5)))
    assert found == ({("A", "B")} if is_within else set())


@pytest.mark.parametrize(
    ("domain", "value", "literal"),
    [
        ("integer", 1, "1.0"),
        ("real", 1.0, "1"),
        ("real", 0.1, "1e-1"),
        ("{1, 2, many}", 1, "1.0"),
        ("{Oak, oak}", "Oak", '"Oak"'),
        ('{"1", "2"}', "1", '"1"'),
        ("{true, false}", True, "true"),
    ],
)
def test_a_value_meets_its_own_literal(domain, value, literal):
    spec = tie(domain, valued("A", literal))
    assert classes(spec, value) == {"A"}
    assert not messages(spec)


@pytest.mark.parametrize(
    ("domain", "value", "literal"),
    [
        ("{oak, elm}", "oak", '"Oak"'),
        ("{oak, elm}", "oak", '"oak"@en'),
        ("{oak, elm}", "oak", '"oak"^^xsd:anyURI'),
        ("integer", 1, '"1"'),
        ('{"1", "2"}', "1", "1"),
        ("{true, false}", True, '"true"'),
        ("{true, false}", True, "1"),
    ],
)
def test_a_literal_that_only_looks_like_a_value_is_a_caveat(domain, value, literal):
    spec = tie(domain, valued("A", literal))
    assert classes(spec, value) == set()
    (message,) = messages(spec)
    assert "does not count as the value" in message


def integers(low, high):
    facets = f"[ xsd:minInclusive {low} ] [ xsd:maxInclusive {high} ]"
    values = f"[ a rdfs:Datatype ; owl:onDatatype xsd:integer ; owl:withRestrictions ({facets}) ]"
    return f"owl:someValuesFrom {values}"


def caveats_with(axioms, lines):
    spec = obx.parse_spec(f"attribute flag: {{0, 1}}\n{lines}", ontologies=[graph_of(*axioms)])
    return [caveat.message for caveat in spec.caveats()]


@pytest.mark.parametrize("seed", range(40))
def test_a_range_that_takes_cases_has_a_caveat(seed):
    rng = random.Random(seed)
    low, high = rng.randrange(5), rng.randrange(5)
    others = [sorted(rng.choices(range(5), k=2)) for _ in range(rng.randrange(4))]
    restriction = f"[ a owl:Restriction ; owl:onProperty :level ; {integers(low, high)} ]"
    axioms = [f":Given a owl:Class ; rdfs:subClassOf {restriction} ."]
    for number, (first, last) in enumerate(others):
        constraint = f"owl:hasValue {first}" if first == last else integers(first, last)
        part = f"[ a owl:Restriction ; owl:onProperty :level ; {constraint} ]"
        axioms.append(f":Part{number} a owl:Class . {part} rdfs:subClassOf :Part{number} .")

    own = set(range(low, high + 1))
    spans = [set(range(first, last + 1)) for first, last in others]
    # obx does not see that an interval lies within a single value.
    rivals = [span for span in spans if not own <= span or len(span) == 1]
    assert bool(caveats_with(axioms, "flag = 1 -> Given")) == (own <= set().union(*rivals))


def test_a_tied_value_takes_no_cases():
    bands = {"Adult": (18, 120), "Working": (18, 64), "Retired": (65, 120)}
    axioms = [defined(name, "level", integers(*ends)) for name, ends in bands.items()]
    tie = "attribute age: integer as level"
    assert caveats_with(axioms, tie) == []
    (caveat,) = caveats_with(axioms, f"{tie}\nflag = 1 -> Adult")
    assert "by cases" in caveat


def ranges(count, datatype="string"):
    """Everyone has a value of each of so many properties."""
    return "".join(
        f":p{n} a owl:DatatypeProperty ; rdfs:range xsd:{datatype} . :Given rdfs:subClassOf "
        f"[ a owl:Restriction ; owl:onProperty :p{n} ; owl:someValuesFrom rdfs:Literal ] .\n"
        for n in range(count)
    )


def test_ranges_that_nothing_asks_about_are_no_caveats():
    assert caveats_with([ranges(40)], "flag = 1 -> Given") == []


def test_ranges_that_could_matter_share_one_caveat():
    tested = [bounded(f"High{n}", ">=", 5, role=f"p{n}") for n in range(3)]
    (caveat,) = caveats_with([ranges(40, "integer"), *tested], "flag = 1 -> Given")
    assert caveat == "left out (datatype): 3 ranges, of p0 (integer), p1 (integer), p2 (integer)"


@pytest.mark.parametrize(
    ("domain", "datatype", "is_within"),
    [
        ("integer 0..9", "nonNegativeInteger", True),
        ("integer", "nonNegativeInteger", False),
        ("real", "integer", False),
        ("real", "double", True),
        ("{a, b}", "string", True),
        ("real", "string", False),
    ],
)
def test_a_tied_attribute_outside_its_range_is_a_caveat(domain, datatype, is_within):
    found = messages(tie(domain, f":level rdfs:range xsd:{datatype} .", role="peak"))
    assert ["may lie outside" in message for message in found] == [True] * (not is_within)
