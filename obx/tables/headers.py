"""Matching names to a table's headers, however those are typed.

>>> match_headers(["chest_pain", "age"], ["AGE ", "Chest-Pain"])
{'chest_pain': [1], 'age': [0]}
"""

import re
from collections.abc import Sequence
from unicodedata import normalize


def folded(text: str) -> str:
    """The text in a form that ignores letter case and stray spaces."""
    return normalize("NFC", " ".join(text.removeprefix("\ufeff").split())).casefold()


def _folded_words(text: str) -> str:
    """Like `folded`, but it also ignores full-width forms, and what joins the words."""
    return re.sub(r"(?<=\w)[\s_\-‐–]+(?=\w)", " ", folded(normalize("NFKC", text)))


def match_headers(names: Sequence[str], headers: Sequence[str]) -> dict[str, list[int]]:
    """The indices of the headers that each name may mean.

    Exact matches are tried first, and then looser ones for the names that are left. A header that
    would fit two names equally well fits neither.
    """
    found: dict[str, list[int]] = {}
    unmatched = dict(enumerate(headers))
    for normal_form in (str, folded, _folded_words):
        wanted: dict[str, list[str]] = {}
        for name in names:
            if name not in found:
                wanted.setdefault(normal_form(name), []).append(name)
        if not wanted:
            break
        for index, header in list(unmatched.items()):
            fitting = wanted.get(normal_form(header), [])
            if len(fitting) == 1:
                found.setdefault(fitting[0], []).append(index)
                del unmatched[index]
    return {name: found[name] for name in names if name in found}
