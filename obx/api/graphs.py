"""A table as an RDF graph, and SPARQL over it; what `Explainer.graph` and `sparql` do."""

import warnings
from collections.abc import Iterator

import pandas as pd
import rdflib

from obx.api.arguments import options_of
from obx.base.errors import DataError, QueryError
from obx.batch.workers import Run, explain_rows
from obx.context.context import Context
from obx.explain.explanations import RowExplanations
from obx.explain.search import ExplainOptions
from obx.export.graph import EXPLAINING, REASONING, RowGraph
from obx.export.sparql_answers import RowQuery
from obx.reasons.finder import LONG_TABLE, ReasonFinder, ReasonOptions
from obx.reasons.records import grounds_record
from obx.spec.vocabulary import TermKind
from obx.tables.sources import TableSource, other_columns, read_instances


def graph(
    context: Context, table: TableSource, terms: TermKind, timeout: float | None, n_jobs: int | None
) -> rdflib.Graph:
    run = Run(context, options_of(context, 1, terms, ()), timeout, n_jobs)
    rows = _row_graph(run, table, True, bool(context.population))
    rows.add_columns(other_columns(context.space, table))
    ontology = context.spec.ontology
    rows.add_ontology(
        ((iri, up) for iri in ontology.classes for up in ontology.parents(iri)), False
    )
    return rows.with_links()


def sparql(
    context: Context,
    text: str,
    table: TableSource,
    terms: TermKind,
    timeout: float | None,
    n_jobs: int | None,
) -> pd.DataFrame | rdflib.Graph | bool:
    run = Run(context, options_of(context, 1, terms, ()), timeout, n_jobs)
    if not isinstance(text, str):
        raise QueryError("sparql takes the query first, as text, and then the table")
    columns = other_columns(context.space, table)
    query = RowQuery(text, context.spec, columns)
    with_reasons = query.needs(REASONING) if context.population else query.names_any(REASONING)
    rows = _row_graph(run, table, query.needs(EXPLAINING), with_reasons)
    rows.add_columns(columns)
    if query.needs_ontology:
        hierarchy = (
            context.spec.ontology.subsumptions() if query.needs([rdflib.RDFS.subClassOf]) else ()
        )
        rows.add_ontology(hierarchy, query.asks_for_languages)
    answers = query.answers(rows.graph, rows.rows)
    caveats = (*context.model.caveats, *query.caveats)
    if isinstance(answers, pd.DataFrame):
        answers.attrs["caveats"] = list(map(vars, caveats))
    elif caveats:
        warnings.warn("; ".join(caveat.message for caveat in caveats[:5]), stacklevel=3)
    return answers


def _row_graph(
    run: Run[ExplainOptions], table: TableSource, explained: bool, with_reasons: bool
) -> RowGraph:
    outcomes = (
        (row.outcome for row in explain_rows(run, table))
        if explained
        else _unexplained(run.context, table)
    )
    index = table.index.tolist() if isinstance(table, pd.DataFrame) else None
    rows = RowGraph(run.context, outcomes, index)
    if with_reasons:
        instances = list(rows.rows.values())
        options = ReasonOptions(terms=run.options.terms, probing=len(instances) > LONG_TABLE)
        found = ReasonFinder(run.context, options, run.timeout).in_batches(instances)
        rows.add_reasons(grounds_record(run.context, grounds) for grounds in found)
    return rows


def _unexplained(context: Context, table: TableSource) -> Iterator[RowExplanations | DataError]:
    rows = [row for _, row in read_instances(context.space, table)]
    valid = [row for row in rows if not isinstance(row, DataError)]
    predictions = iter(context.model.form.predict(valid) if valid else ())
    for row in rows:
        yield (
            row
            if isinstance(row, DataError)
            else RowExplanations(row, next(predictions), "unknown")
        )
