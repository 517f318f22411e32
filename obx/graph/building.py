"""A table's whole graph; and for a query, only as much of it as the query can see."""

import warnings
from collections.abc import Iterator

import pandas as pd
import rdflib

from obx.base.errors import DataError, QueryError
from obx.batch.workers import Run, explain_rows
from obx.context.context import Context
from obx.explain.explanations import RowExplanations
from obx.explain.options import ExplainOptions
from obx.graph.rows import EXPLAINING, REASONING, RowGraph
from obx.graph.sparql_answers import RowQuery
from obx.reasons.methods import TableReasons, reasons_of
from obx.reasons.options import ReasonMethod, ReasonOptions
from obx.tables.sources import TableSource, other_columns, read_instances

_CAVEATS_IN_A_WARNING = 5


def whole_graph(run: Run[ExplainOptions], table: TableSource, method: ReasonMethod) -> rdflib.Graph:
    context, ontology = run.context, run.context.spec.ontology
    rows = _row_graph(run, table, method, with_proofs=True, with_reasons=bool(context.population))
    rows.add_columns(other_columns(context.space, table))
    hierarchy = ((iri, parent) for iri in ontology.classes for parent in ontology.parents(iri))
    rows.add_ontology(hierarchy, tagged=False)
    return rows.with_links()


def sparql_answers(
    run: Run[ExplainOptions], text: str, table: TableSource, method: ReasonMethod
) -> pd.DataFrame | rdflib.Graph | bool:
    if not isinstance(text, str):
        raise QueryError("sparql takes the query first, as text, and then the table")
    context = run.context
    columns = other_columns(context.space, table)
    query = RowQuery(text, context.spec, columns)
    # Without data there are no reasons, which is an error only if the query names them.
    with_reasons = query.needs(REASONING) if context.population else query.names_any(REASONING)
    rows = _row_graph(
        run, table, method, with_proofs=query.needs(EXPLAINING), with_reasons=with_reasons
    )
    rows.add_columns(columns)
    if query.needs_ontology:
        needs_hierarchy = query.needs([rdflib.RDFS.subClassOf])
        hierarchy = context.spec.ontology.subsumptions() if needs_hierarchy else ()
        rows.add_ontology(hierarchy, tagged=query.asks_for_languages)

    answers = query.answers(rows)
    caveats = (*context.model.caveats, *query.caveats(rows))
    if isinstance(answers, pd.DataFrame):
        answers.attrs["caveats"] = list(map(vars, caveats))
    elif caveats:
        messages = (caveat.message for caveat in caveats[:_CAVEATS_IN_A_WARNING])
        warnings.warn("; ".join(messages), stacklevel=3)
    return answers


def _row_graph(
    run: Run[ExplainOptions],
    table: TableSource,
    method: ReasonMethod,
    with_proofs: bool,
    with_reasons: bool,
) -> RowGraph:
    context = run.context
    options = ReasonOptions(terms=run.options.terms, method=method, in_full=False)
    index = table.index.tolist() if isinstance(table, pd.DataFrame) else None
    mapped = None
    if context.spec.imported:
        from obx.graph.mapped_rows import MappedRows

        mapped = MappedRows(context.spec.imported, context.space, table)
    if with_proofs:
        rows = RowGraph(context, (row.outcome for row in explain_rows(run, table)), index, mapped)
    else:
        rows = RowGraph(context, _unexplained(context, table), index, mapped)
    if with_reasons:
        instances = list(rows.instances.values())
        found = TableReasons(context, options, run.timeout).in_batches(instances)
        rows.add_reasons(reasons_of(context, own, options) for own in found)
    return rows


def _unexplained(context: Context, table: TableSource) -> Iterator[RowExplanations | DataError]:
    rows = [row for _, row in read_instances(context.space, table)]
    valid = [row for row in rows if not isinstance(row, DataError)]
    predictions = iter(context.model.form.predict(valid) if valid else ())
    for row in rows:
        if isinstance(row, DataError):
            yield row
        else:
            yield RowExplanations(row, next(predictions), "unknown")
