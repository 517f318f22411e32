import math
import random
from fractions import Fraction

from obx.space.attributes import Attribute, exact
from obx.space.cells import Cells
from obx.space.conditions import parse_condition
from obx.space.formulas import Within
from obx.space.space import Space
from obx.space.spelling import spell_condition
from obx.space.valuesets import MISSING, ValueSet


def random_keys(rng, universe):
    return {key for key in universe if rng.random() < 0.5}


def test_value_sets_behave_as_sets():
    rng, universe = random.Random(0), [*range(-4, 8), MISSING]
    for _ in range(500):
        a, b = random_keys(rng, universe), random_keys(rng, universe)
        first, second = ValueSet.of(*a), ValueSet.of(*b)
        assert first | second == ValueSet.of(*a | b)
        assert first & second == ValueSet.of(*a & b)
        assert first - second == ValueSet.of(*a - b)
        assert (first <= second) == (a <= b)
        assert set(first.keys()) == a == {key for key in universe if key in first}
        assert (first.size, first.present) == (len(a), ValueSet.of(*a - {MISSING}))
        assert not a or abs(first.nearest(2) - 2) == min(abs(key - 2) for key in a)


def test_cells_partition_the_domain_and_respect_every_cut():
    rng, domain = random.Random(0), ValueSet.of(*range(10), MISSING)
    for _ in range(100):
        cuts = [ValueSet.of(*random_keys(rng, domain.keys())) for _ in range(2)]
        cells = Cells.cut(domain, cuts)
        parts = [cells.values(index) for index in range(len(cells))]
        assert [key for part in parts for key in part.keys()] == list(domain.keys())  # noqa: SIM118
        assert all(part <= cut or not part & cut for part in parts for cut in cuts)


def test_a_real_is_compared_as_its_shortest_decimal():
    rng, real = random.Random(0), Attribute.real("x")
    bounds = [Fraction(rng.randint(-999, 999), rng.choice([1, 3, 10, 10**20])) for _ in range(300)]
    for bound in [*bounds, Fraction(0), Fraction(1, 10**400), Fraction(10**400)]:
        nearest = float(min(bound, 10**308))
        for value in (
            math.nextafter(nearest, -math.inf),
            nearest,
            math.nextafter(nearest, math.inf),
        ):
            assert (real.key(value) in real.at_least(bound)) == (exact(value) >= bound)
            assert (real.key(value) in real.at_most(bound)) == (exact(value) <= bound)


def test_a_spelt_condition_reads_back_as_the_same_values():
    rng = random.Random(0)
    odd = ("in", "a b", 'say "hi"\\', "true", True, -1.5, 7, 1e23, "é", "two\nlines", "#")
    real = Attribute.real("not", missing=True)
    attributes = (
        Attribute.categorical("a`b", odd, True),
        Attribute.integer("n", -3, 5, True),
        real,
    )
    space = Space(attributes)
    for _ in range(300):
        position = rng.randrange(3)
        attribute = attributes[position]
        if attribute is real:
            ends = sorted(
                real.key(rng.choice([-1e-7, 0.0, 0.1, 3e22])) + rng.randint(-1, 1) for _ in "ab"
            )
            values = ValueSet.between(*ends) | ValueSet.of(*random_keys(rng, [MISSING]))
        else:
            values = ValueSet.of(*random_keys(rng, attribute.domain.keys()))
        if values and values != attribute.domain:
            read = parse_condition(spell_condition(attribute, values), space, "test").formula
            assert read == Within(position, values, attribute.domain)
