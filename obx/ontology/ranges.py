"""The values of a data property that an ontology speaks of: an interval, or some literals.

>>> adult, senior = (DataRange("integer", ((">=", Fraction(n)),)) for n in (18, 65))
>>> senior.is_within(adult), adult.is_within(senior), str(senior)
(True, False, 'integer[>= 65]')
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import pairwise

from obx.ontology.literals import DataValue, Text, is_understood, value_of
from obx.space.formulas import RELATIONS


@dataclass(frozen=True)
class DataRange:
    """The numbers of a `kind` (integer, decimal, float or double) that meet the `bounds`.

    A range with no kind is a list: it holds the `members`, which messages write as the `literals`.
    The `repr` of a range goes into the name of an auxiliary class, and so into stored digests.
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

    def holds(self, literal: Text) -> bool:
        """A number counts whatever its datatype, since a table's numbers have none."""
        value = value_of(literal)
        if not isinstance(value.content, Fraction):
            return self._has(value)
        families = "decimal", "float", "double"
        return any(self._has(value._replace(family=family)) for family in families)

    def has_value_outside(self, others: Sequence["DataRange"]) -> bool:
        """Whether this range surely has a value that none of the others has."""
        candidates: Iterable[DataValue]
        if self.kind:
            candidates = self._sample_numbers(others)
        else:
            candidates = map(value_of, self.members)
            if others:
                # Another range may hold a value that obx does not understand in another spelling.
                candidates = filter(is_understood, candidates)
        return any(
            self._has(value) and not any(other._has(value) for other in others)
            for value in candidates
        )

    def _sample_numbers(self, others: Sequence["DataRange"]) -> Iterator[DataValue]:
        """A number from each piece into which the ranges' bounds and members cut the numbers."""
        cuts = {Fraction(0)}
        for each in self, *others:
            cuts.update(bound for _, bound in each.bounds)
            listed = (value_of(member).content for member in each.members)
            cuts.update(number for number in listed if isinstance(number, Fraction))
        wholes = {Fraction(math.floor(cut) + step) for cut in cuts for step in (-1, 0, 1)}
        points = sorted(cuts | wholes)
        # These lie between two points, and are not whole.
        fractions = (low + min(high - low, Fraction(1)) / 2 for low, high in pairwise(points))
        family = self.with_fractions().kind
        return (DataValue(family, number) for number in (*points, *fractions))

    def with_fractions(self) -> "DataRange":
        """The same bounds, over decimals instead of integers."""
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
        """Whether one of this range's own bounds is at least as tight as the given one."""
        for own_sign, own_bound in self.bounds:
            is_same_side = own_sign[0] == sign[0]
            if not is_same_side:
                continue
            if self.kind == "integer":
                own_bound = Fraction(_outermost_integer(own_sign, own_bound))
            elif (own_sign, own_bound) == (sign, bound):
                return True
            if RELATIONS[sign](own_bound, bound):
                return True
        return False


def _outermost_integer(sign: str, bound: Fraction) -> int:
    """The least integer that meets a lower bound, or the greatest that meets an upper one."""
    match sign:
        case ">":
            return math.floor(bound) + 1
        case ">=":
            return math.ceil(bound)
        case "<":
            return math.ceil(bound) - 1
    return math.floor(bound)
