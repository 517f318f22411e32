"""`obx explain`, for one row or a whole table."""

from typing import Annotated

from typer import Option

from obx.base.errors import QueryError
from obx.cli import options
from obx.cli.inputs import Inputs, Rows, names, with_inputs
from obx.cli.output import ANSWERED, NO_ANSWER, Format, show


@with_inputs
def explain(
    inputs: Inputs,
    rows: Rows,
    limit: Annotated[
        int | None,
        Option(metavar="K", min=1, help="How many best explanations: 3, or 1 a row in a table."),
    ] = None,
    every: Annotated[bool, Option("--all", help="List every best explanation.")] = False,
    terms: options.Terms = "qualified",
    exclude: options.Exclude = None,
    timeout: options.Timeout = options.TIMEOUT,
    form: options.OutputFormat = Format.TEXT,
    record: options.RecordFile = None,
) -> None:
    """Explain one row's prediction, or every row's."""
    if every and limit:
        raise QueryError("give either --limit or --all")
    if rows.are_all(inputs, record):
        from obx.api.arguments import options_of
        from obx.batch.workers import Run
        from obx.cli.tables import run_table

        context = rows.as_begun(inputs).explainer()._context
        chosen = options_of(context, None if every else limit or 1, terms, names(exclude))
        run_table(Run(context, chosen, timeout, rows.jobs, rows.dask), inputs, rows, form)
        return
    explainer, most = inputs.explainer(), None if every else limit or 3
    result = explainer.explain(
        inputs.row(explainer, rows.instance, rows.row), most, terms, timeout, exclude=names(exclude)
    )
    if record:
        explainer.record(result, record)
    is_answer = result.explanations or result.status == "needs_excluded"
    show(result, form, ANSWERED if is_answer else NO_ANSWER)
