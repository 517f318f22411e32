"""The values of a data property that an ontology speaks of: an interval, or some literals.

>>> adult, senior = (DataRange("integer", ((">=", Fraction(n)),)) for n in (18, 65))
>>> senior.is_within(adult), adult.is_within(senior), str(senior)
(True, False, 'integer[>= 65]')
"""

import math
from dataclasses import dataclass, field, replace
from fractions import Fraction

from obx.ontology.literals import DataValue, Text, value_of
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
