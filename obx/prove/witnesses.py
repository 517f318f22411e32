"""Choosing, among the values that would do, one that reads well."""

import math
from collections.abc import Iterator
from fractions import Fraction

from obx.space.attributes import Attribute
from obx.space.valuesets import MISSING, ValueSet

_MOST_DIGITS = 17
# A number very near zero is also rounded to 0.001, 0.0001 and so on, up to this many places.
_SMALL_DIGITS = 10


def nearest_key(values: ValueSet, key: int) -> int:
    """Like `ValueSet.nearest`, but a missing value is near to zero, not to the largest."""
    return values.nearest(0 if key == MISSING and key not in values else key)


def order_of(number: Fraction) -> int:
    """The exponent of the power of ten at or below a number's size, give or take rounding. It is 0
    for zero."""
    numerator = abs(number.numerator) or 1
    return math.floor(math.log10(numerator) - math.log10(number.denominator))


def roundings(attribute: Attribute, number: Fraction) -> Iterator[int]:
    """The keys of a real number rounded down and up, to more and more digits."""
    magnitude = order_of(number)
    seen = set()
    leading_zeros = range(3, min(-magnitude, _SMALL_DIGITS))
    significant = range(-magnitude, _MOST_DIGITS - magnitude + 2)
    for places in sorted({0, 2, *leading_zeros, *significant}):
        step = Fraction(10) ** -places
        below = number // step * step
        for rounded in sorted((below, below + step), key=lambda r: abs(r - number)):
            values = attribute.at_least(rounded)
            if values and values.first not in seen:
                seen.add(values.first)
                yield values.first


def around(attribute: Attribute, values: ValueSet, key: int, radius: Fraction) -> ValueSet:
    """Keep only the numbers within `radius` of the one that is nearest to `key`. Categories and the
    missing value are always kept."""
    present = values.present
    if not attribute.is_numeric or not present:
        return values
    centre = attribute.number(nearest_key(present, key))
    nearby = attribute.at_least(centre - radius) & attribute.at_most(centre + radius)
    return values - (present - nearby)
