"""The quick ways with thousands of flags, against plain instances and `holds`."""

import random

import numpy as np
import pytest
from scipy import sparse

from obx.space.attributes import Attribute
from obx.space.cells import Cells
from obx.space.code_sets import CodeSet, flag_attribute, other_codes_attributes
from obx.space.codes import Code, Codes
from obx.space.flagged_population import FlaggedPopulation
from obx.space.formula_index import FormulaIndex
from obx.space.formulas import at_least, holds, negation
from obx.space.population import Population
from obx.space.space import Space
from obx.space.valuesets import ValueSet

CODES = Codes.of("X", [Code(f"urn:{n}", f"X:{n}", f"sign {n}") for n in range(2500)])
FLAGGED, LISTED = range(0, 2500, 500), range(0, 2500, 250)
SET = CodeSet("s", None, CODES, {number: 4 + at for at, number in enumerate(FLAGGED)}, range(1, 4))
SPACE = Space(
    (
        Attribute.integer("age", 0, 3),
        *other_codes_attributes("s", CODES),
        *(flag_attribute("s", CODES, number, None) for number in FLAGGED),
    ),
    sets=(SET,),
)
WIDTH = len(SPACE.attributes)


def random_row(rng):
    listed = sorted(number for number in LISTED if rng.random() < 0.2)
    keys = {0: rng.randrange(4), **SET.keys_of(listed)}
    row = tuple(keys.get(position, 0) for position in range(WIDTH))
    assert SET.listed(row) == listed
    return row


def random_formula(rng, depth=2):
    if depth and rng.random() < 0.8:
        return at_least(rng.randint(1, 3), [random_formula(rng, depth - 1) for _ in range(3)])
    atoms = [
        SET.lists(rng.choice(LISTED)),
        SET.lists_others(rng.sample(LISTED, 6), rng.randint(1, 2)),
        SPACE.within(0, ValueSet.of(rng.randrange(4))),
    ]
    atom = rng.choice(atoms)
    return negation(atom) if rng.random() < 0.5 else atom


def flagged(rows):
    flags = sparse.csr_array(np.array([row[4:] for row in rows], np.int8))
    return FlaggedPopulation(Population([row[:4] for row in rows], 4), flags)


@pytest.mark.parametrize("seed", range(10))
def test_the_index_and_the_rows_agree_with_holds(seed):
    rng = random.Random(seed)
    rows, formulas = [random_row(rng) for _ in range(40)], [random_formula(rng) for _ in range(40)]
    truths = np.array([[holds(formula, row) for formula in formulas] for row in rows])
    index, population = FormulaIndex(SPACE, formulas), flagged(rows)
    assert [index.met_by(row) for row in rows] == [np.flatnonzero(own).tolist() for own in truths]
    assert (np.array(list(map(population.meets, formulas))) == truths.T).all()


@pytest.mark.parametrize("seed", range(5))
def test_sparse_rows_are_as_dense_ones(seed):
    rng = random.Random(seed)
    rows = [random_row(rng) for _ in range(60)]
    rows += rows[:5]
    ours, dense = flagged(rows), Population(rows, WIDTH)
    chosen, numbers = np.array([rng.random() < 0.5 for _ in rows]), np.arange(3, 50)
    cells = [Cells.cut(own.domain, [ValueSet.of(1)]) for own in SPACE.attributes]
    for ask in (
        list,
        lambda own: own[-1],
        lambda own: list(own.only(chosen)),
        lambda own: list(own.take(numbers[::-1])),
        lambda own: list(Population.joined([own.part(slice(9)), own.part(slice(9, 30))], WIDTH)),
        lambda own: own.numbers_of(rows[2]).tolist(),
        lambda own: own.distances(numbers, rows[55]).round(9).tolist(),
        lambda own: own.ranks_among([0, 5, 7], chosen).tolist(),
        lambda own: next(own.points(cells, [slice(5, 20)])).tolist(),
    ):
        assert ask(ours) == ask(dense)
    assert len(set(ours.content_hashes().tolist())) == len(set(rows))
    assert ours.digest() == flagged(rows[::-1]).digest() != flagged(rows[1:]).digest()
