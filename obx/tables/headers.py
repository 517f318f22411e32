"""Matching names to a table's headers, however those are typed.

>>> match_headers(["chest_pain", "age"], ["AGE ", "Chest-Pain"])
{'chest_pain': [1], 'age': [0]}
"""

import re
from collections.abc import Sequence
from unicodedata import normalize


def folded(text: str) -> str:
    """Without regard to letter case and stray spaces."""
    return normalize("NFC", " ".join(text.removeprefix("\ufeff").split())).casefold()


def _words(text: str) -> str:
    """Also without regard to full-width forms, and to what joins the words."""
    return re.sub(r"(?<=\w)[\s_\-‐–]+(?=\w)", " ", folded(normalize("NFKC", text)))


def match_headers(names: Sequence[str], headers: Sequence[str]) -> dict[str, list[int]]:
    """The columns that each name may mean, by the closest spelling that has any.

    A header that would fit two names equally well fits neither.
    """
    found: dict[str, list[int]] = {}
    spare = dict(enumerate(headers))
    for spelling in (str, folded, _words):
        wanted: dict[str, list[str]] = {}
        for name in names:
            if name not in found:
                wanted.setdefault(spelling(name), []).append(name)
        for index, header in list(spare.items()) if wanted else ():
            if len(fitting := wanted.get(spelling(header), [])) == 1:
                found.setdefault(fitting[0], []).append(index)
                del spare[index]
    return {name: found[name] for name in names if name in found}
