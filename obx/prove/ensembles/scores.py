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
    """One class's score less another's, in the whole numbers that the compiled search works in.

    A leaf's worth is its part of the difference times `scale`, rounded up. If a point's worths add
    up to less than `needed`, it cannot meet the inequality. If they add up to `needed` plus
    `margin` or more, it meets the inequality however the model rounds. In between, the model's own
    arithmetic must decide.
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
        upper = np.where(is_leaf, ensemble.scores[:, above], 0.0)
        lower = np.where(is_leaf, ensemble.scores[:, below], 0.0)
        largest = max(float(np.abs(upper).max()), float(np.abs(lower).max()), 1e-30)
        # A power of two, so that scaling itself is exact.
        _, exponent = math.frexp(largest)
        scale = MOST_WORTH / 4 / 2.0**exponent
        worths = np.ceil(upper * scale) - np.floor(lower * scale)
        tolerance = ensemble.tolerance
        inexact_bonus = 0
        if ensemble.exact is not None:
            # Only some leaves can round, so the tolerance is added to their worths instead.
            inexact_bonus = math.ceil(tolerance * scale) + 1
            worths += (is_leaf & ~ensemble.exact) * inexact_bonus
            tolerance = 0.0
        has_worth = np.add.reduceat(np.abs(worths), ensemble.roots) > 0
        roots = ensemble.roots[has_worth]
        # A leaf's worth is too high by at most two roundings and the bonus.
        overstated = (2 + inexact_bonus) * len(ensemble.roots)
        margin = overstated + 4 + 2 * ensemble.tolerance * scale
        base = Fraction(float(ensemble.base[above])) - Fraction(float(ensemble.base[below]))
        whole_worths = worths.astype(np.int32)
        return ScoreDifference(
            score=Score(ensemble.compiled, roots, whole_worths),
            roots=roots,
            worths=whole_worths,
            scale=scale,
            base=base,
            tolerance=tolerance,
            margin=int(min(margin, 2**62)),
        )

    def needed(self, inequality: Inequality) -> int:
        """The least total worth with which the inequality may hold."""
        total = (inequality.bound - self.base - Fraction(self.tolerance)) * Fraction(self.scale)
        excludes_equality = inequality.strict and not self.tolerance
        least = math.floor(total) + 1 if excludes_equality else math.ceil(total)
        return max(-MOST_NEEDED, min(MOST_NEEDED, least))
