"""The search for an instance that two models class differently."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

from obx.backends.choice import prover_for
from obx.backends.pairs import changing_from
from obx.backends.trees import side_by_side
from obx.base.deadline import Deadline, OutOfTime, Undecided
from obx.context.context import Context
from obx.explain.readable import preferring_ordinary, with_round_numbers
from obx.models.model import Model
from obx.space.attributes import Instance
from obx.space.formulas import Formula, all_of, holds
from obx.validate.comparison.table import PredictedRow, predicted_rows


class Disagreement(NamedTuple):
    instance: Instance
    is_real: bool


def find_disagreement(
    old: Context, new: Context, where: Formula, known: Sequence[PredictedRow], deadline: Deadline
) -> Disagreement | None:
    """A real row is preferred: a `known` one, or one of the data. None is a proof that the models
    agree."""
    if _identity(old.model) == _identity(new.model):
        return None
    near = None
    with suppress(OutOfTime):
        of_data = predicted_rows(old, new, where, old.population or (), deadline.share())
        for row in chain(known, of_data):
            # At a tie, a linear model may give a row another class in a batch than alone.
            if row.before != row.after and old.predict(row.instance) != new.predict(row.instance):
                return Disagreement(row.instance, is_real=True)
            near = near or row.instance
    found = preferring_ordinary(
        old.space, lambda more: _differing(old, new, all_of([where, more]), near, deadline)
    )
    if found is None:
        return None

    def differs(instance: Instance) -> bool:
        return holds(where, instance) and old.predict(instance) != new.predict(instance)

    return Disagreement(with_round_numbers(old.space, found, differs, deadline), is_real=False)


def _identity(model: Model) -> tuple[str, str, str]:
    """Equal copies may still part at a tie, unless the library and the decision are the same."""
    return model.digest, model.description, model.decision


def _differing(
    old: Context, new: Context, where: Formula, near: Instance | None, deadline: Deadline
) -> Instance | None:
    """Two ensembles are searched as one. Otherwise one model is written as formulas for the
    other's prover."""
    old_trees, new_trees = old.backend.ensemble, new.backend.ensemble
    if old_trees and new_trees:
        both = side_by_side(old_trees, new_trees, old.space, copies={})
        model, differing = changing_from(old.model, both, range(len(old.model.classes)))
        return prover_for(model, old.space).find([where], differing, deadline, near)
    searched, written = (new, old) if new_trees else (old, new)
    prover = searched.prover()
    for regions in written.backend.class_regions():
        for own, formula in enumerate(regions.formulas):
            if found := prover.find([where, formula], prover.other_classes(own), deadline, near):
                if not regions.are_sure:
                    raise Undecided("the models may differ within a linear model's rounding")
                return found
    return None
