"""`obx verify`, `obx why-not` and `obx sensitivity`."""

from collections.abc import Iterator, Sequence
from typing import Annotated

from typer import Option

from obx.base.errors import QueryError
from obx.cli import options
from obx.cli.inputs import Inputs, names, number, with_inputs
from obx.cli.output import ANSWERED, NO_ANSWER, STATUS_OF_TRUTH, Format, show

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
    record: options.RecordFile = None,
) -> None:
    """Prove or refute that a query guarantees a prediction."""
    if (prediction is None) == (instance is None and row is None):
        raise QueryError("give one of --instance, --data with --row, and --prediction")
    explainer = inputs.explainer()
    values = inputs.row(explainer, instance, row) if prediction is None else None
    verdict = explainer.verify(values, query, prediction=prediction, timeout=timeout)
    if record:
        explainer.record(verdict, record)
    show(verdict, form, STATUS_OF_TRUTH[verdict.holds])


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
    costs: Annotated[
        list[str] | None, Option(metavar="A=1,B=5", help="Each unit's or change's cost; or spread.")
    ] = None,
    bounds: Annotated[
        list[str] | None, Option(metavar="A=0..9,B=x|y", help="Where changed values stay.")
    ] = None,
    max_changes: Annotated[int | None, Option(metavar="K", min=1, help="Change no more.")] = None,
    margin: Annotated[float, Option(metavar="M", help="Clear the cut by this much.")] = 0,
    alternatives: Annotated[int, Option(metavar="K", min=0, help="Add other plans.")] = 0,
    timeout: options.Timeout = options.TIMEOUT,
    form: options.OutputFormat = Format.TEXT,
    record: options.RecordFile = None,
) -> None:
    """Find the cheapest, or the fewest, changes that lead to another prediction."""
    is_spread = names(costs) == ["spread"]
    explainer = inputs.explainer(with_data=is_spread)
    prices = {} if is_spread else {n: number(x, "--costs") for n, x in _settings(costs, "--costs")}
    result = explainer.why_not(
        inputs.row(explainer, instance, row),
        target,
        names(frozen),
        rising=names(rising),
        falling=names(falling),
        timeout=timeout,
        costs="spread" if is_spread else prices or None,
        bounds={name: _allowed(text) for name, text in _settings(bounds, "--bounds")},
        max_changes=max_changes,
        margin=margin,
        alternatives=alternatives,
    )
    if record:
        explainer.record(result, record)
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


def _settings(listed: list[str] | None, option: str) -> Iterator[tuple[str, str]]:
    for name, sign, value in (setting.rpartition("=") for setting in names(listed)):
        if not sign:
            raise QueryError(f"{option} takes NAME=VALUE between commas, not {value}")
        yield name.strip().strip("`"), value.strip()


def _allowed(text: str) -> Sequence[object]:
    if ".." not in text:
        return text.split("|")
    return [number(end, "--bounds") if end.strip() else None for end in text.split("..")]
