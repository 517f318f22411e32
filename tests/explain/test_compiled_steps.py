"""The core's deletion and widening against Python's, which `test_search` checks by exhaustion."""

import itertools
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier

import obx
from obx.native.core import Score, Trees
from obx.native.generalising import CellTerm, RegionProgress, RivalGoal, RivalGoals
from obx.prove.ensembles import regions
from tests import workloads
from tests.explain.naive import world


@pytest.fixture
def progress(monkeypatch):
    """Counts how far the core got with the rows."""
    counts, generalise = Counter(), RivalGoals.generalise

    def counting(*arguments, **options):
        region = generalise(*arguments, **options)
        counts[region.progress] += 1
        return region

    monkeypatch.setattr(RivalGoals, "generalise", counting)
    return counts


def explained(explainer, row, seconds_in_core):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(regions, "_MOST_SECONDS", seconds_in_core)
        return explainer.explain(row, limit=3, timeout=None).to_dict()


@pytest.mark.parametrize("kind", ["forest", "tied forest"])
def test_the_core_reaches_the_same_explanations(kind, progress):
    for seed in range(100, 120):
        made = world(kind, seed)
        for index in made.sample(6):
            row = made.rows[index]
            assert explained(made.explainer, row, 60) == explained(made.explainer, row, 0)
    assert progress[RegionProgress.FINISHED] > 20


@pytest.mark.parametrize("seed", range(4))
def test_later_explanations_owe_nothing_to_the_counterexamples_found(seed):
    """Every cut has a term on either side, so each row has many best explanations."""
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame(rng.integers(0, 6, (400, 8))).add_prefix("a")
    labels = rows.sum(axis=1) + rng.normal(0, 2, len(rows)) > 20
    lines = [f"attribute {name}: integer 0..5" for name in rows]
    for name, cut in itertools.product(rows, range(1, 6)):
        lines += f"{name} >= {cut} -> From_{name}_{cut}", f"{name} < {cut} -> Below_{name}_{cut}"
    forest = RandomForestClassifier(15, max_depth=4, random_state=0).fit(rows, labels)
    explainer = obx.Explainer(forest, obx.parse_spec("\n".join(lines)))
    for row in rows[:15].to_dict("records"):
        assert explained(explainer, row, 60) == explained(explainer, row, 0)


@pytest.mark.parametrize(("name", "kind"), [("heart", "forest"), ("credit", "xgboost")])
def test_python_goes_on_from_wherever_the_core_stops(name, kind, progress):
    explainer = workloads.explainer(name, kind)
    for row in workloads.table(name)[0][:8].to_dict("records"):
        expected, finished = explained(explainer, row, 0), progress[RegionProgress.FINISHED]
        for doublings in range(20):
            assert explained(explainer, row, 1e-5 * 2**doublings) == expected
            if progress[RegionProgress.FINISHED] > finished:
                break
    assert progress[RegionProgress.BEGUN] and progress[RegionProgress.FINISHED]


def stump():
    return Trees([5], [(0, [0, 3])], test=[0, -1, -1], left=[1, -1, -1], right=[2, -1, -1])


def generalising(
    of_own_trees=True, numeric_cells=(5,), order=(0,), pins=((0, [(1, 1)]),), row=(1,)
):
    trees = stump()
    goals = RivalGoals(
        trees, [RivalGoal([(Score(trees, [0], [0, 0, 1]), 1)], margin=0)], numeric_cells
    )
    holds, fails = [1, 0, 1, 0, 1, 4, 1, 4], [1, 0, 1, 0, 0, 0, 0, 0]
    term = CellTerm(trees if of_own_trees else stump(), holds, fails)
    return goals.generalise([], [term], order, pins, row, seconds=1)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"of_own_trees": False}, "other trees"),
        ({"numeric_cells": [5, 5]}, "wrong size"),
        ({"order": [1]}, "unknown term"),
        ({"pins": [(1, [(1, 1)])]}, "axis"),
        ({"pins": [(0, [(2, 2)])]}, "must hold the row"),
        ({"row": [5]}, "outside its axis"),
    ],
)
def test_bad_input_is_an_error(changes, cause):
    with pytest.raises(ValueError, match=cause):
        generalising(**changes)
