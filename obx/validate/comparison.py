"""Can two models disagree? And on which rows, and under which of the old explanations, do they?"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from obx.backends.choice import prover_for
from obx.backends.pairs import changing_from
from obx.backends.trees import side_by_side
from obx.base.batches import in_batches
from obx.base.deadline import Deadline, OutOfTime, Undecided
from obx.base.errors import Caveat, QueryError
from obx.context.context import Context
from obx.explain.explanations import Conjunction
from obx.explain.readable import preferring_ordinary, with_round_numbers
from obx.explain.search import ExplainOptions, explain
from obx.models.forms import Floats
from obx.models.model import NEEDS_PROOFS, Model, Opaque
from obx.reasons.finder import MeasuredRule, ReasonFinder, ReasonOptions
from obx.reasons.rules import class_rules
from obx.space.attributes import Instance
from obx.space.formulas import Formula, all_of, holds
from obx.space.population import Population

# Of the table's first rows, so many have their explanations checked.
_EXPLAINED_ROWS, _RULES = 20, 3


@dataclass(frozen=True)
class Changes:
    """Of a table: the numbers of the rows that change class, with both classes; short rules for
    where they do, and what those are about; and whether old explanations hold of the new model.
    If time ran out before the last two were done, that is `unsettled`."""

    rows: int
    changed: tuple[tuple[int, int, int], ...]
    rules: tuple[MeasuredRule, ...]
    about: Context
    explanations: tuple[tuple[int, Conjunction, bool | None], ...]
    unsettled: str | None = None


@dataclass(frozen=True)
class Disagreement:
    """`unsettled` says why there is no verdict, or why a table's `changes` are lacking."""

    can_differ: bool | None
    instance: Instance | None = None
    is_real: bool = False
    changes: Changes | None = None
    unsettled: str | None = None


def compare(
    old: Context,
    new: Context,
    where: Formula,
    table: Iterable[Instance] | None,
    deadline: Deadline,
) -> Disagreement:
    """The models have the same classes. A real row is shown, if one will do."""
    if not (old.proofs and new.proofs):
        raise QueryError(NEEDS_PROOFS)
    if table is None:
        return _disagreement(old, new, where, [], deadline)
    outcomes: list[_Outcome] = []
    try:
        outcomes += _outcomes(old, new, where, table, deadline)
    except OutOfTime as stopped:
        found = _disagreement(old, new, where, outcomes, deadline)
        return replace(found, unsettled=f"{stopped} before all rows of the table were predicted")
    found = _disagreement(old, new, where, outcomes, deadline.share(0.6))
    changes = _changes(old, new, outcomes, deadline)
    return replace(found, changes=changes, unsettled=found.unsettled or changes.unsettled)


def caveats_of(old: Context, new: Context) -> tuple[Caveat, ...]:
    of_gaps = [
        Caveat(
            "model",
            f"a missing {before.name} is {before.known_gap} to the old model and {after.known_gap} "
            "to the new, and each is given its own; on one and the same frame they may differ",
        )
        for before, after in zip(old.space.attributes, new.space.attributes, strict=True)
        if before.may_be_missing and {before.known_gap, after.known_gap} == {"None", "NaN"}
    ]
    of_new = [
        Caveat(caveat.kind, f"of the new model: {caveat.message}")
        for caveat in new.caveats()
        if caveat not in old.caveats()
    ]
    return (*old.caveats(), *of_new, *of_gaps)


class _Outcome(NamedTuple):
    """A row's number, the row, and its class under each model."""

    number: int
    row: Instance
    before: int
    after: int


def _outcomes(
    old: Context, new: Context, where: Formula, rows: Iterable[Instance], deadline: Deadline
) -> Iterator[_Outcome]:
    for batch in in_batches(enumerate(rows), len(old.space.attributes), deadline):
        inside = {number: row for number, row in batch if holds(where, row)}
        predictions = _predictions(old.model, new.model, list(inside.values()))
        yield from map(_Outcome, inside, inside.values(), *predictions)


def _disagreement(
    old: Context, new: Context, where: Formula, known: Sequence[_Outcome], deadline: Deadline
) -> Disagreement:
    if len({(c.model.digest, c.model.description, c.model.decision) for c in (old, new)}) == 1:
        return Disagreement(False)
    near = None
    with suppress(OutOfTime):
        of_data = _outcomes(old, new, where, old.population or (), deadline.share())
        for outcome in chain(known, of_data):
            if outcome.before != outcome.after:
                return Disagreement(True, outcome.row, is_real=True)
            near = near or outcome.row
    try:
        found = preferring_ordinary(
            old.space, lambda more: _differing(old, new, all_of([where, more]), near, deadline)
        )
    except Undecided as undecided:
        return Disagreement(None, unsettled=str(undecided))
    if found is None:
        return Disagreement(False)

    def differs(instance: Instance) -> bool:
        before, after = _predictions(old.model, new.model, [instance])
        return holds(where, instance) and before != after

    return Disagreement(True, with_round_numbers(old.space, found, differs, deadline))


def _predictions(old: Model, new: Model, rows: Sequence[Instance]) -> list[list[int]]:
    return [model.form.predict(rows) if rows else [] for model in (old, new)]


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
            if found := prover.find([where, formula], prover.others(own), deadline, near):
                if not regions.are_sure:
                    raise Undecided("the models may differ within a linear model's rounding")
                return found
    return None


def _changes(
    old: Context, new: Context, outcomes: Sequence[_Outcome], deadline: Deadline
) -> Changes:
    changed = tuple((o.number, o.before, o.after) for o in outcomes if o.before != o.after)
    about = Context(_changing(old.model, new.model), old.vocabulary, proofs=False)
    rules, explanations, unsettled = list[MeasuredRule](), [], None
    try:
        if changed:
            deadline.check()
            rows = Population((outcome.row for outcome in outcomes), len(old.space.attributes))
            about = replace(about, population=rows)
            rules += _rules_of_change(about, deadline.share(0.7))
    except OutOfTime as stopped:
        unsettled = f"{stopped} before the rules for where rows change were found"
    try:
        for number, row, before, _ in outcomes[:_EXPLAINED_ROWS]:
            deadline.check()
            explanations.append(_kept(old, new, number, row, before, deadline.share(0.25)))
    except OutOfTime as stopped:
        unsettled = unsettled or f"{stopped} before the old explanations were checked"
    kept = tuple(filter(None, explanations))
    return Changes(len(outcomes), changed, tuple(rules), about, kept, unsettled)


def _rules_of_change(about: Context, deadline: Deadline) -> Iterator[MeasuredRule]:
    options = ReasonOptions()
    finder = ReasonFinder(about, options, None, ready_by=deadline)
    return class_rules(finder, 1, _RULES, options.precision, None, deadline)


def _kept(
    old: Context, new: Context, number: int, row: Instance, predicted: int, deadline: Deadline
) -> tuple[int, Conjunction, bool | None] | None:
    for conjunction in explain(
        old, row, predicted, ExplainOptions(1), deadline.share(0.7)
    ).conjunctions:
        prover = new.prover()
        try:
            found = prover.find([conjunction.formula], prover.others(predicted), deadline, row)
        except Undecided:
            return number, conjunction, None
        return number, conjunction, found is None
    return None


def _changing(old: Model, new: Model) -> Model:
    """A model of whether the class changes, to find short rules for."""
    predict = partial(_changes_class, old, new)
    form = Opaque(predict, old.form.used | new.form.used)
    return replace(
        old, classes=(False, True), form=form, replay=predict, scores=partial(_scores, predict)
    )


def _changes_class(old: Model, new: Model, rows: Sequence[Instance]) -> list[int]:
    return [int(a != b) for a, b in zip(*_predictions(old, new, rows), strict=True)]


def _scores(predict: "partial[list[int]]", rows: Sequence[Instance]) -> Floats:
    return np.eye(2)[predict(rows)]
