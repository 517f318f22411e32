"""OWL/XML, functional, Manchester and OBO syntax, as py-horned-owl reads them.

Its way to triples is through RDF/XML, and that is slow. Most of a large ontology is annotations,
declarations and named superclasses, which are one triple each, so those are taken directly.
"""

import re
from collections.abc import Callable
from typing import Any

from obx.base.errors import LimitError, OntologyError, import_extra
from obx.ontology.literals import Text
from obx.ontology.read.expressions import MAX_EXPRESSION_DEPTH
from obx.ontology.read.triples import Node, Triples, invalid_iri
from obx.ontology.terms import OWL, RDF, RDFS, XSD

_SYNTAX_NAMES = {"owx": "OWL/XML", "ofn": "functional", "omn": "Manchester", "obo": "OBO"}
_STANDARD_PREFIXES = {"owl": OWL, "rdf": RDF, "rdfs": RDFS, "xsd": XSD}
_PREFIX_FORMS = {"ofn": "Prefix({}:=<{}>) ", "omn": "Prefix: {}: <{}> "}
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|<[^\s<>]*>|#.*|[(),]|[^\s(),"<]+', re.ASCII)
_NESTING_WORDS = {"some", "only", "min", "max", "exactly", "not", "Annotations:"}
# py-horned-owl writes DisjointClasses(A B C) without B–C, but keeps a disjoint union whole.
_DISJOINT_MARKER = "urn:obx:disjoint"
# The RDF/XML reader writes a number's text anew, and leaves these as they are.
_VERBATIM_DATATYPES = {XSD + name for name in ("string", "boolean", "dateTime")}

_Triple = tuple[str, str, Node]


def horned_owl_triples(text: str, syntax: str, read_xml: Callable[[bytes], Triples]) -> Triples:
    """`read_xml` gives the triples of RDF/XML."""
    plain, xml = _converted(text, syntax)
    triples = read_xml(xml)
    _restore_disjointness(triples)
    # py-horned-owl's order changes from one run to the next.
    for triple in sorted(dict.fromkeys(plain), key=lambda triple: triple[0]):
        triples.add(*triple)
    return triples


def _converted(text: str, syntax: str) -> tuple[list[_Triple], bytes]:
    """The axioms that are one triple each, and the others as RDF/XML."""
    model = import_extra("pyhornedowl.model", "syntaxes", f"reading {_SYNTAX_NAMES[syntax]} syntax")
    import pyhornedowl

    if syntax in _PREFIX_FORMS:
        _check_nesting(text)
        text = _undeclared_standard_prefixes(text, syntax) + text
    if syntax == "omn":
        # Manchester syntax allows `that` for `and`, but the parser does not.
        text = _TOKEN.sub(lambda token: "and" if token[0] == "that" else token[0], text)
    try:
        document: Any = pyhornedowl.open_ontology_from_string(text, syntax)  # type: ignore[arg-type]
        marker = model.Class(model.IRI.parse(_DISJOINT_MARKER))
        # The writer garbles a property chain that has annotations, so all are dropped.
        bare = pyhornedowl.PyIndexedOntology()
        plain = []
        for annotated in document.get_components():
            component = annotated.component
            if triple := _single_triple(component, model):
                plain.append(triple)
            elif isinstance(component, model.DisjointClasses):
                bare.add_component(model.DisjointUnion(marker, component.first))
            else:
                bare.add_component(component)
        return plain, bare.save_to_string("rdf").encode()
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A panic in Rust is no Exception.
        cause = _bad_iri(text, syntax) or _cause(str(error), text)
        raise OntologyError(f"it is not valid {_SYNTAX_NAMES[syntax]} syntax: {cause}") from error


def _single_triple(component: Any, model: Any) -> _Triple | None:
    if isinstance(component, model.AnnotationAssertion):
        subject, annotation = component.subject, component.ann
        value = _annotation_value(annotation.av, model)
        if isinstance(subject, model.IRI) and value is not None:
            return str(subject), str(annotation.ap.first), value
    elif isinstance(component, model.DeclareClass):
        return str(component.first.first), RDF + "type", OWL + "Class"
    elif isinstance(component, model.SubClassOf):
        sub, sup = component.sub, component.sup
        if isinstance(sub, model.Class) and isinstance(sup, model.Class):
            return str(sub.first), RDFS + "subClassOf", str(sup.first)
    return None


def _annotation_value(value: Any, model: Any) -> Node | None:
    if isinstance(value, model.DatatypeLiteral):
        datatype = str(value.datatype_iri)
        return Text(value.literal, "", datatype) if datatype in _VERBATIM_DATATYPES else None
    if isinstance(value, model.SimpleLiteral):
        return Text(value.literal, "", XSD + "string")
    if isinstance(value, model.LanguageLiteral):
        return Text(value.literal, value.lang)
    return str(value) if isinstance(value, model.IRI) else None


def _restore_disjointness(triples: Triples) -> None:
    """Turn the disjoint unions that `_converted` wrote as stand-ins back into disjoint classes."""
    for members in triples.remove(_DISJOINT_MARKER, OWL + "disjointUnionOf"):
        triples.add(f"{members}group", RDF + "type", OWL + "AllDisjointClasses")
        triples.add(f"{members}group", OWL + "members", members)


def _undeclared_standard_prefixes(text: str, syntax: str) -> str:
    """Declarations of the prefixes that both syntaxes predefine, where the text lacks them.

    They hold no line break, so that line numbers in errors stay right.
    """
    declared = re.findall(r"Prefix\s*[:(]\s*(\w+):", text)
    return "".join(
        _PREFIX_FORMS[syntax].format(prefix, iri)
        for prefix, iri in _STANDARD_PREFIXES.items()
        if prefix not in declared
    )


def _check_nesting(text: str) -> None:
    """The parser recurses in native code, where too deep a text would end the process."""
    opened = [0]  # the depth just inside each open bracket
    depth = 0
    for match in _TOKEN.finditer(text):
        token = match[0]
        if token == "(":
            depth += 1
            opened.append(depth)
        elif token == ")" and len(opened) > 1:
            depth = opened.pop() - 1
        elif token in _NESTING_WORDS:
            depth += 1
        elif token in ("and", "or", ",") or token.endswith(":"):
            depth = opened[-1]
        # `p some (` counts twice here; the exact limit is applied to the triples.
        if depth > 3 * MAX_EXPRESSION_DEPTH:
            raise LimitError(f"it is nested deeper than the limit of {MAX_EXPRESSION_DEPTH} levels")


def _bad_iri(text: str, syntax: str) -> str | None:
    """A message about the first IRI that holds a space or a quote, if there is one."""
    if syntax == "owx":
        found = re.search(r'IRI="([^"]*(?: |&quot;)[^"]*)"', text)
    else:
        found = re.search(r'<(\w+:[^<>\n]*[ "][^<>\n]*)>', text)
    return invalid_iri(found[1]) if found else None


def _cause(report: str, text: str) -> str:
    """The gist of py-horned-owl's report, which is a dump of a Rust value."""
    if place := re.search(r"line_col: \w+\(\((\d+),", report):
        return f"something unexpected on line {place[1]}"
    if place := re.search(r'Error\("(.*)", Byte\w+\((\d+)', report):
        line = text.encode().count(b"\n", 0, int(place[2])) + 1
        return f"{place[1]} on line {line}"
    return report.removeprefix("Failed to open ontology: ")[:300]
