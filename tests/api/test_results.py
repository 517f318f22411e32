"""Every result has one shape."""

import dataclasses
import json

import pytest

import obx
from tests import workloads

ROWS, LABELS = workloads.table("heart")
ROW = ROWS.iloc[1]

CALLS = {
    "explain": lambda e, t: e.explain(ROW, timeout=t),
    "reasons": lambda e, t: e.reasons(ROW, timeout=t, prove=True),
    "effects": lambda e, t: e.reasons(ROW, timeout=t, method="effect"),
    "why_not": lambda e, t: e.why_not(ROW, timeout=t),
    "verify": lambda e, t: e.verify(ROW, "Man", timeout=t),
    "sensitivity": lambda e, t: e.sensitivity("age", timeout=t),
    "monotone": lambda e, t: e.monotone("age", timeout=t),
    "compare": lambda e, t: e.compare(
        workloads.fitted("xgboost", ROWS[:200], LABELS[:200]), timeout=t
    ),
    "summary": lambda e, t: e.summary(ROWS[:5], timeout=t),
    "suggest": lambda e, t: e.suggest(ROWS[:3], 1, timeout=t),
    "ask": lambda e, t: e.ask("exists x. Pos(x)", timeout=t),
    "check": lambda e, t: obx.check(e.spec, timeout=t),
}
VERDICTS = "verify", "sensitivity", "monotone", "compare", "ask"


def explainer(data=None):
    return obx.Explainer(workloads.model("heart", "xgboost"), workloads.spec("heart"), data)


@pytest.mark.parametrize("name", CALLS)
def test_a_finished_result(name):
    result = CALLS[name](explainer(ROWS), None)
    fields = result.to_dict()
    assert json.loads(json.dumps(fields)) == fields
    assert result.format == fields["format"] == 1
    assert fields["caveats"] == [vars(caveat) for caveat in result.caveats]
    assert result.unsettled is None and "unsettled" not in fields
    assert all(hasattr(result, key) for key in fields)
    assert str(result) and result._repr_html_()
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.unsettled = "changed"


@pytest.mark.parametrize("name", [name for name in CALLS if name not in ("reasons", "effects")])
def test_an_unfinished_result_says_why(name):
    result = CALLS[name](explainer(), 0)
    assert "time" in result.unsettled and result.to_dict()["unsettled"] == result.unsettled


@pytest.mark.parametrize("name", VERDICTS)
def test_an_unknown_verdict_raises_one_error_of_both_released_types(name):
    with pytest.raises(obx.UnknownVerdictError, match="time limit") as raised:
        bool(CALLS[name](explainer(), 0))
    assert isinstance(raised.value, TypeError) and isinstance(raised.value, ValueError)


def test_changing_the_json_leaves_the_result_alone():
    result = explainer(ROWS).reasons(ROW)
    result.to_dict()["reasons"][0]["witness"].clear()
    assert result.reasons[0].witness
