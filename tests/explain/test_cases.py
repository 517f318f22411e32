import json

import pytest

import obx
from tests.paths import ROOT

CASES = (ROOT / "tests/cases/best_explanations.jsonl").read_text().splitlines()
MOVIE = {"critic": 10, "public": 10, "low_budget": "yes", "famous_cast": "no"}


def shipped(name):
    return obx.Explainer(ROOT / f"examples/{name}.rule", ROOT / f"mappings/{name}.obx")


@pytest.mark.parametrize("number", range(len(CASES)))
def test_every_best_explanation_is_listed_once(number, tmp_path):
    case = json.loads(CASES[number])
    for name, text in case["files"].items():
        (tmp_path / name).write_text(text)
    explainer = obx.Explainer(tmp_path / "classifier.rule", tmp_path / "spec.obx")
    for mode, expected in case["best"].items():
        result = explainer.explain(case["instance"], limit=None, terms=mode)
        assert result.prediction is case["prediction"]
        assert result.status == ("explained" if expected else "needs_conditions")
        assert result.complete
        listed = [sorted(e.terms) for e in result.explanations if e.best]
        assert len(listed) == len(expected)
        for best in expected:
            assert sum(terms in map(sorted, best["any_of"]) for terms in listed) == 1


@pytest.mark.parametrize("other", ["PubliclyAcclaimed", "CriticallyAcclaimed", "CultMovie"])
def test_the_three_weak_explanations_of_the_movie_verify(other):
    assert shipped("movies").verify(MOVIE, f"{other} and BMovie").holds is True


def test_the_movie_has_one_best_explanation():
    assert shipped("movies").explain(MOVIE).to_dict() == {
        "format": 1,
        "prediction": True,
        "status": "explained",
        "complete": True,
        "explanations": [
            {
                "terms": ["BMovie", "CultMovie"],
                "labels": ["B movie", "cult movie"],
                "conditions": [],
                "best": True,
                "coverage": None,
                "iris": [
                    f"https://example.org/obx/movies#{name}" for name in ("BMovie", "CultMovie")
                ],
                "definitions": [None, None],
                "minimal": True,
                "widest": [],
            }
        ],
        "counterexample": None,
        "caveats": [],
    }


@pytest.mark.parametrize(
    ("mode", "term"),
    [("qualified", "backedBy some Relative"), ("basic", "backedByParent some Thing")],
)
def test_a_qualified_term_can_be_more_general_than_every_basic_one(mode, term):
    result = shipped("loans").explain({"guarantor": "parent"}, terms=mode)
    assert [e.terms for e in result.explanations] == [(term,)]
