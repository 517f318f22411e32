"""Judges explain and verify."""

import itertools
import re

from tests.end_to_end.judges.common import (
    conjunction,
    judge_count,
    judge_counterexample,
    judge_coverage,
    judge_guarantee,
    judge_mask,
    judge_prediction,
    judge_status,
    says_proved,
    searched_terms,
)
from tests.end_to_end.oracle import differences


def judge_explain(trial):
    for _ in range(5):
        instance, row = trial.draw_row()
        scope = {
            "terms": trial.random.choice(["qualified", "qualified", "basic"]),
            "exclude": trial.draw_names(1) if trial.chance(0.3) else [],
        }
        result = trial.ask("explain", row, limit=trial.random.choice([1, 3, None]), **scope)
        judge_result(trial, instance, result, scope)


def judge_result(trial, instance, result, scope):
    oracle = trial.oracle
    label = result.prediction
    terms = searched_terms(oracle, instance, **scope)
    judge_prediction(trial, instance, label)
    judge_status(trial, instance, label, result.status, **scope)
    assert type(label) is type(trial.case.model.labels[0])
    assert says_proved(result) == bool(result.explanations)

    if result.status == "needs_conditions":
        judge_counterexample(trial, result.counterexample, conjunction(terms), label)
    if result.status == "needs_excluded":
        judge_counterexample(trial, result.counterexample, "Thing", label)
        assert differences(instance, result.counterexample) <= set(scope["exclude"])

    for explanation in result.explanations:
        assert set(explanation.terms) <= set(terms)
        assert not oracle.attributes_behind(explanation.query) & set(scope["exclude"])
        assert not explanation.conditions or result.status != "explained"
        judge_explanation(trial, instance, label, explanation)
        if oracle.is_exhaustive and not result.unsettled:
            judge_minimal(trial, label, explanation)
            judge_widest(trial, label, explanation)

    if oracle.is_exhaustive and result.status == "explained":
        judge_best_and_complete(trial, label, terms, result)


def judge_explanation(trial, instance, label, explanation):
    assert trial.oracle.fits(instance, explanation.query)
    judge_guarantee(trial, explanation.query, label)
    judge_mask(trial, explanation)
    if trial.case.gives_data:
        judge_coverage(trial, explanation.query, explanation.coverage)

    # The text shows rounder bounds than the fields have, and calls those proved too.
    text = " ".join(str(explanation).split())
    shown_conditions = re.findall(r"\[.*?\]", text)
    assert len(shown_conditions) == len(explanation.conditions)
    judge_guarantee(trial, conjunction([*explanation.terms, *shown_conditions]), label)


def judge_minimal(trial, label, explanation):
    everything = trial.oracle.everything
    parts = {*explanation.terms, *explanation.conditions}
    for part in parts:
        with trial.claim("minimal"):
            without_it = everything.fit_all(parts - {part})
            assert (without_it & everything.miss(label)).any(), f"{part} can be dropped"


def judge_widest(trial, label, explanation):
    """No condition can take in one more category, or the next number."""
    oracle = trial.oracle
    everything = oracle.everything
    parts = {*explanation.terms, *explanation.conditions}
    for condition in explanation.conditions:
        [name] = oracle.attributes_behind(condition)
        attribute = oracle.attributes[oracle.names.index(name)]
        rest = everything.fit_all(parts - {condition})
        inside = {instance[name] for instance in everything.where(everything.fit(condition))}
        for value in set(attribute.values) - inside:
            if attribute.is_number and not {value - 1, value + 1} & inside:
                continue
            taken_in = rest & everything.agree_with({name: value})
            if taken_in.any():
                with trial.claim("widest"):
                    assert (taken_in & everything.miss(label)).any(), f"{condition} and {value}"


def judge_best_and_complete(trial, label, terms, result):
    everything = trial.oracle.everything
    best = best_answer_sets(everything, label, terms)
    listed = [answer_set(everything.fit(one.query)) for one in result.explanations]
    for explanation, answers in zip(result.explanations, listed, strict=True):
        if explanation.best:
            with trial.claim("best"):
                assert answers in best, f"{explanation.query} is not best"
    if result.complete:
        with trial.claim("complete"):
            assert len(listed) == len(best)
            assert set(listed) == best


def answer_set(mask):
    return frozenset(mask.nonzero()[0].tolist())


def best_answer_sets(everything, label, terms):
    """The certain answers of each conjunction that is an explanation, and in no wider one."""
    answer_sets = {answer_set(everything.fit("Thing"))}
    for term in terms:
        having_it = answer_set(everything.fit(term))
        answer_sets |= {answers & having_it for answers in answer_sets}
    with_label = answer_set(everything.get(label))
    explanations = {answers for answers in answer_sets if answers <= with_label}
    narrower = {one for one, other in itertools.permutations(explanations, 2) if one < other}
    return explanations - narrower


def judge_verify(trial):
    for _ in range(6):
        query = trial.draw_query()
        if trial.chance(0.4):
            instance, row = trial.draw_row()
            verdict = trial.ask("verify", row, query)
            judge_prediction(trial, instance, verdict.prediction)
            is_covered = trial.oracle.fits(instance, query)
            assert (verdict.reason == "row_not_covered") == (not is_covered)
        else:
            label = trial.random.choice(trial.case.model.labels)
            verdict = trial.ask("verify", query=query, prediction=label)
            assert verdict.prediction == label
        judge_verdict(trial, query, verdict)


def judge_verdict(trial, query, verdict):
    oracle = trial.oracle
    label = verdict.prediction
    holds_by_reason = {
        "proved": True,
        "counterexample": False,
        "row_not_covered": False,
        "no_instance": False,
        "timeout": None,
        "undecided": None,
    }
    assert verdict.holds is holds_by_reason[verdict.reason]
    assert says_proved(verdict) == (verdict.holds is True)

    has_an_answer = oracle.grid_for(query).fit(query).any()
    if verdict.reason == "proved":
        with trial.claim("verified"):
            judge_guarantee(trial, query, label)
            assert has_an_answer or not oracle.is_exhaustive
    if verdict.reason == "no_instance":
        with trial.claim("no_instance"):
            assert not has_an_answer
    if verdict.reason == "counterexample":
        judge_counterexample(trial, verdict.counterexample, query, label)
        if verdict.counterexample_is_real:
            assert oracle.is_real(verdict.counterexample)
    if trial.case.gives_data:
        fitting = oracle.data.fit(query)
        judge_coverage(trial, query, verdict.rows)
        agreeing = fitting & oracle.data.get(label)
        judge_count(trial, verdict.agreeing, agreeing, fitting & oracle.data.near_tie)
