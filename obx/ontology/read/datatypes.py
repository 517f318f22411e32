"""Ranges of a data property, from their triples."""

from fractions import Fraction

from obx.ontology.ranges import DataRange, number_in
from obx.ontology.read.triples import Node, Text, Triples
from obx.ontology.terms import OWL, XSD

_FACETS = {"minInclusive": ">=", "minExclusive": ">", "maxInclusive": "<=", "maxExclusive": "<"}
_INTEGERS = {
    "integer": (None, None),
    "nonNegativeInteger": (0, None),
    "positiveInteger": (1, None),
    "nonPositiveInteger": (None, 0),
    "negativeInteger": (None, -1),
    **{
        name: (-(2**bits), 2**bits - 1)
        for name, bits in {"byte": 7, "short": 15, "int": 31, "long": 63}.items()
    },
}
_MOST_LEVELS = 10


def range_of(triples: Triples, node: Node | None, level: int = 0) -> DataRange | None:
    """None for what is no interval of numbers, and no list of literals."""
    if not isinstance(node, str) or level > _MOST_LEVELS:
        return None
    if (name := node.removeprefix(XSD)) in _INTEGERS:
        ends = zip((">=", "<="), _INTEGERS[name], strict=True)
        return DataRange("integer", tuple((s, Fraction(n)) for s, n in ends if n is not None))
    if name in ("decimal", "float", "double"):
        return DataRange(name)
    if head := triples.value(node, OWL + "oneOf"):
        return listed(triples.members(head))
    if meaning := triples.value(node, OWL + "equivalentClass"):
        return range_of(triples, meaning, level + 1)
    base = range_of(triples, triples.value(node, OWL + "onDatatype"), level + 1)
    if not base or not base.kind or not (head := triples.value(node, OWL + "withRestrictions")):
        return None
    bounds = list(base.bounds)
    for facet in triples.members(head):
        stated = [(s, v) for name, s in _FACETS.items() for v in triples.values(facet, XSD + name)]
        for sign, value in stated or [("", "")]:
            if not isinstance(value, Text) or (number := number_in(value.value)) is None:
                return None
            bounds.append((sign, number))
    return DataRange(base.kind, tuple(bounds))


def listed(nodes: list[Node]) -> DataRange | None:
    literals = tuple(node.value for node in nodes if isinstance(node, Text))
    return DataRange(literals=literals) if nodes and len(literals) == len(nodes) else None
