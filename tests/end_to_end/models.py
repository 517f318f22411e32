"""What the user's own model says of instances, when it is given the user's own frames."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tests.end_to_end.conditions import exact, read
from tests.end_to_end.drawing.tables import Layout


@dataclass(frozen=True)
class RuleModel:
    layout: Layout
    text: str

    labels = (False, True)
    is_linear = False
    has_bands = False
    number_method = None
    rounding = 0

    def predict(self, instances):
        holds = read(self.text, self.layout.names)
        return [holds({name: exact(value) for name, value in one.items()}) for one in instances]

    def near_tie(self, instances):
        return [False] * len(instances)


@dataclass(frozen=True)
class FittedModel:
    layout: Layout
    estimator: object
    labels: tuple  # the classes or bands, as obx is to name them
    is_regressor: bool
    is_linear: bool
    dummies: tuple = ()  # the columns from get_dummies, if the model was fitted on those
    is_calibrated: bool = False
    cuts: tuple = ()  # a threshold is one cut
    own_cut: float | None = None  # a wrapper's, which predict() applies itself
    rounding: float = 0  # the most by which the rounding of its sums moves a score

    @property
    def has_bands(self):
        return self.is_regressor or len(self.cuts) > 1

    @property
    def number_method(self):
        """The method whose values a cut or a margin is about."""
        if self.is_regressor:
            return "predict"
        for method in "predict_proba", "decision_function":
            if hasattr(self.estimator, method):
                return method
        return None

    @property
    def boundaries(self):
        """Where `number` passes from one class to the next."""
        if self.cuts:
            return self.cuts
        if self.own_cut is not None:
            return (self.own_cut,)
        return (0.5,) if self.number_method == "predict_proba" else (0,)

    def inputs(self, instances):
        frame = self.layout.frame(instances)
        if not self.dummies:
            return frame
        dummies = pd.get_dummies(frame, dummy_na=True)
        return dummies.reindex(columns=list(self.dummies), fill_value=False)

    def call(self, method, instances):
        return np.asarray(getattr(self.estimator, method)(self.inputs(instances)))

    def number(self, instances):
        """A regressor's prediction, or the second class's probability or score."""
        values = self.call(self.number_method, instances)
        return values if values.ndim == 1 else values[:, 1]

    def predict(self, instances):
        if self.cuts:
            # In the model's own float type, as `predict_proba(rows)[:, 1] >= cut` is.
            numbers = self.number(instances)
            positions = sum(numbers >= cut for cut in self.cuts)
        else:
            classes = list(self.estimator.classes_)
            positions = [classes.index(one) for one in self.call("predict", instances).ravel()]
        return [self.labels[position] for position in positions]

    def near_tie(self, instances):
        """Where a linear model's own answer may depend on the batch, and nothing is proved."""
        if not self.is_linear:
            return [False] * len(instances)
        if len(self.labels) > 2 and not self.cuts:
            scores = np.sort(self.call("decision_function", instances))
            return scores[:, -1] - scores[:, -2] <= self.rounding
        numbers = self.number(instances)
        near = np.zeros(len(instances), dtype=bool)
        for cut in self.boundaries:
            # A tiny probability has a tiny error.
            share = cut if self.number_method == "predict_proba" else 1
            near |= abs(numbers - cut) <= self.rounding * share
        return near
