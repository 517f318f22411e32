"""Can two models disagree? And on which rows, and under which of the old explanations, do they?"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from obx.base.deadline import Deadline, Undecided
from obx.base.errors import QueryError
from obx.explain.context import Context
from obx.explain.finding import Options, explain
from obx.explain.pairs import class_formulas, side_by_side
from obx.explain.results import Conjunction
from obx.models.forms import POSSIBLY, SURELY, Ensemble, Floats, Linear
from obx.models.model import NEEDS_PROOFS, Model, Opaque
from obx.models.rules import Rule
from obx.prove.choice import prover_for
from obx.reasons.finding import Measured, ReasonFinder, ReasonOptions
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
    where they do, and what those are about; and whether old explanations hold of the new model."""

    rows: int
    changed: tuple[tuple[int, int, int], ...]
    rules: tuple[Measured, ...]
    about: Context
    explanations: tuple[tuple[int, Conjunction, bool | None], ...]


@dataclass(frozen=True)
class Disagreement:
    can_differ: bool | None
    instance: Instance | None = None
    is_real: bool = False
    changes: Changes | None = None
    unsettled: str | None = None


def disagreement(
    old: Context, new: Context, where: Formula, rows: Sequence[Instance], deadline: Deadline
) -> Disagreement:
    """The models have the same classes. One of the `rows` is shown, if one will do."""
    if not (old.proofs and new.proofs):
        raise QueryError(NEEDS_PROOFS)
    if len({(c.model.digest, c.model.description, c.model.decision) for c in (old, new)}) == 1:
        return Disagreement(False)
    inside = [row for row in rows if holds(where, row)]
    for row, before, after in zip(inside, *_predictions(old.model, new.model, inside), strict=True):
        if before != after:
            return Disagreement(True, row, is_real=True)
    try:
        found = _differing(old, new, where, next(iter(inside), None), deadline)
    except Undecided as undecided:
        return Disagreement(None, unsettled=str(undecided))
    return Disagreement(found is not None, found)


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


def changes_in(
    old: Context, new: Context, rows: dict[int, Instance], deadline: Deadline
) -> Changes:
    instances = list(rows.values())
    outcomes = list(zip(rows, *_predictions(old.model, new.model, instances), strict=True))
    changed = tuple(outcome for outcome in outcomes if outcome[1] != outcome[2])
    about = Context(
        _changing(old.model, new.model),
        old.vocabulary,
        Population(instances, len(old.space.attributes)),
        False,
    )
    options, rules = ReasonOptions(), []
    if changed:
        rules = list(
            class_rules(ReasonFinder(about, options, None), 1, _RULES, options.precision, None)
        )
    first = outcomes[:_EXPLAINED_ROWS]
    kept = (_kept(old, new, n, rows[n], own, deadline.share(0.25)) for n, own, _ in first)
    return Changes(len(rows), changed, tuple(rules), about, tuple(filter(None, kept)))


def _kept(
    old: Context, new: Context, number: int, row: Instance, predicted: int, deadline: Deadline
) -> tuple[int, Conjunction, bool | None] | None:
    for conjunction in explain(old, row, predicted, Options(1), deadline.share(0.7)).conjunctions:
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
