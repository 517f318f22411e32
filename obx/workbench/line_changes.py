"""The lines in which two texts differ, and the same change made to a third text."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


class LineChange(NamedTuple):
    """The `old` lines, from the index `start` on, become the `new` ones."""

    start: int
    old: list[str]
    new: list[str]

    @property
    def end(self) -> int:
        return self.start + len(self.old)


def lines_of(text: str) -> list[str]:
    """With their endings. Unlike `str.splitlines`, it breaks only where a specification does."""
    return _LINE.findall(text)


def newline_of(text: str) -> str:
    first = re.search(r"\r\n|\r|\n", text)
    return first[0] if first else "\n"


def line_changes(before: str, after: str) -> Iterator[LineChange]:
    old, new = lines_of(before), lines_of(after)
    for kind, start, end, first, last in SequenceMatcher(None, old, new).get_opcodes():
        if kind != "equal":
            yield LineChange(start, old[start:end], new[first:last])


def rebased(base: str, ours: str, theirs: str) -> str | None:
    r"""Both texts' changes to the base; None if they concern the same lines.

    >>> rebased("a\nb\nc\n", "A\nb\nc\n", "a\nb\nc\nd\n")
    'A\nb\nc\nd\n'
    """
    if theirs in (base, ours):
        return ours
    # A last line without an ending may no longer be the last.
    base, ours, theirs = (
        _with_last_ending(text, newline_of(theirs)) for text in (base, ours, theirs)
    )
    own, other = list(line_changes(base, ours)), list(line_changes(base, theirs))
    changes = sorted([*other, *(change for change in own if change not in other)], key=_extent)
    lines, merged, done = lines_of(base), [], 0
    for change in changes:
        if change.start < done:
            return None
        merged += [*lines[done : change.start], *change.new]
        done = change.end
    return "".join([*merged, *lines[done:]])


def share_lines(base: str, one: str, other: str) -> bool:
    """Whether both texts have changed or removed some line of the base."""

    def touched(text: str) -> set[int]:
        changes = line_changes(_with_last_ending(base, "\n"), _with_last_ending(text, "\n"))
        return {index for change in changes for index in range(change.start, change.end)}

    return not touched(one).isdisjoint(touched(other))


def _with_last_ending(text: str, newline: str) -> str:
    return text if text.endswith(("\n", "\r")) else text + newline


def _extent(change: LineChange) -> tuple[int, int]:
    return change.start, change.end
