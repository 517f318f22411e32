"""Time limits and Ctrl-C, as one cooperative way to stop.

Long computations call `deadline.check()` between short slices of work, so they stop at a point
where their caches are whole, and the caller returns what was proved until then.
"""

import math
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Real

from obx.base.errors import QueryError


class Undecided(Exception):  # noqa: N818 - an outcome, not an error
    """A question got no answer; the message says why."""


class OutOfTime(Undecided):
    """The time limit passed, or the user pressed Ctrl-C."""


class Deadline:
    """A moment of wall time by which to stop; `Deadline(None)` never comes.

    It may also limit the `nodes` of each branch and bound, which unlike time is repeatable.
    """

    def __init__(self, seconds: float | None) -> None:
        if seconds is not None and not (isinstance(seconds, Real) and float(seconds) >= 0):
            raise QueryError(f"a time limit is zero or more seconds, not {seconds!r}")
        self.seconds, self.nodes = math.inf if seconds is None else seconds, math.inf
        self._end = time.monotonic() + self.seconds
        self._whole: Deadline | None = None
        self.interrupted = False

    def share(
        self, fraction: float = 0.5, seconds: float = math.inf, nodes: float = math.inf
    ) -> "Deadline":
        """A deadline after a fraction of the time that is left, or these seconds if sooner."""
        part = Deadline(min(self.remaining() * fraction, seconds))
        part._whole, part.nodes = self, nodes
        return part

    def remaining(self) -> float:
        return max(0.0, self._end - time.monotonic())

    def check(self) -> None:
        if self._whole:
            self._whole.check()
        if time.monotonic() >= self._end:
            raise OutOfTime("interrupted" if self.interrupted else "the time limit passed")

    def interrupt(self) -> None:
        self.interrupted = True
        self._end = -math.inf

    @contextmanager
    def catching_ctrl_c(self) -> Iterator[None]:
        """Within the block a first Ctrl-C ends the time, and a second one raises as usual."""
        if (
            threading.current_thread() is not threading.main_thread()
            or signal.getsignal(signal.SIGINT) is not signal.default_int_handler
        ):
            yield
            return

        def on_ctrl_c(*_: object) -> None:
            if self.interrupted:
                raise KeyboardInterrupt
            self.interrupt()

        signal.signal(signal.SIGINT, on_ctrl_c)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, signal.default_int_handler)


NO_DEADLINE = Deadline(None)
