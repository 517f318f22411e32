"""How leaves become a class: the library's float arithmetic, and how far it is from exact.

With u the unit roundoff, a float addition errs by at most u times its result. So a running sum of
n terms errs by at most u (1 + u)^n times the sum of the largest sizes that its exact partial sums
can take. A tolerance adds that up for the two classes compared, and the slack of the link function.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from obx.base.errors import UnsupportedModelError
from obx.models.forms import Floats, Indices
from obx.models.pipeline.thresholds import LINK_ULPS, Threshold

# Covers the float64 rounding in working out a bound.
_SAFETY = 1 + 2.0**-20

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Scoring:
    """The fields of an `Ensemble` that bear these names."""

    scores: Floats
    base: Floats
    tolerance: float
    decide: Callable[[Indices], Indices]
    exact: Mask | None = None


@dataclass(frozen=True, eq=False)
class SoftVote:
    """The mean of the trees' probabilities, summed in their order."""

    shares: Floats
    threshold: Threshold | None

    def __call__(self, leaves: Indices) -> Indices:
        # Unlike sum, cumsum adds strictly from left to right.
        total = np.cumsum(self.shares[leaves], axis=1)[:, -1] / leaves.shape[1]
        if self.threshold:
            return self.threshold.decide(total[:, self.threshold.positive])
        return total.argmax(axis=1)


def soft_vote(shares: Floats, roots: Indices, leaf: Mask, threshold: Threshold | None) -> Scoring:
    shares = np.where(leaf[:, None], shares, 0.0)
    decide = SoftVote(shares, threshold)
    trees, classes = len(roots), shares.shape[1]
    scores, base = shares, np.zeros(classes)
    # On this grid every sum is exact, and two sums stay apart when divided by the number of trees.
    reach = trees * max(1.0, float(np.abs(shares).max()))
    grid = 2.0 ** (math.ceil(math.log2(reach)) - 48)
    exact = np.count_nonzero(np.fmod(shares, grid), axis=1) == 0
    if threshold:
        if trees == 1:
            return _one_tree(decide, leaf, classes)
        scores = shares * (np.arange(classes) == threshold.positive)
        least = _least_sum(float(threshold.value), trees, reach, grid)
        # The first class wins a tie, so the second must be strictly ahead at the least sum.
        base[1 - threshold.positive] = least - grid if threshold.positive else least
    if exact.all() or trees == 1:
        return Scoring(scores, base, 0.0, decide)
    # Threads add the trees in any order: each of n - 1 sums and one division errs by u * reach.
    error = 2.0**-53 * trees * reach * _SAFETY
    return Scoring(scores, base, 2 * error + (grid if threshold else 0.0), decide, exact)


def _least_sum(value: float, trees: int, reach: float, grid: float) -> float:
    """The least multiple of the grid whose mean over the trees is `value` or more."""
    least = (math.floor(min(max(value * trees, -2 * reach), 2 * reach) / grid) - 2) * grid
    while least / trees < value and least <= reach:
        least += grid
    return least


@dataclass(frozen=True, eq=False)
class Boost:
    """`start`, plus each tree's value added to its group's raw score, in the dtype of `values`.

    With two classes there is one group. `link` is how the library picks the class: by the largest
    probability, or by the raw score, which must exceed `cut` (`above`) or reach it (`from`).
    """

    values: Floats
    groups: Indices
    start: Floats
    link: Literal["probability", "above", "from"]
    threshold: Threshold | None
    cut: float = 0.0
    steepness: float = 1.0
    divisor: int = 1

    def __call__(self, leaves: Indices) -> Indices:
        raw = np.tile(self.start[:, None], len(leaves))
        for group, start in enumerate(raw):
            added = np.column_stack([start, self.values[leaves[:, self.groups == group]]])
            raw[group] = np.cumsum(added, axis=1)[:, -1]
        raw /= self.divisor
        if len(raw) == 1:
            return self._of_two(raw[0])
        return (_softmax(raw) if self.link == "probability" else raw).argmax(axis=0)

    def _of_two(self, raw: Any) -> Indices:
        # SciPy's sigmoid calls the C library's exp, as all three libraries do; NumPy has its own.
        from scipy.special import expit

        threshold = self.threshold
        if threshold and not threshold.of_probability:
            return threshold.decide(raw if threshold.positive else -raw)
        share = expit(self.steepness * raw)
        if threshold:
            return threshold.decide(share if threshold.positive else 1 - share)
        if self.link == "probability":
            return (share > 0.5).astype(np.int64)
        return (raw > self.cut if self.link == "above" else raw >= self.cut).astype(np.int64)


def _softmax(raw: Any) -> Any:
    powers = np.exp((raw - raw.max(axis=0)).astype(np.float64)).astype(raw.dtype)
    return powers / np.cumsum(powers, axis=0, dtype=np.float64)[-1].astype(raw.dtype)


def boosted(boost: Boost, roots: Indices, leaf: Mask) -> Scoring:
    groups = len(boost.start)
    if len(roots) == 1:
        return _one_tree(boost, leaf, max(2, groups))
    values = np.where(leaf, boost.values, 0).astype(np.float64)
    group_of = np.repeat(boost.groups, np.diff(roots, append=len(leaf)))
    scores = np.zeros((len(leaf), max(2, groups)))
    scores[np.arange(len(leaf)), group_of + (groups == 1)] = values
    error = sum(sorted(_sum_error(boost, roots, leaf, group) for group in range(groups))[-2:])
    dtype = boost.values.dtype
    if groups > 1:
        slack = LINK_ULPS * float(np.finfo(dtype).eps) if boost.link == "probability" else 0.0
        base = boost.start.astype(np.float64)
    else:
        cut, slack = boost.cut, 0.0
        if boost.threshold or boost.link == "probability":
            cut, slack = (boost.threshold or Threshold(0.5)).crossing(dtype, boost.steepness)
        base = np.array([0.0, float(boost.start[0]) - cut * boost.divisor])
        slack += math.ulp(base[1]) + math.ulp(cut * boost.divisor)
    tolerance = (error + slack * boost.divisor) * _SAFETY + 2.0**-100
    return Scoring(scores, base, tolerance, boost)


def _sum_error(boost: Boost, roots: Indices, leaf: Mask, group: int) -> float:
    own = boost.groups == group
    values = boost.values.astype(np.float64)
    lows = np.minimum.reduceat(np.where(leaf, values, np.inf), roots)[own]
    highs = np.maximum.reduceat(np.where(leaf, values, -np.inf), roots)[own]
    start = float(boost.start[group])
    terms = np.maximum(np.abs(lows), np.abs(highs))
    partial = np.maximum(np.abs(start + np.cumsum(lows)), np.abs(start + np.cumsum(highs)))
    limits = np.finfo(boost.values.dtype)
    if not abs(start) + terms.sum() < float(limits.max) / 4:
        raise UnsupportedModelError("the model's scores are so large that their sum may overflow")
    unit = float(limits.eps) / 2
    # One more rounding of each term covers a fused multiply-add, and a division at the end.
    return unit * (1 + unit) ** len(terms) * float(partial.sum() + terms.sum() + abs(start))


def _one_tree(decide: Callable[[Indices], Indices], leaf: Mask, classes: int) -> Scoring:
    """Each leaf scores 1 for the class that the library gives it, which leaves no ties."""
    scores = np.zeros((len(leaf), classes))
    leaves = np.flatnonzero(leaf)
    scores[leaves, decide(leaves[:, None])] = 1.0
    return Scoring(scores, np.zeros(classes), 0.0, decide)
