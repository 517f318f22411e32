"""JSON whose objects nest as deep as a tree can, which is deeper than Python may recurse."""

import json
import re
from collections import deque
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from obx.base.errors import LimitError, ModelError
from obx.foil.boolean.circuits import MAX_DIMENSION

# A piece is one brace, or all the text up to the next brace that is outside a string.
_PIECE = re.compile(r'[{}]|(?:[^"{}]++|"(?:[^"\\]++|\\.)*+"?)++', re.DOTALL)


@dataclass
class _OpenObject:
    """The text of an object so far, and the decoded objects within it."""

    pieces: list[str] = field(default_factory=list)
    inner: deque[Any] = field(default_factory=deque)


def parse_json(text: str) -> Any:
    loads = partial(json.loads, object_pairs_hook=_without_repeats, parse_float=_number)
    try:
        try:
            return loads(text)
        except RecursionError:
            return _innermost_first(text, loads)
    except ValueError as error:
        raise ModelError(f"it is not valid JSON: {error}") from None
    except RecursionError:
        raise LimitError("its lists are nested too deeply") from None


def _innermost_first(text: str, loads: "partial[Any]") -> Any:
    """Decode each object as it closes, so that `loads` never sees one within another.

    In the text of the object around it, NaN then stands for its value.
    """
    opened = [_OpenObject()]

    def close() -> Any:
        last = opened.pop()
        try:
            return loads("".join(last.pieces), parse_constant=lambda _: last.inner.popleft())
        except (IndexError, json.JSONDecodeError):
            raise ValueError(f"an object at depth {len(opened):,} is malformed") from None

    for match in _PIECE.finditer(text):
        piece = match[0]
        if piece == "{":
            opened.append(_OpenObject())
            if len(opened) > MAX_DIMENSION + 2:
                raise LimitError(f"it is nested deeper than the limit of {MAX_DIMENSION:,} levels")
        opened[-1].pieces.append(piece)
        if piece == "}" and len(opened) > 1:
            value = close()
            opened[-1].pieces.append(" NaN ")
            opened[-1].inner.append(value)
    return close()


def _number(text: str) -> int | float:
    number = float(text)
    return int(number) if number.is_integer() else number


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for key, value in pairs:
        if key in members:
            raise ModelError(f"an object has two members named {key!r}")
        members[key] = value
    return members
