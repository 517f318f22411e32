"""Two quick looks at arithmetic over a box, which settle most cases before z3 is asked."""

import random
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import chain, islice, product

from obx.space.attributes import Attribute, Instance
from obx.space.formulas import (
    OPERATIONS,
    RELATIONS,
    Comparison,
    Expression,
    Total,
    Variable,
    positions,
)
from obx.space.valuesets import MISSING, ValueSet

Box = Mapping[int, ValueSet]

_CORNERS, _INNER_POINTS = 81, 40


def is_refuted(comparison: Comparison | Total, box: Box) -> bool:
    """Whether interval arithmetic shows that no instance in the box meets the comparison."""
    if isinstance(comparison, Total):
        ends = (c.extremes(box[c.position])[not comparison.negated] for c in comparison.curves)
        return (sum(ends) >= comparison.bound) == comparison.negated
    parts = [box[position] for position in positions(comparison)]
    if not all(part.present for part in parts):
        return not comparison.negated
    left, right = _range(comparison.left, box), _range(comparison.right, box)
    if left is None or right is None:
        return False
    least, most = left[0] - right[1], left[1] - right[0]
    differences = [least, most, *([0] if least < 0 < most else [])]
    outcomes = {RELATIONS[comparison.relation](difference, 0) for difference in differences}
    if comparison.negated:
        return outcomes == {True} and not any(MISSING in part for part in parts)
    return outcomes == {False}


def samples(attributes: Sequence[Attribute], box: Box, rest: Instance) -> Iterator[Instance]:
    """Corners of the box, and then points inside it; other attributes are as in `rest`."""
    rng = random.Random(0)

    def ends(position: int) -> list[int]:
        keys = rest[position], box[position].first, (box[position].present or box[position]).last
        return list(dict.fromkeys(k for k in keys if not _is_extreme(attributes[position], k)))

    def inner(position: int) -> int:
        attribute, keys = attributes[position], [key for key in ends(position) if key != MISSING]
        if not keys or attribute.kind != "real":
            return rng.randint(min(keys), max(keys)) if keys else rest[position]
        low, high = attribute.number(min(keys)), attribute.number(max(keys))
        number = low + (high - low) * rng.randint(1, 99) / 100
        return box[position].nearest(attribute.at_least(number).first)

    corners = islice(product(*map(ends, box)), _CORNERS)
    for keys in chain(corners, (map(inner, box) for _ in range(_INNER_POINTS))):
        chosen = dict(zip(box, keys, strict=True))
        yield tuple(chosen.get(position, key) for position, key in enumerate(rest))


def _is_extreme(attribute: Attribute, key: int) -> bool:
    return key != MISSING and attribute.is_open_at(key)


def _range(expression: Expression, box: Box) -> tuple[Fraction, Fraction] | None:
    """The least and the most that it can be; None if a divisor may be zero."""
    if isinstance(expression, Fraction):
        return expression, expression
    if isinstance(expression, Variable):
        attribute, present = expression.attribute, box[expression.position].present
        keys = (present.first, present.last) if attribute.is_numeric else present.keys()
        numbers = list(map(attribute.number, keys))
        return min(numbers), max(numbers)
    total = _range(expression.operands[0], box)
    for sign, operand in zip(expression.operators, expression.operands[1:], strict=True):
        other = _range(operand, box)
        if total is None or other is None or (sign == "/" and other[0] <= 0 <= other[1]):
            return None
        corners = [OPERATIONS[sign](a, b) for a in total for b in other]
        total = min(corners), max(corners)
    return total
