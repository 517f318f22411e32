"""How much each reason pushes towards a row's prediction, asked of the model itself.

A reason is removed by giving its attributes the values of a real row that lacks it. Its push is the
mean fall in the predicted class's score: on the row, and on other rows that were given all the
reasons. Those show a reason that another cause makes up for in the row itself.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import numpy as np

from obx.base.caching import BoundedCache
from obx.reasons.candidates import Part
from obx.reasons.split import DataSplit
from obx.solvers.deletion import delete_needless
from obx.space.attributes import Instance
from obx.space.formulas import Formula, holds, positions
from obx.space.space import Space

_DONORS = 8
_REMEMBERED_REASONS = 5000
# A smaller fall may be the library's rounding.
_NOTICEABLE = 1e-6


@dataclass(frozen=True)
class Push:
    """`witness` lacks the reason and has a lower score than the row, if such an instance was
    seen."""

    size: float
    witness: Instance | None


def mixed(base: Instance, donor: Instance, taken: Collection[int]) -> Instance:
    keys = list(base)
    for position in taken:
        keys[position] = donor[position]
    return tuple(keys)


class Donors:
    """For each reason, a few real rows that lack it, spread over its attributes' values."""

    def __init__(self, split: DataSplit) -> None:
        self._rows = split.donors
        self._lacking = BoundedCache(_REMEMBERED_REASONS)
        self.backgrounds = [self._rows[index % len(self._rows)] for index in range(_DONORS)]

    def lacking(self, formula: Formula) -> list[Instance]:
        return self._lacking.value(formula, lambda: self._spread_among_lacking(formula))

    def _spread_among_lacking(self, formula: Formula) -> list[Instance]:
        others = np.flatnonzero(~self._rows.meets(formula))
        if not len(others):
            return []
        ranks = [self._rows.ranks[position][others] for position in sorted(positions(formula))]
        by_value = others[np.lexsort(ranks)]
        picks = (np.arange(_DONORS) + 0.5) / _DONORS * len(others)
        return [self._rows[by_value[int(pick)]] for pick in picks]


class Trial:
    """The instances to score for one row's reasons, and then what their scores show."""

    def __init__(self, space: Space, donors: Donors, row: Instance, parts: Sequence[Part]) -> None:
        self._row = row
        self._assumed = [assumption.formula for assumption in space.assumptions]
        of_reasons = set().union(*(positions(part.formula) for part in parts))
        # Other rows, each given the row's values for all the reasons.
        backgrounds = [mixed(other, row, of_reasons) for other in donors.backgrounds]
        # For each reason: pairs of instances with and without it, and smaller changes to the row.
        self._pairs: list[list[tuple[Instance, Instance]]] = []
        self._small_changes: list[list[Instance]] = []
        for part in parts:
            lacking, own = donors.lacking(part.formula), positions(part.formula)
            pairs = [
                (base, mixed(base, donor, own))
                for bases in ([row] * _DONORS, backgrounds)
                for base, donor in zip(bases, lacking, strict=False)
            ]
            self._pairs.append([pair for pair in pairs if all(map(self._is_possible, pair))])
            some_donors = lacking[::2] if len(own) > 1 else lacking[:1]
            small = [self._least_change(part.formula, donor) for donor in some_donors]
            self._small_changes.append(list(filter(self._is_possible, small)))

    @property
    def instances(self) -> list[Instance]:
        paired = (instance for pairs in self._pairs for pair in pairs for instance in pair)
        small = (instance for changes in self._small_changes for instance in changes)
        return [self._row, *paired, *small]

    def pushes(self, score: Callable[[Instance], float]) -> list[Push]:
        row = self._row

        def plainest_first(witness: Instance) -> tuple[int, float]:
            changes = sum(key != own for key, own in zip(witness, row, strict=True))
            return changes, score(witness)

        pushes = []
        for pairs, small in zip(self._pairs, self._small_changes, strict=True):
            falls = [score(base) - score(other) for base, other in pairs]
            fallen = [other for (_, other), fall in zip(pairs, falls, strict=True) if fall > 0]
            lower = [
                other for other in (*small, *fallen) if score(other) < score(row) - _NOTICEABLE
            ]
            mean_fall = sum(falls) / max(len(falls), 1)
            pushes.append(Push(mean_fall, min(lower, key=plainest_first, default=None)))
        return pushes

    def _is_possible(self, instance: Instance) -> bool:
        return all(holds(formula, instance) for formula in self._assumed)

    def _least_change(self, formula: Formula, donor: Instance) -> Instance:
        """The row, with as few of the donor's values as make it lack the formula."""

        def removes(taken: list[int], _: int) -> bool:
            return not holds(formula, mixed(self._row, donor, taken))

        return mixed(self._row, donor, delete_needless(sorted(positions(formula))[::-1], removes))
