"""Content as text to be hashed. Stored runs hold such hashes, so the text must never change.

A class says how it is written in `stored_as`: a tag, and the fields that make its content. The tags
were fixed by format 1, and do not follow the classes' names.
"""

from collections.abc import Iterable
from hashlib import sha256

# A formula whose parts are shared can be exponentially long as text.
_LONGEST_PART = 10_000_000


def content_text(thing: object, known: dict[int, str] | None = None) -> str:
    known = {} if known is None else known
    if shape := getattr(thing, "stored_as", None):
        if id(thing) not in known:
            tag, *names = shape.split()
            parts = ", ".join(f"{n}={content_text(getattr(thing, n), known)}" for n in names)
            known[id(thing)] = f"{tag}({parts if len(parts) < _LONGEST_PART else digest([parts])})"
        return known[id(thing)]
    if not isinstance(thing, tuple | list | dict):
        return repr(thing)
    if isinstance(thing, dict):
        return "{" + ", ".join(f"{k!r}: {content_text(v, known)}" for k, v in thing.items()) + "}"
    items = ", ".join(content_text(item, known) for item in thing)
    return f"[{items}]" if isinstance(thing, list) else f"({items}{',' * (len(thing) == 1)})"


def digest(parts: Iterable[str | memoryview]) -> str:
    hashed = sha256()
    for part in parts:
        hashed.update(part.encode() if isinstance(part, str) else part)
    return hashed.hexdigest()
