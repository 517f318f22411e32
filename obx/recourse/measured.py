"""A cheap plan for a model that can only be asked: a local search on a grid, in batches.

Each round takes a few points on the front of cost against lead, and tries every single move from
each. Real rows of a wanted class give a start where single moves lead nowhere. The best plan is
then sought again on finer grids. Nothing is proved: a cheaper plan, or any, may be missed.
"""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

import numpy as np

from obx.backends.raw_scores import RawScores
from obx.base.batches import batches
from obx.base.deadline import Deadline, OutOfTime
from obx.context.context import Context
from obx.recourse.grid import Grid, Points, far_values, finer_values, ordinary_values
from obx.recourse.plans import MOST_COST, Plan, PlanSpace
from obx.results.phrases import none_found
from obx.space.attributes import Instance
from obx.space.column_arithmetic import Floats, Mask
from obx.space.formulas import all_of, positions
from obx.space.population import Population

# The search is bounded by counts, so that it gives the same plan each time.
_MOST_ROUNDS = 12
# It ends after so many rounds that make the best plan no cheaper.
_IDLE_ROUNDS = 2
_PARENTS = 5
_REFINEMENTS = 2
_MOST_TRIES_OF_A_ROUND = 4000
_COMPARED_ROWS = 300
_DONORS = 12
_PARTS_OF_A_DONOR = 8
_TRADE_OFFS = 40
_TYPICAL_ROWS = 1000


def measured_plan(
    context: Context,
    plans: PlanSpace,
    classes: Collection[int],
    deadline: Deadline,
    predict: Callable[[Instance], int],
) -> Plan:
    """The plan is confirmed by `predict`, which asks the model itself about one row."""
    search = _MeasuredSearch(context, plans, classes, deadline, _scorer(context).are_decisive)
    search.run()
    if search.best and predict(search.best) not in classes:
        search = _MeasuredSearch(context, plans, classes, deadline, trusts_scores=False)
        search.run()
    other, tries = search.best, search.tries
    # On its very boundary, a model may answer otherwise for one row than in a batch.
    if other is None or predict(other) not in classes:
        return Plan(plans.row, unsettled=none_found(tries, search.cut_short), tries=tries)
    cost = sum(plans.costs[position].at(other[position]) for position in plans.movable)
    capped = float(min(cost, MOST_COST))
    return Plan(plans.row, "found", other, cost=capped, unsettled=search.cut_short, tries=tries)


@dataclass(frozen=True)
class _Scorer:
    """If the `scores` `are_decisive`, the highest gave the class of each typical row. That saves
    asking the model for its classes as well."""

    scores: RawScores
    are_decisive: bool


def _scorer(context: Context) -> _Scorer:
    def made() -> _Scorer:
        typical = context.sampled(_TYPICAL_ROWS).population or ()
        scores = context.backend.raw_scores(typical)
        highest = scores.of(typical).argmax(axis=1)
        return _Scorer(scores, highest.tolist() == context.model.form.predict(typical))

    return context.data_cache.value("scorer", made)


class _MeasuredSearch:
    """`best` is the cheapest plan so far, whenever the search is stopped."""

    def __init__(
        self,
        context: Context,
        plans: PlanSpace,
        classes: Collection[int],
        deadline: Deadline,
        trusts_scores: bool,
    ) -> None:
        self.context = context
        self.plans = plans
        self.deadline = deadline
        self.trusts_scores = trusts_scores
        self.best: Instance | None = None
        self.tries = 0
        self.cut_short: str | None = None
        self._is_wanted = np.isin(np.arange(len(context.model.classes)), list(classes))
        assumed = [assumption.formula for assumption in context.space.assumptions]
        self._required = all_of([*plans.constraints, *assumed])
        self._tied = [own for own in map(positions, assumed) if len(own) > 1]
        self._random = np.random.default_rng(0)

    def run(self) -> None:
        try:
            if self.plans.movable:
                self._coarse_then_fine()
        except OutOfTime as stopped:
            self.cut_short = str(stopped)

    def _coarse_then_fine(self) -> None:
        plans = self.plans
        ordinary = ordinary_values(self.context, plans)
        grid = Grid(plans, plans.row, ordinary)
        self._search(grid, with_donors=True)
        if self.best is None and (far := far_values(plans, ordinary)) != ordinary:
            grid = Grid(plans, plans.row, far)
            self._search(grid, with_donors=False)
        for _ in range(_REFINEMENTS):
            if self.best is None or not (finer := finer_values(plans, grid, self.best)):
                return
            grid = Grid(plans, self.best, finer)
            self._search(grid, with_donors=False, rounds=min(len(finer), _IDLE_ROUNDS + 1))

    def _search(self, grid: Grid, with_donors: bool, rounds: int = _MOST_ROUNDS) -> None:
        tried = _Tried(grid, start_is_plan=self.best is not None)
        donors = self._donors(grid) if with_donors else np.empty((0, len(grid.row)), np.int32)
        groups = [np.isin(grid.positions, list(tied)) for tied in self._tied]
        points = [grid.start[None], _single_moves(grid, grid.start), *self._parts_of(grid, donors)]
        parents, idle = [grid.start], 0
        for turn in range(rounds):
            for parent in parents:
                # Attributes that an assumption ties together can only move together.
                points += (np.where(own, [grid.row, *donors], parent) for own in groups)
            least = tried.least_cost
            self._try(tried, np.concatenate(points, dtype=np.int32))
            idle = idle + 1 if least == tried.least_cost < np.inf else 0
            parents = tried.next_parents()
            if not parents or idle == _IDLE_ROUNDS:
                return
            points = [_single_moves(grid, parent) for parent in parents]
            if turn == 0:
                points += tried.sums_of_moves()

    def _donors(self, grid: Grid) -> Points:
        """The cheapest of some real rows of a wanted class."""
        data = self.context.population
        assert data is not None
        wanted = np.flatnonzero(self._is_wanted[self.context.predictions_by(self.deadline)])
        points = grid.nearest_points(data.take(wanted[:: len(wanted) // _COMPARED_ROWS + 1]))
        return points[np.argsort(grid.costs(points), kind="stable")[:_DONORS]]

    def _parts_of(self, grid: Grid, donors: Points) -> Iterator[Points]:
        """The row with some of each donor's values, from a few up to all."""
        for share in np.linspace(0, 1, _PARTS_OF_A_DONOR + 1)[1:]:
            yield np.where(self._random.random(donors.shape) <= share, donors, grid.row)

    def _try(self, tried: "_Tried", points: Points) -> None:
        grid = tried.grid
        points = tried.worth_trying(points)
        points = points[grid.rows(points).meets(self._required)]
        if len(points) > _MOST_TRIES_OF_A_ROUND:
            points = self._random.permutation(points)[:_MOST_TRIES_OF_A_ROUND]
        self.deadline.check()
        for part in batches(len(points), len(self.plans.row), self.deadline):
            rows = grid.rows(points[part])
            leads, are_plans = self._judged(rows)
            self.tries += len(rows)
            if (cheapest := tried.add(points[part], leads, are_plans)) is not None:
                self.best = rows[cheapest]

    def _judged(self, rows: Population) -> tuple[Floats, Mask]:
        """For each row, how far a wanted class leads the others, and whether it gets one."""
        scores = _scorer(self.context).scores.of(rows)
        leads = scores[:, self._is_wanted].max(axis=1) - scores[:, ~self._is_wanted].max(axis=1)
        classes = (
            scores.argmax(axis=1) if self.trusts_scores else self.context.model.form.predict(rows)
        )
        return np.nan_to_num(leads), self._is_wanted[classes]


class _Tried:
    """The points of one grid that the model was asked about. No plan among them costs less than
    `least_cost`."""

    def __init__(self, grid: Grid, start_is_plan: bool) -> None:
        self.grid = grid
        self.least_cost = np.inf
        self._plan: Points | None = None
        if start_is_plan:
            self._plan, self.least_cost = grid.start, grid.costs(grid.start[None])[0]
        self._points = np.empty((0, len(grid.row)), np.int32)
        self._costs, self._leads = np.empty(0), np.empty(0)
        self._seen: set[bytes] = set()
        self._expanded = {grid.start.tobytes()}

    def worth_trying(self, points: Points) -> Points:
        """Those that are new, and cheaper than the best plan."""
        points = points[self.grid.costs(points) < self.least_cost]
        new = {own: at for at, own in enumerate(map(bytes, points)) if own not in self._seen}
        self._seen.update(new)
        return points[list(new.values())]

    def add(self, points: Points, leads: Floats, are_plans: Mask) -> int | None:
        """The index of a point that is the best plan now, if there is one."""
        costs = self.grid.costs(points)
        self._points = np.concatenate([self._points, points])
        self._costs, self._leads = np.append(self._costs, costs), np.append(self._leads, leads)
        of_plans = np.where(are_plans, costs, np.inf)
        cheapest = int(of_plans.argmin())
        if of_plans[cheapest] >= self.least_cost:
            return None
        self._plan, self.least_cost = points[cheapest], of_plans[cheapest]
        return cheapest

    def next_parents(self) -> list[Points]:
        """The best plan, and points at even steps along the front, the highest lead among them."""
        cheaper = np.flatnonzero(self._costs < self.least_cost)
        in_order = cheaper[np.lexsort([-self._leads[cheaper], self._costs[cheaper]])]
        record = np.maximum.accumulate(self._leads[in_order])
        front = self._points[in_order[np.diff(record, prepend=-np.inf) > 0]]
        fresh = [point for point in front if point.tobytes() not in self._expanded]
        parents = fresh[:: -(len(fresh) // _PARENTS + 1)]
        if self._plan is not None and self._plan.tobytes() not in self._expanded:
            parents.append(self._plan)
        self._expanded.update(point.tobytes() for point in parents)
        return parents

    def sums_of_moves(self) -> Iterator[Points]:
        """The cheapest points for each lead, if the gains of the single moves were to add up."""
        grid = self.grid
        differs = self._points != grid.start
        counts = differs.sum(axis=1)
        if not (counts == 0).any():
            return
        singles = np.flatnonzero(counts == 1)
        axes = differs[singles].argmax(axis=1)
        gains = np.zeros(len(grid.axes))
        moves = grid.first_moves[axes] + self._points[singles, axes]
        gains[moves] = self._leads[singles] - self._leads[counts == 0]
        helpful = np.flatnonzero((gains > 0) & (grid.prices > 0))
        if not len(helpful):
            return
        rates = gains[helpful] / grid.prices[helpful]
        for rate in np.quantile(rates, np.linspace(0, 1, _TRADE_OFFS) ** 0.5):
            worths = gains[helpful] - rate * grid.prices[helpful]
            # Of an attribute's moves the worthiest comes last, and so is the one that is kept.
            chosen = helpful[np.argsort(worths)[np.count_nonzero(worths < 0) :]]
            point = grid.start.copy()
            point[grid.axes[chosen]] = grid.ranks[chosen]
            yield point[None]


def _single_moves(grid: Grid, point: Points) -> Points:
    moved = np.tile(point, (len(grid.axes), 1))
    moved[np.arange(len(moved)), grid.axes] = grid.ranks
    return moved
