"""Candidate terms, ranked by an estimate that takes each attribute's effect to be independent."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from obx.base.deadline import Deadline
from obx.native.core import band_gains
from obx.review.suggestions.bands import Bands
from obx.review.suggestions.surrogate import Flags, Ints, Reals

# What a cut must earn, and each odd digit of it, as shares of the rows that are still open.
_CUT_PRICE, _DIGIT_PRICE = 0.0003, 0.0003
# A number in either of two ranges is seldom a thing that an expert has a name for.
_GAP_PRICE = 0.01
_PAIRED, _PARTNERS = 3, 12
_MOST_MOVES = 400

# A term is a set of bands for each of one or two axes.
Choice = dict[int, Flags]


@dataclass(frozen=True, eq=False)
class Slope:
    """For each row and each band of one axis, how far the lead drops if held to that band."""

    bands: Bands
    own: Ints
    drops: Reals
    order: Ints


@dataclass(frozen=True, eq=False)
class Outlook:
    """The rows as the terms so far leave them. A term may use the axes in `slopes`, and so many
    `intervals` of each."""

    leads: Reals
    successes: Reals
    weights: Reals
    slopes: dict[int, Slope]
    intervals: int
    deadline: Deadline


def proposals(outlook: Outlook, focus: Reals, start: Choice) -> list[Choice]:
    """The best first. Some are grown from `start`, and some from what serves the rows in focus."""
    focused = replace(outlook, weights=outlook.weights * focus)
    singles = _best_first([_improved(focused, {}, axis) for axis in outlook.slopes])
    partners = [axis for _, choice in singles[:_PARTNERS] for axis in choice]
    seeds = [choice for _, choice in singles[:_PAIRED]]
    found = [_polished(outlook, start)] if start else []
    for seed in [*seeds, *({axis: chosen} for axis, chosen in start.items())]:
        pairs = [_improved(focused, seed, axis) for axis in partners if axis not in seed]
        found += [_polished(outlook, pair) for _, pair in _best_first(pairs)[:2] or [(0, seed)]]
    distinct = {
        tuple((axis, choice[axis].tobytes()) for axis in sorted(choice)): choice
        for _, choice in _best_first(found)
    }
    return [choice for choice in distinct.values() if choice]


def success(leads: Reals) -> Reals:
    """A smooth "is explained", from 0 to 1, as `band_gains` has it too."""
    return 0.5 - 0.5 * leads / np.sqrt(1.0 + leads * leads)


def price(bands: Bands, sets: Flags) -> Reals:
    """What each set must earn to be worth reading."""
    if not bands.attribute.is_numeric:
        return np.where(sets.all(axis=1), 0.0, _CUT_PRICE)
    cuts = (sets[:, 1:] != sets[:, :-1]) @ (_CUT_PRICE + _DIGIT_PRICE * bands.oddness)
    return cuts + _GAP_PRICE * np.maximum(_intervals(bands, sets) - 1, 0)


def _intervals(bands: Bands, sets: Flags) -> Ints:
    numbers = sets[:, : sets.shape[1] - bands.attribute.may_be_missing]
    return numbers[:, :1].sum(axis=1) + (numbers[:, 1:] > numbers[:, :-1]).sum(axis=1)


def _best_first(scored: Sequence[tuple[float, Choice]]) -> list[tuple[float, Choice]]:
    return sorted(scored, key=lambda pair: -pair[0])


def _polished(outlook: Outlook, choice: Choice) -> tuple[float, Choice]:
    gain = 0.0
    for axis in [*choice] * 2:
        gain, choice = _improved(outlook, choice, axis)
    return gain, choice


def _improved(outlook: Outlook, choice: Choice, axis: int) -> tuple[float, Choice]:
    """Climb over the sets of one axis, with the rest of the term held."""
    rest = {other: chosen for other, chosen in choice.items() if other != axis}
    leads, weights, paid = outlook.leads, outlook.weights, 0.0
    for other, chosen in rest.items():
        slope = outlook.slopes[other]
        leads = leads - slope.drops[:, chosen].min(axis=1)
        weights = weights * chosen[slope.own]
        paid += price(slope.bands, chosen[None])[0]
    slope, best = outlook.slopes[axis], -np.inf
    chosen = choice.get(axis, np.ones(len(slope.bands.cells), dtype=bool))
    states = np.stack([leads, outlook.successes, weights])
    while True:
        outlook.deadline.check()
        moves = _moves(len(chosen), slope.bands.attribute.is_numeric)
        sets = np.concatenate([chosen[None], chosen & ~moves, chosen | moves])
        sets = sets[np.append(True, (sets[1:] != chosen).any(axis=1) & sets[1:].any(axis=1))]
        if slope.bands.attribute.is_numeric:
            sets = sets[_intervals(slope.bands, sets) <= outlook.intervals]
        totals = band_gains(sets, slope.own, slope.order, slope.drops, states)
        totals -= price(slope.bands, sets)
        if totals.max() <= best + 1e-12:
            return best - paid, rest if chosen.all() else {**rest, axis: chosen}
        best, chosen = totals.max(), sets[totals.argmax()]


@lru_cache(maxsize=256)
def _moves(count: int, is_ordered: bool) -> Flags:
    """Sets of bands to add or take away in one step."""
    single = np.eye(count, dtype=bool)
    if not is_ordered:
        return np.concatenate([single, ~single]) if count <= _MOST_MOVES else single
    bands = np.arange(count)
    return np.array([(first <= bands) & (bands < stop) for first, stop in _runs(count)])


def _runs(count: int) -> Iterator[tuple[int, int]]:
    for first in range(0, count, count // _MOST_MOVES + 1):
        yield from ((0, first), (first, count), (first, first + 1), (first, first + 3))
