"""OWL class expressions of any profile, read from triples and written in Manchester syntax."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace

from obx.base.errors import LimitError
from obx.ontology.literals import Text
from obx.ontology.ranges import DataRange
from obx.ontology.read.datatypes import RangeReader
from obx.ontology.read.triples import Node, Triples, is_iri
from obx.ontology.tbox import AUXILIARY
from obx.ontology.terms import OWL, RDF, RDFS, TOP, XSD, Named, Role, local_name
from obx.ontology.values import value_term

MAX_EXPRESSION_DEPTH = 50
MAX_EXPRESSION_SIZE = 100_000

_BOOLEANS = {"intersectionOf": "and", "unionOf": "or"}
_QUANTIFIERS = {"someValuesFrom": "some", "allValuesFrom": "only"}
_CARDINALITIES = {
    "minCardinality": "min",
    "minQualifiedCardinality": "min",
    "maxCardinality": "max",
    "maxQualifiedCardinality": "max",
    "cardinality": "exactly",
    "qualifiedCardinality": "exactly",
}
_RDF_DATATYPES = {RDF + name for name in ("PlainLiteral", "XMLLiteral", "langString", "HTML")}
_DATATYPES = _RDF_DATATYPES | {OWL + "real", OWL + "rational"}

CONSTRUCTORS = tuple(OWL + name for name in (*_BOOLEANS, "complementOf", "oneOf", "onProperty"))


@dataclass(frozen=True)
class Boolean:
    operator: str  # and, or, not
    operands: tuple["Expression", ...]


@dataclass(frozen=True)
class Restriction:
    operator: str  # some, only, min, max, exactly
    role: Role
    filler: "Expression"
    count: int = 1


@dataclass(frozen=True)
class Uninterpreted:
    """A part that obx does not look into, such as a set of individuals or a datatype."""

    kind: str
    text: str
    range: DataRange | None = field(default=None, compare=False, repr=False)
    # The IRI, if it is the set of one individual.
    individual: str | None = field(default=None, compare=False, repr=False)

    def __repr__(self) -> str:
        # Stored digests depend on this very text; see `auxiliary_iri`.
        return f"Opaque(kind={self.kind!r}, text={self.text!r})"


Expression = Named | Boolean | Restriction | Uninterpreted

SELF = Uninterpreted("self restriction", "Self")
_MALFORMED = Uninterpreted("malformed expression", "…")


class ExpressionReader:
    def __init__(self, triples: Triples, datatypes: Iterable[str]) -> None:
        self._triples = triples
        self._datatypes = _DATATYPES.union(datatypes)
        self._ranges = RangeReader(triples)
        self._size = 0

    def is_datatype(self, node: Node) -> bool:
        return node in self._datatypes or (isinstance(node, str) and node.startswith(XSD))

    def role(self, node: Node | None) -> Role | None:
        """A property or the inverse of one; None for anything else."""
        if node is None:
            return None
        inverse = not is_iri(node)
        if inverse:
            node = self._triples.value(node, OWL + "inverseOf")
        return Role(node, inverse) if isinstance(node, str) and is_iri(node) else None

    def expression(self, node: Node) -> Expression:
        self._size = 0
        return self._read(node, 0)

    def definition(self, iri: str) -> Expression:
        """The expression that defines a class in OWL 1, which puts the constructor on its IRI."""
        self._size = 0
        return self._read_constructor(iri, 0)

    def _read(self, node: Node, depth: int) -> Expression:
        self._size += 1
        if depth > MAX_EXPRESSION_DEPTH or self._size > MAX_EXPRESSION_SIZE:
            raise LimitError(
                "a class expression of the ontology contains itself, or is past the limit of "
                f"{MAX_EXPRESSION_DEPTH} levels or {MAX_EXPRESSION_SIZE:,} parts"
            )
        if isinstance(node, Text):
            return _MALFORMED
        if self.is_datatype(node):
            text = local_name(node) if is_iri(node) else "(a range of values)"
            return Uninterpreted("datatype", text, self._ranges.range_of(node))
        if is_iri(node):
            return TOP if node in (RDFS + "Literal", RDFS + "Resource") else Named(node)
        return self._read_constructor(node, depth + 1)

    def _read_constructor(self, node: str, depth: int) -> Expression:
        triples = self._triples
        if role := self.role(triples.value(node, OWL + "onProperty")):
            return self._read_restriction(node, role, depth)
        for name, operator in _BOOLEANS.items():
            if head := triples.value(node, OWL + name):
                return Boolean(operator, tuple(self._read(m, depth) for m in triples.members(head)))
        if operand := triples.value(node, OWL + "complementOf"):
            return Boolean("not", (self._read(operand, depth),))
        if head := triples.value(node, OWL + "oneOf"):
            return self._individuals(triples.members(head))
        return replace(_MALFORMED, range=self._ranges.range_of(node))

    def _read_restriction(self, node: str, role: Role, depth: int) -> Expression:
        def get(name: str) -> Node | None:
            return self._triples.value(node, OWL + name)

        for name, operator in _QUANTIFIERS.items():
            if filler := get(name):
                return Restriction(operator, role, self._read(filler, depth))
        for name, operator in _CARDINALITIES.items():
            count = _cardinality(get(name))
            if count is not None:
                filler = get("onClass") or get("onDataRange") or TOP.iri
                return Restriction(operator, role, self._read(filler, depth), count)
        if individual := get("hasValue"):
            return Restriction("some", role, self._individuals([individual]))
        return Restriction("some", role, SELF) if get("hasSelf") else _MALFORMED

    def _individuals(self, nodes: list[Node]) -> Uninterpreted:
        text = "{" + ", ".join(map(show_node, nodes)) + "}"
        only = str(nodes[0]) if len(nodes) == 1 and is_iri(nodes[0]) else None
        return Uninterpreted("individuals", text, self._ranges.listed(nodes), only)


def with_value_terms(expression: Expression) -> Expression:
    """The expression with the term `R value x` for each link to one individual."""
    match expression:
        case Restriction("some", role, Uninterpreted(individual=str(individual))):
            return value_term(role, individual)
        case Restriction(filler=filler):
            return replace(expression, filler=with_value_terms(filler))
        case Boolean(operator, operands):
            return Boolean(operator, tuple(map(with_value_terms, operands)))
    return expression


def _cardinality(node: Node | None) -> int | None:
    """None unless the node is a literal of digits, and short enough to be worth converting."""
    if isinstance(node, Text) and node.value.strip().isdecimal() and len(node.value) < 99:
        return int(node.value)
    return None


def show_node(node: Node) -> str:
    if isinstance(node, Text):
        return f'"{node.value}"'
    return local_name(node) if is_iri(node) else "something"


def parts(expression: Expression) -> Iterator[Expression]:
    """The expression and all within it, outermost first."""
    queue = [expression]
    for part in queue:
        yield part
        if isinstance(part, Boolean):
            queue += part.operands
        elif isinstance(part, Restriction):
            queue.append(part.filler)


def show_role(role: Role, name: Callable[[str], str]) -> str:
    return f"inverse {name(role.iri)}" if role.inverse else name(role.iri)


def show(expression: Expression, name: Callable[[str], str], ranges: bool = False) -> str:
    """The expression in Manchester syntax. With `ranges`, each data range shows its bounds."""

    def nested(part: Expression) -> str:
        text = show(part, name, ranges)
        return text if isinstance(part, Named | Uninterpreted) else f"({text})"

    match expression:
        case Named(iri):
            return name(iri)
        case Uninterpreted(_, text, values):
            return str(values) if ranges and values else text
        case Boolean("not", (operand,)):
            return f"not {nested(operand)}"
        case Boolean(operator, operands):
            return f" {operator} ".join(map(nested, operands))
        case Restriction(operator, role, filler, count):
            number = "" if operator in ("some", "only") else f" {count}"
            return f"{show_role(role, name)} {operator}{number} {nested(filler)}"


def auxiliary_iri(content: object) -> str:
    """The name of the auxiliary class that stands for some expressions or terms.

    It is a hash of their `repr`, and it is part of stored digests, so no such `repr` may change.
    """
    return AUXILIARY + hashlib.sha256(ascii(content).encode()).hexdigest()[:24]
