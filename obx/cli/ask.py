"""`obx ask` and `obx check-query`."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer
from typer import Argument, Option

import obx
from obx.api.explainer import Explainer
from obx.base.errors import QueryError
from obx.base.options import declared_options
from obx.base.terminal import escape_controls
from obx.cli.flags import Flags, Given, with_flags
from obx.cli.inputs import SETUP_FLAGS, InputFiles
from obx.cli.output import Format, OutputFormat, end_with, show, tell
from obx.cli.tables import DATA_FLAGS, data_table, setup_with

QueryText = Annotated[
    str, Argument(metavar="QUERY", help="A formula such as 'AXp(u, x)', or a .foil file.")
]

_OF_ANY_QUERY = Flags.of(Explainer.ask, "definitions", "timeout")
_OF_A_REAL_MODEL = Flags.of(Explainer.ask, "over", "positive")


@with_flags(asked=_OF_ANY_QUERY, real=_OF_A_REAL_MODEL, data=DATA_FLAGS, setup=SETUP_FLAGS)
def ask(
    *,
    model: Annotated[
        Path, Argument(metavar="MODEL", help="A Boolean model; with --spec, any model file.")
    ],
    query: QueryText,
    let: Annotated[
        list[str] | None,
        Option(metavar="NAME=VALUE", help="Bind a variable, as u=10_1 or 'u={age=63, sex=male}'."),
    ] = None,
    every: Annotated[bool, Option("--all", help="List every answer, not just one.")] = False,
    plan: Annotated[bool, Option("--plan", help="Show the layer, cost and plan too.")] = False,
    asked: Given,
    dimension: Annotated[
        int | None, Option(metavar="N", min=0, help="The number of features of a d4 file.")
    ] = None,
    spec: Annotated[
        Path | None, Option(metavar="FILE", help="The specification of a real model.")
    ] = None,
    real: Given,
    data: Given,
    row: Annotated[
        int | None, Option(metavar="N", min=0, help="Bind u to this row, counted from 0.")
    ] = None,
    form: OutputFormat = Format.TEXT,
    setup: Given,
) -> None:
    """Answer a FOIL, ExplAIner or Opt-FOIL query about a model."""
    source, texts = _text_or_file(query), _bindings(let or [])
    if spec is not None:
        table = data_table(data)
        files = InputFiles(spec, model, table, setup_with(setup, table))
        explainer = files.explainer(with_data=False)
        result = explainer.ask(source, **real, **asked, **_rows(files, explainer, texts, row))
    elif real or data or row is not None or setup.keys() & {"classes", "threshold"}:
        raise QueryError("those options are for a real model; give its --spec")
    else:
        result = obx.ask(
            obx.load_boolean_model(model, dimension=dimension), source, **asked, **texts
        )

    about: dict[str, Any] = {}
    if plan:
        report = obx.check_query(source, **asked)
        about = {"layer": report.layer, "cost": report.cost, "plan": list(result.plan)}
    _show(result, None if every else 1, about, form)


@with_flags(asked=_OF_ANY_QUERY)
def check_query(
    *,
    query: QueryText,
    valid: Annotated[
        bool, Option("--valid", help="Does this atomic formula hold in every dimension?")
    ] = False,
    order: Annotated[
        bool, Option("--order", help="Is “y comes before z” a strict partial order?")
    ] = False,
    asked: Given,
    form: OutputFormat = Format.TEXT,
) -> None:
    """Tell a query's layer and cost, or check validity or an order."""
    source = _text_or_file(query)
    if valid and order:
        raise QueryError("give one of --valid and --order")
    if valid:
        show(obx.check_validity(source, **asked), form)
    if order:
        show(obx.check_order(source, **asked), form)
    show(obx.check_query(source, **asked), form)


def _rows(
    files: InputFiles, explainer: Explainer, texts: Mapping[str, str], row: int | None
) -> dict[str, Any]:
    """The bindings for a real model."""
    from obx.api.rows import partial_row_from_text

    rows = {name: partial_row_from_text(text, f"--let {name}") for name, text in texts.items()}
    if files.data is not None or row is not None:
        if "u" in rows or row is None:
            raise QueryError("--data with --row binds u, in the place of --let u=…")
        rows["u"] = files.row(explainer, row=row)
    return rows


def _show(
    result: "obx.Answers | obx.Truth", limit: int | None, about: Mapping[str, Any], form: Format
) -> NoReturn:
    if form == Format.JSON:
        fields = result.to_dict(limit) if isinstance(result, obx.Answers) else result.to_dict()
        typer.echo(json.dumps({**fields, **about}))
    else:
        _show_text(result, limit, about)
    # A formula that is false has been answered; it is no claim that was refuted.
    end_with("unknown" if result._outcome() == "unknown" else "answered")


def _show_text(
    result: "obx.Answers | obx.Truth", limit: int | None, about: Mapping[str, Any]
) -> None:
    for key, value in about.items():
        for line in value if isinstance(value, list) else [value]:
            typer.echo(escape_controls(f"# {key}: {line}"))
    if isinstance(result, obx.Answers):
        for line in result._lines(limit):
            typer.echo(escape_controls(line))
        for line in result._closing_lines():
            tell(line)
    else:
        typer.echo(str(result))
    for caveat in result.caveats:
        tell(f"caveat: {caveat.message}")


def _bindings(written: list[str]) -> dict[str, Any]:
    bindings: dict[str, str] = {}
    for binding in written:
        name, sign, value = (part.strip() for part in binding.partition("="))
        if not sign or name in bindings:
            raise QueryError(f"--let binds each variable once, as in u=1011; not {binding}")
        if name in declared_options(Explainer.ask):
            raise QueryError(f"a bound variable cannot be called {name}")
        bindings[name] = value
    return bindings


def _text_or_file(query: str) -> str | Path:
    return Path(query) if query.lower().endswith(".foil") and "\n" not in query else query
