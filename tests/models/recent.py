"""Classes that older versions of scikit-learn lack. There, a test that fits one is skipped."""

import importlib

import pytest
from sklearn.base import BaseEstimator


class _Absent(BaseEstimator):
    def __init__(self, *arguments, **options):
        pass

    def __getattr__(self, name):
        if name in ("fit", "predict", "transform"):
            pytest.skip("needs a later scikit-learn")
        raise AttributeError(name)


def _recent(module, name):
    try:
        return getattr(importlib.import_module(f"sklearn.{module}"), name)
    except (ImportError, AttributeError):
        return _Absent


FixedThresholdClassifier = _recent("model_selection", "FixedThresholdClassifier")
TunedThresholdClassifierCV = _recent("model_selection", "TunedThresholdClassifierCV")
FrozenEstimator = _recent("frozen", "FrozenEstimator")
