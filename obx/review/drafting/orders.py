"""Categories with an evident order: the words of a usual scale, grades, or ranges of numbers.

>>> evident_order("savings", ["over 1,000", "unknown", "100 to 500", "<100", "500 to 1,000"])
['<100', '100 to 500', '500 to 1,000', 'over 1,000']
>>> evident_order("risk", ["High", "Low", "very_high"]), evident_order("town", ["A", "B", "C"])
(['Low', 'High', 'very_high'], None)
"""

import math
import re
from collections.abc import Sequence
from itertools import pairwise

_LEAST_CATEGORIES = 3
_SCALES = (
    "none, very low, low, medium low, medium, mid, moderate, normal, average, medium high, high, "
    "very high, extreme, critical",
    "very bad, very poor, bad, poor, below average, fair, average, ok, above average, good, "
    "very good, great, excellent, outstanding",
    "no, never, rarely, seldom, occasionally, sometimes, often, frequently, usually, always",
    "never, yearly, monthly, weekly, daily",
    "none, absent, minimal, slight, mild, moderate, severe, very severe, profound, critical",
    "tiny, very small, small, medium, big, large, very large, extra large, huge",
    "xxs, xs, s, m, l, xl, xxl",
    "none, little, moderate, quite rich, rich",
    "strongly disagree, disagree, neutral, agree, strongly agree",
    "very dissatisfied, dissatisfied, neutral, satisfied, very satisfied",
    "none, primary, secondary, high school, some college, college, associate, bachelor, bachelors, "
    "university, tertiary, master, masters, graduate, postgraduate, doctorate, phd",
    "beginner, junior, intermediate, mid, advanced, senior, expert",
    "free, basic, standard, plus, premium",
    "bronze, silver, gold, platinum, diamond",
    "infant, child, teen, young, adult, middle aged, old, senior, elderly",
    "month to month, monthly, quarterly, one year, yearly, two year, three year",
    "first, second, third, fourth, fifth",
    "i, ii, iii, iv, v, vi",
)
_GRADED = re.compile(r"grade|rating|tier|level|band|rank", re.IGNORECASE)
_GRADE = re.compile("[a-h][1-9]?")
# These have no place in an order.
_UNPLACED = {"?", "unknown", "other", "others", "not given", "not known", "na", "n/a", "missing"}

_NUMBER = re.compile(r"(?:(?<![\w)])-)?[0-9]+(?:,[0-9]{3})*(?:\.[0-9]+)?|-?inf\b")
_BELOW = re.compile(r"[<≤]|under|below|less|fewer|up to|at most")
_ABOVE = re.compile(r"[>≥+]|over|above|more|at least|plus|older")
_JOINING = re.compile(r"\b(than|to|or|and|from|between|x)\b")


def evident_order(name: str, categories: Sequence[str]) -> list[str] | None:
    """The categories from the lowest up, without those such as "unknown"; or None."""
    placed = {own: _words(own) for own in categories if _words(own) not in _UNPLACED}
    if len(set(placed.values())) < max(len(placed), _LEAST_CATEGORIES):
        return None
    if _GRADED.search(name) and all(map(_GRADE.fullmatch, placed.values())):
        return sorted(placed, key=placed.__getitem__)
    for scale in (own.split(", ") for own in _SCALES):
        if (ranks := _ranks_in(scale, placed)) is not None:
            return sorted(placed, key=ranks.__getitem__)
    return _by_ranges(placed)


def _words(category: str) -> str:
    return " ".join(re.sub(r"_|(?<=[a-z])-(?=[a-z])", " ", category.casefold()).split())


def _ranks_in(scale: Sequence[str], placed: dict[str, str]) -> dict[str, int] | None:
    if not set(placed.values()) <= set(scale):
        return None
    return {category: scale.index(words) for category, words in placed.items()}


def _by_ranges(placed: dict[str, str]) -> list[str] | None:
    """Each must be an amount or a range, all in one unit, and no two may overlap."""
    ranges, units = {}, set()
    for category, words in placed.items():
        numbers = [float(own.replace(",", "")) for own in _NUMBER.findall(words)]
        rest = _NUMBER.sub(" ", words)
        unit = _JOINING.sub(" ", _ABOVE.sub(" ", _BELOW.sub(" ", rest)))
        letters = re.findall(r"[^\W\d]+", unit)
        # Such as A11.
        is_code = letters and words.startswith(letters[0])
        if len(numbers) not in (1, 2) or numbers != sorted(numbers) or is_code:
            return None
        units.add(frozenset(own.removesuffix("s") for own in letters))
        low, high = numbers[0], numbers[-1]
        if len(numbers) == 1:
            low = -math.inf if _BELOW.search(rest) else low
            high = math.inf if _ABOVE.search(rest) else high
        ranges[category] = low, high
    in_order = sorted(ranges, key=ranges.__getitem__)
    spans = [ranges[category] for category in in_order]
    are_apart = all(one != other and one[1] <= other[0] for one, other in pairwise(spans))
    has_ranges = any(low < high for low, high in spans) or units != {frozenset()}
    return in_order if are_apart and has_ranges and len(units - {frozenset()}) <= 1 else None
