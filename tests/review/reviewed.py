"""Small cases for the tests of summaries, suggestions and reports."""

from functools import cache
from itertools import product

import numpy as np
import pandas as pd

import obx
from tests.models.families import pipeline
from tests.paths import ROOT

MOVIES_SPEC, MOVIES_RULE = ROOT / "mappings" / "movies.obx", ROOT / "examples" / "movies.rule"

ATTRIBUTES = """
attribute age: integer 18..90
attribute income: real 0..200
attribute region: {north, south, east, west}
"""
SHOP = ATTRIBUTES + "age >= 65 -> Senior\nage < 30 -> Young\nregion = north -> Northern\n"


def movies():
    """Every instance of the movies' specification."""
    values = product(range(11), range(11), ["yes", "no"], ["yes", "no"])
    return pd.DataFrame(values, columns=["critic", "public", "low_budget", "famous_cast"])


def movie_explainer():
    return obx.Explainer(MOVIES_RULE, MOVIES_SPEC)


@cache
def customers(seed=0, size=150):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "age": random.integers(18, 91, size),
            "income": random.uniform(0, 200, size).round(1),
            "region": random.choice(["north", "south", "east", "west"], size),
        }
    )


@cache
def shop_model(family):
    """Three classes."""
    rows = customers()
    score = rows["age"] + rows["income"] / 2 + 30 * (rows["region"] == "west")
    return pipeline(family, rows).fit(rows, np.digitize(score, [90, 135]))


def shop(family, spec=SHOP):
    return obx.Explainer(shop_model(family), obx.parse_spec(spec))


def movie_arguments(folder):
    movies().to_csv(folder / "movies.csv", index=False)
    return MOVIES_SPEC, "--model", MOVIES_RULE, "--data", folder / "movies.csv"
