"""The effect of terms and attributes on rows."""

from collections.abc import Callable, Hashable, Sequence
from threading import Lock
from typing import Any, NamedTuple, TypeVar

import numpy as np

from obx.backends.raw_scores import RawScores
from obx.base.caching import BoundedCache
from obx.base.deadline import Deadline
from obx.base.errors import Caveat
from obx.context.context import Context
from obx.models.forms import Floats
from obx.reasons.by_effect.means import Contrast, Means, MeansOverAll, MeansOverSample
from obx.reasons.reference import Reference, reference_of
from obx.results.phrases import counted
from obx.space.attributes import Instance
from obx.space.donors import Donors
from obx.space.formulas import NEVER, Formula
from obx.space.population import Mask

# Of a longer reference, so many rows are donors.
MAX_DONORS = 50_000

_FEW_ROWS, _TYPICAL_ROWS = 30, 500
_MOST_REMEMBERED = 20_000

_keeping_raw_scores = Lock()

T = TypeVar("T")


class Swap(NamedTuple):
    """The attributes at these `positions` take the values of the donors that lack a `term`, which
    is given by its formula. With no term, that is all the donors."""

    positions: frozenset[int]
    term: Formula = NEVER


class _Prepared:
    """The donors, and what is remembered of them. It depends on no row and no mapping."""

    def __init__(self, reference: Reference) -> None:
        self.donors, self.predictions = reference.rows, reference.predictions
        if len(self.donors) > MAX_DONORS:
            numbers = reference.spread(MAX_DONORS)
            self.donors, self.predictions = self.donors.take(numbers), self.predictions[numbers]
        self.remembered = BoundedCache(_MOST_REMEMBERED)
        self.raw: RawScores | None = None

    def __getstate__(self) -> dict[str, Any]:
        """What is remembered holds compiled objects, so a copy prepares its own."""
        return {**vars(self), "remembered": BoundedCache(_MOST_REMEMBERED), "raw": None}


class Effects:
    """What is prepared for one row serves all others, under any specification of the same data.
    `predictions` are those of the `donors`."""

    def __init__(self, context: Context, reference: Reference) -> None:
        self.context, self.reference = context, reference
        self._shared = context.data_cache.value("donors", lambda: _Prepared(reference))
        self.donors, self.predictions = self._shared.donors, self._shared.predictions

    def remembered(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Something that depends on the key alone. It is kept in a tuple, since it may be None."""
        (value,) = self._shared.remembered.value(key, lambda: (compute(),))
        return value

    def prepared(self, swap: Swap, contrast: Contrast, deadline: Deadline) -> Any:
        """The swap's donors, ready to average over; None if there are none."""
        means = self._means(contrast)

        def prepare() -> Any:
            deadline.check()
            chosen = ~self.donors.meets(swap.term)
            if not chosen.any():
                return None
            return means.prepare(Donors.among(self.donors, chosen, self._lent(swap)))

        return self.remembered((swap, type(means)), prepare)

    def _lent(self, swap: Swap) -> frozenset[int]:
        """A flag that the model ignores would only make more donors differ."""
        used, attributes = self.context.model.form.used, self.context.space.attributes
        lent = frozenset(at for at in swap.positions if at in used or not attributes[at].flag)
        return lent or swap.positions

    def measure(
        self,
        rows: Sequence[Instance],
        contrast: Contrast,
        swaps: Sequence[Swap],
        wanted: Mask,
        deadline: Deadline,
    ) -> Floats:
        """By row and swap, how far the lead falls on average. It is zero where not `wanted`."""
        needed = np.flatnonzero(wanted.any(axis=0)).tolist()
        prepared = {index: self.prepared(swaps[index], contrast, deadline) for index in needed}
        columns = [index for index in needed if prepared[index] is not None]
        effects = np.zeros(wanted.shape)
        if columns:
            donors, means = [prepared[index] for index in columns], self._means(contrast)
            effects[:, columns] = means.falls(rows, contrast, donors, wanted[:, columns])
        return effects

    def measure_sample(
        self, rows: Sequence[Instance], contrast: Contrast, swap: Swap, deadline: Deadline
    ) -> Floats:
        """The same for one swap and a fixed sample of the reference, in one call to the model."""
        donors = self.prepared(swap, contrast, deadline)
        if donors is None or not rows:
            return np.zeros(len(rows))
        return self._means(contrast).falls_together(rows, contrast, donors)

    def leads(self, instances: Sequence[Instance], contrast: Contrast) -> list[float]:
        """How far each instance lies inside the class, in raw score."""
        return contrast.lead(self._raw_scores().of(instances)).tolist() if instances else []

    def _means(self, contrast: Contrast) -> Means:
        raw = self._raw_scores()
        if raw.exact_means and len(contrast.rivals) == 1:
            return MeansOverAll(raw, raw.exact_means)
        return MeansOverSample(raw, len(self.context.space.attributes))

    def _raw_scores(self) -> RawScores:
        """Donors are prepared for one such object, so of two threads' the first is kept."""
        shared = self._shared
        if shared.raw is None:
            typical = self.reference.rows.take(self.reference.spread(_TYPICAL_ROWS))
            made = self.context.backend.raw_scores(list(typical))
            with _keeping_raw_scores:
                shared.raw = shared.raw or made
        return shared.raw


def caveats_of_reference(context: Context) -> list[Caveat]:
    """A command that is given no reference counts on its table, which may have a single row."""
    rows = len(context.population or ())
    if rows >= _FEW_ROWS:
        return []
    message = (
        f"effects were measured against only {counted(rows, 'row')}, so reasons may be missing; "
        "give the training rows as data= (--reference)"
    )
    return [Caveat("reference", message)]


def effects_of(context: Context, deadline: Deadline) -> Effects:
    return Effects(context, reference_of(context, deadline))
