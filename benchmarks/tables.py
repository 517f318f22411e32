"""Whole tables: adult under XGBoost, and ten times its rows. `python -m benchmarks.tables`."""

import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import skops.io

import obx
from benchmarks.measuring import duration, heading, line, timed
from tests import workloads
from tests.paths import ROOT

ADULT = ROOT.parent / "shared" / "data" / "adult.csv"
SPEC = ROOT / "mappings" / "adult.obx"


def perturbed(rows, copies):
    """Each copy has its own noise on the numbers, and a tenth of its categories shuffled."""
    rng, parts = np.random.default_rng(0), [rows]
    for _ in range(copies - 1):
        part = rows.copy()
        part["age"] = (part["age"] + rng.integers(-3, 4, len(part))).clip(17, 90)
        hours = part["hours_per_week"] + rng.integers(-3, 4, len(part))
        part["hours_per_week"] = hours.clip(1, 99)
        part["fnlwgt"] = (part["fnlwgt"] * rng.uniform(0.8, 1.2, len(part))).astype(int)
        for name in ("occupation", "workclass", "race", "native_country"):
            part[name] = part[name].where(rng.random(len(part)) > 0.1, rng.permutation(part[name]))
        parts.append(part)
    return pd.concat(parts)


def command(folder, rows):
    """Run `obx explain` on the rows; give the statuses, seconds, and largest process's memory."""
    rows.to_csv(folder / "rows.csv", index=False)
    files = ["--model", folder / "model.skops", "--data", folder / "rows.csv"]
    arguments = ["explain", SPEC, *files, "--jobs", "2", "--output", folder / "out.jsonl"]
    # A small parent, since a child's peak memory starts from that of the process that forked it.
    launcher = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    whole = [
        sys.executable,
        "-c",
        launcher,
        sys.executable,
        "-m",
        "obx",
        *map(os.fspath, arguments),
    ]
    peak, seconds = timed(subprocess.check_output, whole)
    with (folder / "out.jsonl").open() as results:
        return [json.loads(result)["status"] for result in results], seconds, int(peak) / 1024


def main():
    if not ADULT.exists():
        print(f"\nSkipped the whole tables: put the UCI Adult data at {ADULT}.")
        return
    rows = pd.read_csv(ADULT)
    labels = rows.pop("income")
    model = workloads.fitted("xgboost", rows, labels)
    explainer = obx.Explainer(model, SPEC)
    heading("rows", "time on 2 workers", "largest process", "statuses")
    with tempfile.TemporaryDirectory() as name:
        skops.io.dump(model, Path(name) / "model.skops")
        for copies in (1, 10):
            statuses, seconds, peak = command(Path(name), perturbed(rows, copies))
            line(f"{len(statuses):,}", duration(seconds), f"{peak:.0f} MB", dict(Counter(statuses)))
            if copies == 1:
                first = statuses
    step = 1 if "--every-row" in sys.argv else 16
    sample = rows.iloc[::step].to_dict("records")
    alone, seconds = timed(lambda: [explainer.explain(row, limit=1).status for row in sample])
    if alone != first[::step]:
        raise SystemExit("the table's statuses differ from those found row by row")
    print(f"\nRow by row, {len(sample):,} rows took {duration(seconds)} and had the same statuses.")


if __name__ == "__main__":
    main()
