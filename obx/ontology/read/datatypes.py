"""Ranges of a data property, from their triples."""

from collections import defaultdict
from fractions import Fraction

from obx.base.caching import cached_property
from obx.ontology.literals import DataValue, Text, in_full, number_in, value_of
from obx.ontology.ranges import DataRange
from obx.ontology.read.triples import Node, Triples
from obx.ontology.terms import OWL, RDF, XSD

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


class RangeReader:
    def __init__(self, triples: Triples) -> None:
        self._triples = triples

    def range_of(self, node: Node | None, level: int = 0) -> DataRange | None:
        """The node's data range. None unless it is an interval of numbers or a list of literals."""
        triples = self._triples
        if not isinstance(node, str) or level > _MOST_LEVELS:
            return None
        name = node.removeprefix(XSD)
        if name in _INTEGERS:
            ends = zip((">=", "<="), _INTEGERS[name], strict=True)
            bounds = tuple((sign, Fraction(end)) for sign, end in ends if end is not None)
            return DataRange("integer", bounds)
        if name in ("decimal", "float", "double"):
            return DataRange(name)
        if head := triples.value(node, OWL + "oneOf"):
            return self.listed(triples.members(head))
        if meaning := triples.value(node, OWL + "equivalentClass"):
            return self.range_of(meaning, level + 1)
        base = self.range_of(triples.value(node, OWL + "onDatatype"), level + 1)
        facets = triples.value(node, OWL + "withRestrictions")
        if not base or not base.kind or not facets:
            return None
        return self._restricted(base, triples.members(facets))

    def listed(self, nodes: list[Node]) -> DataRange | None:
        """The range of just these nodes. None unless there are some, and all are literals."""
        members = tuple(node for node in nodes if isinstance(node, Text))
        if not nodes or len(members) < len(nodes):
            return None
        return DataRange(literals=tuple(map(self._written, members)), members=members)

    def _restricted(self, base: DataRange, facets: list[Node]) -> DataRange | None:
        bounds = list(base.bounds)
        for facet in facets:
            stated = [
                (sign, value)
                for name, sign in _FACETS.items()
                for value in self._triples.values(facet, XSD + name)
            ]
            if not stated:
                return None
            for sign, value in stated:
                number = number_in(value.value) if isinstance(value, Text) else None
                if number is None:
                    return None
                bounds.append((sign, number))
        return DataRange(base.kind, tuple(bounds))

    def _written(self, literal: Text) -> str:
        """A literal is shown by its text alone, unless the ontology has another value with that
        text.
        """
        is_ambiguous = len(self._values_by_text[literal.value]) > 1
        return in_full(literal) if is_ambiguous else literal.value

    @cached_property
    def _values_by_text(self) -> dict[str, set[DataValue]]:
        values = defaultdict(set)
        for predicate in OWL + "hasValue", RDF + "first":
            for _, node in self._triples.pairs(predicate):
                if isinstance(node, Text):
                    values[node.value].add(value_of(node))
        return values
