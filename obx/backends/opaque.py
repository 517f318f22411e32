"""The backend of a model that is not copied. Such a model is measured, and nothing is proved."""

from typing import NoReturn

from obx.base.errors import QueryError
from obx.models.model import NEEDS_PROOFS


class OpaqueBackend:
    proves = False
    ensemble = None

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise QueryError(NEEDS_PROOFS)

    prover = class_regions = class_changes = score_losses = weighted_tests = as_trees = _refuse

    def misfits(self, data: object) -> tuple[str, ...]:
        return ()
