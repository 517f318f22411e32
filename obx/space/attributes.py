"""Attributes, their domains, and the keys that stand for their values.

>>> weight = Attribute.real("weight", 30, 250)
>>> weight.value(weight.key(72.5) + 1)
72.50000000000001
"""

import math
import struct
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import lru_cache
from typing import Literal, NamedTuple

from obx.base.caching import cached_property
from obx.space.codes import Codes
from obx.space.valuesets import MISSING, ValueSet

Category = str | bool | int | float
Value = Category | None
Number = int | float | Fraction

# An instance as users see it, by the attributes' names. A set of codes is a list of their ids.
Values = dict[str, Value | list[str]]

# One key for each attribute of the space, in its order.
Instance = tuple[int, ...]

# An open range ends where float64 does.
LARGEST = int(sys.float_info.max)

_DOUBLE, _LONG = struct.Struct("<d"), struct.Struct("<q")


def float_key(number: float) -> int:
    """The rank of a float64 among all of them; both zeros have rank 0."""
    rank = _LONG.unpack(_DOUBLE.pack(abs(number)))[0]
    return -rank if number < 0 else rank


def key_float(key: int) -> float:
    """The inverse of `float_key`."""
    return math.copysign(_DOUBLE.unpack(_LONG.pack(abs(key)))[0], -1 if key < 0 else 1)


@lru_cache(maxsize=1 << 14, typed=True)
def exact(number: Number) -> Fraction:
    """A number as conditions read it: a float is its shortest decimal."""
    return Fraction(repr(number)) if isinstance(number, float) else Fraction(number)


_LARGEST_REAL = exact(sys.float_info.max)


class Flag(NamedTuple):
    """What an attribute stands for if it says whether a set lists one code. If another set may list
    it too, people are told which by the title `shown_set`."""

    set_name: str
    id: str
    iri: str
    shown_set: str | None


class SpecialCode(NamedTuple):
    """A value that stands for something else than it says, as 99999999 may for "not given". It
    `is_in_range` if the declared range would hold it anyway."""

    key: int
    label: str | None
    is_in_range: bool


@dataclass(frozen=True, eq=False)
class CodedCategories:
    """Each category is the code with one of these `numbers`. The first so many are `known` to the
    model, or all if it does not say which it knows."""

    codes: Codes
    numbers: tuple[int, ...]
    known: int

    @property
    def has_unknown(self) -> bool:
        return self.known < len(self.numbers)

    @property
    def content(self) -> tuple[object, ...]:
        return self.codes.all, self.numbers, self.known

    def label(self, key: int) -> str:
        return self.codes.all[self.numbers[key]].label

    @cached_property
    def keys(self) -> dict[int, int]:
        """The first category of each code."""
        return {number: key for key, number in reversed(list(enumerate(self.numbers)))}


@dataclass(frozen=True)
class Attribute:
    """A column and its domain. Make one with `integer`, `real` or `categorical`.

    People read its `label`, if it has one. The attribute may be a set's `flag`, or its categories
    may be `coded`. If it `is_ordered`, its categories rise as they are listed. Its `special_codes`
    are in the domain, and the model gets them as they are; but they have no place in any order.
    A cell with one of the `missing_spellings` is missing, so no such number is in the domain.

    The last three fields come from the model, and decide how leniently a row is read:

    - `trained` has the values that the model looks up, and None if it was trained on missing ones.
    - `known_gap` is set if the model takes only that spelling in a frame for a missing value.
    - `needs_exact_text` is set if the model knows values that obx cannot list. A text that is only
      close to a category might then be one of those.
    """

    stored_as = "Attribute name kind domain categories"
    name: str
    kind: Literal["integer", "real", "categorical"]
    domain: ValueSet
    categories: tuple[Category, ...] = ()
    is_ordered: bool = False
    special_codes: tuple[SpecialCode, ...] = ()
    missing_spellings: tuple[Category, ...] = field(default=(), compare=False)
    label: str | None = field(default=None, compare=False, repr=False)
    flag: Flag | None = field(default=None, compare=False, repr=False)
    coded: CodedCategories | None = field(default=None, compare=False, repr=False)
    trained: frozenset[Value] = field(default=frozenset(), compare=False, repr=False)
    known_gap: Literal["None", "NaN"] | None = field(default=None, compare=False, repr=False)
    needs_exact_text: bool = field(default=False, compare=False, repr=False)

    @staticmethod
    def integer(
        name: str, low: Number | None = None, high: Number | None = None, missing: bool = False
    ) -> "Attribute":
        everything = Attribute(name, "integer", ValueSet.between(-LARGEST, LARGEST))
        return everything._bounded(low, high, missing)

    @staticmethod
    def real(
        name: str, low: Number | None = None, high: Number | None = None, missing: bool = False
    ) -> "Attribute":
        last = float_key(sys.float_info.max)
        return Attribute(name, "real", ValueSet.between(-last, last))._bounded(low, high, missing)

    @staticmethod
    def categorical(
        name: str, categories: tuple[Category, ...], missing: bool = False
    ) -> "Attribute":
        keys = ValueSet.between(0, len(categories) - 1)
        return Attribute(name, "categorical", keys, categories)._bounded(None, None, missing)

    def _bounded(self, low: Number | None, high: Number | None, missing: bool) -> "Attribute":
        domain = self.domain
        if low is not None:
            domain &= self.at_least(exact(low))
        if high is not None:
            domain &= self.at_most(exact(high))
        if missing:
            domain |= ValueSet.of(MISSING)
        return Attribute(self.name, self.kind, domain, self.categories)

    def with_special_codes(self, labels: Mapping[Category, str | None]) -> "Attribute":
        """These values join the domain. For a numeric attribute they must be of its kind."""
        added = () if self.is_numeric else (own for own in labels if own not in self.categories)
        wider = replace(self, categories=(*self.categories, *added))
        by_key = {wider.key(value): label for value, label in labels.items()}
        codes = [SpecialCode(key, by_key[key], key in self.domain) for key in sorted(by_key)]
        domain = self.domain | ValueSet.of(*(code.key for code in codes))
        return replace(wider, domain=domain, special_codes=tuple(codes))

    @property
    def title(self) -> str:
        """What people call it."""
        if not self.flag:
            return self.label or self.name
        shown_set = self.flag.shown_set
        return f"“{self.label}” in {shown_set}" if shown_set else f"“{self.label}”"

    @property
    def is_numeric(self) -> bool:
        return self.kind != "categorical"

    @property
    def has_order(self) -> bool:
        return self.is_numeric or self.is_ordered

    @cached_property
    def special(self) -> ValueSet:
        return ValueSet.of(*(code.key for code in self.special_codes))

    @cached_property
    def regular(self) -> ValueSet:
        """The values that are neither missing nor special codes."""
        return self.domain.present - self.special

    @cached_property
    def _span(self) -> ValueSet:
        regular = self.regular
        return ValueSet.between(regular.first, regular.last) if regular else regular

    def special_label(self, key: int) -> str | None:
        return next((code.label for code in self.special_codes if code.key == key), None)

    def ranges(self, values: ValueSet) -> list[tuple[int, int]]:
        """The first and last key of each run of the regular values among these. A run passes over
        a special code, since no range holds that."""
        bridged = self._span - (self.regular - values)
        runs = (ValueSet.between(*span) & self.regular for span in bridged.spans())
        return [(run.first, run.last) for run in runs if run]

    @property
    def may_be_missing(self) -> bool:
        return MISSING in self.domain

    @cached_property
    def category_keys(self) -> dict[Category, int]:
        return {category: key for key, category in enumerate(self.categories)}

    def key(self, value: Value) -> int:
        """The key of a value that is already of this attribute's kind."""
        if value is None:
            return MISSING
        if self.kind == "categorical":
            return self.category_keys[value]
        return int(value) if self.kind == "integer" else float_key(float(value))

    def value(self, key: int) -> Value:
        if key == MISSING:
            return None
        if self.kind == "categorical":
            return self.categories[key]
        return key if self.kind == "integer" else key_float(key)

    def number(self, key: int) -> Fraction:
        """A present, numeric value as conditions read it."""
        value = self.value(key)
        if value is None or isinstance(value, str):
            raise TypeError(f"{self.name} has no number here")
        return exact(value)

    def is_open_at(self, key: int) -> bool:
        """Whether the key is at an end of float64, which stands for a range with no bound there."""
        return self.is_numeric and abs(self.number(key)) >= _LARGEST_REAL

    def at_least(self, bound: Fraction) -> ValueSet:
        """The values of a numeric attribute that are `bound` or more."""
        return self.domain & ValueSet.between(self._ceiling(bound), MISSING - 1)

    def at_most(self, bound: Fraction) -> ValueSet:
        """The values of a numeric attribute that are `bound` or less."""
        return self.domain & ValueSet.between(-MISSING, -self._ceiling(-bound))

    def _ceiling(self, bound: Fraction) -> int:
        """The least key whose number is `bound` or more."""
        if self.kind == "integer":
            return math.ceil(bound)
        # The float nearest to the bound is the only one whose decimal can be on either side.
        nearest = float(min(max(bound, -_LARGEST_REAL), _LARGEST_REAL))
        key = float_key(nearest)
        return key + 1 if exact(nearest) < bound else key
