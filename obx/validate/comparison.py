"""Can two models disagree? And on which rows, and under which of the old explanations, do they?"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from obx.base.batches import in_batches
from obx.base.deadline import Deadline, OutOfTime, Undecided
from obx.base.errors import Caveat, QueryError
from obx.context.context import Context
from obx.explain.explanations import Conjunction
from obx.explain.pairs import class_formulas, side_by_side
from obx.explain.readable import preferring_ordinary, with_round_numbers
from obx.explain.search import ExplainOptions, explain
from obx.models.forms import POSSIBLY, SURELY, Ensemble, Floats, Linear
from obx.models.model import NEEDS_PROOFS, Model, Opaque
from obx.models.rules import Rule
from obx.prove.choice import prover_for
from obx.reasons.finder import MeasuredRule, ReasonFinder, ReasonOptions
from obx.reasons.rules import class_rules
from obx.space.attributes import Instance
from obx.space.curves import Curve, Line
from obx.space.formulas import Formula, Total, all_of, holds, negation
from obx.space.population import Population
from obx.space.valuesets import ValueSet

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
    """One model becomes a formula for the other's prover; two ensembles become one."""
    one, other = sorted((old, new), key=lambda c: not _is_many_trees(c.model.copy))
    form, second, count = one.model.copy, other.model.copy, len(old.model.classes)
    if isinstance(form, Ensemble) and isinstance(second, Ensemble) and _is_many_trees(second):
        joined = side_by_side(form, second, old.space, {})
        model = replace(old.model, classes=tuple(range(count**2)), form=joined)
        differing = {a * count + b for a in range(count) for b in range(count) if a != b}
        return prover_for(model, old.space).find([where], differing, deadline, near)
    prover = one.prover()
    for certainty in (SURELY, POSSIBLY) if isinstance(second, Linear) else (SURELY,):
        for own, formula in enumerate(_formulas(second, count, certainty)):
            if found := prover.find([where, formula], prover.others(own), deadline, near):
                if certainty == POSSIBLY:
                    raise Undecided("the models may differ within a linear model's rounding")
                return found
    return None


def _is_many_trees(form: object) -> bool:
    return isinstance(form, Ensemble) and len(form.roots) > 1


def _formulas(form: Rule | Ensemble | Linear, count: int, certainty: int) -> list[Formula]:
    """For each class, the instances that get it."""
    if isinstance(form, Rule):
        return [negation(form.formula), form.formula]
    if isinstance(form, Ensemble):
        return class_formulas(form, count)
    pairs = ([(own, rival) for rival in range(count) if rival != own] for own in range(count))
    return [all_of(_leads(form, *pair, certainty) for pair in own) for own in pairs]


def _leads(form: Linear, own: int, rival: int, certainty: int) -> Formula:
    def lines(position: int) -> Iterator[Line]:
        negative = ValueSet.between(form.space.attributes[position].domain.first - 1, -1)
        for piece in form.pieces[position]:
            slope, error, offset = piece.lead(own, rival, certainty)
            yield piece.values & negative, slope - error, offset
            yield piece.values - negative, slope + error, offset

    attributes = form.space.attributes
    curves = (
        Curve(p, attributes[p], tuple(line for line in lines(p) if line[0])) for p in form.pieces
    )
    # A second `base_error` makes the sure lead a strict one.
    return Total(tuple(curves), form.base[rival] - form.base[own] - 2 * certainty * form.base_error)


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
