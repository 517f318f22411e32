"""The triples of one ontology file. Its content gives the syntax, as `.owl` can mean any."""

import codecs
import gzip
import io
import re
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

from obx.base.errors import LimitError, ObxError, OntologyError
from obx.base.files import reading
from obx.ontology.read.horned_owl import horned_owl_triples
from obx.ontology.read.obo import obo_triples
from obx.ontology.read.rdf import json_ld_triples, owlready2_triples, rdflib_triples
from obx.ontology.read.triples import Triples
from obx.ontology.read.xml_check import XmlTraits, check_xml
from obx.ontology.terms import OWL, RDF, RDFS

MAX_ONTOLOGY_BYTES = 1_000_000_000

# White space and comments, which may come before the opening that shows the syntax.
_PREAMBLE = re.compile(rb"(?:\s+|[#!][^\r\n]*)*+")
_OPENINGS = {
    "html": rb"(?i:(<\?xml[^>]*>\s*)?<(!doctype\s+)?html)",
    "xml": rb"<[?!]|<[\w.:-]+\s|\xff\xfe<\x00[?]|\xfe\xff\x00<\x00[?]",
    "json-ld": rb"\{|\[\s*\{",
    "ofn": rb"(Prefix|Ontology)\s*\(",
    "omn": rb"(Prefix|Ontology):",
    "obo": rb"[a-z_-]+: |\[(Term|Typedef)\]",
}


def file_triples(path: Path) -> Triples:
    triples = any_triples(path, "an ontology")
    if not any(predicate.startswith((RDF, RDFS, OWL)) for predicate in triples.predicates):
        is_mapping = any("/r2rml#" in predicate for predicate in triples.predicates)
        held = "R2RML mappings, and no ontology" if is_mapping else "no ontology"
        advice = "; name it in a “mappings” line" if is_mapping else ""
        raise OntologyError(f"cannot read {path}: it holds {held}{advice}")
    return triples


def any_triples(path: Path, wanted: str) -> Triples:
    """`wanted` says what the file should hold, for a message."""
    with reading(path):
        if path.stat().st_size > MAX_ONTOLOGY_BYTES:
            raise LimitError(f"{path} is larger than the limit of {MAX_ONTOLOGY_BYTES:,} bytes")
        data = path.read_bytes()
        try:
            return _parse(_unpacked(data).removeprefix(codecs.BOM_UTF8), path.resolve().as_uri())
        except UnicodeError:
            raise  # `reading` words this one.
        except ObxError as error:
            raise type(error)(f"cannot read {path}: {error}") from error
        except RecursionError:
            raise LimitError(f"cannot read {path}: it is nested too deeply") from None
        except Exception as error:  # The parsers promise no type of exception.
            cause = " ".join(str(error).split())[:300]
            raise OntologyError(f"cannot read {path} as {wanted}: {cause}") from error


def _unpacked(data: bytes) -> bytes:
    if data.startswith(b"\x1f\x8b"):
        data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_ONTOLOGY_BYTES + 1)
        if len(data) > MAX_ONTOLOGY_BYTES:
            raise LimitError(f"it unpacks to more than the limit of {MAX_ONTOLOGY_BYTES:,} bytes")
    return data


def _parse(data: bytes, base: str) -> Triples:
    opening = _PREAMBLE.sub(b"", data, count=1)
    syntax = next((name for name, start in _OPENINGS.items() if re.match(start, opening)), "turtle")
    match syntax:
        case "html":
            raise OntologyError("it is a web page; download the raw ontology file instead")
        case "xml":
            return _xml_triples(data.lstrip(), base)
        case "json-ld":
            return json_ld_triples(data, base)
        case "turtle":
            return rdflib_triples(data, "turtle", base)
    text = io.TextIOWrapper(io.BytesIO(data), "utf-8").read()
    convert = partial(_converted_triples, base=base)
    return obo_triples(text, convert) if syntax == "obo" else convert(text, syntax)


def _xml_triples(data: bytes, base: str) -> Triples:
    traits = check_xml(data)
    if traits.root != OWL + "Ontology":
        return _rdf_xml_triples(data, traits, base)
    # py-horned-owl rejects DTD entities, and a round trip expands them.
    return _converted_triples(ElementTree.canonicalize(data), "owx", base)


def _converted_triples(text: str, syntax: str, base: str) -> Triples:
    return horned_owl_triples(text, syntax, lambda xml: _rdf_xml_triples(xml, check_xml(xml), base))


def _rdf_xml_triples(data: bytes, traits: XmlTraits, base: str) -> Triples:
    """Owlready2 is several times faster, and rdflib reads all of the syntax."""
    if traits.is_plain:
        from owlready2 import OwlReadyOntologyParsingError

        try:
            return owlready2_triples(data, base)
        except OwlReadyOntologyParsingError:
            pass  # One ill-typed literal is enough for this.
    return rdflib_triples(data, "xml", base)
