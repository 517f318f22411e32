"""The effect of terms and attributes on rows."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, TypeVar

import numpy as np

from obx.base.caching import BoundedCache
from obx.base.deadline import Deadline
from obx.context.context import Context
from obx.models.forms import Floats
from obx.reasons.reference import Reference, reference_of
from obx.space.attributes import Instance
from obx.space.donors import Donation, Donors
from obx.space.formulas import Formula, positions
from obx.space.population import Mask
from obx.space.valuesets import MISSING

# Of a longer reference, so many rows are donors.
MAX_DONORS = 50_000

_TYPICAL_ROWS = 500
_TRIED_DONORS, _TRIED_ROWS = 12, 50
_REMEMBERED_DONORS = 10_000
# A smaller change than this share of a score may be the library's rounding.
_NOTICEABLE = 1e-6

T = TypeVar("T")


class Effects:
    """What is prepared for one row serves all others, so a context has one of these."""

    def __init__(self, context: Context, reference: Reference) -> None:
        self.reference = reference
        numbers = reference.spread(MAX_DONORS)
        is_whole = len(numbers) == len(reference.rows)
        self.donors = reference.rows if is_whole else reference.rows.take(numbers)
        self._predictions = reference.predictions[slice(None) if is_whole else numbers]
        self._context = context
        typical = reference.rows.take(reference.spread(_TYPICAL_ROWS))
        self._raw = context.backend.raw_scores(list(typical))
        self._prepared = BoundedCache(_REMEMBERED_DONORS)

    def __reduce__(self) -> tuple[Any, ...]:
        """What is compiled cannot be pickled. As None, this is no entry of the context's cache."""
        return type(None), ()

    def lacking(self, formula: Formula, deadline: Deadline) -> Any:
        """The prepared values of the donors that lack a term; None if all have it."""
        return self._remembered(
            ("lacking", formula),
            lambda: self._prepare(~self.donors.meets(formula), positions(formula), deadline),
        )

    def having(self, formula: Formula, deadline: Deadline) -> Any:
        """The same for the donors that have it."""
        return self._remembered(
            ("having", formula),
            lambda: self._prepare(self.donors.meets(formula), positions(formula), deadline),
        )

    def of_attribute(self, position: int, deadline: Deadline) -> Any:
        """The prepared values of one attribute in all the donors."""
        return self._remembered(
            position, lambda: self._prepare(np.ones(len(self.donors), bool), [position], deadline)
        )

    def measure(
        self, rows: Sequence[Instance], predicted: int, donors: Sequence[Any], wanted: Mask
    ) -> Floats:
        """By row and donors, how far the row's lead falls with the donors' mean scores. It is zero
        for a pair that is not `wanted`, and where it may be only rounding."""
        own = self._raw.of(rows)[:, None]
        changed = own + self._raw.mean_changes(rows, donors, wanted)
        before, after = self._lead(own, predicted), self._lead(changed, predicted)
        rounding = _NOTICEABLE * np.maximum(np.abs(before), np.abs(after))
        return np.where(np.abs(before - after) > rounding, before - after, 0.0)

    def leads(self, instances: Sequence[Instance], predicted: int) -> list[float]:
        """How far each instance lies inside the class, in raw score."""
        return self._lead(self._raw.of(instances), predicted).tolist()

    def donations(self, formula: Formula, predicted: int) -> list[Donation]:
        """Some real values without a term. Known values are preferred, and other classes' rows."""

        def spread() -> list[Donation]:
            chosen, own = ~self.donors.meets(formula), positions(formula)
            is_known = np.all([self._is_known(position) for position in own], axis=0)
            for preferred in is_known, self._predictions != predicted:
                if (chosen & preferred).any():
                    chosen = chosen & preferred
            thinned = Donors.among(self.donors, chosen, own).thinned(_TRIED_DONORS)
            return [thinned[index] for index in range(len(thinned))]

        return self._remembered((formula, predicted), spread)

    def other_classes_rows(self, predicted: int) -> list[Instance]:
        """Some real rows that get another class."""

        def first() -> list[Instance]:
            order = self.reference.order
            others = order[self.reference.predictions[order] != predicted]
            return list(self.reference.rows.take(others[:_TRIED_ROWS]))

        return self._remembered(("others", predicted), first)

    def _lead(self, scores: Floats, predicted: int) -> Floats:
        """Over the strongest other class. A band is left only by way of its neighbours."""
        rivals = [other for other in range(scores.shape[-1]) if other != predicted]
        if self._context.model.response:
            rivals = [other for other in rivals if abs(other - predicted) == 1]
        return scores[..., predicted] - scores[..., rivals].max(axis=-1, initial=-np.inf)

    def _is_known(self, position: int) -> Mask:
        keys = self.donors.keys[position]
        return self.donors.ranks[position] < len(keys) - (keys[-1] == MISSING)

    def _prepare(self, chosen: Mask, own: Iterable[int], deadline: Deadline) -> Any:
        deadline.check()
        return self._raw.prepare(Donors.among(self.donors, chosen, own)) if chosen.any() else None

    def _remembered(self, key: Hashable, compute: Callable[[], T]) -> T:
        """The value is kept in a tuple, since it may be None."""
        (value,) = self._prepared.value(key, lambda: (compute(),))
        return value


def effects_of(context: Context, deadline: Deadline) -> Effects:
    reference = reference_of(context, deadline)
    return context.cache.value("effects", lambda: Effects(context, reference))
