"""Functions of one attribute that are straight on each of some sets of its values.

>>> age = Attribute.integer("age", 18, 100)
>>> distance = Curve.distance(0, age, 40, Fraction(2))
>>> distance.at(30), distance.extremes(ValueSet.between(35, 60))
(Fraction(20, 1), (Fraction(0, 1), Fraction(40, 1)))
"""

from dataclasses import dataclass
from fractions import Fraction

from obx.space.attributes import Attribute
from obx.space.valuesets import MISSING, ValueSet

# Some values, and the slope and the offset there. Only present numbers have a slope.
Line = tuple[ValueSet, Fraction, Fraction]

_ZERO = Fraction(0)


@dataclass(frozen=True, eq=False)
class Curve:
    """The `lines` partition the attribute's domain."""

    position: int
    attribute: Attribute
    lines: tuple[Line, ...]

    @staticmethod
    def distance(position: int, attribute: Attribute, key: int, rate: Fraction) -> "Curve":
        """`rate` for each unit away from a number, where a missing one counts as 0; or else for any
        change."""
        own, domain = ValueSet.of(key), attribute.domain
        lines: list[Line] = [(own, _ZERO, _ZERO)]
        if attribute.is_numeric:
            origin = domain.present.nearest(0) if key == MISSING else key
            at = rate * attribute.number(origin)
            below = domain & ValueSet.between(-MISSING, origin - 1)
            lines += [(below, -rate, at), (domain.present - below - own, rate, -at)]
            own |= domain.present
        lines.append((domain - own, _ZERO, rate))
        return Curve(position, attribute, tuple(line for line in lines if line[0]))

    def __neg__(self) -> "Curve":
        lines = tuple((values, -slope, -offset) for values, slope, offset in self.lines)
        return Curve(self.position, self.attribute, lines)

    def at(self, key: int) -> Fraction:
        _, slope, offset = next(line for line in self.lines if key in line[0])
        return slope * self.attribute.number(key) + offset if slope else offset

    def extremes(self, values: ValueSet) -> tuple[Fraction, Fraction]:
        return -(-self).peak(values)[0], self.peak(values)[0]

    def peak(self, values: ValueSet) -> tuple[Fraction, int]:
        """The most that it is among some values, and a key at which it is."""
        parts = ((own & values, slope, offset) for own, slope, offset in self.lines)
        return max(
            (slope * self.attribute.number(key) + offset if slope else offset, key)
            for part, slope, offset in parts
            if part
            for key in [part.last if slope.numerator > 0 else part.first]
        )

    def up_to(self, most: Fraction) -> ValueSet:
        """The values at which it is at most this."""
        attribute, found = self.attribute, ValueSet()
        for values, slope, offset in self.lines:
            if slope:
                side = attribute.at_most if slope > 0 else attribute.at_least
                found |= values & side((most - offset) / slope)
            elif offset <= most:
                found |= values
        return found
