"""Where obx's commands differ from Typer's."""

import os
import sys
from collections import Counter
from typing import Any

import typer
from typer.core import TyperCommand

from obx.base.errors import QueryError
from obx.base.passwords import without_passwords
from obx.cli.output import PIPE_CLOSED


class Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Typer keeps the last of a repeated option, which would answer another question."""
        _, _, given = self.make_parser(ctx).parse_args(args=list(args))
        for option, times in Counter(given).items():
            if times > 1 and not option.multiple and not getattr(option, "is_flag", False):
                raise QueryError(f"{option.opts[0]} is given {times} times, and takes one value")
        try:
            return super().parse_args(ctx, args)
        except Exception as error:
            # Typer's own errors repeat a stray argument, which may be a database's URL.
            if isinstance(message := getattr(error, "message", None), str):
                vars(error)["message"] = without_passwords(message)
            raise

    def invoke(self, ctx: Any) -> Any:
        """Typer's status for a reader that has left is 1, which here means refuted."""
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            # Python flushes standard output once more as it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            raise typer.Exit(PIPE_CLOSED) from None
