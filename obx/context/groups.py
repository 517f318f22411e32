"""The groups that a table's rows fall into: by an attribute, a term, or any other column."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from obx.base.errors import QueryError, did_you_mean
from obx.context.context import Context
from obx.context.table_rows import TableRows
from obx.space.attributes import Attribute
from obx.space.formulas import Formula, negation
from obx.space.population import Population
from obx.space.rounding import value_words
from obx.space.spelling import spell_value
from obx.space.valuesets import MISSING, ValueSet
from obx.tables.sources import TableSource, other_columns

MAX_GROUPS = 1000

# A number with more values than this is cut at its quartiles.
_FEW_VALUES = 10


@dataclass(frozen=True)
class Group:
    """The valid rows, by their numbers in the table, that have one value of the column `by`."""

    by: str
    name: str
    rows: frozenset[int]


def groups_of(
    context: Context, table: TableSource, read: TableRows, names: Iterable[str]
) -> list[Group]:
    """A name means an attribute if it can, else a column of the table, and else a term."""
    names = list(dict.fromkeys(names))
    has_others = any(map(context.is_term, names))
    columns = other_columns(context.space, table) if has_others else {}
    groups: list[Group] = []
    for name in names:
        if name in columns:
            own = _by_cell(columns[name], read.numbers.tolist())
        else:
            parts = _parts(context, read.valid, name, columns)
            own = {words: read.numbers[read.valid.meets(part)].tolist() for words, part in parts}
        if len(own) > MAX_GROUPS:
            raise QueryError(f"{name} makes {len(own):,} groups; the limit is {MAX_GROUPS:,}")
        groups += (Group(name, words, frozenset(rows)) for words, rows in own.items() if rows)
    return groups


def _by_cell(cells: Sequence[Any], numbers: Iterable[int]) -> dict[str, list[int]]:
    rows: dict[str, list[int]] = {}
    for number in numbers:
        cell = "missing" if cells[number] is None else cells[number]
        rows.setdefault(cell if isinstance(cell, str) else spell_value(cell), []).append(number)
    return dict(sorted(rows.items()))


def _parts(
    context: Context, rows: Population, name: str, columns: Iterable[str]
) -> list[tuple[str, Formula]]:
    if context.space.set_named(name):
        raise QueryError(f"{name} is a set, and makes no groups; name one of its terms")
    if context.is_term(name):
        try:
            formula = context.vocabulary.formula(context.read_term(name))
        except QueryError:
            hint = did_you_mean(name, [*context.space.declared_names, *columns])
            raise QueryError(f"{name} is no attribute, column or term to group by{hint}") from None
        return [("yes", formula), ("no", negation(formula))]
    position = context.read_attribute(name)
    attribute = context.space.attributes[position]
    sets = _value_sets(attribute, rows, position)
    return [(value_words(attribute, own), context.space.within(position, own)) for own in sets]


def _value_sets(attribute: Attribute, rows: Population, position: int) -> list[ValueSet]:
    keys = rows.keys[position]
    if not attribute.is_numeric or len(keys) <= _FEW_VALUES:
        return list(map(ValueSet.of, keys))
    amounts = sorted(key for key in keys.at(rows.ranks_at(position)) if key in attribute.regular)
    quartiles = {amounts[len(amounts) * quarter // 4] for quarter in (1, 2, 3)} if amounts else {}
    edges = [-MISSING, *sorted(quartiles), MISSING]
    bands = (attribute.regular & ValueSet.between(low, high - 1) for low, high in pairwise(edges))
    others = (attribute.domain - attribute.regular).keys()
    return [*filter(None, bands), *map(ValueSet.of, others)]
