"""A small random hierarchy, a model on some of its codes, and what plain sets say of them.

Nothing here uses obx's own reasoning. A row is an age and a set of class numbers.
"""

import random
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

import obx

CLASSES = 11
AGES = (0, 1, 2)
MODELS = (
    lambda: DecisionTreeClassifier(max_depth=4, random_state=0),
    lambda: LGBMClassifier(n_estimators=8, num_leaves=5, min_child_samples=3, verbose=-1),
    lambda: XGBClassifier(n_estimators=6, max_depth=3),
    lambda: RandomForestClassifier(5, max_depth=3, random_state=0),
    lambda: LogisticRegression(),
)


def obo(parents):
    stanzas = (
        f"[Term]\nid: X:{n}\nname: sign {n}\n" + "".join(f"is_a: X:{p}\n" for p in sorted(own))
        for n, own in enumerate(parents)
    )
    return "format-version: 1.2\nontology: x\n\n" + "\n".join(stanzas)


@dataclass
class World:
    """The model has `columns` for some classes. `Several` means two codes under `counted`, and
    `Few` fewer than that."""

    seed: int
    folder: object

    def __post_init__(self):
        rng = self.rng = random.Random(self.seed)
        self.parents = [set()] + [
            {rng.randrange(n) for _ in range(rng.choice([1, 1, 2]))} for n in range(1, CLASSES)
        ]
        self.columns = sorted(rng.sample(range(1, CLASSES), 6))
        self.counted = rng.randrange(3)
        self.is_filled = self.seed % 4 == 3
        self.rows = [self.random_row() for _ in range(150)]
        weights = [rng.gauss(0, 1) * (rng.random() < 0.7) for _ in range(7)]
        scores = self.model_input(self.rows).to_numpy() @ weights
        scores += [rng.gauss(0, 0.1) for _ in scores]
        labels = (scores > np.median(scores)).astype(int)
        self.model = MODELS[self.seed % len(MODELS)]().fit(self.model_input(self.rows), labels)

    def above(self, code):
        return {code}.union(*map(self.above, self.parents[code]))

    def random_row(self):
        codes = {code for code in range(1, CLASSES) if self.rng.random() < 0.2}
        return self.rng.choice(AGES), self.filled(codes)

    def filled(self, codes):
        above = {own for code in codes for own in self.above(code)} if self.is_filled else set()
        return frozenset(codes).union(above.intersection(self.columns))

    @cached_property
    def domain(self):
        """Every possible instance, with its class."""
        subsets = (frozenset(own) for n in range(7) for own in combinations(self.columns, n))
        rows = [(age, own) for own in subsets if own == self.filled(own) for age in AGES]
        return dict(zip(rows, self.predict(rows), strict=True))

    def model_input(self, rows):
        cells = [[age, *(int(own in codes) for own in self.columns)] for age, codes in rows]
        return pd.DataFrame(cells, columns=["age", *(f"X_{own}" for own in self.columns)])

    def predict(self, rows):
        return self.model.predict(self.model_input(rows)).tolist()

    def listed(self, rows):
        cells = [(age, "; ".join(f"X:{own}" for own in sorted(codes))) for age, codes in rows]
        return pd.DataFrame(cells, columns=["age", "signs"])

    @cached_property
    def explainer(self):
        (self.folder / "x.obo").write_text(obo(self.parents))
        lines = [
            'ontology "x.obo"',
            "attribute age: integer 0..2",
            "attribute signs: set of X:0",
            "absent below X:0",
            "filled below X:0" * self.is_filled,
            "class Old\nclass Several\nclass Few",
            "age = 2 -> Old",
            f"at least 2 under X:{self.counted} -> Several",
            f"not at least 2 under X:{self.counted} -> Few" * (not self.is_filled),
        ]
        (self.folder / "x.obx").write_text("\n".join(lines))
        return obx.Explainer(self.model, self.folder / "x.obx", data=self.listed(self.rows))

    def has(self, row, term):
        age, codes = row
        read = codes.intersection(self.columns)
        if term == "Old":
            return age == 2
        if term == "Few":
            return not self.is_filled and len(self.under(self.counted, codes)) < 2
        if term == "Several":
            counted = self.under(self.counted, read)
            lowest = [own for own in counted if self.under(own, counted) == {own}]
            return len(lowest if self.is_filled else counted) >= 2
        if term.startswith("no "):
            return not self.under(number_of(term), codes)
        return bool(self.under(number_of(term), read))

    def under(self, top, codes):
        return {code for code in codes if top in self.above(code)}

    def meets(self, row, condition):
        age, codes = row
        if condition.startswith("signs"):
            return (number_of(condition) in codes) == (" has " in condition)
        return eval(condition.replace(" = ", " == "), {"age": age})

    def fits(self, row, terms, conditions=()):
        has_terms = all(self.has(row, term) for term in terms)
        return has_terms and all(self.meets(row, condition) for condition in conditions)

    def classes_of(self, terms, conditions=()):
        return {own for row, own in self.domain.items() if self.fits(row, terms, conditions)}

    def terms_of(self, row):
        names = [f"{no}X_{n}" for no in ("", "no ") for n in range(CLASSES)]
        return [term for term in (*names, "Old", "Several", "Few") if self.has(row, term)]


def number_of(text):
    return int(text.replace(":", "_").rpartition("_")[2])


def row_of(values):
    return values["age"], frozenset(map(number_of, values["signs"]))
