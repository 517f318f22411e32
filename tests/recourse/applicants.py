"""A small world of applicants whose values have meanings, with every instance listed."""

import random
from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np
import pandas as pd
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

import obx

TEXT = """
attribute income: integer 0..9 special {40 "not given", -3} or missing
attribute months: integer 0..6 special {3 "paused"}
attribute grade: ordered {low, medium, high, top} special {unknown}
attribute town: {north, south, west}
attribute sex: {f, m}
attribute owns: integer 0..1
income >= 5 -> Earner
income = 40 -> Silent
income + months > 8 -> Settled
grade > medium -> Good
"""
GRADES = ["low", "medium", "high", "top"]
CODES = {"income": [40, -3], "months": [3], "grade": ["unknown"]}
DOMAINS = {
    "income": [*range(10), 40, -3, None],
    "months": list(range(7)),
    "grade": [*GRADES, "unknown"],
    "town": ["north", "south", "west"],
    "sex": ["f", "m"],
    "owns": [0, 1],
}
INSTANCES = [dict(zip(DOMAINS, values, strict=True)) for values in product(*DOMAINS.values())]
CLASSIFIERS = {
    "tree": lambda: DecisionTreeClassifier(max_depth=6, random_state=0),
    "boosted": lambda: GradientBoostingClassifier(
        n_estimators=12, learning_rate=0.4, random_state=0
    ),
    "linear": lambda: LogisticRegression(max_iter=1000),
    "calibrated": lambda: CalibratedClassifierCV(CLASSIFIERS["boosted"](), cv=3),
}


def is_regular(name, value):
    return value is not None and value not in CODES.get(name, ())


def changed(row, other):
    return {name for name in row if row[name] != other[name]}


def frame_of(rows):
    return pd.DataFrame(rows).astype({"income": float})


@dataclass
class World:
    model: object
    data: list
    predictions: list

    def explainer(self, more="", **options):
        return obx.Explainer(
            self.model, obx.parse_spec(TEXT + more), frame_of(self.data), **options
        )

    def predict(self, row):
        return self.predictions[INSTANCES.index(row)]


@cache
def world(kind, seed=0):
    """The data lacks the extreme incomes, and some pairs of categories."""
    rng = random.Random(seed)
    seen = [
        row
        for row in INSTANCES
        if row["income"] not in (0, 9)
        and (row["town"], row["owns"]) != ("west", 1)
        and (row["town"], row["grade"]) != ("north", "top")
        and (row["sex"], row["grade"]) != ("f", "high")
    ]
    data = rng.sample(seen, 500)
    worth = {(name, value): rng.gauss(0, 0.7) for name in DOMAINS for value in DOMAINS[name]}
    scores = [
        sum(worth[own] for own in row.items()) + min(row["income"] or 0, 9) / 3 + rng.gauss(0, 0.4)
        for row in data
    ]
    columns = make_column_transformer(
        (OneHotEncoder(), ["grade", "town", "sex"]), remainder=SimpleImputer(), sparse_threshold=0
    )
    model = make_pipeline(columns, CLASSIFIERS[kind]())
    model.fit(frame_of(data), np.greater(scores, np.median(scores)))
    return World(model, data, model.predict(frame_of(INSTANCES)).tolist())
