"""Rule classifiers: one condition, and no numerical library."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from lark import Token, Tree

from obx.base.caching import cached_property
from obx.base.parsing import rule_of
from obx.space.attributes import Instance
from obx.space.conditions import code_text, name_of, parse_start
from obx.space.formulas import Formula, holds, positions


@dataclass(frozen=True)
class RuleFile:
    """The text of a `.rule` file, which has a meaning only over a space."""

    text: str
    source: str

    def names(self) -> list[str]:
        """Those that it tests, with the codes that a set `has` or `lacks` as its columns."""
        tree = parse_start("condition", self.text, self.source)
        names = []
        for node in tree.iter_subtrees() if isinstance(tree, Tree) else ():
            first, *others = node.children
            if rule_of(node) in ("has", "lacks") and isinstance(first, Token):
                names.append(f"{name_of(first)}={code_text(others[0])}")
            elif rule_of(node) != "values":
                tokens = (own for own in node.children if isinstance(own, Token))
                names += (name_of(own) for own in tokens if rule_of(own) in ("NAME", "QUOTED_NAME"))
        return names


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
