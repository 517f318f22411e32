"""Comparisons on whole columns, against exact arithmetic row by row."""

import random

import pytest

from obx.space.attributes import Attribute
from obx.space.conditions import parse_condition
from obx.space.formulas import holds
from obx.space.population import Population
from obx.space.space import Space

SPACE = Space(
    (
        Attribute.real("x", missing=True),
        Attribute.real("y"),
        Attribute.integer("n", missing=True),
        Attribute.categorical("c", (0, 3, 10**320)),
    )
)
REALS = [0, 0.1, 0.2, 0.3, -0.3, 0.30000000000000004, 1, 3, 1e-320, 1e308, -1e308, 2.0**53]
VALUES = [*REALS, None], REALS, [0, 1, -1, 3, 2**53, 2**53 + 1, None], [0, 3, 10**320]


def calculation(chance, depth):
    if not depth:
        return chance.choice(["x", "y", "n", "c", "0.1", "3", "1e-330", "1e330"])
    left, right = (calculation(chance, chance.randrange(depth)) for _ in range(2))
    return f"({left} {chance.choice('+-*/')} {right})"


@pytest.mark.parametrize("seed", range(4))
def test_ties_overflow_and_missing_values_are_judged_exactly(seed):
    chance = random.Random(seed)
    rows = [
        tuple(
            own.key(chance.choice(values))
            for own, values in zip(SPACE.attributes, VALUES, strict=True)
        )
        for _ in range(200)
    ]
    population = Population(rows, len(SPACE.attributes))
    for _ in range(60):
        sign = chance.choice(["<", "<=", "=", "!=", ">=", ">"])
        comparison = f"x + {calculation(chance, 2)} {sign} y * {calculation(chance, 1)}"
        text = chance.choice(["", "not "]) + comparison
        formula = parse_condition(text, SPACE, "test").formula
        assert population.meets(formula).tolist() == [holds(formula, row) for row in rows], text


def test_a_condition_of_one_word_is_read():
    assert Population([(0, 0, 0, 0)], 4).count(parse_condition("true", SPACE, "test").formula) == 1
