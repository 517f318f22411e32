"""A calibrator is a rising function of a model's response, so it only moves the cuts."""

import copy
from bisect import bisect_left
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn import calibration
from sklearn.base import BaseEstimator, ClassifierMixin

from obx.base.errors import UnsupportedModelError
from obx.models.model import WITHOUT_PROOFS
from obx.space.attributes import float_key, key_float

# Temperature scaling takes logarithms, multiplies them and then a softmax.
_ULPS = 256
_LARGEST_SCORE = 1e30
_MOST_TRIED = 1 << 22
# The first of these that a model has is calibrated. scikit-learn 1.10 reversed the order.
_RESPONSES = getattr(
    calibration, "_CLASSIFIER_RESPONSE_METHODS", ("decision_function", "predict_proba")
)


class _StandIn(ClassifierMixin, BaseEstimator):
    """Takes the model's place in the calibrator, and returns its input as its response. The library
    then calibrates responses that obx has worked out."""

    def __init__(self, classes: Any) -> None:
        self.classes = self.classes_ = classes


class _ProbabilityStandIn(_StandIn):
    def predict_proba(self, response: Any) -> Any:
        return np.column_stack([1 - response, response])


class _ScoreStandIn(_StandIn):
    def decision_function(self, response: Any) -> Any:
        return response


class Calibration:
    """A function from the `model`'s responses to the calibrated probabilities of both classes. That
    model is one of the wrapper's, which has so many `members`."""

    def __init__(self, wrapper: Any, index: int) -> None:
        members = wrapper.calibrated_classifiers_
        self.members = len(members)
        if len(wrapper.classes_) != 2:
            raise UnsupportedModelError(
                f"CalibratedClassifierCV is supported for two classes. {WITHOUT_PROOFS}"
            )
        self.model = members[index].estimator
        method = next(name for name in _RESPONSES if hasattr(self.model, name))
        self.of_probability = method == "predict_proba"
        self._member = copy.copy(members[index])
        given = _ProbabilityStandIn if self.of_probability else _ScoreStandIn
        self._member.estimator = given(wrapper.classes_)
        self._ends = (0.0, 1.0) if self.of_probability else (-_LARGEST_SCORE, _LARGEST_SCORE)
        lowest, highest = self(np.array(self._ends))[:, 1]
        if not lowest < highest:
            raise UnsupportedModelError(
                "this CalibratedClassifierCV's probability does not rise with its model's score. "
                f"{WITHOUT_PROOFS}"
            )

    def __call__(self, response: Any) -> Any:
        return self._member.predict_proba(response)

    def bounds(self, low: Any, high: Any, dtype: Any) -> tuple[Any, Any]:
        """The least and the most that the second class's probability can be, for a response of this
        dtype between each low and high one."""
        error = _ULPS * float(np.finfo(dtype).eps)
        shares = self(np.concatenate([low, high]).clip(*self._ends).astype(dtype))[:, 1]
        least, most = np.split(shares.astype(np.float64), 2)
        return least - error, most + error

    def bracket(
        self, share: float, decide: Callable[[Any], Any], band: int, dtype: Any
    ) -> tuple[float, float]:
        """Two responses between which the calibrated probability passes `share`, and so the class
        that `decide` gives reaches `band`. They are equal if the cut is known exactly."""
        error = _ULPS * float(np.finfo(dtype).eps)
        lowest, highest = self(np.array(self._ends, dtype))[:, 1]
        if not lowest + error < share < highest - error:
            raise UnsupportedModelError(
                f"the calibrated probability runs from {lowest:g} to {highest:g} as the model's "
                f"score rises; a cut must lie between them by more than rounding, and {share:g} "
                "does not"
            )
        low = self._first_passing(lambda x: self(x)[:, 1] >= share - error, dtype)
        high = self._first_passing(lambda x: self(x)[:, 1] >= share + error, dtype)
        # An isotonic map may be flat just at the cut, which would leave a wide band in doubt.
        # So look for an exact cut, and check it wherever rounding could make the map fall.
        cut = self._first_passing(lambda x: decide(x) >= band, dtype)
        tried = self._responses_to_check(low, high, dtype)
        if tried is not None and ((decide(tried) >= band) == (tried >= np.array(cut, dtype))).all():
            return cut, cut
        return low, high

    def _first_passing(self, passes: Callable[[Any], Any], dtype: Any) -> float:
        """The least response that passes a test, by a search that tries 65 responses at a time."""
        low, high = map(float_key, self._ends)
        while low + 1 < high:
            keys = [low + (high - low) * step // 64 for step in range(65)]
            passed = passes(np.array(list(map(key_float, keys)), dtype)).tolist()
            at = bisect_left(passed, True, 1, 64)
            low, high = keys[at - 1], keys[at]
        return key_float(high)

    def _responses_to_check(self, low: float, high: float, dtype: Any) -> Any:
        """All the responses at which rounding may make the map fall; None if they are too many."""
        if dtype == np.float32 and low > 0:
            first, last = np.array([low, high], dtype).view(np.int32).tolist()
            is_few = last - first < _MOST_TRIED
            return np.arange(first, last + 1, dtype=np.int32).view(dtype) if is_few else None
        knots = getattr(self._member.calibrators[0], "X_thresholds_", None)
        if dtype != np.float64 or knots is None or knots.dtype != dtype:
            return None
        # In float64 the map is numpy.interp, which is monotone between its knots.
        return np.concatenate([np.nextafter(knots, -np.inf), knots])
