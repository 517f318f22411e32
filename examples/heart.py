"""Train a forest on the Cleveland heart records, and explain one patient."""

from pathlib import Path

import pandas as pd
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

explainer = obx.Explainer(model, obx.load_spec(ROOT / "mappings/heart.obx"), data=patients)
print(explainer.explain(patients.iloc[1]))
