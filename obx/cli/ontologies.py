"""`obx rewrite` and `obx classify`, which need an ontology and nothing else."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from obx.api import Setup
from obx.base.deadline import OutOfTime
from obx.cli.flags import Flags, Given, with_flags
from obx.cli.output import Format, OutputFormat, end_with, tell

if TYPE_CHECKING:
    from obx.api.ontologies import Listing

OntologyFile = Annotated[Path, Argument(metavar="ONTOLOGY", help="An ontology, in any syntax.")]
Timeout = Annotated[float, Option(metavar="SECONDS", min=0, help="The time limit.")]

_TIMEOUT = 600


@with_flags(setup=Flags.of(Setup, "language", "ignore_missing_imports"))
def rewrite(
    *,
    path: OntologyFile,
    query: Annotated[str, Option(help="A rule such as Q(?x) <- r(?x,?y), A(?y), or SPARQL.")],
    timeout: Timeout = _TIMEOUT,
    form: OutputFormat = Format.TEXT,
    setup: Given,
) -> None:
    """Rewrite a conjunctive query into the minimal union that needs no reasoning."""
    from obx.api import ontologies

    _show_lines(lambda: ontologies.rewrite(path, query, Setup(**setup), timeout), form)


@with_flags(setup=Flags.of(Setup, "ignore_missing_imports", "logic", "skos"))
def classify(
    *,
    path: OntologyFile,
    timeout: Timeout = _TIMEOUT,
    form: OutputFormat = Format.TEXT,
    setup: Given,
) -> None:
    """List each class with each class that is entailed to be above it."""
    from obx.api import ontologies

    _show_lines(lambda: ontologies.classify(path, Setup(**setup), timeout), form)


def _show_lines(compute: Callable[[], "Listing"], form: Format) -> None:
    """The lines are for other programs too, so the caveats go to standard error."""
    try:
        result = compute()
    except OutOfTime as out_of_time:
        tell(f"no answer: {out_of_time}")
        end_with("unknown")
    if form == Format.JSON:
        typer.echo(json.dumps(result.to_dict()))
        return
    sys.stdout.writelines(f"{line}\n" for line in result.lines())
    for caveat in result.caveats:
        tell(f"warning: {caveat.message}")
