"""The result of `compare`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from obx.base.deadline import Deadline, OutOfTime, Undecided
from obx.base.errors import DataError
from obx.context.confirming import confirm
from obx.context.context import Context
from obx.present.wording import class_name, values_table
from obx.reasons.short_rule import ShortRule
from obx.results.base import Fields, MeasurableResult, Outcome, frozen_result, known_truth
from obx.results.blocks import Block, Heading, Item, Items, Paragraph, Table, caveats_blocks
from obx.results.phrases import counted, no_answer, none_found
from obx.space.attributes import Category, Instance, Values
from obx.space.formulas import Formula
from obx.tables.foreign import is_frame
from obx.tables.gaps import unknown_gap_in
from obx.tables.sources import TableSource
from obx.validate.comparison.comparable import caveats_of, require_comparable
from obx.validate.comparison.measured import try_models
from obx.validate.comparison.search import find_disagreement
from obx.validate.comparison.table import PredictedRow, predicted_rows, table_changes, valid_rows
from obx.validate.where import formula_of, where_phrase

# With a table, this share of the time that is left after predicting it goes to the search.
_SEARCH_SHARE = 0.6

_STANDING = {True: "still hold", False: "no longer hold", None: "are undecided"}


@frozen_result
class Difference(MeasurableResult):
    """`can_differ` is None if unknown. `predictions` are the old and the new one at the `instance`.

    With a table: `changed` has each `row` that changes class, counted from 0, and its `old` and
    `new` class; `rules` say where they do; and `explanations` has, for the first rows, each old
    `query` and whether it `holds` of the new model.
    """

    where: str | None
    can_differ: bool | None = None
    instance: Values | None = None
    predictions: tuple[Category, Category] | None = None
    instance_is_real: bool = False
    changed: tuple[Fields, ...] | None = None
    rules: tuple[ShortRule, ...] | None = None
    explanations: tuple[Fields, ...] | None = None
    _old: Context
    _new: Context
    _instance: Instance | None = None
    _rows: int = 0

    def __bool__(self) -> bool:
        return known_truth(self.can_differ, "can_differ", self.unsettled)

    def _outcome(self) -> Outcome:
        return "unknown" if self.can_differ is None else "answered"

    def _blocks(self) -> Iterator[Block]:
        among = where_phrase(self.where)
        if self._instance:
            yield Heading(f"The models can disagree{among}.")
            yield from self._instance_blocks(self._instance)
        elif self.can_differ is None and self.measured:
            yield Heading(no_answer(f"of instances where the models disagree, {self.unsettled}"))
        elif self.can_differ is None:
            yield Heading(no_answer(self.unsettled))
        else:
            yield Heading(f"Proved: the models agree on every possible instance{among}.")
        if self.changed is not None:
            yield Heading(f"{len(self.changed):,} of {counted(self._rows, 'row')} change class.")
        if self.rules:
            yield Paragraph("Where they do, as measured on the table:")
            yield Items(tuple(rule._item() for rule in self.rules))
        if self.explanations:
            yield Paragraph("Under the new model, the old explanations of the first rows:")
            yield from _by_standing(self.explanations)
        if self.unsettled and self.can_differ is not None:
            yield Paragraph(f"This is unfinished: {self.unsettled}.")
        yield from caveats_blocks(self.caveats)

    def _instance_blocks(self, instance: Instance) -> Iterator[Block]:
        before, after = (class_name(own, own.predict(instance)) for own in (self._old, self._new))
        kind = "real row" if self.instance_is_real else "invented instance"
        yield Paragraph(f"This {kind} gets {before} from the old one, and {after} from the new:")
        table = values_table(self._old, {kind: instance})
        # The last row would give the old prediction alone.
        yield Table(table.header, table.rows[:-1])


def _by_standing(explanations: Sequence[Fields]) -> Iterator[Block]:
    for holds, words in _STANDING.items():
        if rows := [str(own.row) for own in explanations if own.holds is holds]:
            yield Items((Item(f"{len(rows)} {words}", (f"rows {', '.join(rows)}",)),))


def compare(
    old: Context, new: Context, where: str | None, table: "TableSource | None", deadline: Deadline
) -> Difference:
    require_comparable(old, new)
    if is_frame(table) and (problem := unknown_gap_in(old.space, table)):
        raise DataError(problem)
    within = formula_of(old, where, deadline)
    measured = not (old.proofs and new.proofs)
    caveats = caveats_of(old, new)
    unknown = Difference(where=where, measured=measured, caveats=caveats, _old=old, _new=new)
    if table is None:
        return _decided(unknown, within, [], deadline)

    rows: list[PredictedRow] = []
    try:
        rows += predicted_rows(old, new, within, valid_rows(new, table), deadline)
    except OutOfTime as stopped:
        unsettled = f"{stopped} before all rows of the table were predicted"
        return replace(_decided(unknown, within, rows, deadline), unsettled=unsettled)
    decided = _decided(unknown, within, rows, deadline.share(_SEARCH_SHARE))
    changes = table_changes(old, new, rows, deadline)
    return replace(
        decided,
        changed=changes.changed,
        rules=changes.rules,
        explanations=changes.explanations,
        unsettled=decided.unsettled or changes.unsettled,
        _rows=len(rows),
    )


def _decided(
    unknown: Difference, within: Formula, rows: Sequence[PredictedRow], deadline: Deadline
) -> Difference:
    """Add whether the models can differ."""
    old, new = unknown._old, unknown._new
    if unknown.measured:
        found, tries, cut_short = try_models(old, new, within, rows, deadline)
        unknown = replace(unknown, tries=tries)
        if found is None:
            return replace(unknown, unsettled=none_found(tries, cut_short))
    else:
        try:
            found = find_disagreement(old, new, within, rows, deadline)
        except Undecided as undecided:
            return replace(unknown, unsettled=str(undecided))
        if found is None:
            return replace(unknown, can_differ=False)
    confirm(old, [found.instance])
    confirm(new, [found.instance])
    classes = old.model.classes
    return replace(
        unknown,
        can_differ=True,
        instance=old.space.values(found.instance),
        predictions=(classes[old.predict(found.instance)], classes[new.predict(found.instance)]),
        instance_is_real=found.is_real,
        _instance=found.instance,
    )
