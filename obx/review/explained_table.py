"""A table with an explanation for each row, as a summary and a report need it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from obx.base.errors import DataError
from obx.batch.progress import tracked
from obx.batch.workers import ExplainedRow, Run, explain_rows
from obx.context.context import Context
from obx.context.table_rows import read_table_rows
from obx.explain.explanations import RowExplanations
from obx.explain.options import ExplainOptions
from obx.reasons.options import ReasonOptions
from obx.tables.sources import TableSource, read_instances


@dataclass(frozen=True)
class ExplainedTable:
    """Every row with its outcome. The context's data are the valid rows."""

    context: Context
    rows: Sequence[ExplainedRow]
    options: ReasonOptions
    timeout: float | None

    @property
    def valid(self) -> list[RowExplanations]:
        return [row.outcome for row in self.rows if isinstance(row.outcome, RowExplanations)]


def explained_table(
    run: Run[ExplainOptions],
    table: TableSource,
    id_column: str | None = None,
    progress: bool = False,
    prove: int | None = None,
) -> ExplainedTable:
    """If `prove` is given, a proof is sought for the first so many rows only."""
    read = read_table_rows(run.context.space, table)
    context = run.context.with_data(read.valid)
    total = len(read.valid) + read.invalid
    proving = explain_rows(replace(run, context=context), table, id_column, stop=prove)
    rows = list(tracked(proving, min(total, prove or total), progress))
    if len(rows) < total and prove is not None:
        rows += islice(_unproved(context, table, id_column), prove, None)
    options = ReasonOptions(terms=run.options.terms, excluded=run.options.excluded)
    return ExplainedTable(context, rows, options, run.timeout)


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
