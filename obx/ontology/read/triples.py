"""The RDF triples of an ontology and its imports, indexed by predicate."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from obx.base.errors import OntologyError
from obx.ontology.literals import Text
from obx.ontology.terms import RDF

Node = str | Text
"""An IRI, a blank node (`_:name`) or a literal."""

IN_NO_IRI = re.compile(r'[\x00-\x20<>"{}|^`\\]')


def is_iri(node: Node) -> bool:
    return isinstance(node, str) and not node.startswith("_:")


def invalid_iri(iri: str) -> str:
    return f"the IRI <{iri}> holds a space or a quote; write %20 or %22 in its place"


class Triples:
    def __init__(self) -> None:
        self._index: dict[str, dict[str, list[Node]]] = defaultdict(partial(defaultdict, list))

    def add(self, subject: str, predicate: str, value: Node) -> None:
        self._index[predicate][subject].append(value)

    def remove(self, subject: str, predicate: str) -> list[Node]:
        """Take out these triples, and return their values."""
        return self._index.get(predicate, {}).pop(subject, [])

    def update(self, other: "Triples") -> None:
        for predicate, by_subject in other._index.items():
            if predicate not in self._index:
                self._index[predicate] = by_subject
            else:
                for subject, values in by_subject.items():
                    self._index[predicate][subject] += values

    @property
    def predicates(self) -> list[str]:
        return list(self._index)

    def by_subject(self, predicate: str) -> dict[str, list[Node]]:
        return self._index.get(predicate, {})

    def pairs(self, predicate: str) -> Iterator[tuple[str, Node]]:
        for subject, values in self._index.get(predicate, {}).items():
            for value in values:
                yield subject, value

    def values(self, subject: Node, predicate: str) -> list[Node]:
        if isinstance(subject, Text) or predicate not in self._index:
            return []
        return self._index[predicate].get(subject, [])

    def value(self, subject: Node, predicate: str) -> Node | None:
        return next(iter(self.values(subject, predicate)), None)

    def members(self, head: Node) -> list[Node]:
        """The items of an RDF list."""
        items: dict[Node, Node] = {}
        while head != RDF + "nil":
            first, rest = self.value(head, RDF + "first"), self.value(head, RDF + "rest")
            if first is None or rest is None or head in items:
                raise OntologyError("the ontology has an RDF list that is broken or never ends")
            items[head] = first
            head = rest
        # Owlready2 reads an empty collection as a list that holds rdf:nil.
        return [item for item in items.values() if item != RDF + "nil"]
