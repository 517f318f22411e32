"""A row's mean lead when it takes values from donors: over them all, or over a sample."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any, NamedTuple, Protocol

import numpy as np

from obx.backends.raw_scores import ExactMeans, RawScores
from obx.models.forms import Floats
from obx.space.attributes import Instance
from obx.space.donors import Donation, Donors, given
from obx.space.population import Mask

_MOST_DONORS = 100
# A wide table has fewer, so that one row's instances hold about so many cells.
_LEAST_DONORS, _CELLS_OF_A_ROW = 4, 4_000_000
# A smaller change than this share of a lead may be the library's rounding.
_NOTICEABLE = 1e-6


@dataclass(frozen=True)
class Contrast:
    """Reasons say why a row gets the class `predicted`, and none of the `others`. The `rivals` are
    those that it can pass to directly: for a band, its neighbours."""

    predicted: int
    others: tuple[int, ...]
    rivals: tuple[int, ...]

    def lead(self, scores: Floats) -> Floats:
        """The class's raw score less that of the strongest rival. The classes are the last axis."""
        own = scores[..., self.predicted]
        return own - scores[..., self.rivals].max(axis=-1) if self.rivals else own


class Means(Protocol):
    def prepare(self, donors: Donors) -> Any:
        """Do the work on these donors that serves every row."""

    def falls(
        self, rows: Sequence[Instance], contrast: Contrast, donors: Sequence[Any], wanted: Mask
    ) -> Floats:
        """By row and prepared donors, how far the lead falls on average. It is zero for a pair that
        is not `wanted`, and where it may be only rounding. No row's figures depend on the other
        rows."""

    def falls_together(self, rows: Sequence[Instance], contrast: Contrast, donors: Any) -> Floats:
        """The same by row, for one set of donors. It is quicker, but its last digits may depend on
        the other rows: so it is for a set of rows that is fixed."""


@dataclass(frozen=True)
class MeansOverAll:
    """With one rival, the lead is a difference of two scores, so their means give its mean. With
    more, donors that leave the class in opposite directions would cancel out."""

    raw: RawScores
    exact: ExactMeans[Any]

    def prepare(self, donors: Donors) -> Any:
        return self.exact.prepare(donors)

    def falls(
        self, rows: Sequence[Instance], contrast: Contrast, donors: Sequence[Any], wanted: Mask
    ) -> Floats:
        falls = -contrast.lead(self.exact.mean_changes(rows, donors, wanted))
        return _noticeable(falls, contrast.lead(self.raw.of(rows))[:, None])

    def falls_together(self, rows: Sequence[Instance], contrast: Contrast, donors: Any) -> Floats:
        return self.falls(rows, contrast, [donors], np.ones((len(rows), 1), bool))[:, 0]


class _Sample(NamedTuple):
    donations: list[Donation]
    shares: Floats


@dataclass(frozen=True)
class MeansOverSample:
    """The sample is fixed, and has all the donors' different values if those are few."""

    raw: RawScores
    attributes: int

    def prepare(self, donors: Donors) -> _Sample:
        affordable = _CELLS_OF_A_ROW // self.attributes**2
        kept = donors.thinned(max(_LEAST_DONORS, min(_MOST_DONORS, affordable)))
        return _Sample(list(kept), kept.rows / kept.rows.sum())

    def falls(
        self, rows: Sequence[Instance], contrast: Contrast, donors: Sequence[_Sample], wanted: Mask
    ) -> Floats:
        falls = np.zeros(wanted.shape)
        # A library may round otherwise in another batch, so each row has a batch of its own.
        for row, is_wanted, own in zip(rows, wanted, falls, strict=True):
            if samples := list(compress(donors, is_wanted)):
                own[is_wanted] = self._falls_of_row(row, contrast, samples)
        return falls

    def falls_together(
        self, rows: Sequence[Instance], contrast: Contrast, donors: _Sample
    ) -> Floats:
        changed = [given(row, donation) for row in rows for donation in donors.donations]
        leads = contrast.lead(self.raw.of([*rows, *changed]))
        before, after = leads[: len(rows)], leads[len(rows) :].reshape(len(rows), -1)
        return _noticeable((before[:, None] - after) @ donors.shares, before)

    def _falls_of_row(self, row: Instance, contrast: Contrast, samples: list[_Sample]) -> Floats:
        changed = [given(row, donation) for sample in samples for donation in sample.donations]
        leads = contrast.lead(self.raw.of([row, *changed]))
        ends = np.cumsum([len(sample.donations) for sample in samples])
        by_sample = np.split(leads[0] - leads[1:], ends[:-1])
        means = [sample.shares @ own for sample, own in zip(samples, by_sample, strict=True)]
        return _noticeable(np.array(means), leads[0])


def _noticeable(falls: Floats, leads: Floats) -> Floats:
    return np.where(np.abs(falls) > _NOTICEABLE * np.abs(leads), falls, 0.0)
