"""Taking a model apart into its steps, its classifier and its decision threshold."""

from dataclasses import dataclass
from typing import Any

from obx.base.errors import ModelError, UnsupportedModelError
from obx.models.pipeline.thresholds import Threshold

_SEARCHES = ("GridSearchCV", "RandomizedSearchCV", "HalvingGridSearchCV", "HalvingRandomSearchCV")


@dataclass(frozen=True)
class Parts:
    steps: tuple[Any, ...]
    classifier: Any
    threshold: Threshold | None


def sklearn_name(thing: object) -> str | None:
    """The name of a scikit-learn class itself. A subclass may predict otherwise, and has none."""
    kind = type(thing)
    return kind.__name__ if kind.__module__.startswith("sklearn.") else None


def is_passthrough(step: Any) -> bool:
    if step is None or isinstance(step, str):
        return step in (None, "passthrough")
    return sklearn_name(step) == "FunctionTransformer" and step.func is None


def require_fitted(estimator: Any) -> None:
    from sklearn.exceptions import NotFittedError
    from sklearn.utils.validation import check_is_fitted

    try:
        check_is_fitted(estimator)
    except NotFittedError:
        raise ModelError(f"{type(estimator).__name__} is not fitted; call fit() first") from None


def unwrap(model: Any) -> Parts:
    steps: list[Any] = []
    threshold = None
    while True:
        name = sklearn_name(model)
        if name == "Pipeline":
            steps += (step for _, step in model.steps[:-1])
            model = model.steps[-1][1]
        elif name == "FrozenEstimator":
            model = model.estimator
        elif name in _SEARCHES:
            if not model.refit:
                raise ModelError(f"{name} holds no model, since it was run with refit=False")
            require_fitted(model)
            model = model.best_estimator_
        elif name in ("FixedThresholdClassifier", "TunedThresholdClassifierCV"):
            inner = getattr(model, "estimator_", model.estimator)
            # An outer threshold reads the probabilities, which an inner one does not change.
            threshold = threshold or _threshold(model, inner)
            model = inner
        else:
            return Parts(tuple(steps), model, threshold)


def _threshold(wrapper: Any, inner: Any) -> Threshold:
    is_tuned = sklearn_name(wrapper) == "TunedThresholdClassifierCV"
    require_fitted(wrapper if is_tuned else inner)
    method = wrapper.response_method
    of_probability = method != "decision_function" and hasattr(inner, "predict_proba")
    if is_tuned:
        value, label = wrapper.best_threshold_, wrapper._curve_scorer._get_pos_label()
    else:
        value, label = wrapper.threshold, wrapper.pos_label
    if isinstance(value, str):
        value = 0.5 if of_probability else 0.0
    classes = list(inner.classes_)
    if len(classes) != 2 or (label is not None and label not in classes):
        raise UnsupportedModelError(
            f"{type(wrapper).__name__} needs two classes, and a pos_label that is one of them"
        )
    return Threshold(value, 1 if label is None else classes.index(label), of_probability)
