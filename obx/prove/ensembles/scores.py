"""The difference of two of an ensemble's scores, as whole numbers that are never too low."""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from obx.models.forms import LEAF, Ensemble
from obx.native.core import MOST_NEEDED, MOST_WORTH, Score
from obx.prove.goals import Inequality


@dataclass(frozen=True, eq=False)
class ScoreDifference:
    """A leaf's worth is its part of the difference times `scale`, rounded up.

    A point whose worths beat what is `needed` by `margin` meets the inequality however the model
    rounds, and one that falls short of it cannot.
    """

    score: Score
    roots: NDArray[np.integer]
    worths: NDArray[np.int32]
    scale: float
    base: Fraction
    tolerance: float
    margin: int

    @staticmethod
    def of(ensemble: Ensemble, above: int, below: int) -> "ScoreDifference":
        is_leaf = ensemble.test == LEAF
        upper, lower = (np.where(is_leaf, ensemble.scores[:, k], 0.0) for k in (above, below))
        largest = max(float(np.abs(upper).max()), float(np.abs(lower).max()), 1e-30)
        # A power of two, so that scaling itself is exact.
        scale = MOST_WORTH / 4 / 2.0 ** math.frexp(largest)[1]
        worths = np.ceil(upper * scale) - np.floor(lower * scale)
        doubt, tolerance = 0, ensemble.tolerance
        if ensemble.exact is not None:
            # Where only some leaves can round, it is they that carry the tolerance.
            doubt, tolerance = math.ceil(tolerance * scale) + 1, 0.0
            worths += (is_leaf & ~ensemble.exact) * doubt
        roots = ensemble.roots[np.add.reduceat(np.abs(worths), ensemble.roots) > 0]
        margin = (2 + doubt) * len(ensemble.roots) + 4 + 2 * ensemble.tolerance * scale
        base = Fraction(float(ensemble.base[above])) - Fraction(float(ensemble.base[below]))
        whole = worths.astype(np.int32)
        score = Score(ensemble.compiled, roots, whole)
        return ScoreDifference(score, roots, whole, scale, base, tolerance, int(min(margin, 2**62)))

    def needed(self, inequality: Inequality) -> int:
        """The least total worth with which the inequality may hold."""
        total = (inequality.bound - self.base - Fraction(self.tolerance)) * Fraction(self.scale)
        least = (
            math.floor(total) + 1 if inequality.strict and not self.tolerance else math.ceil(total)
        )
        return max(-MOST_NEEDED, min(MOST_NEEDED, least))
