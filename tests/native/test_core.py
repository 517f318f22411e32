"""The compiled core against its naive twin, which looks at every point; and on bad input."""

import itertools
import random

import numpy as np
import pytest

from obx.native.core import (
    ANY_CELL,
    MOST_WORTH,
    TOO_CLOSE,
    Ended,
    PointSearch,
    Score,
    Trees,
    band_gains,
)

WITHIN, AT_LEAST, LINEAR = range(3)


class Case:
    """Random trees over a few axes, of which one has more cells than there are buckets."""

    def __init__(self, seed, depths=range(6)):
        self.rng = rng = random.Random(seed)
        self.cells = [rng.randint(20, 60), rng.randint(2, 12), rng.randint(2, 9), rng.randint(1, 4)]
        self.points = np.array(list(itertools.product(*map(range, self.cells))))
        self.tests, self.nodes = [], []
        self.roots = [self.grow(rng.choice(depths)) for _ in range(rng.randint(1, 40))]
        ranges = [[np.arange(size)] * 2 for size in self.cells]
        self.trees = Trees(self.cells, self.tests, *zip(*self.nodes, strict=True), ranges)
        self.leaves = np.column_stack([self.walk(root) for root in self.roots])

    def edges(self, axis):
        rng, size = self.rng, self.cells[axis]
        if rng.random() < 0.7:
            return [0, rng.randint(0, size)]
        return sorted(rng.choices(range(size + 1), k=4))

    def inside(self, axis, edges):
        return np.searchsorted(edges, self.points[:, axis], side="right") % 2 == 1

    def grow(self, depth):
        at = len(self.nodes)
        self.nodes.append((-1, -1, -1))
        if depth and self.rng.random() < 0.9:
            axis = self.rng.randrange(4)
            self.tests.append((axis, self.edges(axis)))
            self.nodes[at] = (len(self.tests) - 1, self.grow(depth - 1), self.grow(depth - 1))
        return at

    def walk(self, at):
        test, left, right = self.nodes[at]
        if test < 0:
            return np.full(len(self.points), at)
        return np.where(self.inside(*self.tests[test]), self.walk(left), self.walk(right))

    def score(self):
        """A score, and its value at every point."""
        rng, unit = self.rng, self.rng.choice([1, 1000, MOST_WORTH // 8])
        worths = np.array(
            [rng.choice([0, unit, rng.randint(-8 * unit, 8 * unit)]) for _ in self.nodes]
        )
        tables = {
            axis: np.array([rng.randint(-unit, unit) for _ in range(size)])
            for axis, size in enumerate(self.cells)
            if rng.random() < 0.2
        }
        totals = worths[self.leaves].sum(axis=1)
        totals += sum(table[self.points[:, axis]] for axis, table in tables.items())
        return Score(self.trees, self.roots, worths, tables), totals

    def formula(self):
        """A program whose gates share their parts, and where it holds."""
        rng, program, truths = self.rng, [], []
        for _ in range(4):
            if rng.random() < 0.3:
                weights, constant = rng.choices([-3, -1, 2], k=2), rng.randint(-20, 40) + 0.5
                program += [LINEAR, 2, 0, 1, *weights, constant]
                truths.append(self.points[:, :2] @ weights + constant >= 0)
            else:
                axis = rng.randrange(4)
                edges = self.edges(axis)
                runs = [(a, b - 1) for a, b in zip(edges[::2], edges[1::2], strict=True) if a < b]
                program += [WITHIN, len(runs), axis, -np.inf, np.inf, *itertools.chain(*runs)]
                truths.append(self.inside(axis, edges))
        for _ in range(2):
            parts, count = rng.sample(range(len(truths)), 3), rng.randint(1, 2)
            program += [AT_LEAST, 3, count, *parts]
            truths.append(sum(truths[part] for part in parts) >= count)
        return [len(truths), *program], truths[-1]


def other_than(point, cells):
    program = [len(point) + 1]
    for axis, (cell, size) in enumerate(zip(point, cells, strict=True)):
        runs = [run for run in [(0, cell - 1), (cell + 1, size - 1)] if run[0] <= run[1]]
        program += [WITHIN, len(runs), axis, -np.inf, np.inf, *itertools.chain(*runs)]
    return [*program, AT_LEAST, len(point), 1, *range(len(point))]


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("block", range(6))
def test_a_search_that_goes_on_finds_exactly_the_points_that_meet_the_goal(
    block, threads, instructions
):
    for seed in range(50 * block, 50 * block + 50):
        case = Case(seed)
        assert (case.trees.leaves(case.roots, case.points) == case.leaves).all()
        program, meeting = case.formula() if seed % 3 else ([], np.ones(len(case.points), bool))
        goal, slacks = [], []
        for share in [*[0.5] * (seed % 4 == 0), 0]:
            score, totals = case.score()
            ranked = np.sort(np.append(totals[meeting], totals.min()))[::-1]
            needed = int(ranked[min(int(share * len(ranked)) or seed % 25, len(ranked) - 1)])
            needed += int((totals[meeting] >= needed).sum() > 60 and not share)
            goal.append((score, needed))
            slacks.append(totals - needed)
            meeting = meeting & (totals >= needed)
        expected = dict(
            zip(
                map(tuple, case.points[meeting].tolist()),
                np.min(slacks, axis=0)[meeting],
                strict=True,
            )
        )
        *starts, near = case.rng.choices(case.points.tolist(), k=2 + seed % 7)
        near = [ANY_CELL if case.rng.random() < 0.2 else cell for cell in near]
        search = PointSearch(case.trees, goal, near, starts)
        while (outcome := search.run(program, 1e-3 if seed % 2 else 0, threads)) != Ended.EXHAUSTED:
            program = []
            if outcome != Ended.PAUSED:
                assert expected.pop(tuple(outcome.point)) == outcome.slack
                program = other_than(outcome.point, case.cells)
        assert not expected


def test_a_winner_is_the_highest_sum_where_its_lead_is_clear(instructions):
    verdicts = set()
    for seed in range(40):
        case, rng = Case(seed), np.random.default_rng(seed)
        width, margin = seed % 3 + 2, seed % 2
        values = rng.integers(-3, 4, (len(case.nodes), width)).astype(float)
        base = rng.integers(-3, 4, width).astype(float)
        sums = base + values[case.leaves].sum(axis=1)
        *_, second, first = np.sort(sums).T
        expected = np.where(first - second > margin, sums.argmax(axis=1), TOO_CLOSE)
        points = case.points.astype(np.int32)
        assert (case.trees.winners(case.roots, values, base, margin, points) == expected).all()
        verdicts.update(expected.tolist())
    assert verdicts == {TOO_CLOSE, 0, 1, 2, 3}


def test_large_trees_and_small_give_their_leaves_in_one_call(instructions):
    for seed in range(10):
        case = Case(seed, depths=(0, 3, 10))
        for size in 1, 100, 200, 300, None:
            assert (case.trees.leaves(case.roots, case.points[:size]) == case.leaves[:size]).all()


def test_the_box_with_the_same_leaves_holds_just_those_points():
    for seed in range(60):
        case = Case(seed)
        trees, at = case.rng.randint(1, 3), case.rng.randrange(len(case.points))
        box = case.trees.with_the_same_leaves(case.roots[:trees], case.points[at])
        edges = [[edge for first, last in runs for edge in (first, last + 1)] for runs in box]
        is_inside = np.all([case.inside(axis, own) for axis, own in enumerate(edges)], axis=0)
        assert (is_inside == (case.leaves == case.leaves[at])[:, :trees].all(axis=1)).all()


def test_local_search_reports_only_scores_that_some_point_has():
    for seed in range(30):
        case = Case(seed)
        (score, totals), size = case.score(), sum(case.cells)
        peak, leads = np.zeros(4, np.int32), np.full(size, -np.inf)
        score.climb(np.ones(size, bool), peak, 3, (1, 0), leads)
        assert leads.max() == totals[(case.points == peak).all(axis=1)][0] >= totals[0]
        for cell in range(case.cells[0]):
            assert leads[cell] in totals[case.points[:, 0] == cell]


def test_gains_bound_each_trees_best_along_a_line_through_the_point():
    tight = 0
    for seed in range(40):
        case = Case(seed)
        worths = np.array([case.rng.randint(-99, 99) for _ in case.nodes])
        reached, at = worths[case.leaves], case.rng.randrange(len(case.points))
        differs = case.points != case.points[at]
        lines = (reached[differs.sum(axis=1) == differs[:, axis]] for axis in range(4))
        expected = [(line.max(axis=0) - reached[at]).sum() for line in lines]
        excess = np.subtract(Score(case.trees, case.roots, worths).gains(case.points[at]), expected)
        # Only a leaf that no point reaches, as random trees have, can loosen the bound.
        is_all_reached = len(np.unique(case.leaves)) == sum(node[0] < 0 for node in case.nodes)
        assert (excess == 0).all() if is_all_reached else (excess >= 0).all()
        tight += (excess == 0).sum()
    assert tight > 20


def test_a_point_brought_to_agree_with_a_row_wins_and_keeps_the_axes_held():
    found = 0
    for seed in range(100):
        case = Case(seed)
        score, totals = case.score()
        totals, needed = totals.reshape(case.cells), int(np.quantile(totals, 0.8))
        start, row = case.rng.choices(case.points.tolist(), k=2)
        axes, held, margin = case.rng.sample(range(4), 3), seed % 3, seed % 2
        if point := score.agree(needed, margin, start, row, axes, held):
            found += 1
            assert totals[tuple(point)] >= needed + margin
            assert all(point[axis] == row[axis] for axis in axes[:held])
            back = [row[axis] if axis == axes[-1] else cell for axis, cell in enumerate(point)]
            assert back == point or totals[tuple(back)] < needed + margin
    assert found > 50


def stump(**changes):
    parts = {"cells": [4], "tests": [(0, [0, 2])], "test": [0, -1, -1]}
    return Trees(**{**parts, "left": [1, -1, -1], "right": [2, -1, -1], **changes})


def searching(program):
    return PointSearch(stump(), [], [0]).run(program, 1)


def deleting(pins, kept):
    return Score(stump(), [0], [0, 1, 2]).delete_pins(
        0, 0, [], pins, [0], np.ones(kept, np.int32), 0, 1
    )


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: stump(cells=[0]), "needs a cell"),
        (lambda: stump(tests=[(1, [0, 2])]), "unknown axis"),
        (lambda: stump(tests=[(0, [0, 9])]), "within their axis"),
        (lambda: stump(left=[0, -1, -1]), "after its one parent"),
        (lambda: stump(right=[1, -1, -1]), "after its one parent"),
        (lambda: stump(right=[3, -1, -1]), "after its one parent"),
        (lambda: stump(ranges=[[0.0]]), "needs a range"),
        (lambda: stump().leaves([3], [[0]]), "no node"),
        (lambda: stump().leaves([0], [[4]]), "outside its axis"),
        (lambda: Score(stump(), [0], [0, 1]), "needs a worth"),
        (lambda: Score(stump(), [0], [0, 1, 2**30]), "too large"),
        (lambda: Score(stump(), [], [], {0: [1, 2]}), "does not fit"),
        (lambda: PointSearch(stump(cells=[4, 4]), [], [0]), "a cell for each axis"),
        (lambda: PointSearch(stump(), [(Score(stump(), [], []), 0)], [0]), "other trees"),
        (lambda: searching([1, WITHIN, 1, 0]), "ends too soon"),
        (lambda: searching([1, AT_LEAST, 1, 1, 0]), "out of range"),
        (lambda: PointSearch(stump(), [], [0], []), "to start from"),
        (lambda: PointSearch(stump(), [], [-2], [0]).run([], 1), "outside its axis"),
        (lambda: searching([1, np.nan]), "out of range"),
        (lambda: deleting([(0, [(2, 1)])], 1), "must rise"),
        (lambda: deleting([(0, [(1, 1)])], 0), "wrong size"),
        (lambda: Score(stump(), [], []).agree(0, 0, [0], [0], [1], 0), "unknown axis"),
        (lambda: Score(stump(), [], []).agree(0, 0, [0], [0], [0], 2), "more axes are held"),
        (lambda: band_gains(np.ones((1, 1), bool), [1], [0], [0], [1, 1, 1]), "unknown band"),
    ],
)
def test_bad_input_is_an_error(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
