"""Small random worlds, and their explanations by exhaustion.

Conditions are generated with their own Python meaning, and predictions come from the library's
`predict()`, so nothing here leans on obx's parser, importers or provers.
"""

import itertools
import math
import operator
import random
import tempfile
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property
from pathlib import Path

import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

import obx
from obx.space.conditions import parse_condition
from obx.space.formulas import holds
from obx.tables.rows import read_instance

KINDS = ("rule", "tree", "forest", "tied forest", "linear")

DECLARATIONS = """
attribute size: integer 0..3
attribute rank: integer 1..2 or missing
attribute colour: {red, green, blue}
attribute flag: {true, false}
attribute level: real 0..1
"""
# Constants and training values of `level` are 0, 0.5 and 1, so thresholds are quarters. These
# values fall in every cell that such cuts can make, float32's included.
LEVELS = [0.0, 5e-324, 0.25, 0.26, math.nextafter(0.5, 0), 0.5, math.nextafter(0.5, 1), 0.6, 0.76]
DOMAINS = {
    "size": [0, 1, 2, 3],
    "rank": [1, 2, None],
    "colour": ["red", "green", "blue"],
    "flag": [True, False],
    "level": [*LEVELS, 1.0],
}
SIGNS = {"<": operator.lt, "<=": operator.le, "=": operator.eq, "!=": operator.ne, ">": operator.gt}


def random_condition(rng, depth=2, names=tuple(DOMAINS)):
    """The text of a condition, and its meaning as a function of a row."""
    if depth and rng.random() < 0.45:
        (a, f), (b, g) = (random_condition(rng, depth - 1, names) for _ in range(2))
        return rng.choice(
            [
                (f"({a}) and ({b})", lambda row: f(row) and g(row)),
                (f"({a}) or ({b})", lambda row: f(row) or g(row)),
                (f"not ({a})", lambda row: not f(row)),
            ]
        )
    name, sign = rng.choice(names), rng.choice(list(SIGNS))
    compare = SIGNS[sign]
    if name == "colour":
        colours = rng.sample(DOMAINS[name], rng.randint(1, 2))
        return f"colour in {{{', '.join(colours)}}}", lambda row: row["colour"] in colours
    if name == "flag":
        flag = rng.random() < 0.5
        return f"flag = {str(flag).lower()}", lambda row: row["flag"] == flag
    if name == "rank" and rng.random() < 0.3:
        return "rank is missing", lambda row: row["rank"] is None
    if name == "size" and rng.random() < 0.3:
        return (
            f"size / (rank - 1) + rank {sign} 3",
            lambda row: (
                row["rank"] not in (None, 1)
                and compare(Fraction(row["size"], row["rank"] - 1) + row["rank"], 3)
            ),
        )
    bound = 0.5 if name == "level" else rng.randint(1, 2)
    return f"{name} {sign} {bound}", lambda row: row[name] is not None and compare(row[name], bound)


def frame(rows):
    return pd.DataFrame(rows).astype({"rank": float})


def best_sets(term_sets, sufficient):
    """The maximal sets of certain answers among the sufficient intersections of `term_sets`."""
    intersections = set(term_sets)
    while new := {a & b for a in intersections for b in term_sets} - intersections:
        intersections |= new
    weak = [answers for answers in intersections if answers <= sufficient]
    return {answers for answers in weak if not any(answers < other for other in weak)}


@dataclass(eq=False)
class World:
    """Sets of instances are frozensets of indices into `rows`."""

    text: str
    rows: list
    terms: dict
    model: object
    predictions: list
    rng: random.Random

    @cached_property
    def explainer(self):
        return obx.Explainer(self.model, obx.parse_spec(self.text))

    @cached_property
    def instances(self):
        return [read_instance(self.explainer.spec.space, row) for row in self.rows]

    @property
    def everything(self):
        return frozenset(range(len(self.rows)))

    def where(self, test):
        return frozenset(index for index, row in enumerate(self.rows) if test(row))

    def like(self, index):
        """The instances with the same prediction."""
        return frozenset(i for i, p in enumerate(self.predictions) if p == self.predictions[index])

    def meeting(self, condition):
        formula = parse_condition(condition, self.explainer.spec.space, "test").formula
        return frozenset(i for i, instance in enumerate(self.instances) if holds(formula, instance))

    def answers(self, terms, conditions=()):
        parts = [*(self.terms[term] for term in terms), *map(self.meeting, conditions)]
        return self.everything.intersection(*parts)

    def terms_of(self, index):
        return [name for name, answers in self.terms.items() if index in answers]

    def best(self, index):
        sets = [self.everything, *(self.terms[name] for name in self.terms_of(index))]
        return best_sets(sets, self.like(index))

    def predict(self, row):
        return self.model.predict(frame([row]))[0] if self.rule is None else self.rule(row)

    def sample(self, count):
        return self.rng.sample(range(len(self.rows)), count)

    rule = None


def world(kind, seed):
    rng = random.Random(f"{kind} {seed}")
    rows = [dict(zip(DOMAINS, row, strict=True)) for row in itertools.product(*DOMAINS.values())]
    lines = [DECLARATIONS]
    if rng.random() < 0.4:
        text, assumed = random_condition(rng)
        lines.append(f"assume {text} or size = 0")
        rows = [row for row in rows if assumed(row) or row["size"] == 0]

    parents = {
        f"T{i}": [f"T{j}" for j in range(i + 1, 12) if rng.random() < 0.1] for i in range(12)
    }
    lines += [
        f"class {c} subclass of {', '.join(p)}" if p else f"class {c}" for c, p in parents.items()
    ]
    terms, meanings = dict.fromkeys(parents, frozenset()), []
    for _ in range(16):
        (text, meaning), head = random_condition(rng), rng.choice(list(parents))
        lines.append(f"{text} -> {head}")
        meanings.append((text, meaning))
        terms[head] |= {index for index, row in enumerate(rows) if meaning(row)}
    for name, above in parents.items():
        for parent in above:
            terms[parent] |= terms[name]

    (a, f), (b, g), (c, h) = (
        *rng.sample(meanings, 2),
        rng.choice([*meanings, random_condition(rng)]),
    )
    if kind == "rule":
        path = _folder() / f"{seed}.rule"
        path.write_text(f"({a}) and ({b}) or ({c})")

        def rule(row):
            return bool((f(row) and g(row)) or h(row))

        made = World("\n".join(lines), rows, terms, path, list(map(rule, rows)), rng)
        made.rule = rule
        return made

    count = rng.choice([2, 2, 3])
    training = rng.choices([row for row in rows if row["level"] in (0, 0.5, 1)], k=60)
    labels = [
        f"class{(f(row) + h(row) * g(row) if rng.random() < 0.85 else i) % count}"
        for i, row in enumerate(training)
    ]
    labels[:count] = [f"class{i}" for i in range(count)]
    model = _pipeline(kind, rng, seed).fit(frame(training), labels)
    return World("\n".join(lines), rows, terms, model, model.predict(frame(rows)).tolist(), rng)


def _pipeline(kind, rng, seed):
    encoder = OneHotEncoder(categories=[DOMAINS["colour"]])
    # A linear model would look inside the cells of `level`, so it does not get that column.
    if kind == "linear":
        columns = (
            (encoder, ["colour"]),
            (SimpleImputer(), ["size", "rank"]),
            (OneHotEncoder(categories=[[False, True]]), ["flag"]),
        )
        return make_pipeline(make_column_transformer(*columns), LogisticRegression())
    classifier = {
        "tree": DecisionTreeClassifier(max_depth=rng.randint(2, 6), random_state=seed),
        "forest": RandomForestClassifier(rng.randint(2, 12), max_depth=3, random_state=seed),
        "tied forest": RandomForestClassifier(
            4, max_depth=rng.choice([5, None]), random_state=seed
        ),
    }[kind]
    return make_pipeline(
        make_column_transformer((encoder, ["colour"]), remainder="passthrough"), classifier
    )


@cache
def _scratch():
    return tempfile.TemporaryDirectory()


def _folder():
    return Path(_scratch().name)
