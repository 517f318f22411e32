"""The compiled beam search against its naive twin."""

import numpy as np
import pytest

from obx.native.rules import TERM, CountedRows, lower_bound
from obx.reasons.by_rule.split import packed
from tests.native.naive_beam import NaiveBeam


def test_the_search_chooses_the_rule_of_its_twin(instructions):
    sizes = set()
    for seed in range(60):
        rng = np.random.default_rng(seed)
        rows, terms = int(rng.choice([5, 64, 300, 1100])), int(rng.integers(0, 6))
        values = rng.random((rows, 5))
        gets = values @ rng.random(5) ** 2 + rng.normal(0, 0.05, rows) > 0.9
        columns = rng.integers(0, 5, 16)
        has = (values[:, columns] > rng.choice([0.02, 0.3, 0.5, 0.7, 0.98], 16)).T
        attributes = np.where(np.arange(16) < terms, TERM, columns)
        commonplace = rng.random((2, 16)) < 0.2
        options = {"limit": int(rng.integers(1, 5)), "precision": rng.choice([0.5, 0.8, 0.97])}

        classes = [gets, ~gets]
        counted = CountedRows(
            rows, packed(has, rows), packed(classes, rows), attributes, commonplace
        )
        # Later searches take over the counts of earlier ones, for another class or other parts.
        for wanted, share in (0, 0.6), (1, 1), (0, 1), (1, 0.6):
            parts = np.flatnonzero(rng.random(16) < share)
            offered = parts[parts < terms].tolist(), parts[parts >= terms].tolist()
            twin = NaiveBeam(
                set(range(rows)),
                [set(np.flatnonzero(own).tolist()) for own in has],
                set(np.flatnonzero(classes[wanted]).tolist()),
                [None if own == TERM else own for own in attributes],
                commonplace[wanted],
                **options,
            )
            expected = twin.best(*offered)
            found = counted.best_rule(wanted, *offered, **options)
            assert found == (expected, twin.bound(expected))
            sizes.add(len(expected))
    assert sizes >= {1, 2, 3}


def test_bad_input_is_an_error():
    one_part = [[1]], [[1]], [TERM], np.zeros((1, 1), bool)
    with pytest.raises(ValueError, match="unknown part"):
        CountedRows(1, *one_part).best_rule(0, [1], [], 1, 0.9)
    with pytest.raises(ValueError, match="unknown class"):
        CountedRows(1, *one_part).best_rule(-1, [0], [], 1, 0.9)
    with pytest.raises(ValueError, match="number of rows"):
        CountedRows(65, *one_part)
    with pytest.raises(ValueError, match="number of rows"):
        lower_bound(2, 1)
