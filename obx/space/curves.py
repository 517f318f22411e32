"""Piecewise linear functions of one attribute.

>>> age = Attribute.integer("age", 18, 100)
>>> distance = Curve.distance(0, age, 40, Fraction(2))
>>> distance.at(30), distance.extremes(ValueSet.between(35, 60))
(Fraction(20, 1), (Fraction(0, 1), Fraction(40, 1)))
"""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import cast

from obx.space.attributes import LARGEST, Attribute
from obx.space.valuesets import MISSING, ValueSet

# A set of values, and the slope and the offset on it. Only present numbers can have a slope.
Line = tuple[ValueSet, Fraction, Fraction]

_ZERO, _ONE = Fraction(0), Fraction(1)


@dataclass(frozen=True, eq=False)
class Curve:
    """A function of the attribute at `position`. The sets of its `lines` partition the domain."""

    position: int
    attribute: Attribute
    lines: tuple[Line, ...]

    @staticmethod
    def distance(position: int, attribute: Attribute, key: int, rate: Fraction) -> "Curve":
        """The cost of changing the attribute from the value with this key.

        A number costs `rate` for each unit that it moves, and one that is no amount starts from the
        amount nearest to 0. An ordered category costs `rate` for each step. Any other change costs
        `rate` once.
        """
        regular, unchanged = attribute.regular, ValueSet.of(key)
        lines: list[Line] = [(unchanged, _ZERO, _ZERO)]
        at_flat_rate = attribute.domain - unchanged
        if attribute.is_numeric:
            origin = key if key in regular else regular.nearest(0)
            offset = rate * attribute.number(origin)
            below = regular & ValueSet.between(-MISSING, origin - 1)
            above = regular - below - unchanged
            lines += [(below, -rate, offset), (above, rate, -offset)]
            at_flat_rate -= regular
        elif attribute.is_ordered and key in regular:
            order = list(regular.keys())
            steps = {other: abs(at - order.index(key)) for at, other in enumerate(order)}
            lines += [(ValueSet.of(k), _ZERO, rate * steps[k]) for k in order if k != key]
            at_flat_rate -= regular
        lines.append((at_flat_rate, _ZERO, rate))
        return Curve(position, attribute, tuple(line for line in lines if line[0]))

    @staticmethod
    def change(position: int, attribute: Attribute, key: int, cost: Fraction = _ONE) -> "Curve":
        """It is 0 at the value with this key, and the `cost` at any other."""
        unchanged = ValueSet.of(key)
        lines = (unchanged, _ZERO, _ZERO), (attribute.domain - unchanged, _ZERO, cost)
        return Curve(position, attribute, tuple(line for line in lines if line[0]))

    def __neg__(self) -> "Curve":
        lines = tuple((values, -slope, -offset) for values, slope, offset in self.lines)
        return Curve(self.position, self.attribute, lines)

    def at(self, key: int) -> Fraction:
        _, slope, offset = next(line for line in self.lines if key in line[0])
        return slope * self.attribute.number(key) + offset if slope else offset

    def floats_at(self, keys: Iterable[int]) -> list[float]:
        """The same for many keys, quickly and roughly."""
        lines = [(values, float(slope), _capped(offset)) for values, slope, offset in self.lines]

        def height(key: int) -> float:
            _, slope, offset = next(line for line in lines if key in line[0])
            return slope * cast(float, self.attribute.value(key)) + offset if slope else offset

        return list(map(height, keys))

    def extremes(self, values: ValueSet) -> tuple[Fraction, Fraction]:
        """The curve's minimum and maximum over these values."""
        return -(-self).peak(values)[0], self.peak(values)[0]

    def peak(self, values: ValueSet) -> tuple[Fraction, int]:
        """The curve's maximum over these values, and a key at which it is reached."""
        candidates = []
        for line_values, slope, offset in self.lines:
            if shared := line_values & values:
                key = shared.last if slope.numerator > 0 else shared.first
                height = slope * self.attribute.number(key) + offset if slope else offset
                candidates.append((height, key))
        return max(candidates)

    def up_to(self, most: Fraction) -> ValueSet:
        """The values at which the curve is `most` or less."""
        attribute = self.attribute
        found = ValueSet()
        for values, slope, offset in self.lines:
            if slope:
                side = attribute.at_most if slope > 0 else attribute.at_least
                found |= values & side((most - offset) / slope)
            elif offset <= most:
                found |= values
        return found


def _capped(number: Fraction) -> float:
    return float(max(Fraction(-LARGEST), min(number, Fraction(LARGEST))))
