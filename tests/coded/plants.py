"""The houseplant example, and models fitted to it."""

from functools import cache

import pandas as pd
from sklearn.ensemble import GradientBoostingClassifier

import obx
from tests.paths import ROOT

SPEC = ROOT / "mappings/plants.obx"
ONTOLOGY = ROOT / "ontologies/plants.obo"
TABLE = ROOT / "examples/data/plants.csv"

PLANTS = pd.read_csv(TABLE)[:400]
CAUSES = PLANTS.pop("cause")
# Vine weevil grubs, PS:0000036, are too rare to get a column.
SIGNS = PLANTS["signs"].str.get_dummies(sep="; ").drop(columns="PS:0000036")
COLUMNS = pd.get_dummies(PLANTS[["plant", "waterings"]]).join(SIGNS)
ROW = {"plant": "pothos", "waterings": 9, "signs": "PS:0000012; PS:0000019"}


@cache
def model():
    return GradientBoostingClassifier(n_estimators=30, random_state=0).fit(COLUMNS, CAUSES)


@cache
def explainer():
    return obx.Explainer(model(), SPEC, data=PLANTS)


def spec(*lines):
    return obx.parse_spec("\n".join(lines), ontologies=[ONTOLOGY])


def with_rule(rule, folder, *lines, data=None):
    (folder / "m.rule").write_text(rule)
    return obx.Explainer(folder / "m.rule", spec(*lines), data)
