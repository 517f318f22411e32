"""SPARQL over a graph of rows, with certain answers under the TBox.

In each basic graph pattern, the triples that use the ontology's classes and roles form a
conjunctive query. Its answers are worked out by rewriting and unfolding, and the triples give way
to a look-up of those answers. rdflib then evaluates the rest, so no UNION is ever built.
"""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from decimal import Decimal
from itertools import chain, count, product
from typing import Any

import pandas as pd
import rdflib
from rdflib import OWL, RDF, RDFS, BNode, Graph, Literal, URIRef
from rdflib.plugins.sparql.operators import Builtin_BOUND
from rdflib.plugins.sparql.parserutils import CompValue, Expr

from obx.base.deadline import Deadline
from obx.base.errors import LimitError, QueryError, did_you_mean
from obx.export.graph import vocabulary_of
from obx.export.rdf import ATTRIBUTE, ROW
from obx.export.sparql_numbers import is_number, same_number, use_standard_numbers
from obx.export.sparql_scopes import variables, watched_patterns
from obx.ontology.query.queries import Argument, ConjunctiveQuery, Constant, QueryVariable
from obx.ontology.query.sparql import (
    Triple,
    argument_of,
    atom_of,
    nodes,
    parse_select,
    without_paths,
)
from obx.ontology.terms import OBX
from obx.space.attributes import Instance
from obx.space.formulas import ALWAYS, holds
from obx.spec.spec import Spec
from obx.spec.unfolding import Unfolder, incompleteness_caveats

MAX_PATTERN_ANSWERS = 1_000_000

_MINTED = (ROW, "urn:obx:some#", "urn:obx:explanation#")
_LOOK_UP = "urn:obx:answer#"


class RowQuery:
    """A query whose names are checked, before any row is explained for it. The table has more
    `columns` than the attributes. What it `needs` of the graph is worked out from its names."""

    def __init__(self, text: str, spec: Spec, columns: Iterable[str] = ()) -> None:
        self._spec = spec
        self._numbers = count()
        self._about_classes = {RDFS.subClassOf, OWL.Class, RDFS.label, RDFS.comment}
        self._about_classes.update(map(URIRef, spec.ontology.lexicon.annotations))
        self._own = vocabulary_of(spec.space, columns) | self._about_classes
        self._query = parse_select(
            text, spec.ontology, {"attr": ATTRIBUTE, **spec.prefixes}, "ASK", "CONSTRUCT"
        )
        if self._query.algebra.name == "ConstructQuery" and not self._query.algebra.template:
            template = (t for node in nodes(self._query.algebra) for t in node.triples or ())
            self._query.algebra["template"] = list(template)
        if self._query.algebra.name != "SelectQuery":
            # rdflib projects every variable, but only a template looks at any.
            projection = next(n for n in nodes(self._query.algebra) if n.name == "Project")
            projection["PV"] = list(variables(self._query.algebra.template or ()))
        self._parts: list[tuple[ConjunctiveQuery, list[URIRef]]] = []
        patterns = []
        for pattern, watched in list(watched_patterns(self._query.algebra)):
            triples = without_paths(pattern.triples, self._numbers)
            pattern["triples"] = self._with_look_ups(triples, watched)
            patterns.append(pattern)
        for node in list(nodes(self._query.algebra)):
            _without_empty_group(node)
        use_standard_numbers(self._query.algebra)
        self.caveats = spec.caveats(*(a.term for part, _ in self._parts for a in part.atoms))
        self.caveats += incompleteness_caveats(spec, (part for part, _ in self._parts))
        triples = [triple for pattern in patterns for triple in pattern.triples]
        names = [value if predicate == RDF.type else predicate for _, predicate, value in triples]
        self.is_open = any(not _steps(name) or "!" in name.n3() for name in names)
        self._names = {step for name in names for step in _steps(name)}
        self.needs_ontology = self.needs(self._about_classes)
        self.asks_for_languages = bool(re.search(r"(?i)\blang(matches)?\s*\(|[\"']@", text))

    def needs(self, names: Collection[URIRef]) -> bool:
        return self.is_open or self.names_any(names)

    def names_any(self, names: Collection[URIRef]) -> bool:
        return not self._names.isdisjoint(names)

    def answers(self, graph: Graph, rows: Mapping[URIRef, Instance]) -> pd.DataFrame | Graph | bool:
        combined = _WithLookUps(graph)
        unfolder = Unfolder(self._spec)
        for part, columns in self._parts:
            for answer in _certain_answers(part, unfolder, rows):
                for triple in _look_up(columns, list(answer)):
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

    def _with_look_ups(self, triples: list[Triple], watched: frozenset[Any]) -> list[Triple]:
        tied, uses = {URIRef(role) for role, _ in self._spec.ties}, Counter(chain(*triples))

        def asks_for_a_value(predicate: Any, value: Any) -> bool:
            return predicate in tied and (
                isinstance(value, Literal) or value in watched or uses[value] > 1
            )

        kept = [t for t in triples if asks_for_a_value(*t[1:]) or not self._is_of_the_ontology(t)]
        rewritten = [triple for triple in triples if triple not in kept]
        within = dict.fromkeys(variables(rewritten))
        for subject, predicate, value in kept:
            self._require_known(subject, predicate, value)
            is_open = predicate == RDF.type and not isinstance(value, URIRef)
            if is_open and isinstance(subject, BNode) and subject in within:
                raise QueryError("the class of a blank node must be named; or ask for obx:has")
        # A variable that nothing else looks at may stand for something that has no name.
        watched = watched.union(variables(kept))
        seen = {argument_of(node): node for node in within if node in watched}
        atoms = tuple(atom_of(triple, self._spec.ontology) for triple in rewritten)
        for part in ConjunctiveQuery(tuple(seen), atoms).parts():
            columns = [URIRef(f"{_LOOK_UP}{next(self._numbers)}") for _ in part.answer or [None]]
            self._parts.append((part, columns))
            kept += _look_up(columns, [seen[variable] for variable in part.answer])
        return [(s, p, _AnySpelling(value) if is_number(value) else value) for s, p, value in kept]

    def _require_known(self, subject: Any, predicate: Any, value: Any) -> None:
        """A misspelt name would just match nothing."""
        ontology, is_path = self._spec.ontology, isinstance(predicate, rdflib.paths.Path)
        namespace = ontology.lexicon.namespace
        for node in (subject, value):
            if not isinstance(node, URIRef) or node in self._own or str(node).startswith(_MINTED):
                continue
            is_checked = is_path or (namespace and node.startswith(namespace))
            if is_checked and str(node) not in ontology.lexicon.roles:
                atom_of((subject, RDF.type, node), ontology)

    def _is_of_the_ontology(self, triple: Triple) -> bool:
        subject, predicate, value = triple
        name = value if predicate == RDF.type else predicate
        if isinstance(name, rdflib.paths.Path):
            for step in _steps(name):
                if self._is_of_the_ontology((subject, step, BNode())):
                    atom_of((subject, step, value), self._spec.ontology)
                    raise QueryError("a path over the ontology's roles may use only / and ^")
            return False

        if not isinstance(name, URIRef) or name in self._own:
            return False
        if str(name).startswith((OBX, ATTRIBUTE)):
            short = [_shortened(known) for known in self._own]
            written = _shortened(name)
            raise QueryError(f"the graph has no {written}{did_you_mean(written, sorted(short))}")
        return True


class _AnySpelling(Literal):
    """A number that is written in a triple pattern. It matches by value, so 1 finds 1.0."""


class _WithLookUps(Graph):
    """The look-ups answer to their own predicates only, so that `?s ?p ?o` never sees them."""

    def __init__(self, graph: Graph) -> None:
        super().__init__(graph.store, graph.identifier)
        self.look_ups = Graph()

    def triples(self, triple: Any) -> Any:
        subject, predicate, value = triple
        if isinstance(predicate, URIRef) and str(predicate).startswith(_LOOK_UP):
            return self.look_ups.triples(triple)
        if isinstance(value, _AnySpelling):
            candidates = super().triples((subject, predicate, None))
            return (found for found in candidates if same_number(found[2], value))
        return super().triples(triple)


def _steps(name: Any) -> list[URIRef]:
    """The names in a predicate or a path."""
    if isinstance(name, rdflib.paths.Path):
        return list(map(URIRef, re.findall("<([^>]*)>", name.n3())))
    return [name] if isinstance(name, URIRef) else []


def _without_empty_group(node: CompValue) -> None:
    """Over nothing, rdflib's GROUP BY gives one row without values. This filters it out."""
    if node.name == "AggregateJoin" and node.p.expr is not None:
        size = rdflib.Variable("__group_size__")
        counted = [*node.A, CompValue("Aggregate_Count", vars="*", distinct=[], res=size)]
        groups = CompValue("AggregateJoin", A=counted, p=node.p, _vars=node._vars)
        node.name = "Filter"
        node.update(p=groups, expr=Expr("Builtin_BOUND", Builtin_BOUND, arg=size))


def _look_up(columns: list[URIRef], values: list[Any]) -> list[Triple]:
    """One tuple of answers as triples; with variables for values, the pattern that finds them."""
    if len(values) <= 1:
        return [(values[0] if values else columns[0], columns[0], Literal(True))]
    record = BNode()
    return [(record, column, value) for column, value in zip(columns, values, strict=True)]


def _certain_answers(
    query: ConjunctiveQuery, unfolder: Unfolder, rows: Mapping[URIRef, Instance]
) -> list[tuple[URIRef, ...]]:
    answers: set[tuple[URIRef, ...]] = set()
    for match in unfolder.matches(query, Deadline(None)):
        options: dict[Argument, Collection[URIRef]] = {}
        for argument in {*match.answer, *match.formulas}:
            formula = match.formulas.get(argument, ALWAYS)
            options[argument] = [
                row
                for row, instance in rows.items()
                if (isinstance(argument, QueryVariable) or argument == Constant(f"<{row}>"))
                and holds(formula, instance)
            ]
        shown = list(dict.fromkeys(match.answer))
        if all(options.values()):
            if len(answers) + math.prod(len(options[a]) for a in shown) > MAX_PATTERN_ANSWERS:
                raise LimitError(f"a pattern has over {MAX_PATTERN_ANSWERS:,} answers")
            for chosen in product(*(options[argument] for argument in shown)):
                answers.add(tuple(chosen[shown.index(argument)] for argument in match.answer))
    order = {row: position for position, row in enumerate(rows)}
    return sorted(answers, key=lambda answer: [order[row] for row in answer])


def _shortened(iri: str) -> str:
    return str(iri).replace(OBX, "obx:").replace(ATTRIBUTE, "attr:")


def _plain(node: Any) -> object:
    value = None if node is None else node.toPython()
    return float(value) if isinstance(value, Decimal) else value
