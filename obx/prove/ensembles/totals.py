"""A `Total` as inequalities for the search: alone, and added to each of the goal's.

Alone, a budget and a goal each allow far more than they do together. Their weighted sum, the
Lagrangian relaxation, prices what a cell gains by what it costs.
"""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction

import numpy as np

from obx.models.forms import Ensemble
from obx.native.core import MOST_NEEDED, MOST_WORTH, Score
from obx.prove.ensembles.scores import Difference
from obx.space.attributes import Instance
from obx.space.formulas import Total
from obx.space.valuesets import ValueSet

# Leaves' worths are divided by this, to leave room for the prices.
_COARSER = 256


def inequalities(
    total: Total,
    ensemble: Ensemble,
    box: Sequence[ValueSet],
    goal: Sequence[tuple[Difference, int]],
    near: Instance,
) -> Iterator[tuple[Score, int]]:
    """Scores and their bounds, which every instance in the box that meets the total also meets."""
    highest = {}
    for curve in total.curves:
        cells, allowed = ensemble.cells[curve.position], box[curve.position]
        touched = (cell for first, last in cells.runs(allowed) for cell in range(first, last + 1))
        highest[curve.position] = {c: curve.extremes(cells.values(c) & allowed)[1] for c in touched}
    peaks = {position: max(own.values()) for position, own in highest.items()}
    spare = sum(peaks.values(), -total.bound)
    if not 0 < spare < 10**100:
        return

    def tables(size: int) -> dict[int, list[int]]:
        """Each cell's loss, where `size` is all that can be spared. A loss is never overstated."""
        made = {p: [-MOST_WORTH] * len(ensemble.cells[p]) for p in highest}
        rate = Fraction(size) / spare
        for position, own in highest.items():
            for cell, value in own.items():
                made[position][cell] = max(math.ceil((value - peaks[position]) * rate), -MOST_WORTH)
        return made

    trees, whole = ensemble.compiled, MOST_WORTH - 1
    yield Score(trees, [], np.zeros(len(ensemble.test), np.int32), tables(whole)), -whole
    leaves = ensemble.leaves([near])[0]
    for difference, needed in goal:
        lacking = (needed - int(difference.worths[leaves].sum(dtype=np.int64))) // _COARSER
        if 0 < lacking < whole and abs(needed) < MOST_NEEDED:
            coarse = -(-difference.worths // _COARSER)
            yield (
                Score(trees, difference.roots, coarse, tables(lacking)),
                needed // _COARSER - lacking,
            )
