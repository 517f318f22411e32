"""A table's rows as an RDF graph, with their terms, predictions and explanations."""

from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any
from urllib.parse import quote

from rdflib import RDF, RDFS, BNode, Graph, Literal, Namespace, URIRef

from obx.base.errors import DataError
from obx.explain.context import Context
from obx.explain.records import conjunction_record, joined_query
from obx.explain.results import Conjunction, Finding
from obx.export.rdf import ATTRIBUTE, ROW, attribute_iri, typed
from obx.ontology import terms
from obx.ontology.terms import THING, Exists, Named, Term
from obx.space.attributes import Instance, Value
from obx.space.space import Space

OBX = Namespace(terms.OBX)

EXPLAINING = frozenset(
    OBX[name]
    for name in (
        "Explanation",
        "explanation",
        "status",
        "uses",
        "query",
        "condition",
        "best",
        "guarantees",
    )
)
"""The classes and properties that take a proof to fill in."""

_DESCRIBING = ("Row", "InvalidRow", "Term", "index", "prediction", "has", "spelling", "error")


def vocabulary_of(space: Space) -> frozenset[URIRef]:
    """Every class and property of a graph that is not the ontology's."""
    attributes = (URIRef(attribute_iri(attribute)) for attribute in space.attributes)
    return EXPLAINING.union((OBX[n] for n in _DESCRIBING), attributes, [RDFS.label, OBX.caveat])


class RowGraph:
    """`rows` are the valid ones. `index` has each row's label, if the table has any."""

    def __init__(
        self,
        context: Context,
        outcomes: Iterable[Finding | DataError],
        index: Sequence[Any] | None,
    ) -> None:
        self.graph = Graph()
        self.rows: dict[URIRef, Instance] = {}
        self._context = context
        self._terms: dict[Term, URIRef] = {}
        self._explanations: dict[tuple[int, Conjunction], URIRef] = {}
        self._links: list[tuple[URIRef, Exists]] = []
        self._attributes = [URIRef(attribute_iri(a)) for a in context.space.attributes]
        self.graph.bind("obx", OBX)
        self.graph.bind("attr", ATTRIBUTE)
        if namespace := context.spec.ontology.vocabulary.namespace:
            self.graph.bind("", namespace)
        for caveat in context.caveats():
            self._add(URIRef("urn:obx:graph"), OBX.caveat, caveat.message)
        for number, label, outcome in zip(count(), count() if index is None else index, outcomes):
            row = URIRef(f"{ROW}{number}")
            self._add(row, OBX["index"], label if isinstance(label, int | str) else str(label))
            if isinstance(outcome, DataError):
                self.graph.add((row, RDF.type, OBX.InvalidRow))
                self._add(row, OBX.status, "invalid")
                self._add(row, OBX.error, str(outcome))
            else:
                self._add_row(row, outcome)

    def with_links(self) -> Graph:
        """The graph, with a blank node for each `R some C`, so that any SPARQL engine sees it."""
        for row, term in self._links:
            other, role = BNode(), URIRef(term.role.iri)
            self.graph.add((other, role, row) if term.role.inverse else (row, role, other))
            if term.filler != THING:
                self.graph.add((other, RDF.type, URIRef(term.filler)))
        return self.graph

    def _add(self, subject: URIRef, predicate: URIRef, value: Value) -> None:
        text, datatype = typed(value)
        self.graph.add((subject, predicate, Literal(text, datatype=datatype)))

    def _add_row(self, row: URIRef, finding: Finding) -> None:
        context, graph = self._context, self.graph
        self.rows[row] = finding.instance
        graph.add((row, RDF.type, OBX.Row))
        values = context.space.values(finding.instance).values()
        for attribute, value in zip(self._attributes, values, strict=True):
            if value is not None:
                self._add(row, attribute, value)
        for term in context.vocabulary.of(finding.instance):
            graph.add((row, OBX.has, self._term(term)))
            if isinstance(term, Named):
                graph.add((row, RDF.type, self._term(term)))
            else:
                self._links.append((row, term))
        self._add(row, OBX.prediction, context.model.classes[finding.predicted])
        self._add(row, OBX.status, finding.status)
        for conjunction in finding.conjunctions:
            graph.add((row, OBX.explanation, self._explanation(finding.predicted, conjunction)))

    def _term(self, term: Term) -> URIRef:
        if term not in self._terms:
            ontology = self._context.spec.ontology
            spelling = ontology.spell(term)
            iri = (
                term.iri if isinstance(term, Named) else f"urn:obx:some#{quote(spelling, safe='')}"
            )
            node = self._terms[term] = URIRef(iri)
            self.graph.add((node, RDF.type, OBX.Term))
            self._add(node, RDFS.label, ontology.label(term))
            self._add(node, OBX.spelling, spelling)
        return self._terms[term]

    def _explanation(self, predicted: int, conjunction: Conjunction) -> URIRef:
        if (key := (predicted, conjunction)) not in self._explanations:
            node = URIRef(f"urn:obx:explanation#{len(self._explanations)}")
            self._explanations[key] = node
            record = conjunction_record(self._context, conjunction)
            self.graph.add((node, RDF.type, OBX.Explanation))
            self._add(node, OBX["query"], joined_query(record["terms"], record["conditions"]))
            self._add(node, OBX.guarantees, self._context.model.classes[predicted])
            self._add(node, OBX.best, conjunction.best)
            for term in conjunction.terms:
                self.graph.add((node, OBX.uses, self._term(term)))
            for condition in record["conditions"]:
                self._add(node, OBX.condition, condition)
        return self._explanations[key]
