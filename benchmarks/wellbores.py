"""From a database and its standard mappings to an explanation: `python -m benchmarks.wellbores`."""

import subprocess
import sys
import tempfile
from pathlib import Path

import skops.io
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import obx
from benchmarks.measuring import duration, heading, line, timed
from tests.paths import shared

TABLE = "wellbore_exploration_all"
CATEGORIES = [
    "wlbPurpose",
    "wlbMainArea",
    "wlbDrillingOperator",
    "wlbAgeAtTd",
    "wlbFormationAtTd",
    "wlbFacilityTypeDrilling",
    "wlbStatus",
    "wlbReentry",
]
NUMBERS = ["wlbTotalDepth", "wlbWaterDepth", "wlbEntryYear", "wlbDrillingDays"]
FINDS = ["OIL", "GAS", "OIL/GAS", "GAS/CONDENSATE"]


def fitted(rows):
    encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    columns = make_column_transformer((encoder, CATEGORIES), remainder="passthrough")
    model = make_pipeline(columns, RandomForestClassifier(50, max_depth=6, random_state=0))
    return model.fit(rows[CATEGORIES + NUMBERS], rows.wlbContent.isin(FINDS))


def command(name, *arguments):
    called = [sys.executable, "-m", "obx", *map(str, arguments)]
    _, seconds = timed(subprocess.run, called, check=True, capture_output=True)
    line(name, duration(seconds))


def main(folder):
    url = f"sqlite:///{shared('obda', 'npd.sqlite')}"
    rows, model = obx.read_table(url, table=TABLE), folder / "model.skops"
    skops.io.dump(fitted(rows), model)
    inputs = "--data", url, "--table", TABLE, "--model", model
    files = (
        "--mappings",
        shared("obda", "npd.obda"),
        "--ontology",
        shared("ontologies", "npd-v2-ql.owl"),
    )
    spec = folder / "wellbores.obx"

    heading("step", "time")
    command("obx init", "init", *inputs, *files, "--output", spec)
    command("obx explain --row 0", "explain", spec, *inputs, "--row", 0)
    command("obx check", "check", spec, *inputs)
    explainer = obx.Explainer(model, obx.load_spec(spec, database=url))
    operator = "<http://sws.ifi.uio.no/vocab/npd-v2#wellOperator>"
    query = f"SELECT ?well ?company {{ ?well obx:prediction true ; {operator} ?company }}"
    line("a SPARQL join over all rows", duration(timed(explainer.sparql, query, rows)[1]))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
