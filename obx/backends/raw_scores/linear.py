"""The raw scores of a linear model."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from obx.models.float_scores import FloatScores
from obx.models.forms import Floats, Linear
from obx.space.attributes import Instance
from obx.space.donors import Donors
from obx.space.population import Mask


class MeanParts(NamedTuple):
    """By position, what some donors' values of an attribute add to the scores on average."""

    positions: list[int]
    means: Floats


class LinearScores:
    def __init__(self, form: Linear) -> None:
        self._used, self._classes = form.used, len(form.base)
        self._ideal = FloatScores(form.space, form.pieces, form.base, form.base_error)

    @property
    def exact_means(self) -> "LinearScores":
        return self

    def of(self, instances: Sequence[Instance]) -> Floats:
        return self._ideal.totals(instances)[:, :-1]

    def prepare(self, donors: Donors) -> MeanParts:
        means = {
            position: np.average(self._ideal.at(position, keys)[ranks], axis=0, weights=donors.rows)
            for position, keys, ranks in zip(
                donors.positions, donors.keys, donors.ranks, strict=True
            )
            if position in self._used
        }
        return MeanParts(list(means), np.reshape(list(means.values()), (-1, self._classes + 1)))

    def mean_changes(
        self, instances: Sequence[Instance], donors: Sequence[MeanParts], wanted: Mask
    ) -> Floats:
        lent = sorted({position for own in donors for position in own.positions})
        parts = self._ideal.parts(instances, lent)
        changes = np.zeros((*wanted.shape, self._classes))
        for index, (positions, means) in enumerate(donors):
            replaced = parts[np.searchsorted(lent, positions)]
            changes[:, index] = (means[:, None] - replaced).sum(axis=0)[:, :-1]
        return np.where(wanted[:, :, None], changes, 0.0)
