"""JSON whose objects nest as deep as a tree can, which is deeper than Python may recurse."""

import json
import re
from collections import deque
from functools import partial
from typing import Any

from obx.base.errors import LimitError, ModelError
from obx.foil.boolean.circuits import MAX_DIMENSION

# A brace, or all up to the next one that is not in a string.
_PIECE = re.compile(r'[{}]|(?:[^"{}]++|"(?:[^"\\]++|\\.)*+"?)++', re.DOTALL)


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
    """Decode each object as it closes; in the one around it, NaN then stands for its value."""
    opened: list[tuple[list[str], deque[Any]]] = [([], deque())]

    def close() -> Any:
        pieces, inner = opened.pop()
        try:
            return loads("".join(pieces), parse_constant=lambda _: inner.popleft())
        except (IndexError, json.JSONDecodeError):
            raise ValueError(f"an object at depth {len(opened):,} is malformed") from None

    for match in _PIECE.finditer(text):
        if match[0] == "{":
            opened.append(([], deque()))
            if len(opened) > MAX_DIMENSION + 2:
                raise LimitError(f"it is nested deeper than the limit of {MAX_DIMENSION:,} levels")
        opened[-1][0].append(match[0])
        if match[0] == "}" and len(opened) > 1:
            value = close()
            opened[-1][0].append(" NaN ")
            opened[-1][1].append(value)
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
