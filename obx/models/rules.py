"""Rule classifiers: one condition, and no numerical library."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

from obx.base.caching import cached_property
from obx.base.errors import ModelError
from obx.models.model import Model, class_labels
from obx.models.options import ModelOptions
from obx.space.attributes import Instance
from obx.space.conditions import parse_condition
from obx.space.formulas import Formula, holds, positions
from obx.space.space import Space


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


def import_rule(file: RuleFile, space: Space, options: ModelOptions) -> Model:
    if options.columns is not None:
        raise ModelError("a rule classifier names its attributes, so it takes no columns")
    if options.threshold is not None:
        raise ModelError("a rule classifier has no probabilities, so it takes no threshold")
    rule = Rule(parse_condition(file.text, space, file.source).formula)
    labels = class_labels((False, True), options.classes)
    digest = hashlib.sha256(repr((labels, rule.formula)).encode()).hexdigest()
    return Model("a rule", labels, rule, rule.predict, digest, space)
