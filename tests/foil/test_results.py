import dataclasses
import pickle

import pytest

from obx import Caveat, Truth, ask, check_order, check_query, load_boolean_model
from obx.base.errors import UnknownVerdictError
from obx.results.base import BaseResult

EITHER = load_boolean_model({"dimension": 2, "gates": {"g": {"or": [1, 2]}}, "output": "g"})
OUT_OF_TIME = "the time limit passed"

QUESTIONS = {
    "truth": lambda timeout: ask(EITHER, "AXp(11, 1_)", timeout=timeout),
    "answers": lambda timeout: ask(EITHER, "AXp(11, x)", timeout=timeout),
    "order": lambda timeout: check_order("y < z", timeout=timeout),
    "report": lambda timeout: check_query("AXp(u, x)", timeout=timeout),
}


@pytest.mark.parametrize("question", QUESTIONS)
def test_a_finished_result_has_what_all_results_have(question):
    result = QUESTIONS[question](None)
    stored = result.to_dict()
    assert isinstance(result, BaseResult)
    assert (result.format, result.caveats, result.unsettled) == (1, (), None)
    assert (stored["format"], stored["caveats"]) == (1, [])
    assert "unsettled" not in stored
    assert result._outcome() == "answered"
    assert '<div class="obx' in result._repr_html_()


@pytest.mark.parametrize("question", QUESTIONS)
def test_an_unfinished_result_says_why(question):
    result = QUESTIONS[question](0)
    assert result.to_dict()["unsettled"] == result.unsettled == OUT_OF_TIME
    assert result._outcome() == "unknown"
    assert OUT_OF_TIME in result._repr_html_()


@pytest.mark.parametrize("question", ["truth", "answers", "order"])
def test_an_unknown_verdict_is_no_boolean(question):
    with pytest.raises(UnknownVerdictError, match=f"unknown, since {OUT_OF_TIME}"):
        bool(QUESTIONS[question](0))


def test_a_refuted_claim_is_settled():
    for result in check_order("y <= z"), check_query("min[Pos(x), y <= z]"):
        assert (result._outcome(), result.unsettled) == ("refuted", None)
    assert check_query("Pos(x)")._outcome() == "answered"


def test_a_truth_is_a_frozen_value_with_positional_fields():
    caveats = (Caveat("axiom", "one was left out"),)
    truth = Truth(False, "it fails", {"x": "_"}, ("a step",), caveats)
    assert truth.to_dict() == {
        "format": 1,
        "holds": False,
        "reason": "it fails",
        "counterexample": {"x": "_"},
        "caveats": [{"kind": "axiom", "message": "one was left out"}],
    }
    assert (str(truth), repr(truth)) == ("false: it fails", "<Truth false: it fails>")
    assert "one was left out" in truth._repr_html_()
    assert truth == pickle.loads(pickle.dumps(truth)) != dataclasses.replace(truth, caveats=())
    assert dataclasses.replace(truth, holds=None).unsettled == "it fails"
    assert len({Truth(True), Truth(True), Truth(False)}) == 2
    with pytest.raises(dataclasses.FrozenInstanceError):
        truth.holds = True


def test_the_lines_of_answers_are_computed_as_they_are_taken():
    answers = ask(EITHER, "Pos(x)")
    first = list(answers._lines(1))
    assert repr(answers) == "<Answers for x: 1 found, and perhaps more>"
    assert sorted([*first, *answers._lines()]) == ["01", "10", "11"]
    assert list(answers._closing_lines()) == []


def test_a_proof_that_there_is_no_answer_settles_the_question():
    answers = ask(EITHER, "Pos(x) and Undef(x)")
    assert answers._outcome() == "answered"
    assert list(answers._closing_lines()) == ["there is no answer"]
