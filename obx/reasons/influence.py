"""How much each reason pushes towards a row's prediction, asked of the model itself.

A reason is removed by giving its attributes the values of a real row that lacks it. Its push is the
mean fall in the predicted class's score: on the row, and on other rows that were given all the
reasons. Those show a reason that another cause makes up for in the row itself.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import numpy as np

from obx.context.context import Context
from obx.reasons.candidates import Part
from obx.reasons.split import DataSplit
from obx.solvers.deletion import delete_needless
from obx.space.attributes import Instance
from obx.space.formulas import Formula, holds, positions

_DONORS = 8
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

    def __init__(self, evidence: DataSplit) -> None:
        self._rows = evidence.donors
        self._lacking: dict[Formula, list[Instance]] = {}
        self.backgrounds = [self._rows[index % len(self._rows)] for index in range(_DONORS)]

    def lacking(self, formula: Formula) -> list[Instance]:
        if formula not in self._lacking:
            others = np.flatnonzero(~self._rows.meets(formula))
            others = others[
                np.lexsort([self._rows.ranks[p][others] for p in sorted(positions(formula))])
            ]
            picks = (np.arange(_DONORS) + 0.5) / _DONORS * len(others)
            self._lacking[formula] = [self._rows[others[int(at)]] for at in picks if len(others)]
        return self._lacking[formula]


class Trial:
    """The instances to score for one row's reasons, and then what their scores show."""

    def __init__(
        self, context: Context, donors: Donors, row: Instance, parts: Sequence[Part]
    ) -> None:
        self._row, self._assumed = row, [a.formula for a in context.space.assumptions]
        held = set().union(*(positions(part.formula) for part in parts))
        backgrounds = [mixed(other, row, held) for other in donors.backgrounds]
        # For each reason: pairs of instances with and without it, and smaller changes to the row.
        self._pairs: list[list[tuple[Instance, Instance]]] = []
        self._small: list[list[Instance]] = []
        for formula in (part.formula for part in parts):
            lacking, own = donors.lacking(formula), positions(formula)
            bases = [
                *zip([row] * _DONORS, lacking, strict=False),
                *zip(backgrounds, lacking, strict=False),
            ]
            pairs = [(base, mixed(base, donor, own)) for base, donor in bases]
            self._pairs.append([pair for pair in pairs if all(map(self._is_possible, pair))])
            small = [
                self._least_change(formula, donor)
                for donor in lacking[:: 2 if len(own) > 1 else _DONORS]
            ]
            self._small.append(list(filter(self._is_possible, small)))

    @property
    def instances(self) -> list[Instance]:
        paired = (instance for pairs in self._pairs for pair in pairs for instance in pair)
        return [self._row, *paired, *(instance for small in self._small for instance in small)]

    def pushes(self, score: Callable[[Instance], float]) -> list[Push]:
        row, found = self._row, []
        for pairs, small in zip(self._pairs, self._small, strict=True):
            falls = [score(base) - score(other) for base, other in pairs]
            telling = [other for (_, other), fall in zip(pairs, falls, strict=True) if fall > 0]
            lower = [i for i in (*small, *telling) if score(i) < score(row) - _NOTICEABLE]
            witness = min(
                lower,
                key=lambda i: (sum(a != b for a, b in zip(i, row, strict=True)), score(i)),
                default=None,
            )
            found.append(Push(sum(falls) / max(len(falls), 1), witness))
        return found

    def _is_possible(self, instance: Instance) -> bool:
        return all(holds(formula, instance) for formula in self._assumed)

    def _least_change(self, formula: Formula, donor: Instance) -> Instance:
        def removes(taken: list[int], _: int) -> bool:
            return not holds(formula, mixed(self._row, donor, taken))

        return mixed(self._row, donor, delete_needless(sorted(positions(formula))[::-1], removes))
