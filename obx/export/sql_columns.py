"""SQL that reads a column's values as obx does, whatever the column's type and collation.

Left to themselves, databases put NaN or an empty text above every number, compare numbers that are
stored as text letter by letter, and round a bound to the 32 bits of a column.
"""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from fractions import Fraction

from obx.base.caching import cached_property
from obx.base.errors import QueryError
from obx.export.doubles import (
    EXACT_DOUBLES,
    double_literal,
    is_beyond_doubles,
    reaches_beyond_doubles,
)
from obx.space.attributes import Attribute, Category, exact
from obx.space.spelling import spell_name, spell_value
from obx.tables.headers import folded
from obx.tables.spelt_gaps import gap_numbers, gap_texts

LARGEST_INTEGER = 2**63 - 1

# An empty cell, and the ways in which databases print NaN.
_GAPS = ("", "nan", "-nan")
_GAPS_AMONG_NUMBERS = (*_GAPS, "na", "n/a")
# SQLite stores a Boolean as a number.
_BOOLEAN_TEXTS = {True: ("true", "1", "1.0"), False: ("false", "0", "0.0")}


class SqlColumn:
    """Writes SQL about one attribute's column in the table `t`.

    Only the `missing_tests` are ever true of a missing value.
    """

    def __init__(self, attribute: Attribute) -> None:
        self.attribute = attribute

    def as_float(self) -> str:
        """The value as a double, or NULL if it is no number."""
        number = f"CAST({self._column} AS DOUBLE PRECISION)"
        for gap in gap_numbers(self.attribute):
            number = f"NULLIF({number}, {number_literal(gap)})"
        if not self._non_numeric_texts:
            return number
        is_number = f"{self._folded} NOT IN ({', '.join(map(_lowered, self._non_numeric_texts))})"
        return f"CASE WHEN {is_number} THEN {number} END"

    def as_integer(self) -> str:
        """The value as a 64-bit integer.

        It is cast by way of a double where that is exact, since SQLite casts '1e+05' to 1.
        """
        number = self.as_float()
        small = f"CAST({number} AS BIGINT)"
        if not reaches_beyond_doubles(self.attribute):
            return small
        return (
            f"CASE WHEN ABS({number}) < {EXACT_DOUBLES} THEN {small} "
            f"WHEN {number} IS NOT NULL THEN CAST({self._column} AS BIGINT) END"
        )

    def compared(self, sign: str, bound: int | float) -> str:
        number = self.as_integer() if is_beyond_doubles(bound) else self.as_float()
        return f"{number} {sign} {number_literal(bound)}"

    def is_present(self) -> str:
        """A test that a numeric attribute's value is not missing."""
        return f"{self.as_float()} IS NOT NULL"

    def missing_tests(self) -> list[str]:
        """Tests of which one holds exactly when the value is missing."""
        if self.attribute.is_numeric:
            return [f"{self.as_float()} IS NULL"]
        # If NaN is one of the categories, it does not mean a missing value.
        gaps = [gap for gap in _GAPS if not gap or gap not in self._collation_counts]
        return [f"{self._column} IS NULL", *self._text_tests([*gaps, *self._spelt_gaps])]

    def equality_tests(self, values: Sequence[Category]) -> list[str]:
        """Tests of which one holds exactly when the value is one of these."""
        if self._confusable:
            raise QueryError(
                f"SQL cannot tell the category {spell_value(self._confusable[0])} of "
                f"{spell_name(self.attribute.name)} from a text that is written alike; "
                "use the pandas mask"
            )
        texts = [text for value in values for text in _texts_of(value)]
        # A column of codes holds 7.0 for "7" once a missing value has turned it into floats.
        as_floats = [f"{value}.0" for value in values if isinstance(value, str) and _is_code(value)]
        texts += [text for text in as_floats if text not in self._collation_counts]
        numbers = [value for value in values if not isinstance(value, str | bool)]
        small = [number_literal(n) for n in numbers if not is_beyond_doubles(n)]
        large = [number_literal(n) for n in numbers if is_beyond_doubles(n)]
        return [
            *self._text_tests(texts),
            *_in_tests(self.as_float(), small),
            *_in_tests(self.as_integer(), large),
        ]

    @property
    def _column(self) -> str:
        # Without the table, SQLite takes the name of an absent column for a string.
        return "t." + quoted(self.attribute.name, '"')

    @property
    def _text(self) -> str:
        return f"CAST({self._column} AS VARCHAR)"

    @property
    def _folded(self) -> str:
        return f"LOWER(TRIM({self._text}))"

    def _text_tests(self, texts: Sequence[str]) -> list[str]:
        """Tests for these texts. They heed letter case and spaces only to tell two categories
        apart.
        """
        plain = [_lowered(text) for text in texts if not self._has_lookalike(text)]
        exactly = [self._is_exactly(text) for text in texts if self._has_lookalike(text)]
        return [*_in_tests(self._folded, plain), *exactly]

    def _is_exactly(self, text: str) -> str:
        """A test for this very text.

        It uses REPLACE, which unlike `=` heeds no collation. No COLLATE clause suits every
        database.
        """
        rest = f"REPLACE({self._text}, {quoted(text)}, '')"
        return f"(LENGTH({self._text}) = {len(text)} AND LENGTH({rest}) = 0)"

    def _has_lookalike(self, text: str) -> bool:
        return self._collation_counts[_collation_key(text)] > 1

    @cached_property
    def _collation_counts(self) -> Counter[str]:
        """How many of the categories' texts, the spelt gaps and the empty text have each collation
        key."""
        return Counter(map(_collation_key, ["", *self._category_texts, *self._spelt_gaps]))

    @cached_property
    def _spelt_gaps(self) -> list[str]:
        """The table's own texts for a missing value."""
        numbers = (text for number in gap_numbers(self.attribute) for text in _printed(number))
        return list(dict.fromkeys([*gap_texts(self.attribute), *numbers]))

    @cached_property
    def _category_texts(self) -> list[str]:
        return [text for category in self.attribute.categories for text in _texts_of(category)]

    @cached_property
    def _non_numeric_texts(self) -> tuple[str, ...]:
        """The texts that a valid row may hold here and that must not be cast to a number."""
        attribute = self.attribute
        gaps = *(_GAPS_AMONG_NUMBERS if attribute.is_numeric else _GAPS), *self._spelt_gaps
        return (*self._category_texts, *(gaps if attribute.may_be_missing else ()))

    @cached_property
    def _confusable(self) -> list[Category]:
        """The numbers and Booleans that a database prints like a category of text."""
        categories = self.attribute.categories
        words = {word.strip().lower() for word in categories if isinstance(word, str)}
        others = [category for category in categories if not isinstance(category, str)]
        return [other for other in others if not words.isdisjoint(_printed(other))]


def quoted(text: str, mark: str = "'") -> str:
    if "\0" in text:
        raise QueryError(f"SQL cannot write {text!r}, which holds a null character")
    return mark + text.replace(mark, mark * 2) + mark


def number_literal(number: int | float) -> str:
    if isinstance(number, int):
        if abs(number) > LARGEST_INTEGER:
            raise QueryError(f"SQL would round {number}, which is past its 64-bit integers")
        return str(number)
    # SQLite rounds twice, so it misreads a decimal that lies almost midway between two floats.
    if abs(exact(number) - Fraction(number)) > 0.495 * math.ulp(number):
        return f"{number:.18e}"
    # DuckDB may turn a decimal into the float next door.
    return double_literal(number)


def _is_code(text: str) -> bool:
    return bool(re.fullmatch("0|-?[1-9][0-9]*", text))


def _texts_of(category: Category) -> tuple[str, ...]:
    """The texts that stand for a category. A number has none, as it is compared by value."""
    if isinstance(category, bool):
        return _BOOLEAN_TEXTS[category]
    return (category,) if isinstance(category, str) else ()


def _printed(category: bool | int | float) -> Iterable[str]:
    """The ways in which a database may print a number or a Boolean."""
    return _texts_of(category) or (spell_value(category), f"{spell_value(category)}.0")


def _collation_key(text: str) -> str:
    """The text without what a collation may ignore: letter case, accents and stray spaces."""
    letters = unicodedata.normalize("NFKD", folded(text))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def _lowered(text: str) -> str:
    """SQL for the text in lower case. The database lowers it, since each has its own rules."""
    is_lowered = text == text.strip().lower()
    return quoted(text) if is_lowered else f"LOWER(TRIM({quoted(text)}))"


def _in_tests(subject: str, literals: Sequence[str]) -> list[str]:
    """One test that the subject is among the literals, or no test if there are none."""
    if len(literals) == 1:
        return [f"{subject} = {literals[0]}"]
    return [f"{subject} IN ({', '.join(literals)})"] if literals else []
