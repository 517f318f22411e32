"""The prover that suits a model. Each is imported when it is needed, as NumPy is slow to load."""

from obx.models.model import Model
from obx.models.rules import Rule
from obx.prove.circuits import RuleProver, TreeProver
from obx.prove.prover import Prover
from obx.space.space import Space


def prover_for(model: Model, space: Space) -> Prover:
    form = model.copy
    if isinstance(form, Rule):
        return RuleProver(model, space, form)
    from obx.models.forms import Linear

    if isinstance(form, Linear):
        from obx.prove.linear import LinearProver

        return LinearProver(model, space, form)
    if len(form.roots) == 1:
        return TreeProver(model, space, form)
    from obx.prove.ensembles.prover import EnsembleProver

    return EnsembleProver(model, space, form)
