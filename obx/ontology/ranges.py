"""The values of a data property that an ontology speaks of: an interval, or some literals.

>>> adult, senior = (DataRange("integer", ((">=", Fraction(n)),)) for n in (18, 65))
>>> senior.is_within(adult), adult.is_within(senior), str(senior)
(True, False, 'integer[>= 65]')
"""

import math
from dataclasses import dataclass
from fractions import Fraction

from obx.space.formulas import RELATIONS


@dataclass(frozen=True)
class DataRange:
    """The numbers of a `kind` (integer, decimal, float or double) that meet the `bounds`; or, with
    no kind, the `literals`."""

    kind: str = ""
    bounds: tuple[tuple[str, Fraction], ...] = ()
    literals: tuple[str, ...] = ()

    def __str__(self) -> str:
        bounds = ", ".join(f"{sign} {float(number):.15g}" for sign, number in self.bounds)
        return f"{self.kind}[{bounds}]" if self.kind else f"{{{', '.join(self.literals)}}}"

    def is_within(self, other: "DataRange") -> bool:
        if not other.kind:
            return not self.kind and set(self.literals) <= set(other.literals)
        if not self.kind:
            return all(other._has(literal) for literal in self.literals)
        is_same_kind = self.kind == other.kind or (self.kind, other.kind) == ("integer", "decimal")
        return is_same_kind and all(self._implies(*bound) for bound in other.bounds)

    def _has(self, literal: str) -> bool:
        number = number_in(literal)
        if number is None or (self.kind == "integer" and number.denominator != 1):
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


def number_in(literal: str) -> Fraction | None:
    try:
        is_tame = len(literal) < 100 and 1e-300 < (abs(float(literal)) or 1) < 1e300
        return (
            Fraction(literal.strip())
            if is_tame and float(literal)
            else Fraction(0)
            if is_tame
            else None
        )
    except ValueError:
        return None
