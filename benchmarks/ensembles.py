"""Ensembles of a bank's size: `python -m benchmarks.ensembles [OTHER_PYTHON]`.

With the Python of another installation of obx, each case runs there too.
"""

import json
import os
import pickle
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.measuring import duration, heading, line, peak_megabytes, timed

ROWS_PER_CLASS = 10
# A bill is within three times the limit and so is a payment, as in nearly every row.
ASSUMED = "".join(
    [f"assume {kind}_{n} <= 3 * credit_limit\n" for kind in ("bill", "paid") for n in range(1, 7)]
    + ["assume bill_1 - bill_2 <= 2 * credit_limit\n"]
)


def measure(job):
    import obx

    model, spec, threshold, rows = pickle.loads(Path(job).read_bytes())
    explainer, setup = timed(obx.Explainer, model, obx.parse_spec(spec), threshold=threshold)
    results, seconds = zip(*(timed(explainer.explain, row, limit=1) for row in rows), strict=True)
    settled = sum(not result.unsettled for result in results)
    peak, parts = peak_megabytes(), []
    for row, result in zip(rows, results, strict=True):
        for explanation in result.explanations:
            if explainer.verify(row, explanation.query, timeout=1).holds is False:
                raise SystemExit(f"an explanation is refuted: {row}")
            parts.append(len(explanation.terms) + len(explanation.conditions))
    times = map(duration, (setup, statistics.median(seconds)))
    cells = [*times, f"{settled} of {len(rows)}", f"{statistics.mean(parts):.1f}", f"{peak:.0f} MB"]
    print(json.dumps(cells))


def main(others):
    from tests import workloads
    from tests.paths import ROOT, shared

    spec = shared("data", "cards.obx").read_text()
    heading("model", "obx", "set-up", "median", "settled in 10 s", "parts", "memory")
    for title, kind, assumed in [
        ("the cards model", "cards", ""),
        ("the same, with 13 linear `assume` lines", "cards", ASSUMED),
        ("XGBoost, 1,000 × depth 6", "deep", ""),
        ("default random forest", "forest", ""),
    ]:
        (model, rows), threshold = workloads.cards(kind), 0.3 if kind == "cards" else None
        held_out = rows[20_000:21_000]
        amounts = held_out.filter(regex="bill|paid").abs().max(axis=1)
        held_out = held_out[amounts <= held_out["credit_limit"]] if assumed else held_out
        refused = model.predict_proba(held_out)[:, 1] > (threshold or 0.5)
        chosen = held_out.groupby(refused).head(ROWS_PER_CLASS).to_dict("records")
        with tempfile.TemporaryDirectory() as folder:
            job = Path(folder, "job")
            job.write_bytes(pickle.dumps((model, spec + assumed, threshold, chosen)))
            # Outside the checkout, each Python finds its own obx. Every core may be used.
            Path(folder, "benchmarks").symlink_to(ROOT / "benchmarks")
            environment = {k: v for k, v in os.environ.items() if k != "OMP_NUM_THREADS"}
            for name, python in zip(("this", "other"), (sys.executable, *others), strict=False):
                command = [Path(python).absolute(), "-m", "benchmarks.ensembles", "--measure", job]
                printed = subprocess.check_output(command, cwd=folder, env=environment)
                line(title, name, *json.loads(printed))


if __name__ == "__main__":
    measure(sys.argv[2]) if sys.argv[1:2] == ["--measure"] else main(sys.argv[1:])
