"""Real data, with the library's own `predict()` as the oracle."""

import random

import pandas as pd
import pytest

from obx.space.formulas import all_of, atoms, holds
from obx.space.valuesets import ValueSet
from tests import workloads


def candidate_keys(context, formula, position):
    """The first and last value of every cell that the formula may allow."""
    cells, attribute = context.cells(position), context.space.attributes[position]
    if not attribute.is_numeric:
        keys = attribute.domain
    else:
        parts = map(cells.values, range(len(cells)))
        keys = ValueSet.of(*(key for part in parts for key in (part.first, part.last)))
    own = [
        part for part in getattr(all_of([formula]), "parts", [formula]) if [*atoms(part)] == [part]
    ]
    for part in own:
        keys &= part.values if part.position == position else keys
    keys = list(keys.keys())
    return keys + [keys[0], keys[-1]] * (len(keys) // 4)


@pytest.mark.parametrize("kind", ["tree", "forest"])
@pytest.mark.parametrize(("name", "count"), [("heart", 303), ("credit", 100)])
def test_every_row_gets_an_explanation_that_predict_confirms(name, count, kind):
    explainer, rows = workloads.explainer(name, kind), workloads.table(name)[0].iloc[:count]
    context, rng = explainer._context, random.Random(0)
    samples, promised = [], []
    for row in rows.to_dict("records"):
        result = explainer.explain(row, limit=1, timeout=None)
        (explanation,) = result.explanations
        assert explanation.best == (result.status == "explained")
        assert explanation.coverage >= 1
        formula = explanation._conjunction.formula
        choices = [candidate_keys(context, formula, p) for p in range(len(row))]
        drawn = (tuple(map(rng.choice, choices)) for _ in range(150))
        meeting = [row, *(context.space.values(i) for i in drawn if holds(formula, i))]
        samples += meeting
        promised += [result.prediction] * len(meeting)
    assert len(samples) > 50 * count
    table = pd.DataFrame(samples).astype(rows.dtypes)
    assert workloads.model(name, kind).predict(table).tolist() == promised


def test_with_data_explanations_are_listed_by_coverage():
    rows = workloads.table("heart")[0]
    explainer = workloads.explainer("heart", "forest")
    result = explainer.explain(rows.iloc[1], limit=None, timeout=None)
    order = [(-e.coverage, len(e.terms), e.terms) for e in result.explanations]
    assert len(order) > 3
    assert order == sorted(order)
    first = result.explanations[0]
    covered = [explainer.verify(row, first.query).holds for row in rows.to_dict("records")]
    assert sum(covered) == first.coverage
