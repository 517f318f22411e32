"""Two models over the same instances and classes."""

from dataclasses import replace
from typing import Any

from obx.base.errors import Caveat, ModelError, UnsupportedModelError
from obx.context.context import Context
from obx.context.inputs import Inputs
from obx.context.sources import Sources
from obx.models.model import LackingAttributeError
from obx.spec.loading import fitted_to
from obx.tables.sources import TableSource

_ONE_SPECIFICATION = (
    "give both models one specification that declares all that either reads, such as the .spec of "
    "an Explainer of the model that reads more"
)


def contexts_of(
    old: Context, sources: Sources, new_model: Any, table: "TableSource | None"
) -> tuple[Context, Context]:
    """The old model and the new one, which is read as the old one was from its sources. If it
    cannot be copied, and there are rows to measure it on, it is read without proofs."""
    loaded = Sources.load(new_model, sources.sample, sources.setup)
    rows = table if sources.data is None else sources.data
    measured = replace(loaded, data=rows, setup=replace(loaded.setup, proofs=False))
    if not old.proofs:
        return _over_both(old, sources, measured)
    try:
        return _over_both(old, sources, loaded)
    except UnsupportedModelError:
        if rows is None:
            raise
        return _over_both(old, sources, measured)


def _over_both(old: Context, sources: Sources, new_sources: Sources) -> tuple[Context, Context]:
    """Coded attributes range over the codes of both models."""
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
