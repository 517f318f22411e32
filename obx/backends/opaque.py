"""The backend of a model that is not copied. Such a model is measured, and nothing is proved."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NoReturn

from obx.base.errors import QueryError
from obx.models.model import NEEDS_PROOFS, Model
from obx.space.attributes import Instance

if TYPE_CHECKING:
    from obx.backends.raw_scores.asked import AskedScores


@dataclass(frozen=True)
class OpaqueBackend:
    model: Model

    proves = predicts_exactly = False
    ensemble = None

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise QueryError(NEEDS_PROOFS)

    prover = class_regions = class_changes = score_losses = weighted_tests = as_trees = _refuse

    def raw_scores(self, typical: Sequence[Instance]) -> "AskedScores":
        from obx.backends.raw_scores.asked import AskedScores

        return AskedScores(self.model, typical)

    def misfits(self, data: object) -> tuple[str, ...]:
        return ()
