"""What R2RML and `.obda` have in common: term maps, and triples of them over a query.

>>> well = TermMap("iri", template_parts("http://example.org/well/{name}"), is_template=True)
>>> well.generate({Column(None, "name"): "7/11 Å"})
'http://example.org/well/7%2F11%20Å'
"""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import date, datetime, time
from typing import Literal, NamedTuple
from urllib.parse import quote

from obx.base.errors import SpecError
from obx.obda.errors import UntranslatableError
from obx.obda.expressions import (
    Cells,
    Column,
    Expression,
    SqlValue,
    evaluate,
    lexical_form,
    substituted,
)
from obx.ontology.literals import Text
from obx.ontology.read.triples import IN_NO_IRI, Node
from obx.ontology.terms import RDF, XSD
from obx.ontology.values import literal_of

TermType = Literal["iri", "blank", "literal"]
# The fixed texts of a template, with None for each place that a value takes.
Shape = tuple[str | None, ...]

_TEMPLATE_PIECE = re.compile(r"\{((?:\\.|[^{}\\])+)\}|((?:\\.|[^{}\\])+)", re.DOTALL)
_RESERVED = re.compile(
    r"[^A-Za-z0-9._~\u00a0-\ud7ff\uf900-\ufdcf\ufdf0-\uffef\U00010000-\U000efffd-]"
)
_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:")
_OF_TIMES = {datetime: "dateTime", date: "date", time: "time"}


@dataclass(frozen=True)
class TermMap:
    """Its `parts` are texts and values, which are joined. Only a template encodes its values for an
    IRI, and only a value that is no template keeps its own datatype."""

    type: TermType
    parts: tuple[str | Expression, ...]
    is_template: bool = False
    datatype: str = ""
    language: str = ""

    @staticmethod
    def of_constant(node: Node) -> "TermMap":
        if isinstance(node, Text):
            return TermMap("literal", (node.value,), True, node.datatype, node.language)
        return TermMap("iri", (node,))

    @property
    def expressions(self) -> tuple[Expression, ...]:
        return tuple(part for part in self.parts if not isinstance(part, str))

    @property
    def shape(self) -> Shape:
        """Term maps of different shapes are taken to name different things."""
        texts = tuple(part if isinstance(part, str) else None for part in self.parts)
        return self.type, *texts

    @property
    def constant(self) -> Node | None:
        return None if self.expressions else self.generate({})

    def __str__(self) -> str:
        names = (part.name if isinstance(part, Column) else "…" for part in self.expressions)
        return "".join(own if isinstance(own, str) else f"{{{next(names)}}}" for own in self.parts)

    def among(self, names: Iterable[str]) -> set[str]:
        """The IRIs and blank nodes that it may give."""
        value = "[^/#?]*" if self.type == "iri" and self.is_template else ".*"
        pieces = (re.escape(part) if isinstance(part, str) else value for part in self.parts)
        pattern = re.compile("_:" * (self.type == "blank") + "".join(pieces), re.DOTALL)
        return set(filter(pattern.fullmatch, names))

    def with_columns(self, replacement: Callable[[Column], Expression]) -> "TermMap":
        parts = (
            own if isinstance(own, str) else substituted(own, replacement) for own in self.parts
        )
        return replace(self, parts=tuple(parts))

    def generate(self, cells: Cells) -> Node | None:
        """None if one of its values is NULL."""
        values = [own if isinstance(own, str) else evaluate(own, cells) for own in self.parts]
        if None in values:
            return None
        is_encoded = self.type == "iri" and self.is_template
        text = "".join(
            iri_safe(lexical_form(value))
            if is_encoded and not isinstance(part, str)
            else lexical_form(value)
            for part, value in zip(self.parts, values, strict=True)
        )
        # A plain copy, as a column's text refers to its database.
        text = str.__str__(text)
        if self.type == "literal":
            is_natural = not (self.is_template or self.datatype or self.language)
            return (
                _natural(values[0], text)
                if is_natural
                else Text(text, self.language, self.datatype)
            )
        if self.type == "blank":
            return f"_:{text}"
        if not _SCHEME.match(text):
            raise UntranslatableError(f"it gives <{text}>, which is no absolute IRI")
        return IN_NO_IRI.sub(lambda match: quote(match[0]), text)


TYPE = TermMap.of_constant(RDF + "type")


@dataclass(frozen=True)
class TripleMap:
    """`name` tells it from the others of its `file`. Its columns are results of its `sql`."""

    file: str
    name: str
    sql: str
    subject: TermMap
    predicate: TermMap
    object: TermMap

    def __str__(self) -> str:
        return f"{self.name} of {self.file}"


class MappingFile(NamedTuple):
    triple_maps: tuple[TripleMap, ...]
    prefixes: Mapping[str, str]


def iri_safe(text: str) -> str:
    return _RESERVED.sub(lambda match: quote(match[0], safe=""), text)


def template_parts(template: str) -> tuple[str | Expression, ...]:
    pieces = list(_TEMPLATE_PIECE.finditer(template))
    if sum(len(piece[0]) for piece in pieces) < len(template):
        raise SpecError(f"the braces of the template {template} do not match")
    return tuple(
        result_column(_unescaped(piece[1])) if piece[1] else _unescaped(piece[2])
        for piece in pieces
    )


def result_column(written: str) -> Column:
    """A column of a query's result, by its name with or without SQL's quotes."""
    quoted = re.fullmatch(r'"(.+)"|`(.+)`|\[(.+)\]', written.strip(), re.DOTALL)
    name = quoted[quoted.lastindex or 0].replace('""', '"') if quoted else written.strip()
    return Column(None, name)


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text)


def _natural(value: SqlValue, text: str) -> Text:
    assert value is not None
    if isinstance(value, date | time):
        kind = next(name for own, name in _OF_TIMES.items() if isinstance(value, own))
        return Text(text, datatype=XSD + kind)
    return Text(text) if isinstance(value, str) else literal_of(value)
