"""The user's threshold or cuts, and the names of the classes that they make."""

import math
from collections.abc import Sequence
from itertools import pairwise
from numbers import Real
from typing import Any

from obx.base.errors import ModelError, UnsupportedModelError
from obx.models.model import class_labels
from obx.models.options import ModelOptions
from obx.models.pipeline.thresholds import Threshold
from obx.space.attributes import Category


def chosen_bands(
    model: Any, own: tuple[Category, ...], options: ModelOptions
) -> tuple[Threshold | None, tuple[Category, ...]]:
    """The threshold that the options ask for, if any, and the labels of the classes that result.

    `own` are the model's own classes. A regressor has none.
    """
    values = options.cuts or ()
    if not values and options.threshold is not None:
        values = (options.threshold,)
    if not own and not options.cuts:
        raise UnsupportedModelError(
            f"{type(model).__name__} predicts a number; say where to cut that into classes, with "
            "cuts= (--cuts)"
        )
    if not values:
        return None, class_labels(own, options.classes)
    if len(own) not in (0, 2):
        raise ModelError(f"a threshold needs a model with two classes, and this one has {len(own)}")
    of_probability = bool(own) and hasattr(model, "predict_proba")
    if own and not of_probability and not hasattr(model, "decision_function"):
        raise UnsupportedModelError(f"this {type(model).__name__} has no probability to cut")
    for value in values:
        if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
            raise ModelError(f"a threshold is a number, not {value!r}")
        if of_probability and not 0 <= float(value) <= 1:
            raise ModelError(f"a threshold is a probability, from 0 to 1, not {value}")
    names = own if len(own) == len(values) + 1 else _band_names(values)
    return Threshold(values, of_probability=of_probability), class_labels(names, options.classes)


def _band_names(cuts: Sequence[float]) -> tuple[str, ...]:
    """
    >>> _band_names([100.0, 200.5])
    ('below 100', '100 to 200.5', '200.5 or more')
    """
    texts = [repr(cut).removesuffix(".0") for cut in cuts]
    return f"below {texts[0]}", *map(" to ".join, pairwise(texts)), f"{texts[-1]} or more"
