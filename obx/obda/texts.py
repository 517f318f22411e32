"""How texts compare.

Databases differ where two texts are alike but for letter case or trailing spaces. Only then is the
column's own database asked.

>>> padded = StoredText.of("OTA ", lambda difference: difference == "padding")
>>> are_equal(padded, "OTA"), are_equal(padded, "ota")
(True, False)
"""

import re
from collections.abc import Callable
from functools import lru_cache, partial

from obx.obda.errors import UntranslatableError
from obx.tables.database import Difference

# Whether a column's comparisons ignore a difference. None if that is not known.
Ignores = Callable[[Difference], bool | None]

_DIFFERENCES = {"padding": "trailing spaces", "case": "letter case", "case in LIKE": "letter case"}


class StoredText(str):
    """A text from a column."""

    ignores: Ignores

    @staticmethod
    def of(text: str, ignores: Ignores) -> "StoredText":
        stored = StoredText(text)
        stored.ignores = ignores
        return stored


def loosely(text: str) -> str:
    """Texts that any collation here takes for equal are the same in this form."""
    return text.rstrip(" ").casefold()


def are_equal(one: str, other: str) -> bool:
    if one == other or loosely(one) != loosely(other):
        return one == other
    differs_in_case = one.rstrip(" ") != other.rstrip(" ")
    differs_in_padding = one.casefold() != other.casefold()
    if differs_in_case and not _is_ignored("case", one, other):
        return False
    if differs_in_case:
        _require_ascii_case(
            _with_ascii_lowered(one.rstrip(" ")) == _with_ascii_lowered(other.rstrip(" "))
        )
    return not differs_in_padding or _is_ignored("padding", one, other)


def is_like(text: str, pattern: str) -> bool:
    if "\\" in pattern:
        raise UntranslatableError("its LIKE has a backslash, on which databases differ")
    exactly, in_any_case = _matches(text, pattern), _matches(text.lower(), pattern.lower())
    if exactly == in_any_case or not _is_ignored("case in LIKE", text):
        return exactly
    _require_ascii_case(
        _matches(_with_ascii_lowered(text), _with_ascii_lowered(pattern)) == in_any_case
    )
    return in_any_case


def applied(function: Callable[..., str | int], *texts: str) -> str | int:
    """A function gets a CHAR column's text without its padding."""
    unpadded = (
        own.rstrip(" ") if own.endswith(" ") and _is_ignored("padding", own) else own
        for own in texts
    )
    result = function(*unpadded)
    stored = next((own for own in texts if isinstance(own, StoredText)), None)
    if stored is None or not isinstance(result, str):
        return result
    return StoredText.of(result, partial(_after_a_function, stored.ignores))


def as_a_result(text: str) -> str:
    """A column's text once CASE or COALESCE has chosen it."""
    if not isinstance(text, StoredText):
        return text
    ignores = text.ignores
    return StoredText.of(
        text, lambda own: _after_a_function(ignores, own) if own == "case" else ignores(own)
    )


def _after_a_function(ignores: Ignores, difference: Difference) -> bool | None:
    """Some databases keep a column's collation for the result, and some drop it."""
    if difference == "padding":
        return False
    is_ignored = ignores(difference)
    return None if is_ignored and difference == "case" else is_ignored


def _require_ascii_case(is_enough: bool) -> None:
    if not is_enough:
        raise UntranslatableError("it depends on the case of letters beyond ASCII")


def _is_ignored(difference: Difference, *texts: str) -> bool:
    """Where two columns differ on it, which of them decides depends on the database."""
    stored = [own for own in texts if isinstance(own, StoredText)]
    if difference == "padding":
        stored = [own for own in stored if own.endswith(" ") or own.ignores(difference)]
    answers = {own.ignores(difference) for own in stored}
    if None in answers or len(answers) > 1:
        raise UntranslatableError(
            f"it depends on {_DIFFERENCES[difference]} in “{texts[0]}”, and obx cannot tell "
            "whether the database ignores that; with no --database it never can"
        )
    return True in answers


def _with_ascii_lowered(text: str) -> str:
    return text.encode(errors="surrogatepass").lower().decode(errors="surrogatepass")


def _matches(text: str, pattern: str) -> bool:
    return bool(_as_regex(pattern).fullmatch(text))


@lru_cache(maxsize=1024)
def _as_regex(pattern: str) -> re.Pattern[str]:
    """Each piece between two % takes its first match for good, so that no pattern is slow."""
    first, *rest = (re.escape(piece).replace("_", ".") for piece in pattern.split("%"))
    inner = "".join(f"(?>.*?{piece})" for piece in rest[:-1])
    return re.compile(first + inner + (f".*{rest[-1]}" if rest else ""), re.DOTALL)
