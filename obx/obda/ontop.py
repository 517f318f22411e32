"""Triple maps from Ontop's `.obda` format.

>>> (own,), prefixes = read_ontop('''
... [PrefixDeclaration]
... : http://example.org/
... [MappingDeclaration] @collection [[
... mappingId wells
... target :well/{id} a :Well .
... source SELECT id FROM wells
... ]]''', "wells.obda")
>>> str(own), str(own.subject), own.object.constant
('wells of wells.obda', 'http://example.org/well/{id}', 'http://example.org/Well')
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from obx.base.errors import Place, Problem, SpecError
from obx.base.parsing import grammar, parse, rule_of
from obx.obda.expressions import Expression
from obx.obda.triple_maps import TYPE, MappingFile, TermMap, TermType, TripleMap, template_parts
from obx.ontology.literals import Text
from obx.ontology.terms import OWL, RDF, RDFS, XSD, local_name

_SECTION = re.compile(r"\[(\w+)Declaration\]", re.IGNORECASE)
_FIELD = re.compile(r"(mappingId|target|source)(?:\s+|$)(.*)", re.IGNORECASE)
_PREFIX = re.compile(r"([\w.-]*):\s+<?([^\s<>]+)>?")
_KNOWN_PREFIXES = {"owl": OWL, "rdf": RDF, "rdfs": RDFS, "xsd": XSD}
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


def is_ontop(content: bytes) -> bool:
    return bool(re.search(rb"^\W*\[MappingDeclaration\]", content, re.MULTILINE | re.IGNORECASE))


@dataclass
class _Entry:
    """The fields of one mapping, and the line on which each starts."""

    texts: dict[str, str] = field(default_factory=dict)
    lines: dict[str, int] = field(default_factory=dict)


def read_ontop(text: str, file: str) -> MappingFile:
    prefixes, entries, problems = dict(_KNOWN_PREFIXES), [_Entry()], []
    section = current = ""
    for number, line in enumerate(map(str.strip, text.splitlines()), start=1):
        if heading := _SECTION.match(line):
            section = heading[1].lower()
        elif not line or line.startswith((";", "#")) or line == "]]":
            continue
        elif section == "prefix" and (prefix := _PREFIX.fullmatch(line)):
            prefixes[prefix[1]] = prefix[2]
        elif section == "mapping" and (start := _FIELD.match(line)):
            current = start[1].lower()
            if current in entries[-1].texts:
                entries.append(_Entry())
            entries[-1].texts[current], entries[-1].lines[current] = start[2], number
        elif section == "mapping" and current:
            entries[-1].texts[current] += f"\n{line}"
        elif section in ("prefix", "mapping"):
            expected = "“prefix: IRI”" if section == "prefix" else "mappingId, target or source"
            problems.append(Problem(f"expected {expected}", Place(file, number, 1)))

    maps: list[TripleMap] = []
    for entry in entries if entries[0].texts else ():
        place = Place(file, min(entry.lines.values()), 1)
        try:
            maps += _triple_maps(entry, prefixes, file)
        except SpecError as error:
            problems += (Problem(own.message, own.place or place) for own in error.problems)
    if problems:
        raise SpecError(*problems)
    return MappingFile(tuple(maps), prefixes)


def _triple_maps(entry: _Entry, prefixes: Mapping[str, str], file: str) -> Iterator[TripleMap]:
    name, target, sql = map(entry.texts.get, ("mappingid", "target", "source"))
    if not (name and target and sql):
        raise SpecError("a mapping has a mappingId, a target and a source")
    parser = grammar("obda/ontop.lark", "target")
    tree: Any = parse(parser, "target", target, file, SpecError, entry.lines["target"])
    triples = [
        [_term_map(own, prefixes) for own in (subject, predicate, value)]
        for node in tree.iter_subtrees_topdown()
        if node.data == "triples"
        for subject, *pairs in [node.children]
        for predicate, *values in (pair.children for pair in pairs)
        for value in values
    ]
    for subject, predicate, value in triples:
        if subject.type == "literal" or predicate.type != "iri":
            raise SpecError("a subject or a predicate is an IRI; write a column as <{column}>")
        telling = local_name(str(value if predicate == TYPE else predicate))
        own_name = name if len(triples) == 1 else f"{name} ({telling})"
        yield TripleMap(file, own_name, sql.removesuffix("]]"), subject, predicate, value)


def _term_map(node: Any, prefixes: Mapping[str, str]) -> TermMap:
    match rule_of(node):
        case "A":
            return TYPE
        case "BOOLEAN":
            return TermMap.of_constant(Text(node.lower(), datatype=XSD + "boolean"))
        case "NUMBER":
            kind = "double" if "e" in node.lower() else "decimal" if "." in node else "integer"
            return TermMap.of_constant(Text(str(node), datatype=XSD + kind))
        case "BLANK_NODE":
            return _with_parts("blank", node.removeprefix("_:"))
        case "IRI" | "PREFIXED_NAME":
            return _with_parts("iri", _expanded(node, prefixes))
    written, language, datatype = node.children
    is_template = rule_of(written) == "TEXT"
    text = written[1:-1] if is_template else written
    text = re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[0]), text)
    datatype = _expanded(datatype, prefixes) if datatype else ""
    return TermMap("literal", _parts(text), is_template, datatype, (language or "@")[1:])


def _with_parts(term_type: TermType, text: str) -> TermMap:
    """A column that stands alone holds the whole IRI."""
    parts = _parts(text)
    return TermMap(term_type, parts, is_template=len(parts) > 1)


def _parts(text: str) -> tuple[str | Expression, ...]:
    """A column may be written after its table."""
    return template_parts(re.sub(r'(?<!\\)\{(?:(?:\w+|"[^"{}]+")\.)+', "{", text))


def _expanded(name: str, prefixes: Mapping[str, str]) -> str:
    if name.startswith("<"):
        return name[1:-1]
    prefix, _, rest = name.partition(":")
    if prefix not in prefixes:
        raise SpecError(f"the prefix {prefix}: is not declared")
    return prefixes[prefix] + rest
