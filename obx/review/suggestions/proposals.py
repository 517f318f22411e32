"""Candidate terms, ranked by an estimate that takes each attribute's effect to be independent."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from obx.base.deadline import Deadline
from obx.native.core import band_gains
from obx.review.suggestions.bands import Bands
from obx.review.suggestions.surrogate import Flags, Ints, Reals

# What a cut must gain to be worth reading, and what each digit beyond a round number adds to that.
# Both are shares of the rows that are still unexplained.
_CUT_PRICE = 0.0003
_DIGIT_PRICE = 0.0003
# A number in either of two ranges is seldom a thing that an expert has a name for.
_GAP_PRICE = 0.01
# So many of the best terms on one axis are each paired with so many of the best axes.
_SEEDS = 3
_PARTNERS = 12
# Past this number of bands, not every move is tried.
_MOST_MOVES = 400

# A term: for each of one or two axes, by its number, the bands that the term allows.
TermBands = dict[int, Flags]


class _Scored(NamedTuple):
    gain: float
    term: TermBands


@dataclass(frozen=True, eq=False)
class AxisEffects:
    """What narrowing one axis would do to each row."""

    bands: Bands
    # The band that each row's own value is in.
    own: Ints
    # For each row and band, how far the row's highest lead drops if its box is held to that band.
    drops: Reals
    # For each row, the bands from the least drop to the greatest.
    order: Ints


@dataclass(frozen=True, eq=False)
class RowEstimates:
    """Each row's highest lead under the terms chosen so far, its `success`, and its weight.

    A new term may use the axes in `effects`, and at most so many `intervals` of each.
    """

    leads: Reals
    successes: Reals
    weights: Reals
    effects: dict[int, AxisEffects]
    intervals: int
    deadline: Deadline


def proposals(estimates: RowEstimates, focus: Reals, start: TermBands) -> list[TermBands]:
    """Candidate terms, the best first.

    Some are grown from the term `start`, and some from the terms on one axis that best serve the
    rows in `focus`, which has a 1 for each of those rows and a 0 for the others.
    """
    focused = replace(estimates, weights=estimates.weights * focus)
    singles = _best_first([_improved_on_axis(focused, {}, axis) for axis in estimates.effects])
    partners = [axis for single in singles[:_PARTNERS] for axis in single]
    seeds = singles[:_SEEDS] + [{axis: chosen} for axis, chosen in start.items()]
    found = [_improved_on_each_axis(estimates, start)] if start else []
    for seed in seeds:
        pairs = [_improved_on_axis(focused, seed, axis) for axis in partners if axis not in seed]
        promising = _best_first(pairs)[:2] if pairs else [seed]
        found += [_improved_on_each_axis(estimates, term) for term in promising]
    distinct = {_hashable(term): term for term in _best_first(found)}
    return [term for term in distinct.values() if term]


def success(leads: Reals) -> Reals:
    """A smooth "is explained": near 1 for a very negative lead, and near 0 for a very positive one.

    The native `band_gains` computes the same function.
    """
    return 0.5 - 0.5 * leads / np.sqrt(1.0 + leads * leads)


def price(bands: Bands, sets: Flags) -> Reals:
    """What each set of bands must gain to be worth reading."""
    if not bands.attribute.is_numeric:
        return np.where(sets.all(axis=1), 0.0, _CUT_PRICE)
    has_cut = sets[:, 1:] != sets[:, :-1]
    cut_prices = _CUT_PRICE + _DIGIT_PRICE * bands.extra_digits
    gaps = np.maximum(_interval_counts(bands, sets) - 1, 0)
    return has_cut @ cut_prices + _GAP_PRICE * gaps


def _interval_counts(bands: Bands, sets: Flags) -> Ints:
    # The missing value is the last band, and belongs to no interval.
    numbers = sets[:, :-1] if bands.attribute.may_be_missing else sets
    starts_at_first_band = numbers[:, :1].sum(axis=1)
    later_starts = (numbers[:, 1:] > numbers[:, :-1]).sum(axis=1)
    return starts_at_first_band + later_starts


def _hashable(term: TermBands) -> tuple[tuple[int, bytes], ...]:
    return tuple((axis, term[axis].tobytes()) for axis in sorted(term))


def _best_first(scored: Sequence[_Scored]) -> list[TermBands]:
    return [each.term for each in sorted(scored, key=lambda each: -each.gain)]


def _improved_on_each_axis(estimates: RowEstimates, term: TermBands) -> _Scored:
    """Improve the term on one axis after another, twice round."""
    scored = _Scored(0.0, term)
    for axis in [*term, *term]:
        scored = _improved_on_axis(estimates, scored.term, axis)
    return scored


def _improved_on_axis(estimates: RowEstimates, term: TermBands, axis: int) -> _Scored:
    """Hill-climb over the sets of bands of one axis, with the rest of the term held fixed."""
    rest = {other: chosen for other, chosen in term.items() if other != axis}
    leads = estimates.leads
    weights = estimates.weights
    price_of_rest = 0.0
    for other, chosen in rest.items():
        effect = estimates.effects[other]
        leads = leads - effect.drops[:, chosen].min(axis=1)
        # A term does nothing for a row that lacks it.
        weights = weights * chosen[effect.own]
        price_of_rest += price(effect.bands, chosen[None])[0]
    states = np.stack([leads, estimates.successes, weights])

    effect = estimates.effects[axis]
    chosen = term.get(axis, np.ones(len(effect.bands.cells), dtype=bool))
    best_gain = -np.inf
    while True:
        estimates.deadline.check()
        sets = _neighbours(effect.bands, chosen, estimates.intervals)
        gains = band_gains(sets, effect.own, effect.order, effect.drops, states)
        gains -= price(effect.bands, sets)
        if gains.max() <= best_gain + 1e-12:
            break
        best_gain = gains.max()
        chosen = sets[gains.argmax()]
    improved = rest if chosen.all() else {**rest, axis: chosen}
    return _Scored(best_gain - price_of_rest, improved)


def _neighbours(bands: Bands, chosen: Flags, most_intervals: int) -> Flags:
    """This set of bands, and then each non-empty set that is one move away from it."""
    moves = _moves(len(chosen), bands.attribute.is_numeric)
    moved = np.concatenate([chosen & ~moves, chosen | moves])
    is_new = (moved != chosen).any(axis=1)
    sets = np.concatenate([chosen[None], moved[is_new & moved.any(axis=1)]])
    if bands.attribute.is_numeric:
        return sets[_interval_counts(bands, sets) <= most_intervals]
    return sets


@lru_cache(maxsize=256)
def _moves(count: int, is_ordered: bool) -> Flags:
    """Sets of bands to add or take away in one step."""
    single = np.eye(count, dtype=bool)
    if not is_ordered:
        return np.concatenate([single, ~single]) if count <= _MOST_MOVES else single
    bands = np.arange(count)
    return np.array([(first <= bands) & (bands < stop) for first, stop in _runs(count)])


def _runs(count: int) -> Iterator[tuple[int, int]]:
    """Ranges of bands: all below a band, all from it on, it alone, and it with the next two."""
    for first in range(0, count, count // _MOST_MOVES + 1):
        yield from ((0, first), (first, count), (first, first + 1), (first, first + 3))
