"""Numbers as spreadsheets write them, with a decimal comma or with groups of thousands.

>>> [with_point(text) for text in ("2,5", "1.234,5", "1,234,567", "7")]
['2.5', '1234.5', '1234567', '7']
>>> is_ambiguous("1,234"), is_ambiguous("0,234")
(True, False)
"""

import re

# An amount of money or a percentage. What number the model was given for it, only its user knows.
DECORATED_NUMBER = re.compile(r"\(?-?[$€£¥₹] ?-?[\d.,]+\)?|-?[\d.,]+ ?[%$€£¥₹]")
PLAIN_NUMBERS = "write the plain number that the model is given, with no sign of money or percent"

_AMBIGUOUS = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_DECIMAL = re.compile(r"[+-]?(?=.*[0-9])[0-9]*(?P<mark>[.,])[0-9]*([eE][+-]?[0-9]+)?")
_GROUPED = re.compile(
    r"[+-]?[1-9][0-9]{0,2}(?P<group>[.,'’ \xa0\u202f])[0-9]{3}((?P=group)[0-9]{3})*"
    r"((?!(?P=group))(?P<mark>[.,])[0-9]+)?"
)


def is_ambiguous(text: str) -> bool:
    """Whether the one mark could as well group thousands as start the decimals."""
    return bool(_AMBIGUOUS.fullmatch(text))


def decimal_mark(text: str) -> str | None:
    """The decimal mark that a number shows beyond doubt."""
    match = None if is_ambiguous(text) else _DECIMAL.fullmatch(text) or _GROUPED.fullmatch(text)
    return match["mark"] if match else None


def with_point(text: str) -> str:
    """Rewrite a number with a decimal point and no groups of thousands.

    A single mark is taken as the decimal mark. A text that is no number is returned unchanged.
    """
    if _DECIMAL.fullmatch(text):
        return text.replace(",", ".")
    if grouped := _GROUPED.fullmatch(text):
        return text.replace(grouped["group"], "").replace(",", ".")
    return text
