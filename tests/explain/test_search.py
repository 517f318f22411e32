import itertools

import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import obx
from obx.base.deadline import Deadline
from obx.prove.ensembles import regions
from tests import workloads
from tests.explain.naive import DOMAINS, KINDS, random_condition, world

WORLDS = [(kind, seed) for kind in KINDS for seed in range(12)]


def without(items, index):
    return [*items[:index], *items[index + 1 :]]


def assert_irredundant_proof(made, index, explanation):
    terms, conditions, same = explanation.terms, explanation.conditions, made.like(index)
    assert index in made.answers(terms, conditions) <= same
    for dropped in range(len(terms)):
        assert not made.answers(without(terms, dropped), conditions) <= same
    for dropped in range(len(conditions)):
        assert not made.answers(terms, without(conditions, dropped)) <= same


def assert_widest(made, index, explanation):
    """Where a condition is called widest, one more category, the next whole number or the missing
    value breaks the proof."""
    for position, condition in enumerate(explanation.conditions):
        if not explanation.widest[position]:
            continue
        name = condition.split()[0]
        others = made.answers(explanation.terms, without(explanation.conditions, position))
        allowed = {made.rows[i][name] for i in made.meeting(condition)}
        numbers = [value for value in allowed if value is not None]
        for value in set(DOMAINS[name]) - allowed if name != "level" else ():
            is_next = (
                name in ("colour", "flag") or value is None or {value - 1, value + 1} & set(numbers)
            )
            added = made.where(lambda row, name=name, value=value: row[name] == value)
            if is_next and added:
                assert not others & added <= made.like(index)


@pytest.mark.parametrize(("kind", "seed"), WORLDS)
def test_explanations_equal_those_found_by_exhaustion(kind, seed):
    made = world(kind, seed)
    for index in made.sample(8):
        result, expected = made.explainer.explain(made.rows[index], limit=None), made.best(index)
        assert result.prediction == made.predictions[index]
        assert result.status == ("explained" if expected else "needs_conditions")
        assert result.complete
        for explanation in result.explanations:
            assert explanation.best == bool(expected)
            assert explanation.minimal and all(explanation.widest)
            assert_irredundant_proof(made, index, explanation)
        if expected:
            answers = [made.answers(explanation.terms) for explanation in result.explanations]
            assert sorted(map(sorted, answers)) == sorted(map(sorted, expected))
            assert made.explainer.explain(made.rows[index], limit=1).complete == (
                len(expected) == 1
            )
        else:
            (explanation,) = result.explanations
            assert_widest(made, index, explanation)
            assert made.predict(result.counterexample) != result.prediction
            query = " and ".join(made.terms_of(index)) or "Thing"
            assert made.explainer.verify(result.counterexample, query).reason != "row_not_covered"


@pytest.mark.parametrize(("kind", "seed"), WORLDS[::2])
def test_verdicts_equal_those_found_by_exhaustion(kind, seed):
    made = world(kind, seed)
    for index in made.sample(25):
        terms = made.rng.sample(sorted(made.terms), made.rng.randint(0, 2))
        conditions = [random_condition(made.rng) for _ in range(made.rng.randint(1, 3))]
        query = " and ".join([*terms, *(f"[{text}]" for text, _ in conditions)])
        answers = made.answers(terms).intersection(*(made.where(test) for _, test in conditions))
        expected = "proved" if answers <= made.like(index) else "counterexample"

        policy = made.explainer.verify(query=query, prediction=made.predictions[index])
        assert policy.reason == (expected if answers else "no_instance")
        verdict = made.explainer.verify(made.rows[index], query)
        assert verdict.reason == (expected if index in answers else "row_not_covered")
        assert verdict.holds == (verdict.reason == "proved")
        if policy.counterexample:
            assert all(test(policy.counterexample) for _, test in conditions)
            assert made.predict(policy.counterexample) != made.predictions[index]


@pytest.mark.parametrize(("kind", "seed"), WORLDS[::3])
def test_excluded_attributes_stay_out(kind, seed):
    made = world(kind, seed)
    for index in made.sample(8):
        row, name = made.rows[index], made.rng.choice(list(DOMAINS))
        result = made.explainer.explain(row, exclude=[name])
        twins = made.where(lambda other, row=row, name=name: {**other, name: row[name]} == row)
        assert (result.status == "needs_excluded") == (not twins <= made.like(index))
        for explanation in result.explanations:
            assert (
                twins <= made.answers(explanation.terms, explanation.conditions) <= made.like(index)
            )


def explained_until(checks, explainer, row, grace=True):
    """The result if time runs out after so many checks of the deadline. Without `grace`, so does
    the time for tidying up."""
    counts, check = itertools.count(), Deadline.check

    def expiring(deadline):
        count = next(counts)
        if count == checks or (count > checks and not grace):
            deadline.interrupt()
        check(deadline)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Deadline, "check", expiring)
        return explainer.explain(row, limit=None)


@pytest.mark.parametrize("seconds_in_core", [0, 60])
@pytest.mark.parametrize(("kind", "seed"), WORLDS[::4])
def test_whenever_time_runs_out_only_the_proved_is_claimed(
    kind, seed, seconds_in_core, monkeypatch
):
    monkeypatch.setattr(regions, "_MOST_SECONDS", seconds_in_core)
    made = world(kind, seed)
    for index in made.sample(3):
        expected = made.best(index)
        for checks, grace in itertools.product((0, 1, 2, 4, 7, 12, 20, 35, 60), (True, False)):
            result = explained_until(checks, made.explainer, made.rows[index], grace)
            assert result.status in ("unknown", "explained" if expected else "needs_conditions")
            assert checks or result.status == "unknown"
            answers = [made.answers(e.terms, e.conditions) for e in result.explanations]
            for explanation, its in zip(result.explanations, answers, strict=True):
                assert index in its <= made.like(index)
                assert not explanation.best or its in expected
                if explanation.minimal:
                    assert_irredundant_proof(made, index, explanation)
                assert_widest(made, index, explanation)
            assert not result.complete or expected <= set(answers)
            assert str(result)


def test_an_explanation_is_minimal_before_its_conditions_are_widest(monkeypatch):
    monkeypatch.setattr(regions, "_MOST_SECONDS", 0)
    explainer = workloads.explainer("heart", "forest")
    rows = workloads.table("heart")[0].to_dict("records")
    row = next(row for row in rows if len(explainer.explain(row).explanations[0].conditions) > 2)
    stages = {}
    for checks in itertools.count():
        result = explained_until(checks, explainer, row)
        for explanation in result.explanations:
            stages.setdefault((explanation.minimal, all(explanation.widest)), explanation)
        if not result.unsettled:
            break
    first, second, *_, last = stages
    assert (first, second, last) == ((False, False), (True, False), (True, True))
    assert "some of these may be needless" in str(stages[False, False])
    assert "each of these is needed, but more values of" in str(stages[True, False])


def test_a_bound_that_was_rounded_to_a_decimal_is_not_called_widest():
    model = LogisticRegression().fit(pd.DataFrame({"x": [0.0, 100.0]}), [0, 1])
    model.coef_[:], model.intercept_[:] = 0.0009, -0.0009 * 50.1
    explainer = obx.Explainer(model, obx.parse_spec("attribute x: real 0..100"))
    (explanation,) = explainer.explain({"x": 90.0}).explanations
    assert explanation.conditions == ("x >= 51",) and explainer.verify({"x": 90}, "[x >= 50.2]")
    assert explanation.minimal and explanation.widest == (False,)
