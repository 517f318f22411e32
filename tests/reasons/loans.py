"""A small table of loans whose causes are known, with a vocabulary for it."""

import numpy as np
import pandas as pd

SPEC = """
attribute late: integer 0..4
attribute debt: integer 0..9
attribute income: integer 1..9
attribute home: {own, rent, other}
attribute years: integer 0..5
attribute noise: integer 0..3

class Late "past due"
class VeryLate "two months past due" subclass of Late
class Indebted "debts above income"
class Tenant "rents a home"
class Owner "owns a home"
class Noisy

late >= 1 -> Late
late >= 2 -> VeryLate
debt > income -> Indebted
home = rent -> Tenant
home = own -> Owner
noise >= 2 -> Noisy
"""
HAS_TERM = {
    "Late": lambda rows: rows.late >= 1,
    "VeryLate": lambda rows: rows.late >= 2,
    "Indebted": lambda rows: rows.debt > rows.income,
    "Tenant": lambda rows: rows.home == "rent",
    "Owner": lambda rows: rows.home == "own",
    "Noisy": lambda rows: rows.noise >= 2,
}
BAD_ROW = {"late": 3, "debt": 8, "income": 2, "home": "rent", "years": 5, "noise": 3}


def loans(size=600, seed=0):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "late": random.choice(5, size, p=[0.55, 0.2, 0.1, 0.1, 0.05]),
            "debt": random.integers(0, 10, size),
            "income": random.integers(1, 10, size),
            "home": random.choice(["own", "rent", "other"], size),
            "years": random.integers(0, 6, size),
            "noise": random.integers(0, 4, size),
        }
    )


def risk(rows):
    of_home = rows.home.map({"own": -0.7, "rent": 0.7, "other": 0}).astype(float)
    return rows.late + 0.3 * (rows.debt - rows.income) + of_home - 0.5 * rows.years


class Scorecard:
    """A model whose log-odds are the `risk` itself."""

    classes_ = np.array([0, 1])

    def __init__(self, risk=risk):
        self.risk = risk

    def predict_proba(self, rows):
        share = 1 / (1 + np.exp(-np.asarray(self.risk(rows), float)))
        return np.column_stack([1 - share, share])

    def predict(self, rows):
        return self.predict_proba(rows).argmax(axis=1)
