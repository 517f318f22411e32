"""A table with an explanation for each row, as a summary and a report need it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from obx.base.errors import DataError
from obx.batch.progress import ProgressSink, tracked
from obx.batch.workers import ExplainedRow, Run, explain_rows
from obx.context.context import Context
from obx.context.table_rows import read_table_rows
from obx.explain.explanations import RowExplanations
from obx.explain.options import ExplainOptions
from obx.reasons.found import RowReasons
from obx.reasons.options import ReasonMethod, ReasonOptions
from obx.tables.sources import TableSource, read_instances


@dataclass(frozen=True)
class ExplainedTable:
    """Every row with its outcome. The `context`'s data are the valid rows.

    A row's reasons are counted on the data of the `reference`, as they would be for that row alone.
    If they were sought, `reasons` has an entry for each row, which is None for an invalid one. A
    full proof was sought for the first so many rows, which are `tried`.
    """

    context: Context
    reference: Context
    rows: Sequence[ExplainedRow]
    options: ReasonOptions
    timeout: float | None
    tried: int
    reasons: Sequence[RowReasons | None] = ()

    @property
    def valid(self) -> list[RowExplanations]:
        return [row.outcome for row in self.rows if isinstance(row.outcome, RowExplanations)]


def explained_table(
    run: Run[ExplainOptions],
    table: TableSource,
    method: ReasonMethod,
    id_column: str | None = None,
    progress: ProgressSink = False,
    prove: int | None = None,
    conditions: bool = True,
) -> ExplainedTable:
    """If `prove` is given, a proof is sought for the first so many rows only. Without
    `conditions`, reasons and short rules are made of terms alone."""
    options = ReasonOptions(
        conditions=conditions, terms=run.options.terms, excluded=run.options.excluded, method=method
    )
    read = read_table_rows(run.context.space, table)
    context = run.context.with_data(read.valid)
    rows = []
    if context.proofs:
        proving = explain_rows(replace(run, context=context), table, id_column, stop=prove)
        rows = list(tracked(proving, min(read.total, prove or read.total), progress))
    tried = len(rows)
    if tried < read.total:
        rows += islice(_unproved(context, table, id_column), tried, None)
    reference = run.context if run.context.population else context
    return ExplainedTable(context, reference, rows, options, run.timeout, tried)


def with_reasons(
    explained: ExplainedTable,
    table: TableSource,
    n_jobs: int | None,
    progress: ProgressSink,
    in_full: bool,
) -> ExplainedTable:
    if not explained.context.population:
        return explained
    options = replace(explained.options, in_full=in_full)
    rows = explain_rows(Run(explained.reference, options, explained.timeout, n_jobs), table)
    outcomes = (row.outcome for row in tracked(rows, len(explained.rows), progress))
    reasons = [None if isinstance(own, DataError) else own for own in outcomes]
    return replace(explained, reasons=reasons)


def _unproved(
    context: Context, table: TableSource, id_column: str | None
) -> Iterator[ExplainedRow]:
    predictions = iter(context.predictions.tolist())
    for number, (name, row) in enumerate(read_instances(context.space, table, id_column)):
        if isinstance(row, DataError):
            yield ExplainedRow(number, name, row)
        else:
            unsettled = "none was sought for this row"
            outcome = RowExplanations(row, next(predictions), "unknown", unsettled=unsettled)
            yield ExplainedRow(number, name, outcome)
