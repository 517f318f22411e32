"""The backend of a mean of calibrated models."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NoReturn

from obx.backends.backend import WeightedTest
from obx.backends.imitation import imitating_forest
from obx.backends.linear import LinearBackend
from obx.backends.monotone import OrderedPairs
from obx.backends.pairs import Pairs
from obx.backends.raw_scores.asked import AskedScores
from obx.backends.trees import EnsembleBackend, trees_backend
from obx.base.deadline import Deadline, Undecided
from obx.models.calibrated_mean import CalibratedMean
from obx.models.forms import Ensemble, Linear
from obx.models.model import Model
from obx.prove.calibrated_mean import CalibratedMeanProver
from obx.prove.ensembles.prover import EnsembleProver
from obx.prove.linear import LinearProver
from obx.space.attributes import Instance
from obx.space.cells import Cells
from obx.space.population import Population
from obx.space.space import Space

_NO_SUM = "a mean of calibrated models is bounded for one instance at a time"


@dataclass(frozen=True)
class CalibratedMeanBackend:
    model: Model
    form: CalibratedMean

    proves = True
    ensemble = None

    @property
    def predicts_exactly(self) -> bool:
        return all(member.predicts_exactly for member in self._members())

    def prover(self, space: Space) -> CalibratedMeanProver:
        joint = self.form.joint
        of_joint = (
            LinearProver(self.model, space, joint)
            if isinstance(joint, Linear)
            else EnsembleProver(self.model, space, joint)
        )
        of_first = self._members()[0].prover(space)
        return CalibratedMeanProver(self.model, space, self.form, of_joint, of_first)

    def class_regions(self) -> NoReturn:
        raise Undecided(_NO_SUM)

    def class_changes(self, pairs: Pairs, classes: Collection[int]) -> NoReturn:
        raise Undecided(_NO_SUM)

    def score_losses(self, pairs: OrderedPairs, deadline: Deadline) -> Iterator[Instance]:
        """The mean goes against the claim only where a member does."""
        for member in self._members():
            yield from member.score_losses(pairs, deadline)

    def weighted_tests(self) -> Iterator[WeightedTest]:
        for member in self._members():
            yield from member.weighted_tests()

    def as_trees(self, cells: Mapping[int, Cells], rows: Population) -> Ensemble:
        return imitating_forest(self.model, cells, rows[0])

    def raw_scores(self, typical: Sequence[Instance]) -> AskedScores:
        return AskedScores(self.model, typical)

    def misfits(self, data: Population | None) -> Iterable[str]:
        return self._members()[0].misfits(data)

    def _members(self) -> list[EnsembleBackend | LinearBackend]:
        forms = (member.form for member in self.form.members)
        return [_backend_of(replace(self.model, form=form), form) for form in forms]


def _backend_of(model: Model, form: Ensemble | Linear) -> EnsembleBackend | LinearBackend:
    return LinearBackend(model, form) if isinstance(form, Linear) else trees_backend(model, form)
