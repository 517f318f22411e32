"""Rule classifiers: one condition, and no numerical library."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from obx.base.caching import cached_property
from obx.space.attributes import Instance
from obx.space.formulas import Formula, holds, positions


@dataclass(frozen=True)
class RuleFile:
    """The text of a `.rule` file, which has a meaning only over a space."""

    text: str
    source: str


@dataclass(frozen=True, eq=False)
class Rule:
    """Class 1 where the formula holds, and class 0 elsewhere."""

    formula: Formula

    @cached_property
    def used(self) -> frozenset[int]:
        return positions(self.formula)

    def predict(self, instances: Sequence[Instance]) -> list[int]:
        return [int(holds(self.formula, instance)) for instance in instances]

    def scores(self, instances: Sequence[Instance]) -> Any:
        import numpy as np

        return np.eye(2)[self.predict(instances)]
