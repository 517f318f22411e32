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

_MOST_CORNERS = 81
_INNER_POINTS = 40


def is_refuted(comparison: Comparison | Total, box: Box) -> bool:
    """Whether interval arithmetic shows that no instance in the box meets the comparison."""
    if isinstance(comparison, Total):
        ranges = [curve.extremes(box[curve.position]) for curve in comparison.curves]
        if comparison.negated:
            return sum(least for least, _ in ranges) >= comparison.bound
        return sum(most for _, most in ranges) < comparison.bound
    parts = [box[position] for position in positions(comparison)]
    if not all(part.present for part in parts):
        # A comparison with a missing value is false, so its negation is true.
        return not comparison.negated
    left, right = _range(comparison.left, box), _range(comparison.right, box)
    if left is None or right is None:
        return False
    least, most = left[0] - right[1], left[1] - right[0]
    differences = [least, most, 0] if least < 0 < most else [least, most]
    outcomes = {RELATIONS[comparison.relation](difference, 0) for difference in differences}
    if comparison.negated:
        return outcomes == {True} and not any(MISSING in part for part in parts)
    return outcomes == {False}


def samples(attributes: Sequence[Attribute], box: Box, rest: Instance) -> Iterator[Instance]:
    """Corners of the box, and then points inside it; other attributes are as in `rest`."""
    rng = random.Random(0)

    def ends(position: int) -> list[int]:
        attribute, values = attributes[position], box[position]
        last = (values.present or values).last
        keys = dict.fromkeys([rest[position], values.first, last])
        return [key for key in keys if not _is_extreme(attribute, key)]

    def inner(position: int) -> int:
        attribute = attributes[position]
        keys = [key for key in ends(position) if key != MISSING]
        if not keys:
            return rest[position]
        if attribute.kind != "real":
            return box[position].nearest(rng.randint(min(keys), max(keys)))
        low, high = attribute.number(min(keys)), attribute.number(max(keys))
        number = low + (high - low) * rng.randint(1, 99) / 100
        return box[position].nearest(attribute.at_least(number).first)

    corners = islice(product(*map(ends, box)), _MOST_CORNERS)
    inner_points = (map(inner, box) for _ in range(_INNER_POINTS))
    for keys in chain(corners, inner_points):
        chosen = dict(zip(box, keys, strict=True))
        yield tuple(chosen.get(position, key) for position, key in enumerate(rest))


def _is_extreme(attribute: Attribute, key: int) -> bool:
    return key != MISSING and attribute.is_open_at(key)


def _range(expression: Expression, box: Box) -> tuple[Fraction, Fraction] | None:
    """The least and the greatest value of an expression in a box; None if a divisor may be zero."""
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
