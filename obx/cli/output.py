"""Results go to standard output, and everything else to standard error."""

import json
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from obx.api import BaseResult, Outcome
from obx.base.errors import FileError
from obx.base.files import written_whole
from obx.base.terminal import escape_controls

ANSWERED, REFUTED, BAD_INPUT, NO_ANSWER = range(4)
CRASHED, PIPE_CLOSED, TERMINATED = 70, 141, 143

_STATUS_OF_OUTCOME: dict[Outcome, int] = {
    "answered": ANSWERED,
    "refuted": REFUTED,
    "unknown": NO_ANSWER,
}


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"


OutputFormat = Annotated[
    Format, typer.Option("--format", case_sensitive=False, help="What to print.")
]
NewFile = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A new file, instead of standard output.")
]


def show(result: BaseResult, form: Format) -> NoReturn:
    """Print a result, and end the command with the exit status of its outcome."""
    typer.echo(
        json.dumps(result.to_dict()) if form == Format.JSON else escape_controls(str(result))
    )
    end_with(result._outcome())


def end_with(outcome: Outcome) -> NoReturn:
    raise typer.Exit(_STATUS_OF_OUTCOME[outcome])


def tell(message: str) -> None:
    typer.echo(escape_controls(message), err=True)


def require_new(output: Path | None, command: str) -> None:
    if output is not None and (output.is_symlink() or output.exists()):
        raise FileError(
            f"{output} exists, and obx {command} overwrites nothing; choose another name"
        )


def write_new(text: str, output: Path | None, command: str) -> None:
    """To a new file, or else to standard output."""
    if output is None:
        # The text is UTF-8 wherever it is redirected to, and only a terminal obeys it.
        typer.echo(escape_controls(text) if sys.stdout.isatty() else text.encode(), nl=False)
        return
    with written_whole(output) as scratch:
        scratch.write_text(text, encoding="utf-8")
        require_new(output, command)
    tell(f"wrote {output}")
