"""What every backend offers."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Protocol

from obx.backends.monotone import OrderedPairs
from obx.backends.pairs import ModelOfPairs, Pairs
from obx.backends.raw_scores import RawScores
from obx.base.deadline import Deadline
from obx.prove.prover import Prover
from obx.space.attributes import Instance
from obx.space.cells import Cells
from obx.space.formulas import Formula
from obx.space.space import Space
from obx.space.valuesets import ValueSet

if TYPE_CHECKING:
    from obx.models.forms import Ensemble
    from obx.space.population import Population


@dataclass(frozen=True)
class ClassRegions:
    """A formula for each class. If they `are_sure`, each instance that meets one gets its class.
    Otherwise they also hold the instances whose class depends on rounding."""

    formulas: Sequence[Formula]
    are_sure: bool = True


class WeightedTest(NamedTuple):
    """The model asks whether an attribute has one of these values. A heavier test matters more."""

    position: int
    values: ValueSet
    weight: int


class Backend(Protocol):
    @property
    def proves(self) -> bool:
        """If it is false, the model can only be measured, and the methods for proofs raise."""

    @property
    def predicts_exactly(self) -> bool:
        """Whether the copy's class of an instance is always the model's, even at a tie. A linear
        model's may depend on the batch."""

    @property
    def ensemble(self) -> "Ensemble | None":
        """The model's trees, if it has several. Such a model has no `class_regions`."""

    def prover(self, space: Space) -> Prover:
        """A new prover for the instances of this space."""

    def class_regions(self) -> Iterable[ClassRegions]:
        """The model as formulas, the sure ones first. Every instance meets the last formula that
        is given for its class."""

    def class_changes(self, pairs: Pairs, classes: Collection[int]) -> ModelOfPairs:
        """A model that singles out the pairs whose first instance gets one of these classes, and
        whose second does not get the same."""

    def score_losses(self, pairs: OrderedPairs, deadline: Deadline) -> Iterable[Instance]:
        """Pairs at which a raw score goes against the claim. If there is none, that is a proof."""

    def weighted_tests(self) -> Iterable[WeightedTest]:
        """Where the model cuts its attributes."""

    def as_trees(self, cells: Mapping[int, Cells], rows: "Population") -> "Ensemble":
        """Trees that tell only these cells of each attribute apart, and that score much as the
        model does. They may guide a search, and prove nothing."""

    def raw_scores(self, typical: Sequence[Instance]) -> RawScores:
        """What measures effects. `typical` are some real rows."""

    def misfits(self, data: "Population | None") -> Iterable[str]:
        """Signs that the model was trained on other values than it is given."""
