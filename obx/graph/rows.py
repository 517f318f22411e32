"""A table's rows as an RDF graph, with their terms, predictions and explanations."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count
from typing import TYPE_CHECKING, Any

from rdflib import OWL, RDF, RDFS, BNode, Graph, Literal, Namespace, URIRef

from obx.base.errors import Caveat, DataError
from obx.context.context import Context
from obx.explain.explanations import RowExplanations
from obx.explain.result import explanation_of
from obx.export.rdf import (
    ATTRIBUTE,
    ROW,
    attribute_iri,
    column_iri,
    term_iri,
    typed,
)
from obx.graph.facts import Facts
from obx.graph.linked_values import triples_of
from obx.graph.nodes import node_of
from obx.ontology import terms
from obx.ontology.literals import Text
from obx.ontology.read.triples import is_iri
from obx.ontology.terms import THING, Exists, Term, absent_class
from obx.ontology.values import HasValue, as_value
from obx.reasons.result import Reasons
from obx.space.attributes import Attribute, Instance, Value
from obx.space.space import Space
from obx.spec.conjunctions import Conjunction

if TYPE_CHECKING:
    from obx.graph.mapped_rows import MappedRows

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

REASONING = frozenset(
    OBX[name]
    for name in (
        "reason",
        "term",
        "weight",
        "precision",
        "coverage",
        "proved",
        "score",
        "rank",
        "code",
        "effect",
        "unnamed",
        "unsettled",
    )
)
"""The properties that take the rows' short reasons to fill in."""

_DESCRIBING = (
    "Row",
    "InvalidRow",
    "Term",
    "index",
    "prediction",
    "has",
    "spelling",
    "error",
    "recorded",
    "absent",
)


def vocabulary_of(space: Space, columns: Iterable[str]) -> frozenset[URIRef]:
    """Every class and property of a graph that is not the ontology's."""
    attributes = map(_column, (*space.declared_names, *columns))
    return EXPLAINING.union(
        REASONING, (OBX[n] for n in _DESCRIBING), attributes, [RDFS.label, OBX.caveat]
    )


def _column(name: str) -> URIRef:
    return URIRef(column_iri(name))


class RowGraph:
    """`instances` has the valid rows, by their IRIs. `index` has each row's label, if the table has
    any. With standard mappings, the rows are also `mapped`."""

    def __init__(
        self,
        context: Context,
        outcomes: Iterable[RowExplanations | DataError],
        index: Sequence[Any] | None,
        mapped: "MappedRows | None" = None,
    ) -> None:
        self.graph = Graph()
        self.instances: dict[str, Instance] = {}
        self.facts = Facts(context.spec)
        self.context, self._mapped = context, mapped
        self._own_iris = mapped.iris() if mapped else {}
        self._valid: dict[int, Instance] = {}
        self._values: list[tuple[str, HasValue]] = []
        self._terms: dict[Term, URIRef] = {}
        self._explanations: dict[tuple[int, Conjunction], URIRef] = {}
        self._links: list[tuple[URIRef, Exists]] = []
        self._attributes = [URIRef(attribute_iri(a)) for a in context.space.plain]
        self.graph.bind("obx", OBX)
        self.graph.bind("attr", ATTRIBUTE)
        if namespace := context.spec.ontology.lexicon.namespace:
            self.graph.bind("", namespace)
        for name in context.space.declared_names:
            if (title := context.space.title_of(name)) != name:
                self._add(_column(name), RDFS.label, title)
        for number, label, outcome in zip(count(), count() if index is None else index, outcomes):
            row = self._row(number)
            self._add(row, OBX["index"], label if isinstance(label, int | str) else str(label))
            if isinstance(outcome, DataError):
                self.graph.add((row, RDF.type, OBX.InvalidRow))
                self._add(row, OBX.status, "invalid")
                self._add(row, OBX.error, str(outcome))
            else:
                self._valid[number] = self.instances[str(row)] = outcome.instance
                self._add_row(row, outcome)
        if context.spec.has_values:
            self._add_values()
        for caveat in (*context.caveats(), *self.caveats_of_mappings(None)):
            self._add(URIRef("urn:obx:graph"), OBX.caveat, caveat.message)

    def caveats_of_mappings(self, terms: Iterable[Term] | None) -> Iterator[Caveat]:
        """Where the graph may lack triples about these terms, or with None about any."""
        yield from self.facts.caveats()
        if self._mapped:
            yield from self._mapped.caveats()
            if gaps := self.context.spec.gaps:
                yield from gaps.caveats_of_a_graph(terms, self._mapped.evaluated)

    def _row(self, number: int) -> URIRef:
        return URIRef(self._own_iris.get(number) or f"{ROW}{number}")

    def _add_values(self) -> None:
        """The mappings' statements come first, since those keep the datatypes of their literals."""
        mapped = self._mapped.statements(self._valid) if self._mapped else ()
        statements = [*((str(self._row(number)), own) for number, own in mapped), *self._values]
        describe = self._mapped.descriptions if self._mapped else None
        triples = triples_of(self.context, self.facts, self.instances, statements, describe)
        for subject, predicate, value in triples:
            self.graph.add((node_of(subject), URIRef(predicate), node_of(value)))

    def with_links(self) -> Graph:
        """The graph, with a blank node for each `R some C` that no named individual meets, so that
        any SPARQL engine sees it. The value of a data property is a literal, so it gets none."""
        data_roles = self.context.spec.ontology.tbox.data_roles
        for row, term in self._links:
            if term.role.iri in data_roles or self.facts.has_link(str(row), term):
                continue
            other, role = BNode(), URIRef(term.role.iri)
            self.graph.add((other, role, row) if term.role.inverse else (row, role, other))
            if term.filler != THING:
                self.graph.add((other, RDF.type, URIRef(term.filler)))
        return self.graph

    def add_columns(self, columns: Mapping[str, Sequence[Any]]) -> None:
        """Add the table's columns that are no attributes; a missing cell is None."""
        for name, cells in columns.items():
            for number, cell in enumerate(cells):
                if cell is not None:
                    self._add(self._row(number), _column(name), cell)

    def add_reasons(self, results: Iterable[Reasons]) -> None:
        """There is one result for each valid row."""
        for row_number, result in zip(self._valid, results, strict=True):
            row = self._row(row_number)
            of_row = {
                "precision": result.precision and result.precision.estimate,
                "coverage": result.coverage,
                "proved": result.proved,
                "score": result.score,
                "unsettled": result.unsettled,
            }
            self._add_known(row, of_row)
            for position in result._found.unnamed:
                flag = self.context.space.attributes[position].flag
                unnamed = URIRef(flag.iri) if flag else self._attributes[position]
                self.graph.add((row, OBX.unnamed, unnamed))
            for number, reason, part in zip(count(1), result.reasons, result._rule.parts):
                node = URIRef(f"{ROW}{row_number}/reason{number}")
                self.graph.add((row, OBX.reason, node))
                self._add(node, RDFS.label, reason.label)
                if part.term:
                    self.graph.add((node, OBX["term"], self._term(part.term)))
                of_reason = {
                    "spelling": reason.query,
                    "weight": reason.weight,
                    "rank": number,
                    "code": reason.code,
                    "effect": reason.get("effect"),
                }
                self._add_known(node, of_reason)

    def add_ontology(self, hierarchy: Iterable[tuple[str, str]], tagged: bool) -> None:
        """The classes with their annotations. Unless `tagged`, the label in use has no language."""
        lexicon, graph = self.context.spec.ontology.lexicon, self.graph
        for sub, sup in hierarchy:
            graph.add((URIRef(sub), RDFS.subClassOf, URIRef(sup)))
        for iri in lexicon.classes:
            graph.add((URIRef(iri), RDF.type, OWL.Class))
        for iri, label in lexicon.labels.items():
            if tagged and iri in lexicon.annotations.get(str(RDFS.label), ()):
                graph.remove((URIRef(iri), RDFS.label, None))
            elif iri in lexicon.classes or iri in lexicon.roles:
                self._add(URIRef(iri), RDFS.label, label)
        for predicate, subjects in lexicon.annotations.items():
            for iri in filter(is_iri, subjects):
                for value in subjects[iri]:
                    self._add_annotation(iri, predicate, value, tagged)

    def _add_annotation(self, iri: str, predicate: str, value: Any, tagged: bool) -> None:
        if is_iri(value):
            self.graph.add((URIRef(iri), URIRef(predicate), URIRef(value)))
        elif isinstance(value, Text):
            label_in_use = self.context.spec.ontology.lexicon.labels.get(iri)
            is_in_use = predicate == str(RDFS.label) and value.value == label_in_use
            if tagged or not is_in_use:
                self.graph.add((URIRef(iri), URIRef(predicate), node_of(value)))

    def _add(self, subject: URIRef, predicate: URIRef, value: Value) -> None:
        text, datatype = typed(value)
        self.graph.add((subject, predicate, Literal(text, datatype=datatype)))

    def _add_known(self, subject: URIRef, values: Mapping[str, Any]) -> None:
        """By the names of obx's own properties. None is left out."""
        for name, value in values.items():
            if value is not None:
                self._add(subject, OBX[name], value)

    def _add_row(self, row: URIRef, found: RowExplanations) -> None:
        context, graph = self.context, self.graph
        graph.add((row, RDF.type, OBX.Row))
        values = list(map(Attribute.value, context.space.plain, found.instance))
        for attribute, value in zip(self._attributes, values, strict=True):
            if value is not None:
                self._add(row, attribute, value)
        for role, position in context.spec.ties:
            if found.instance[position] in context.space.attributes[position].regular:
                self._add(row, URIRef(role), values[position])
        for code_set in context.space.sets:
            for number in code_set.listed(found.instance):
                graph.add((row, _column(code_set.name), URIRef(code_set.codes.all[number].iri)))
        had = context.vocabulary.of(found.instance)
        for term in had:
            graph.add((row, OBX.has, self._term(term)))
            if isinstance(term, Exists):
                self._links.append((row, term))
            elif own := as_value(term):
                self._values.append((str(row), own))
            elif not absent_class(term):
                graph.add((row, RDF.type, self._term(term)))
        for iri in context.spec.recorded.not_absent(found.instance, had):
            graph.add((row, OBX.recorded, URIRef(iri)))
        self._add(row, OBX.prediction, context.model.classes[found.predicted])
        self._add(row, OBX.status, found.status)
        for conjunction in found.conjunctions:
            graph.add((row, OBX.explanation, self._explanation(found.predicted, conjunction)))

    def _term(self, term: Term) -> URIRef:
        if term not in self._terms:
            ontology = self.context.spec.ontology
            node = self._terms[term] = URIRef(term_iri(term, ontology))
            self.graph.add((node, RDF.type, OBX.Term))
            self._add(node, RDFS.label, ontology.label(term))
            self._add(node, OBX.spelling, ontology.spell(term))
            if absent := absent_class(term):
                self.graph.add((node, OBX.absent, URIRef(absent)))
        return self._terms[term]

    def _explanation(self, predicted: int, conjunction: Conjunction) -> URIRef:
        if (key := (predicted, conjunction)) not in self._explanations:
            node = URIRef(f"urn:obx:explanation#{len(self._explanations)}")
            self._explanations[key] = node
            explanation = explanation_of(self.context, conjunction, predicted)
            self.graph.add((node, RDF.type, OBX.Explanation))
            self._add(node, OBX["query"], explanation.query)
            self._add(node, OBX.guarantees, self.context.model.classes[predicted])
            self._add(node, OBX.best, conjunction.best)
            for term in conjunction.terms:
                self.graph.add((node, OBX.uses, self._term(term)))
            for condition in explanation.conditions:
                self._add(node, OBX.condition, condition)
        return self._explanations[key]
