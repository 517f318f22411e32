"""The triples of one ontology."""

from pathlib import Path

import rdflib

from obx.errors import OntologyError
from obx.files import reading
from obx.ontology.triples import Node, Text, Triples


def _node(node: object) -> Node:
    if isinstance(node, rdflib.Literal):
        return Text(str(node), node.language or "")
    return f"_:{node}" if isinstance(node, rdflib.BNode) else str(node)


def file_triples(path: Path) -> Triples:
    with reading(path):
        data = path.read_bytes()
    try:
        graph = rdflib.Graph().parse(data=data, format="xml" if b"<rdf:RDF" in data else "turtle")
    except Exception as error:
        raise OntologyError(f"cannot read {path}: {error}") from error
    triples = Triples()
    for subject, predicate, value in graph:
        triples.add(str(_node(subject)), str(predicate), _node(value))
    return triples
