"""A sign of life on a terminal or in a notebook, once a wait gets long."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import Timer

_PATIENCE_SECONDS = 2


@contextmanager
def waiting(message: str) -> Iterator[None]:
    if "ipykernel" not in sys.modules and not (sys.stderr and sys.stderr.isatty()):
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
