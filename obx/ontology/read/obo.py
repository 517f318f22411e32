"""Triples from OBO syntax, with py-horned-owl's faults made good.

A clause that it would misread is refused, and a clause that it drops is restored.
"""

import re
from collections.abc import Callable, Iterator
from itertools import takewhile
from typing import NamedTuple

from obx.base.errors import OntologyError
from obx.ontology.literals import Text
from obx.ontology.read.triples import Triples
from obx.ontology.terms import OWL, RDF

_ID = "http://www.geneontology.org/formats/oboInOwl#id"
_QUOTED = re.compile(r'"(?:[^"\\]|\\.)*"')
_LINK_TAGS = ("relationship", "intersection_of")
_TAGS_ALLOWING_GCI = ("is_a", "relationship")
_CLASS_AXIOMS = (*_LINK_TAGS, "is_a", "union_of", "equivalent_to", "disjoint_from")
_ROLE_PAIRS = {"equivalent_to": "equivalentProperty", "disjoint_from": "propertyDisjointWith"}
_CHAIN_TAGS = ("holds_over_chain", "equivalent_to_chain", "transitive_over")
_CHECKED_TAGS = {*_CLASS_AXIOMS, *_CHAIN_TAGS, "is_class_level", "is_metadata_tag"}
_USE_OWL = "which obx cannot read; use the OWL release"


class _OboClause(NamedTuple):
    line: int
    stanza: str
    owner: str
    tag: str
    values: list[str]
    qualifiers: set[str]


def obo_triples(text: str, convert: Callable[[str, str], Triples]) -> Triples:
    """`convert` gives py-horned-owl's reading of a text in a syntax."""
    clauses = list(_clauses(text))
    annotations = _flagged(clauses, "is_metadata_tag")
    class_level = _flagged(clauses, "is_class_level") - annotations
    for clause in clauses:
        if cause := _misreading(clause, class_level):
            raise OntologyError(f"line {clause.line} of this OBO file {cause}")
    dropped = [
        clause
        for clause in clauses
        if clause.stanza == "[Typedef]"
        and clause.tag in (*_ROLE_PAIRS, *_CHAIN_TAGS)
        and annotations.isdisjoint([clause.owner, *clause.values])
    ]
    # A stanza of its own makes the converter say which IRI an id stands for.
    named = sorted({role for clause in dropped for role in clause.values})
    triples = convert(text + "\n" + "".join(f"\n[Typedef]\nid: {role}\n" for role in named), "obo")
    iris = {name.value: iri for iri, name in triples.pairs(_ID) if isinstance(name, Text)}
    for clause in dropped:
        _restore(clause, iris, triples)
    for axioms in re.findall(r"^[ \t]*owl-axioms:(.*)", text, re.MULTILINE):
        functional = re.sub(r"\\(.)", lambda escape: escape[1].replace("n", "\n"), axioms)
        triples.update(convert(functional, "ofn"))
    return triples


def _clauses(text: str) -> Iterator[_OboClause]:
    stanza = owner = ""
    for number, line in enumerate(text.split("\n"), 1):
        tag, _, rest = line.strip().partition(":")
        if tag.startswith("["):
            stanza = tag.partition("]")[0] + "]"
        elif tag == "id" or tag.lower() in _CHECKED_TAGS:
            words = _QUOTED.sub('""', rest).split()
            bare = " ".join(takewhile(lambda word: not word.startswith("!"), words))
            values, _, qualifiers = bare.partition("{")
            if tag == "id":
                owner = values.strip()
            else:
                keys = set(re.findall(r"(\w+)\s*=", qualifiers))
                yield _OboClause(number, stanza, owner, tag, values.split(), keys)


def _flagged(clauses: list[_OboClause], tag: str) -> set[str]:
    """The ids of the stanzas that set this tag to true."""
    return {clause.owner for clause in clauses if (clause.tag, clause.values) == (tag, ["true"])}


def _misreading(clause: _OboClause, class_level: set[str]) -> str | None:
    """Why py-horned-owl would misread the clause, as the end of a sentence; or None."""
    tag, values, qualifiers = clause.tag, clause.values, clause.qualifiers
    if tag not in _CHECKED_TAGS:
        return "has a capital letter in its tag"
    if tag == "relationship" and len(values) < 2:
        return "has a relationship without a target"
    if tag in _LINK_TAGS and any(re.fullmatch("all_only|.*[cC]ardinality", q) for q in qualifiers):
        return f"has a cardinality or all_only qualifier, {_USE_OWL}"
    if tag in _LINK_TAGS and clause.stanza == "[Term]" and class_level.intersection(values[:-1]):
        return f"uses the class-level relation {values[0]}, {_USE_OWL}"
    if tag not in _TAGS_ALLOWING_GCI and "gci_relation" in qualifiers:
        return f"has a gci_relation qualifier on {tag}, {_USE_OWL}"
    return None


def _restore(clause: _OboClause, iris: dict[str, str], triples: Triples) -> None:
    ids = [clause.owner, *clause.values]
    is_pair = clause.tag in (*_ROLE_PAIRS, "transitive_over")
    fewest_values = 1 if is_pair else 2
    if len(clause.values) < fewest_values or not iris.keys() >= set(ids):
        raise OntologyError(f"line {clause.line} of this OBO file has a malformed {clause.tag}")
    role, *others = map(iris.__getitem__, ids)
    if clause.tag in _ROLE_PAIRS:
        triples.add(role, OWL + _ROLE_PAIRS[clause.tag], others[0])
        return
    links = [role, *others] if clause.tag == "transitive_over" else others
    # An RDF list is built from its end.
    head = RDF + "nil"
    for link in reversed(links):
        node = f"_:{role}{clause.line}{link}{head}"
        triples.add(node, RDF + "first", link)
        triples.add(node, RDF + "rest", head)
        head = node
    triples.add(role, OWL + "propertyChainAxiom", head)
