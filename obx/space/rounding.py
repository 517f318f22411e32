"""Round numbers, and conditions that are spelled with them.

>>> paid = Attribute.integer("paid", 0)
>>> spell_roundly(paid, ValueSet.between(0, 1999))
['paid < 2000']
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from fractions import Fraction

from obx.space.attributes import Attribute, float_key
from obx.space.spelling import spell_condition, spell_key, spell_name
from obx.space.valuesets import MISSING, ValueSet

# A number with more characters than this is taken to come from a float cast, as 2.4999998807 does.
_LONGEST_NUMBER = 9
# The libraries' thresholds at zero come out at such sizes as 1e-35 and 7e-46.
_TRACE_OF_ZERO = 1e-30
_LARGEST_STEP_FROM_ZERO = Fraction(1, 1000)


def digits_of(attribute: Attribute, key: int) -> int:
    """The significant digits of a value; zero has none."""
    return len(_decimal(attribute, key).normalize().as_tuple().digits) if key else 0


def is_trace_of_zero(attribute: Attribute, key: int) -> bool:
    """Whether the value is a tiny number that a library's threshold at zero has left behind."""
    return attribute.kind == "real" and 0 < abs(key) < float_key(_TRACE_OF_ZERO)


def is_unreadable(attribute: Attribute, key: int) -> bool:
    is_long = attribute.kind == "real" and len(spell_key(attribute, key)) > _LONGEST_NUMBER
    return is_long or is_trace_of_zero(attribute, key)


def with_readable_ends(
    attribute: Attribute, values: ValueSet, kept: Sequence[int], closeness: float = 1e-3
) -> ValueSet:
    """The values, with each unreadable end moved inward to a round number.

    An end moves by at most `closeness` times its size, and past none of the sorted keys in `kept`.

    >>> years = Attribute.real("years")
    >>> above = years.at_least(Fraction(1, 10**35)) & years.at_most(Fraction("2.4999998807"))
    >>> spell_roundly(years, with_readable_ends(years, above, [years.key(0.5)]))
    ['years >= 0.001 and years <= 2.499']
    """
    for first, last in attribute.ranges(values):
        for end, inward, other_end in (first, 1, last), (last, -1, first):
            if not _needs_rounding(attribute, end, beyond=end - inward):
                continue
            nearest_kept = _nearest_inward(kept, end, inward)
            room = abs(other_end - end)
            if nearest_kept is not None:
                room = min(room, abs(nearest_kept - end))
            candidates = _round_keys(attribute, end, inward, nearest_kept, closeness)
            new_end = next((key for key in candidates if abs(key - end) <= room), end)
            # The other end may have moved past this key already.
            if new_end in values:
                passed = ValueSet.between(*sorted((end, new_end))) - ValueSet.of(new_end)
                values -= passed - attribute.special
    return values


def _needs_rounding(attribute: Attribute, end: int, beyond: int) -> bool:
    # The domain's own end is not written at all.
    if not _is_within_range(attribute, beyond):
        return False
    # A readable number just beyond the end will do, as in `x > 2.5`.
    return is_unreadable(attribute, end) and is_unreadable(attribute, beyond)


def _is_within_range(attribute: Attribute, key: int) -> bool:
    return attribute.regular.first <= key <= attribute.regular.last


def _nearest_inward(keys: Sequence[int], end: int, inward: int) -> int | None:
    index = bisect_left(keys, end) if inward > 0 else bisect_right(keys, end) - 1
    return keys[index] if 0 <= index < len(keys) and keys[index] != MISSING else None


def _round_keys(
    attribute: Attribute, end: int, inward: int, nearest: int | None, closeness: float
) -> Iterator[int]:
    """Round numbers on the inner side of an end, the roundest first."""
    if not is_trace_of_zero(attribute, end):
        number = attribute.number(end)
        rounding = ROUND_CEILING if inward > 0 else ROUND_FLOOR
        for digits in range(1, digits_of(attribute, end)):
            near = rounded(attribute, end, digits, rounding)
            if abs(near - number) <= closeness * abs(number):
                yield attribute.key(float(near))
    elif end * inward < 0:
        yield 0  # Zero itself lies just inside the end.
    else:
        # The end is too small to give a readable step, so the nearest kept value sets the scale.
        size = 1 if nearest is None else abs(attribute.number(nearest))
        step = _LARGEST_STEP_FROM_ZERO
        while step * 10 > size:
            step /= 10
        yield attribute.key(float(inward * step))


def rounded(attribute: Attribute, key: int, digits: int, rounding: str) -> Fraction:
    return Fraction(Context(digits, rounding).plus(_decimal(attribute, key)))


def _decimal(attribute: Attribute, key: int) -> Decimal:
    return Decimal(repr(attribute.value(key)))


def spell_roundly(attribute: Attribute, values: ValueSet) -> list[str]:
    """The condition that these values meet, as alternatives to be joined by “or”."""
    name, present = spell_name(attribute.name), values.present
    if attribute.is_numeric and not attribute.regular <= present:
        codes = [(key, key) for key in (present & attribute.special).keys()]  # noqa: SIM118
        choices = [
            " and ".join(f"{name} {sign} {number}" for sign, number in round_ends(attribute, *span))
            for span in [*attribute.ranges(present), *codes]
        ]
    else:
        choices = [spell_condition(attribute, present)] if present else []
    return [*choices, f"{name} is missing"] if MISSING in values else choices


def round_ends(attribute: Attribute, first: int, last: int) -> Iterator[tuple[str, str]]:
    """An interval's bounds, each strict if that makes the number rounder."""
    if first == last:
        yield "=", spell_key(attribute, first)
        return
    for sign, inside, outside in (">", first, first - 1), ("<", last, last + 1):
        if not _is_within_range(attribute, outside):
            continue
        if digits_of(attribute, outside) < digits_of(attribute, inside):
            yield sign, spell_key(attribute, outside)
        else:
            yield f"{sign}=", spell_key(attribute, inside)


def in_words(attribute: Attribute, values: ValueSet) -> str:
    """A condition as a label, such as "paid under 2000"."""
    if attribute.flag:
        where = f" in {attribute.flag.shown_set}" if attribute.flag.shown_set else ""
        return f"“{attribute.label}” itself {'recorded' if 1 in values else 'not recorded'}{where}"
    name = attribute.label or attribute.name.replace("_", " ")
    words = value_words(attribute, values)
    # Two numbers in a row, as in "delay 1 2", cannot be read.
    needs_verb = name[-1:].isdigit() and words.lstrip("-")[:1].isdigit()
    return f"{name} is {words}" if needs_verb else f"{name} {words}"


def value_words(attribute: Attribute, values: ValueSet) -> str:
    """Some values in words, such as "under 2000 or missing"."""
    present = values.present
    others = attribute.domain.present - values
    if not others:
        choices = ["known"]
    elif attribute.is_numeric and not attribute.regular <= present:
        spans = (round_ends(attribute, *span) for span in attribute.ranges(present))
        choices = [_interval_words(list(ends)) for ends in spans]
        choices += _categories(attribute, present & attribute.special)
    elif others.size < present.size:
        choices = ["other than " + " or ".join(_categories(attribute, others))]
    else:
        choices = _categories(attribute, present)
    if MISSING in values:
        # After "other than", it would read as one more exception.
        has_exceptions = any(choice.startswith("other than") for choice in choices)
        choices.insert(0 if has_exceptions else len(choices), "missing")
    return " or ".join(choices)


def _interval_words(ends: Sequence[tuple[str, str]]) -> str:
    alone = {"=": "", ">": "over ", ">=": "from ", "<": "under ", "<=": "up to "}
    words = alone if len(ends) == 1 else {**alone, ">=": "", "<=": ""}
    return " to ".join(words[sign] + at for sign, at in ends)


def _categories(attribute: Attribute, values: ValueSet) -> list[str]:
    if coded := attribute.coded:
        return list(dict.fromkeys(map(coded.label, values.keys())))
    return [_category_words(attribute, key) for key in values.keys()]  # noqa: SIM118


def _category_words(attribute: Attribute, key: int) -> str:
    if label := attribute.special_label(key):
        return label
    category = attribute.value(key)
    return category.replace("_", " ") if isinstance(category, str) else spell_key(attribute, key)
