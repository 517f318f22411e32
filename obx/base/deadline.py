"""Time limits, Ctrl-C and cancellation, as one cooperative way to stop.

Long computations call `deadline.check()` between short slices of work, so they stop at a point
where their caches are whole, and the caller returns what was proved until then.
"""

import math
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from numbers import Real
from typing import ParamSpec, TypeVar

from obx.base.errors import CancelledError, QueryError

P = ParamSpec("P")
T = TypeVar("T")


class Undecided(Exception):  # noqa: N818 - an outcome, not an error
    """A question got no answer; the message says why."""


class OutOfTime(Undecided):
    """The time limit passed, the user pressed Ctrl-C, or another thread cancelled the call."""


class Cancellation:
    """Lets one thread stop the searches of another, as a time limit would.

    >>> cancellation = Cancellation()
    >>> cancellation.cancel()
    >>> cancellation.run(lambda: Deadline(60).remaining())
    0.0
    """

    def __init__(self) -> None:
        self.cancelled = False

    def run(self, call: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Make a call whose searches stop at `cancel()`."""
        token = _running_under.set((*_running_under.get(), self))
        try:
            return call(*args, **kwargs)
        finally:
            _running_under.reset(token)

    def cancel(self) -> None:
        """Stop every call that this runs, now or later. Any thread may do so."""
        self.cancelled = True


_running_under = ContextVar[tuple[Cancellation, ...]]("cancellations", default=())


class Deadline:
    """A moment of wall time by which to stop; `Deadline(None)` never comes by itself.

    It may also limit the `nodes` of each branch and bound, which unlike time is repeatable.
    """

    def __init__(self, seconds: float | None) -> None:
        require_time_limit(seconds)
        self.nodes = math.inf
        self._end = math.inf if seconds is None else time.monotonic() + seconds
        self._cancellations = _running_under.get()
        self._whole: Deadline | None = None
        self._is_interrupted = False

    def share(
        self, fraction: float = 0.5, seconds: float = math.inf, nodes: float = math.inf
    ) -> "Deadline":
        """A deadline after a fraction of the time that is left, or these seconds if sooner."""
        part = Deadline(min(self.remaining() * fraction, seconds))
        part._whole = self
        part.nodes = min(self.nodes, nodes)
        return part

    @property
    def interruption(self) -> str | None:
        """What ended the time early, if Ctrl-C or a cancellation did."""
        if self._is_interrupted:
            return "interrupted"
        for cancellation in self._cancellations:
            if cancellation.cancelled:
                return "cancelled"
        return self._whole.interruption if self._whole else None

    def remaining(self) -> float:
        return 0.0 if self.interruption else max(0.0, self._end - time.monotonic())

    def check(self) -> None:
        if interruption := self.interruption:
            raise OutOfTime(interruption)
        if time.monotonic() >= self._end:
            raise OutOfTime("the time limit passed")

    def interrupt(self) -> None:
        self._is_interrupted = True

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
            if self._is_interrupted:
                raise KeyboardInterrupt
            self.interrupt()

        signal.signal(signal.SIGINT, on_ctrl_c)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, signal.default_int_handler)


def require_time_limit(seconds: object) -> None:
    if seconds is not None and not (isinstance(seconds, Real) and float(seconds) >= 0):
        raise QueryError(f"a time limit is zero or more seconds, not {seconds!r}")


def raise_if_cancelled() -> None:
    """For work that has no partial answer to give."""
    if any(cancellation.cancelled for cancellation in _running_under.get()):
        raise CancelledError("the call was cancelled")


NO_DEADLINE = Deadline(None)
