"""`obx monotone`, `obx compare` and `obx recheck`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import obx
from obx.cli import options
from obx.cli.inputs import Inputs, names, with_inputs
from obx.cli.output import ANSWERED, NO_ANSWER, STATUS_OF_TRUTH, Format, show

Where = Annotated[str | None, Option(metavar="QUERY", help="Only instances that meet this.")]


@with_inputs
def monotone(
    inputs: Inputs,
    attribute: Annotated[str, Option(metavar="NAME", help="The attribute that rises.")],
    direction: Annotated[
        str, Option(help="Of the score: increasing or decreasing.")
    ] = "increasing",
    prediction: Annotated[
        str | None, Option(metavar="CLASS", help="Whose score; the last by default.")
    ] = None,
    where: Where = None,
    order: Annotated[
        list[str] | None, Option(metavar="A,B", help="Categories, the lowest first.")
    ] = None,
    timeout: options.Timeout = options.TIMEOUT,
    form: options.OutputFormat = Format.TEXT,
) -> None:
    """Prove or refute that a score only rises, or only falls, with an attribute."""
    verdict = inputs.explainer().monotone(
        attribute, direction, prediction, where=where, order=names(order) or None, timeout=timeout
    )
    show(verdict, form, STATUS_OF_TRUTH[verdict.holds])


@with_inputs
def compare(
    inputs: Inputs,
    new_model: Annotated[
        Path, Option("--new-model", metavar="FILE", help="The model to compare with.")
    ],
    where: Where = None,
    timeout: options.Timeout = 60,
    form: options.OutputFormat = Format.TEXT,
) -> None:
    """Can two models disagree? With --data, on which rows do they?"""
    table = inputs.table if inputs.data else None
    result = inputs.explainer(with_data=False).compare(new_model, where, table, timeout=timeout)
    show(result, form, NO_ANSWER if result.can_differ is None else ANSWERED)


def recheck(
    record: Annotated[Path, Argument(metavar="FILE", help="What --record wrote.")],
    model: Annotated[
        Path | None, Option(metavar="FILE", help="Check against this model instead.")
    ] = None,
    trust_pickle: options.TrustPickle = False,
    timeout: options.Timeout = 60,
    form: options.OutputFormat = Format.TEXT,
) -> None:
    """Prove a record's claims again, and say which inputs have changed."""
    result = obx.recheck(record, model, trust_pickle=trust_pickle, timeout=timeout)
    show(result, form, STATUS_OF_TRUTH[result.holds])
