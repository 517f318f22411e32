"""Round numbers, and conditions that are spelled with them.

>>> paid = Attribute.integer("paid", 0)
>>> spell_roundly(paid, ValueSet.between(0, 1999))
['paid < 2000']
"""

from collections.abc import Iterator, Sequence
from decimal import Context, Decimal
from fractions import Fraction

from obx.space.attributes import Attribute
from obx.space.spelling import spell_condition, spell_key, spell_name
from obx.space.valuesets import MISSING, ValueSet


def digits_of(attribute: Attribute, key: int) -> int:
    """The significant digits of a value."""
    return len(_decimal(attribute, key).normalize().as_tuple().digits)


def rounded(attribute: Attribute, key: int, digits: int, rounding: str) -> Fraction:
    return Fraction(Context(digits, rounding).plus(_decimal(attribute, key)))


def _decimal(attribute: Attribute, key: int) -> Decimal:
    return Decimal(repr(attribute.value(key)))


def spell_roundly(attribute: Attribute, values: ValueSet) -> list[str]:
    """The alternatives that together are the condition."""
    name, present = spell_name(attribute.name), values.present
    if attribute.is_numeric and present != attribute.domain.present:
        spans = (_ends(attribute, *span) for span in present.spans())
        choices = [" and ".join(f"{name} {sign} {at}" for sign, at in ends) for ends in spans]
    else:
        choices = [spell_condition(attribute, present)] if present else []
    return [*choices, f"{name} is missing"] if MISSING in values else choices


def _ends(attribute: Attribute, first: int, last: int) -> Iterator[tuple[str, str]]:
    """An interval's bounds, each strict if that makes the number rounder."""
    if first == last:
        yield "=", spell_key(attribute, first)
        return
    for sign, inside, outside in (">", first, first - 1), ("<", last, last + 1):
        if outside in attribute.domain:
            is_strict = digits_of(attribute, outside) < digits_of(attribute, inside)
            yield (
                (sign, spell_key(attribute, outside))
                if is_strict
                else (f"{sign}=", spell_key(attribute, inside))
            )


def in_words(attribute: Attribute, values: ValueSet) -> str:
    """A condition as a label, such as "paid under 2000"."""
    present, others = values.present, attribute.domain.present - values
    if not others:
        choices = ["known"]
    elif attribute.is_numeric:
        spans = (_ends(attribute, *span) for span in present.spans())
        choices = [_interval_words(list(ends)) for ends in spans]
    elif others.size < present.size:
        choices = ["other than " + " or ".join(_categories(attribute, others))]
    else:
        choices = _categories(attribute, present)
    missing = ["missing"] if MISSING in values else []
    return f"{attribute.name.replace('_', ' ')} {' or '.join([*choices, *missing])}"


def _interval_words(ends: Sequence[tuple[str, str]]) -> str:
    alone = {"=": "", ">": "over ", ">=": "from ", "<": "under ", "<=": "up to "}
    words = alone if len(ends) == 1 else {**alone, ">=": "", "<=": ""}
    return " to ".join(words[sign] + at for sign, at in ends)


def _categories(attribute: Attribute, values: ValueSet) -> list[str]:
    categories = ((key, attribute.value(key)) for key in values.keys())  # noqa: SIM118
    return [
        category.replace("_", " ") if isinstance(category, str) else spell_key(attribute, key)
        for key, category in categories
    ]
