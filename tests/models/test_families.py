"""Every family on every data set: the copy predicts as the library does."""

import numpy as np
import pytest

from tests.models.checks import check_copy, frame_of, instances_of, library_leaves
from tests.models.families import (
    DATA_SETS,
    FAMILIES,
    NATIVE_CATEGORIES,
    as_categories,
    data_set,
    pipeline,
)

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

ROWS = 1500


def sample(name):
    frame, labels = data_set(name)
    return frame[:ROWS], labels[:ROWS]


@pytest.mark.parametrize("name", DATA_SETS)
@pytest.mark.parametrize("family", FAMILIES)
def test_pipeline(family, name):
    frame, labels = sample(name)
    fitted = pipeline(family, frame).fit(frame, labels)
    check_copy(fitted, frame, leaves=library_leaves(fitted))


@pytest.mark.parametrize("name", DATA_SETS)
@pytest.mark.parametrize("family", NATIVE_CATEGORIES)
def test_native_categories(family, name):
    frame, labels = sample(name)
    frame = as_categories(frame)
    fitted = NATIVE_CATEGORIES[family]().fit(frame, labels)
    check_copy(fitted, frame, leaves=library_leaves(fitted))


@pytest.mark.parametrize("name", ["heart", "penguins"])
@pytest.mark.parametrize("family", ["gradient boosting", "histogram boosting", "xgboost"])
def test_raw_scores_agree_bit_for_bit(family, name):
    frame, labels = sample(name)
    fitted = pipeline(family, frame).fit(frame, labels)
    form = check_copy(fitted, frame).form
    rows = instances_of(form.space, frame)
    columns = fitted[0].transform(frame_of(form.space, rows, frame))
    if family == "xgboost":
        expected = fitted[-1].predict(columns, output_margin=True)
    else:
        expected = fitted[-1].decision_function(columns)
    boost = form.decide
    raw = np.tile(boost.start, (len(rows), 1))
    for group, leaves in zip(boost.groups, form.leaves(rows).T, strict=True):
        raw[:, group] += boost.values[leaves]
    assert np.array_equal(raw.reshape(expected.shape), expected)
