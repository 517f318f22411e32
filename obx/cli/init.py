"""`obx init`."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from obx.api import Setup
from obx.base.errors import FileError
from obx.base.files import written_whole
from obx.base.terminal import escape_controls
from obx.cli.flags import Flags, Given, with_flags
from obx.cli.output import tell

_OF_THE_TABLE_AND_MODEL = "encoding", "missing", "trust_pickle", "category_codes", "cuts"
_OF_THE_ONTOLOGY = "language", "ignore_missing_imports", "skos"


@with_flags(setup=Flags.of(Setup, *_OF_THE_TABLE_AND_MODEL, *_OF_THE_ONTOLOGY))
def init(
    *,
    data: Annotated[Path, Option(metavar="TABLE", help="A CSV, TSV, xlsx or Parquet table.")],
    label: Annotated[str | None, Option(metavar="COLUMN", help="The label's column.")] = None,
    model: Annotated[Path | None, Option(metavar="FILE", help="A model to take cuts from.")] = None,
    ontology: Annotated[
        Path | None, Option(metavar="FILE", help="An ontology whose classes are to be mapped.")
    ] = None,
    output: Annotated[
        Path | None, Option(metavar="FILE", help="A new file, instead of standard output.")
    ] = None,
    setup: Given,
) -> None:
    """Draft a specification from a table."""
    from obx.api.drafts import draft_specification

    _require_new(output)
    folder = output.parent if output else Path()
    text = draft_specification(
        Setup(**setup), data, label=label, model=model, ontology=ontology, folder=folder
    )
    if output is None:
        # A specification is UTF-8 wherever it is redirected to, and only a terminal obeys its text.
        typer.echo(escape_controls(text) if sys.stdout.isatty() else text.encode(), nl=False)
        return
    with written_whole(output) as scratch:
        scratch.write_text(text, encoding="utf-8")
        _require_new(output)
    tell(f"wrote {output}")


def _require_new(output: Path | None) -> None:
    if output is not None and (output.is_symlink() or output.exists()):
        raise FileError(f"{output} exists, and obx init overwrites nothing; choose another name")
