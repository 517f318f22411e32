"""The prover that suits a model. Each is imported when it is needed, as NumPy is slow to load."""

from obx.models.model import Model
from obx.models.rules import Rule
from obx.prove.circuits import RuleProver, TreeProver
from obx.prove.prover import Prover
from obx.space.space import Space


def prover_for(model: Model, space: Space) -> Prover:
    if isinstance(model.form, Rule):
        return RuleProver(model, space, model.form)
    from obx.models.forms import Linear

    if isinstance(model.form, Linear):
        from obx.prove.linear import LinearProver

        return LinearProver(model, space, model.form)
    if len(model.form.roots) == 1:
        return TreeProver(model, space, model.form)
    from obx.prove.ensembles.prover import EnsembleProver

    return EnsembleProver(model, space, model.form)
