"""Long work on rows, in parts between which a deadline is checked."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

from obx.base.deadline import Deadline

# Rows times attributes; a model takes a fraction of a second over so many.
_BATCH_CELLS = 250_000

T = TypeVar("T")


def batches(rows: int, width: int, deadline: Deadline) -> Iterator[slice]:
    """The first is given even if no time is left, so a small table is always done whole.

    >>> list(batches(5, 100_000, Deadline(None)))
    [slice(0, 2, None), slice(2, 4, None), slice(4, 5, None)]
    """
    size = _batch_size(width)
    for first in range(0, rows, size):
        if first > 0:
            deadline.check()
        yield slice(first, min(first + size, rows))


def in_batches(rows: Iterable[T], width: int, deadline: Deadline) -> Iterator[list[T]]:
    """The same for a stream of rows."""
    stream, size = iter(rows), _batch_size(width)
    yield list(islice(stream, size))
    for first in stream:
        deadline.check()
        yield [first, *islice(stream, size - 1)]


def _batch_size(width: int) -> int:
    return max(1, _BATCH_CELLS // max(1, width))
