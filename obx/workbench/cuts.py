"""The numbers in a specification's comparisons, and which of them mark the same boundary."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal

from lark import Token, Tree

from obx.base.errors import QueryError
from obx.base.parsing import rule_of
from obx.space.attributes import Attribute
from obx.space.conditions import Node, name_of, relation_of
from obx.space.formulas import MIRRORED
from obx.space.space import Space
from obx.workbench.conditions import read_number
from obx.workbench.document import Line, span_of, tokens_of
from obx.workbench.words import comparisons_of, operand_words

# A draft rounds the two sides of a real cut apart, by less than this share of it, or of 1.
_CLOSE = Decimal("1e-4")


@dataclass(frozen=True)
class CutId:
    """It names a cut whatever becomes of other lines: the `index`th one in this statement."""

    statement: str
    index: int


@dataclass(frozen=True)
class Cut:
    """The number `node` in `subject relation number`, or in `subject relation number × scale`."""

    id: CutId
    line: Line
    node: Node
    subject: str
    relation: str
    scale: str
    # The subject, if it is one attribute and there is no scale.
    attribute: Attribute | None

    @property
    def number(self) -> Decimal:
        return Decimal("".join(tokens_of(self.node)))

    @property
    def is_whole(self) -> bool:
        return self.attribute is not None and self.attribute.kind == "integer"

    @property
    def spellings(self) -> set[Decimal]:
        """The numbers by which words may name it: `age <= 49` is also "under 50"."""
        if not self.is_whole or self.relation in ("=", "!="):
            return {self.number}
        return {self.number, self.number + (1 if self._is_above_number else -1)}

    def is_same_boundary(self, other: "Cut") -> bool:
        """Such are `age < 45`, `age >= 45` and `age <= 44`."""
        if (self.subject, self.scale) != (other.subject, other.scale):
            return False
        if not {self.relation, other.relation}.isdisjoint({"=", "!="}):
            return self.id == other.id
        if self.number == other.number:
            return self._is_above_number == other._is_above_number
        if self.is_whole:
            are_whole = all(own.number == own.number.to_integral() for own in (self, other))
            mine, theirs = (own.number + own._is_above_number for own in (self, other))
            return are_whole and mine == theirs
        are_opposite = self.relation[0] != other.relation[0]
        tolerance = _CLOSE * max(abs(self.number), Decimal(1))
        return are_opposite and abs(self.number - other.number) <= tolerance

    @property
    def _is_above_number(self) -> bool:
        return self.relation in (">", "<=")


def cuts_in(space: Space, lines: Sequence[Line]) -> Iterator[Cut]:
    """Of mappings and `define` lines."""
    for line in lines:
        chains = (own for own in line.tree.iter_subtrees_topdown() if rule_of(own) == "comparison")
        sides = (side for chain in chains for side in _numbered_sides(chain))
        for index, (subject, relation, node, scale) in enumerate(sides):
            name = name_of(subject) if isinstance(subject, Token) and not scale else ""
            attribute = space.attributes[space.positions[name]] if name in space.positions else None
            if attribute is None or attribute.is_numeric or relation not in ("=", "!="):
                own = CutId(line.statement.written, index)
                yield Cut(own, line, node, operand_words(subject), relation, scale, attribute)


def _numbered_sides(chain: Tree[Token]) -> Iterator[tuple[Node, str, Node, str]]:
    """The subject, relation, number and scale of each link that has a number to move."""
    for left, sign, right in comparisons_of(chain):
        relation = relation_of(sign)
        readings = [
            (subject, own_relation, *number)
            for subject, own_relation, side in (
                (left, relation, right),
                (right, MIRRORED[relation], left),
            )
            if (number := _number_and_scale(side))
        ]
        # A number that stands alone is the cut, rather than a factor on the other side.
        yield from sorted(readings, key=lambda reading: bool(reading[-1]))[:1]


def _number_and_scale(side: Node) -> tuple[Node, str] | None:
    if _is_number(side):
        return side, ""
    if isinstance(side, Tree) and len(side.children) == 3 and side.children[1] == "*":
        first, _, second = side.children
        for number, scale in (first, second), (second, first):
            if _is_number(number):
                words = operand_words(scale)
                return number, f"({words})" if rule_of(scale) == "arithmetic" else words
    return None


def _is_number(node: Node) -> bool:
    if isinstance(node, Tree):
        return rule_of(node) == "opposite" and rule_of(node.children[1]) == "NUMBER"
    return rule_of(node) == "NUMBER"


def moved(cuts: Sequence[Cut], lead: CutId, ids: Sequence[CutId], typed: str) -> dict[Cut, Decimal]:
    """The new number of each chosen cut. The `lead` gets the typed one, and the others keep their
    distance from it."""
    by_id = {cut.id: cut for cut in cuts}
    if not by_id.keys() >= {lead, *ids}:
        raise QueryError("This cut has been changed in the meantime. Open its term again.")
    if not ids:
        raise QueryError("Choose at least one term whose cut is to move.")
    number = read_number(typed)
    if by_id[lead].is_whole and number != number.to_integral():
        raise QueryError(f"{by_id[lead].subject} is a whole number, so give a whole number.")
    shift = number - by_id[lead].number
    return {cut: (cut.number + shift).normalize() for cut in cuts if cut.id in ids}


def with_numbers(line: Line, numbers: dict[Cut, Decimal]) -> str:
    """A statement's text, with its cuts at these numbers."""
    text = line.statement.text
    spans = {span_of(cut.node): number for cut, number in numbers.items() if cut.line is line}
    for (start, end), number in sorted(spans.items(), reverse=True):
        text = f"{text[:start]}{number:f}{text[end:]}"
    return text
