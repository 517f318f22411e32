"""`obx ask` and `obx check-query`."""

import json
from collections.abc import Mapping
from enum import StrEnum
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

import obx
from obx.base.errors import QueryError
from obx.base.terminal import escape_controls
from obx.cli import options
from obx.cli.inputs import Inputs
from obx.cli.output import ANSWERED, NO_ANSWER, STATUS_OF_TRUTH, Format, tell

if TYPE_CHECKING:
    from obx.foil.results import Answers, Truth

QueryText = Annotated[
    str, Argument(metavar="QUERY", help="A formula such as 'AXp(u, x)', or a .foil file.")
]
Definitions = Annotated[
    Path | None, Option(metavar="FILE", help="Definitions to add to the standard library.")
]
Timeout = Annotated[float, Option(metavar="SECONDS", min=0, help="The time limit.")]

_OWN_NAMES = ("over", "positive", "definitions", "timeout")


class Features(StrEnum):
    ATTRIBUTES = "attributes"
    TERMS = "terms"


def ask(
    model: Annotated[
        Path, Argument(metavar="MODEL", help="A Boolean model; with --spec, any model file.")
    ],
    query: QueryText,
    let: Annotated[
        list[str] | None,
        Option(metavar="NAME=VALUE", help="Bind a variable, as u=10_1 or 'u={age=63, sex=male}'."),
    ] = None,
    every: Annotated[bool, Option("--all", help="List every answer, not just one.")] = False,
    definitions: Definitions = None,
    plan: Annotated[bool, Option("--plan", help="Show the layer, cost and plan too.")] = False,
    dimension: Annotated[
        int | None, Option(metavar="N", min=0, help="The number of features of a d4 file.")
    ] = None,
    spec: Annotated[
        Path | None, Option(metavar="FILE", help="The specification of a real model.")
    ] = None,
    over: Annotated[
        Features | None, Option(case_sensitive=False, help="A real model's features.")
    ] = None,
    positive: Annotated[
        str | None, Option(metavar="CLASS", help="The class that Pos means in a real model.")
    ] = None,
    data: options.DataFile = None,
    row: Annotated[
        int | None, Option(metavar="N", min=0, help="Bind u to this row, counted from 0.")
    ] = None,
    timeout: Timeout = options.TIMEOUT,
    form: options.OutputFormat = Format.TEXT,
    encoding: options.Encoding = options.ENCODING,
    classes: options.Classes = None,
    threshold: options.Threshold = None,
    trust_pickle: options.TrustPickle = False,
    language: options.Language = "en",
    ignore_missing_imports: options.IgnoreMissingImports = False,
    columns: options.Columns = None,
    category_codes: options.CategoryCodes = False,
    cuts: options.Cuts = None,
    logic: options.Logic = "horn",
    skos: options.Skos = False,
) -> None:
    """Answer a FOIL, ExplAIner or Opt-FOIL query about a model."""
    from obx.foil.language.syntax import parse_entries

    bindings: dict[str, Any] = _bindings(let or [])
    shared: dict[str, Any] = {"definitions": definitions, "timeout": timeout}
    if spec is None:
        if any(option is not None for option in (over, positive, data, row, classes, threshold)):
            raise QueryError("those options are for a real model; give its --spec")
        boolean = obx.load_boolean_model(model, dimension=dimension)
        result = obx.ask(boolean, _text_or_file(query), **shared, **bindings)
    else:
        loading = classes, threshold, trust_pickle, language, ignore_missing_imports
        inputs = Inputs(
            spec, model, data, encoding, *loading, columns, category_codes, cuts, logic, skos
        )
        explainer = inputs.explainer(with_data=False)
        bindings = {name: parse_entries(text, f"--let {name}") for name, text in bindings.items()}
        if data is not None or row is not None:
            if "u" in bindings or row is None:
                raise QueryError("--data with --row binds u, in the place of --let u=…")
            bindings["u"] = inputs.row(explainer, None, row)
        real: dict[str, Any] = {"over": over or Features.ATTRIBUTES, "positive": positive}
        result = explainer.ask(_text_or_file(query), **real, **shared, **bindings)
    about: dict[str, Any] = {}
    if plan:
        report = obx.check_query(_text_or_file(query), **shared)
        about = {"layer": report.layer, "cost": report.cost, "plan": list(result.plan)}
    raise typer.Exit(_show(result, None if every else 1, about, form))


def check_query(
    query: QueryText,
    valid: Annotated[
        bool, Option("--valid", help="Does this atomic formula hold in every dimension?")
    ] = False,
    order: Annotated[
        bool, Option("--order", help="Is “y comes before z” a strict partial order?")
    ] = False,
    definitions: Definitions = None,
    timeout: Timeout = options.TIMEOUT,
    form: options.OutputFormat = Format.TEXT,
) -> None:
    """Tell a query's layer and cost, or check validity or an order."""
    if valid and order:
        raise QueryError("give one of --valid and --order")
    check = obx.check_validity if valid else obx.check_order if order else obx.check_query
    result = check(_text_or_file(query), definitions=definitions, timeout=timeout)
    typer.echo(
        json.dumps(result.to_dict()) if form == Format.JSON else escape_controls(str(result))
    )
    truth = result.order if isinstance(result, obx.QueryReport) else result
    raise typer.Exit(ANSWERED if truth is None else STATUS_OF_TRUTH[truth.holds])


def _show(
    result: "Answers | Truth", limit: int | None, about: Mapping[str, Any], form: Format
) -> int:
    """Print the result, and give the exit status."""
    if form == Format.JSON:
        outcome = result.to_dict(limit) if isinstance(result, obx.Answers) else result.to_dict()
        typer.echo(json.dumps({**outcome, **about}))
    else:
        for key, value in about.items():
            for line in value if isinstance(value, list) else [value]:
                typer.echo(escape_controls(f"# {key}: {line}"))
        if isinstance(result, obx.Answers):
            _list(result, limit)
        else:
            typer.echo(str(result))
        for caveat in result.caveats:
            tell(f"caveat: {caveat.message}")
    if isinstance(result, obx.Truth):
        return NO_ANSWER if result.holds is None else ANSWERED
    return ANSWERED if result.complete or result.to_dict(1)["answers"] else NO_ANSWER


def _list(answers: "Answers", limit: int | None) -> None:
    from obx.foil.results import spell_answer

    for answer in islice(answers, limit):
        typer.echo(escape_controls(spell_answer(answer)))
    if answers.complete and not answers:
        tell("there is no answer")
    if answers.best_so_far is not None:
        tell(f"the best so far, not proved optimal: {spell_answer(answers.best_so_far)}")
        if answers.lower_bound is not None:
            tell(f"the minimum is at least {answers.lower_bound}")


def _bindings(written: list[str]) -> dict[str, str]:
    bindings: dict[str, str] = {}
    for binding in written:
        name, sign, value = (part.strip() for part in binding.partition("="))
        if not sign or name in bindings:
            raise QueryError(f"--let binds each variable once, as in u=1011; not {binding}")
        if name in _OWN_NAMES:
            raise QueryError(f"a bound variable cannot be called {name}")
        bindings[name] = value
    return bindings


def _text_or_file(query: str) -> str | Path:
    return Path(query) if query.lower().endswith(".foil") and "\n" not in query else query
