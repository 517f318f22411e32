"""A `Total` as inequalities for the search: alone, and added to each of the goal's.

Alone, a budget and a goal each allow far more than they do together. Their weighted sum, the
Lagrangian relaxation, prices what a cell gains by what it costs.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import lru_cache

import numpy as np

from obx.models.forms import Ensemble, Floats
from obx.native.core import MOST_NEEDED, MOST_WORTH, Score
from obx.prove.ensembles.scores import ScoreDifference
from obx.space.attributes import Instance
from obx.space.cells import Cells
from obx.space.curves import Curve
from obx.space.formulas import Total
from obx.space.valuesets import ValueSet

# Leaves' worths are divided by this, to leave room for the prices.
_COARSER = 256
_HUGE = Fraction(10**150)


@lru_cache(maxsize=1024)
def _cell_losses(curve: Curve, cells: Cells, peak: Fraction) -> list[tuple[float, int]]:
    """How far each cell stays below the peak, and its best key."""
    tops = (curve.peak(cells.values(cell)) for cell in range(len(cells)))
    return [(float(max(min(peak - top, _HUGE), -_HUGE)), key) for top, key in tops]


def _losses(curve: Curve, cells: Cells, allowed: ValueSet) -> tuple[Fraction, Floats]:
    peak, losses = curve.peak(allowed)[0], np.full(len(cells), float(_HUGE))
    known = _cell_losses(curve, cells, peak)
    for cell in (cell for first, last in cells.runs(allowed) for cell in range(first, last + 1)):
        losses[cell], key = known[cell]
        if key not in allowed:
            losses[cell] = min(peak - curve.peak(cells.values(cell) & allowed)[0], _HUGE)
    return peak, losses


def inequalities(
    total: Total,
    ensemble: Ensemble,
    box: Sequence[ValueSet],
    goal: Sequence[tuple[ScoreDifference, int]],
    near: Instance,
) -> Iterator[tuple[Score, int]]:
    """Scores and their bounds, which every instance in the box that meets the total also meets."""
    peaks, losses = [], {}
    for curve in total.curves:
        cells, allowed = ensemble.cells[curve.position], box[curve.position]
        peak, lost = _losses(curve, cells, allowed)
        peaks.append(peak)
        losses[curve.position] = lost
    spare = sum(peaks, -total.bound)
    if not 1e-100 < spare < 1e100:
        return

    def tables(size: int) -> dict[int, Floats]:
        """Each cell's loss, where `size` is all that can be spared. A loss is never overstated."""
        rate = size / float(spare) * (1 - 2**-40)
        return {p: np.ceil(np.maximum(-rate * own, -MOST_WORTH)) for p, own in losses.items()}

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
