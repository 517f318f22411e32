"""No row that chose a rule, and no copy of one, has a say in its precision."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

import obx
from obx.reasons.by_rule.split import split_of

DISTINCT = pd.DataFrame(np.random.default_rng(0).integers(0, 50, (200, 3)), columns=[*"abc"])


def measured(data):
    return obx.Explainer(lambda rows: rows.a + rows.b > 45, data=data, proofs=False)


@pytest.mark.parametrize("seed", range(3))
def test_equal_rows_fall_on_one_side_in_any_order(seed):
    data = DISTINCT.sample(3000, replace=True, random_state=seed)
    split, turned = (split_of(measured(d)._context, "qualified") for d in (data, data[::-1]))
    held_out = set(map(tuple, data[split.reference.is_held_out].to_numpy().tolist()))
    assert held_out.isdisjoint(split.donors) and len(held_out) == 100
    assert list(split.donors) == list(turned.donors)


def test_copies_do_not_narrow_the_interval():
    explainer = measured(pd.concat([DISTINCT] * 30))
    split = split_of(explainer._context, "qualified")
    row = DISTINCT[split.reference.is_held_out[:200]].iloc[0]
    result = explainer.reasons(row)
    fitting = DISTINCT[split.reference.is_held_out[:200] & result.mask(DISTINCT)].drop(row.name)
    hits = int(((fitting.a + fitting.b > 45) == result.prediction).sum())
    assert result.precision.rows == 30 * len(fitting)
    interval = binomtest(hits, len(fitting)).proportion_ci()
    assert (result.precision.low, result.precision.high) == pytest.approx(tuple(interval))


def test_a_condition_that_the_other_class_meets_as_well_is_no_reason():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"delay": rng.integers(0, 10, 5000), "bill": rng.integers(-1, 13, 5000)})
    data["bill"] = data.bill.where(rng.random(5000) < 0.3, 5)
    data["other"] = range(5000)

    def refuses(rows):
        return (rows.delay > 7) & (rows.bill >= 0)

    explainer = obx.Explainer(refuses, data=data, proofs=False)
    refused = explainer.reasons({"delay": 9, "bill": 5, "other": 0}, precision=0.99)
    assert "[delay >= 8]" in refused.query and "[bill >= 0]" not in refused.query
    accepted = explainer.reasons({"delay": 9, "bill": -1, "other": 0})
    assert "bill" in accepted.query


def test_a_commonplace_condition_is_kept_where_the_rule_hangs_on_it():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"late": rng.random(6000) < 0.08, "other": range(6000)}).astype(int)
    data["excused"] = data.late * (rng.random(6000) < 0.4)
    explainer = obx.Explainer(lambda rows: rows.late > rows.excused, data=data, proofs=False)
    result = explainer.reasons({"late": 1, "excused": 0, "other": 0})
    assert result.status == "found" and "excused" in result.query
