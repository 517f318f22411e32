"""Triples by other engines than obx: SQLite with plain string formatting, and morph-kgc."""

import os
import re
import sqlite3
import subprocess
from contextlib import closing
from urllib.parse import quote

import pytest
import rdflib
from rdflib import RDF, XSD, Literal, URIRef

RR = rdflib.Namespace("http://www.w3.org/ns/r2rml#")


def simple_mappings(path):
    """The SQL and the three terms of each mapping, in a .obda file with one triple in each."""
    text = path.read_text(encoding="utf-8")
    prefixes = dict(re.findall(r"^(\w*):\s+(http\S+)", text, re.MULTILINE))

    def expanded(term):
        term = re.sub(r"(^|(?<=\^\^))(\w*):", lambda match: prefixes[match[2]], term)
        return str(RDF.type) if term == "a" else term

    for target, sql in re.findall(r"^target\s+(.*?)\s*\.\s*\nsource\s+(.*)", text, re.MULTILINE):
        yield sql, list(map(expanded, target.split(maxsplit=2)))


def _kind(term):
    """Its text, whether it is an IRI, and its datatype."""
    text, _, datatype = term.partition("^^")
    return text.strip('"<>'), text[0] not in '"{', URIRef(datatype) if datatype else None


def by_sqlite(mappings, database):
    def node(term, row):
        text, is_iri, datatype = _kind(term)
        names = re.findall(r"{(\w+)}", text)
        if any(row[name] is None for name in names):
            return None
        is_encoded = is_iri and text[0] != "{"
        values = {
            name: quote(str(row[name]), "ÆØÅæøå") if is_encoded else row[name] for name in names
        }
        if is_iri:
            return URIRef(text.format(**values))
        return Literal(values[names[0]] if names else text, datatype=datatype)

    with closing(sqlite3.connect(f"file:{database}?mode=ro", uri=True)) as connection:
        connection.row_factory = sqlite3.Row
        for sql, terms in mappings:
            for row in connection.execute(f"SELECT DISTINCT * FROM ({sql})"):
                if None not in (triple := tuple(node(term, row) for term in terms)):
                    yield triple


def as_r2rml(mappings):
    graph = rdflib.Graph()

    def with_properties(*pairs):
        node = URIRef(f"urn:node:{len(graph)}")
        for name, value in pairs:
            graph.add((node, RR[name], value))
        return node

    def term_map(term):
        text, is_iri, datatype = _kind(term)
        if "{" not in text:
            return with_properties(("constant", URIRef(text) if is_iri else Literal(text)))
        source = ("column", Literal(text[1:-1])) if text[0] == "{" else ("template", Literal(text))
        typed = [("datatype", datatype)] if datatype else []
        return with_properties(source, ("termType", RR.IRI if is_iri else RR.Literal), *typed)

    for sql, terms in mappings:
        subject, predicate, value = map(term_map, terms)
        table = with_properties(("sqlQuery", Literal(f"SELECT DISTINCT * FROM ({sql})")))
        pair = with_properties(("predicateMap", predicate), ("objectMap", value))
        with_properties(
            ("logicalTable", table), ("subjectMap", subject), ("predicateObjectMap", pair)
        )
    return graph.serialize(format="turtle")


def by_morph_kgc(r2rml, database, folder):
    """morph-kgc needs versions of its own, so it runs in another environment."""
    python = os.environ.get("OBX_MORPH_PYTHON") or pytest.skip(
        "`make test-morph` installs morph-kgc"
    )
    (folder / "morph.ttl").write_text(r2rml, encoding="utf-8")
    (folder / "morph.ini").write_text(
        "[CONFIGURATION]\noutput_file=morph.nt\nnumber_of_processes=1\nna_values=,None,nan\n"
        f"[source]\nmappings=morph.ttl\ndb_url=sqlite:///{database}\n"
    )
    subprocess.run([python, "-m", "morph_kgc", "morph.ini"], cwd=folder, check=True)
    return set(rdflib.Graph().parse(folder / "morph.nt", format="turtle"))


def comparable(node):
    """A number counts by its value, and an IRI with no character that IRIs cannot have."""
    if not isinstance(node, Literal):
        return str(node).replace("|", "%7C").replace(" ", "%20")
    return float(node) if node.datatype in (XSD.integer, XSD.decimal) else f'"{node}"'
