"""The codes that a coded attribute's cells may hold: the classes at or below one class.

>>> codes = Codes.of("Sign", [Code("urn:x:1", "X:1", "Cough, dry"), Code("urn:x:2", "X:2", "Rash")])
>>> codes.number("x_2"), codes.listed_in("rash, Cough, dry"), codes.listed_in("['X:1']")
(1, [1, 0], [0])
"""

import re
import warnings
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple
from unicodedata import normalize

from obx.base.errors import DataError, did_you_mean

_JOINERS = re.compile(r"[\s_:]+")
# These never stand within a name. A comma and a space may.
_SEPARATORS = re.compile(r"[;|\t\r\n]")
_WRAPPING = " \"'<>"
_BRACKETS = "[]", "{}", "()"
# A label with more commas than this is found only if one of the `_SEPARATORS` sets it off.
_MOST_COMMAS = 8
# With more codes, a suggestion would take too long.
_MOST_SUGGESTED_FROM = 2000
_LONGEST_SHOWN = 80
_MOST_DESCRIBED = 5


class Code(NamedTuple):
    """`names` has other texts for it, in groups. A text means a code that has it in the earliest
    group, and the `id` and the `label` are in the first two."""

    iri: str
    id: str
    label: str
    names: Sequence[Sequence[str]] = ((), ())


# A table has the same few thousand codes again and again.
@lru_cache(maxsize=1 << 15)
def folded_name(text: str) -> str:
    """HP:0001250 and hp_0001250 are one name, and so are “Short stature” and short_stature."""
    return _JOINERS.sub(" ", normalize("NFC", text).casefold()).strip()


@dataclass(frozen=True, eq=False, repr=False)
class Codes:
    """A code's **number** is its index in `all`. `root` is the class above them, as it is written.

    The other fields are by folded name: the codes that it may mean, the code that has replaced it,
    and whether it is the id of an obsolete class that none has.
    """

    root: str
    all: tuple[Code, ...]
    named: Mapping[str, tuple[int, ...]]
    replaced: Mapping[str, int]
    obsolete: Collection[str]

    @staticmethod
    def of(
        root: str,
        codes: Sequence[Code],
        former_ids: Iterable[tuple[str, str]] = (),
        obsolete_ids: Iterable[str] = (),
    ) -> "Codes":
        """Each of the `former_ids` comes with the IRI of the class that now stands for it."""
        by_group: dict[int, dict[str, dict[int, None]]] = defaultdict(lambda: defaultdict(dict))
        for number, code in enumerate(codes):
            ids, labels, *others = code.names
            for group, names in enumerate([(code.id, *ids), (code.label, *labels), *others]):
                for name in dict.fromkeys(names):
                    by_group[group][folded_name(name)][number] = None
        named = {
            name: tuple(numbers)
            for group in sorted(by_group, reverse=True)
            for name, numbers in by_group[group].items()
        }
        number_of = {code.iri: number for number, code in enumerate(codes)}
        replaced = {folded_name(old): number_of[iri] for old, iri in former_ids if iri in number_of}
        brief = tuple(Code(code.iri, code.id, code.label) for code in codes)
        return Codes(root, brief, named, replaced, frozenset(map(folded_name, obsolete_ids)))

    def __len__(self) -> int:
        return len(self.all)

    def meanings(self, text: str) -> tuple[int, ...]:
        """The codes that the text may mean. Where letter case alone tells some apart, it does."""
        name = folded_name(text)
        numbers = self.named.get(name, ())
        if len(numbers) > 1:
            return tuple(n for n in numbers if text.strip() in self.all[n][:3]) or numbers
        if not numbers and name in self.replaced:
            return (self.replaced[name],)
        return numbers

    def number(self, text: str) -> int:
        """The one code that the text means. A former id is followed, with a warning."""
        numbers = self.meanings(text)
        if len(numbers) != 1:
            raise DataError(self._why_no_code(text.strip(), numbers))
        if folded_name(text) not in self.named:
            message = f"{text.strip()} is a former id, and is read as {self.describe(numbers[0])}"
            warnings.warn(message, stacklevel=2)
        return numbers[0]

    def listed_in(self, text: str) -> list[int]:
        """The codes in a cell's text. It may be a list as Python, JSON or SQL writes one."""
        text = text.strip()
        if text[:1] + text[-1:] in _BRACKETS and not self.meanings(text):
            text = text[1:-1]
        pieces = _SEPARATORS.split(text)
        names = (name for piece in pieces for name in self._names_in(piece, len(pieces) > 1))
        return list(map(self.number, names))

    def describe(self, number: int) -> str:
        code = self.all[number]
        return code.id if code.label == code.id else f"{code.id} ({code.label})"

    def describe_all(self, numbers: Sequence[int]) -> str:
        more = len(numbers) - _MOST_DESCRIBED
        described = ", ".join(map(self.describe, numbers[:_MOST_DESCRIBED]))
        return f"{described} and {more:,} more" if more > 0 else described

    def _names_in(self, piece: str, is_set_off: bool) -> list[str]:
        """Cut at each comma that is no part of a label."""
        if "," not in piece:
            return self._words_of(piece)
        parts = piece.split(",")
        names = []
        while parts:
            lengths = reversed(range(2, min(len(parts), _MOST_COMMAS + 1) + 1))
            length = next((n for n in lengths if self._is_name(",".join(parts[:n]))), 1)
            taken, parts = parts[:length], parts[length:]
            is_quoted = taken[0].lstrip()[:1] in ("'", '"')
            if length > 1 and not (is_set_off or is_quoted) and all(map(self._is_name, taken)):
                raise DataError(
                    f"“{','.join(taken).strip()}” is one code's name, and also a list of several; "
                    "separate the codes by semicolons"
                )
            names += self._words_of(",".join(taken))
        return names

    def _words_of(self, text: str) -> list[str]:
        """Ids may be separated by spaces alone."""
        if self.meanings(text):
            return [text.strip()]
        name, words = text.strip(_WRAPPING), [word.strip(_WRAPPING) for word in text.split()]
        if not self.meanings(name) and any(map(self._is_id, words)):
            return words
        return [name] if name else []

    def _is_name(self, text: str) -> bool:
        return bool(self.meanings(text) or self.meanings(text.strip(_WRAPPING)))

    def _is_id(self, word: str) -> bool:
        """And not just a word of some label that is misspelt."""
        ids = (self.all[number].id for number in self.meanings(word))
        return word in ids or (any(map(str.isdigit, word)) and self._is_name(word))

    def _why_no_code(self, text: str, numbers: Sequence[int]) -> str:
        shown = f"“{text[:_LONGEST_SHOWN]}”"
        if numbers:
            return f"{shown} may be any of {self.describe_all(numbers)}; write its id"
        if folded_name(text) in self.obsolete:
            return f"{shown} is obsolete, and no one code at or below {self.root} has replaced it"
        hint = ""
        # An id that is a digit away from another says nothing of what was meant.
        if len(self) <= _MOST_SUGGESTED_FROM and not any(map(str.isdigit, text)):
            hint = did_you_mean(text[:_LONGEST_SHOWN], self.named)
        return f"{shown} is no code at or below {self.root}{hint}"
