"""The shipped data sets, with models trained on them."""

from functools import cache

import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

import obx
from tests.paths import ROOT, shared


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
    return make_pipeline(_encoder(), classifier).fit(rows, labels)


@cache
def model(name, kind):
    return fitted(kind, *table(name))


@cache
def explainer(name, kind):
    return obx.Explainer(model(name, kind), spec(name), data=table(name)[0])


@cache
def cards(kind):
    """A model of the credit card accounts, and all the rows: it is fitted on the first 20,000."""
    from xgboost import XGBClassifier

    rows = pd.read_csv(shared("data", "cards.csv"))
    labels = rows.pop("default")
    classifier = {
        "cards": XGBClassifier(n_estimators=400, max_depth=5, learning_rate=0.03, random_state=0),
        "deep": XGBClassifier(n_estimators=1000, max_depth=6, random_state=0),
        "forest": RandomForestClassifier(random_state=0),
        "network": make_pipeline(
            StandardScaler(), MLPClassifier(early_stopping=True, random_state=0)
        ),
    }[kind]
    return make_pipeline(_encoder(), classifier).fit(rows[:20_000], labels[:20_000]), rows


def _encoder():
    return make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), make_column_selector(dtype_exclude="number")),
        remainder="passthrough",
        sparse_threshold=0,
    )
