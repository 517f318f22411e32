"""Where users wait longest, beside an earlier release.

`python -m benchmarks.waits [--beside OTHER_PYTHON …] [CASE …]`. The other Pythons have their own
obx installed. The models are fitted once, and each measurement has a fresh process.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import skops.io
from sklearn.base import clone
from xgboost import XGBClassifier

import obx
from benchmarks.measuring import (
    duration,
    heading,
    in_installation,
    line,
    peak_megabytes,
    spread,
    timed,
)

TRAINING_ROWS = 20_000
# A bill is within three times the limit and so is a payment, as in nearly every row.
ASSUMED = "".join(
    [f"assume {kind}_{n} <= 3 * credit_limit\n" for kind in ("bill", "paid") for n in range(1, 7)]
    + ["assume bill_1 - bill_2 <= 2 * credit_limit\n"]
)


# Each `measure_` function runs in the installation that is measured, and gives a line of text.


def measure_explanations(spec, trials, assumed="", threshold=None):
    """`trials` are pairs of a model and rows."""
    seconds, settled, parts = [], 0, []
    for model, rows in trials:
        terms = obx.parse_spec(spec.read_text() + assumed) if assumed else spec
        explainer = obx.Explainer(model, terms, threshold=threshold)
        for row in rows:
            result, taken = timed(explainer.explain, row, limit=1)
            seconds.append(taken)
            settled += not result.unsettled
            for explanation in result.explanations:
                if explainer.verify(row, explanation.query, timeout=1).holds is False:
                    raise SystemExit(f"an explanation is refuted: {row}")
                parts.append(len(explanation.terms) + len(explanation.conditions))
    median, worst = spread(seconds)
    outcome = f"{settled} of {len(seconds)} settle, with {statistics.mean(parts):.1f} parts"
    return f"median {median}, worst {worst}; {outcome}"


def measure_table(spec, model, rows):
    with tempfile.TemporaryDirectory() as name:
        files = _saved(Path(name), model, rows)
        output = Path(name, "explained.jsonl")
        return duration(_command("explain", spec, *files, "--jobs", "2", "--output", output))


def measure_report(spec, model, rows):
    explainer = obx.Explainer(model, spec, threshold=0.3)
    with tempfile.TemporaryDirectory() as name:
        path = Path(name, "report.html")
        return duration(timed(explainer.report, rows, path, suggest_for=0, prove=20, n_jobs=2)[1])


def measure_bands(spec, model, reference, rows):
    def seconds_a_row(**decision):
        explainer = obx.Explainer(model, spec, reference, **decision)
        explainer.reasons_table(rows[:200])
        return timed(explainer.reasons_table, rows[200:])[1] / len(rows[200:])

    two, three = seconds_a_row(threshold=0.3), seconds_a_row(cuts=[0.15, 0.4])
    return f"{duration(three)} a row, {three / two:.2f} × two classes ({duration(two)})"


def measure_cold_start(spec, model, rows):
    loading = (
        "import sys, skops.io as io; "
        "io.load(sys.argv[1], trusted=io.get_untrusted_types(file=sys.argv[1]))"
    )
    with tempfile.TemporaryDirectory() as name:
        files = _saved(Path(name), model, rows)
        question = "reasons", spec, *files, "--threshold", "0.3", "--row", "0"
        pairs = [(_command(*question), _python("-c", loading, files[1])) for _ in range(5)]
    asking, alone = map(statistics.median, zip(*pairs, strict=True))
    return f"{duration(asking)}, {asking / alone:.2f} × loading the file ({duration(alone)})"


def measure_long_reference(spec, model, rows):
    def first_reasons():
        obx.Explainer(model, spec, rows, threshold=0.3).reasons(rows.iloc[0])

    predicting = statistics.median(timed(model.predict, rows)[1] for _ in range(3))
    _, asking = timed(first_reasons)
    return f"{duration(asking)}, {asking / predicting:.2f} × predict() ({duration(predicting)})"


def measure_wide_table(model, rows):
    declarations = "\n".join(f"attribute {name}: real" for name in rows)
    explainer, making = timed(lambda: obx.Explainer(model, obx.parse_spec(declarations), rows))
    peak = peak_megabytes()
    _, asking = timed(explainer.reasons, rows.iloc[0])
    return f"{duration(making)} and {peak:.0f} MB; then {duration(asking)} for the first reasons"


def _saved(folder, model, rows):
    skops.io.dump(model, folder / "model.skops")
    rows.to_csv(folder / "rows.csv", index=False)
    return "--model", folder / "model.skops", "--data", folder / "rows.csv"


def _command(*arguments):
    return _python("-m", "obx", *arguments)


def _python(*arguments):
    start = time.perf_counter()
    subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


# Each case gives a `measure_` function, and its arguments. Only the checkout has `tests`.


def _cards(kind):
    from tests import workloads
    from tests.paths import shared

    return shared("data", "cards.obx"), *workloads.cards(kind)


def _last_of_each_class(model, rows, threshold=0.5):
    held_out = rows.loc[TRAINING_ROWS:]
    is_refused = model.predict_proba(held_out)[:, 1] > threshold
    return held_out.groupby(is_refused).tail(6).to_dict("records")


def cards_model():
    spec, model, rows = _cards("cards")
    return measure_explanations, spec, [(model, _last_of_each_class(model, rows, 0.3))], "", 0.3


def linear_assumptions():
    spec, model, rows = _cards("cards")
    admitted = rows[rows.filter(regex="bill|paid").abs().max(axis=1) <= rows["credit_limit"]]
    trial = model, _last_of_each_class(model, admitted, 0.3)
    return measure_explanations, spec, [trial], ASSUMED, 0.3


def default_forest(seeds=(0,)):
    from tests.paths import shared

    spec, model, rows = _cards("forest")
    labels = pd.read_csv(shared("data", "cards.csv"))["default"][:TRAINING_ROWS]
    forests = [clone(model).set_params(randomforestclassifier__random_state=s) for s in seeds]
    fitted = [forest.fit(rows[:TRAINING_ROWS], labels) for forest in forests]
    return measure_explanations, spec, [(own, _last_of_each_class(own, rows)) for own in fitted]


def other_seeds():
    return default_forest(seeds=(1, 2, 3))


def deep_boosting():
    spec, model, rows = _cards("deep")
    return measure_explanations, spec, [(model, _last_of_each_class(model, rows))]


def _small_forest(name):
    from tests import workloads
    from tests.paths import ROOT

    rows = workloads.table(name)[0][:100].to_dict("records")
    trial = workloads.model(name, "forest"), rows
    return measure_explanations, ROOT / "mappings" / f"{name}.obx", [trial]


def heart_forest():
    return _small_forest("heart")


def credit_forest():
    return _small_forest("credit")


def adult_table():
    from tests import workloads
    from tests.paths import ROOT, shared

    rows = pd.read_csv(shared("data", "adult.csv"))
    labels = rows.pop("income")
    model = workloads.fitted("xgboost", rows, labels)
    return measure_table, ROOT / "mappings" / "adult.obx", model, rows


def report():
    return measure_report, *_cards("cards")


def three_bands():
    spec, model, rows = _cards("cards")
    return measure_bands, spec, model, rows[:TRAINING_ROWS], rows[TRAINING_ROWS:][:1200]


def cold_start():
    return measure_cold_start, *_cards("cards")


def long_reference(size=500_000):
    """Accounts drawn with replacement. Their amounts get noise, so that hardly two are equal."""
    spec, model, rows = _cards("cards")
    random = np.random.default_rng(0)
    drawn = rows.sample(size, replace=True, random_state=0, ignore_index=True)
    for name in drawn.filter(regex="bill|paid"):
        drawn[name] = (drawn[name] * random.uniform(0.9, 1.1, size)).astype(int)
    return measure_long_reference, spec, model, drawn


def wide_table(width=1000):
    """XGBoost with its defaults, on 5,000 rows of normal numbers."""
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.normal(size=(5000, width))).add_prefix("x")
    labels = rows.to_numpy() @ 0.8 ** np.arange(width) + random.normal(size=len(rows)) > 0
    return measure_wide_table, XGBClassifier(random_state=0).fit(rows, labels), rows


CASES = (
    cards_model,
    linear_assumptions,
    default_forest,
    other_seeds,
    deep_boosting,
    heart_forest,
    credit_forest,
    adult_table,
    report,
    three_bands,
    cold_start,
    long_reference,
    wide_table,
)


def main():
    cases = {case.__name__: case for case in CASES}
    parser = argparse.ArgumentParser()
    parser.add_argument("--beside", action="append", default=[], metavar="OTHER_PYTHON")
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(cases))
    given = parser.parse_args()
    heading("case", "obx", "time", "memory")
    for name in given.cases or cases:
        measure, *arguments = cases[name]()
        for python in [sys.executable, *given.beside]:
            job = "benchmarks.waits", measure.__name__, *arguments
            figures, peak = in_installation(python, *job)
            installation = "this" if python == sys.executable else python
            line(name.replace("_", " "), installation, figures, f"{peak:.0f} MB")


if __name__ == "__main__":
    main()
