"""The numbers in a column that seem to be codes, and not amounts.

>>> outlying_codes(pd.Series([*range(30), *[999] * 6, *[-9] * 5]))
[-9, 999]
"""

import re
from collections.abc import Sequence

import pandas as pd

# Codes are shared by so many rows at least, and by this share of them.
_LEAST_ROWS, _LEAST_SHARE = 5, 0.001
_MOST_CODES_AT_AN_END = 4
_LEAST_AMOUNTS = 3
# With so many amounts, none negative, a few negative numbers stand out even if they are close by.
_MANY_AMOUNTS = 10
# Such as 98 and 9999. They stand out from this share of the amounts' range beyond it.
_NINES = re.compile(r"9+[6-9](\.9*0?)?")
_GAP_BEFORE_NINES = 0.1


def outlying_codes(column: pd.Series) -> list[int | float]:
    counts = column.value_counts().sort_index()
    least = max(_LEAST_ROWS, _LEAST_SHARE * len(column))
    rows = dict(zip(counts.index.tolist(), counts.tolist(), strict=True))
    amounts = list(rows)
    # A far code at one end hides those at the other, so the first end is looked at twice.
    for is_top in True, False, True:
        for size in range(1, min(_MOST_CODES_AT_AN_END, len(amounts) - _LEAST_AMOUNTS) + 1):
            cut = len(amounts) - size if is_top else size
            codes, rest = (
                (amounts[cut:], amounts[:cut]) if is_top else (amounts[:cut], amounts[cut:])
            )
            if max(rows[code] for code in codes) >= least and _stand_out(codes, rest):
                amounts = rest
                break
    return sorted(rows.keys() - amounts)


def _stand_out(codes: Sequence[float], amounts: Sequence[float]) -> bool:
    """Both are in rising order, and the codes all lie to one side."""
    width = amounts[-1] - amounts[0]
    gap = max(codes[0] - amounts[-1], amounts[0] - codes[-1])
    if all(_NINES.fullmatch(repr(code)) for code in codes):
        return gap > max(1, _GAP_BEFORE_NINES * width)
    if any(code != int(code) for code in codes) or len(amounts) <= 2 * len(codes):
        return False
    are_negative = codes[-1] < 0 <= amounts[0]
    return gap > width or (are_negative and (len(amounts) >= _MANY_AMOUNTS or codes[-1] < -2))
