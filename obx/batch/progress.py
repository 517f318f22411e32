"""Telling how far a table's run has come."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

# Whether to draw a bar on standard error; or what to call with the rows done, and their total.
ProgressSink = bool | Callable[[int, int | None], None]


def tracked(rows: Iterable[T], total: int | None, sink: ProgressSink, done: int = 0) -> Iterator[T]:
    if callable(sink):
        for count, row in enumerate(rows, done + 1):
            sink(count, total)
            yield row
    elif sink:
        yield from _with_bar(rows, total, done)
    else:
        yield from rows


def _with_bar(rows: Iterable[T], total: int | None, done: int) -> Iterator[T]:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as progress:
        yield from progress.track(rows, total, completed=done, description="Explaining")
