"""Diseases by their findings in the Human Phenotype Ontology: recessive or dominant?

`python -m benchmarks.codes`. It reads the table and the ontology from `../shared`.
"""

import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
from lightgbm import LGBMClassifier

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
from obx.ontology.read.loading import load_ontology
from tests.paths import shared

TRAINING_ROWS, ASKED_ROWS = 4500, 50
SPEC = """
ontology "{}"
attribute findings: set of HP:0000118
absent below HP:0000118
class SeveralEyeFindings "several eye findings"
at least 2 under HP:0000478 -> SeveralEyeFindings
"""


def fitted(diseases, width):
    """On the commonest codes. LightGBM takes no colon in a name."""
    codes = (
        diseases["findings"].str.get_dummies(sep="; ").rename(columns=lambda c: c.replace(":", "_"))
    )
    commonest = codes.sum().sort_values(ascending=False, kind="stable").index[:width]
    model = LGBMClassifier(random_state=0, verbose=-1)
    return model.fit(codes[commonest][:TRAINING_ROWS], diseases["inheritance"][:TRAINING_ROWS])


def loading():
    return timed(load_ontology, [shared("ontologies", "hp.obo.gz")])[1]


def measure(model, spec_file, diseases):
    spec, reading = timed(obx.load_spec, spec_file)
    explainer, making = timed(obx.Explainer, model, spec, diseases[:TRAINING_ROWS])
    figures = {
        "the specification, with hp.obo": duration(reading),
        "then the Explainer": f"{duration(making)}; {peak_megabytes():.0f} MB so far",
    }
    rows = diseases[TRAINING_ROWS:][:ASKED_ROWS].to_dict("records")
    for method in "rule", "effect":
        first, *later = (timed(explainer.reasons, row, method=method)[1] for row in rows)
        median, _ = spread([first, *later])
        figures[f"reasons by {method}: median; the first"] = f"{median}; {duration(first)}"

    results, seconds = zip(*(timed(explainer.explain, row, limit=1) for row in rows), strict=True)
    proofs = [result.explanations[0] for result in results if result.explanations]
    present = [sum(not term.startswith("no ") for term in own.terms) for own in proofs]
    absent = [len(own.terms) - count for own, count in zip(proofs, present, strict=True)]
    conditions = [len(own.conditions) for own in proofs]
    minimal = sum(own.minimal for own in proofs)
    sizes = (f"{statistics.median(own):g}" for own in (present, absent, conditions))
    return figures | {
        "an explanation: median; worst": "; ".join(spread(seconds)),
        "proved; also minimal": f"{len(proofs)}; {minimal} of {len(rows)}",
        "its terms, absences and conditions": ", ".join(sizes),
    }


def checking(model, spec_file):
    model_file = spec_file.with_name("model.txt")
    model.booster_.save_model(model_file)
    inputs = "--model", model_file, "--data", shared("data", "diseases.csv")
    command = [sys.executable, "-m", "obx", "check", spec_file, *inputs]
    return duration(timed(subprocess.run, command, check=True, capture_output=True)[1])


def main():
    diseases = pd.read_csv(shared("data", "diseases.csv"))
    columns = []
    with tempfile.TemporaryDirectory() as folder:
        spec_file = Path(folder, "diseases.obx")
        spec_file.write_text(SPEC.format(shared("ontologies", "hp.obo.gz").as_posix()))
        for width in 300, 3042:
            model = fitted(diseases, width)
            figures, peak = in_own_process(measure, model, spec_file, diseases)
            whole = {"`obx check`": checking(model, spec_file), "memory": f"{peak:.0f} MB"}
            columns.append(figures | whole)
    print(f"hp.obo alone loads in {duration(in_own_process(loading)[0])}")
    heading("", "300 columns", "3,042 columns")
    for name in columns[0]:
        line(name, *(figures[name] for figures in columns))


if __name__ == "__main__":
    main()
