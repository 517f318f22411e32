"""The effect of terms and attributes on rows."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from obx.base.caching import BoundedCache
from obx.base.deadline import Deadline
from obx.context.context import Context
from obx.models.forms import Floats
from obx.reasons.reference import Reference, reference_of
from obx.space.attributes import Instance
from obx.space.donors import Donors
from obx.space.formulas import NEVER, Formula
from obx.space.population import Mask

# Of a longer reference, so many rows are donors.
MAX_DONORS = 50_000

_TYPICAL_ROWS = 500
_MOST_REMEMBERED = 20_000
# A smaller change than this share of a score may be the library's rounding.
_NOTICEABLE = 1e-6

T = TypeVar("T")


class Swap(NamedTuple):
    """The attributes at these `positions` take the values of the donors that lack a formula. With
    `NEVER`, that is all of them."""

    positions: frozenset[int]
    lacking: Formula = NEVER


class Effects:
    """What is prepared for one row serves all others, so a context has one of these. `predictions`
    are those of the `donors`."""

    def __init__(self, context: Context, reference: Reference) -> None:
        self.context, self.reference = context, reference
        self.donors, self.predictions = reference.rows, reference.predictions
        if len(self.donors) > MAX_DONORS:
            numbers = reference.spread(MAX_DONORS)
            self.donors, self.predictions = self.donors.take(numbers), self.predictions[numbers]
        typical = reference.rows.take(reference.spread(_TYPICAL_ROWS))
        self._raw = context.backend.raw_scores(list(typical))
        self._remembered = BoundedCache(_MOST_REMEMBERED)

    def __reduce__(self) -> tuple[Any, ...]:
        """Compiled objects cannot be pickled. This becomes None, which is no entry to a cache."""
        return type(None), ()

    def remembered(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Something that depends on no row. It is kept in a tuple, since it may be None."""
        (value,) = self._remembered.value(key, lambda: (compute(),))
        return value

    def prepared(self, swap: Swap, deadline: Deadline) -> Any:
        """The swap's donors as the backend wants them; None if there are none."""

        def prepare() -> Any:
            deadline.check()
            chosen = ~self.donors.meets(swap.lacking)
            if not chosen.any():
                return None
            return self._raw.prepare(Donors.among(self.donors, chosen, swap.positions))

        return self.remembered(swap, prepare)

    def measure(
        self,
        rows: Sequence[Instance],
        predicted: int,
        swaps: Sequence[Swap],
        wanted: Mask,
        deadline: Deadline,
    ) -> Floats:
        """By row and swap, how far the class's lead falls from the row's scores to their mean under
        the swap. It is zero for a pair that is not `wanted`, and where it may be only rounding."""
        needed = np.flatnonzero(wanted.any(axis=0)).tolist()
        donors = {index: self.prepared(swaps[index], deadline) for index in needed}
        columns = [index for index in needed if donors[index] is not None]
        effects = np.zeros(wanted.shape)
        if columns:
            own = self._raw.of(rows)[:, None]
            changes = self._raw.mean_changes(rows, [donors[i] for i in columns], wanted[:, columns])
            before, after = self._lead(own, predicted), self._lead(own + changes, predicted)
            rounding = _NOTICEABLE * np.maximum(np.abs(before), np.abs(after))
            effects[:, columns] = np.where(np.abs(before - after) > rounding, before - after, 0.0)
        return effects

    def leads(self, instances: Sequence[Instance], predicted: int) -> list[float]:
        """How far each instance lies inside the class, in raw score."""
        return self._lead(self._raw.of(instances), predicted).tolist() if instances else []

    def _lead(self, scores: Floats, predicted: int) -> Floats:
        """Over the strongest other class. A band is left only by way of its neighbours."""
        rivals = [other for other in range(scores.shape[-1]) if other != predicted]
        if self.context.model.response:
            rivals = [other for other in rivals if abs(other - predicted) == 1]
        return scores[..., predicted] - scores[..., rivals or [predicted]].max(axis=-1)


def effects_of(context: Context, deadline: Deadline) -> Effects:
    reference = reference_of(context, deadline)
    return context.cache.value("effects", lambda: Effects(context, reference))
