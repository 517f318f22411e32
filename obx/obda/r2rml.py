"""Triple maps from the triples of an R2RML document (https://www.w3.org/TR/r2rml/).

Graph maps are not read, since obx has one graph. Inverse expressions are only a hint for speed.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from obx.base.errors import SpecError
from obx.obda.expressions import Column
from obx.obda.triple_maps import TYPE, TermMap, TermType, TripleMap, result_column, template_parts
from obx.ontology.literals import Text
from obx.ontology.read.triples import Node, Triples, is_iri
from obx.ontology.terms import RDF, local_name

RR = "http://www.w3.org/ns/r2rml#"

_TYPES: dict[Node, TermType] = {
    RR + "IRI": "iri",
    RR + "BlankNode": "blank",
    RR + "Literal": "literal",
}
_ALLOWED = {"subject": ("iri", "blank"), "predicate": ("iri",), "object": tuple(_TYPES.values())}


def r2rml_triple_maps(triples: Triples, file: str) -> list[TripleMap]:
    if any(predicate.endswith("logicalSource") for predicate in triples.predicates):
        raise SpecError(f"{file} is in RML, and obx reads R2RML; write rr:logicalTable")
    marks = "logicalTable", "subjectMap", "subject", "predicateObjectMap"
    nodes = {node for mark in marks for node in triples.by_subject(RR + mark)}
    nodes.update(node for node, kind in triples.pairs(RDF + "type") if kind == RR + "TriplesMap")
    if not nodes:
        raise SpecError(f"{file} holds no R2RML mappings")
    reader, problems = _Reader(triples, file), []
    maps: list[TripleMap] = []
    for node in nodes:
        try:
            maps += reader.triple_maps(node)
        except SpecError as error:
            problems.append(f"{file}, {reader.name(node)}: {error}")
    if problems:
        raise SpecError(*sorted(problems))
    # The triples come in no fixed order, and digests depend on the order of mappings.
    return sorted(maps, key=repr)


@dataclass(frozen=True)
class _Reader:
    triples: Triples
    file: str

    def name(self, node: Node) -> str:
        return local_name(str(node)) if is_iri(node) else "a nameless triples map"

    def triple_maps(self, node: Node) -> Iterator[TripleMap]:
        sql, subject = self._sql(node), self._subject(node)

        def named(query: str, *terms: TermMap) -> TripleMap:
            _, predicate, value = terms
            telling = value if predicate == TYPE else predicate
            name = f"{self.name(node)} ({local_name(str(telling))})"
            return TripleMap(self.file, name, query, *terms)

        for subject_map in self._all(node, "subjectMap"):
            for own in self._all(subject_map, "class"):
                if not is_iri(own):
                    raise SpecError("an rr:class is an IRI")
                yield named(sql, subject, TYPE, TermMap.of_constant(own))
        for pair in self._all(node, "predicateObjectMap"):
            predicates, objects = (
                self._term_maps(pair, "predicate"),
                self._term_maps(pair, "object"),
            )
            references = list(filter(self._is_reference, self._all(pair, "objectMap")))
            if not predicates or not (objects or references):
                raise SpecError("a predicate-object map needs a predicate and an object")
            for predicate, value in product(predicates, objects):
                yield named(sql, subject, predicate, value)
            for predicate, reference in product(predicates, references):
                query, terms = self._joint(sql, subject, predicate, reference)
                yield named(query, *terms)

    def _joint(
        self, sql: str, subject: TermMap, predicate: TermMap, reference: Node
    ) -> tuple[str, list[TermMap]]:
        """The joint query of a referencing object map, and the three term maps over it."""
        parent = self._one(reference, "parentTriplesMap")
        parent_sql, value = self._sql(parent), self._subject(parent)
        joins = [
            " = ".join(self._joined_column(join, side) for side in ("child", "parent"))
            for join in self._all(reference, "joinCondition")
        ]
        if not joins:
            if parent_sql != sql:
                raise SpecError("a parent with another logical table needs an rr:joinCondition")
            return sql, [subject, predicate, value]

        results: dict[str, str] = {}

        def over(side: str, term_map: TermMap) -> TermMap:
            def renamed(column: Column) -> Column:
                source = f"{side}.{_quoted(column.name)}"
                return Column(None, results.setdefault(source, f"c{len(results)}"))

            return term_map.with_columns(renamed)

        terms = [over("child", subject), over("child", predicate), over("parent", value)]
        listed = ", ".join(f"{source} AS {name}" for source, name in results.items()) or "1"
        # A query may end in a comment.
        tables = f"({sql}\n) AS child, ({parent_sql}\n) AS parent"
        return f"SELECT {listed} FROM {tables} WHERE {' AND '.join(sorted(joins))}", terms

    def _joined_column(self, join: Node, side: str) -> str:
        return f"{side}.{_quoted(result_column(self._text(join, side)).name)}"

    def _sql(self, node: Node) -> str:
        table = self._one(node, "logicalTable")
        if len([*self._all(table, "tableName"), *self._all(table, "sqlQuery")]) != 1:
            raise SpecError("a logical table has one rr:tableName or one rr:sqlQuery")
        if self._all(table, "tableName"):
            return f"SELECT * FROM {self._text(table, 'tableName')}"
        return self._text(table, "sqlQuery").strip().removesuffix(";")

    def _subject(self, node: Node) -> TermMap:
        subjects = self._term_maps(node, "subject")
        if len(subjects) != 1:
            raise SpecError(f"a triples map has one subject, and this has {len(subjects)}")
        return subjects[0]

    def _term_maps(self, node: Node, position: str) -> list[TermMap]:
        written = self._all(node, f"{position}Map")
        maps = [self._term_map(own, position) for own in written if not self._is_reference(own)]
        maps += map(_constant, self._all(node, position))
        for own in maps:
            if own.type not in _ALLOWED[position]:
                raise SpecError(f"a {position} cannot be a {own.type} term")
        return maps

    def _term_map(self, node: Node, position: str) -> TermMap:
        kinds = [own for own in ("constant", "column", "template") for _ in self._all(node, own)]
        if len(kinds) != 1:
            raise SpecError(f"a {position} map has one rr:constant, rr:column or rr:template")
        datatype, language = (
            self._text(node, name) if self._all(node, name) else ""
            for name in ("datatype", "language")
        )
        if datatype and language:
            raise SpecError("a literal has a datatype or a language, and not both")
        if kinds == ["constant"]:
            constant = self._one(node, "constant")
            if isinstance(constant, Text) and (datatype or language):
                constant = Text(constant.value, language, datatype)
            return _constant(constant)

        is_template = kinds == ["template"]
        is_literal = position == "object" and (datatype or language or not is_template)
        term_type: TermType | None = "literal" if is_literal else "iri"
        if self._all(node, "termType"):
            term_type = _TYPES.get(self._one(node, "termType"))
        if term_type is None:
            raise SpecError("an rr:termType is rr:IRI, rr:BlankNode or rr:Literal")
        if term_type != "literal" and (datatype or language):
            raise SpecError("only a literal has a datatype or a language")
        text = self._text(node, kinds[0])
        parts = template_parts(text) if is_template else (result_column(text),)
        return TermMap(term_type, parts, is_template, datatype, language)

    def _is_reference(self, node: Node) -> bool:
        return bool(self._all(node, "parentTriplesMap"))

    def _all(self, node: Node, name: str) -> list[Node]:
        return list(dict.fromkeys(self.triples.values(node, RR + name)))

    def _one(self, node: Node, name: str) -> Node:
        values = self._all(node, name)
        if len(values) != 1:
            raise SpecError(f"it needs one rr:{name}, and has {len(values)}")
        return values[0]

    def _text(self, node: Node, name: str) -> str:
        value = self._one(node, name)
        return value.value if isinstance(value, Text) else value


def _constant(node: Node) -> TermMap:
    if isinstance(node, str) and not is_iri(node):
        raise SpecError("a constant is an IRI or a literal; for a term map, write rr:…Map")
    return TermMap.of_constant(node)


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
