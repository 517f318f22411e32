"""The raw scores of a linear model."""

from collections.abc import Sequence

import numpy as np

from obx.models.forms import FloatPieces, Floats, Linear
from obx.space.attributes import Instance
from obx.space.donors import Donors
from obx.space.population import Mask

# By position, what some donors' values of an attribute add to the scores on average.
MeanTerms = dict[int, Floats]


class LinearScores:
    def __init__(self, form: Linear) -> None:
        attributes = form.space.attributes
        self._base = np.array(form.base, np.float64)
        self._pieces = {p: FloatPieces(attributes[p], own) for p, own in form.pieces.items()}

    @property
    def exact_means(self) -> "LinearScores":
        return self

    def of(self, instances: Sequence[Instance]) -> Floats:
        return sum(self._added(instances).values(), np.tile(self._base, (len(instances), 1)))

    def prepare(self, donors: Donors) -> MeanTerms:
        return {
            position: np.average(self._at(position, keys)[ranks], axis=0, weights=donors.rows)
            for position, keys, ranks in zip(
                donors.positions, donors.keys, donors.ranks, strict=True
            )
            if position in self._pieces
        }

    def mean_changes(
        self, instances: Sequence[Instance], donors: Sequence[MeanTerms], wanted: Mask
    ) -> Floats:
        added = self._added(instances)
        changes = np.zeros((*wanted.shape, len(self._base)))
        for index, means in enumerate(donors):
            for position, mean in means.items():
                changes[:, index] += mean - added[position]
        return np.where(wanted[:, :, None], changes, 0.0)

    def _added(self, instances: Sequence[Instance]) -> dict[int, Floats]:
        """By position, what each instance's value adds to the scores."""
        return {p: self._at(p, [instance[p] for instance in instances]) for p in self._pieces}

    def _at(self, position: int, keys: Sequence[int]) -> Floats:
        return self._pieces[position].at(keys)[:, :-1]
