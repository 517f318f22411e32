"""The shipped data sets, with models trained on them."""

from functools import cache

import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

import obx
from tests.paths import ROOT


@cache
def table(name):
    """The attributes and the labels of heart or credit."""
    rows = pd.read_csv(ROOT / "examples" / "data" / f"{name}.csv")
    return rows.iloc[:, :-1], rows.iloc[:, -1]


@cache
def spec(name):
    return obx.load_spec(ROOT / "mappings" / f"{name}.obx")


def fitted(kind, rows, labels):
    """A tree of depth 5, a forest of 100 trees of depth 6, or XGBoost with 100 of depth 4."""
    if kind == "xgboost":
        from xgboost import XGBClassifier

        classifier = XGBClassifier(n_estimators=100, max_depth=4, random_state=0, n_jobs=1)
        labels = pd.factorize(labels, sort=True)[0]
    elif kind == "forest":
        classifier = RandomForestClassifier(100, max_depth=6, random_state=0)
    else:
        classifier = DecisionTreeClassifier(max_depth=5, random_state=0)
    encoder = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), make_column_selector(dtype_exclude="number")),
        remainder="passthrough",
        sparse_threshold=0,
    )
    return make_pipeline(encoder, classifier).fit(rows, labels)


@cache
def model(name, kind):
    return fitted(kind, *table(name))


@cache
def explainer(name, kind):
    return obx.Explainer(model(name, kind), spec(name), data=table(name)[0])
