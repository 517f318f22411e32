"""Two instances at once, which share all but some attributes.

A pair is one instance of a wider space, so the ordinary provers can search for pairs. With K
classes, a model of pairs gives the predictions (a, b) the class `a * K + b`, whose score is the sum
of the two scores.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import count, product
from typing import TYPE_CHECKING, NamedTuple

from obx.base.caching import cached_property
from obx.models.model import Model
from obx.models.rules import Rule
from obx.space.attributes import Instance
from obx.space.followers import Follower
from obx.space.formulas import Formula, all_of, any_of, negation, with_positions
from obx.space.space import Space

if TYPE_CHECKING:
    from obx.models.forms import Form

Pair = tuple[Instance, Instance]


class ModelOfPairs(NamedTuple):
    """A model of two predictions at once, and those of its classes that are `sought`."""

    model: Model
    sought: frozenset[int]


@dataclass(frozen=True, eq=False)
class Pairs:
    """Pairs of instances of the `single` space that differ at most at these `positions`."""

    single: Space
    positions: tuple[int, ...]

    @cached_property
    def copies(self) -> dict[int, int]:
        """Where the second instance's own values stand: after all those of the first."""
        return dict(zip(self.positions, count(len(self.single.attributes))))

    @cached_property
    def space(self) -> Space:
        attributes, assumptions = self.single.attributes, self.single.assumptions
        own_attributes = (attributes[position] for position in self.positions)
        own_assumptions = (replace(a, formula=self.of_second(a.formula)) for a in assumptions)
        return Space((*attributes, *own_attributes), (*assumptions, *own_assumptions))

    def of_second(self, formula: Formula) -> Formula:
        """The formula, said of the second instance."""
        return with_positions(formula, self.copies)

    def following(self, follower: Follower) -> Formula:
        """The pairs that differ in a follower only as they may."""
        is_set, cause = follower
        is_set_second, cause_second = map(self.of_second, follower)
        only_first = any_of([negation(is_set), is_set_second, cause])
        only_second = any_of([negation(is_set_second), is_set, cause_second])
        return all_of([only_first, only_second])

    def joined(self, first: Instance, second: Instance) -> Instance:
        return (*first, *(second[position] for position in self.positions))

    def split(self, pair: Instance) -> Pair:
        first = pair[: len(self.single.attributes)]
        second = tuple(pair[self.copies.get(position, position)] for position in range(len(first)))
        return first, second

    def leaving(self, model: Model, regions: Sequence[Formula]) -> ModelOfPairs:
        """A rule for the pairs whose first instance lies in a region that the second does not."""
        leaves = any_of(all_of([own, negation(self.of_second(own))]) for own in regions)
        as_rule = replace(model, classes=(False, True), form=Rule(leaves))
        return ModelOfPairs(as_rule, sought=frozenset({1}))


def class_pairs(class_count: int) -> list[tuple[int, int]]:
    """The two predictions behind each class of a model of pairs."""
    return list(product(range(class_count), range(class_count)))


def changing_from(model: Model, paired: "Form", classes: Collection[int]) -> ModelOfPairs:
    """Seek the pairs whose first prediction is one of these classes, and whose second differs."""
    predictions = class_pairs(len(model.classes))
    sought = frozenset(
        index
        for index, (first, second) in enumerate(predictions)
        if first in classes and second != first
    )
    return ModelOfPairs(replace(model, classes=tuple(range(len(predictions))), form=paired), sought)
