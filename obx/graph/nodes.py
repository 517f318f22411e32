"""obx's IRIs, blank nodes and literals as rdflib's."""

from rdflib import BNode, Literal, URIRef

from obx.export.rdf import is_language_tag, typed
from obx.ontology import terms
from obx.ontology.literals import Text, number_in
from obx.ontology.read.rdf import quiet_rdflib
from obx.ontology.read.triples import Node, is_iri


def node_of(node: Node) -> URIRef | BNode | Literal:
    if isinstance(node, Text):
        return _literal(node)
    # A mapping's blank node may have any name, and RDF's syntaxes allow few.
    return URIRef(node) if is_iri(node) else BNode(f"m{node.encode().hex()}")


def _literal(text: Text) -> Literal:
    if is_language_tag(text.language):
        return Literal(text.value, lang=text.language)
    # rdflib would not find a typed string by the plain one that it equals.
    if text.datatype in ("", terms.XSD + "string", terms.RDF + "PlainLiteral"):
        return Literal(text.value)
    with quiet_rdflib():
        return Literal(_lexical_form(text), datatype=text.datatype, normalize=False)


def _lexical_form(text: Text) -> str:
    """Owlready2 hands over a small decimal with an exponent, which no decimal may have."""
    is_decimal = text.datatype == terms.XSD + "decimal"
    if is_decimal and "e" in text.value and (number := number_in(text.value)) is not None:
        return typed(float(number))[0]
    return text.value
