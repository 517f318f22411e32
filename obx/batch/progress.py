"""A progress bar on standard error."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def tracked(rows: Iterable[T], total: int | None, shown: bool, done: int = 0) -> Iterator[T]:
    if not shown:
        yield from rows
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as progress:
        yield from progress.track(rows, total, completed=done, description="Explaining")
