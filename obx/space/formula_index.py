"""Which of many formulas an instance meets, where a set gives it thousands of flags.

Nearly all of those are as in the space's plain instance. So each formula's parts are counted there
once, and for an instance only the parts that read a differing key are tested.
"""

from collections import defaultdict
from collections.abc import Iterable
from itertools import compress, count
from operator import ne

from obx.space.attributes import Instance
from obx.space.formulas import (
    AllOf,
    Formula,
    Junction,
    holds,
    positions_read,
)
from obx.space.space import Space


class FormulaIndex:
    def __init__(self, space: Space, formulas: Iterable[Formula]) -> None:
        self._formulas = list(formulas)
        # Without flags, an instance differs nearly everywhere.
        self._plain = space.plain_instance if space.sets else None
        # For each formula, how many more of its parts hold than must.
        self._surplus: list[int] = []
        # For each different part: the formulas that have it, and its truth in the plain instance.
        self._parts: list[tuple[Formula, list[int], bool]] = []
        self._parts_reading: dict[int, list[int]] = defaultdict(list)
        if self._plain is not None:
            self._count_parts(self._plain)

    def _count_parts(self, plain: Instance) -> None:
        owners = defaultdict(list)
        for index, formula in enumerate(self._formulas):
            junction = formula if isinstance(formula, Junction) else AllOf((formula,))
            self._surplus.append(-junction.count)
            for part in junction.parts:
                owners[part].append(index)
        for part, indices in owners.items():
            is_true = holds(part, plain)
            for index in indices:
                self._surplus[index] += is_true
            for position in positions_read(part):
                self._parts_reading[position].append(len(self._parts))
            self._parts.append((part, indices, is_true))

    def met_by(self, instance: Instance) -> list[int]:
        """The indices of the formulas, in order."""
        known: dict[int, bool] = {}
        if self._plain is None:
            return [i for i, own in enumerate(self._formulas) if holds(own, instance, known)]
        differing = compress(count(), map(ne, instance, self._plain))
        touched = {part for at in differing for part in self._parts_reading.get(at, ())}
        surplus = list(self._surplus)
        for part, owners, was_true in map(self._parts.__getitem__, touched):
            if change := holds(part, instance, known) - was_true:
                for index in owners:
                    surplus[index] += change
        return [index for index, spare in enumerate(surplus) if spare >= 0]
