"""What obx cannot copy exactly is refused by name, and a wrong copy is caught."""

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMRegressor
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import GradientBoostingClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    KBinsDiscretizer,
    OneHotEncoder,
    OrdinalEncoder,
    StandardScaler,
)
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from obx.base.errors import DataError, ModelError, UnsupportedModelError
from obx.models.importers.xgboost_document import XGBoostDocument
from obx.models.loading import import_model, infer_space
from obx.models.pipeline import steps
from obx.space.attributes import Attribute
from obx.space.space import Space
from tests.models.checks import instances_of
from tests.models.families import FAMILIES, data_set, lightgbm, pipeline, xgboost
from tests.models.recent import FixedThresholdClassifier

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::FutureWarning")

HEART, LABELS = data_set("heart")
NUMBERS = HEART[["age", "cholesterol"]]
THREE = LABELS + (HEART.age > 60)
AGE, CHOLESTEROL = Attribute.integer("age", 18, 100), Attribute.real("cholesterol", 80, 700)
SPACE = Space((AGE, CHOLESTEROL))
tree = FAMILIES["tree"]


class OwnTree(DecisionTreeClassifier):
    pass


@pytest.mark.parametrize(
    ("estimator", "labels", "cause"),
    [
        (SVC(), LABELS, "SVC is not a supported"),
        (RandomForestRegressor(2), LABELS, "RandomForestRegressor"),
        (LGBMRegressor(n_estimators=2, verbose=-1), LABELS, "LGBMRegressor"),
        (OwnTree(), LABELS, "OwnTree"),
        (CalibratedClassifierCV(tree(), cv=2), LABELS, "CalibratedClassifierCV"),
        (make_pipeline(PCA(), tree()), LABELS, "step PCA"),
        (make_pipeline(StandardScaler(), FunctionTransformer(abs), tree()), LABELS, "FunctionTr"),
        (tree(), pd.DataFrame({"a": LABELS, "b": THREE}), "several outputs"),
        (FAMILIES["ridge"](), pd.get_dummies(THREE), "several outputs"),
        (xgboost(), pd.get_dummies(THREE), "several outputs"),
        (GradientBoostingClassifier(n_estimators=2, init=tree()), LABELS, "init=DecisionTree"),
        (xgboost(booster="gblinear"), LABELS, "booster=gblinear"),
        (xgboost(multi_strategy="multi_output_tree"), THREE, "multi_output_tree"),
        (xgboost(objective="reg:squarederror"), LABELS, "reg:squarederror"),
        (lightgbm(linear_tree=True), LABELS, "linear_tree"),
        (lightgbm(objective="multiclassova"), THREE, "multiclassova"),
        (lightgbm(pred_early_stop=True), LABELS, "pred_early_stop"),
        (FixedThresholdClassifier(SGDClassifier("modified_huber")), LABELS, "modified_huber"),
        (FixedThresholdClassifier(LogisticRegression(), threshold=1.0), LABELS, "so near 0 or 1"),
    ],
)
def test_unsupported(estimator, labels, cause):
    with pytest.raises(UnsupportedModelError, match=cause):
        import_model(estimator.fit(NUMBERS, labels), SPACE)


@pytest.mark.parametrize(
    "estimator",
    [
        *(make() for make in FAMILIES.values()),
        pipeline("forest", HEART),
        GridSearchCV(tree(), {}),
        FixedThresholdClassifier(tree()),
    ],
)
def test_unfitted(estimator):
    with pytest.raises(ModelError, match="is not fitted"):
        import_model(estimator, SPACE)


@pytest.mark.parametrize("thing", [None, 3, {"a": 1}, DecisionTreeClassifier, HEART])
def test_what_is_no_model(thing):
    with pytest.raises(ModelError, match="is not a supported classifier"):
        import_model(thing, SPACE)


def test_every_lacking_attribute_is_named():
    with pytest.raises(ModelError) as caught:
        import_model(tree().fit(NUMBERS, LABELS), Space((Attribute.real("Age"),)))
    first, second = map(str, caught.value.problems)
    assert "attribute age" in first and "did you mean Age?" in first
    assert "attribute cholesterol" in second


def test_a_dummy_whose_category_is_not_declared():
    fitted = tree().fit(pd.get_dummies(HEART[["sex"]]), LABELS)
    with pytest.raises(ModelError, match="add male to sex"):
        import_model(fitted, Space((Attribute.categorical("sex", ("female", "other")),)))


def test_a_column_beside_its_namesake_is_no_dummy():
    fitted = tree().fit(NUMBERS.assign(age_50=NUMBERS.age > 50), LABELS)
    with pytest.raises(ModelError, match="needs the attribute age_50"):
        import_model(fitted, SPACE)
    with pytest.raises(DataError, match="needs the column age_50"):
        infer_space(fitted, HEART)


def test_a_bare_array_of_another_width():
    fitted = tree().fit(NUMBERS.to_numpy(), LABELS)
    with pytest.raises(ModelError, match="2 unnamed columns, and the specification has 1"):
        import_model(fitted, Space((AGE,)))
    with pytest.raises(DataError, match="2 unnamed columns, and the data has 13"):
        infer_space(fitted, HEART)


@pytest.mark.parametrize(
    "estimator",
    [
        FAMILIES["gradient boosting"](),
        make_pipeline(StandardScaler(), LogisticRegression()),
        make_pipeline(KBinsDiscretizer(2), tree()),
        make_pipeline(
            make_column_transformer(
                (OneHotEncoder(handle_unknown="ignore"), ["cholesterol"]), remainder="passthrough"
            ),
            tree(),
        ),
    ],
)
def test_a_missing_value_that_the_model_cannot_take(estimator):
    space = Space((Attribute.integer("age", missing=True), CHOLESTEROL))
    with pytest.raises(ModelError, match="remove 'or missing' from the attribute age"):
        import_model(estimator.fit(NUMBERS, LABELS), space)


@pytest.mark.parametrize(
    ("encoder", "categories", "cause"),
    [
        (OneHotEncoder(), ("female", "male", "other"), "never seen sex = 'other'"),
        (OrdinalEncoder(), ("female", "other"), "never seen sex = 'other'"),
        (OneHotEncoder(handle_unknown="ignore"), ("female", "Male"), "knows 'male', not 'Male'"),
        (OneHotEncoder(handle_unknown="ignore"), ("f", "m"), "never seen any declared value"),
    ],
)
def test_categories_that_the_encoder_does_not_know(encoder, categories, cause):
    fitted = make_pipeline(encoder, tree()).fit(HEART[["sex"]], LABELS)
    with pytest.raises(ModelError, match=f"{cause}.*'female', 'male'"):
        import_model(fitted, Space((Attribute.categorical("sex", categories),)))


def test_text_where_the_model_reads_a_number():
    space = Space((Attribute.categorical("age", ("young", "old")), CHOLESTEROL))
    with pytest.raises(ModelError, match="reads age as a number"):
        import_model(tree().fit(NUMBERS, LABELS), space)


@pytest.mark.parametrize(
    ("labels", "options", "cause"),
    [
        (LABELS, {"classes": ["a"]}, "2 different names"),
        (LABELS, {"classes": ["a", "a"]}, "2 different names"),
        (LABELS, {"classes": [1, 0]}, "do not reorder"),
        (LABELS, {"classes": "ab"}, "a list of names"),
        (LABELS, {"threshold": 30}, "from 0 to 1"),
        (LABELS, {"threshold": float("nan")}, "is a number"),
        (THREE, {"threshold": 0.5}, "two classes"),
    ],
)
def test_bad_options(labels, options, cause):
    with pytest.raises(ModelError, match=cause):
        import_model(tree().fit(NUMBERS, labels), SPACE, **options)


def test_the_import_check_shows_an_instance_on_which_the_model_differs():
    fitted = tree().fit(NUMBERS, LABELS)
    honest = fitted.predict
    # Just the floats at a threshold are predicted otherwise.
    fitted.predict = lambda rows: honest(rows.assign(cholesterol=rows.cholesterol + 1e-9))
    with pytest.raises(UnsupportedModelError, match=r"for age=\d+,cholesterol=.* model predicts"):
        import_model(fitted, SPACE)


def test_the_import_check_catches_an_ignored_base_score(monkeypatch):
    fitted = xgboost(base_score=0.8).fit(NUMBERS, LABELS)
    start = XGBoostDocument.start.func
    monkeypatch.setattr(XGBoostDocument, "start", property(lambda own: 0 * start(own)))
    with pytest.raises(UnsupportedModelError, match="copy differs"):
        import_model(fitted, SPACE)


def test_the_import_check_catches_a_step_that_is_off_by_one_rounding(monkeypatch):
    def multiplying(step, table):
        return steps._computed(step, table, [("-", step.mean_), ("*", 1 / step.scale_)])

    monkeypatch.setitem(steps._TRACERS, "StandardScaler", multiplying)
    with pytest.raises(UnsupportedModelError, match="the pipeline makes"):
        import_model(make_pipeline(StandardScaler(), tree()).fit(NUMBERS, 0 * LABELS), SPACE)


def test_the_import_check_catches_a_linear_model_that_is_slightly_off():
    fitted = LogisticRegression().fit(NUMBERS, LABELS)
    fitted.predict = lambda rows: (fitted.decision_function(rows) > 1e-3).astype(int)
    with pytest.raises(UnsupportedModelError, match="copy differs"):
        import_model(fitted, SPACE)


def test_a_mixture_of_dtypes_that_changes_the_precision_is_copied_or_caught():
    frame = NUMBERS.astype({"age": "int16", "cholesterol": "float32"})
    fitted = make_pipeline(StandardScaler(), tree()).fit(frame, LABELS)
    copy = import_model(fitted, SPACE, data=frame).form
    assert copy.predict(instances_of(SPACE, frame)) == fitted.predict(frame).tolist()
    frame = NUMBERS.astype({"age": "float16", "cholesterol": "float32"})
    with pytest.raises(UnsupportedModelError, match="one float dtype"):
        import_model(fitted.fit(frame, LABELS), SPACE, data=frame)


def test_the_import_check_catches_integers_that_lightgbm_casts_to_float32():
    frame = pd.DataFrame({"time": 1_700_000_000 + np.arange(300)})
    columns = make_column_transformer(("passthrough", ["time"]))
    fitted = make_pipeline(columns, lightgbm()).fit(frame, frame.index > 150)
    space = infer_space(fitted, frame)
    with pytest.raises(UnsupportedModelError, match="one float dtype"):
        import_model(fitted, space, data=frame)
    import_model(fitted, space, data=frame.astype(float))


def colours(*values):
    return pd.DataFrame({"colour": pd.Series(values * 20, dtype=object)})


def test_an_encoder_that_tells_none_from_nan():
    frame = colours("red", None, np.nan)
    fitted = make_pipeline(OneHotEncoder(), tree()).fit(frame, [0, 1, 0] * 20)
    with pytest.raises(UnsupportedModelError, match="None from NaN in colour"):
        infer_space(fitted, frame)


def test_the_import_check_tries_the_data_where_the_model_reads_it_as_obx_does():
    steps = OneHotEncoder(handle_unknown="ignore"), tree()
    fitted = make_pipeline(*steps).fit(colours("red", "blue", np.nan), [0, 0, 1] * 20)
    space = infer_space(fitted, colours("red", "blue", np.nan))
    import_model(fitted, space, data=colours(" RED", "", np.nan))
    with pytest.raises(UnsupportedModelError, match="one spelling"):
        import_model(fitted, space, data=colours("red", None))
