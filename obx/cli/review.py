"""`obx summary`, `obx suggest` and `obx report`: a whole table at a glance."""

import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from obx.base.errors import FileError
from obx.cli import options
from obx.cli.inputs import Inputs, names, with_inputs
from obx.cli.output import ANSWERED, NO_ANSWER, Format, show, tell


@with_inputs
def summary(
    inputs: Inputs,
    limit: Annotated[int, Option(metavar="K", min=1, help="Explanations for each class.")] = 10,
    terms: options.Terms = "qualified",
    exclude: options.Exclude = None,
    timeout: options.Timeout = options.TIMEOUT,
    jobs: options.Jobs = None,
    form: options.OutputFormat = Format.TEXT,
) -> None:
    """List the explanations that cover most rows of each class."""
    table = inputs.table
    result = inputs.explainer().summary(
        table,
        limit,
        n_jobs=jobs,
        terms=terms,
        timeout=timeout,
        exclude=names(exclude),
        progress=sys.stderr.isatty(),
    )
    show(result, form)


@with_inputs
def suggest(
    inputs: Inputs,
    limit: Annotated[int, Option(metavar="K", min=1, help="The most terms to suggest.")] = 20,
    intervals: Annotated[
        int, Option(metavar="N", min=1, help="The most intervals of one attribute in a term.")
    ] = 2,
    aim: Annotated[Literal["proofs", "reasons"], Option(help="What the terms are for.")] = "proofs",
    terms: options.Terms = "qualified",
    exclude: options.Exclude = None,
    timeout: Annotated[
        float, Option(metavar="SECONDS", min=0, help="The time limit for the whole table.")
    ] = 60,
    form: options.OutputFormat = Format.TEXT,
) -> None:
    """Suggest mappings that let more rows be explained in terms alone."""
    table = inputs.table
    result = inputs.explainer().suggest(
        table, limit, timeout, intervals=intervals, aim=aim, terms=terms, exclude=names(exclude)
    )
    show(result, form, ANSWERED if result.terms or result.finished else NO_ANSWER)


@with_inputs
def report(
    inputs: Inputs,
    output: Annotated[Path, Option(metavar="FILE", help="The HTML page to write.")],
    id_column: options.IdColumn = None,
    suggest_for: Annotated[
        float, Option(metavar="SECONDS", min=0, help="The time for suggestions; 0 skips them.")
    ] = 20,
    terms: options.Terms = "qualified",
    exclude: options.Exclude = None,
    timeout: options.Timeout = options.TIMEOUT,
    jobs: options.Jobs = None,
    prove: Annotated[
        int | None, Option(metavar="N", min=0, help="Prove the first N rows only.")
    ] = None,
    changes: Annotated[
        int, Option(metavar="N", min=0, help="Add the first N rows' cheapest change.")
    ] = 0,
) -> None:
    """Write one HTML page with the model's short rules and every row's reasons."""
    table = inputs.table
    if output.resolve() == inputs.model.resolve():
        raise FileError(f"{output} is the model itself; choose another --output")
    inputs.explainer().report(
        table,
        output,
        id_column=id_column,
        suggest_for=suggest_for,
        n_jobs=jobs,
        terms=terms,
        timeout=timeout,
        exclude=names(exclude),
        progress=sys.stderr.isatty(),
        prove=prove,
        changes=changes,
    )
    tell(f"Wrote {output}.")
