"""A model's raw scores, and how they change on average when a row takes values from donors.

There is a raw score for each class, and the highest gives the class. Only their differences mean
anything. With two classes, that difference is a booster's margin, a linear model's decision
function or a forest's probability, less the threshold. With bands, the difference between
neighbours is how far the model's one number lies beyond the cut between them.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from obx.space.attributes import Instance

if TYPE_CHECKING:
    from obx.models.forms import Floats
    from obx.space.donors import Donors
    from obx.space.population import Mask

Prepared = TypeVar("Prepared")


class ExactMeans(Protocol[Prepared]):
    def prepare(self, donors: "Donors") -> Prepared:
        """Do the work on these donors that serves every row. There must be at least one."""

    def mean_changes(
        self, instances: Sequence[Instance], donors: Sequence[Prepared], wanted: "Mask"
    ) -> "Floats":
        """By instance, donors and class. A pair of the first two that is not `wanted` gets zero."""


class RawScores(Protocol):
    @property
    def exact_means(self) -> ExactMeans[Any] | None:
        """A way to average over any number of donors without trying each, if the form has one."""

    def of(self, instances: Sequence[Instance]) -> "Floats":
        """By instance and class."""
