"""Two models over the same instances and classes."""

from dataclasses import replace
from typing import Any

from obx.base.errors import Caveat, ModelError, QueryError
from obx.context.context import Context
from obx.context.inputs import Inputs
from obx.context.sources import Sources
from obx.models.model import NEEDS_PROOFS, LackingAttributeError
from obx.spec.loading import fitted_to

_ONE_SPECIFICATION = (
    "give both models one specification that declares all that either reads, such as the .spec of "
    "an Explainer of the model that reads more"
)


def contexts_of(old: Context, sources: Sources, new_model: Any) -> tuple[Context, Context]:
    """The old model and the new one, which is read as the old one was from its sources. Coded
    attributes then range over the codes of both."""
    new_sources = Sources.load(new_model, sources.sample, replace(sources.setup, proofs=True))
    if old.spec.columns is not None:
        spec = fitted_to(old.spec, old.spec.columns.joined(new_sources.columns_for(old.spec)))
        if spec.space.attributes != old.space.attributes:
            old = Inputs.read(sources, spec.space).context(spec)
    try:
        return old, Inputs.read(new_sources, old.spec.space).context(old.spec)
    except LackingAttributeError as error:
        problems = (f"the new model: {problem}" for problem in error.problems)
        raise ModelError(*problems, _ONE_SPECIFICATION) from None


def require_comparable(old: Context, new: Context) -> None:
    if old.model.classes != new.model.classes:
        before, after = (", ".join(map(str, own.model.classes)) for own in (old, new))
        raise ModelError(f"the two models need the same classes, but have {before} and {after}")
    if old.space.attributes != new.space.attributes:
        unshared = set(old.space.attributes) ^ set(new.space.attributes)
        if any(attribute.flag or attribute.coded for attribute in unshared):
            raise ModelError("the models know other codes; pass the new model, not its Explainer")
        names = ", ".join(sorted({attribute.name for attribute in unshared})) or "their order"
        raise ModelError(
            f"the two models need the same attributes, but differ in {names}; {_ONE_SPECIFICATION}"
        )
    if {a.formula for a in old.space.assumptions} != {a.formula for a in new.space.assumptions}:
        raise ModelError("the two specifications have different `assume` lines; give them the same")
    if not (old.proofs and new.proofs):
        raise QueryError(NEEDS_PROOFS)


def caveats_of(old: Context, new: Context) -> tuple[Caveat, ...]:
    of_old = old.caveats()
    of_new = [
        Caveat(caveat.kind, f"of the new model: {caveat.message}")
        for caveat in new.caveats()
        if caveat not in of_old
    ]
    of_gaps = [
        Caveat(
            "model",
            f"a missing {before.name} is {before.known_gap} to the old model and {after.known_gap} "
            "to the new, and each is given its own; on one and the same frame they may differ",
        )
        for before, after in zip(old.space.attributes, new.space.attributes, strict=True)
        if before.may_be_missing and {before.known_gap, after.known_gap} == {"None", "NaN"}
    ]
    return (*of_old, *of_new, *of_gaps)
