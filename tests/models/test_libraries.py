"""Where each library differs from what one would expect."""

import math
import sys

import lightgbm as lgb
import numpy as np
import pandas as pd
import pytest
import xgboost as xgb
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from obx.base.errors import ModelError, UnsupportedModelError
from obx.models.loading import import_model, infer_space
from obx.space.attributes import Attribute
from obx.space.space import Space
from obx.space.valuesets import MISSING
from tests.models.checks import check_copy, instances_of, library_leaves
from tests.models.families import (
    FAMILIES,
    NATIVE_CATEGORIES,
    as_categories,
    data_set,
    histogram,
    lightgbm,
    pipeline,
    text_columns,
    xgboost,
)
from tests.models.recent import FixedThresholdClassifier

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

HEART, LABELS = data_set("heart")
NUMBERS = HEART.drop(columns=text_columns(HEART))
THREE = LABELS + (HEART.age > 60)
X = Attribute.real("x", missing=True)


def checked(estimator, frame=NUMBERS, labels=LABELS, **options):
    fitted = estimator.fit(frame, labels)
    return check_copy(fitted, frame, leaves=library_leaves(fitted), **options)


def test_forests_vote_softly():
    forest = RandomForestClassifier(15, max_depth=3, random_state=0)
    model = checked(forest)
    votes = np.mean([tree.predict(NUMBERS.to_numpy()) for tree in forest], axis=0) > 0.5
    assert model.form.predict(instances_of(model.form.space, NUMBERS)) != votes.tolist()


def test_ties_in_a_full_grown_forest_are_exact_and_go_to_the_first_class():
    forest = RandomForestClassifier(6, random_state=0)
    form = checked(forest).form
    tied = NUMBERS[forest.predict_proba(NUMBERS)[:, 0] == 0.5]
    assert form.tolerance == 0
    assert set(form.predict(instances_of(form.space, tied))) == {0}


def test_near_a_tie_the_floats_decide_and_not_the_exact_sums():
    frame = pd.DataFrame({"x": [0.0, 1.0]})
    forest = RandomForestClassifier(3, bootstrap=False).fit(frame, [0, 1])
    # The exact sums are equal; in floats, (0.1 + 0.2) + 0.3 is above (0.3 + 0.2) + 0.1.
    for tree, shares in zip(forest, [(0.3, 0.1), (0.2, 0.2), (0.1, 0.3)], strict=True):
        tree.tree_.value[1, 0] = shares
    form = check_copy(forest, frame).form
    assert form.predict([(0,)]) == [1]
    assert 0 < form.tolerance < 1e-14


def test_trees_cast_to_float32_and_histograms_do_not():
    frame = pd.DataFrame({"x": [0.0, 1.0] * 10})
    above = X.key(math.nextafter(0.5, 1))
    for estimator, expected in [(DecisionTreeClassifier(), 0), (histogram(), 1)]:
        model = checked(estimator, frame, frame.x.astype(int), space=Space((X,)))
        assert model.form.predict([(above,)]) == [expected]


@pytest.mark.parametrize("family", ["tree", "histogram boosting", "xgboost", "lightgbm"])
def test_a_split_on_missingness_alone(family):
    frame = pd.DataFrame({"x": [1.0, 2.0, 3.0, np.nan] * 20})
    model = checked(FAMILIES[family](), frame, frame.x.isna().astype(int))
    assert model.form.predict([(X.key(2.0),), (MISSING,)]) == [0, 1]


@pytest.mark.parametrize("family", FAMILIES)
def test_values_beyond_the_library_behave_as_the_nearest_accepted_one(family):
    frame = pd.DataFrame({"x": np.linspace(0, 1e-3, 40)})
    fitted = pipeline(family, frame).fit(frame, (frame.x > 5e-4).astype(int))
    model = import_model(fitted, Space((Attribute.real("x"),)))
    extremes = [(X.key(sign * x),) for sign in (-1, 1) for x in (sys.float_info.max, 1e300, 1e39)]
    assert model.form.predict(extremes) == model.replay(extremes) == [0, 0, 0, 1, 1, 1]


def test_integers_beyond_two_to_the_53():
    frame = pd.DataFrame({"n": [2**60, 2**61] * 10})
    for estimator in (DecisionTreeClassifier(), histogram()):
        model = checked(estimator, frame, [0, 1] * 10)
        last = model.form.tests[0][1].last
        assert model.replay([(last,), (last + 1,)]) == [0, 1]


def test_a_raw_score_of_zero_is_class_1_for_one_boosting_and_class_0_for_the_other():
    frame = pd.DataFrame({"x": [0.0, 0.0, 1.0, 1.0] * 5})
    for estimator, expected in [(GradientBoostingClassifier(n_estimators=2), 1), (histogram(), 0)]:
        model = checked(estimator, frame, [0, 1] * 10)
        assert not estimator.decision_function(frame).any()
        assert model.form.predict([(0,)]) == [expected]


@pytest.mark.parametrize("options", [{"loss": "exponential"}, {"init": "zero"}, {"subsample": 0.5}])
def test_gradient_boosting_options(options):
    checked(GradientBoostingClassifier(n_estimators=5, **options), NUMBERS.fillna(0))


def test_histogram_boosting_recodes_categories_and_reads_unknown_ones_as_missing():
    frame = NUMBERS.assign(major_vessels=NUMBERS.major_vessels * 10 + 5)
    model = checked(histogram(categorical_features=["major_vessels"]), frame)
    assert model.form.space.positions["major_vessels"] in model.form.used


@pytest.mark.parametrize("margin", [0.0, 5e-8, 8.9e-8, 9e-8, 1.2e-7, -1e-7])
def test_xgboost_needs_a_margin_that_its_float32_sigmoid_can_see(margin):
    frame = pd.DataFrame({"x": [0.0, 1.0]})
    options = {"base_score": 0.5, "reg_lambda": 0, "min_child_weight": 0, "learning_rate": 1}

    def gradients(*_):
        return np.full(2, -margin / 2), np.ones(2)

    booster = xgb.train(options, xgb.DMatrix(frame, [0, 1]), 2, obj=gradients)
    booster.set_param({"objective": "binary:logistic"})
    fitted = xgb.XGBClassifier()
    fitted.load_model(booster.save_raw())
    assert check_copy(fitted, frame).form.predict([(0,)]) == [int(margin > 8.95e-8)]


@pytest.mark.parametrize(
    ("options", "labels"),
    [
        ({"base_score": 0.9}, LABELS),
        ({"objective": "binary:logitraw"}, LABELS),
        ({"objective": "binary:hinge"}, LABELS),
        ({"objective": "multi:softmax"}, THREE),
        ({"num_parallel_tree": 3, "subsample": 0.6}, THREE),
        ({"tree_method": "exact", "gamma": 4, "max_depth": 6}, LABELS),
        ({"missing": 0}, LABELS),
        ({"n_estimators": 1}, LABELS),
    ],
)
def test_xgboost_options(options, labels):
    checked(xgboost(**options), labels=labels)


def test_xgboost_forest():
    checked(xgb.XGBRFClassifier(n_estimators=5, n_jobs=1))


def test_the_xgboost_classifier_stops_at_its_best_iteration_and_a_booster_does_not():
    fitted = xgboost(n_estimators=60, early_stopping_rounds=8, learning_rate=0.8)
    fitted.fit(NUMBERS[:200], LABELS[:200], eval_set=[(NUMBERS[200:], LABELS[200:])], verbose=False)
    booster = fitted.get_booster()
    stopped = check_copy(fitted, NUMBERS)
    whole = check_copy(booster, NUMBERS, predict=lambda f: booster.predict(xgb.DMatrix(f)) > 0.5)
    assert len(stopped.form.roots) == fitted.best_iteration + 1 == len(whole.form.roots) - 8


@pytest.mark.parametrize("objective", ["multi:softprob", "multi:softmax"])
def test_an_xgboost_booster_with_named_classes(objective):
    fitted = xgboost(objective=objective).fit(NUMBERS, THREE)
    names = np.array(["low", "mid", "high"])
    booster = fitted.get_booster()
    check_copy(booster, NUMBERS, classes=names, predict=lambda f: names[fitted.predict(f)])


@pytest.mark.parametrize("library", ["xgboost", "lightgbm"])
def test_numbers_as_category_codes_are_truncated(library):
    frame = pd.DataFrame({"x": np.arange(120) % 6.0})
    labels = frame.x.isin([0, 2, 5]).astype(int)
    if library == "xgboost":
        fitted = NATIVE_CATEGORIES[library](feature_types=["c"]).fit(frame.to_numpy(), labels)
    else:
        fitted = NATIVE_CATEGORIES[library]().fit(frame.to_numpy(), labels, categorical_feature=[0])
    model = check_copy(fitted, frame, space=Space((X,)), predict=lambda f: fitted.predict(f.values))
    numbers = [-1.5, -1, -0.5, 0, 0.9, 1, 2.5, 5.99, 6, 40, 3e9]
    expected = fitted.predict(np.array(numbers)[:, None]).tolist()
    assert model.form.predict([(X.key(x),) for x in numbers]) == expected


@pytest.mark.parametrize("family", NATIVE_CATEGORIES)
@pytest.mark.parametrize("dtype", ["int64", "int16"])
def test_pandas_categories_of_numbers_in_any_order(family, dtype):
    vessels = pd.CategoricalDtype(pd.Index([30, 0, 20, 10], dtype=dtype))
    frame = as_categories(HEART).assign(
        major_vessels=(HEART.major_vessels.fillna(0) * 10).astype(dtype).astype(vessels)
    )
    checked(NATIVE_CATEGORIES[family](), frame)


def test_an_unseen_category_is_refused_by_xgboost_and_missing_to_lightgbm():
    frame = as_categories(HEART[["thal"]])
    thal = Attribute.categorical("thal", (*frame.thal.cat.categories, "new"), missing=True)
    with pytest.raises(ModelError, match="XGBoost has never seen thal = 'new'"):
        import_model(NATIVE_CATEGORIES["xgboost"]().fit(frame, LABELS), Space((thal,)))
    form = import_model(NATIVE_CATEGORIES["lightgbm"]().fit(frame, LABELS), Space((thal,))).form
    unseen, missing = form.leaves([(3,), (MISSING,)]).tolist()
    assert unseen == missing


def test_non_ascii_categories_are_refused_by_xgboost_and_read_by_lightgbm():
    frame = as_categories(HEART[["thal", "age"]].replace("normal", "élevé"))
    fitted = NATIVE_CATEGORIES["xgboost"]().fit(frame, LABELS)
    with pytest.raises(UnsupportedModelError, match="non-ASCII category names of thal"):
        import_model(fitted, infer_space(fitted, frame))
    checked(NATIVE_CATEGORIES["lightgbm"](), frame)


@pytest.mark.parametrize(
    ("options", "labels"),
    [
        ({"zero_as_missing": True}, LABELS),
        ({"use_missing": False}, LABELS),
        ({"sigmoid": 0.7}, LABELS),
        ({"objective": "cross_entropy"}, LABELS),
        ({"boosting_type": "dart"}, THREE),
        ({"boosting_type": "rf", "subsample": 0.6, "subsample_freq": 1}, LABELS),
        ({"boosting_type": "rf", "subsample": 0.6, "subsample_freq": 1}, THREE),
        ({"min_child_samples": 1000}, LABELS),
    ],
)
def test_lightgbm_options(options, labels):
    checked(lightgbm(**options), labels=labels)


def test_lightgbm_reads_tiny_numbers_and_an_unseen_nan_as_zero():
    frame = pd.DataFrame({"x": [-1.0, 0.0, 1.0] * 20})
    model = checked(lightgbm(), frame, (frame.x == 0).astype(int), space=Space((X,)))
    values = [-1e-34, -float(np.float32(1e-35)), 1e-35, 1e-34, None]
    assert model.form.predict([(X.key(x),) for x in values]) == [0, 1, 1, 0, 1]


def test_lightgbm_is_given_its_columns_in_order_whatever_their_spaces():
    frame = NUMBERS.rename(columns=lambda name: name.replace("_", " "))
    fitted = lightgbm().fit(frame, LABELS)
    space = Space(infer_space(fitted, frame).attributes[::-1])
    check_copy(fitted, frame, space=space, leaves=library_leaves(fitted))


def test_lightgbm_with_an_ordered_category():
    slope = pd.CategoricalDtype(["upsloping", "flat", "downsloping"], ordered=True)
    checked(NATIVE_CATEGORIES["lightgbm"](), as_categories(HEART).astype({"st_slope": slope}))


GRADES = np.tile([1, 2, 3], 200)


@pytest.mark.parametrize(
    ("grade", "other", "options"),
    [
        (pd.Categorical(GRADES, ordered=True), [1] * 3 + [0] * 597, {}),
        (pd.Categorical(GRADES), np.repeat([0, 1, 2], 200), {"categorical_feature": ["other"]}),
    ],
)
def test_lightgbm_does_not_say_which_numbers_were_pandas_categories(grade, other, options):
    frame = pd.DataFrame({"grade": grade, "other": other})
    fitted = lightgbm().fit(frame, GRADES >= 2, **options)
    check_copy(fitted, frame, data=frame)
    with pytest.raises(ModelError, match="cannot tell which attributes"):
        import_model(fitted, infer_space(fitted, frame))


def test_lightgbm_categories_are_told_from_numbers_by_their_declared_values():
    frame = pd.DataFrame({"flag": np.repeat([0, 1], 300), "grade": pd.Categorical(GRADES)})
    checked(lightgbm(), frame, (GRADES >= 2) & (frame.flag == 1))


@pytest.mark.parametrize("threshold", [0.005, 1.0])
def test_the_raw_score_of_a_lightgbm_forest_is_a_sum(threshold):
    forest = lightgbm(boosting_type="rf", subsample=0.6, subsample_freq=1)
    options = {"threshold": threshold, "response_method": "decision_function"}
    checked(FixedThresholdClassifier(forest, **options))


def test_a_sigmoid_that_lightgbm_saves_rounded_takes_no_threshold():
    fitted = lightgbm(sigmoid=1 / 3).fit(NUMBERS, LABELS)
    space = check_copy(fitted, NUMBERS).form.space
    with pytest.raises(UnsupportedModelError, match=r"sigmoid=0\.333"):
        import_model(fitted, space, threshold=0.3)


def test_xgboost_may_take_a_category_code_for_missing():
    frame = as_categories(HEART[["thal", "age"]])
    fitted = xgboost(enable_categorical=True, missing=0).fit(frame, LABELS)
    with pytest.raises(UnsupportedModelError, match="missing=0"):
        import_model(fitted, infer_space(fitted, frame))
    checked(xgboost(enable_categorical=True, missing=-999), frame)


def test_lightgbm_stops_at_its_best_iteration():
    options = {"objective": "binary", "verbose": -1, "learning_rate": 0.8, "num_threads": 1}
    booster = lgb.train(
        options,
        lgb.Dataset(NUMBERS[:200], LABELS[:200]),
        valid_sets=[lgb.Dataset(NUMBERS[200:], LABELS[200:])],
        callbacks=[lgb.early_stopping(8, verbose=False)],
        keep_training_booster=True,
    )
    model = check_copy(booster, NUMBERS, predict=lambda frame: booster.predict(frame) > 0.5)
    assert len(model.form.roots) == booster.best_iteration < booster.num_trees()


def test_the_models_own_labels_are_plain_values():
    for labels, expected in [(LABELS > 0, bool), (LABELS * 7, int), (HEART.sex, str)]:
        assert {type(label) for label in checked(lightgbm(), labels=labels).classes} == {expected}
