"""A search for alternatives that is cut short says so."""

import obx
from obx.recourse import search
from tests.paths import ROOT

FILM = {"critic": 10, "public": 10, "low_budget": "yes", "famous_cast": "no"}


def test_alternatives_that_were_not_reached_leave_the_plan_unsettled(monkeypatch):
    explainer = obx.Explainer(ROOT / "examples/movies.rule", ROOT / "mappings/movies.obx")
    whole = explainer.why_not(FILM, alternatives=5)
    assert len(whole.alternatives) == 1 and whole.unsettled is None

    cancellation, run = obx.Cancellation(), search._PlanSearch.run

    def run_once(self):
        run(self)
        cancellation.cancel()

    monkeypatch.setattr(search._PlanSearch, "run", run_once)
    cut = cancellation.run(explainer.why_not, FILM, alternatives=5)
    assert cut.changes == whole.changes and cut.minimum and not cut.alternatives
    assert cut.unsettled == "cancelled" and "alternatives is unfinished" in str(cut)
