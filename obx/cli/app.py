"""The commands, and how their errors reach the user."""

import atexit
import gc
import io
import signal
import sys
import threading
import traceback
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

import obx
from obx.api.explainer import Explainer
from obx.api.questions.question import HelpHeading, Question, questions_of
from obx.base.errors import ObxError
from obx.cli.ask import ask, check_query
from obx.cli.checks import check, recheck
from obx.cli.command import Command
from obx.cli.init import init
from obx.cli.ontologies import classify, rewrite
from obx.cli.output import BAD_INPUT, CRASHED, TERMINATED, tell
from obx.cli.questions import command_for
from obx.cli.r2rml import r2rml
from obx.cli.serve import serve
from obx.cli.workbench import workbench

_Declared = Question | Callable[..., None]


def _questions(heading: HelpHeading) -> list[Question]:
    return [question for question in questions_of(Explainer) if question.heading == heading]


_HEADINGS: dict[str, Sequence[_Declared]] = {
    "Set up": [workbench, init, check, *_questions("Set up")],
    "Explain a decision": [*_questions("Explain a decision"), serve],
    "Review a model": _questions("Review a model"),
    "Validate a model": [*_questions("Validate a model"), recheck],
    "Ontologies and logic": [classify, rewrite, r2rml, ask, check_query],
}


def _name_of(command: _Declared) -> str:
    return (command.name if isinstance(command, Question) else command.__name__).replace("_", "-")


def _summary_of(command: _Declared) -> str:
    return command.summary if isinstance(command, Question) else command.__doc__ or ""


class _ByHeading(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for heading, commands in _HEADINGS.items():
            with formatter.section(heading):
                formatter.write_dl([(f"{_name_of(own):11}", _summary_of(own)) for own in commands])


def app_for(arguments: Sequence[str]) -> typer.Typer:
    """Making a command's flags takes a while, so a command that the arguments do not name is left
    empty. Typer still needs its name, to offer it for a misspelt one."""
    app = typer.Typer(
        cls=_ByHeading,
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback()(_obx)
    for command in chain(*_HEADINGS.values()):
        register = app.command(_name_of(command), cls=Command)
        if _name_of(command) not in arguments:
            register(lambda: None)
        else:
            register(command_for(command) if isinstance(command, Question) else command)
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"obx {obx.__version__}")
        raise typer.Exit


def _obx(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Explain a classifier's decisions in the terms of your own ontology, with proofs."""


def main(arguments: Sequence[str] | None = None) -> None:
    # At Python's default, collections take a quarter of the time that the libraries need to load.
    gc.set_threshold(100_000)
    # And a last one over all their objects would delay the exit by a second.
    atexit.register(gc.freeze)
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    with warnings.catch_warnings(), _ending_on_sigterm():
        warnings.showwarning = partial(_show_warning, set())
        # joblib's advice on a run that was stopped early is for programmers.
        warnings.filterwarnings("ignore", ".*adjusting the input task iterator")
        try:
            app_for(sys.argv[1:] if arguments is None else arguments)(arguments, prog_name="obx")
        except ObxError as error:
            for problem in error.problems:
                tell(f"error: {problem}")
            sys.exit(BAD_INPUT)
        except Exception:
            # Python's own status for a crash is 1, which here means refuted.
            traceback.print_exc()
            sys.exit(CRASHED)


@contextmanager
def _ending_on_sigterm() -> Iterator[None]:
    """Unwind, so that workers are stopped and scratch files removed."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, lambda *_: sys.exit(TERMINATED))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def _show_warning(shown: set[str], message: Warning | str, *_: Any, **__: Any) -> None:
    if str(message) not in shown:
        shown.add(str(message))
        tell(f"warning: {message}")
