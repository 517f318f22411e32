"""Two models on a table: which rows change class, where, and which old explanations still hold."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from obx.base.batches import in_batches
from obx.base.deadline import Deadline, OutOfTime, Undecided
from obx.base.errors import DataError
from obx.context.context import Context
from obx.explain.options import ExplainOptions
from obx.explain.result import explanation_of
from obx.explain.search import explain
from obx.models.forms import Floats
from obx.models.model import Model, Opaque
from obx.reasons.by_rule.finder import RuleFinder
from obx.reasons.by_rule.rules import class_rules
from obx.reasons.options import ReasonOptions
from obx.reasons.short_rule import ShortRule, short_rule_of
from obx.results.base import Fields
from obx.space.attributes import Instance
from obx.space.formulas import Formula, holds
from obx.space.population import Population
from obx.tables.sources import TableSource, read_instances

_EXPLAINED_ROWS = 20
_MOST_RULES = 3


class PredictedRow(NamedTuple):
    """A row's number in its table, the row, and its class under the old and the new model."""

    number: int
    instance: Instance
    before: int
    after: int


@dataclass(frozen=True)
class TableChanges:
    """The fields of `Difference` with these names. `unsettled` says what time did not allow."""

    changed: tuple[Fields, ...]
    rules: tuple[ShortRule, ...]
    explanations: tuple[Fields, ...]
    unsettled: str | None


def valid_rows(context: Context, table: TableSource) -> Iterator[Instance]:
    """Every row of the table; an invalid one raises."""
    for number, (_, row) in enumerate(read_instances(context.space, table)):
        if isinstance(row, DataError):
            raise DataError(*(f"row {number}: {problem}" for problem in row.problems))
        yield row


def predicted_rows(
    old: Context, new: Context, where: Formula, rows: Iterable[Instance], deadline: Deadline
) -> Iterator[PredictedRow]:
    """Those of the rows that meet `where`."""
    for batch in in_batches(enumerate(rows), len(old.space.attributes), deadline):
        if inside := {number: row for number, row in batch if holds(where, row)}:
            instances = list(inside.values())
            before, after = old.model.form.predict(instances), new.model.form.predict(instances)
            yield from map(PredictedRow, inside, instances, before, after)


def table_changes(
    old: Context, new: Context, rows: Sequence[PredictedRow], deadline: Deadline
) -> TableChanges:
    classes = old.model.classes
    changed = tuple(
        Fields(row=row.number, old=classes[row.before], new=classes[row.after])
        for row in rows
        if row.before != row.after
    )
    rules: list[ShortRule] = []
    explanations: list[Fields] = []
    unsettled = None
    try:
        if changed:
            deadline.check()
            rules += _rules_of_change(old, new, rows, deadline.share(0.7))
    except OutOfTime as stopped:
        unsettled = f"{stopped} before the rules for where rows change were found"
    try:
        for row in rows[:_EXPLAINED_ROWS] if old.proofs else ():
            deadline.check()
            explanations += _old_explanation(old, new, row, rows, deadline.share(0.25))
    except OutOfTime as stopped:
        unsettled = unsettled or f"{stopped} before the old explanations were checked"
    return TableChanges(changed, tuple(rules), tuple(explanations), unsettled)


def _rules_of_change(
    old: Context, new: Context, rows: Sequence[PredictedRow], deadline: Deadline
) -> Iterator[ShortRule]:
    data = Population((row.instance for row in rows), len(old.space.attributes))
    context = Context(_model_of_change(old.model, new.model), old.vocabulary, data)
    options = ReasonOptions()
    finder = RuleFinder(context, options, ready_by=deadline)
    for rule in class_rules(finder, 1, _MOST_RULES, options.precision, None, deadline):
        yield short_rule_of(context, rule)


def _old_explanation(
    old: Context, new: Context, row: PredictedRow, rows: Sequence[PredictedRow], deadline: Deadline
) -> Iterator[Fields]:
    """The row's explanation under the old model, if one is found, and whether it holds of the
    new one."""
    found = explain(old, row.instance, row.before, ExplainOptions(limit=1), deadline.share(0.7))
    for conjunction in found.conjunctions[:1]:
        query = explanation_of(old, conjunction, row.before).query
        still_holds = _holds_of(new, conjunction.formula, row, rows, deadline)
        yield Fields(row=row.number, query=query, holds=still_holds)


def _holds_of(
    new: Context,
    explanation: Formula,
    row: PredictedRow,
    rows: Sequence[PredictedRow],
    deadline: Deadline,
) -> bool | None:
    """Without proofs, only one of the `rows` can show that it does not."""
    if not new.proofs:
        changed = (own for own in rows if own.before == row.before != own.after)
        return False if any(holds(explanation, own.instance) for own in changed) else None
    prover = new.prover()
    try:
        rivals = prover.other_classes(row.before)
        return prover.find([explanation], rivals, deadline, row.instance) is None
    except Undecided:
        return None


def _model_of_change(old: Model, new: Model) -> Model:
    """A model whose class 1 means that the class changes, to find short rules for."""
    predict = partial(_changes_class, old, new)
    return replace(
        old,
        classes=(False, True),
        form=Opaque(predict, old.form.used | new.form.used),
        replay=predict,
        scores=partial(_change_scores, old, new),
    )


def _changes_class(old: Model, new: Model, rows: Sequence[Instance]) -> list[int]:
    if not rows:
        return []
    predictions = zip(old.form.predict(rows), new.form.predict(rows), strict=True)
    return [int(before != after) for before, after in predictions]


def _change_scores(old: Model, new: Model, rows: Sequence[Instance]) -> Floats:
    return np.eye(2)[_changes_class(old, new, rows)]
