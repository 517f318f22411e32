"""How leaves become a class: the library's float arithmetic, and how far it is from exact.

With u the unit roundoff, a float addition errs by at most u times its result. So a running sum of
n terms errs by at most u (1 + u)^n times the sum of the largest sizes that its exact partial sums
can take. A tolerance adds that up for the two classes compared, and the slack of the link function.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from obx.base.errors import UnsupportedModelError
from obx.models.forms import Floats, Indices
from obx.models.importers.trees import Forest, Scoring
from obx.models.pipeline.thresholds import LINK_ULPS, Threshold, widening

# Covers the float64 rounding in working out a bound.
_SAFETY = 1 + 2.0**-20

Mask = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class SoftVote:
    """The trees' `shares`, summed in their order and then divided."""

    shares: Floats
    threshold: Threshold | None
    divisor: float

    def total(self, leaves: Indices) -> Floats:
        # Unlike sum, cumsum adds strictly from left to right.
        return np.cumsum(self.shares[leaves], axis=1)[:, -1] / self.divisor

    def __call__(self, leaves: Indices) -> Indices:
        total, threshold = self.total(leaves), self.threshold
        return threshold.decide(total[:, threshold.side]) if threshold else total.argmax(axis=1)


def soft_vote(
    shares: Floats,
    roots: Indices,
    leaf: Mask,
    threshold: Threshold | None,
    divisor: float | None = None,
    decide: SoftVote | None = None,
) -> Scoring:
    """A threshold is on the mean. Another `decide` may round each term a few times more."""
    shares, is_plain = np.where(leaf[:, None], shares, 0.0), decide is None
    trees, classes = len(roots), threshold.count if threshold else shares.shape[1]
    decide = decide or SoftVote(shares, threshold, divisor or trees)
    scores, base, slack, wider = shares, np.zeros(classes), 0.0, 1
    if threshold:
        steps = np.arange(classes) if threshold.side else np.array([1, 0])
        scores, wider = shares[:, [threshold.side]] * steps, widening(classes)
        if trees == 1:
            return _one_tree(decide, leaf, scores)
    # On this grid every sum is exact, and two sums stay apart when divided by the number of trees.
    reach = trees * max(1.0, float(np.abs(shares).max()))
    grid = 2.0 ** (math.ceil(math.log2(reach * wider)) - 48)
    exact = np.count_nonzero(np.fmod(shares, grid), axis=1) == 0
    if threshold:
        brackets = threshold.brackets(np.float64)
        least = np.array([_least_sum(low, trees, reach, grid) for low, _ in brackets])
        # The first class wins a tie, so the next must be strictly ahead at the least sum.
        above = np.cumsum((least - grid)[::-1])[::-1]
        base = np.append(above, 0.0) if threshold.side else np.append(0.0, least)
        slack = trees * max(high - low for low, high in brackets) * _SAFETY
    is_plain &= not slack
    if is_plain and (exact.all() or trees == 1):
        return Scoring(scores, base, 0.0, decide)
    # Threads add the trees in any order: each of n - 1 sums and one division errs by u * reach.
    error = 2.0**-53 * (trees if is_plain else 2 * trees + 16) * reach * _SAFETY
    tolerance = (2 * error + (grid if threshold else 0.0) + slack) * wider
    return Scoring(scores, base, tolerance, decide, exact if is_plain else None)


def mean_shares(
    forest: Forest, shares: Floats, threshold: Threshold | None, decide: SoftVote | None = None
) -> Scoring:
    """A vote whose mean shares are the probabilities themselves."""
    scoring = soft_vote(shares, forest.roots, forest.is_leaf, threshold, decide=decide)
    return scoring if threshold else replace(scoring, link="own")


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

    A threshold is on the library's `response` to the raw score: its sigmoid, the exponential, or
    the score itself. It is given where the library does not call the C library for it.
    """

    values: Floats
    groups: Indices
    start: Floats
    link: Literal["probability", "above", "from"]
    threshold: Threshold | None
    cut: float = 0.0
    steepness: float = 1.0
    divisor: float = 1
    is_exponential: bool = False
    response: Callable[[Floats], Floats] | None = None

    @staticmethod
    def single(values: Floats, trees: int, start: float, threshold: Threshold | None) -> "Boost":
        return Boost(values, np.zeros(trees, int), np.array([start]), "above", threshold)

    def __call__(self, leaves: Indices) -> Indices:
        raw = np.tile(self.start[:, None], len(leaves))
        for group, start in enumerate(raw):
            added = np.column_stack([start, self.values[leaves[:, self.groups == group]]])
            raw[group] = np.cumsum(added, axis=1)[:, -1]
        raw /= self.divisor
        if len(raw) == 1:
            return self._of_one(raw[0])
        return (_softmax(raw) if self.link == "probability" else raw).argmax(axis=0)

    def _of_one(self, raw: Any) -> Indices:
        # SciPy's functions call the C library's exp, as the libraries do; NumPy has its own.
        from scipy.special import expit, inv_boxcox

        threshold, response = self.threshold, self.response
        if threshold and self.is_exponential:
            return threshold.decide(response(raw) if response else inv_boxcox(raw, 0))
        if threshold and not threshold.of_probability:
            return threshold.decide(raw if threshold.side else -raw)
        if threshold:
            share = response(raw) if response else expit(self.steepness * raw)
            return threshold.decide(share if threshold.side else 1 - share)
        if self.link == "probability":
            return (expit(self.steepness * raw) > 0.5).astype(np.int64)
        return (raw > self.cut if self.link == "above" else raw >= self.cut).astype(np.int64)


def _softmax(raw: Any) -> Any:
    powers = np.exp((raw - raw.max(axis=0)).astype(np.float64)).astype(raw.dtype)
    return powers / np.cumsum(powers, axis=0, dtype=np.float64)[-1].astype(raw.dtype)


def boosted(boost: Boost, roots: Indices, leaf: Mask) -> Scoring:
    groups, threshold = len(boost.start), boost.threshold
    classes = threshold.count if threshold else max(2, groups)
    values = np.where(leaf, boost.values, 0).astype(np.float64)
    group_of = np.repeat(boost.groups, np.diff(roots, append=len(leaf)))
    is_own = group_of[:, None] == np.arange(classes)
    scores = np.where(is_own, values[:, None], 0.0) if groups > 1 else _multiples(values, classes)
    if len(roots) == 1:
        return _one_tree(boost, leaf, scores)
    error = sum(sorted(_sum_error(boost, roots, leaf, group) for group in range(groups))[-2:])
    dtype, wider = boost.values.dtype, 1
    if groups > 1:
        slack = LINK_ULPS * float(np.finfo(dtype).eps) if boost.link == "probability" else 0.0
        base = boost.start.astype(np.float64)
    else:
        cuts, slack, wider = [boost.cut], 0.0, widening(classes)
        if threshold or boost.link == "probability":
            rule = threshold or Threshold((0.5,))
            cuts, slack = rule.crossings(dtype, boost.steepness, boost.is_exponential)
        sums = np.array(cuts) * boost.divisor
        base = np.append(0.0, np.cumsum(float(boost.start[0]) - sums))
        slack += math.ulp(np.abs(base).max()) + math.ulp(np.abs(sums).max())
    # The larger factor covers the last two roundings where the divisor is below 1.
    tolerance = (error + slack * max(boost.divisor, 1)) * wider * _SAFETY + 2.0**-100
    return Scoring(scores, base, tolerance, boost)


def _multiples(values: Floats, classes: int) -> Floats:
    return np.column_stack([np.zeros(len(values)), *(k * values for k in range(1, classes))])


def summed(
    forest: Forest,
    threshold: Threshold | None,
    response: Callable[[Floats], Floats] | None = None,
    is_exponential: bool = False,
) -> Scoring:
    """For leaves that are added in float64, with one raw score or one for each class."""
    values, roots, leaf = forest.nodes.value, forest.roots, forest.is_leaf
    if values.shape[1] > 1:
        return soft_vote(values, roots, leaf, None, 1)
    boost = Boost.single(values[:, 0], len(roots), 0.0, threshold)
    return boosted(replace(boost, response=response, is_exponential=is_exponential), roots, leaf)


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


def _one_tree(decide: Callable[[Indices], Indices], leaf: Mask, graded: Floats) -> Scoring:
    """Each leaf scores 1 for the class that the library gives it, which leaves no ties."""
    scores, leaves = np.zeros_like(graded), np.flatnonzero(leaf)
    scores[leaves, decide(leaves[:, None])] = 1.0
    return Scoring(scores, np.zeros(graded.shape[1]), 0.0, decide, None, graded)
