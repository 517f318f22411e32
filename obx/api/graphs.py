"""A table as an RDF graph, and SPARQL over it; what `Explainer.graph` and `sparql` do."""

from collections.abc import Iterator

import pandas as pd
import rdflib

from obx.api.arguments import options_of
from obx.base.errors import DataError, QueryError
from obx.batch.workers import Run, explain_rows
from obx.explain.context import Context
from obx.explain.finding import Options
from obx.explain.results import Finding
from obx.export.graph import RowGraph
from obx.export.sparql_answers import RowQuery
from obx.spec.vocabulary import TermKind
from obx.tables.sources import Source, read_instances


def graph(
    context: Context, table: Source, terms: TermKind, timeout: float | None, n_jobs: int | None
) -> rdflib.Graph:
    run = Run(context, options_of(context, 1, terms, ()), timeout, n_jobs)
    return _row_graph(run, table, explained=True).with_links()


def sparql(
    context: Context,
    text: str,
    table: Source,
    terms: TermKind,
    timeout: float | None,
    n_jobs: int | None,
) -> pd.DataFrame:
    run = Run(context, options_of(context, 1, terms, ()), timeout, n_jobs)
    if not isinstance(text, str):
        raise QueryError("sparql takes the query first, as text, and then the table")
    query = RowQuery(text, context.spec)
    rows = _row_graph(run, table, query.needs_explanations)
    answers = query.answers(rows.graph, rows.rows)
    answers.attrs["caveats"] = [vars(c) for c in (*context.model.caveats, *query.caveats)]
    return answers


def _row_graph(run: Run[Options], table: Source, explained: bool) -> RowGraph:
    outcomes = (
        (row.outcome for row in explain_rows(run, table))
        if explained
        else _unexplained(run.context, table)
    )
    index = table.index.tolist() if isinstance(table, pd.DataFrame) else None
    return RowGraph(run.context, outcomes, index)


def _unexplained(context: Context, table: Source) -> Iterator[Finding | DataError]:
    rows = [row for _, row in read_instances(context.space, table)]
    valid = [row for row in rows if not isinstance(row, DataError)]
    predictions = iter(context.model.form.predict(valid) if valid else ())
    for row in rows:
        yield row if isinstance(row, DataError) else Finding(row, next(predictions), "unknown")
