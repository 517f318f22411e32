"""The raw scores of trees."""

from collections.abc import Sequence

from obx.models.forms import Ensemble, Floats
from obx.native.donors import CountedDonors, ValuedTrees
from obx.space.attributes import Instance
from obx.space.donors import Donors
from obx.space.population import Mask


class TreeScores:
    def __init__(self, form: Ensemble) -> None:
        self._form = form
        scores = form.scores if form.graded is None else form.graded
        base = form.base if form.graded_base is None else form.graded_base
        self._base = base / form.unit
        self._valued = ValuedTrees(form.compiled, form.roots, scores / form.unit)

    @property
    def exact_means(self) -> "TreeScores":
        return self

    def of(self, instances: Sequence[Instance]) -> Floats:
        return self._base + self._valued.sums(self._form.points(instances))

    def prepare(self, donors: Donors) -> CountedDonors:
        cells = [
            keys.cells(self._form.cells[position].starts)[ranks]
            for position, keys, ranks in zip(
                donors.positions, donors.keys, donors.ranks, strict=True
            )
        ]
        return CountedDonors(self._valued, donors.positions, cells, donors.rows)

    def mean_changes(
        self, instances: Sequence[Instance], donors: Sequence[CountedDonors], wanted: Mask
    ) -> Floats:
        return self._valued.mean_changes(self._form.points(instances), donors, wanted)
