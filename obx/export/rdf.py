"""How attributes, values and names are written in RDF, whether in a graph, SPARQL or Turtle."""

import re
from decimal import Decimal
from urllib.parse import quote

from obx.base.errors import QueryError
from obx.ontology.literals import Text
from obx.ontology.ontology import Ontology
from obx.ontology.read.triples import IN_NO_IRI
from obx.ontology.terms import XSD, Named, Term
from obx.space.attributes import Attribute, Value

ATTRIBUTE = "urn:obx:attribute#"
ROW = "urn:obx:row#"

_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"}


def attribute_iri(attribute: Attribute) -> str:
    """A flag has that of its set, which links a row to the class of each of its codes."""
    return column_iri(attribute.flag.set_name if attribute.flag else attribute.name)


def column_iri(name: str) -> str:
    return ATTRIBUTE + re.sub(r"\W", lambda match: quote(match[0], safe=""), name)


def term_iri(term: Term, ontology: Ontology) -> str:
    """What stands for a term in a graph."""
    if isinstance(term, Named):
        return term.iri
    return f"urn:obx:some#{quote(ontology.spell(term), safe='')}"


def typed(value: Value) -> tuple[str, str | None]:
    """A lexical form and its datatype. A real is the decimal that conditions read it as."""
    if isinstance(value, bool):
        return str(value).lower(), XSD + "boolean"
    if isinstance(value, float):
        # Adding zero turns -0.0 into 0.0.
        digits = format(Decimal(repr(value + 0.0)), "f")
        if "." not in digits:
            digits += ".0"
        return digits, XSD + "decimal"
    if isinstance(value, int):
        return str(value), XSD + "integer"
    return str(value), None


def literal(value: Value) -> str:
    text, datatype = typed(value)
    if datatype:
        # rdflib rounds a negative decimal that is written bare.
        return f'"{text}"^^<{datatype}>' if text.startswith("-") and "." in text else text
    escaped = "".join(_ESCAPES.get(character, character) for character in text)
    # SPARQL expands \u before it reads strings, even after an escaped backslash.
    return '"' + re.sub(r"(?<=\\)[uU]", lambda match: f"\\U{ord(match[0]):08X}", escaped) + '"'


def written_value(value: str | Text) -> str:
    """The individual or the literal of `R value x`."""
    if isinstance(value, str):
        return reference(value)
    if is_language_tag(value.language):
        return f"{literal(value.value)}@{value.language}"
    return literal(value.value) + (f"^^{reference(value.datatype)}" if value.datatype else "")


def is_language_tag(text: str) -> bool:
    return bool(re.fullmatch("[a-zA-Z]+(-[a-zA-Z0-9]+)*", text))


def reference(iri: str) -> str:
    if IN_NO_IRI.search(iri):
        raise QueryError(f"{iri!r} cannot be exported, as it is not a valid IRI")
    return f"<{iri}>"
