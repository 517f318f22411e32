"""Terms that explain one row together, for where none of them helps alone."""

from bisect import bisect_left
from collections.abc import Callable, Mapping

import numpy as np

from obx.review.suggestions.bands import Bands
from obx.review.suggestions.proposals import Choice
from obx.solvers.deletion import delete_needless


def joint_terms(
    bands: Mapping[int, Bands], own: Mapping[int, int], suffices: Callable[[Choice], bool]
) -> list[Choice]:
    """Hold the row to its `own` band of each axis, and then let go of all that it can spare."""
    held = {axis: np.arange(len(bands[axis].cells)) == band for axis, band in own.items()}
    if not suffices(held):
        return []
    needed = delete_needless(list(own), lambda rest, _: suffices({a: held[a] for a in rest}))
    held = {axis: held[axis] for axis in needed}
    for axis in held:
        if bands[axis].attribute.is_numeric:
            _stretch(held, axis, range(own[axis] - 1, -1, -1), suffices)
            _stretch(held, axis, range(own[axis] + 1, len(held[axis])), suffices)
        else:
            for band in range(len(held[axis])):
                _stretch(held, axis, range(band, band + 1), suffices)
    parts = [(axis, chosen) for axis, chosen in held.items() if not chosen.all()]
    return [dict(parts[first : first + 2]) for first in range(0, len(parts), 2)]


def _stretch(held: Choice, axis: int, onward: range, suffices: Callable[[Choice], bool]) -> None:
    def stretched(count: int) -> Choice:
        chosen = held[axis].copy()
        chosen[list(onward[:count])] = True
        return {**held, axis: chosen}

    counts = range(1, len(onward) + 1)
    held.update(stretched(bisect_left(counts, True, key=lambda n: not suffices(stretched(n)))))
