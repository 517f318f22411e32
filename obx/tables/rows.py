"""From a row as users hold it to an instance.

>>> space = Space((Attribute.integer("age", 18, 100), Attribute.categorical("sex", ("f", "m"))))
>>> space.values(read_instance(space, {"age": 63.0, "sex": " M", "ward": 7}))
{'age': 63, 'sex': 'm'}
"""

import math
import re
import sys
from collections.abc import Iterable, Sequence
from datetime import date
from functools import lru_cache
from typing import Any, Protocol, cast

from lark import Token, Tree

from obx.base.errors import DataError, ObxError, Problem, did_you_mean
from obx.base.parsing import place_of, rule_of
from obx.space.attributes import Attribute, Category, CodedCategories, Instance, Value
from obx.space.conditions import category_of, name_of, parse_start, shortened
from obx.space.formulas import holds
from obx.space.space import Space
from obx.space.spelling import spell_domain, spell_name, spell_value
from obx.space.valuesets import MISSING
from obx.tables.cells import python_value
from obx.tables.decimals import DECORATED_NUMBER, PLAIN_NUMBERS
from obx.tables.foreign import as_pandas_keeping_none
from obx.tables.gaps import require_known_gaps
from obx.tables.headers import folded, match_headers
from obx.tables.set_columns import code_text, sets_in
from obx.tables.spelt_gaps import is_spelt_gap, rounded_codes

# What `pandas.read_csv` takes for a missing value, unless it is told otherwise.
PANDAS_MISSING = frozenset(
    {"#N/A", "#N/A N/A", "#NA", "-1.#IND", "-1.#QNAN", "-NaN", "-nan", "1.#IND", "1.#QNAN"}
    | {"<NA>", "N/A", "NA", "NULL", "NaN", "None", "n/a", "nan", "null"}
)
# The end of each message that refuses a date.
DATES = "a date; turn dates into numbers, such as days since, before the model and obx get them"
_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,3})?")


class Row(Protocol):
    """A mapping or a pandas Series from column names to values."""

    def items(self) -> Iterable[tuple[Any, Any]]: ...


def read_instance(space: Space, row: Row) -> Instance:
    """Check a row against the domains and the assumptions, and report all that is wrong."""
    headers, cells = _cells(space, row)
    columns = columns_of(space, headers, "row")
    if hasattr(row, "shape"):
        by_name = {name: cells[index] for name, index in columns.items()}
        require_known_gaps(space, by_name, _is_series(row))
    keys = [0] * len(space.attributes)
    problems: list[Problem] = []
    for position, attribute in enumerate(space.plain):
        try:
            keys[position] = read_key(attribute, cells[columns[attribute.name]])
        except DataError as error:
            problems += error.problems
    for own in sets_in(space, headers, "row"):
        try:
            for position, key in own.code_set.keys_of(own.read(cells.__getitem__)).items():
                keys[position] = key
        except DataError as error:
            problems += error.problems
    if problems:
        raise DataError(*problems)
    instance = tuple(keys)
    for assumption in space.assumptions:
        if not holds(assumption.formula, instance):
            raise DataError(f"the row breaks “assume {assumption.text}” ({assumption.place})")
    return instance


def columns_of(space: Space, headers: Sequence[str], holder: str) -> dict[str, int]:
    """Each plain attribute's index among the headers. `holder` is "row" or "table", for
    messages."""
    names = [attribute.name for attribute in space.plain]
    exact = {header: index for index, header in enumerate(headers)}
    if len(exact) == len(headers) and all(map(exact.__contains__, names)):
        return {name: exact[name] for name in names}
    columns = match_headers(names, headers)
    for name, indices in columns.items():
        if len(indices) > 1:
            raise DataError(f"the {holder} has two columns called {name}")
    absent = [name for name in names if name not in columns]
    if absent:
        unused = (header for header in headers if header not in space.positions)
        hint = did_you_mean(absent[0], unused)
        raise DataError(f"the {holder} has no value for {', '.join(map(spell_name, absent))}{hint}")
    return {name: indices[0] for name, indices in columns.items()}


def parse_row(text: str) -> dict[str, object]:
    """A row written as `a=1,b=yes,c=`."""
    source = "--instance"
    row: dict[str, object] = {}
    try:
        assignments = parse_start("instance", text, source).children
        for name, value in (a.children for a in assignments if isinstance(a, Tree)):
            column = name_of(name) if isinstance(name, Token) else ""
            if column in row:
                raise DataError(f"{source} gives {name} twice")
            if value is None:
                row[column] = None
            elif rule_of(value) == "NUMBER":
                row[column] = _parse_number(str(value))
            elif isinstance(value, Tree):  # A minus sign and a number.
                row[column] = _parse_number("".join(map(str, value.children)))
            else:
                row[column] = category_of(value, place_of(value, source))
    except ObxError as error:
        raise DataError(*error.problems) from None
    return row


def spells_missing(text: str, among_numbers: bool) -> bool:
    """Whether the text stands for a missing value.

    R and NumPy write a word for a missing number. Among categories, such a word is a category.
    """
    word = text.strip().lower()
    return not word or (among_numbers and word in ("na", "n/a", "nan"))


def read_key(attribute: Attribute, cell: object) -> int:
    """The key of a row's value. One that is outside the attribute's domain is an error."""
    value = python_value(cell)
    if isinstance(value, str) and value not in attribute.category_keys:
        _refuse_undeclared_category(attribute, value)
        value = None if spells_missing(value, attribute.is_numeric) else value.strip()
    if value is None or is_spelt_gap(attribute, value):
        if attribute.may_be_missing:
            return MISSING
        name = spell_name(attribute.name)
        raise DataError(f"{name} is missing, but its declaration does not say “or missing”")
    if attribute.coded:
        key: int | None = _code_key(attribute, attribute.coded, value)
    elif attribute.is_numeric:
        key = _numeric_key(attribute, value)
    else:
        key = _category_key(attribute, value)
    if key is None or key == MISSING or key not in attribute.domain:
        raise DataError(_outside_domain_message(attribute, value))
    if attribute.needs_exact_text and not attribute.coded and isinstance(cell, str):
        _require_exact_text(attribute, cell, attribute.value(key))
    return key


def _require_exact_text(attribute: Attribute, text: str, value: Value) -> None:
    if text != str(value) and not isinstance(value, bool):
        raise DataError(
            f"{spell_name(attribute.name)} = {spell_value(text)} is not declared in just that "
            "spelling, and the model knows values that are not; declare it as it was in training"
        )


def undeclared_value(cell: object, is_text: bool) -> Value:
    """The value of a cell in a column that is no attribute.

    If it comes from a text file, a plain number is read as one. A code such as 007 stays text.
    """
    value = python_value(cell)
    if is_text and isinstance(value, str):
        text = value.strip()
        number = None if re.match(r"0\d", text) else _parse_number(text)
        if number is not None:
            value = number
        elif text:
            value = text
        else:
            value = None
    is_plain = isinstance(value, Category | None) and value not in (math.inf, -math.inf)
    return cast(Value, value) if is_plain else str(value)


def _refuse_undeclared_category(attribute: Attribute, text: str) -> None:
    """Refuse to read a text leniently if it may be a category that only the model knows."""
    if not attribute.trained:
        return
    undeclared = _undeclared_categories(attribute, attribute.trained).get(folded(text))
    if undeclared:
        raise DataError(
            f"{spell_name(attribute.name)} = {spell_value(text)} is outside its domain; the model "
            f"knows {spell_value(undeclared)} as a category of its own, so declare that too"
        )


@lru_cache(maxsize=1024)
def _undeclared_categories(attribute: Attribute, trained: frozenset[Value]) -> dict[str, str]:
    """The texts that the model knows and the attribute lacks, by their folded form.

    `trained` is an argument of its own since attributes that differ only in it are equal as keys.
    """
    texts = sorted(v for v in trained if isinstance(v, str) and v not in attribute.category_keys)
    return {folded(text): text for text in texts}


def _cells(space: Space, row: Row) -> tuple[list[str], list[object]]:
    """The row's headers, and its cells."""
    if hasattr(row, "shape") and not _is_series(row):
        frame = as_pandas_keeping_none(row, space)
        if len(frame) != 1:
            raise DataError(f"a row is one row, such as df.iloc[0], not a table of {len(frame)}")
        row = dict(zip(frame.columns, next(frame.itertuples(index=False)), strict=True))
    if not hasattr(row, "items"):
        raise DataError(
            f"a row is a mapping or a pandas Series, such as df.iloc[0], not {type(row).__name__}"
        )
    items = list(row.items())
    return [str(column) for column, _ in items], [cell for _, cell in items]


def _is_series(row: Row) -> bool:
    return hasattr(row, "items") and hasattr(row, "index") and not hasattr(row, "columns")


def _code_key(attribute: Attribute, coded: CodedCategories, value: object) -> int:
    """The very spelling of a category comes first, since the model may tell two apart."""
    if isinstance(value, Category) and value in attribute.category_keys:
        return attribute.category_keys[value]
    name = spell_name(attribute.name)
    try:
        number = coded.codes.number(code_text(value))
    except DataError as error:
        raise DataError(f"{name}: {error}") from None
    if number not in coded.keys:
        code = coded.codes.describe(number)
        raise DataError(f"{name}: the model was not trained on {code}, and refuses it")
    return coded.keys[number]


def _numeric_key(attribute: Attribute, value: object) -> int | None:
    number = _parse_number(value) if isinstance(value, str) else value
    if not isinstance(number, (int, float)) or not abs(number) <= sys.float_info.max:
        return None
    if (code := rounded_codes(attribute).get(number)) is not None:
        raise DataError(
            f"{spell_name(attribute.name)} = {spell_value(number)} may be the code "
            f"{spell_value(code)}, as float32 rounds it; declare this number too, or use float64"
        )
    if attribute.kind == "real":
        return attribute.key(float(number))
    whole = math.floor(number)
    return whole if whole == number else None


def _category_key(attribute: Attribute, value: object) -> int | None:
    if not isinstance(value, str | int | float):
        return None
    keys = attribute.category_keys
    if value in keys:
        return keys[value]
    number = _parse_number(value) if isinstance(value, str) else None
    if number is not None and number in keys:
        return keys[number]
    return _keys_by_text(*attribute.categories).get(_folded_text(value))


# Typed, since False and True equal 0 and 1.
@lru_cache(maxsize=1024, typed=True)
def _keys_by_text(*categories: Category) -> dict[str, int | None]:
    """Each category's key by its folded text; None for a text that two categories share."""
    keys: dict[str, int | None] = {}
    for key, category in enumerate(categories):
        text = _folded_text(category)
        keys[text] = None if text in keys else key
    return keys


def _folded_text(value: str | int | float) -> str:
    return folded(value) if isinstance(value, str) else spell_value(value)


def _parse_number(text: str) -> int | float | None:
    if len(text) > 400 or not _NUMBER.fullmatch(text):
        return None
    whole = re.fullmatch(r"([+-]?[0-9]+)(\.0*)?", text)
    return int(whole[1]) if whole else float(text)


def _outside_domain_message(attribute: Attribute, value: object) -> str:
    name = spell_name(attribute.name)
    if isinstance(value, str) and (number := _parse_number(value)) is not None:
        value = number
    if isinstance(value, date):
        return f"{name} = {value} is outside its domain: it is {DATES}"
    if value in (math.inf, -math.inf):
        advice = "cap it, or make it missing, as in training"
        return f"{name} = {value} is outside its domain: it is infinite; {advice}"
    written = shortened(spell_value(value) if isinstance(value, str | float) else _brief(value))
    if attribute.is_numeric and isinstance(value, str) and DECORATED_NUMBER.fullmatch(value):
        return f"{name} = {written} is text; {PLAIN_NUMBERS}"
    hint = did_you_mean(written, map(spell_value, attribute.categories))
    if isinstance(value, str) and attribute.may_be_missing and not hint:
        hint = "; if it stands for a missing value, say so with --missing"
    domain = shortened(spell_domain(attribute))
    return f"{name} = {written} is outside its domain, {domain}{hint}"


def _brief(value: object) -> str:
    too_long = isinstance(value, int) and abs(value) > sys.float_info.max
    return "a number beyond float64" if too_long else repr(value)
