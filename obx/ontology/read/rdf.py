"""Triples from RDF: RDF/XML, Turtle, JSON-LD, and graphs that are already in memory."""

import io
import json
import logging
import uuid
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, count
from typing import Any

from obx.base.errors import OntologyError
from obx.ontology.literals import Text
from obx.ontology.read.triples import Node, Triples
from obx.ontology.terms import OWL


def owlready2_triples(data: bytes, base: str) -> Triples:
    """Read plain RDF/XML with only Owlready2's parser: its `load` fetches URLs and runs code."""
    from owlready2.rdfxml_2_ntriples import parse

    triples = Triples()
    blank_prefix = _new_blank_prefix()
    numbers = count()

    def add_literal(subject: str, predicate: str, value: object, tag: str) -> None:
        if tag and tag.startswith("@"):
            triples.add(subject, predicate, Text(str(value), language=tag[1:]))
        else:
            triples.add(subject, predicate, Text(str(value), datatype=tag or ""))

    parse(
        io.BytesIO(data),
        on_prepare_obj=triples.add,
        on_prepare_data=add_literal,
        new_blank=lambda: f"{blank_prefix}{next(numbers)}",
        default_base=base,
    )
    return triples


def rdflib_triples(data: bytes, syntax: str, base: str) -> Triples:
    import rdflib

    graph = rdflib.Graph()
    with quiet_rdflib():
        graph.parse(data=data, format=syntax, publicID=base)
    # JSON-LD may put its triples in named graphs, so the whole store is searched.
    return graph_triples(lambda pattern: (triple for triple, _ in graph.store.triples(pattern)))


def json_ld_triples(data: bytes, base: str) -> Triples:
    def refuse_remote_contexts(members: list[tuple[str, Any]]) -> None:
        queue = [value for key, value in members if key in ("@context", "@import")]
        for context in queue:
            if isinstance(context, list):
                queue += context
            elif isinstance(context, str):
                raise OntologyError(
                    f"its JSON-LD context is in another document, {context}, and obx fetches "
                    "nothing; put the context itself in the file"
                )

    json.loads(data, object_pairs_hook=refuse_remote_contexts)
    return rdflib_triples(data, "json-ld", base)


def graph_triples(matching: Callable[[Any], Iterable[tuple[Any, Any, Any]]]) -> Triples:
    """`matching` gives the triples that fit a pattern, as rdflib's `Graph.triples` does."""
    from rdflib import BNode, Literal, URIRef

    triples = Triples()
    blank_prefix = _new_blank_prefix()

    def name(node: object) -> str:
        return f"{blank_prefix}{node}" if isinstance(node, BNode) else str(node)

    def node(value: object) -> Node:
        if isinstance(value, Literal):
            return Text(str(value), value.language or "", str(value.datatype or ""))
        return name(value)

    # Role chains are numbered as they come, and the digest holds the numbers. rdflib gives all
    # triples in a random order, but those of one predicate in the order of the document.
    chain_axiom = URIRef(OWL + "propertyChainAxiom")
    chains = matching((None, chain_axiom, None))
    others = (triple for triple in matching((None, None, None)) if triple[1] != chain_axiom)
    for subject, predicate, value in chain(chains, others):
        triples.add(name(subject), str(predicate), node(value))
    return triples


def _new_blank_prefix() -> str:
    """Each document gets its own, so that blank nodes stay apart when documents are merged."""
    return f"_:{uuid.uuid4().hex[:12]}"


@contextmanager
def quiet_rdflib() -> Iterator[None]:
    """rdflib logs a traceback for each ill-typed literal, which no TBox depends on."""
    logger = logging.getLogger("rdflib.term")
    was_disabled, logger.disabled = logger.disabled, True
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logger.disabled = was_disabled
