"""Judges reasons, of one row and of a table."""

import pytest

from tests.end_to_end.judges.common import (
    judge_count,
    judge_counterexample,
    judge_guarantee,
    judge_mask,
    judge_prediction,
    says_proved,
)


def judge_reasons(trial):
    if not trial.case.gives_data:
        return
    for _ in range(2):
        instance, row = trial.draw_row()
        limit = trial.random.choice([1, 2, 4])
        precision = trial.random.choice([0.6, 0.95])
        exclude = trial.draw_names(1) if trial.chance(0.25) else []
        result = trial.ask("reasons", row, limit=limit, precision=precision, exclude=exclude)

        judge_prediction(trial, instance, result.prediction)
        assert trial.oracle.fits(instance, result.query)
        assert len(result.reasons) <= limit
        assert not trial.oracle.attributes_behind(result.query) & set(exclude)
        assert says_proved(result) == (result.proved is True)
        is_assured = result.precision is not None and result.precision.low >= precision
        assert (result.status == "found") == (result.proved is True or is_assured)
        judge_rule(trial, result)
        judge_mask(trial, result)
        if trial.case.has_proofs and not exclude:
            judge_full_proof(trial, instance, result)


def judge_reasons_by_effect(trial):
    if not trial.case.gives_data:
        return
    for _ in range(2):
        instance, row = trial.draw_row()
        exclude = trial.draw_names(1) if trial.chance(0.25) else []
        prove = trial.case.has_proofs and trial.chance(0.5)
        result = trial.ask("reasons", row, method="effect", exclude=exclude, prove=prove)

        judge_prediction(trial, instance, result.prediction)
        assert trial.oracle.fits(instance, result.query)
        named = {name for reason in result.reasons for name in reason.attributes}
        assert not named & set(exclude)
        judge_rule(trial, result)
        for reason in result.reasons:
            assert reason.effect > 0
            if reason.witness:
                assert trial.oracle.is_instance(instance | reason.witness)
                assert not trial.oracle.fits(instance | reason.witness, reason.query)
        if result.reversal:
            with trial.claim("reversal"):
                assert set(result.reversal) <= named
                assert trial.oracle.is_instance(instance | result.reversal)
                assert trial.oracle.may_miss(instance | result.reversal, result.prediction)
        if result.proof:
            judge_guarantee(trial, result.proof.query, result.prediction)


def judge_rule(trial, rule):
    """The claims of a short rule, whether it is a row's or a class's."""
    data = trial.oracle.data
    judge_proved(trial, rule.query, rule.prediction, rule.proved)
    if rule.exception is not None:
        assert rule.proved is not True
        judge_counterexample(trial, rule.exception, rule.query, rule.prediction)
        assert not rule.exception_is_real or trial.oracle.is_real(rule.exception)

    judge_rule_coverage(trial, rule.query, rule.coverage)
    judge_count(trial, round(rule.base_rate * len(data)), data.get(rule.prediction), data.near_tie)
    if rule.precision is not None:
        judge_precision(trial, rule)


def judge_proved(trial, query, label, proved):
    if proved is True:
        with trial.claim("proved reasons"):
            assert trial.case.has_proofs
            judge_guarantee(trial, query, label)
    if proved is False and trial.oracle.is_exhaustive:
        with trial.claim("unproved reasons"):
            assert trial.oracle.exceptions(query, label)


def judge_rule_coverage(trial, query, coverage):
    with trial.claim("coverage"):
        assert coverage == pytest.approx(trial.oracle.data.fit(query).mean())


def judge_precision(trial, rule):
    """Which rows are held out is obx's choice, but they must be among those that fit."""
    data, precision = trial.oracle.data, rule.precision
    fitting = data.fit(rule.query)
    right = round(precision.estimate * precision.rows)
    with trial.claim("precision"):
        assert precision.low <= precision.estimate <= precision.high
        assert right <= (fitting & ~data.miss(rule.prediction)).sum()
        assert precision.rows - right <= (fitting & ~data.get(rule.prediction)).sum()


def judge_full_proof(trial, instance, result):
    proof = result.prove()
    if proof is None:
        return
    with trial.claim("full proof"):
        assert trial.oracle.fits(instance, proof.query)
        judge_guarantee(trial, proof.query, result.prediction)
        # It keeps the reasons, so it covers nothing that they do not.
        grid = trial.oracle.grid_for(proof.query)
        assert not grid.where(grid.fit(proof.query) & ~grid.fit(result.query)), proof.query


def judge_reasons_table(trial):
    if not trial.case.gives_data:
        return
    instances = trial.case.rows[:4]
    answers = trial.ask("reasons_table", trial.table[:4])
    for instance, answer in zip(instances, answers.to_dict("records"), strict=True):
        assert answer["status"] != "invalid", answer["error"]
        judge_prediction(trial, instance, answer["prediction"])
        assert trial.oracle.fits(instance, answer["query"])
        judge_proved(trial, answer["query"], answer["prediction"], answer["proved"])
        judge_rule_coverage(trial, answer["query"], answer["coverage"])
