"""A claim of monotonicity, and the pairs of instances that could refute it.

The claim is tried on the exact sums behind the model's scores. Cuts and calibration come after
those sums, and play no part here.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise
from typing import TYPE_CHECKING

from obx.backends.pairs import Pairs
from obx.models.model import Model
from obx.space.arithmetic import compare
from obx.space.attributes import Instance
from obx.space.cells import Cells
from obx.space.followers import Follower
from obx.space.formulas import (
    ALWAYS,
    Formula,
    Variable,
    Within,
    all_of,
    any_of,
    conjuncts,
    negation,
    positions,
)
from obx.space.valuesets import ValueSet

if TYPE_CHECKING:
    from obx.models.forms import Link

# A small loss in a sum may not show in a probability, so losses of these sizes are sought too.
VISIBLE_LOSSES = 1e-8, 1e-4, 0.1

# A weighted sum of the classes' raw scores.
Weights = dict[int, int]


@dataclass(frozen=True)
class MonotoneClaim:
    """As the attribute at the `positions` rises, the score of the class `predicted` only rises, or
    only falls. Both instances meet `where`. `order` has a categorical attribute's keys, lowest
    first.

    With a `term`, the positions are all those behind it, and those of its `followers`. The lower
    instance lacks the term, and the higher one has it.
    """

    positions: tuple[int, ...]
    is_increasing: bool
    predicted: int
    where: Formula = ALWAYS
    order: tuple[int, ...] = ()
    term: Formula | None = None
    followers: tuple[Follower, ...] = ()

    @property
    def sign(self) -> int:
        return 1 if self.is_increasing else -1

    @property
    def position(self) -> int:
        (position,) = self.positions
        return position


class OrderedPairs:
    """The pairs that a claim is about. A search stays `near` one pair where it can."""

    def __init__(self, model: Model, claim: MonotoneClaim, row: Instance) -> None:
        self.model = model
        self.claim = claim
        self.pairs = Pairs(model.space, claim.positions)
        self.space = self.pairs.space
        self.both_meet = [claim.where, self.pairs.of_second(claim.where)]
        self.near = self.pairs.joined(row, row)

    def constraints(self, is_first_lower: bool = True) -> list[Formula]:
        """Both instances meet the claim's query, and one is the lower."""
        if (term := self.claim.term) is not None:
            first, second = (negation(term), term) if is_first_lower else (term, negation(term))
            following = map(self.pairs.following, self.claim.followers)
            return [*self.both_meet, first, self.pairs.of_second(second), *following]
        ((first_at, second_at),) = self.pairs.copies.items()
        lower, higher = (first_at, second_at) if is_first_lower else (second_at, first_at)
        return [*self.both_meet, self._comes_before(lower, higher)]

    def sums_that_must_rise(self, link: "Link") -> list[Weights]:
        """If none of these falls as the attribute rises, the claim holds."""
        own, sign = self.claim.predicted, self.claim.sign
        rivals = [other for other in range(len(self.model.classes)) if other != own]
        if link == "own":
            return [{own: sign}]
        if link == "share":
            return [{own: sign}, *({rival: -sign} for rival in rivals)]
        if self.model.response:
            # The lowest or highest band's leads over the others all rise together, so one will do.
            rivals = rivals[:1]
        return [{own: sign, rival: -sign} for rival in rivals]

    def steps(self, cells: Sequence[Cells]) -> Iterator[list[Formula]]:
        """Cases of `constraints` that stand for every rise. `cells` are the model's."""
        if self.claim.term is not None:
            yield self.constraints()
            return
        ((first, second),) = self.pairs.copies.items()
        for low, high in self._steps_of_the_attribute(cells[first]):
            yield [*self.both_meet, self.space.within(first, low), self.space.within(second, high)]

    def _steps_of_the_attribute(self, cells: Cells) -> Iterator[tuple[ValueSet, ValueSet]]:
        """Lower and higher values, each within a cell.

        Neighbours are enough, unless which values are possible depends on other attributes.
        """
        assumed = (assumption.formula for assumption in self.model.space.assumptions)
        given = conjuncts(all_of([self.claim.where, *assumed]))
        limits = [part for part in given if self.claim.position in positions(part)]
        own_limits = [part for part in limits if isinstance(part, Within)]
        allowed = self.space.attributes[self.claim.position].regular
        for limit in own_limits:
            allowed &= limit.values

        if self.claim.order:
            levels = [ValueSet.of(key) for key in self.claim.order]
        else:
            levels = [cells.values(index) for index in range(len(cells))]
        possible = [inside for level in levels if (inside := level & allowed)]
        return pairwise(possible) if len(own_limits) == len(limits) else combinations(possible, 2)

    def _comes_before(self, lower: int, higher: int) -> Formula:
        order, within = self.claim.order, self.space.within
        if not order:
            attribute = self.space.attributes[lower]
            is_lower = compare(Variable(lower, attribute), "<", Variable(higher, attribute))
            return all_of([is_lower, *(within(own, attribute.regular) for own in (lower, higher))])
        return any_of(
            all_of([within(lower, ValueSet.of(key)), within(higher, ValueSet.of(*order[after:]))])
            for after, key in enumerate(order, 1)
        )
