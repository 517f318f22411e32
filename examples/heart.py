"""Train a forest on the Cleveland heart records, explain one decision, and write a report."""

from pathlib import Path

import pandas as pd
import skops.io
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import obx

ROOT = Path(__file__).parent.parent

patients = pd.read_csv(ROOT / "examples/data/heart.csv")
disease = patients.pop("disease")
model = make_pipeline(
    make_column_transformer(
        (OneHotEncoder(), make_column_selector(dtype_exclude="number")), remainder="passthrough"
    ),
    RandomForestClassifier(100, max_depth=6, random_state=0),
).fit(patients, disease)

explainer = obx.Explainer(model, ROOT / "mappings/heart.obx", data=patients)
patient = patients.iloc[8]
frozen = ["age", "sex"]
print(explainer.reasons(patient), end="\n\n")
print(explainer.why_not(patient, frozen=frozen, costs="spread", max_changes=2), end="\n\n")

explainer.report(patients, "heart.html", suggest_for=0, prove=25, changes=25, frozen=frozen)
skops.io.dump(model, "heart.skops")
print("Wrote heart.html, and the model to heart.skops.")
