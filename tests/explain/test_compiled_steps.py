"""The core's deletion and widening against Python's, which `test_search` checks by exhaustion."""

from collections import Counter

import pytest

from obx.native.core import Score, Trees
from obx.native.generalising import Decision, Progress, Rival, Term
from obx.prove.ensembles import regions
from tests import workloads
from tests.explain.naive import world


@pytest.fixture
def progress(monkeypatch):
    """Counts how far the core got with the rows."""
    counts, generalise = Counter(), Decision.generalise

    def counting(*arguments, **options):
        region = generalise(*arguments, **options)
        counts[region.progress] += 1
        return region

    monkeypatch.setattr(Decision, "generalise", counting)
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
    assert progress[Progress.FINISHED] > 20


@pytest.mark.parametrize(("name", "kind"), [("heart", "forest"), ("credit", "xgboost")])
def test_python_goes_on_from_wherever_the_core_stops(name, kind, progress):
    explainer = workloads.explainer(name, kind)
    for row in workloads.table(name)[0][:8].to_dict("records"):
        expected, finished = explained(explainer, row, 0), progress[Progress.FINISHED]
        for doublings in range(20):
            assert explained(explainer, row, 1e-5 * 2**doublings) == expected
            if progress[Progress.FINISHED] > finished:
                break
    assert progress[Progress.BEGUN] and progress[Progress.FINISHED]


def stump():
    return Trees([5], [(0, [0, 3])], test=[0, -1, -1], left=[1, -1, -1], right=[2, -1, -1])


def generalising(of_own_trees=True, numbers=(5,), order=(0,), pins=((0, [(1, 1)]),), row=(1,)):
    trees = stump()
    decision = Decision(trees, [Rival([(Score(trees, [0], [0, 0, 1]), 1)], margin=0)], numbers)
    holds, fails = [1, 0, 1, 0, 1, 4, 1, 4], [1, 0, 1, 0, 0, 0, 0, 0]
    term = Term(trees if of_own_trees else stump(), holds, fails)
    return decision.generalise([], [term], order, pins, row, seconds=1)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"of_own_trees": False}, "other trees"),
        ({"numbers": [5, 5]}, "wrong size"),
        ({"order": [1]}, "unknown term"),
        ({"pins": [(1, [(1, 1)])]}, "axis"),
        ({"pins": [(0, [(2, 2)])]}, "must hold the row"),
        ({"row": [5]}, "outside its axis"),
    ],
)
def test_bad_input_is_an_error(changes, cause):
    with pytest.raises(ValueError, match=cause):
        generalising(**changes)
