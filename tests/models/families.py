"""Every supported family of classifier, small enough to fit in a moment, and the data sets."""

from functools import cache

import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn.compose import make_column_transformer
from sklearn.ensemble import (
    ExtraTreesClassifier,
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, RidgeClassifier, SGDClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

from tests.paths import ROOT, shared


def xgboost(**options):
    return XGBClassifier(**{"n_estimators": 8, "max_depth": 3, "n_jobs": 1, **options})


def lightgbm(**options):
    small = {"n_estimators": 8, "num_leaves": 6, "min_child_samples": 3, "learning_rate": 0.4}
    return LGBMClassifier(**{**small, "n_jobs": 1, "verbose": -1, **options})


def histogram(**options):
    small = {"max_iter": 8, "max_depth": 3, "min_samples_leaf": 3, "learning_rate": 0.4}
    return HistGradientBoostingClassifier(**{**small, "random_state": 0, **options})


TREES = {
    "tree": lambda: DecisionTreeClassifier(max_depth=6, random_state=0),
    "forest": lambda: RandomForestClassifier(8, max_depth=4, random_state=0),
    "grown forest": lambda: RandomForestClassifier(6, random_state=0),
    "extra trees": lambda: ExtraTreesClassifier(6, max_depth=5, random_state=0),
    "gradient boosting": lambda: GradientBoostingClassifier(
        n_estimators=6, learning_rate=0.4, random_state=0
    ),
    "histogram boosting": histogram,
    "xgboost": xgboost,
    "lightgbm": lightgbm,
}
LINEAR = {
    "logistic": LogisticRegression,
    "linear svc": lambda: LinearSVC(random_state=0),
    "sgd": lambda: SGDClassifier(random_state=0),
    "ridge": RidgeClassifier,
}
FAMILIES = TREES | LINEAR
WITHOUT_MISSING = {"gradient boosting", *LINEAR}
NATIVE_CATEGORIES = {
    "histogram boosting": histogram,
    "xgboost": lambda **options: xgboost(enable_categorical=True, **options),
    "lightgbm": lambda **options: lightgbm(
        min_data_per_group=2, cat_smooth=1, max_cat_to_onehot=1, **options
    ),
}
DATA_SETS = ("heart", "credit", "adult", "zoo", "penguins")


def data_path(name):
    bundled = ROOT / "examples" / "data" / f"{name}.csv"
    return bundled if bundled.exists() else shared("data", f"{name}.csv")


@cache
def data_set(name):
    """The attributes, and the labels as 0, 1, …, which is all that XGBoost takes."""
    frame = pd.read_csv(data_path(name), keep_default_na=False, na_values=[""])
    frame = frame.drop(columns="animal", errors="ignore")
    return frame.iloc[:, :-1], pd.factorize(frame.iloc[:, -1])[0]


def text_columns(frame):
    return [name for name in frame if not pd.api.types.is_numeric_dtype(frame[name])]


def as_categories(frame):
    return frame.astype(dict.fromkeys(text_columns(frame), "category"))


def pipeline(family, frame):
    """One-hot categories and scaled numbers, imputed for a family that takes no missing value."""
    imputers = [SimpleImputer()] if family in WITHOUT_MISSING else []
    columns = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), text_columns(frame)),
        remainder=make_pipeline(*imputers, StandardScaler()),
        sparse_threshold=0.3 if family in {"xgboost", "lightgbm", *WITHOUT_MISSING} else 0,
    )
    return make_pipeline(columns, FAMILIES[family]())


def needs(library, *version):
    """Skip a test of something that an older version of a library lacks."""
    installed = tuple(map(int, library.__version__.split(".")[:2]))
    name = f"{library.__name__} {'.'.join(map(str, version))}"
    return pytest.mark.skipif(installed < version, reason=f"needs {name}")
