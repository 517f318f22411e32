"""How a command line writes lists and tables of values. Each option may be given several times."""

import csv
import re
from collections.abc import Iterator, Sequence

from obx.base.errors import QueryError

# A field that begins with a 'label'. Text in double quotes is matched only to be passed over.
_LABEL_FIELD = re.compile(
    r"""
    "[^"]*"
    | (?:^|(?<=,)) [ ]* (?P<field> (?:no[ ])? '(?:[^'"\\\n]|\\.)*' (?:=[^,"\n]*)? ) (?=[ ]*(,|$))
    """,
    re.MULTILINE | re.VERBOSE,
)


def read_names(texts: Sequence[str], flag: str) -> list[str]:
    """Names between commas; one that has a comma goes in double quotes, unless it is a 'label'.

    >>> read_names(['age, "rent, monthly"', "'cough, dry', sex"], "--frozen")
    ['age', 'rent, monthly', "'cough, dry'", 'sex']
    >>> read_names(["\\"a, 'b, c', d\\", 'e, f'=2"], "--costs")
    ["a, 'b, c', d", "'e, f'=2"]
    """
    quoted = _LABEL_FIELD.sub(_in_double_quotes, "\n".join(texts))
    lines = csv.reader(quoted.splitlines(), skipinitialspace=True)
    return [name.strip().strip("`") for line in lines for name in line if name.strip()]


def read_numbers(texts: Sequence[str], flag: str) -> list[float]:
    return [_number(text, flag) for text in read_names(texts, flag)]


def read_costs(texts: Sequence[str], flag: str) -> dict[str, float] | str:
    """
    >>> read_costs(["age=1,debt=0.5"], "--costs"), read_costs(["spread"], "--costs")
    ({'age': 1.0, 'debt': 0.5}, 'spread')
    """
    if read_names(texts, flag) == ["spread"]:
        return "spread"
    return {name: _number(cost, flag) for name, cost in _settings(texts, flag)}


def read_bounds(texts: Sequence[str], flag: str) -> dict[str, Sequence[object]]:
    """
    >>> read_bounds(["age=18..,housing=own|rent"], "--bounds")
    {'age': [18.0, None], 'housing': ['own', 'rent']}
    """
    return {name: _range_or_choices(text, flag) for name, text in _settings(texts, flag)}


def _in_double_quotes(match: re.Match[str]) -> str:
    return f'"{match["field"]}"' if match["field"] else match[0]


def _settings(texts: Sequence[str], flag: str) -> Iterator[tuple[str, str]]:
    for setting in read_names(texts, flag):
        name, sign, value = setting.rpartition("=")
        if not sign:
            raise QueryError(f"{flag} takes NAME=VALUE between commas, not {value}")
        yield name.strip().strip("`"), value.strip()


def _range_or_choices(text: str, flag: str) -> Sequence[object]:
    if ".." not in text:
        return text.split("|")
    return [_number(end, flag) if end.strip() else None for end in text.split("..")]


def _number(text: str, flag: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise QueryError(f"{flag} takes numbers, not {text}") from None
