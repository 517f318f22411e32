"""The backend that suits a model."""

from dataclasses import replace
from typing import TYPE_CHECKING

from obx.backends.backend import Backend
from obx.backends.opaque import OpaqueBackend
from obx.backends.rule import RuleBackend
from obx.base.errors import Caveat
from obx.models.model import Model, Opaque
from obx.models.rules import Rule
from obx.prove.prover import Prover
from obx.space.space import Space

if TYPE_CHECKING:
    from obx.space.population import Population


def backend_for(model: Model) -> Backend:
    form = model.form
    if isinstance(form, Opaque):
        return OpaqueBackend(model)
    if isinstance(form, Rule):
        return RuleBackend(model, form)

    # These are imported only now, so that a rule does not wait for NumPy.
    from obx.models.calibrated_mean import CalibratedMean
    from obx.models.forms import Linear

    if isinstance(form, CalibratedMean):
        from obx.backends.calibrated_mean import CalibratedMeanBackend

        return CalibratedMeanBackend(model, form)
    if isinstance(form, Linear):
        from obx.backends.linear import LinearBackend

        return LinearBackend(model, form)
    from obx.backends.trees import trees_backend

    return trees_backend(model, form)


def prover_for(model: Model, space: Space) -> Prover:
    return backend_for(model).prover(space)


def with_misfits(model: Model, data: "Population | None") -> Model:
    """The model, with a caveat for each sign that it was trained on other values than these."""
    signs = [Caveat("model", sign) for sign in backend_for(model).misfits(data)]
    return replace(model, caveats=tuple(dict.fromkeys([*model.caveats, *signs])))
