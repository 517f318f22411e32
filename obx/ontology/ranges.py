"""The values of a data property that an ontology speaks of: an interval, or some literals.

>>> adult, senior = (DataRange("integer", ((">=", Fraction(n)),)) for n in (18, 65))
>>> senior.is_within(adult), adult.is_within(senior), str(senior)
(True, False, 'integer[>= 65]')
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import pairwise

from obx.ontology.literals import DataValue, Text, is_understood, value_of
from obx.space.formulas import RELATIONS


@dataclass(frozen=True)
class DataRange:
    """The numbers of a `kind` (integer, decimal, float or double) that meet the `bounds`; or, with
    no kind, the `members`, which are written as the `literals`.

    Its `repr` names an auxiliary class, and so is part of a stored digest.
    """

    kind: str = ""
    bounds: tuple[tuple[str, Fraction], ...] = ()
    literals: tuple[str, ...] = ()
    members: tuple[Text, ...] = field(default=(), repr=False)

    def __str__(self) -> str:
        bounds = ", ".join(f"{sign} {float(number):.15g}" for sign, number in self.bounds)
        return f"{self.kind}[{bounds}]" if self.kind else f"{{{', '.join(self.literals)}}}"

    def is_within(self, other: "DataRange") -> bool:
        if not self.kind:
            return all(other._has(value_of(member)) for member in self.members)
        is_same_kind = self.kind == other.kind or (self.kind, other.kind) == ("integer", "decimal")
        return is_same_kind and all(self._implies(*bound) for bound in other.bounds)

    def has_value_outside(self, others: Sequence["DataRange"]) -> bool:
        """Whether it surely has a value that none of the others has."""
        candidates = self._numbers_beside(others) if self.kind else map(value_of, self.members)
        return any(
            self._has(value)
            and (self.kind or is_understood(value) or not others)
            and not any(other._has(value) for other in others)
            for value in candidates
        )

    def _numbers_beside(self, others: Sequence["DataRange"]) -> Iterator[DataValue]:
        """One from each piece into which all the bounds and members cut the numbers."""
        marks = {Fraction(0)}
        for each in self, *others:
            marks.update(bound for _, bound in each.bounds)
            listed = (value_of(member).content for member in each.members)
            marks.update(number for number in listed if isinstance(number, Fraction))
        wholes = {Fraction(math.floor(mark) + step) for mark in marks for step in (-1, 0, 1)}
        points = sorted(marks | wholes)
        # These lie between two points, and are not whole.
        fractions = (low + min(high - low, Fraction(1)) / 2 for low, high in pairwise(points))
        family = self.with_fractions().kind
        return (DataValue(family, number) for number in (*points, *fractions))

    def with_fractions(self) -> "DataRange":
        """With all that lies between its whole numbers and its bounds."""
        return replace(self, kind="decimal") if self.kind == "integer" else self

    def _has(self, value: DataValue) -> bool:
        if not self.kind:
            return value in map(value_of, self.members)
        number = value.content
        if not isinstance(number, Fraction) or value.family != self.with_fractions().kind:
            return False
        if self.kind == "integer" and number.denominator != 1:
            return False
        return all(RELATIONS[sign](number, bound) for sign, bound in self.bounds)

    def _implies(self, sign: str, bound: Fraction) -> bool:
        for own, end in (pair for pair in self.bounds if pair[0][0] == sign[0]):
            if self.kind == "integer":
                ends = {">": math.floor(end) + 1, ">=": math.ceil(end), "<": math.ceil(end) - 1}
                end = Fraction(ends.get(own, math.floor(end)))
            elif own == sign and end == bound:
                return True
            if RELATIONS[sign](end, bound):
                return True
        return False
