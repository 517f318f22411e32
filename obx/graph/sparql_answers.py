"""SPARQL over a graph of rows, with certain answers under the TBox.

In each basic graph pattern, the triples that use the ontology's classes and roles form a
conjunctive query. Its answers are worked out by rewriting and unfolding, and the triples give way
to a look-up of those answers. rdflib then evaluates the rest, so no UNION is ever built.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from decimal import Decimal
from itertools import chain, count
from typing import Any

import pandas as pd
import rdflib
from rdflib import OWL, RDF, RDFS, BNode, Graph, Literal, URIRef
from rdflib.plugins.sparql.operators import Builtin_BOUND
from rdflib.plugins.sparql.parserutils import CompValue, Expr

from obx.base.errors import Caveat, QueryError, did_you_mean
from obx.export.rdf import ATTRIBUTE, ROW
from obx.graph.certain_answers import Answerer
from obx.graph.nodes import node_of
from obx.graph.rows import EXPLAINING, REASONING, RowGraph, vocabulary_of
from obx.graph.sparql_numbers import is_number, same_number, use_standard_numbers
from obx.graph.sparql_scopes import patterns_with_visible_variables, variables
from obx.ontology.query.queries import ConjunctiveQuery
from obx.ontology.query.sparql import (
    Triple,
    argument_of,
    atom_of,
    nodes,
    parse_select,
    without_paths,
)
from obx.ontology.terms import OBX, Exists, Role, Term
from obx.spec.spec import Spec
from obx.spec.unfolding import incompleteness_caveats

_GENERATED_NAMESPACES = (ROW, "urn:obx:some#", "urn:obx:explanation#")
_LOOK_UP = "urn:obx:answer#"


class RowQuery:
    """A SPARQL query over the graph of a table's rows.

    It is parsed and its names are checked at once, before any row is explained for it. `columns`
    are the table's columns that are no attributes. `needs` tells which parts of the graph the query
    can see, so that the others need not be built.
    """

    def __init__(self, text: str, spec: Spec, columns: Iterable[str] = ()) -> None:
        self._spec = spec
        self._numbers = count()
        self._class_vocabulary = {RDFS.subClassOf, OWL.Class, RDFS.label, RDFS.comment}
        self._class_vocabulary.update(map(URIRef, spec.ontology.lexicon.annotations))
        self._graph_vocabulary = vocabulary_of(spec.space, columns) | self._class_vocabulary
        self._query = parse_select(
            text, spec.ontology, {"attr": ATTRIBUTE, **spec.prefixes}, "ASK", "CONSTRUCT"
        )
        algebra = self._query.algebra
        if algebra.name != "SelectQuery":
            _project_only_the_template(algebra)
        # Each conjunctive query that was taken out, with the predicates that look up its answers.
        self._parts: list[tuple[ConjunctiveQuery, list[URIRef]]] = []
        triples: list[Triple] = []
        for pattern, visible in list(patterns_with_visible_variables(algebra)):
            plain = without_paths(pattern.triples, self._numbers)
            pattern["triples"] = self._with_look_ups(plain, visible)
            triples += pattern.triples
        for node in list(nodes(algebra)):
            _filter_empty_group(node)
        use_standard_numbers(algebra)

        parts = [part for part, _ in self._parts]
        self._terms = [atom.term for part in parts for atom in part.atoms]
        self._incomplete = incompleteness_caveats(spec, parts)
        names = [value if predicate == RDF.type else predicate for _, predicate, value in triples]
        # A variable or a negated path in the place of a class or a predicate can match any name.
        self.is_open = any(not _iris_in(name) or "!" in name.n3() for name in names)
        self._names = {step for name in names for step in _iris_in(name)}
        self.needs_ontology = self.needs(self._class_vocabulary)
        self.asks_for_languages = bool(re.search(r"(?i)\blang(matches)?\s*\(|[\"']@", text))

    def needs(self, names: Collection[URIRef]) -> bool:
        """Whether the query could match a triple that has one of these classes or predicates."""
        return self.is_open or self.names_any(names)

    def names_any(self, names: Collection[URIRef]) -> bool:
        return not self._names.isdisjoint(names)

    def caveats(self, rows: RowGraph) -> tuple[Caveat, ...]:
        spec = self._spec
        roles = spec.ontology.lexicon.roles.intersection(map(str, self._names))
        asked: list[Term] | None = [*self._terms, *(Exists(Role(iri)) for iri in sorted(roles))]
        of_mappings = rows.caveats_of_mappings(None if self.is_open else asked)
        # The terms of rows, explanations and reasons are those that proofs use.
        has_any_term = self.needs([URIRef(OBX + "has"), *EXPLAINING, *REASONING])
        of_proofs = rows.context.caveats_of_any_term if has_any_term else ()
        return (
            *of_proofs,
            *spec.caveats_beside_gaps(*self._terms),
            *of_mappings,
            *self._incomplete,
        )

    def answers(self, rows: RowGraph) -> pd.DataFrame | Graph | bool:
        combined = _GraphWithLookUps(rows.graph)
        answerer = Answerer(self._spec, rows.instances, rows.facts)
        for part, columns in self._parts:
            for answer in answerer.answers(part):
                for triple in _look_up_triples(columns, list(map(node_of, answer))):
                    combined.look_ups.add(triple)
        try:
            result = combined.query(self._query)
            if result.type != "SELECT":
                return bool(result.askAnswer) if result.graph is None else result.graph
            names, bindings = result.vars or [], result.bindings
        except Exception as error:  # rdflib lets an ill-typed aggregate or ordering raise anything.
            raise QueryError(f"the SPARQL query cannot be evaluated: {error}") from error
        cells = [[_plain(binding.get(name)) for name in names] for binding in bindings]
        return pd.DataFrame(cells, columns=list(map(str, names)))

    def _with_look_ups(self, triples: list[Triple], visible: frozenset[Any]) -> list[Triple]:
        """The pattern, with its triples about the ontology replaced by look-ups of answers."""
        spec = self._spec
        of_mappings = spec.ontology.tbox.data_roles if spec.has_values else ()
        with_values = {*(role for role, _ in spec.ties), *of_mappings}
        mentions = Counter(chain(*triples))

        def asks_for_a_value(triple: Triple) -> bool:
            """The graph has the values of a data property that an attribute or a mapping gives."""
            _, predicate, value = triple
            value_matters = isinstance(value, Literal) or value in visible or mentions[value] > 1
            return str(predicate) in with_values and value_matters

        kept = []
        replaced = []
        for triple in triples:
            if asks_for_a_value(triple) or not self._is_of_the_ontology(triple):
                kept.append(triple)
            else:
                replaced.append(triple)
        replaced_variables = dict.fromkeys(variables(replaced))
        for subject, predicate, value in kept:
            self._require_known(subject, predicate, value)
            asks_for_class = predicate == RDF.type and not isinstance(value, URIRef)
            if asks_for_class and isinstance(subject, BNode) and subject in replaced_variables:
                raise QueryError("the class of a blank node must be named; or ask for obx:has")

        # A variable that nothing else looks at is existential, so it may match an anonymous
        # individual. The others are answer variables.
        needed = visible.union(variables(kept))
        answer_nodes = {argument_of(node): node for node in replaced_variables if node in needed}
        atoms = tuple(atom_of(triple, self._spec.ontology) for triple in replaced)
        for part in ConjunctiveQuery(tuple(answer_nodes), atoms).parts():
            width = max(len(part.answer), 1)
            columns = [URIRef(f"{_LOOK_UP}{next(self._numbers)}") for _ in range(width)]
            self._parts.append((part, columns))
            kept += _look_up_triples(columns, [answer_nodes[variable] for variable in part.answer])
        return [
            (subject, predicate, _NumberPattern(value) if is_number(value) else value)
            for subject, predicate, value in kept
        ]

    def _require_known(self, subject: Any, predicate: Any, value: Any) -> None:
        """Refuse a misspelt class as subject or value, which would just match nothing."""
        ontology = self._spec.ontology
        namespace = ontology.lexicon.namespace
        is_path = isinstance(predicate, rdflib.paths.Path)
        for node in (subject, value):
            if not isinstance(node, URIRef) or node in self._graph_vocabulary:
                continue
            if str(node).startswith(_GENERATED_NAMESPACES) or str(node) in ontology.lexicon.roles:
                continue
            # Most individuals are in the data alone.
            if self._spec.has_values and predicate != RDFS.subClassOf:
                continue
            if is_path or (namespace and node.startswith(namespace)):
                atom_of((subject, RDF.type, node), ontology)  # It raises for an unknown class.

    def _is_of_the_ontology(self, triple: Triple) -> bool:
        """Whether the triple names a class or a role of the ontology, not one of the graph's."""
        subject, predicate, value = triple
        name = value if predicate == RDF.type else predicate
        if isinstance(name, rdflib.paths.Path):
            for step in _iris_in(name):
                if self._is_of_the_ontology((subject, step, BNode())):
                    # If the role is unknown, this raises the more useful error.
                    atom_of((subject, step, value), self._spec.ontology)
                    raise QueryError("a path over the ontology's roles may use only / and ^")
            return False

        if not isinstance(name, URIRef) or name in self._graph_vocabulary:
            return False
        if str(name).startswith((OBX, ATTRIBUTE)):
            short = [_shortened(known) for known in self._graph_vocabulary]
            written = _shortened(name)
            raise QueryError(f"the graph has no {written}{did_you_mean(written, sorted(short))}")
        return True


class _NumberPattern(Literal):
    """A number that is written in a triple pattern. It matches by value, so 1 finds 1.0."""


class _GraphWithLookUps(Graph):
    """A graph with the look-ups' triples beside it.

    Those are found only by their own predicates, so that `?s ?p ?o` never sees them.
    """

    def __init__(self, graph: Graph) -> None:
        super().__init__(graph.store, graph.identifier)
        self.look_ups = Graph()

    def triples(self, triple: Any) -> Any:
        subject, predicate, value = triple
        if isinstance(predicate, URIRef) and str(predicate).startswith(_LOOK_UP):
            return self.look_ups.triples(triple)
        if isinstance(value, _NumberPattern):
            candidates = super().triples((subject, predicate, None))
            return (found for found in candidates if same_number(found[2], value))
        return super().triples(triple)


def _iris_in(name: Any) -> list[URIRef]:
    """The names in a predicate or a path."""
    if isinstance(name, rdflib.paths.Path):
        return list(map(URIRef, re.findall("<([^>]*)>", name.n3())))
    return [name] if isinstance(name, URIRef) else []


def _project_only_the_template(algebra: CompValue) -> None:
    """For ASK and CONSTRUCT, rdflib projects every variable. Only a template's are needed."""
    if algebra.name == "ConstructQuery" and not algebra.template:
        # In CONSTRUCT WHERE, the pattern is the template. It is copied before it is rewritten.
        algebra["template"] = [triple for node in nodes(algebra) for triple in node.triples or ()]
    projection = next(node for node in nodes(algebra) if node.name == "Project")
    projection["PV"] = list(variables(algebra.template or ()))


def _filter_empty_group(node: CompValue) -> None:
    """Filter out the row without values that rdflib's GROUP BY gives when nothing matches."""
    if node.name == "AggregateJoin" and node.p.expr is not None:
        size = rdflib.Variable("__group_size__")
        counted = [*node.A, CompValue("Aggregate_Count", vars="*", distinct=[], res=size)]
        groups = CompValue("AggregateJoin", A=counted, p=node.p, _vars=node._vars)
        node.name = "Filter"
        node.update(p=groups, expr=Expr("Builtin_BOUND", Builtin_BOUND, arg=size))


def _look_up_triples(columns: list[URIRef], values: list[Any]) -> list[Triple]:
    """The triples that store one answer. Given variables, the pattern that finds each answer."""
    if len(values) <= 1:
        subject = values[0] if values else columns[0]
        return [(subject, columns[0], Literal(True))]
    record = BNode()
    return [(record, column, value) for column, value in zip(columns, values, strict=True)]


def _shortened(iri: str) -> str:
    return str(iri).replace(OBX, "obx:").replace(ATTRIBUTE, "attr:")


def _plain(node: Any) -> object:
    value = None if node is None else node.toPython()
    return float(value) if isinstance(value, Decimal) else value
