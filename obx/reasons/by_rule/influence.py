"""How much each reason pushes towards a row's prediction, asked of the model itself.

A reason is removed by giving its attributes the values of a real row that lacks it. Its push is the
mean fall in the predicted class's score: on the row, and on other rows that were given all the
reasons. Those show a reason that another cause makes up for in the row itself.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import ne

from obx.base.caching import BoundedCache
from obx.reasons.by_rule.split import DataSplit
from obx.reasons.parts import Part
from obx.space.attributes import Instance
from obx.space.donors import Donation, Donors, given, least_change
from obx.space.formulas import Formula, positions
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


class FewDonors:
    """For each reason, the values of a few real rows that lack it, spread over all such values.
    The `backgrounds` are a few whole rows."""

    def __init__(self, split: DataSplit) -> None:
        self._rows = split.donors
        self._lacking = BoundedCache(_REMEMBERED_REASONS)
        self.backgrounds = [self._rows[index % len(self._rows)] for index in range(_DONORS)]

    def lacking(self, formula: Formula) -> list[Donation]:
        return self._lacking.value(formula, lambda: self._spread_among_lacking(formula))

    def _spread_among_lacking(self, formula: Formula) -> list[Donation]:
        lacking = ~self._rows.meets(formula)
        return Donors.among(self._rows, lacking, positions(formula)).spread(_DONORS)


class Trial:
    """The instances to score for one row's reasons, and then what their scores show."""

    def __init__(
        self, space: Space, donors: FewDonors, row: Instance, parts: Sequence[Part]
    ) -> None:
        self._row = row
        of_reasons = {p: row[p] for part in parts for p in positions(part.formula)}
        # Other rows, each given the row's values for all the reasons.
        backgrounds = [given(other, of_reasons) for other in donors.backgrounds]
        # For each reason: pairs of instances with and without it, and smaller changes to the row.
        self._pairs: list[list[tuple[Instance, Instance]]] = []
        self._small_changes: list[list[Instance]] = []
        for part in parts:
            lacking, own = donors.lacking(part.formula), positions(part.formula)
            pairs = [
                (base, given(base, donor))
                for bases in ([row] * _DONORS, backgrounds)
                for base, donor in zip(bases, lacking, strict=False)
            ]
            if space.assumptions:
                pairs = [pair for pair in pairs if all(map(space.admits, pair))]
            self._pairs.append(pairs)
            some_donors = lacking[::2] if len(own) > 1 else lacking[:1]
            small = [least_change(row, part.formula, donor) for donor in some_donors]
            self._small_changes.append(list(filter(space.admits, small)))

    @property
    def instances(self) -> list[Instance]:
        paired = (instance for pairs in self._pairs for pair in pairs for instance in pair)
        small = (instance for changes in self._small_changes for instance in changes)
        return [self._row, *paired, *small]

    def pushes(self, score: Callable[[Instance], float]) -> list[Push]:
        row = self._row

        def plainest_first(witness: Instance) -> tuple[int, float]:
            return sum(map(ne, witness, row)), score(witness)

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
