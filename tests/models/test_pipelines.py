"""Steps, wrappers and the shapes that training data comes in."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import ColumnTransformer, make_column_selector, make_column_transformer
from sklearn.feature_selection import RFE, SelectFromModel, SelectKBest, VarianceThreshold
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import (
    KBinsDiscretizer,
    MaxAbsScaler,
    MinMaxScaler,
    OneHotEncoder,
    OrdinalEncoder,
    RobustScaler,
    StandardScaler,
)

from obx.models.loading import import_model, infer_space, input_columns
from obx.space.attributes import Attribute
from obx.space.space import Space
from tests.models.checks import check_copy, library_leaves
from tests.models.families import FAMILIES, data_set, pipeline, text_columns, xgboost
from tests.models.recent import FrozenEstimator

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::FutureWarning")

HEART, LABELS = data_set("heart")
TEXT = text_columns(HEART)
NUMBERS = [name for name in HEART if name not in TEXT]


def split(text, *numbers, **options):
    imputed = make_pipeline(SimpleImputer(), *numbers)
    return make_column_transformer((text, TEXT), (imputed, NUMBERS), **options)


STEPS = {
    "robust": lambda: [split(OneHotEncoder(drop="first"), RobustScaler())],
    "clipped": lambda: [split(OneHotEncoder(drop="if_binary"), MinMaxScaler((-1, 2), clip=True))],
    "two scalers": lambda: [split(OneHotEncoder(), StandardScaler()), MinMaxScaler()],
    "infrequent": lambda: [split(OneHotEncoder(min_frequency=40, max_categories=3))],
    "ordinal": lambda: [split(OrdinalEncoder(encoded_missing_value=-1)), StandardScaler()],
    "ordinal infrequent": lambda: [split(OrdinalEncoder(max_categories=2)), SimpleImputer()],
    "float32 encoder": lambda: [
        split(make_pipeline(OneHotEncoder(dtype=np.float32, sparse_output=False), StandardScaler()))
    ],
    "bins": lambda: [split(OneHotEncoder(), StandardScaler(), KBinsDiscretizer(4))],
    "ordinal bins": lambda: [
        split(
            OneHotEncoder(),
            KBinsDiscretizer(5, encode="ordinal", strategy="uniform", dtype=np.float32),
        )
    ],
    "sparse": lambda: [split(OneHotEncoder(), MinMaxScaler(), sparse_threshold=1.0)],
    "sparse scaled": lambda: [
        split(OneHotEncoder(), sparse_threshold=1.0),
        StandardScaler(with_mean=False),
        MaxAbsScaler(),
    ],
    "imputed text": lambda: [
        split(make_pipeline(SimpleImputer(strategy="most_frequent"), OneHotEncoder()))
    ],
    "constant text": lambda: [
        split(make_pipeline(SimpleImputer(strategy="constant", fill_value="?"), OrdinalEncoder()))
    ],
    "indicator": lambda: [
        make_column_transformer((SimpleImputer(strategy="median", add_indicator=True), NUMBERS))
    ],
    "marker": lambda: [split(OneHotEncoder(), SimpleImputer(missing_values=0, add_indicator=True))],
    "selectors": lambda: [
        split(OneHotEncoder()),
        VarianceThreshold(0.05),
        SelectKBest(k=12),
        RFE(FAMILIES["tree"](), n_features_to_select=9),
        SelectFromModel(FAMILIES["ridge"](), threshold=1e-4),
    ],
    "positions": lambda: [
        ColumnTransformer(
            [("a", OneHotEncoder(), [1, -1]), ("b", "passthrough", slice(3, 5)), ("c", "drop", [2])]
        )
    ],
    "selector": lambda: [
        make_column_transformer(
            (OneHotEncoder(), make_column_selector(dtype_exclude="number")),
            (StandardScaler(), []),
            remainder=SimpleImputer(),
        )
    ],
    "one column twice": lambda: [
        make_column_transformer(
            (StandardScaler(), ["age"]), (KBinsDiscretizer(3), ["age"]), ("passthrough", ["age"])
        )
    ],
    "numbers as categories": lambda: [OneHotEncoder(handle_unknown="ignore", min_frequency=8)],
    "nested": lambda: [
        "passthrough",
        make_pipeline(
            make_column_transformer(
                (make_column_transformer((OneHotEncoder(), ["thal"])), TEXT),
                (make_pipeline(make_pipeline(SimpleImputer()), RobustScaler()), NUMBERS),
            )
        ),
    ],
    "pandas output": lambda: [
        split(OneHotEncoder(sparse_output=False), StandardScaler()).set_output(transform="pandas")
    ],
}


@pytest.mark.parametrize(
    ("steps", "family"),
    [(steps, "xgboost") for steps in STEPS]
    + [(steps, ("logistic", "forest")[n % 2]) for n, steps in enumerate(STEPS)],
)
def test_steps(steps, family):
    fitted = make_pipeline(*STEPS[steps](), FAMILIES[family]()).fit(HEART, LABELS)
    check_copy(fitted, HEART, leaves=library_leaves(fitted))


def test_a_scaled_threshold_is_cut_where_the_real_transform_crosses_it():
    frame = pd.DataFrame({"x": np.random.default_rng(0).normal(50, 7, 200)})
    fitted = make_pipeline(StandardScaler(), FAMILIES["grown forest"]())
    fitted.fit(frame, np.arange(200) % 2)
    form = check_copy(fitted, frame, leaves=library_leaves(fitted)).form
    tree, scaler = fitted[-1].estimators_[0].tree_, fitted[0]
    unscaled = tree.threshold[tree.feature >= 0] * scaler.scale_ + scaler.mean_
    lasts = {form.space.attributes[0].value(keys.last) for _, keys in form.tests}
    assert not set(unscaled.tolist()) <= lasts


def test_an_unknown_category_equals_the_dropped_one():
    frame = pd.DataFrame({"colour": ["blue", "green", "red"] * 9})
    encoder = OneHotEncoder(drop="first", handle_unknown="ignore")
    fitted = make_pipeline(encoder, FAMILIES["tree"]()).fit(frame, frame.colour)
    space = Space((Attribute.categorical("colour", ("red", "pink", "blue", "green")),))
    model = check_copy(fitted, frame, space=space)
    assert [model.classes[k] for k in model.form.predict([(1,), (0,)])] == ["blue", "red"]


def test_the_imputer_drops_a_column_with_no_values():
    frame = HEART[NUMBERS].assign(age=np.nan)
    fitted = make_pipeline(SimpleImputer(), FAMILIES["forest"]()).fit(frame, LABELS)
    form = check_copy(fitted, frame, leaves=library_leaves(fitted)).form
    assert form.space.positions["age"] not in form.used


def test_xgboost_reads_absent_sparse_entries_as_missing():
    fitted = make_pipeline(split(OneHotEncoder(), sparse_threshold=1.0), xgboost())
    fitted.fit(HEART, LABELS)
    dense = fitted[-1].predict(fitted[0].transform(HEART).toarray())
    assert (dense != fitted.predict(HEART)).any()
    check_copy(fitted, HEART, leaves=library_leaves(fitted))


def test_a_dropped_column_needs_no_attribute():
    frame = HEART.assign(patient=[f"p{n}" for n in range(len(HEART))])
    columns = make_column_transformer((OneHotEncoder(), ["sex"]), ("passthrough", ["age"]))
    fitted = make_pipeline(columns, FAMILIES["forest"]()).fit(frame, LABELS)
    assert input_columns(fitted) == ("age", "sex")
    assert list(check_copy(fitted, frame).form.space.positions) == ["age", "sex"]


@pytest.mark.parametrize("search", [GridSearchCV, RandomizedSearchCV])
def test_searches_are_unwrapped(search):
    outer = search(pipeline("tree", HEART), {"decisiontreeclassifier__max_depth": [2, 4]}, cv=2)
    check_copy(outer.fit(HEART, LABELS), HEART)
    inner = search(FAMILIES["tree"](), {"max_depth": [2, 4]}, cv=2)
    fitted = Pipeline([("columns", split(OneHotEncoder())), ("search", inner)]).fit(HEART, LABELS)
    check_copy(FrozenEstimator(fitted), HEART)


@pytest.mark.parametrize("options", [{}, {"drop_first": True}, {"dummy_na": True, "dtype": int}])
@pytest.mark.parametrize("family", ["forest", "xgboost", "lightgbm", "logistic"])
def test_dummies_are_one_attribute(family, options):
    frame = HEART.assign(sex=HEART.sex.replace("male", "a man"))

    def dummies(rows):
        dtypes = {name: frame[name].astype("category").dtype for name in [*TEXT, "major_vessels"]}
        known = {name: rows[name].where(rows[name].isin(frame[name])) for name in dtypes}
        return pd.get_dummies(rows.assign(**known).astype(dtypes), **options)

    fitted = FAMILIES[family]().fit(dummies(frame), LABELS)
    space = infer_space(fitted, frame.assign(label=LABELS))
    assert list(space.positions) == list(frame)
    if "dummy_na" in options:
        vessels = Attribute.categorical("major_vessels", (0, 1, 2, 3), missing=True)
        space = Space(tuple(vessels if a.name == vessels.name else a for a in space.attributes))
    check_copy(fitted, frame, space=space, predict=lambda rows: fitted.predict(dummies(rows)))


@pytest.mark.parametrize("family", ["forest", "histogram boosting", "xgboost", "lightgbm"])
def test_a_bare_array_takes_the_attributes_in_order(family):
    frame = HEART[NUMBERS]
    fitted = FAMILIES[family]().fit(frame.to_numpy(), LABELS)
    assert input_columns(fitted) is None
    space = infer_space(fitted, frame.assign(label=LABELS)[["label", *NUMBERS]])
    assert list(space.positions) == NUMBERS
    check_copy(fitted, frame, space=space, predict=lambda rows: fitted.predict(rows.to_numpy()))


def test_a_bare_array_of_objects():
    columns = make_column_transformer((OneHotEncoder(), [1, 2]), (StandardScaler(), [0]))
    frame = HEART.iloc[:, :3]
    fitted = make_pipeline(columns, FAMILIES["forest"]()).fit(frame.to_numpy(), LABELS)
    check_copy(fitted, frame, predict=lambda rows: fitted.predict(rows.to_numpy()))


@pytest.mark.parametrize("family", ["forest", "xgboost", "lightgbm", "logistic"])
@pytest.mark.parametrize("scaler", [StandardScaler, MinMaxScaler, RobustScaler])
def test_float32_data_is_scaled_in_float32(scaler, family):
    frame = (HEART[NUMBERS] / 7).astype("float32")
    fitted = make_pipeline(SimpleImputer(), scaler(), FAMILIES[family]()).fit(frame, LABELS)
    leaves = library_leaves(fitted)
    check_copy(
        fitted,
        frame,
        data=frame,
        predict=lambda rows: fitted.predict(rows.astype("float32")),
        leaves=leaves and (lambda rows: leaves(rows.astype("float32"))),
    )


@pytest.mark.parametrize("family", ["forest", "histogram boosting", "xgboost", "lightgbm"])
def test_boolean_integer_and_nullable_columns(family):
    frame = pd.DataFrame(
        {
            "age": HEART.age.astype("int8"),
            "male": HEART.sex == "male",
            "vessels": HEART.major_vessels.astype("Int64"),
            "depression": HEART.st_depression.astype("Float64"),
            "normal": (HEART.thal == "normal").astype("boolean").mask(HEART.thal.isna()),
        }
    )
    fitted = FAMILIES[family]().fit(frame, LABELS)
    model = check_copy(fitted, frame, predict=lambda rows: fitted.predict(rows.astype(float)))
    kinds = [attribute.kind for attribute in model.form.space.attributes]
    assert kinds == ["integer", "categorical", "integer", "real", "categorical"]


@pytest.mark.parametrize("gap", [None, np.nan])
def test_booleans_numbers_and_gaps_in_an_encoder(gap):
    frame = pd.DataFrame(
        {
            "flag": [True, False, True, False] * 6,
            "maybe": pd.Series([True, gap, False] * 8, dtype=object),
            "legs": [0, 2, 4, 4, 6, 2] * 4,
            "word": pd.Series(["None", gap, "NA", "x", "x", "x", "x", gap] * 3, dtype=object),
        }
    )
    labels = frame.word.isna() ^ frame.maybe.isna() ^ (frame.legs == 4)
    fitted = make_pipeline(OneHotEncoder(), FAMILIES["tree"]()).fit(frame, labels)
    model = import_model(fitted, space := infer_space(fitted, frame))
    assert space.attributes[2].categories == (0, 2, 4, 6)
    rows = [
        tuple(a.key(None if pd.isna(row[a.name]) else row[a.name]) for a in space.attributes)
        for row in frame.to_dict("records")
    ]
    assert model.classes == (False, True)
    assert model.form.predict(rows) == model.replay(rows) == fitted.predict(frame).tolist()
