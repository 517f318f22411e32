"""`obx explain`, for one row or a whole table."""

from pathlib import Path
from typing import Annotated

from typer import Option

from obx.base.errors import QueryError
from obx.cli import options
from obx.cli.inputs import Inputs, names, with_inputs
from obx.cli.output import ANSWERED, NO_ANSWER, Format, show


@with_inputs
def explain(
    inputs: Inputs,
    instance: options.InstanceText = None,
    row: options.RowNumber = None,
    limit: Annotated[
        int | None,
        Option(metavar="K", min=1, help="How many best explanations: 3, or 1 a row in a table."),
    ] = None,
    every: Annotated[bool, Option("--all", help="List every best explanation.")] = False,
    terms: options.Terms = "qualified",
    exclude: options.Exclude = None,
    timeout: options.Timeout = options.TIMEOUT,
    form: options.OutputFormat = Format.TEXT,
    id_column: Annotated[
        str | None, Option("--id", metavar="COLUMN", help="A column that names the rows.")
    ] = None,
    output: Annotated[
        Path | None, Option(metavar="FILE", help="Write a table's results: .jsonl, .csv, .parquet.")
    ] = None,
    resume: Annotated[bool, Option("--resume", help="Go on with an unfinished --output.")] = False,
    jobs: options.Jobs = None,
    dask: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler.")
    ] = None,
) -> None:
    """Explain one row's prediction, or every row's."""
    if every and limit:
        raise QueryError("give either --limit or --all")
    if instance is None and row is None and inputs.data:
        from obx.api.arguments import options_of
        from obx.batch.workers import Run
        from obx.cli.tables import explain_table

        if resume and not output:
            raise QueryError("--resume needs the --output of the unfinished run")
        context = inputs.explainer()._context
        chosen = options_of(context, None if every else limit or 1, terms, names(exclude))
        run = Run(context, chosen, timeout, jobs, dask)
        explain_table(run, inputs.table, id_column, output, resume, form)
        return
    if id_column or output or resume or jobs or dask:
        raise QueryError("--id, --output, --resume, --jobs and --dask are for a whole table")
    explainer, most = inputs.explainer(), None if every else limit or 3
    result = explainer.explain(
        inputs.row(explainer, instance, row), most, terms, timeout, exclude=names(exclude)
    )
    is_answer = result.explanations or result.status == "needs_excluded"
    show(result, form, ANSWERED if is_answer else NO_ANSWER)
