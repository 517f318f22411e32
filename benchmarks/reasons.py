"""Short reasons: `python -m benchmarks.reasons PEER_PYTHON [PART …]`.

`data` is the training rows. Each rule is then tried on rows that neither obx nor the model saw.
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
import skops.io
from sklearn.base import clone

import obx
from benchmarks.measuring import duration, heading, line, timed
from obx.space.formulas import positions
from tests import workloads
from tests.paths import ROOT, shared

ROWS = 60


def workload(name):
    """The model, its threshold and specification, the training rows and labels, and the others."""
    if name == "cards":
        model, rows = workloads.cards("cards")
        labels, spec = (
            pd.read_csv(shared("data", "cards.csv"))["default"],
            shared("data", "cards.obx"),
        )
        return model, 0.3, spec, rows[:20_000], labels[:20_000], rows[20_000:]
    path = shared("data", "adult.csv") if name == "adult" else ROOT / f"examples/data/{name}.csv"
    table = pd.read_csv(path).sample(frac=1, random_state=0).reset_index(drop=True)
    rows, labels, cut = table.iloc[:, :-1], table.iloc[:, -1], 2 * len(table) // 3
    labels = (labels == labels.value_counts().idxmin()).astype(int)
    model = workloads.fitted("xgboost", rows[:cut], labels[:cut])
    return model, 0.5, ROOT / f"mappings/{name}.obx", rows[:cut], labels[:cut], rows[cut:]


def by_peer(python, *job):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "job").write_bytes(pickle.dumps(job))
        worker = Path(__file__).with_name("peer_reasons.py")
        return json.loads(subprocess.check_output([python, worker, Path(folder, "job")]))


def figures(masks, is_rare):
    precisions = [is_rare[mask].mean() for mask in masks if mask.any()]
    return f"{np.mean(precisions):.3f}", f"{statistics.median(mask.mean() for mask in masks):.1%}"


def quality(python):
    columns = (
        "parts",
        "held-out precision",
        "coverage",
        "claimed",
        "found",
        "in terms",
        "led by a term",
    )
    heading("rare class of", "tool", *columns, "time a row")
    for name in "cards", "adult", "credit", "heart":
        model, threshold, spec, training, _, others = workload(name)
        is_rare = model.predict_proba(others)[:, 1] >= threshold
        explainer, rows = (
            obx.Explainer(model, spec, training, threshold=threshold),
            others[is_rare][:ROWS],
        )
        explainer.reasons(rows.iloc[0])
        results, seconds = zip(
            *(timed(explainer.reasons, row) for _, row in rows.iterrows()), strict=True
        )
        held_out = obx.Explainer(model, spec, others, threshold=threshold)._context.population
        kinds = [[reason.kind for reason in result.reasons] for result in results]
        mixed = [own[0] == "term" for own in kinds if "condition" in own]
        line(
            *(name, "obx", f"{np.mean(list(map(len, kinds))):.1f}"),
            *figures([held_out.meets(result._conjunction.formula) for result in results], is_rare),
            f"{np.mean([r.precision.estimate for r in results if r.precision]):.3f}",
            f"{np.mean([result.status == 'found' for result in results]):.0%}",
            f"{1 - len(mixed) / len(kinds):.0%}",
            f"{sum(mixed)} of {len(mixed)} others",
            duration(statistics.mean(seconds)),
        )
        if name == "cards" and python:
            sizes, masks, seconds = zip(
                *by_peer(python, "anchor", model, threshold, training, rows, others), strict=True
            )
            cells = figures(list(map(np.array, masks)), is_rare)
            line(
                name,
                "Anchor",
                f"{np.mean(sizes):.1f}",
                *cells,
                *[""] * 4,
                duration(statistics.mean(seconds)),
            )


def stability(python):
    """Both models sample 80% of the rows for each tree, since otherwise the seed changes
    nothing."""
    heading(
        "after retraining with another seed", "reasons that stay", "by attribute", "SHAP's top four"
    )
    for name in "cards", "adult", "credit", "heart":
        model, threshold, spec, training, labels, others = workload(name)
        options = (
            {"xgbclassifier__subsample": 0.8, "xgbclassifier__random_state": n} for n in (1, 2)
        )
        models = [clone(model).set_params(**own).fit(training, labels) for own in options]
        rows = others[np.all([m.predict_proba(others)[:, 1] >= threshold for m in models], axis=0)][
            :ROWS
        ]
        explainers = [obx.Explainer(m, spec, training, threshold=threshold) for m in models]
        rules = [[e.reasons(row)._rule.parts for _, row in rows.iterrows()] for e in explainers]
        attributes = [
            [{p for part in rule for p in positions(part.formula)} for rule in own] for own in rules
        ]
        shap = [by_peer(python, "shap", m, rows) for m in models]
        line(name, *(f"{kept(*pair):.0%}" for pair in (rules, attributes, shap)))


def kept(before, after):
    return sum(len(set(a) & set(b)) for a, b in zip(before, after, strict=True)) / sum(
        map(len, before)
    )


def table(_):
    heading("rows", "time on 2 cores", "memory of all processes")
    import psutil

    with tempfile.TemporaryDirectory() as folder:
        skops.io.dump(workloads.cards("cards")[0], Path(folder, "m.skops"))
        inputs = (
            shared("data", "cards.obx"),
            "--model",
            "m.skops",
            "--data",
            shared("data", "cards.csv"),
        )
        options = "--threshold", "0.3", "--jobs", "2", "--output", "o.csv"

        def run():
            process, peak = (
                psutil.Popen(
                    [sys.executable, "-m", "obx", "reasons", *inputs, *options], cwd=folder
                ),
                0,
            )
            while psutil.wait_procs([process], 0.5)[1]:
                peak = max(peak, sum(p.memory_info().rss for p in [process, *process.children()]))
            return peak

        peak, seconds = timed(run)
        line(
            f"{len(pd.read_csv(Path(folder, 'o.csv'))):,}",
            duration(seconds),
            f"{peak / 2**20:.0f} MB",
        )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (quality, stability, table)}
    for chosen in sys.argv[2:] or parts:
        parts[chosen](sys.argv[1] and str(Path(sys.argv[1]).absolute()))
