"""Choosing terms: add the best one until there are enough, then try to improve each in turn."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from obx.base.deadline import Deadline, OutOfTime
from obx.review.suggestions.joint_terms import joint_terms
from obx.review.suggestions.proposals import (
    AxisEffects,
    RowEstimates,
    TermBands,
    price,
    proposals,
    success,
)
from obx.review.suggestions.proving import RowWithTerms
from obx.review.suggestions.surrogate import Flags, Ints, Reals, Surrogate
from obx.space.formulas import Formula, Within

# In each pass, leads are divided by this share of the rows' usual margin before `success` judges
# them. The smaller the share, the closer success comes to a plain yes or no.
_SOFTNESS = (0.4, 0.4, 0.3, 0.3, 0.2, 0.2, 0.15, 0.15)

# So many of the best proposals are checked by local search, since estimates may promise too much.
_PROPOSALS_CHECKED = 3

# Where no single term helps, joint terms are sought for about so many rows.
_ROWS_FOR_JOINT_TERMS = 8

# A climb is one run of local search. A model of few trees gets more climbs, since its lead is flat
# in most places: about enough to visit so many trees in all.
_FEWEST_CLIMBS = 4
_MOST_CLIMBS = 24
_TREES_CLIMBED = 200

# The lead in a cell that is outside a row's box.
_OUTSIDE = -1e30


@dataclass(frozen=True, eq=False)
class _Candidate:
    """A term, with the cells that it allows as `box`, and the `rows` that have it."""

    bands: TermBands
    box: Flags
    rows: Flags
    price: float


@dataclass(frozen=True, eq=False)
class _State:
    """The terms chosen so far, and what local search found in the boxes that they leave.

    `leads` has each row's highest lead in each cell. `peaks` has the point where it is highest.
    """

    terms: tuple[_Candidate, ...]
    leads: Reals
    peaks: Ints


class TermSearch:
    """Chooses terms for the `gaps`, which are rows that their own terms do not explain.

    `sizes` counts the table's rows of each class. No term uses an `excluded` attribute, or more
    than so many `intervals` of one attribute.
    """

    def __init__(
        self,
        surrogate: Surrogate,
        gaps: Sequence[RowWithTerms],
        sizes: Mapping[int, int],
        excluded: Collection[int],
        intervals: int,
    ) -> None:
        self._intervals = intervals
        self._surrogate = surrogate
        self._axes = surrogate.axes
        self._predicted = np.array([gap.predicted for gap in gaps])
        self._weights = _row_weights(gaps, sizes)
        self._points = np.array([surrogate.point(gap.instance) for gap in gaps], np.int32)
        self._boxes = _row_boxes(surrogate, gaps)
        # For each axis that a term may use, the band of each cell.
        self._band_of_cell = {
            number: np.array([axis.bands.cells.index(key) for key in axis.cells.starts])
            for number, axis in enumerate(self._axes)
            if axis.position not in excluded and len(axis.bands.cells) > 1
        }
        climbs = _TREES_CLIMBED // surrogate.trees
        self._climbs = min(max(climbs, _FEWEST_CLIMBS), _MOST_CLIMBS)
        self._margin = self._usual_margin()
        self._lead_scale = self._margin
        self.is_finished = False

    def terms(self, limit: int, deadline: Deadline) -> list[tuple[Within, ...]]:
        """Each term as its conditions. When time runs out, the best that were found."""
        state = _State((), np.zeros(self._boxes.shape), self._points)
        every_row = np.ones(len(self._points), dtype=bool)
        with suppress(OutOfTime):
            state = self._reclimbed(state, (), every_row, deadline)
            for pass_number, softness in enumerate(_SOFTNESS):
                self._rescale(state, softness)
                for turn, term in enumerate(state.terms, pass_number):
                    state = self._improved(state, term, turn, deadline)
                # Add terms until an attempt has failed for every class in a row.
                failures = 0
                while len(state.terms) < limit and failures < len(self._class_masks):
                    before = state
                    self._rescale(state, softness)
                    state = self._improved(state, None, len(state.terms) + failures, deadline)
                    is_last_attempt = failures == len(self._class_masks) - 1
                    if state is before and is_last_attempt:
                        state = self._with_joint_terms(state, limit, deadline)
                    failures = failures + 1 if state is before else 0
            self.is_finished = True
        return [tuple(self._conditions(term.bands)) for term in state.terms]

    def _rescale(self, state: _State, softness: float) -> None:
        """Set the scale of leads. It grows if most rows are far from explained, so that progress
        on those rows still counts."""
        usual_lead = float(np.median(state.leads.max(axis=1)))
        self._lead_scale = softness * max(self._margin, usual_lead)

    @property
    def _class_masks(self) -> list[Reals]:
        """The rows of each class. Proposals serve each in turn, so that no class is passed over."""
        return [(self._predicted == each).astype(float) for each in np.unique(self._predicted)]

    def _improved(
        self, state: _State, old: _Candidate | None, turn: int, deadline: Deadline
    ) -> _State:
        """Try to replace or drop the term `old`, or to add a term if it is None.

        The state itself is returned if nothing is better.
        """
        others = tuple(term for term in state.terms if term is not old)
        if old is None:
            without_old = state
            start = {}
            place = len(others)
        else:
            without_old = self._reclimbed(state, others, old.rows, deadline)
            start = old.bands
            place = state.terms.index(old)
        masks = self._class_masks
        focus = masks[turn % len(masks)]
        proposed = proposals(self._estimates(without_old, deadline), focus, start)
        states = [without_old, state]
        for term in map(self._candidate, proposed[:_PROPOSALS_CHECKED]):
            if old is None or (term.box != old.box).any():
                terms = (*others[:place], term, *others[place:])
                states.append(self._reclimbed(without_old, terms, term.rows, deadline, added=term))
        return max(states, key=self._objective)

    def _with_joint_terms(self, state: _State, limit: int, deadline: Deadline) -> _State:
        """Add the several terms that some unexplained row needs, if that is better."""
        best = state
        best_gain = 0.0
        objective = self._objective(state)
        unexplained = np.flatnonzero(state.leads.max(axis=1) >= 0).tolist()
        stride = len(unexplained) // _ROWS_FOR_JOINT_TERMS + 1
        for row in unexplained[::stride]:
            terms = tuple(map(self._candidate, self._needed_by(state, row, deadline)))
            if not terms or len(state.terms) + len(terms) > limit:
                continue
            rows = np.logical_or.reduce([term.rows for term in terms])
            joined = self._reclimbed(state, (*state.terms, *terms), rows, deadline)
            gain_per_term = (self._objective(joined) - objective) / len(terms)
            if gain_per_term > best_gain:
                best = joined
                best_gain = gain_per_term
        return best

    def _needed_by(self, state: _State, row: int, deadline: Deadline) -> list[TermBands]:
        point = self._points[row]
        own_terms = [term.box for term in state.terms if term.rows[row]]
        box = np.logical_and.reduce([self._boxes[row], *own_terms])

        def suffices(bands: TermBands) -> bool:
            deadline.check()
            leads = np.full(len(box), _OUTSIDE)
            narrowed = box & self._box(bands)
            self._surrogate.climb(narrowed, self._predicted[row], point.copy(), self._climbs, leads)
            return bool(leads.max() < 0)

        own_bands = {
            number: int(band_of_cell[point[number] - self._axes[number].start])
            for number, band_of_cell in self._band_of_cell.items()
        }
        all_bands = {number: self._axes[number].bands for number in own_bands}
        return joint_terms(all_bands, own_bands, suffices)

    def _reclimbed(
        self,
        state: _State,
        terms: tuple[_Candidate, ...],
        rows: Flags,
        deadline: Deadline,
        added: _Candidate | None = None,
    ) -> _State:
        """The state under other terms. They change only these rows' boxes, which are climbed again.

        `added` is the one new term, if that is the only change.
        """
        boxes = self._boxes.copy()
        for term in terms:
            boxes[term.rows] &= term.box
        leads = np.where(boxes, state.leads, _OUTSIDE)
        peaks = state.peaks.copy()
        if added:
            # A row whose highest point is still in its box has the same lead as before.
            rows = rows & ~added.box[peaks].all(axis=1)
        leads[rows] = _OUTSIDE
        predicted = self._predicted.tolist()
        for row in np.flatnonzero(rows).tolist():
            deadline.check()
            self._surrogate.climb(boxes[row], predicted[row], peaks[row], self._climbs, leads[row])
        return _State(terms, leads, peaks)

    def _objective(self, state: _State) -> float:
        """The weighted share of rows that are explained, smoothed, less the terms' prices."""
        successes = success(state.leads.max(axis=1) / self._lead_scale)
        return float(self._weights @ successes) - sum(term.price for term in state.terms)

    def _estimates(self, state: _State, deadline: Deadline) -> RowEstimates:
        leads = state.leads / self._lead_scale
        highest = leads.max(axis=1)
        return RowEstimates(
            leads=highest,
            successes=success(highest),
            weights=self._weights,
            effects={number: self._effects(number, leads) for number in self._band_of_cell},
            intervals=self._intervals,
            deadline=deadline,
        )

    def _effects(self, number: int, leads: Reals) -> AxisEffects:
        axis = self._axes[number]
        band_of_cell = self._band_of_cell[number]
        first_cells = np.flatnonzero(np.diff(band_of_cell, prepend=-1))
        lead_by_band = np.maximum.reduceat(leads[:, axis.span], first_cells, axis=1)
        drops = lead_by_band.max(axis=1, keepdims=True) - lead_by_band
        own = band_of_cell[self._points[:, number] - axis.start]
        order = drops.argsort(axis=1, kind="stable").astype(np.int32)
        return AxisEffects(axis.bands, own, drops, order)

    def _box(self, bands: TermBands) -> Flags:
        box = np.ones(self._boxes.shape[1], dtype=bool)
        for number, chosen in bands.items():
            box[self._axes[number].span] = chosen[self._band_of_cell[number]]
        return box

    def _candidate(self, bands: TermBands) -> _Candidate:
        box = self._box(bands)
        prices = [price(self._axes[n].bands, chosen[None])[0] for n, chosen in bands.items()]
        rows = np.all(box[self._points], axis=1)
        return _Candidate(bands, box, rows, sum(prices))

    def _conditions(self, bands: TermBands) -> Iterator[Within]:
        for number in sorted(bands):
            axis = self._axes[number]
            values = axis.bands.values(bands[number])
            yield Within(axis.position, values, axis.bands.attribute.domain)

    def _usual_margin(self) -> float:
        """How far the rows themselves are from another class, on average."""
        leads = np.full(self._boxes.shape, _OUTSIDE)
        for point, predicted, own in zip(self._points, self._predicted, leads, strict=True):
            box = np.zeros(len(own), dtype=bool)
            box[point] = True
            self._surrogate.climb(box, predicted, point.copy(), 1, own)
        return float(np.abs(leads.max(axis=1)).mean()) or 1.0


def _row_weights(gaps: Sequence[RowWithTerms], sizes: Mapping[int, int]) -> Reals:
    """Weights that lie halfway between counting all rows equally, and all classes equally.

    A class that the table lacks counts as if it filled the table, which is little for each row.
    """
    total = sum(sizes.values())
    class_sizes = np.array([sizes[gap.predicted] or total for gap in gaps])
    weights = class_sizes**-0.5
    return weights / weights.sum()


def _row_boxes(surrogate: Surrogate, gaps: Sequence[RowWithTerms]) -> Flags:
    """For each row, the cells that the terms it has already leave to it."""
    term_boxes: dict[Formula, Flags] = {}
    boxes = np.ones((len(gaps), surrogate.cells), dtype=bool)
    for box, gap in zip(boxes, gaps, strict=True):
        for term in gap.terms:
            if term not in term_boxes:
                term_boxes[term] = surrogate.box(term)
            box &= term_boxes[term]
    return boxes
