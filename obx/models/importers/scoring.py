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
from obx.models.pipeline.thresholds import LINK_ULPS, Threshold, band_error_factor

# Covers the float64 rounding in working out a bound.
_SAFETY = 1 + 2.0**-20

Mask = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class SoftVote:
    """Picks the class as a forest does: it sums the leaves' `shares` in the trees' order, and
    divides by `divisor`."""

    shares: Floats
    threshold: Threshold | None
    divisor: float

    def total(self, leaves: Indices) -> Floats:
        # Unlike sum, cumsum adds strictly from left to right.
        return np.cumsum(self.shares[leaves], axis=1)[:, -1] / self.divisor

    def __call__(self, leaves: Indices) -> Indices:
        total = self.total(leaves)
        if self.threshold:
            return self.threshold.decide(total[:, self.threshold.side])
        return total.argmax(axis=1)


def soft_vote(
    shares: Floats,
    roots: Indices,
    leaf: Mask,
    threshold: Threshold | None,
    divisor: float | None = None,
    decide: SoftVote | None = None,
) -> Scoring:
    """The scoring of trees whose leaves give each class a share. A threshold is on the mean share.

    By default the class comes from a `SoftVote`. A `decide` in its place may round each term a few
    times more, which the tolerance then allows for.
    """
    shares = np.where(leaf[:, None], shares, 0.0)
    trees = len(roots)
    is_plain_sum = decide is None
    divisor = divisor or trees
    decide = decide or SoftVote(shares, threshold, divisor)
    if threshold:
        multiples = np.arange(threshold.count) if threshold.side else np.array([1, 0])
        scores = shares[:, [threshold.side]] * multiples
        error_factor = band_error_factor(threshold.count)
    else:
        scores = shares
        error_factor = 1

    largest_sum = trees * max(1.0, float(np.abs(shares).max()))
    # On this grid every sum is exact, and two sums stay apart when divided by the number of trees.
    grid = 2.0 ** (math.ceil(math.log2(largest_sum * error_factor)) - 48)
    is_on_grid = np.count_nonzero(np.fmod(shares, grid), axis=1) == 0
    if threshold:
        base, slack = _base_and_slack_of_vote(threshold, trees, largest_sum, grid)
    else:
        base, slack = np.zeros(shares.shape[1]), 0.0
    if threshold and trees == 1:
        return _one_tree(decide, leaf, scores, base, divisor)
    can_be_exact = is_plain_sum and not slack
    if can_be_exact and (is_on_grid.all() or trees == 1):
        return Scoring(scores, base, 0.0, decide, unit=divisor)

    # Threads add the trees in any order. Each of n - 1 sums and one division errs by at most u
    # times the largest sum.
    roundings = trees if can_be_exact else 2 * trees + 16
    error = 2.0**-53 * roundings * largest_sum * _SAFETY
    cut_error = grid if threshold else 0.0
    tolerance = (2 * error + cut_error + slack) * error_factor
    exact = is_on_grid if can_be_exact else None
    return Scoring(scores, base, tolerance, decide, exact, unit=divisor)


def _base_and_slack_of_vote(
    threshold: Threshold, trees: int, largest_sum: float, grid: float
) -> tuple[Floats, float]:
    """The base scores that make the highest score pick the threshold's class, and how far a
    calibration leaves the cuts in doubt."""
    brackets = threshold.brackets(np.float64)
    least = np.array([_least_sum(low, trees, largest_sum, grid) for low, _ in brackets])
    if threshold.side:
        # The first class wins a tie, so the next must be strictly ahead at the least sum.
        cuts_above = np.cumsum((least - grid)[::-1])[::-1]
        base = np.append(cuts_above, 0.0)
    else:
        base = np.append(0.0, least)
    slack = trees * max(high - low for low, high in brackets) * _SAFETY
    return base, slack


def mean_shares(
    forest: Forest, shares: Floats, threshold: Threshold | None, decide: SoftVote | None = None
) -> Scoring:
    """A vote whose mean shares are the probabilities themselves."""
    scoring = soft_vote(shares, forest.roots, forest.is_leaf, threshold, decide=decide)
    if threshold:
        return scoring
    # Of two classes, one's lead over the other moves twice as far as its probability.
    return replace(scoring, link="own", unit=scoring.unit * (2 if shares.shape[1] == 2 else 1))


def _least_sum(value: float, trees: int, largest_sum: float, grid: float) -> float:
    """The least multiple of the grid whose mean over the trees is `value` or more."""
    estimate = min(max(value * trees, -2 * largest_sum), 2 * largest_sum)
    least = (math.floor(estimate / grid) - 2) * grid
    while least / trees < value and least <= largest_sum:
        least += grid
    return least


@dataclass(frozen=True, eq=False)
class Boost:
    """Picks the class as a boosted ensemble does, in the dtype of `values`.

    Each tree belongs to one of the `groups`: there is one for each class, or one in all for two
    classes. A group's raw score is its `start` plus the `values` of its trees' leaves, over
    `divisor`.

    `link` says how the library goes on: by the largest `probability`, or by the raw score. A single
    raw score gives the second class if it is `above` the `cut`, or `from` the cut on.

    A threshold is on the library's response to the raw score: the sigmoid of `steepness` times it,
    its exponential, or the score itself. `response` computes that for a library that does not leave
    it to the C library.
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
        """A `Boost` whose trees all add to one raw score, which gives the second class above 0."""
        return Boost(values, np.zeros(trees, int), np.array([start]), "above", threshold)

    def __call__(self, leaves: Indices) -> Indices:
        raw = np.tile(self.start[:, None], len(leaves))
        for group, start in enumerate(raw):
            added = np.column_stack([start, self.values[leaves[:, self.groups == group]]])
            raw[group] = np.cumsum(added, axis=1)[:, -1]
        raw /= self.divisor
        if len(raw) == 1:
            return self._decide_from_one_score(raw[0])
        return (_softmax(raw) if self.link == "probability" else raw).argmax(axis=0)

    def _decide_from_one_score(self, raw: Any) -> Indices:
        # SciPy's functions call the C library's exp, as the libraries do; NumPy has its own.
        from scipy.special import expit, inv_boxcox

        threshold, response = self.threshold, self.response
        if threshold is None:
            if self.link == "probability":
                is_second = expit(self.steepness * raw) > 0.5
            else:
                is_second = raw > self.cut if self.link == "above" else raw >= self.cut
            return is_second.astype(np.int64)
        if self.is_exponential:
            return threshold.decide(response(raw) if response else inv_boxcox(raw, 0))
        if not threshold.of_probability:
            return threshold.decide(raw if threshold.side else -raw)
        share = self.probability(raw)
        return threshold.decide(share if threshold.side else 1 - share)

    def probability(self, raw: Floats) -> Floats:
        """That of the second class, from the one raw score."""
        from scipy.special import expit

        return self.response(raw) if self.response else expit(self.steepness * raw)


def _softmax(raw: Any) -> Any:
    powers = np.exp((raw - raw.max(axis=0)).astype(np.float64)).astype(raw.dtype)
    return powers / np.cumsum(powers, axis=0, dtype=np.float64)[-1].astype(raw.dtype)


def boosted(boost: Boost, roots: Indices, leaf: Mask) -> Scoring:
    groups = len(boost.start)
    classes = boost.threshold.count if boost.threshold else max(2, groups)
    values = np.where(leaf, boost.values, 0).astype(np.float64)
    if groups > 1:
        group_of_node = np.repeat(boost.groups, np.diff(roots, append=len(leaf)))
        is_own_class = group_of_node[:, None] == np.arange(classes)
        scores = np.where(is_own_class, values[:, None], 0.0)
    else:
        scores = _multiples(values, classes)

    base: Floats
    if groups > 1:
        base = boost.start.astype(np.float64)
        softmax_slack = LINK_ULPS * float(np.finfo(boost.values.dtype).eps)
        slack = softmax_slack if boost.link == "probability" else 0.0
        error_factor = 1
    else:
        base, slack = _base_and_slack_of_one_score(boost)
        error_factor = band_error_factor(classes)
    if len(roots) == 1:
        return _one_tree(boost, leaf, scores, base, boost.divisor)

    # Two classes are compared at a time, so the two largest errors count.
    errors = [_sum_error(boost, roots, leaf, group) for group in range(groups)]
    error = sum(sorted(errors)[-2:])
    # The larger factor covers the last two roundings where the divisor is below 1.
    tolerance = (error + slack * max(boost.divisor, 1)) * error_factor * _SAFETY + 2.0**-100
    return Scoring(scores, base, tolerance, boost, unit=boost.divisor)


def _base_and_slack_of_one_score(boost: Boost) -> tuple[Floats, float]:
    """The base scores that make neighbouring classes tie at each cut in the one raw score, and how
    far rounding may move a cut."""
    if boost.threshold or boost.link == "probability":
        threshold = boost.threshold or Threshold((0.5,))
        cuts, slack = threshold.crossings(boost.values.dtype, boost.steepness, boost.is_exponential)
    else:
        cuts, slack = [boost.cut], 0.0
    sums_at_cuts = np.array(cuts) * boost.divisor
    base = np.append(0.0, np.cumsum(float(boost.start[0]) - sums_at_cuts))
    slack += math.ulp(np.abs(base).max()) + math.ulp(np.abs(sums_at_cuts).max())
    return base, slack


def _multiples(values: Floats, classes: int) -> Floats:
    return np.column_stack([np.zeros(len(values)), *(k * values for k in range(1, classes))])


def summed(
    forest: Forest,
    threshold: Threshold | None,
    response: Callable[[Floats], Floats] | None = None,
    is_exponential: bool = False,
    cut: float = 0.0,
) -> Scoring:
    """The scoring of leaves that are added in float64, to one raw score or one for each class. With
    no threshold, one raw score gives the second class above the `cut`."""
    values, roots, leaf = forest.nodes.value, forest.roots, forest.is_leaf
    if values.shape[1] > 1:
        return soft_vote(values, roots, leaf, threshold=None, divisor=1)
    boost = Boost.single(values[:, 0], len(roots), 0.0, threshold)
    boost = replace(boost, cut=cut, response=response, is_exponential=is_exponential)
    return boosted(boost, roots, leaf)


def _sum_error(boost: Boost, roots: Indices, leaf: Mask, group: int) -> float:
    """A bound on the rounding error in one group's raw score."""
    own = boost.groups == group
    values = boost.values.astype(np.float64)
    lows = np.minimum.reduceat(np.where(leaf, values, np.inf), roots)[own]
    highs = np.maximum.reduceat(np.where(leaf, values, -np.inf), roots)[own]
    start = float(boost.start[group])
    terms = np.maximum(np.abs(lows), np.abs(highs))
    partial_sums = np.maximum(np.abs(start + np.cumsum(lows)), np.abs(start + np.cumsum(highs)))
    limits = np.finfo(boost.values.dtype)
    if not abs(start) + terms.sum() < float(limits.max) / 4:
        raise UnsupportedModelError("the model's scores are so large that their sum may overflow")
    unit = float(limits.eps) / 2
    # One more rounding of each term covers a fused multiply-add, and a division at the end.
    rounded_sizes = float(partial_sums.sum() + terms.sum() + abs(start))
    return unit * (1 + unit) ** len(terms) * rounded_sizes


def _one_tree(
    decide: Callable[[Indices], Indices], leaf: Mask, graded: Floats, base: Floats, unit: float
) -> Scoring:
    """Each leaf scores 1 for the class that the library gives it, which leaves no ties."""
    leaves = np.flatnonzero(leaf)
    scores = np.zeros_like(graded)
    scores[leaves, decide(leaves[:, None])] = 1.0
    return Scoring(
        scores, np.zeros(len(base)), 0.0, decide, graded=graded, graded_base=base, unit=unit
    )
