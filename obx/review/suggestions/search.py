"""Choosing terms: add the best one until there are enough, then try to better each in turn."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from obx.base.deadline import Deadline, OutOfTime
from obx.review.suggestions.joint_terms import joint_terms
from obx.review.suggestions.proposals import Choice, Outlook, Slope, price, proposals, success
from obx.review.suggestions.proving import RowWithTerms
from obx.review.suggestions.surrogate import Flags, Ints, Reals, Surrogate
from obx.space.formulas import Within

# How soft "is explained" is in each pass, as a share of the rows' usual margin.
_SOFTNESS = (0.4, 0.4, 0.3, 0.3, 0.2, 0.2, 0.15, 0.15)

# So many proposals for each place are climbed, since they may promise too much.
_TRIED = 3

# Where no single term helps, so many rows are asked what they need.
_ROWS_ASKED = 8

# A small model is climbed more often, as its plateaus hide its peaks.
_FEWEST_CLIMBS, _MOST_CLIMBS, _TREES_CLIMBED = 4, 24, 200

# The lead in a cell that is outside a row's box.
_OUTSIDE = -1e30


@dataclass(frozen=True, eq=False)
class _Term:
    choice: Choice
    box: Flags
    rows: Flags
    price: float


@dataclass(frozen=True, eq=False)
class _State:
    """Some terms, with each row's highest lead in each cell, and its highest point, under them."""

    terms: tuple[_Term, ...]
    leads: Reals
    peaks: Ints


class TermSearch:
    """`gaps` are the rows to serve, and `sizes` counts the table's rows of each class."""

    def __init__(
        self,
        surrogate: Surrogate,
        gaps: Sequence[RowWithTerms],
        sizes: Mapping[int, int],
        excluded: Collection[int],
        intervals: int,
    ) -> None:
        self._intervals = intervals
        self._surrogate, self._axes = surrogate, surrogate.axes
        self._predicted = np.array([gap.predicted for gap in gaps])
        # Halfway between equal rows and equal classes; a class that the table lacks counts little.
        weights = np.array([sizes[gap.predicted] or sum(sizes.values()) for gap in gaps]) ** -0.5
        self._weights = weights / weights.sum()
        self._points = np.array([surrogate.point(gap.instance) for gap in gaps], np.int32)
        boxes = {f: surrogate.box(f) for f in dict.fromkeys(f for g in gaps for f in g.terms)}
        everything = np.ones(surrogate.cells, dtype=bool)
        self._boxes = np.array(
            [np.logical_and.reduce([everything, *map(boxes.__getitem__, g.terms)]) for g in gaps]
        )
        # For each axis that a term may use, the band of each cell.
        self._bands = {
            number: np.array([axis.bands.cells.index(key) for key in axis.cells.starts])
            for number, axis in enumerate(self._axes)
            if axis.position not in excluded and len(axis.bands.cells) > 1
        }
        climbs = _TREES_CLIMBED // surrogate.trees
        self._climbs = min(max(climbs, _FEWEST_CLIMBS), _MOST_CLIMBS)
        self._scale = self._margin = self._usual_margin()
        self.is_finished = False

    def terms(self, limit: int, deadline: Deadline) -> list[tuple[Within, ...]]:
        """Each term as its conditions. When time runs out, the best that were found."""
        state = _State((), np.zeros(self._boxes.shape), self._points)
        with suppress(OutOfTime):
            state = self._with(state, (), np.ones(len(self._points), dtype=bool), deadline)
            for number, softness in enumerate(_SOFTNESS):
                self._rescale(state, softness)
                for turn, term in enumerate([*state.terms], number):
                    state = self._bettered(state, term, turn, deadline)
                failures = 0
                while len(state.terms) < limit and failures < len(self._foci):
                    before = state
                    self._rescale(state, softness)
                    state = self._bettered(state, None, len(state.terms) + failures, deadline)
                    if state is before and failures == len(self._foci) - 1:
                        state = self._with_joint_terms(state, limit, deadline)
                    failures = failures + 1 if state is before else 0
            self.is_finished = True
        return [tuple(self._conditions(term.choice)) for term in state.terms]

    def _rescale(self, state: _State, softness: float) -> None:
        """Where the terms leave most rows far from explained, success must reach that far."""
        self._scale = softness * max(self._margin, float(np.median(state.leads.max(axis=1))))

    @property
    def _foci(self) -> list[Reals]:
        """Terms are seeded for each class in turn, so that none is passed over."""
        return [(self._predicted == each).astype(float) for each in np.unique(self._predicted)]

    def _bettered(self, state: _State, old: _Term | None, turn: int, deadline: Deadline) -> _State:
        """With one more term, or another in the place of `old`, if that is better."""
        others = tuple(term for term in state.terms if term is not old)
        without = self._with(state, others, old.rows, deadline) if old else state
        foci, start = self._foci, old.choice if old else {}
        choices = proposals(self._outlook(without, deadline), foci[turn % len(foci)], start)
        states, place = [without, state], state.terms.index(old) if old else len(others)
        for term in map(self._term, choices[:_TRIED]):
            if old is None or (term.box != old.box).any():
                terms = (*others[:place], term, *others[place:])
                states.append(self._with(without, terms, term.rows, deadline, term))
        return max(states, key=self._worth)

    def _with_joint_terms(self, state: _State, limit: int, deadline: Deadline) -> _State:
        """With the several terms that some open row needs, if that is better."""
        best, best_gain, worth = state, 0.0, self._worth(state)
        open_rows = np.flatnonzero(state.leads.max(axis=1) >= 0).tolist()
        for row in open_rows[:: len(open_rows) // _ROWS_ASKED + 1]:
            terms = tuple(map(self._term, self._needed_by(state, row, deadline)))
            if 0 < len(terms) <= limit - len(state.terms):
                rows = np.logical_or.reduce([term.rows for term in terms])
                joined = self._with(state, (*state.terms, *terms), rows, deadline)
                if (gain := (self._worth(joined) - worth) / len(terms)) > best_gain:
                    best, best_gain = joined, gain
        return best

    def _needed_by(self, state: _State, row: int, deadline: Deadline) -> list[Choice]:
        point, own_terms = self._points[row], [t.box for t in state.terms if t.rows[row]]
        box = np.logical_and.reduce([self._boxes[row], *own_terms])

        def suffices(choice: Choice) -> bool:
            deadline.check()
            leads, held = np.full(len(box), _OUTSIDE), box & self._box(choice)
            self._surrogate.climb(held, self._predicted[row], point.copy(), self._climbs, leads)
            return bool(leads.max() < 0)

        own = {n: int(bands[point[n] - self._axes[n].start]) for n, bands in self._bands.items()}
        return joint_terms({number: self._axes[number].bands for number in own}, own, suffices)

    def _with(
        self,
        state: _State,
        terms: tuple[_Term, ...],
        rows: Flags,
        deadline: Deadline,
        added: _Term | None = None,
    ) -> _State:
        """The state under other terms, which make a difference only to these rows."""
        boxes = self._boxes.copy()
        for term in terms:
            boxes[term.rows] &= term.box
        leads, peaks = np.where(boxes, state.leads, _OUTSIDE), state.peaks.copy()
        if added:
            # A row whose highest point is still in its box has the same lead as before.
            rows = rows & ~added.box[peaks].all(axis=1)
        leads[rows] = _OUTSIDE
        climb, predicted = self._surrogate.climb, self._predicted.tolist()
        for row in np.flatnonzero(rows).tolist():
            deadline.check()
            climb(boxes[row], predicted[row], peaks[row], self._climbs, leads[row])
        return _State(terms, leads, peaks)

    def _worth(self, state: _State) -> float:
        successes = success(state.leads.max(axis=1) / self._scale)
        return float(self._weights @ successes) - sum(term.price for term in state.terms)

    def _outlook(self, state: _State, deadline: Deadline) -> Outlook:
        leads, slopes = state.leads / self._scale, {}
        highest = leads.max(axis=1)
        for number, bands in self._bands.items():
            axis, firsts = self._axes[number], np.flatnonzero(np.diff(bands, prepend=-1))
            by_band = np.maximum.reduceat(leads[:, axis.span], firsts, axis=1)
            drops = by_band.max(axis=1, keepdims=True) - by_band
            own = bands[self._points[:, number] - axis.start]
            order = drops.argsort(axis=1, kind="stable").astype(np.int32)
            slopes[number] = Slope(axis.bands, own, drops, order)
        return Outlook(highest, success(highest), self._weights, slopes, self._intervals, deadline)

    def _box(self, choice: Choice) -> Flags:
        box = np.ones(self._boxes.shape[1], dtype=bool)
        for number, chosen in choice.items():
            box[self._axes[number].span] = chosen[self._bands[number]]
        return box

    def _term(self, choice: Choice) -> _Term:
        box = self._box(choice)
        prices = [price(self._axes[n].bands, chosen[None])[0] for n, chosen in choice.items()]
        return _Term(choice, box, np.all(box[self._points], axis=1), sum(prices))

    def _conditions(self, choice: Choice) -> Iterator[Within]:
        for number in sorted(choice):
            axis = self._axes[number]
            values = axis.bands.values(choice[number])
            yield Within(axis.position, values, axis.bands.attribute.domain)

    def _usual_margin(self) -> float:
        """How far the rows themselves are from another class, on average."""
        leads = np.full(self._boxes.shape, _OUTSIDE)
        for point, predicted, own in zip(self._points, self._predicted, leads, strict=True):
            box = np.zeros(len(own), dtype=bool)
            box[point] = True
            self._surrogate.climb(box, predicted, point.copy(), 1, own)
        return float(np.abs(leads.max(axis=1)).mean()) or 1.0
