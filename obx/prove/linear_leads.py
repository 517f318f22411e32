"""The greatest lead of a linear model over a box, in exact fractions."""

import copy
from collections.abc import Iterable
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple
from weakref import WeakKeyDictionary

from obx.models.forms import Linear
from obx.prove.goals import Inequality
from obx.space.attributes import Instance
from obx.space.formulas import Formula, Within
from obx.space.space import Box
from obx.space.valuesets import ValueSet

# Beside a few sets of values for each attribute, so many more are remembered.
_REMEMBERED = 4096


class Contribution(NamedTuple):
    """The most that one attribute adds to a lead over some of its values, and at which key."""

    most: Fraction
    key: int


class Lead:
    """By how much the score `above` exceeds the one `below`, `POSSIBLY` or `SURELY`."""

    def __init__(self, linear: Linear, above: int, below: int, sign: int) -> None:
        self._pieces, self._attributes, self._sign = linear.pieces, linear.space.attributes, sign
        self._above, self._below = above, below
        self.base = linear.base[above] - linear.base[below] + sign * linear.base_error
        self._remembered = lru_cache(3 * len(linear.pieces) + _REMEMBERED)(self._contribution)

    def beyond(self, bound: Fraction | int) -> "Lead":
        """The same, less a bound. The two share what they remember."""
        lead = copy.copy(self)
        lead.base -= bound
        return lead

    def contribution(self, position: int, values: ValueSet) -> Contribution:
        return self._remembered(position, values.edges)

    def part(self, position: int, key: int) -> Fraction:
        """What one value of an attribute adds."""
        return self._remembered(position, (key, key + 1)).most

    def at(self, instance: Instance) -> Fraction:
        return self._total(self.part(p, instance[p]) for p in self._pieces)

    def greatest(self, box: Box) -> Fraction:
        return self._total(self._remembered(p, box[p].edges).most for p in self._pieces)

    def loss(self, box: Box, formula: Formula) -> Fraction:
        """The greatest lead over the box falls by this or more where the formula must hold."""
        if not isinstance(formula, Within) or formula.position not in self._pieces:
            return Fraction(0)
        position = formula.position
        before = self.contribution(position, box[position])
        after = self.contribution(position, box[position] & formula.values)
        return before.most - after.most

    def _total(self, parts: Iterable[Fraction]) -> Fraction:
        # The parts have few different denominators, and whole numbers add far more quickly.
        numerators: dict[int, int] = {}
        for part in parts:
            numerator, denominator = part.as_integer_ratio()
            numerators[denominator] = numerators.get(denominator, 0) + numerator
        return sum(map(Fraction, numerators.values(), numerators), self.base)

    def _contribution(self, position: int, edges: tuple[int, ...]) -> Contribution:
        attribute, values = self._attributes[position], ValueSet(edges)
        candidates = []
        for piece in self._pieces[position]:
            inside = piece.values & values
            if not inside:
                continue
            slope, error, offset = piece.lead(self._above, self._below, self._sign)
            if not piece.is_sloped:
                candidates.append(Contribution(offset, inside.nearest(0)))
                continue
            # The error term bends the line at zero.
            for key in (inside.first, inside.last, inside.nearest(0)):
                x = attribute.number(key)
                candidates.append(Contribution(slope * x + error * abs(x) + offset, key))
        return max(candidates, key=lambda candidate: candidate.most)


# All the provers of one model share its leads, which never depend on the questions asked.
_leads: WeakKeyDictionary[Linear, dict[tuple[int, int, int], Lead]] = WeakKeyDictionary()


def lead_of(linear: Linear, inequality: Inequality, sign: int) -> Lead:
    known = _leads.setdefault(linear, {})
    key = inequality.above, inequality.below, sign
    if key not in known:
        known[key] = Lead(linear, *key)
    return known[key].beyond(inequality.bound) if inequality.bound else known[key]
