"""Where to cut a numeric attribute in a draft. A cut is the first key of its upper side."""

from bisect import bisect_left
from collections import Counter, defaultdict

import pandas as pd

from obx.backends.choice import backend_for
from obx.models.model import Model
from obx.space.attributes import Attribute
from obx.space.rounding import with_readable_ends
from obx.space.valuesets import MISSING, ValueSet

CUTS_PER_ATTRIBUTE = 4

# The least share of the rows that lies between two cuts.
_APART = 0.05


def weightiest_cuts(attribute: Attribute, weights: Counter[int], column: pd.Series) -> list[int]:
    """In rising order. An ensemble's heaviest cuts huddle together, so these have rows between."""
    if len(weights) <= CUTS_PER_ATTRIBUTE:
        return sorted(weights)
    keys = sorted(map(attribute.key, column.dropna().tolist()))
    rows_below: dict[int, int] = {}
    for cut, _ in weights.most_common():
        below = bisect_left(keys, cut)
        if all(abs(below - other) >= _APART * len(keys) for other in rows_below.values()):
            rows_below[cut] = below
        if len(rows_below) == CUTS_PER_ATTRIBUTE:
            break
    return sorted(rows_below)


def weighted_cuts(model: Model) -> dict[int, Counter[int]]:
    """For each attribute that the model cuts, how much each of its cuts matters."""
    weights: dict[int, Counter[int]] = defaultdict(Counter)
    for position, values, weight in backend_for(model).weighted_tests():
        attribute = model.space.attributes[position]
        for first, last in attribute.ranges(values):
            for edge in first, last + 1:
                if attribute.regular.first < edge <= attribute.regular.last:
                    weights[position][edge] += weight
    return dict(weights)


def quartile_cuts(attribute: Attribute, column: pd.Series) -> list[int]:
    """Each has some row below it. It is a value of the column, or just under a long one."""
    numbers = sorted(column.dropna().tolist())
    above_least = [number for number in numbers if number > numbers[0]]
    if not above_least:
        return []
    quartiles = (numbers[len(numbers) * quarter // 4] for quarter in (1, 2, 3))
    cuts = {attribute.key(max(number, above_least[0])) for number in quartiles}
    seen = list(map(attribute.key, numbers))
    lower_sides = (attribute.regular & ValueSet.between(-MISSING, cut - 1) for cut in sorted(cuts))
    return [with_readable_ends(attribute, side, seen).last + 1 for side in lower_sides]
