"""`obx verify`, `obx why-not` and `obx sensitivity`."""

from typing import Annotated

from typer import Option

from obx.base.errors import QueryError
from obx.cli import options
from obx.cli.inputs import Inputs, names, with_inputs
from obx.cli.output import ANSWERED, NO_ANSWER, REFUTED, Format, show

Frozen = Annotated[list[str] | None, Option(metavar="A,B", help="Attributes that stay.")]
Rising = Annotated[list[str] | None, Option(metavar="A,B", help="Attributes that only rise.")]
Falling = Annotated[list[str] | None, Option(metavar="A,B", help="Attributes that only fall.")]


@with_inputs
def verify(
    inputs: Inputs,
    query: Annotated[str, Option(help="Terms and [conditions] joined by “and”, a rule or SPARQL.")],
    instance: options.InstanceText = None,
    row: options.RowNumber = None,
    prediction: Annotated[
        str | None, Option(metavar="CLASS", help="Verify a policy, with no row.")
    ] = None,
    timeout: options.Timeout = options.TIMEOUT,
    form: options.OutputFormat = Format.TEXT,
) -> None:
    """Prove or refute that a query guarantees a prediction."""
    if (prediction is None) == (instance is None and row is None):
        raise QueryError("give one of --instance, --data with --row, and --prediction")
    explainer = inputs.explainer()
    values = inputs.row(explainer, instance, row) if prediction is None else None
    verdict = explainer.verify(values, query, prediction=prediction, timeout=timeout)
    show(verdict, form, {True: ANSWERED, False: REFUTED, None: NO_ANSWER}[verdict.holds])


@with_inputs
def why_not(
    inputs: Inputs,
    instance: options.InstanceText = None,
    row: options.RowNumber = None,
    target: Annotated[
        str | None, Option(metavar="CLASS", help="The class to reach; any other by default.")
    ] = None,
    frozen: Frozen = None,
    rising: Rising = None,
    falling: Falling = None,
    timeout: options.Timeout = options.TIMEOUT,
    form: options.OutputFormat = Format.TEXT,
) -> None:
    """Find the fewest changes that lead to another prediction."""
    explainer = inputs.explainer(with_data=False)
    values = inputs.row(explainer, instance, row)
    result = explainer.why_not(
        values, target, names(frozen), rising=names(rising), falling=names(falling), timeout=timeout
    )
    show(result, form, NO_ANSWER if result.status == "unknown" else ANSWERED)


@with_inputs
def sensitivity(
    inputs: Inputs,
    attributes: Annotated[list[str], Option(metavar="A,B", help="The protected attributes.")],
    instance: options.InstanceText = None,
    row: options.RowNumber = None,
    timeout: options.Timeout = options.TIMEOUT,
    form: options.OutputFormat = Format.TEXT,
) -> None:
    """Can these attributes alone change a row's prediction, or any?"""
    is_for_any = instance is None and row is None
    explainer = inputs.explainer(with_data=is_for_any)
    values = None if is_for_any else inputs.row(explainer, instance, row)
    result = explainer.sensitivity(names(attributes), values, timeout=timeout)
    show(result, form, NO_ANSWER if result.can_change is None else ANSWERED)
