"""Every claim that obx makes is true of the user's own model.

Each seed draws a small case (`drawing/`), asks every public question, and has the answers judged
(`judges/`) against a list of all instances (`oracle.py`). All of it is written from the manual, and
must stay free of obx's own code, so that it shares none of its misreadings.

OBX_SEEDS and OBX_FIRST_SEED choose the seeds. To repeat the failure of seed 123:

    OBX_FIRST_SEED=123 OBX_SEEDS=1 pytest tests/end_to_end
"""

import os
import traceback
from collections import Counter
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

import obx
from tests.end_to_end.drawing.cases import draw_case
from tests.end_to_end.judges import (
    comparisons,
    explanations,
    monotonicity,
    plans,
    queries,
    readings,
    reasons,
    records,
    reviews,
)
from tests.end_to_end.trials import Trial

# The libraries warn of much in such small and odd tables.
pytestmark = pytest.mark.filterwarnings("ignore")

QUICK_SEEDS = range(34)
FIRST_SEED = int(os.environ.get("OBX_FIRST_SEED", QUICK_SEEDS.start))
SEEDS = range(FIRST_SEED, FIRST_SEED + int(os.environ.get("OBX_SEEDS", len(QUICK_SEEDS))))

JUDGES_OF_MEASURES = [
    reasons.judge_reasons,
    reasons.judge_reasons_table,
    reasons.judge_reasons_by_effect,
]
JUDGES_OF_PROOFS = [
    explanations.judge_explain,
    explanations.judge_verify,
    plans.judge_why_not,
    monotonicity.judge_monotone,
    comparisons.judge_sensitivity,
    comparisons.judge_compare,
    reviews.judge_explain_table,
    reviews.judge_summary,
    reviews.judge_suggest,
    queries.judge_ask,
    records.judge_records,
    readings.judge_other_gaps,
    readings.judge_other_spellings,
]
# The quick run must judge each of these at least once.
CLAIMS = {
    "any result": {"prediction", "guarantee", "counterexample", "count", "coverage", "mask"},
    "statuses": {"explained", "needs_conditions", "needs_excluded"},
    "explain": {"best", "complete", "minimal", "widest"},
    "verify": {"verified", "no_instance"},
    "plans": {"plan", "plan with a margin", "alternative", "impossible", "held"},
    "costs of plans": {"lower_bound", "cheapest", "minimum"},
    "monotone": {"monotone", "monotone class", "not monotone", "failing"},
    "sensitivity": {"can change", "cannot change"},
    "compare": {"models agree", "models differ", "changed rows"},
    "reasons": {"proved reasons", "unproved reasons", "precision", "full proof", "reversal"},
    "tables": {"row of a table", "summary", "gain"},
    "ask": {"AXp", "all answers", "MCR", "AXp over terms"},
    "recheck": {"recorded class", "recorded guarantee", "recorded cost"},
    "mismatched inputs": {"other gap", "other spelling"},
}


@dataclass
class Outcome:
    description: str
    is_accepted: bool = True
    judged: Counter = field(default_factory=Counter)
    failures: list = field(default_factory=list)


@cache
def outcome_of(seed):
    case = draw_case(seed)
    outcome = Outcome(f"Seed {seed} draws:\n{case}")
    with TemporaryDirectory() as folder:
        trial = Trial(case, Path(folder))
        try:
            trial.set_up()
        except Exception as error:
            outcome.is_accepted = False
            # To refuse what the manual supports is a failure too.
            if not (isinstance(error, obx.ObxError) and trial.oracle.may_be_refused):
                outcome.failures.append(traceback.format_exc())
        else:
            outcome.failures = run_judges(seed, trial)
            outcome.judged = trial.judged
    return outcome


def run_judges(seed, trial):
    """Runs them all, so that one fault does not hide another."""
    judges = JUDGES_OF_MEASURES + (JUDGES_OF_PROOFS if trial.case.has_proofs else [])
    failures = []
    for judge in judges:
        # A judge's questions then stay the same when another judge changes.
        trial.random.seed(f"{seed} {judge.__name__}")
        try:
            judge(trial)
        except Exception:
            failures.append(f"{traceback.format_exc()}\nThe last question, {trial.last_exchange}")
    return failures


@pytest.mark.parametrize("seed", SEEDS)
def test_every_claim_is_true(seed):
    outcome = outcome_of(seed)
    if outcome.failures:
        pytest.fail("\n\n".join([outcome.description, *outcome.failures]), pytrace=False)


@pytest.mark.skipif(SEEDS != QUICK_SEEDS, reason="it is about the quick run")
def test_refusals_and_unknowns_do_not_pass_for_truth():
    outcomes = [outcome_of(seed) for seed in QUICK_SEEDS]
    assert sum(outcome.is_accepted for outcome in outcomes) >= 0.85 * len(outcomes)
    judged = sum((outcome.judged for outcome in outcomes), Counter())
    assert set(judged) == set().union(*CLAIMS.values())
