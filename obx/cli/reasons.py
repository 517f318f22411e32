"""`obx reasons`, for one row or a whole table."""

import json
from typing import Annotated

import typer
from typer import Option

from obx.base.errors import QueryError
from obx.cli import options
from obx.cli.inputs import Inputs, Rows, names, with_inputs
from obx.cli.output import Format, show


@with_inputs
def reasons(
    inputs: Inputs,
    rows: Rows,
    limit: Annotated[int, Option(metavar="K", min=1, help="The most reasons.")] = 4,
    precision: Annotated[float, Option(metavar="P", help="How often they should hold.")] = 0.95,
    conditions: Annotated[bool, Option(help="Add raw conditions where terms fall short.")] = True,
    proofs: Annotated[
        bool, Option(help="With --no-proofs, any model that predicts will do.")
    ] = True,
    prove: Annotated[bool, Option("--prove", help="Add a full proof that extends them.")] = False,
    terms: options.Terms = "qualified",
    exclude: options.Exclude = None,
    timeout: options.Timeout = options.TIMEOUT,
    form: options.OutputFormat = Format.TEXT,
    record: options.RecordFile = None,
) -> None:
    """Give the few main reasons for one row's prediction, or for every row's."""
    explainer = rows.as_begun(inputs).explainer(proofs=proofs)
    asked = (limit, precision, conditions, names(exclude))
    if rows.are_all(inputs, record):
        from obx.cli.tables import run_table

        if prove:
            raise QueryError("--prove is for one row")
        run_table(
            explainer._reasons_run(inputs.table, *asked, terms, timeout, rows.jobs, rows.dask),
            inputs,
            rows,
            form,
        )
        return
    result = explainer.reasons(
        inputs.row(explainer, rows.instance, rows.row), *asked, timeout, terms=terms
    )
    if record:
        explainer.record(result, record)
    if not prove:
        show(result, form)
    proof = result.prove(timeout)
    if form == Format.JSON:
        typer.echo(json.dumps({**result.to_dict(), "proof": proof and proof.to_dict()}))
    else:
        ending = f"Proved: every possible case that fits this gets it:\n\n{proof}"
        typer.echo(f"{result}\n\n{ending if proof else 'No proof that extends them was found.'}")
