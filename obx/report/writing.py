"""Gathering all that a report shows, and writing its file."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

from obx.base.deadline import Deadline, raise_if_cancelled, require_time_limit
from obx.base.errors import FileError
from obx.base.files import StrPath, written_whole
from obx.base.options import require_count
from obx.batch.progress import ProgressSink
from obx.batch.workers import Run
from obx.context.inputs import Inputs
from obx.explain.options import ExplainOptions
from obx.reasons.options import ReasonMethod
from obx.recourse.allowed import AllowedChanges
from obx.recourse.arguments import spread_costs
from obx.recourse.finding import PlanOptions
from obx.recourse.result import Counterfactual, why_not
from obx.report.page import report_page
from obx.report.provenance import named_inputs
from obx.report.rows import ReportRows
from obx.review.explained_table import ExplainedTable, explained_table, with_reasons
from obx.review.suggestions.for_proofs import suggest_for_proofs
from obx.review.summary import summary_of
from obx.tables.sources import TableFile, TableSource

_EXPLANATIONS_OF_A_CLASS = 10
_SUGGESTED_TERMS = 20
_INTERVALS_OF_A_TERM = 2


@dataclass(frozen=True)
class ReportOptions:
    """The arguments of `Explainer.report` with these names, and what a plan is `allowed`."""

    id_column: str | None
    suggest_for: float | None
    progress: ProgressSink
    prove: int | None
    changes: int
    method: ReasonMethod
    conditions: bool
    allowed: AllowedChanges

    def __post_init__(self) -> None:
        require_time_limit(self.suggest_for)
        if self.prove:
            require_count("prove", self.prove)
        if self.changes:
            require_count("changes", self.changes)


def write_report(
    inputs: Inputs,
    run: Run[ExplainOptions],
    table: TableSource,
    path: StrPath,
    options: ReportOptions,
) -> None:
    if not isinstance(path, str | PathLike):
        raise FileError(f"report takes a table and then a path, not {type(path).__name__}")
    tables = table, inputs.sources.held_data
    of_tables = (own.file if isinstance(own, TableFile) else own for own in tables)
    model_file, _ = inputs.sources.model_file or (None, None)
    _require_apart(Path(path), [*of_tables, run.context.spec.source, model_file])
    with written_whole(path) as scratch:
        # A path that cannot be written is refused before the work, not after it.
        scratch.touch()
        page = report_html(inputs, run, table, options)
        scratch.write_text(page, encoding="utf-8", errors="replace")


def report_html(
    inputs: Inputs, run: Run[ExplainOptions], table: TableSource, options: ReportOptions
) -> str:
    explained = explained_table(
        run,
        table,
        options.method,
        options.id_column,
        options.progress,
        options.prove,
        options.conditions,
    )
    explained = with_reasons(explained, table, run.n_jobs, options.progress, in_full=True)
    summary = summary_of(explained, _EXPLANATIONS_OF_A_CLASS)
    suggestions = None
    if summary.gaps and options.suggest_for != 0:
        suggestions = suggest_for_proofs(
            explained.context,
            run.options,
            _SUGGESTED_TERMS,
            _INTERVALS_OF_A_TERM,
            Deadline(options.suggest_for),
            explained.valid,
        )
    rows = ReportRows(explained, _plans(explained, options), options.id_column)
    hashes = list(named_inputs(inputs, run.context, table, explained.context))
    page = report_page(explained, summary, suggestions, rows, hashes)
    raise_if_cancelled()
    return page


def _plans(explained: ExplainedTable, options: ReportOptions) -> list[Counterfactual]:
    """The cheapest change of each of the first valid rows; what is excluded stays."""
    context, rows = explained.context, explained.valid[: options.changes]
    if not rows:
        return []
    allowed = replace(
        options.allowed,
        frozen=options.allowed.frozen | explained.options.excluded,
        costs=spread_costs(context),
        is_priced_by_spread=True,
    )
    asked, reference = PlanOptions(allowed), explained.reference
    return [why_not(reference, row.instance, asked, Deadline(explained.timeout)) for row in rows]


def _require_apart(output: Path, inputs: Sequence[object]) -> None:
    if output.is_dir():
        raise FileError(f"{output} is a folder; name a file for the report")
    for source in inputs:
        if isinstance(source, str | PathLike) and Path(source).resolve() == output.resolve():
            raise FileError(f"{output} is one of the report's inputs; choose another file")
