"""Results go to standard output, and everything else to standard error."""

import json
from enum import StrEnum
from typing import Annotated, NoReturn

import typer

from obx.api import BaseResult, Outcome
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
