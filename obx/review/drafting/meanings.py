"""What a draft proposes that the values mean, and which of them a plan may not move."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from obx.review.drafting.orders import evident_order
from obx.review.drafting.special_codes import outlying_codes
from obx.space.attributes import Attribute, Category
from obx.space.spelling import spell_key, spell_name
from obx.tables.cells import python_value
from obx.tables.spelt_gaps import is_spelt_as

_FROZEN_WORDS = {
    *("sex", "gender", "male", "female", "race", "ethnicity", "ethnic", "religion", "disability"),
    *("nationality", "citizenship", "native", "foreign", "birth", "birthplace", "born"),
    *("marital", "marriage", "married", "citizen"),
}
# In a shorter column, 0 and 1 may just be the counts that happen to occur.
_LEAST_ROWS_OF_A_FLAG = 100
_RISING_WORDS = {"age", "tenure", "education", "experience", "seniority"}


def with_meaning(
    attribute: Attribute,
    column: pd.Series,
    codes_of_model: Mapping[Any, str | None],
    missing: Sequence[Category],
) -> Attribute:
    """The attribute with its order, its special codes and the spellings of its missing value."""
    if attribute.may_be_missing:
        own = (spelling for spelling in missing if not is_spelt_as(spelling, attribute.categories))
        attribute = replace(attribute, missing_spellings=tuple(own))
    if _is_flag(attribute, column):
        return replace(
            attribute, domain=Attribute.integer("", 0, 1, attribute.may_be_missing).domain
        )
    codes = dict(_as_values(attribute, codes_of_model))
    if attribute.is_numeric:
        codes = dict.fromkeys(outlying_codes(column[~column.isin(list(codes))])) | codes
    elif order := _order_of(attribute, codes):
        unplaced = [category for category in attribute.categories if category not in order]
        codes = dict.fromkeys(unplaced) | codes
        attribute = replace(attribute, categories=(*order, *unplaced), is_ordered=True)
    meant = attribute.with_special_codes(codes)
    return meant if meant.regular else attribute


def _is_flag(attribute: Attribute, column: pd.Series) -> bool:
    cells = column.dropna()
    is_long = attribute.kind == "integer" and len(cells) >= _LEAST_ROWS_OF_A_FLAG
    return is_long and set(cells.unique().tolist()) == {0, 1}


def _as_values(
    attribute: Attribute, codes: Mapping[Any, str | None]
) -> Iterator[tuple[Category, str | None]]:
    """A model's codes are often the same for all its columns, so only some fit this one."""
    for written, label in codes.items():
        code: Any = python_value(written)
        if not attribute.is_numeric:
            if code in attribute.categories:
                yield code, label
        elif isinstance(code, int | float) and attribute.value(attribute.key(code)) == code:
            yield code, label


def _order_of(attribute: Attribute, codes: Iterable[Category]) -> list[str] | None:
    regular = [category for category in attribute.categories if category not in codes]
    texts = [category for category in regular if isinstance(category, str)]
    return evident_order(attribute.name, texts) if texts == regular else None


def notes_on(attribute: Attribute, column: pd.Series) -> Iterator[str]:
    """What there is to confirm in the attribute's declaration."""
    if attribute.is_ordered:
        yield "confirm this order" + ", and what is set apart from it" * bool(
            attribute.special_codes
        )
    for code in attribute.special_codes if attribute.is_numeric else ():
        rows = int((column == attribute.value(code.key)).sum())
        yield f"confirm that {spell_key(attribute, code.key)} is a code ({rows:,} rows)"
    if "?" in attribute.categories:
        yield 'if "?" means missing, draft again with --missing "?"'


def restriction_lines(attributes: Sequence[Attribute]) -> Iterator[str]:
    """They are guessed from the names alone."""
    frozen = [own for own in attributes if _words_of(own.name) & _FROZEN_WORDS]
    ordered = (own for own in attributes if own.has_order and own not in frozen)
    # A flag such as education_primary has no way up.
    rising = [
        own for own in ordered if _words_of(own.name) & _RISING_WORDS and own.regular.size > 2
    ]
    for keyword, named in ("frozen", frozen), ("rising", rising):
        if named:
            yield f"{keyword} {', '.join(spell_name(own.name) for own in named)}"


def _words_of(name: str) -> set[str]:
    """
    >>> sorted(_words_of("customerAge_years"))
    ['age', 'customer', 'years']
    """
    return set(re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))
