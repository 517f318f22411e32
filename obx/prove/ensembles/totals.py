"""A `Total`, such as a budget, as inequalities for the search.

The total gives one inequality of its own, and one more for each of the goal's: a weighted sum of
the two, which is the Lagrangian relaxation. Taken apart, a budget and a goal each allow far more
than they do together. The sum sets what a cell gains in score against what it costs.

A cell's **loss** is how far a curve's best value in that cell is below the curve's peak.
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

# Leaves' worths are divided by this, to leave room for the losses that are added to them.
_COARSER = 256
_HUGE = Fraction(10**150)


@lru_cache(maxsize=1024)
def _cell_losses(curve: Curve, cells: Cells, peak: Fraction) -> list[tuple[float, int]]:
    """Each cell's loss, and the key at which the curve is highest in it."""
    losses = []
    for cell in range(len(cells)):
        highest, key = curve.peak(cells.values(cell))
        loss = max(min(peak - highest, _HUGE), -_HUGE)
        losses.append((float(loss), key))
    return losses


def _peak_and_losses(curve: Curve, cells: Cells, allowed: ValueSet) -> tuple[Fraction, Floats]:
    """The curve's peak and each cell's loss, if the attribute has only the allowed values."""
    peak, _ = curve.peak(allowed)
    unrestricted = _cell_losses(curve, cells, peak)
    losses = np.full(len(cells), float(_HUGE))
    for first, last in cells.runs(allowed):
        for cell in range(first, last + 1):
            losses[cell], best_key = unrestricted[cell]
            if best_key not in allowed:
                highest, _ = curve.peak(cells.values(cell) & allowed)
                losses[cell] = min(peak - highest, _HUGE)
    return peak, losses


def total_inequalities(
    total: Total,
    ensemble: Ensemble,
    box: Sequence[ValueSet],
    goal: Sequence[tuple[ScoreDifference, int]],
    near: Instance,
) -> Iterator[tuple[Score, int]]:
    """Scores, each with the least that it must be. Every instance in the box that meets the total
    and the goal meets these too."""
    peaks = []
    losses = {}
    for curve in total.curves:
        position = curve.position
        peak, losses[position] = _peak_and_losses(curve, ensemble.cells[position], box[position])
        peaks.append(peak)
    # The total holds where the losses add up to no more than this.
    spare = sum(peaks, -total.bound)
    if not 1e-100 < spare < 1e100:
        return

    def loss_worths(spare_worth: int) -> dict[int, Floats]:
        """The losses as negative worths, scaled so that `spare` becomes `spare_worth`. Rounding
        never overstates a loss."""
        rate = spare_worth / float(spare) * (1 - 2**-40)
        return {p: np.ceil(np.maximum(-rate * own, -MOST_WORTH)) for p, own in losses.items()}

    trees = ensemble.compiled
    largest = MOST_WORTH - 1
    no_worths = np.zeros(len(ensemble.test), np.int32)
    yield Score(trees, [], no_worths, loss_worths(largest)), -largest

    # In each sum, all that can be spared weighs as much as the score that `near` falls short by.
    leaves = ensemble.leaves([near])[0]
    for difference, needed in goal:
        worth_at_near = int(difference.worths[leaves].sum(dtype=np.int64))
        shortfall = (needed - worth_at_near) // _COARSER
        if 0 < shortfall < largest and abs(needed) < MOST_NEEDED:
            rounded_up = -(-difference.worths // _COARSER)
            score = Score(trees, difference.roots, rounded_up, loss_worths(shortfall))
            yield score, needed // _COARSER - shortfall
