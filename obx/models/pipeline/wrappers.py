"""Taking a model apart into its steps, its classifier and its decision threshold."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from obx.base.errors import ModelError, UnsupportedModelError
from obx.models.pipeline.scorecards import ScorecardBins
from obx.models.pipeline.thresholds import Threshold

if TYPE_CHECKING:
    from obx.models.pipeline.calibration import Calibration

LINEAR_CLASSIFIERS = (
    "LinearDiscriminantAnalysis",
    "LinearSVC",
    "LogisticRegression",
    "LogisticRegressionCV",
    "Perceptron",
    "RidgeClassifier",
    "RidgeClassifierCV",
    "SGDClassifier",
)

_SEARCHES = ("GridSearchCV", "RandomizedSearchCV", "HalvingGridSearchCV", "HalvingRandomSearchCV")


@dataclass(frozen=True)
class Parts:
    """A model without its wrappers. `classes` is set only if a wrapper renames the classifier's."""

    steps: tuple[Any, ...]
    classifier: Any
    threshold: Threshold | None
    calibration: "Calibration | None"
    classes: tuple[Any, ...] | None

    @property
    def members(self) -> int:
        return self.calibration.members if self.calibration else 1

    def deciding_threshold(self, chosen: Threshold | None) -> Threshold | None:
        """What picks the class from the classifier's own response. A threshold that the user has
        `chosen` replaces the model's, and a calibration applies to either."""
        threshold = chosen or self.threshold
        if not self.calibration:
            return threshold
        return replace(
            threshold or Threshold(()),
            of_probability=self.calibration.of_probability,
            calibration=self.calibration,
        )


def kind_of(thing: object) -> str:
    """A class and its library, such as sklearn.Pipeline."""
    return f"{type(thing).__module__.partition('.')[0]}.{type(thing).__name__}"


def sklearn_name(thing: object) -> str | None:
    """The name of a scikit-learn class itself. A subclass may predict otherwise, and has none."""
    kind = kind_of(thing)
    if kind.startswith("sklearn.") or kind == "imblearn.Pipeline":
        return type(thing).__name__
    return None


def is_passthrough(step: Any) -> bool:
    if step is None or isinstance(step, str):
        return step in (None, "passthrough")
    if kind_of(step).startswith("imblearn.") and hasattr(step, "fit_resample"):
        return sklearn_name(step) is None  # A sampler acts in training only.
    return sklearn_name(step) == "FunctionTransformer" and step.func is None


def require_fitted(estimator: Any) -> None:
    if not _is_fitted(estimator):
        raise ModelError(f"{type(estimator).__name__} is not fitted; call fit() first")


def _is_fitted(estimator: Any) -> bool:
    from sklearn.exceptions import NotFittedError
    from sklearn.utils.validation import check_is_fitted

    if kind_of(estimator).startswith(("obx.", "optbinning.", "catboost.")):
        # optbinning has a flag and CatBoost a method. obx's own wrappers are always fitted.
        if not getattr(estimator, "_is_fitted", True):
            return False
        return not hasattr(estimator, "is_fitted") or estimator.is_fitted()
    try:
        check_is_fitted(estimator)
    except NotFittedError:
        return False
    return True


def unwrap(model: Any, member: int = 0) -> Parts:
    """Of a mean of calibrated models, the parts are those of one `member`."""
    steps: list[Any] = []
    threshold = calibration = classes = None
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
            if not threshold and not calibration:
                threshold = _threshold(model, inner)
            model = inner
        elif name == "CalibratedClassifierCV" and not calibration:
            from obx.models.pipeline.calibration import Calibration

            require_fitted(model)
            calibration = Calibration(model, member)
            # Temperature scaling fits its models on the classes' positions.
            classes = classes or tuple(model.classes_.tolist())
            model = calibration.model
        elif name == "OneVsRestClassifier" and len(_checked_members(model)) == 1:
            classes = classes or tuple(model.classes_.tolist())
            model = model.estimators_[0]
            if not threshold and not calibration:
                threshold = _one_member_threshold(model)
        elif kind_of(model) == "optbinning.Scorecard":
            require_fitted(model)
            steps.append(ScorecardBins(model))
            model = model.estimator_
        elif kind_of(model) == "obx.ScorecardPoints":
            return Parts((*steps, model), model, threshold, calibration, classes)
        else:
            return Parts(tuple(steps), model, threshold, calibration, classes)


def _checked_members(wrapper: Any) -> list[Any]:
    require_fitted(wrapper)
    if wrapper.multilabel_:
        raise UnsupportedModelError("OneVsRestClassifier with several outputs is not supported")
    return wrapper.estimators_


def _one_member_threshold(member: Any) -> Threshold:
    """How a OneVsRestClassifier of two classes decides. It gives the second class where its one
    member's decision function is above 0, or else its probability or prediction is above 0.5."""
    from sklearn.base import is_regressor

    if is_regressor(member):
        return Threshold((np.nextafter(0.5, 1),), of_probability=False)
    if hasattr(member, "decision_function"):
        return Threshold((np.nextafter(0.0, 1),), of_probability=False)
    return Threshold((np.nextafter(0.5, 1),), of_probability=True)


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
    positive = 1 if label is None else classes.index(label)
    return Threshold((value,), positive, of_probability)
