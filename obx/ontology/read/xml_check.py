"""A first pass over any XML, which refuses what is unsafe and tells which parser can read it."""

import re
from dataclasses import dataclass
from xml.parsers import expat

from obx.base.errors import LimitError, OntologyError
from obx.ontology.terms import OWL, RDF, RDFS, SKOS

MAX_XML_DEPTH = 250
MAX_ENTITY_LENGTH = 1_000

_XML = "http://www.w3.org/XML/1998/namespace"
_PLAIN_ATTRIBUTES = {RDF + "datatype", RDF + "nodeID", _XML + "lang"}
_ABSOLUTE = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:")
# The IRIs in these tags name no class or role, so it does no harm if one loses a final slash.
_TAGS_WITHOUT_TERMS = {
    *(OWL + name for name in ("Ontology", "NamedIndividual", "annotatedTarget", "versionIRI")),
    *(RDFS + name for name in ("seeAlso", "isDefinedBy")),
}


@dataclass
class XmlTraits:
    """A file's root tag, and whether it keeps to the plain RDF/XML that Owlready2 reads correctly.

    Outside that part, Owlready2 misreads relative IRIs, strips a final slash from a name, and drops
    property attributes, inherited languages and axioms nested in their own annotation.
    """

    root: str = ""
    is_plain: bool = True


def check_xml(data: bytes) -> XmlTraits:
    traits = XmlTraits()
    entity_lengths = dict.fromkeys(["amp", "apos", "gt", "lt", "quot"], 1)
    # For each open element: whether a child in it would make the file not plain.
    forbids_children: list[bool] = []

    def on_doctype(name: str, system_id: str | None, *_: object) -> None:
        if system_id and name.lower() != "html":
            raise OntologyError(f"it refers to the external DTD {system_id}, which obx never reads")

    def on_entity(name: str, is_parameter: bool, text: str | None, *_: object) -> None:
        if text is None or is_parameter:
            raise OntologyError(f"its XML entity {name} is external or a parameter; write it out")
        used = re.findall(r"&([^#;][^;]*);", text)
        length = len(text) + sum(entity_lengths.get(other, MAX_ENTITY_LENGTH) for other in used)
        if length > MAX_ENTITY_LENGTH:
            raise LimitError(
                f"its XML entity {name} uses one that is not yet declared, or expands past the "
                f"limit of {MAX_ENTITY_LENGTH:,} characters"
            )
        entity_lengths.setdefault(name, length)

    def on_start(tag: str, attributes: dict[str, str]) -> None:
        if not forbids_children:
            traits.root = tag
            base = attributes.get(_XML + "base", "urn:")
            traits.is_plain = tag == RDF + "RDF" and bool(_ABSOLUTE.match(base))
            traits.is_plain &= "#" not in base and not base.endswith("/")
        elif len(forbids_children) >= MAX_XML_DEPTH:
            raise LimitError(f"it is nested deeper than the limit of {MAX_XML_DEPTH} levels")
        elif traits.is_plain:
            traits.is_plain = not forbids_children[-1] and _is_plain(tag, attributes)
        forbids_children.append(tag == OWL + "annotatedSource" or _XML + "lang" in attributes)

    parser = expat.ParserCreate(namespace_separator="")
    parser.StartDoctypeDeclHandler = on_doctype
    parser.EntityDeclHandler = on_entity
    parser.StartElementHandler = on_start
    parser.EndElementHandler = lambda _: forbids_children.pop()
    parser.Parse(data, True)
    return traits


def _is_plain(tag: str, attributes: dict[str, str]) -> bool:
    for name, value in attributes.items():
        if name in (RDF + "about", RDF + "resource"):
            if value and not value.startswith("#") and not _ABSOLUTE.match(value):
                return False
            is_logical = name == RDF + "about" or tag.startswith((RDF, RDFS, OWL, SKOS))
            if value.endswith("/") and is_logical and tag not in _TAGS_WITHOUT_TERMS:
                return False
        elif name == RDF + "parseType":
            if value != "Collection":
                return False
        elif name not in _PLAIN_ATTRIBUTES and name != RDF + "ID":
            return False
    return True
