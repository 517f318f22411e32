"""Plans beside DiCE: `python -m benchmarks.plans PEERS_PYTHON`.

Every plan is judged here, by the model itself and by one cost: each number's move over its median
absolute deviation in the training rows, and 1 for a change of category. Sex, marriage and age stay.
"""

import json
import pickle
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import obx
from benchmarks.measuring import duration, heading, line, timed
from tests import workloads
from tests.paths import shared

ROWS, THRESHOLD = 50, 0.3
FROZEN = ["sex", "marriage", "age"]


def by_dice(python, *arguments):
    with tempfile.TemporaryDirectory() as folder:
        job = Path(folder, "job")
        job.write_bytes(pickle.dumps(arguments))
        command = [python, Path(__file__).with_name("peer_plans.py"), job]
        return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def by_obx(explainer, rows, **options):
    for row in rows.to_dict("records"):
        plan, seconds = timed(explainer.why_not, row, costs="spread", frozen=FROZEN, **options)
        changes = {name: change["to"] for name, change in plan.changes.items()}
        yield row | changes if changes else None, seconds


def judged(model, training, rows, plans):
    """Each row's cost, which is NaN with no valid plan; and whether its plan is inside the data."""
    numbers = training.select_dtypes("number")
    deviations = (numbers - numbers.median()).abs()
    spread = deviations.median().where(lambda own: own > 0, deviations.mean())
    before = rows.reset_index(drop=True)
    changed = (own or row for (own, _), row in zip(plans, before.to_dict("records"), strict=True))
    after = pd.DataFrame(list(changed)).astype(dict.fromkeys(numbers, float))
    differs = after != before
    is_valid = (model.predict_proba(after)[:, 1] < THRESHOLD) & ~differs[FROZEN].any(axis=1)
    moves = (after[list(numbers)] - before[list(numbers)]).abs() / spread
    costs = moves.sum(axis=1) + differs.drop(columns=list(numbers)).sum(axis=1)
    is_outside = (after[list(numbers)] < numbers.min()) | (after[list(numbers)] > numbers.max())
    return costs.where(is_valid), ~(is_outside & differs[list(numbers)]).any(axis=1) & is_valid


def compare(python, kind):
    model, cards = workloads.cards(kind)
    training, held_out = cards[:20_000], cards[20_000:]
    rows = held_out[model.predict_proba(held_out)[:, 1] >= THRESHOLD][:ROWS]
    found = {}
    for name, proofs in [("obx, proved", True)] * (kind == "cards") + [("obx, measured", False)]:
        spec = shared("data", "cards.obx")
        explainer = obx.Explainer(model, spec, training, threshold=THRESHOLD, proofs=proofs)
        found[name] = list(by_obx(explainer, rows))
        found[f"{name}, realistic"] = list(by_obx(explainer, rows, realistic=True))
    peers = ["random", "genetic"] if python else []
    for method in peers:
        found[f"DiCE, {method}"] = by_dice(python, model, THRESHOLD, training, rows, FROZEN, method)

    outcomes = {name: judged(model, training, rows, plans) for name, plans in found.items()}
    theirs = np.fmin.reduce([outcomes[f"DiCE, {method}"][0] for method in peers] or [np.nan])
    heading(kind, "valid", "median cost", "no dearer", "inside the data", "median", "mean time")
    for name, (costs, is_inside) in outcomes.items():
        seconds = [own for _, own in found[name]]
        line(
            name,
            f"{costs.count()} of {len(rows)}",
            f"{costs.median():.2f}",
            f"{(costs <= theirs + 1e-9).sum()} of {np.isfinite(theirs).sum()}",
            f"{is_inside.sum()} of {costs.count()}",
            duration(statistics.median(seconds)),
            duration(statistics.mean(seconds)),
        )


if __name__ == "__main__":
    for kind in sys.argv[2:] or ("network", "cards"):
        compare(sys.argv[1], kind)
