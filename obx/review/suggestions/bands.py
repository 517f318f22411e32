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

# So many of the model's weightiest cuts are offered closely, and so many to two digits.
_CLOSE_CUTS, _ROUND_CUTS = 10, 40
_ROUND_DIGITS, _MOST_DIGITS = 2, 17


@dataclass(frozen=True, eq=False)
class Bands:
    """The pieces of a domain that terms are made of. `oddness` counts, for the cut between each
    band and the next, the digits that it has beyond those of a round number."""

    attribute: Attribute
    cells: Cells
    oddness: NDArray[np.float64]

    def values(self, chosen: NDArray[np.bool_]) -> ValueSet:
        pieces = map(self.cells.values, np.flatnonzero(chosen).tolist())
        return ValueSet.covering(span for piece in pieces for span in piece.spans())


def bands_of(
    attribute: Attribute, weights: Counter[int], familiar: Sequence[ValueSet], seen: Sequence[int]
) -> Bands:
    """`weights` are the model's cuts, `familiar` the sets of values that the specification has
    already, and `seen` the table's keys in rising order."""
    domain, seen = attribute.domain, [key for key in seen if key != MISSING]
    if not attribute.is_numeric:
        cells = Cells.cut(domain, map(ValueSet.of, domain.keys()))
        return Bands(attribute, cells, np.zeros(len(cells) - 1))
    weightiest = [cut for cut, _ in weights.most_common()]
    # A model that computes with the value has no cuts of its own.
    spread = weightiest or seen[:: len(seen) // _ROUND_CUTS + 1] + seen[-1:]
    round_cuts = dict.fromkeys(cut for key in spread for cut in _round_cuts(attribute, key))
    close = [cut for key in weightiest[:_CLOSE_CUTS] for cut in _close_cuts(attribute, key, seen)]
    offered = [*list(round_cuts)[: _ROUND_CUTS if weightiest else None], *close]
    offered = [plain for cut in offered for plain in _clear_of_zero(attribute, cut, seen)]
    cells = Cells.cut(domain, [*familiar, *map(from_key, offered)])
    digits = [
        0 if cut == MISSING else min(digits_of(attribute, cut), digits_of(attribute, cut - 1))
        for cut in cells.starts[1:]
    ]
    return Bands(attribute, cells, np.maximum(np.array(digits, float) - _ROUND_DIGITS, 0))


def from_key(key: int) -> ValueSet:
    return ValueSet.between(key, MISSING)


def _clear_of_zero(attribute: Attribute, cut: int, seen: Sequence[int]) -> list[int]:
    """For a cut such as 1e-35, a readable one on each side that parts the rows as it does."""
    if not is_trace_of_zero(attribute, cut):
        return [cut]
    present = attribute.domain.present
    below = with_readable_ends(attribute, present - from_key(cut), seen)
    above = with_readable_ends(attribute, present & from_key(cut), seen)
    return [below.last + 1, above.first] if below and above else []


def _round_cuts(attribute: Attribute, key: int) -> Iterator[int]:
    for rounding in (ROUND_FLOOR, ROUND_CEILING):
        if values := attribute.at_least(rounded(attribute, key, _ROUND_DIGITS, rounding)):
            yield values.first


def _close_cuts(attribute: Attribute, cut: int, seen: Sequence[int]) -> Iterator[int]:
    """On each side, the roundest cut that stays there and parts the table's rows as this does."""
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
