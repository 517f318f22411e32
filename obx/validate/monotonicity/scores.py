"""The model's own number that a claim of monotonicity is about."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from obx.models.forms import Floats
from obx.models.model import Model, ScoreMethod
from obx.space.attributes import Instance


@dataclass(frozen=True)
class ClassScore:
    """How far the model itself leans to one class.

    Bands share one number: the highest band's score rises with it, and the lowest band's falls.
    A band between them has no score, and nor has a class of a rule or of a hard vote. Such a class
    counts as 1 where it is predicted, and as 0 elsewhere.
    """

    model: Model
    predicted: int

    @property
    def method(self) -> ScoreMethod | None:
        """The model's method that gives the score, if the class has one."""
        is_inner = 0 < self.predicted < len(self.model.classes) - 1
        return None if self.model.response and is_inner else self.model.scored_by

    def shown(self, instances: Sequence[Instance]) -> Floats:
        """The numbers as the model's user sees them."""
        if self.model.response:
            return self.model.response(instances)
        return self.model.scores(instances)[:, self.predicted]

    def __call__(self, instances: Sequence[Instance]) -> Floats:
        if self.method is None:
            return np.equal(self.model.replay(instances), self.predicted).astype(np.float64)
        is_lowest_band = self.model.response and self.predicted == 0
        return -self.shown(instances) if is_lowest_band else self.shown(instances)
