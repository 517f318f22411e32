"""The backend of a rule classifier."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NoReturn

from obx.backends.backend import ClassRegions, WeightedTest
from obx.backends.monotone import OrderedPairs
from obx.backends.pairs import ModelOfPairs, Pairs
from obx.base.deadline import Deadline, Undecided
from obx.models.model import Model
from obx.models.rules import Rule
from obx.prove.circuits import RuleProver
from obx.space.attributes import Instance
from obx.space.cells import Cells
from obx.space.formulas import Formula, Within, atoms, negation
from obx.space.space import Space

if TYPE_CHECKING:
    from obx.backends.raw_scores.asked import AskedScores
    from obx.models.forms import Ensemble
    from obx.space.population import Population


@dataclass(frozen=True)
class RuleBackend:
    model: Model
    form: Rule

    proves = True
    predicts_exactly = True
    ensemble = None

    def prover(self, space: Space) -> RuleProver:
        return RuleProver(self.model, space, self.form)

    def class_regions(self) -> Iterator[ClassRegions]:
        yield ClassRegions(self._class_formulas())

    def class_changes(self, pairs: Pairs, classes: Collection[int]) -> ModelOfPairs:
        formulas = self._class_formulas()
        return pairs.leaving(self.model, [formulas[own] for own in classes])

    def score_losses(self, pairs: OrderedPairs, deadline: Deadline) -> NoReturn:
        raise Undecided("a rule has no score")

    def weighted_tests(self) -> Iterator[WeightedTest]:
        for atom in atoms(self.form.formula):
            if isinstance(atom, Within):
                yield WeightedTest(atom.position, atom.values, weight=1)

    def as_trees(self, cells: Mapping[int, Cells], rows: "Population") -> "Ensemble":
        from obx.backends.imitation import imitating_forest

        return imitating_forest(self.model, cells, rows[0])

    def raw_scores(self, typical: Sequence[Instance]) -> "AskedScores":
        from obx.backends.raw_scores.asked import AskedScores

        return AskedScores(self.model, typical)

    def misfits(self, data: "Population | None") -> tuple[str, ...]:
        """A rule is written, and not trained."""
        return ()

    def _class_formulas(self) -> list[Formula]:
        return [negation(self.form.formula), self.form.formula]
