"""Random DL-Lite_R TBoxes as Turtle, and a bounded chase that knows nothing of obx's reasoner.

A role is `(name, inverse)`. A concept is a class name, or `(role, filler)` with a concept or a
list of concepts as its filler.
"""

import itertools
from dataclasses import dataclass

import rdflib

from obx.ontology.read.loading import load_ontology
from obx.ontology.terms import THING, Exists, Named, Role

BASE = "https://example.org/t#"
HEADER = f"""@prefix : <{BASE}> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
"""
CLASSES = ["A", "B", "C", "D"]
ROLES = [(name, inverse) for name in "pqr" for inverse in (False, True)]
BASIC = [*CLASSES, *((role, "Thing") for role in ROLES)]
CONCEPTS = [*BASIC, *itertools.product(ROLES, CLASSES)]


def from_turtle(body, **options):
    return load_ontology([rdflib.Graph().parse(data=HEADER + body)], **options)


def iri(name):
    return THING if name == "Thing" else BASE + name


def term(concept):
    if isinstance(concept, str):
        return Named(iri(concept))
    (name, inverse), filler = concept
    return Exists(Role(iri(name), inverse), iri(filler))


def random_axioms(rng, negative):
    def existential():
        nested = [rng.choice(CLASSES), rng.choice(CONCEPTS)]
        return rng.choice(ROLES), nested if rng.random() < 0.2 else rng.choice([*CLASSES, "Thing"])

    makers = [
        (6, lambda: ("sub", rng.choice(BASIC), rng.choice(CLASSES))),
        (4, lambda: ("sub", rng.choice(BASIC), existential())),
        (0.3, lambda: ("sub", "Thing", rng.choice(CONCEPTS))),
        (3, lambda: ("subrole", rng.choice(ROLES), rng.choice(ROLES))),
        (0.4, lambda: ("Reflexive", rng.choice("pqr"))),
        (2 * negative, lambda: ("disjoint", *rng.sample(BASIC, 2))),
        (1 * negative, lambda: ("disjoint roles", *rng.sample(ROLES, 2))),
        (0.5 * negative, lambda: ("Irreflexive", rng.choice("pqr"))),
    ]
    weights, makers = zip(*makers, strict=True)
    return [make() for make in rng.choices(makers, weights, k=rng.randint(2, 7))]


def turtle(axioms):
    def role(r):
        return f"[ owl:inverseOf :{r[0]} ]" if r[1] else f":{r[0]}"

    def concept(c):
        if isinstance(c, str):
            return "owl:Thing" if c == "Thing" else f":{c}"
        if isinstance(c, list):
            return f"[ owl:intersectionOf ({' '.join(map(concept, c))}) ]"
        return f"[ owl:onProperty {role(c[0])} ; owl:someValuesFrom {concept(c[1])} ]"

    forms = {
        "sub": (concept, "rdfs:subClassOf"),
        "disjoint": (concept, "owl:disjointWith"),
        "subrole": (role, "rdfs:subPropertyOf"),
        "disjoint roles": (role, "owl:propertyDisjointWith"),
    }
    lines = [f":{name} a owl:Class ." for name in CLASSES]
    lines += [f":{name} a owl:ObjectProperty ." for name in "pqr"]
    for kind, *parts in axioms:
        if kind in forms:
            write, predicate = forms[kind]
            lines.append(f"{write(parts[0])} {predicate} {write(parts[1])} .")
        else:
            lines.append(f":{parts[0]} a owl:{kind}Property .")
    return "\n".join(lines)


@dataclass
class Model:
    """An individual is a tuple: a name, and then the existentials that led to it."""

    classes: dict
    links: dict

    def add(self, individual):
        self.classes.setdefault(individual, {"Thing"})
        self.links.setdefault(individual, set())

    def link(self, role, source, target):
        self.add(source)
        self.add(target)
        self.links[source].add((role, target))
        self.links[target].add(((role[0], not role[1]), source))

    def has(self, individual, concept):
        if isinstance(concept, str):
            return concept in self.classes[individual]
        role, filler = concept
        return any(r == role and self.has(other, filler) for r, other in self.links[individual])

    def give(self, individual, concept):
        self.add(individual)
        if isinstance(concept, str):
            self.classes[individual].add(concept)
        elif isinstance(concept, list):
            for part in concept:
                self.give(individual, part)
        # A path may use an existential four times, which is deep enough for the queries tested.
        elif individual.count(str(concept)) < 4 and len(individual) < 8:
            successor = (*individual, str(concept))
            self.link(concept[0], individual, successor)
            self.give(successor, concept[1])

    def size(self):
        return sum(map(len, [*self.classes.values(), *self.links.values()]))

    def violates(self, axioms):
        for x, (kind, *parts) in itertools.product(self.classes, axioms):
            links = self.links[x]
            if kind == "disjoint" and all(self.has(x, part) for part in parts):
                return True
            if kind == "disjoint roles" and any(
                role == parts[0] and (parts[1], y) in links for role, y in links
            ):
                return True
            if kind == "Irreflexive" and ((parts[0], False), x) in links:
                return True
        return False

    def matches(self, atoms, bound):
        """Every extension of `bound` that makes the atoms, `(name, *arguments)`, true."""
        if not atoms:
            yield bound
            return
        atom = max(atoms, key=lambda atom: sum(a in bound for a in atom[1:]))
        rest = [other for other in atoms if other != atom]
        name, *arguments = atom
        inverse = arguments[0] not in bound
        first, last = (arguments[-1], arguments[0]) if inverse else (arguments[0], arguments[-1])
        for x in [bound[first]] if first in bound else self.classes:
            if len(arguments) == 1:
                others = [x] if name in self.classes[x] else []
            else:
                others = [y for role, y in self.links[x] if role == (name, inverse)]
            for y in others:
                if {**bound, first: x}.get(last, y) == y:
                    yield from self.matches(rest, {**bound, first: x, last: y})


class TooLargeError(Exception):
    pass


def chase(axioms, facts, links=()):
    """`facts` are `(name, concept)`, and `links` are `(role, name, name)`."""
    model = Model({}, {})
    for name, concept in facts:
        model.give((name,), concept)
    for role, source, target in links:
        model.link(role, (source,), (target,))
    size = None
    while size != model.size():
        size = model.size()
        if len(model.classes) > 300:
            raise TooLargeError
        for x, (kind, *parts) in itertools.product(list(model.classes), axioms):
            if kind == "sub" and model.has(x, parts[0]):
                model.give(x, parts[1])
            elif kind == "Reflexive":
                model.link((parts[0], False), x, x)
            elif kind == "subrole":
                for role, y in list(model.links[x]):
                    if role == parts[0]:
                        model.link(parts[1], x, y)
    return model


def random_atoms(rng, arguments):
    def atom():
        if rng.random() < 0.35:
            return rng.choice(CLASSES), rng.choice(arguments)
        return rng.choice("pqr"), rng.choice(arguments), rng.choice(arguments)

    return [atom() for _ in range(rng.randint(1, 3))]


def rule(answer, atoms):
    body = ", ".join(f"{name}({','.join(arguments)})" for name, *arguments in atoms)
    return f"Q({','.join(answer)}) <- {body}"
