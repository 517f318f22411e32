"""The result of `sensitivity`."""

from collections.abc import Iterator, Sequence

from obx.backends.pairs import Pair
from obx.base.deadline import Deadline, Undecided
from obx.base.errors import QueryError
from obx.context.confirming import confirm
from obx.context.context import Context
from obx.present.wording import titles_at, values_table
from obx.results.base import Fields, MeasurableResult, Outcome, frozen_result, known_truth
from obx.results.blocks import Block, Heading, caveats_blocks
from obx.results.phrases import counted, listed, no_answer, none_found
from obx.results.serialising import only_with
from obx.space.attributes import Category, Instance, Values
from obx.space.population import Population
from obx.tables.sources import TableSource
from obx.validate.sensitivity.freedom import Freedom
from obx.validate.sensitivity.rows import changing_rows
from obx.validate.sensitivity.search import changing_pair
from obx.validate.sensitivity.table import SensitiveRows, sensitive_rows

# With a table, this share of the time goes to its rows.
_SHARE_OF_THE_TABLE = 0.7
# Without proofs, a change is sought among so many rows of the data.
_MEASURED_ROWS = 2000


@frozen_result
class Sensitivity(MeasurableResult):
    """Whether some attributes alone can change a decision. `can_change` is None if unknown.

    If they can, the `pair` differs in nothing else, and gets these `predictions`.

    With a table, `changed` has each `row` that can change class, counted from 0, with its `old`
    class and a `new` one. The other valid rows are proved not to, except those that are
    `undecided`. Each of the `groups` counts them among the rows with one value of the column `by`.
    """

    attributes: tuple[str, ...]
    can_change: bool | None
    pair: tuple[Values, Values] | None
    predictions: tuple[Category, Category] | None
    changed: tuple[Fields, ...] | None = only_with("changed")
    undecided: tuple[int, ...] | None = only_with("changed")
    groups: tuple[Fields, ...] | None = only_with("changed")
    _context: Context
    _pair: Pair | None
    _is_for_any_row: bool
    _subject: str
    _rows: SensitiveRows | None

    def __bool__(self) -> bool:
        return known_truth(self.can_change, "can_change", self.unsettled)

    def _outcome(self) -> Outcome:
        return "unknown" if self.can_change is None else "answered"

    def _blocks(self) -> Iterator[Block]:
        names = self._subject
        if self._pair:
            decision = "a decision" if self._is_for_any_row else "this decision"
            first = "one instance" if self._is_for_any_row else "the row"
            yield Heading(f"Yes: {names} alone can change {decision}.")
            yield values_table(self._context, {first: self._pair[0], "the other": self._pair[1]})
        elif self.can_change is None:
            yield Heading(no_answer(self.unsettled))
        else:
            decision = "any decision" if self._is_for_any_row else "this decision"
            yield Heading(f"Proved: {names} alone cannot change {decision}.")
        if self._rows:
            yield from self._rows.blocks(self._context)
        yield from caveats_blocks(self.caveats)


def sensitivity(
    context: Context,
    names: Sequence[str],
    row: Instance | None,
    deadline: Deadline,
    table: "TableSource | None" = None,
    by: Sequence[str] = (),
) -> Sensitivity:
    """The `names` are of attributes or terms. A `table` is counted `by` some groups."""
    freedom, rows = Freedom.of(context, names), None
    if table is not None:
        rows = sensitive_rows(context, freedom, table, by, deadline.share(_SHARE_OF_THE_TABLE))

    pair, unsettled, tries = None, None, None
    if context.proofs:
        try:
            pair = changing_pair(context, freedom, row, deadline)
        except Undecided as undecided:
            pair = rows.example if rows else None
            unsettled = None if pair else str(undecided)
    elif rows and rows.example:
        pair, tries = rows.example, rows.tries
    else:
        pair, unsettled, tries = _measured(context, freedom, row, deadline)

    space, classes = context.space, context.model.classes
    terms = list(filter(context.is_term, names))
    values, predictions = None, None
    if pair:
        confirm(context, pair)
        first, second = context.model.form.predict(pair)
        values = space.values(pair[0]), space.values(pair[1])
        predictions = classes[first], classes[second]
    return Sensitivity(
        attributes=tuple(space.names_at(freedom.named)),
        can_change=None if unsettled else pair is not None,
        pair=values,
        predictions=predictions,
        changed=rows.changed if rows else None,
        undecided=rows.undecided if rows else None,
        groups=rows.groups if rows else None,
        measured=not context.proofs,
        tries=tries,
        caveats=context.caveats(row) if terms else context.caveats_without_terms(row),
        unsettled=unsettled or _about_the_rows(context, rows),
        _context=context,
        _pair=pair,
        _is_for_any_row=row is None,
        _subject=_subject(context, [name for name in names if name not in terms], terms),
        _rows=rows,
    )


def _measured(
    context: Context, freedom: Freedom, row: Instance | None, deadline: Deadline
) -> tuple[Pair | None, str | None, int]:
    """A pair, or else why there is no answer; and the number of tries."""
    rows = Population([row], len(row)) if row else context.sampled(_MEASURED_ROWS).population
    if rows is None:
        raise QueryError("without proofs, this needs a row or data=")
    found = changing_rows(context, freedom, rows, deadline, one=True)
    pair = next(iter(found.pairs.values()), None)
    return pair, None if pair else none_found(found.tries, found.cut_short), found.tries


def _about_the_rows(context: Context, rows: SensitiveRows | None) -> str | None:
    if rows is None or not rows.undecided:
        return None
    return f"for {counted(len(rows.undecided), 'row')} of the table, {rows.doubt(context)}"


def _subject(context: Context, attributes: Sequence[str], terms: Sequence[str]) -> str:
    """What was allowed to change. For a term, that is every attribute behind it."""
    subjects = titles_at(context.space, context.read_attributes(attributes))
    for name in terms:
        label = context.spec.ontology.label(context.read_term(name))
        behind = listed(titles_at(context.space, context.read_attributes(name)))
        subjects.append(
            behind if behind == f"“{label}”" else f"what lies behind “{label}” ({behind})"
        )
    return listed(subjects)
