"""Lists, counts and shares in a sentence."""

from collections.abc import Iterable, Sequence


def listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def percent(part: float, whole: float) -> str:
    """A share that reads as none or all only if it is."""
    share = round(100 * part / (whole or 1))
    if 0 < part < whole and share in (0, 100):
        return "<1%" if share == 0 else ">99%"
    return f"{share}%"


def quoted_list(labels: Iterable[str]) -> str:
    return listed([f"“{label}”" for label in labels])


def told_apart(one: float, other: float) -> tuple[str, str]:
    """Two numbers to six digits, or to as many more as tell them apart.

    >>> told_apart(0.12345671, 0.12345678)
    ('0.1234567', '0.1234568')
    """
    spellings = ((f"{one:.{digits}g}", f"{other:.{digits}g}") for digits in range(6, 18))
    return next((pair for pair in spellings if pair[0] != pair[1]), (f"{one:g}", f"{other:g}"))


def no_answer(cause: str | None) -> str:
    return f"No answer: {cause}. Nothing is proved."


def none_found(tries: int, cut_short: str | None = None) -> str:
    cause = f" ({cut_short})" if cut_short else ""
    return f"none found in {tries:,} {'try' if tries == 1 else 'tries'}{cause}"


def first_numbers(noun: str, numbers: Sequence[int], most: int = 10) -> str:
    """
    >>> first_numbers("row", [4, 7, 9], most=2)
    'rows 4, 7 and 1 more'
    """
    more = [f"{len(numbers) - most:,} more"] if len(numbers) > most else []
    return f"{noun}{'s' * (len(numbers) > 1)} {listed([*map(str, numbers[:most]), *more])}"
