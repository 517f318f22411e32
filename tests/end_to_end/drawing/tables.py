"""Attributes, and the frames in which a user holds their values.

An instance is a dict of plain Python values, where None means missing.
"""

import itertools
import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import polars as pl

MAX_INSTANCES = 500

REAL_VALUES = [
    (0.1, 0.2, 0.3, 0.7),
    (-1.5, 0.0, 0.5, 2.25),
    (0.0, 1e-7, 0.001, 1.5),
    (1000.5, 25000.25, 80000.0),
    (16.5, 17.0, 17.5, 18.0),
]
CATEGORIES = [
    ("red", "green", "blue"),
    ("Oak", "Elm"),
    ("Red", "red", "RED"),
    ("01", "1", "2"),
    ("01", "02", "10"),
    ("1.0", "1", "1e3"),
    ("True", "False"),
    ("True", "true", "no"),
    ("None", "NA", "nan"),
    ("part time", "full-time", 'a "b"', "and"),
]
POLARS_DTYPES = {
    "int64": pl.Int64,
    "Int64": pl.Int64,
    "int32": pl.Int32,
    "int8": pl.Int8,
    "float64": pl.Float64,
    "float32": pl.Float32,
    "bool": pl.Boolean,
    "str": pl.String,
}


@dataclass(frozen=True)
class Attribute:
    name: str
    kind: str  # "integer", "real" or "category"
    values: tuple  # those in the table, in order
    dtype: str = ""
    missing: bool = False
    gap: object = math.nan  # what a pandas column of objects holds for a missing value
    bounded: bool = True
    unseen: tuple = ()  # categories that are declared, but in no row

    @property
    def is_number(self):
        return self.kind != "category"

    @property
    def is_text(self):
        return isinstance(self.values[0], str)

    @property
    def is_flag(self):
        return isinstance(self.values[0], bool)

    @property
    def is_listed(self):
        """Whether the grid is the whole domain."""
        return self.kind == "category" or (self.kind == "integer" and self.bounded)

    @property
    def in_table(self):
        return [*self.values, None] if self.missing else [*self.values]

    @property
    def grid(self):
        grid = [*self.in_table, *self.unseen]
        if self.kind == "real":
            grid += [(low + high) / 2 for low, high in itertools.pairwise(self.values)]
        if not self.bounded:
            grid += [self.values[0] - 50, self.values[-1] + 50]
        return grid

    def allows(self, value):
        if value is None:
            return self.missing
        if self.kind == "category":
            return type(value) is type(self.values[0]) and value in self.grid
        if self.kind == "integer" and value != int(value):
            return False
        if self.bounded:
            return self.values[0] <= value <= self.values[-1]
        return math.isfinite(value)


@dataclass(frozen=True)
class Layout:
    """How the user holds a table."""

    library: str
    attributes: tuple

    @property
    def names(self):
        return [attribute.name for attribute in self.attributes]

    def frame(self, instances):
        make_column = pandas_column if self.library == "pandas" else polars_column
        columns = {}
        for attribute in self.attributes:
            values = [instance[attribute.name] for instance in instances]
            columns[attribute.name] = make_column(attribute, values)
        if self.library == "polars":
            return pl.DataFrame(columns)
        frame = pd.DataFrame(columns)
        frame.index = frame.index[::-1] + 10  # so that no label is a position
        return frame


def pandas_column(attribute, values):
    if attribute.dtype == "category":
        categories = sorted(attribute.values + attribute.unseen)
        return pd.Series(values, dtype=pd.CategoricalDtype(categories))
    if attribute.dtype == "object":
        values = [attribute.gap if value is None else value for value in values]
    return pd.Series(values, dtype=dtype_that_holds(attribute, values))


def polars_column(attribute, values):
    if attribute.dtype == "category":
        return pl.Series(values, dtype=pl.Enum(attribute.values + attribute.unseen))
    return pl.Series(values, dtype=POLARS_DTYPES[dtype_that_holds(attribute, values)])


def dtype_that_holds(attribute, values):
    """An open range has instances that a narrow column cannot hold."""
    if not attribute.dtype.lower().startswith("int"):
        return attribute.dtype
    largest = max((abs(value) for value in values if value is not None), default=0)
    if largest > np.iinfo("int64").max:
        return "float64"
    if largest > np.iinfo(attribute.dtype.lower()).max:
        return "int64"
    return attribute.dtype


def combinations(attributes, values_of):
    """Every instance whose attributes have the given values."""
    names = [attribute.name for attribute in attributes]
    product = itertools.product(*map(values_of, attributes))
    return [dict(zip(names, values, strict=True)) for values in product]


def draw_attributes(random, declared):
    """Two to four attributes, with no dtypes yet. Undeclared numbers are unbounded."""
    candidates = [
        draw_integer(random, "level"),
        draw_integer(random, random.choice(["visits", "net pay"])),
        Attribute("ratio", "real", random.choice(REAL_VALUES)),
        Attribute("kind", "category", random.choice(CATEGORIES)),
        Attribute("group", "category", random.choice(CATEGORIES)),
        Attribute("flag", "category", (False, True)),
    ]
    if declared:
        candidates.append(Attribute("code", "category", (1, 2, 5)))
    # With one number in every table, there is always an order to be monotone in.
    attributes = [candidates[0], *random.sample(candidates[1:], random.randint(1, 3))]
    attributes = [draw_extremes(random, attribute, declared) for attribute in attributes]
    while math.prod(len(attribute.grid) for attribute in attributes) > MAX_INSTANCES:
        attributes.pop()
    random.shuffle(attributes)
    return attributes


def draw_integer(random, name):
    low = random.choice([0, 0, 1, -2, 17, 100])
    return Attribute(name, "integer", tuple(range(low, low + random.randint(3, 6))))


def draw_extremes(random, attribute, declared):
    if attribute.is_number or attribute.is_text:
        attribute = replace(attribute, missing=random.random() < 0.35)
    if attribute.is_number:
        attribute = replace(attribute, bounded=declared and random.random() < 0.9)
    if attribute.is_text and declared and random.random() < 0.1:
        attribute = replace(attribute, unseen=("other",))
    return attribute


def draw_dtype(random, attribute, library):
    if attribute.kind == "real":
        dtypes = ["float64", "float64", "float32"]
    elif attribute.kind == "integer":
        dtypes = ["Int64"] if attribute.missing else ["int64", "int64", "int32", "int8", "Int64"]
        # Where nothing is declared, a column of floats is a real.
        if attribute.bounded:
            dtypes.append("float64")
    elif attribute.is_flag:
        dtypes = ["bool"]
    elif not attribute.is_text:
        dtypes = ["int64"]
    elif library == "polars":
        dtypes = ["str", "category"]
    else:
        dtypes = ["object", "object", "str", "string", "category"]
    attribute = replace(attribute, dtype=random.choice(dtypes), gap=random.choice([None, math.nan]))
    if attribute.dtype == "float32":
        # Such a column cannot hold 0.1, only a number near it.
        return replace(attribute, values=tuple(np.float32(attribute.values).tolist()))
    return attribute


def draw_rows(random, possible):
    """Rows with many duplicates, since the instances are few."""
    rows = random.choices(possible, k=random.choice([40, 80, 150]))
    if random.random() < 0.15:
        return rows[:30] * 4
    return rows


def draw_outcomes(random, attributes, rows):
    """A noisy number for each row, which the model is to learn."""
    effects = {attribute.name: draw_effects(random, attribute) for attribute in attributes}
    one, other = random.sample(list(effects), 2)
    interaction = random.choice([0, 0, 1])
    noise = random.choice([0, 0.3, 1])
    outcomes = []
    for row in rows:
        parts = {name: effects[name][row[name]] for name in effects}
        together = interaction * parts[one] * parts[other]
        outcomes.append(sum(parts.values()) + together + random.gauss(0, noise))
    return np.array(outcomes)


def draw_effects(random, attribute):
    effects = [random.gauss(0, 1) for _ in attribute.in_table]
    # A rising effect makes the model monotone, and a shallow dip is what a tolerance would hide.
    shape = random.choice(["any", "rising", "rising with a dip"])
    if shape != "any":
        effects.sort()
    if shape == "rising with a dip":
        position = random.randrange(1, len(effects))
        effects[position] = effects[position - 1] - 0.2
    return dict(zip(attribute.in_table, effects, strict=True))
