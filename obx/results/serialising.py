"""The one way from a result to JSON.

>>> from dataclasses import dataclass
>>> @dataclass
... class Sample:
...     names: tuple[str, ...]
...     rows: int | None = only_with("rows")
...     _hidden: int = 0
>>> json_fields(Sample(("a", "b"), rows=None))
{'names': ['a', 'b']}
"""

from collections.abc import Collection
from dataclasses import field, fields, is_dataclass
from functools import cache
from typing import Any

# Stored results and journals carry this number. Fields may be added without changing it.
FORMAT = 1

Json = dict[str, Any]

_SCALARS = frozenset({str, int, float, bool, type(None)})


def only_with(name: str, default: Any = None) -> Any:
    """A dataclass field that the JSON leaves out while the field `name` is None or False."""
    return field(default=default, metadata={"only_with": name})


def json_fields(thing: Any, leaving_out: Collection[str] = ()) -> dict[str, Any]:
    """The public fields of a dataclass."""
    return {
        name: json_value(getattr(thing, name))
        for name, needed in _public_fields(thing.__class__)
        if name not in leaving_out and (needed is None or _is_set(getattr(thing, needed)))
    }


def json_value(value: Any) -> Any:
    """A copy that shares nothing with the value, made of lists, dictionaries and scalars."""
    if type(value) in _SCALARS:
        return value
    if isinstance(value, tuple | list):
        return [json_value(item) for item in value]
    if isinstance(value, dict):
        return {key: json_value(item) for key, item in value.items()}
    if hasattr(value, "to_dict"):
        return value.to_dict()
    return json_fields(value) if is_dataclass(value) else value


def _is_set(value: Any) -> bool:
    return value is not None and value is not False


@cache
def _public_fields(kind: Any) -> tuple[tuple[str, str | None], ...]:
    """Each one's name, and the name of the field that it is shown `only_with`."""
    public = (own for own in fields(kind) if not own.name.startswith("_"))
    return tuple((own.name, own.metadata.get("only_with")) for own in public)
