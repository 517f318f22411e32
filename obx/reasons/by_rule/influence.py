"""How much each reason pushes towards a row's prediction, asked of the model itself.

A reason is removed by giving its attributes the values of a real row that lacks it. Its push is the
mean fall in the predicted class's score: on the row, and on other rows that were given all the
reasons. Those show a reason that another cause makes up for in the row itself.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import ne
from typing import NamedTuple

from obx.base.caching import BoundedCache
from obx.reasons.by_rule.split import DataSplit
from obx.reasons.parts import Part
from obx.space.attributes import Instance
from obx.space.donors import Donation, Donors, given, least_change
from obx.space.formulas import Formula, positions
from obx.space.space import Space

_ROW = 0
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


class _Removal(NamedTuple):
    """Pairs of instances with and without a reason, and smaller changes that take it from the
    row."""

    pairs: list[tuple[int, int]]
    small_changes: list[int]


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
    """The `instances` to score for one row's reasons, and then what their scores show.

    The row is the first of them, and the others are known by their index.
    """

    def __init__(
        self, space: Space, donors: FewDonors, row: Instance, parts: Sequence[Part]
    ) -> None:
        self._space = space
        self.instances = [row]
        of_reasons = {p: row[p] for part in parts for p in positions(part.formula)}
        # Other rows, each given the row's values for all the reasons.
        backgrounds = [self._add(given(other, of_reasons)) for other in donors.backgrounds]
        self._removals = [
            self._removal(part.formula, donors.lacking(part.formula), backgrounds) for part in parts
        ]

    def pushes(self, scores: Sequence[float]) -> list[Push]:
        """There is a score for each of the instances."""
        row, noticeably_lower = self.instances[_ROW], scores[_ROW] - _NOTICEABLE

        def plainest_first(index: int) -> tuple[int, float]:
            return sum(map(ne, self.instances[index], row)), scores[index]

        pushes = []
        for pairs, small_changes in self._removals:
            falls = [scores[base] - scores[other] for base, other in pairs]
            fallen = [other for (_, other), fall in zip(pairs, falls, strict=True) if fall > 0]
            lower = [own for own in (*small_changes, *fallen) if scores[own] < noticeably_lower]
            witness = self.instances[min(lower, key=plainest_first)] if lower else None
            pushes.append(Push(sum(falls) / max(len(falls), 1), witness))
        return pushes

    def _removal(
        self, formula: Formula, lacking: Sequence[Donation], backgrounds: Sequence[int | None]
    ) -> _Removal:
        pairs = []
        for bases in [_ROW] * _DONORS, backgrounds:
            for base, donor in zip(bases, lacking, strict=False):
                if base is not None and (other := self._add(given(self.instances[base], donor))):
                    pairs.append((base, other))
        some_donors = lacking[::2] if len(positions(formula)) > 1 else lacking[:1]
        small = (least_change(self.instances[_ROW], formula, donor) for donor in some_donors)
        return _Removal(pairs, [index for index in map(self._add, small) if index])

    def _add(self, instance: Instance) -> int | None:
        """Its index; None if it breaks an assumption."""
        if self._space.assumptions and not self._space.admits(instance):
            return None
        self.instances.append(instance)
        return len(self.instances) - 1
