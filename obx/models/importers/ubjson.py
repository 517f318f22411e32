"""The part of UBJSON that XGBoost writes, read without XGBoost so that it can be checked first.

>>> decode(b"{U\\x01a[$l#U\\x02\\x00\\x00\\x00\\x07\\xff\\xff\\xff\\xff}")["a"].tolist()
[7, -1]
"""

from io import BytesIO
from typing import Any

import numpy as np

_NUMBERS = {
    b"i": ">i1",
    b"U": ">u1",
    b"I": ">i2",
    b"l": ">i4",
    b"L": ">i8",
    b"d": ">f4",
    b"D": ">f8",
}
_CONSTANTS = {b"T": True, b"F": False, b"Z": None}


def decode(content: bytes) -> Any:
    """Typed arrays come as NumPy arrays. Raises `ValueError` on anything malformed."""
    stream = BytesIO(content)
    return _value(stream, stream.read(1))


def _value(stream: BytesIO, marker: bytes) -> Any:
    if marker in _NUMBERS:
        return _numbers(stream, marker, 1)[0].item()
    if marker in _CONSTANTS:
        return _CONSTANTS[marker]
    if marker == b"S":
        return _text(stream, stream.read(1))
    if marker == b"[":
        return _array(stream)
    if marker != b"{":
        raise ValueError(f"malformed UBJSON at byte {stream.tell()}")
    members = {}
    while (marker := stream.read(1)) != b"}":
        name = _text(stream, marker)
        members[name] = _value(stream, stream.read(1))
    return members


def _array(stream: BytesIO) -> Any:
    marker = stream.read(1)
    if marker == b"$":
        kind = stream.read(2)[:1]
        return _numbers(stream, kind, _count(stream, stream.read(1)))
    if marker == b"#":
        return [_value(stream, stream.read(1)) for _ in range(_count(stream, stream.read(1)))]
    items = []
    while marker != b"]":
        items.append(_value(stream, marker))
        marker = stream.read(1)
    return items


def _text(stream: BytesIO, marker: bytes) -> str:
    return _exactly(stream, _count(stream, marker)).decode()


def _count(stream: BytesIO, marker: bytes) -> int:
    return int(_numbers(stream, marker, 1)[0])


def _numbers(stream: BytesIO, marker: bytes, count: int) -> Any:
    if marker not in _NUMBERS:
        raise ValueError(f"malformed UBJSON at byte {stream.tell()}")
    dtype = np.dtype(_NUMBERS[marker])
    return np.frombuffer(_exactly(stream, count * dtype.itemsize), dtype)


def _exactly(stream: BytesIO, size: int) -> bytes:
    content = stream.read(size)
    if len(content) != size:
        raise ValueError("the UBJSON ends too soon")
    return content
