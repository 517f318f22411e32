"""A sign of life on a terminal or in a notebook, once a wait gets long."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import Timer, current_thread, main_thread

from obx.base.deadline import Deadline

_PATIENCE_SECONDS = 2


@contextmanager
def waiting(message: str) -> Iterator[None]:
    is_watched = "ipykernel" in sys.modules or (sys.stderr and sys.stderr.isatty())
    # Other threads, such as a service's, would all draw at once.
    if not is_watched or current_thread() is not main_thread():
        yield
        return
    with ExitStack() as stack:

        def show() -> None:
            if "ipykernel" in sys.modules:
                print(f"{message} …", file=sys.stderr)
                return
            from rich.console import Console

            stack.enter_context(Console(stderr=True).status(message))

        timer = Timer(_PATIENCE_SECONDS, show)
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            timer.join()


@contextmanager
def time_limit(timeout: float | None) -> Iterator[Deadline]:
    """The deadline of a search that a user waits for. Ctrl-C ends it early."""
    deadline = Deadline(timeout)
    with deadline.catching_ctrl_c(), waiting("Searching; Ctrl-C gives what is proved so far"):
        yield deadline
