"""Mean changes over counted donors, against giving the point each donor's cells in turn."""

import numpy as np
import pytest

from obx.native.core import Trees
from obx.native.donors import CountedDonors, ValuedTrees

CELLS = [5, 3, 8, 2]
TREES, SPLITS = 6, 15


def random_trees(random):
    """Full trees, whose tests each send one or two runs of an axis's cells to the left."""
    tests = []
    for axis in random.integers(len(CELLS), size=20).tolist():
        edges = np.sort(random.integers(CELLS[axis] + 1, size=random.choice([2, 4])))
        tests.append((axis, edges.tolist()))
    size = 2 * SPLITS + 1
    roots = size * np.arange(TREES)
    places = np.tile(np.arange(size), TREES)
    is_split = places < SPLITS
    test = np.where(is_split, random.integers(len(tests), size=len(places)), -1)
    left = np.where(is_split, np.repeat(roots, size) + 2 * places + 1, -1)
    trees = Trees(CELLS, tests, test, left, np.where(is_split, left + 1, -1))
    values = random.normal(size=(len(places), 3))
    return ValuedTrees(trees, roots, values), lambda p: values[trees.leaves(roots, p)].sum(axis=1)


@pytest.mark.parametrize("seed", range(5))
def test_the_mean_is_that_of_every_donor(seed):
    random = np.random.default_rng(seed)
    valued, naive_sums = random_trees(random)
    points = random.integers(CELLS, size=(200, len(CELLS)))
    rows, weights = random.integers(CELLS, size=(30, len(CELLS))), random.integers(1, 9, 30)
    swapped_axes = [0], [3], [1, 2], [0, 1, 2, 3]
    donors = [CountedDonors(valued, axes, rows[:, axes].T, weights) for axes in swapped_axes]
    wanted = random.random((len(points), len(donors))) < 0.7

    assert valued.sums(points.tolist()) == pytest.approx(naive_sums(points))
    changes = valued.mean_changes(points.tolist(), donors, wanted)
    assert not changes[~wanted].any()
    for number, index in np.argwhere(wanted):
        point, axes = points[[number]], swapped_axes[index]
        mixed = np.where(np.isin(range(len(CELLS)), axes), rows, point)
        mean = np.average(naive_sums(mixed), axis=0, weights=weights)
        assert changes[number, index] == pytest.approx(mean - naive_sums(point)[0])


def test_bad_donors_are_refused():
    (valued, _), (other, _) = (random_trees(np.random.default_rng(seed)) for seed in (0, 1))
    for axes, cells, weights in ([9], [[0]], [1]), ([0], [[0]], [0]), ([0, 1], [[0]], [1]):
        with pytest.raises(ValueError):
            CountedDonors(valued, axes, cells, weights)
    foreign = CountedDonors(other, [0], [[0]], [1])
    with pytest.raises(ValueError, match="other trees"):
        valued.mean_changes([[0, 0, 0, 0]], [foreign], np.ones((1, 1), bool))
