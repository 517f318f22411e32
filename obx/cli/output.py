"""Results go to standard output, and everything else to standard error."""

import json
from enum import StrEnum
from typing import TYPE_CHECKING

import typer

from obx.base.terminal import escape_controls

if TYPE_CHECKING:
    from obx.api.views import Presentable

ANSWERED, REFUTED, BAD_INPUT, NO_ANSWER = range(4)
STATUS_OF_TRUTH = {True: ANSWERED, False: REFUTED, None: NO_ANSWER}
CRASHED, PIPE_CLOSED, TERMINATED = 70, 141, 143


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"


def show(result: "Presentable", form: Format, status: int = ANSWERED) -> None:
    """Print a result, and end the command with this exit status."""
    typer.echo(json.dumps(result.to_dict()) if form == Format.JSON else str(result))
    raise typer.Exit(status)


def tell(message: str) -> None:
    typer.echo(escape_controls(message), err=True)
