"""Explanations in an ontology's terms: `python -m benchmarks.explanations [PART …]`."""

import gc
import random
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

import obx
from benchmarks.measuring import (
    duration,
    heading,
    in_own_process,
    line,
    peak_megabytes,
    spread,
    timed,
)
from tests import workloads
from tests.paths import ROOT


def first_explanations(explainer, rows):
    """The seconds for each row, and the statuses; every explanation must then verify."""
    results, seconds = zip(*(timed(explainer.explain, row, limit=1) for row in rows), strict=True)
    for row, result in zip(rows, results, strict=True):
        if not all(explainer.verify(row, e.query, timeout=None) for e in result.explanations):
            raise SystemExit(f"an explanation does not verify: {row}")
    return seconds, results


def _first(name, kind):
    rows = workloads.table(name)[0].iloc[:100].to_dict("records")
    plain = obx.Explainer(workloads.model(name, kind), workloads.spec(name))
    seconds, results = first_explanations(plain, rows)
    ranking, _ = first_explanations(workloads.explainer(name, kind), rows)
    explained = sum(result.status == "explained" for result in results)
    return *spread(seconds), *spread(ranking), explained, sum(bool(r.unsettled) for r in results)


def first():
    columns = "median", "worst", "median with data", "worst with data", "in terms alone"
    heading("first explanation, 100 rows", *columns, "time-outs", "memory")
    for name in "heart", "credit":
        for kind in "tree", "xgboost", "forest":
            cells, peak = in_own_process(_first, name, kind)
            line(f"{name}, {kind}", *cells, f"{peak:.0f} MB")


def synthetic(attributes, classes=2):
    """Whole numbers below 100, and classes that are bands of a noisy, weighted sum."""
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.integers(0, 100, (3000, attributes))).add_prefix("x")
    score = rows.to_numpy() @ 0.6 ** np.arange(attributes) + rng.normal(0, 5, len(rows))
    declarations = "".join(f"attribute {name}: integer 0..99\n" for name in rows)
    return rows, pd.qcut(score, classes, labels=False), declarations


def random_mappings(count, names, row=None):
    """Bounds on one attribute or on either of two; with a row, only ones that it meets."""
    rng = random.Random(0)

    def bound():
        name, sign = rng.choice(names), rng.choice(["<=", ">="])
        low, high = (1, 98) if row is None else (row[name], 98) if sign == "<=" else (1, row[name])
        return f"{name} {sign} {rng.randint(low, high)}"

    conditions = {}
    while len(conditions) < count:
        conditions[f"{bound()} or {bound()}" if rng.random() < 0.2 else bound()] = None
    return "\n".join(f"{condition} -> T{index}" for index, condition in enumerate(conditions))


def every():
    heading("terms of the row", "best explanations", "all of them", "by the exhaustive method")
    rows, labels, declarations = synthetic(5)
    tree = DecisionTreeClassifier(max_depth=5, random_state=0).fit(rows, labels)
    row = dict.fromkeys(rows, 75)
    # With these three the terms are sure to decide, so there is something to list.
    exact = "".join(f"{name} = 75 -> Exact_{name}\n" for name in list(rows)[:3])
    for terms in 10, 14, 18, 25, 50, 100, 200:
        bounds = random_mappings(terms - 3, list(rows)[:3], row)
        spec = obx.parse_spec(declarations + exact + bounds)
        explainer = obx.Explainer(tree, spec)
        result, seconds = timed(explainer.explain, row, limit=None, timeout=60)
        versus = ""
        if terms <= 18:
            twin, slow = timed(explainer.explain, row, None, timeout=120, method="exhaustive")
            if not twin.complete or len(twin.explanations) != len(result.explanations):
                raise SystemExit("the exhaustive method timed out, or disagrees")
            versus = f"{duration(slow)} ({slow / seconds:,.0f} times as long)"
        found = sum(e.best for e in result.explanations)
        line(terms, f"{found}{'' if result.complete else ' or more'}", duration(seconds), versus)


def _scaled(trees, attributes, mappings, classes):
    rows, labels, declarations = synthetic(attributes, classes)
    forest = RandomForestClassifier(trees, max_depth=5, max_features=0.5, random_state=0)
    spec = obx.parse_spec(declarations + random_mappings(mappings, list(rows)[:10]))
    explainer, setup = timed(obx.Explainer, forest.fit(rows, labels), spec)
    seconds, results = first_explanations(explainer, rows.iloc[:20].to_dict("records"))
    return duration(setup), *spread(seconds), sum(bool(result.unsettled) for result in results)


def scaling():
    heading("a forest of depth 5, 20 rows", "set-up", "median", "worst", "time-outs", "memory")
    base = {"trees": 100, "attributes": 10, "mappings": 50, "classes": 2}
    for grown in None, *base:
        sizes = {name: size * (10 if name == grown else 1) for name, size in base.items()}
        title = ", ".join(
            f"{size:,} {name}" for name, size in sizes.items() if grown in (None, name)
        )
        cells, peak = in_own_process(_scaled, *sizes.values())
        line(title, *cells, f"{peak:.0f} MB")


def _long_run():
    explainer, peaks = workloads.explainer("heart", "forest"), []
    rows = workloads.table("heart")[0].to_dict("records")
    rng = random.Random(0)
    for _ in range(10):
        for _ in range(1000):
            fresh = {"st_depression": rng.uniform(0, 5), "cholesterol": rng.randint(150, 400)}
            explainer.explain({**rng.choice(rows), **fresh}, limit=1)
        gc.collect()
        peaks.append(f"{peak_megabytes():.0f}")
    return peaks


def leaks():
    peaks, _ = in_own_process(_long_run)
    print(f"\nPeak MB after each 1,000 of 10,000 explanations: {', '.join(peaks)}")


def startup():
    import skops.io

    heading("command", "median of 5")
    obx_command = Path(sys.executable).with_name("obx")
    with tempfile.TemporaryDirectory() as folder:
        forest = Path(folder) / "forest.skops"
        skops.io.dump(workloads.model("heart", "forest"), forest)
        movie = "mappings/movies.obx --model examples/movies.rule --instance"
        heart = "mappings/heart.obx --data examples/data/heart.csv --row 1 --model"
        commands = {
            "`import obx`": [sys.executable, "-c", "import obx"],
            "`obx --help`": [obx_command, "--help"],
            "the movie": [
                obx_command,
                "explain",
                *movie.split(),
                "critic=10,public=10,low_budget=yes,famous_cast=no",
            ],
            "one heart row, skops forest": [obx_command, "explain", *heart.split(), forest],
            "of that, importing skops": [
                sys.executable,
                "-c",
                "import gc, os; gc.disable(); import skops.io; os._exit(0)",
            ],
        }
        for title, command in commands.items():
            runs = [timed(subprocess.check_output, command, cwd=ROOT)[1] for _ in range(6)]
            line(title, duration(statistics.median(runs[1:])))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (first, every, scaling, leaks, startup)}
    for name in sys.argv[1:] or parts:
        parts[name]()
