"""Where a suggested term may cut an attribute: at round numbers near the model's own cuts."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR

import numpy as np
from numpy.typing import NDArray

from obx.space.attributes import Attribute
from obx.space.cells import Cells
from obx.space.rounding import digits_of, is_trace_of_zero, rounded, with_readable_ends
from obx.space.valuesets import MISSING, ValueSet

# So many of the model's weightiest cuts are offered with all the digits that the rows need.
_CLOSE_CUTS = 10
# So many cuts are offered as round numbers, which have so many significant digits.
_ROUND_CUTS = 40
_ROUND_DIGITS = 2
# So many digits tell any two floats apart.
_MOST_DIGITS = 17


@dataclass(frozen=True, eq=False)
class Bands:
    """The pieces of an attribute's domain that terms are made of.

    For each cut between two bands, `extra_digits` counts its digits beyond those of a round number.
    """

    attribute: Attribute
    cells: Cells
    extra_digits: NDArray[np.float64]

    def values(self, chosen: NDArray[np.bool_]) -> ValueSet:
        pieces = map(self.cells.values, np.flatnonzero(chosen).tolist())
        return ValueSet.covering(span for piece in pieces for span in piece.spans())


def bands_of(
    attribute: Attribute, weights: Counter[int], familiar: Sequence[ValueSet], seen: Sequence[int]
) -> Bands:
    """Cut an attribute into bands.

    `weights` has the weight of each of the model's cuts. `familiar` are the sets of values that the
    specification has already, and `seen` are the table's keys in rising order.
    """
    domain = attribute.domain
    if not attribute.is_numeric:
        cells = Cells.cut(domain, map(ValueSet.of, domain.keys()))
        return Bands(attribute, cells, np.zeros(len(cells) - 1))
    present = [key for key in seen if key in attribute.regular]
    cuts = []
    for cut in _offered_cuts(attribute, weights, present):
        cuts += _clear_of_zero(attribute, cut, present)
    cells = Cells.cut(domain, [*familiar, *map(from_key, cuts), attribute.special])
    digits = np.array([_digits_of_cut(attribute, cut) for cut in cells.starts[1:]], float)
    return Bands(attribute, cells, np.maximum(digits - _ROUND_DIGITS, 0))


def from_key(key: int) -> ValueSet:
    """Every value from this key up, and the missing one."""
    return ValueSet.between(key, MISSING)


def _offered_cuts(attribute: Attribute, weights: Counter[int], seen: Sequence[int]) -> list[int]:
    if not weights:
        # A model that computes with the value has no cuts of its own, so follow the table.
        stride = len(seen) // _ROUND_CUTS + 1
        return _round_cuts(attribute, [*seen[::stride], *seen[-1:]])
    weightiest = [cut for cut, _ in weights.most_common()]
    offered = _round_cuts(attribute, weightiest)[:_ROUND_CUTS]
    for cut in weightiest[:_CLOSE_CUTS]:
        offered += _close_cuts(attribute, cut, seen)
    return offered


def _digits_of_cut(attribute: Attribute, cut: int) -> int:
    """A cut can be written by the value on either side of it, so count the shorter."""
    if cut == MISSING:
        return 0
    return min(digits_of(attribute, cut), digits_of(attribute, cut - 1))


def _clear_of_zero(attribute: Attribute, cut: int, seen: Sequence[int]) -> list[int]:
    """Replace a cut such as 1e-35 by a readable one on each side that divides the rows alike."""
    if not is_trace_of_zero(attribute, cut):
        return [cut]
    present = attribute.domain.present
    below = with_readable_ends(attribute, present - from_key(cut), seen)
    above = with_readable_ends(attribute, present & from_key(cut), seen)
    return [below.last + 1, above.first] if below and above else []


def _round_cuts(attribute: Attribute, keys: Sequence[int]) -> list[int]:
    """The round numbers just below and above each key, in order and without repeats."""
    cuts = []
    for key in keys:
        for rounding in (ROUND_FLOOR, ROUND_CEILING):
            if values := attribute.at_least(rounded(attribute, key, _ROUND_DIGITS, rounding)):
                cuts.append(values.first)
    return list(dict.fromkeys(cuts))


def _close_cuts(attribute: Attribute, cut: int, seen: Sequence[int]) -> Iterator[int]:
    """The roundest cut below this one, and above it, that divides the table's rows as it does."""
    index = bisect_left(seen, cut)
    for digits in range(1, _MOST_DIGITS + 1):
        below = attribute.at_most(rounded(attribute, cut - 1, digits, ROUND_FLOOR))
        if below and (index == 0 or below.last >= seen[index - 1]):
            yield below.last + 1
            break
    for digits in range(1, _MOST_DIGITS + 1):
        above = attribute.at_least(rounded(attribute, cut, digits, ROUND_CEILING))
        if above and (index == len(seen) or above.first <= seen[index]):
            yield above.first
            break
