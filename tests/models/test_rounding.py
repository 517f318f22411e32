"""The forms' promises about rounding, where it matters: at thresholds and on the boundary."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from obx.models.importers.scoring import Boost, boosted, soft_vote
from obx.models.loading import import_model, infer_space
from obx.models.pipeline.operations import TO_FLOAT32, TO_FLOAT64, apply_operations, last_ranks
from obx.models.pipeline.thresholds import Threshold
from obx.space.population import Population
from obx.space.sorted_keys import key_floats
from tests.models.checks import check_contract, check_copy, ideal_scores, instances_of
from tests.models.families import FAMILIES, TREES, data_set, pipeline
from tests.models.recent import FixedThresholdClassifier, TunedThresholdClassifierCV

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

HEART, LABELS = data_set("heart")
LOWER = Threshold((0.45,), positive=0)


@pytest.mark.parametrize("family", [*TREES, "logistic"])
def test_a_chosen_threshold(family):
    fitted = pipeline(family, HEART).fit(HEART, LABELS)
    shares = fitted.predict_proba(HEART)[:, 1]
    # A probability that some row has exactly makes that row a tie with the threshold.
    attained = float(shares[np.argmin(np.abs(shares - 0.3))])
    for value in [0.3] if family == "logistic" else [attained, np.nextafter(attained, 1)]:
        model = check_copy(
            fitted,
            HEART,
            threshold=value,
            predict=lambda rows, value=value: fitted.predict_proba(rows)[:, 1] >= value,
        )
        rows = instances_of(model.form.space, HEART)
        check_contract(model.form, rows, (shares >= value).tolist())


@pytest.mark.parametrize(
    ("family", "options"),
    [
        ("tree", {"threshold": 1.0}),
        ("grown forest", {"threshold": 0.5}),
        ("grown forest", {"threshold": 1 / 3, "pos_label": 0}),
        ("grown forest", {"threshold": 0.0}),
        ("forest", {"threshold": 0.7, "pos_label": 0}),
        ("xgboost", {"threshold": 0.2, "pos_label": 0}),
        ("lightgbm", {}),
        ("histogram boosting", {"threshold": 0.6, "response_method": "decision_function"}),
        (
            "gradient boosting",
            {"threshold": 0.6, "response_method": "decision_function", "pos_label": 0},
        ),
        ("logistic", {"threshold": 0.8, "pos_label": 0}),
        ("linear svc", {"threshold": 0.4}),
        ("ridge", {"threshold": 0.4, "pos_label": 0}),
    ],
)
def test_a_fixed_threshold(family, options):
    fitted = FixedThresholdClassifier(pipeline(family, HEART), **options).fit(HEART, LABELS)
    form = check_copy(fitted, HEART).form
    check_contract(form, instances_of(form.space, HEART), fitted.predict(HEART).tolist())
    if family in ("tree", "grown forest"):
        assert form.tolerance == 0


@pytest.mark.parametrize("family", ["forest", "xgboost", "logistic"])
def test_a_tuned_threshold(family):
    tuned = TunedThresholdClassifierCV(pipeline(family, HEART), cv=2, thresholds=10)
    check_copy(tuned.fit(HEART, LABELS), HEART)


def assert_within_tolerance(scoring, leaves):
    """Returns the number of rows on which floats and exact sums pick different classes."""
    differing = 0
    for row, own in zip(leaves, scoring.decide(leaves).tolist(), strict=True):
        scores = ideal_scores(scoring, row)
        assert max(scores) - scores[own] <= Fraction(scoring.tolerance)
        differing += own != scores.index(max(scores))
    return differing


def stumps(rng, trees, rows):
    """Roots, which nodes are leaves, and some leaves reached, for trees of three nodes."""
    roots = 3 * np.arange(trees)
    return roots, np.arange(3 * trees) % 3 > 0, roots + rng.integers(1, 3, (rows, trees))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("groups", [1, 3])
def test_boosted_sums_that_cancel(dtype, groups):
    rng = np.random.default_rng(0)
    roots, leaf, leaves = stumps(rng, 12, 1500)
    values = rng.choice([-0.7, -0.3, -0.1, 0.1, 0.3, 0.7], 36).astype(dtype) * dtype(10.1)
    start = np.zeros(groups, dtype)
    boost = Boost(values, np.arange(12) % groups, start, "probability", None)
    scoring = boosted(boost, roots, leaf)
    assert assert_within_tolerance(scoring, leaves) > 0
    assert scoring.tolerance < 1000 * np.finfo(dtype).eps


@pytest.mark.parametrize("threshold", [None, Threshold((0.5,)), LOWER])
def test_votes_that_nearly_tie(threshold):
    rng = np.random.default_rng(1)
    roots, leaf, leaves = stumps(rng, 10, 1500)
    shares = np.tile([0, 0.3, 0.7], 10) if threshold != LOWER else np.tile([0, 0.3, 0.8], 10)
    scoring = soft_vote(np.column_stack([1 - shares, shares]), roots, leaf, threshold)
    assert assert_within_tolerance(scoring, leaves) > 0


@pytest.mark.parametrize("threshold", [None, Threshold((0.5,)), Threshold((0.5,), positive=0)])
def test_ties_among_exact_leaves_are_exact_beside_other_leaves(threshold):
    roots, leaf, leaves = stumps(np.random.default_rng(2), 6, 300)
    shares = np.array([0, 0.5, 0.1, *[0, 0.25, 0.75] * 4, 0, 0.5, 1])
    scoring = soft_vote(np.column_stack([1 - shares, shares]), roots, leaf, threshold)
    exact = leaves[scoring.exact[leaves].all(axis=1)]
    assert scoring.tolerance > 0 and (shares[exact].sum(axis=1) == 3).any()
    assert assert_within_tolerance(scoring, exact) == 0


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_on_a_linear_boundary_every_batch_size_keeps_the_promise(dtype):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(1000, 1, (200, 12)), dtype=dtype).add_prefix("x")
    labels = frame.x0 + frame.x1 + rng.normal(0, 1, 200) > 2000
    fitted = make_pipeline(MinMaxScaler(), StandardScaler(), LogisticRegression())
    model = import_model(fitted.fit(frame, labels), infer_space(fitted, frame), data=frame)
    form, x0 = model.form, model.form.space.attributes[0]
    rows = instances_of(form.space, frame[:25])
    low, high = np.full(25, x0.key(900.0)), np.full(25, x0.key(1100.0))

    def with_positions(keys):
        return [(key, *row[1:]) for key, row in zip(keys.tolist(), rows, strict=True)]

    while (high - low > 1).any():
        middle = low + (high - low) // 2
        above = np.array(model.replay(with_positions(middle))) == 1
        low, high = np.where(above, low, middle), np.where(above, middle, high)
    boundary = with_positions(low) + with_positions(high)
    check_contract(form, boundary, model.replay(boundary))
    check_contract(form, boundary, [model.replay([row])[0] for row in boundary])
    assert form.predict(boundary) == model.replay(boundary)
    assert all(form.may_round_to(row, 0) and form.may_round_to(row, 1) for row in boundary)
    step = 2**10 if dtype == "float64" else 2**39
    assert not any(form.may_round_to(row, 0) for row in with_positions(high + step))


def test_equal_copies_have_equal_digests():
    def digest(family, **options):
        fitted = pipeline(family, HEART).fit(HEART, LABELS)
        return import_model(fitted, infer_space(fitted, HEART), **options).digest

    for family in ("xgboost", "logistic"):
        assert digest(family) == digest(family) != digest(family, threshold=0.4)
        assert digest(family) != digest(family, classes=["no", "yes"])
    assert len({digest(family) for family in FAMILIES}) == len(FAMILIES)


@pytest.mark.parametrize("family", TREES)
def test_summed_scores_give_the_classes_that_the_librarys_floats_do(family):
    fitted = pipeline(family, HEART).fit(HEART, LABELS)
    model = import_model(fitted, infer_space(fitted, HEART))
    rows = instances_of(model.space, HEART)
    # Each column is shuffled alone, which brings many rows near the boundary.
    rng = np.random.default_rng(0)
    mixed = Population(rows, HEART.shape[1]).take(rng.integers(0, len(rows), (3000, len(rows[0]))))
    expected = model.form.decide(model.form.leaves(list(mixed))).tolist()
    first, rest = model.form.predict_parts(mixed, [slice(100), slice(100, None)])
    assert first + rest == model.form.predict(list(mixed)) == expected


@pytest.mark.parametrize("operations", [(TO_FLOAT32,), (TO_FLOAT64,), (("*", 0.1), TO_FLOAT32)])
def test_a_last_rank_is_at_or_below_its_bound_and_the_next_is_above(operations):
    rng = np.random.default_rng(0)
    doubles = rng.normal(size=300) * 10.0 ** rng.integers(-48, 37, 300)
    edges = [0.0, 5e-324, -5e-324, 1e39, -1e39, float(np.finfo(np.float32).max)]
    bounds = np.concatenate([doubles, doubles.astype(np.float32), edges])
    ranks = np.array(last_ranks(operations, bounds.tobytes()))
    assert (apply_operations(operations, key_floats(ranks)) <= bounds).all()
    assert (apply_operations(operations, key_floats(ranks + 1)) > bounds).all()
