"""Judges the questions about a whole table: explain_table, summary and suggest."""

import numpy as np
import pandas as pd

from tests.end_to_end.conditions import read
from tests.end_to_end.judges.common import (
    judge_count,
    judge_coverage,
    judge_guarantee,
    judge_prediction,
    judge_status,
    searched_terms,
)
from tests.end_to_end.judges.explanations import answer_set, best_answer_sets
from tests.end_to_end.judges.reasons import judge_rule

ROWS = 20


def judge_explain_table(trial):
    oracle = trial.oracle
    exclude = trial.draw_names(1) if trial.chance(0.25) else []
    table = trial.table[:ROWS]
    answers = trial.ask("explain_table", table, exclude=exclude)
    if trial.case.layout.library == "pandas":
        assert answers.index.equals(table.index)

    for instance, answer in zip(trial.case.rows[:ROWS], answers.to_dict("records"), strict=True):
        label, query = answer["prediction"], answer["explanation"]
        assert answer["status"] != "invalid", answer["error"]
        judge_prediction(trial, instance, label)
        judge_status(trial, instance, label, answer["status"], exclude=exclude)
        if pd.isna(query):
            assert answer["status"] in ("unknown", "needs_excluded") or answer["unsettled"]
            continue
        with trial.claim("row of a table"):
            assert oracle.fits(instance, query)
            assert not oracle.attributes_behind(query) & set(exclude)
            judge_guarantee(trial, query, label)
        if trial.case.gives_data:
            judge_coverage(trial, query, answer["coverage"])
        if answer["best"] and oracle.is_exhaustive:
            with trial.claim("best"):
                terms = searched_terms(oracle, instance, exclude=exclude)
                best = best_answer_sets(oracle.everything, label, terms)
                assert answer_set(oracle.everything.fit(query)) in best


def judge_summary(trial):
    if not trial.chance(0.4):
        return
    data = trial.oracle.data
    summary = trial.ask("summary", trial.table, limit=3)
    assert summary.rows == sum(summary.statuses.values()) == len(data)
    assert summary.statuses["invalid"] == 0
    decided = decided_by_terms(trial.oracle)
    for part in summary.classes:
        label = part.prediction
        with trial.claim("summary"):
            judge_count(trial, part.rows, data.get(label), data.near_tie)
            truly_explained = (decided & ~data.miss(label)).sum()
            is_settled = not part.statuses["unknown"]
            judge_explained_rows(trial, part.statuses["explained"], truly_explained, is_settled)

            covered = np.zeros(len(data), dtype=bool)
            for explanation in part.explanations:
                judge_guarantee(trial, explanation.query, label)
                judge_coverage(trial, explanation.query, explanation.coverage)
                covered |= data.fit(explanation.query)
            assert part.covered == covered.sum()
        for rule in part.rules:
            judge_rule(trial, rule)


def judge_suggest(trial):
    if not trial.chance(0.25):
        return
    oracle = trial.oracle
    suggested = trial.ask("suggest", trial.table, limit=3).to_dict()
    if suggested["aim"] != "proofs":
        return
    is_settled = suggested["finished"] and not suggested["unknown"]

    count = sum(part["before"] for part in suggested["classes"])
    judge_explained_rows(trial, count, decided_by_terms(oracle).sum(), is_settled)
    conditions = []
    for term in suggested["terms"]:
        conditions.append(term["condition"])
        count += term["gain"]
        with trial.claim("gain"):
            truly_explained = decided_by_terms(oracle, conditions).sum()
            judge_explained_rows(trial, count, truly_explained, is_settled)
    assert count == sum(part["after"] for part in suggested["classes"])


def decided_by_terms(oracle, new_conditions=()):
    """A mask of the rows whose terms guarantee their class, with a new term for each condition."""
    grid = oracle.grid_for(" and ".join(new_conditions))
    tests = {text: read(text, oracle.names) for text in [*oracle.meanings, *new_conditions]}
    missing = {label: grid.miss(label) for label in oracle.model.labels}
    decided = []
    for facts, label in zip(oracle.data.facts, oracle.data.labels, strict=True):
        alike = grid.fit_all(text for text, holds in tests.items() if holds(facts))
        decided.append(not (alike & missing[label]).any())
    return np.array(decided) | oracle.data.near_tie


def judge_explained_rows(trial, count, truly_explained, is_settled):
    """A grid may lack a row's counterexample, and so can only bound the count."""
    assert count <= truly_explained
    if is_settled and trial.oracle.is_exhaustive:
        assert count == truly_explained
