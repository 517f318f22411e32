"""Terms that explain one row together, for where none of them helps alone."""

from bisect import bisect_left
from collections.abc import Callable, Mapping

import numpy as np

from obx.review.suggestions.bands import Bands
from obx.review.suggestions.proposals import TermBands
from obx.solvers.deletion import delete_needless


def joint_terms(
    bands: Mapping[int, Bands], own: Mapping[int, int], suffices: Callable[[TermBands], bool]
) -> list[TermBands]:
    """Terms that together explain a row, or none if even its `own` bands do not.

    It holds the row to its own band of every axis, drops the axes that are not needed, and widens
    the rest. Each term takes two of those.
    """
    held = {axis: np.arange(len(bands[axis].cells)) == band for axis, band in own.items()}
    if not suffices(held):
        return []
    needed = delete_needless(list(own), lambda rest, _: suffices({a: held[a] for a in rest}))
    held = {axis: held[axis] for axis in needed}
    for axis in held:
        if bands[axis].attribute.is_numeric:
            _widen(held, axis, range(own[axis] - 1, -1, -1), suffices)
            _widen(held, axis, range(own[axis] + 1, len(held[axis])), suffices)
        else:
            for band in range(len(held[axis])):
                _widen(held, axis, range(band, band + 1), suffices)
    parts = [(axis, chosen) for axis, chosen in held.items() if not chosen.all()]
    return [dict(parts[first : first + 2]) for first in range(0, len(parts), 2)]


def _widen(
    held: TermBands, axis: int, onward: range, suffices: Callable[[TermBands], bool]
) -> None:
    """Add to `held[axis]` the longest start of the bands `onward` that still suffices."""

    def widened(count: int) -> TermBands:
        chosen = held[axis].copy()
        chosen[list(onward[:count])] = True
        return {**held, axis: chosen}

    counts = range(1, len(onward) + 1)
    most = bisect_left(counts, True, key=lambda count: not suffices(widened(count)))
    held.update(widened(most))
