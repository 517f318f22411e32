"""Fits a model as a user would, and draws the options that turn its numbers into classes."""

import pickle
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import skops.io
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import make_pipeline

from tests.end_to_end.drawing.estimators import Task, draw_column_transformer
from tests.end_to_end.models import FittedModel

LABELS = [(0, 1, 2, 3), (-1, 1, 4, 7), ("bad", "fair", "good", "top"), ("0", "1", "2", "3")]
NAMES = ("low", "medium", "high", "extreme")
EXTREME_PROBABILITIES = (1e-9, 5e-6, 5e-6, 2e-5, 1e-3, 0.999995)


class UnusableDrawError(Exception):
    """The user's own libraries reject the draw, so it says nothing about obx."""


@dataclass(frozen=True)
class Recipe:
    """All that goes into a model but its training data."""

    estimator: object
    classes: int
    is_linear: bool
    dummy_options: dict | None
    calibration: str | None
    own_cut: float | None


def draw_recipe(random, family, preparation, layout):
    native = []
    if preparation == "none":
        native = [attribute.name for attribute in layout.attributes if attribute.is_text]
    task = Task(random.choice(family.classes), native)
    estimator = family.draw(random, task)
    if preparation == "columns":
        estimator = make_pipeline(draw_column_transformer(random, family, layout), estimator)

    dummy_options = None
    if preparation == "dummies":
        dummy_options = random.choice([{}, {"drop_first": True}, {"dummy_na": True}])

    calibration = own_cut = None
    has_probabilities = hasattr(estimator, "predict_proba")
    if task.classes == 2 and (has_probabilities or hasattr(estimator, "decision_function")):
        calibration = random.choice([None] * 4 + ["isotonic", "isotonic", "sigmoid"])
    if task.classes == 2 and has_probabilities and random.random() < 0.1:
        own_cut = random.choice([0.25, 0.7])
    return Recipe(estimator, task.classes, family.is_linear, dummy_options, calibration, own_cut)


def draw_labels(random, family_name, classes):
    if family_name == "XGBoost":
        return tuple(range(classes))
    if classes == 2 and family_name != "CatBoost" and random.random() < 0.2:
        return (False, True)
    return random.choice(LABELS)[:classes]


def fit(recipe, layout, rows, outcomes, labels):
    """A classifier learns which of equal shares a row's outcome is in."""
    table = layout.frame(rows)
    if recipe.dummy_options is not None:
        table = pd.get_dummies(table, **recipe.dummy_options)
    targets = outcomes
    if recipe.classes:
        ranks = outcomes.argsort(kind="stable").argsort()
        targets = np.array(labels)[ranks * recipe.classes // len(rows)]

    estimator = clone(recipe.estimator).fit(table, targets)
    if recipe.calibration:
        # Few rows give isotonic regression wide plateaus, often at exactly one half.
        calibrated = CalibratedClassifierCV(FrozenEstimator(estimator), method=recipe.calibration)
        estimator = calibrated.fit(table[:60], blurred(targets[:60]))
    if recipe.own_cut:
        wrapper = FixedThresholdClassifier(FrozenEstimator(estimator), threshold=recipe.own_cut)
        estimator = wrapper.fit(table, targets)

    dummies = () if recipe.dummy_options is None else tuple(table.columns)
    model = FittedModel(
        layout,
        estimator,
        labels,
        is_regressor=not recipe.classes,
        is_linear=recipe.is_linear,
        dummies=dummies,
        is_calibrated=recipe.calibration is not None,
        own_cut=recipe.own_cut,
    )
    return replace(model, rounding=rounding_of(model, recipe, rows))


def blurred(targets):
    """Every third row gets another row's label."""
    targets = targets.copy()
    targets[::3] = np.roll(targets[::3], 1)
    return targets


def rounding_of(model, recipe, rows):
    """A generous multiple of the last digit of the model's scores."""
    has_float32 = any(attribute.dtype == "float32" for attribute in model.layout.attributes)
    sums_in_float32 = "XGB" in repr(recipe.estimator) or (recipe.is_linear and has_float32)
    relative = 1e-5 if sums_in_float32 else 1e-10
    if model.number_method is None:
        return 0
    return relative * max(1, float(abs(model.call(model.number_method, rows)).max()))


def draw_options(random, model, rows):
    """The keyword arguments for the Explainer that decide its classes."""
    if model.is_regressor:
        return draw_bands(random, model, rows)
    can_be_cut = len(model.labels) == 2 and model.number_method and not model.own_cut
    choice = random.random()
    if can_be_cut and model.is_calibrated and random.random() < 0.6:
        return {"threshold": draw_plateau(random, model, rows)}
    if can_be_cut and choice < 0.4:
        return {"threshold": draw_cut(random, model, rows)}
    if can_be_cut and choice < 0.6 and model.number_method == "predict_proba":
        return draw_bands(random, model, rows)
    if choice > 0.85:
        return {"classes": list(NAMES[: len(model.labels)])}
    return {}


def draw_bands(random, model, rows):
    cuts = sorted({draw_cut(random, model, rows) for _ in range(random.randint(1, 3))})
    return {"cuts": cuts, "classes": list(NAMES[: len(cuts) + 1])}


def draw_plateau(random, model, rows):
    """A probability of some rows, with lower and higher ones on either side."""
    numbers = model.number(rows)
    inner = numbers[(numbers.min() < numbers) & (numbers < numbers.max())]
    return float(random.choice(inner)) if len(inner) else 0.5


def draw_cut(random, model, rows):
    predicted = float(random.choice(model.number(rows)))
    is_probability = model.number_method == "predict_proba"
    extreme = random.choice(EXTREME_PROBABILITIES if is_probability else (0.0, 1e-9))
    cut = random.choice([predicted, round(predicted, 1), extreme])
    if is_probability and not 0 < cut < 1:
        return 0.5
    return cut


def with_options(model, options):
    cuts = [options["threshold"]] if "threshold" in options else options.get("cuts", [])
    return replace(model, cuts=tuple(cuts), labels=tuple(options.get("classes", model.labels)))


def draw_file_format(random, estimator):
    """The suffix of the file to save the model in."""
    library = type(estimator).__module__.partition(".")[0]
    own_formats = {"xgboost": ["json", "ubj"], "lightgbm": ["txt"], "catboost": ["cbm", "json"]}
    if library in own_formats:
        return random.choice(own_formats[library])
    if "CatBoost" in repr(estimator):
        return "pkl"
    return random.choice(["skops", "skops", "pkl"])


def save(estimator, path):
    if path.suffix == ".pkl":
        path.write_bytes(pickle.dumps(estimator))
    elif path.suffix == ".skops":
        skops.io.dump(estimator, path)
    elif path.suffix == ".txt":
        estimator.booster_.save_model(path)
    elif type(estimator).__module__.startswith("catboost"):
        estimator.save_model(str(path), format=path.suffix.removeprefix("."))
    else:
        estimator.save_model(path)
