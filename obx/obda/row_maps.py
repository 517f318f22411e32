"""Which triple maps are about the row of one table, and what each says of it."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from obx.base.errors import SpecError, did_you_mean
from obx.obda.errors import UntranslatableError
from obx.obda.expressions import (
    ROW,
    Call,
    Cells,
    Column,
    Expression,
    columns_in,
    equated,
    is_not_null,
    substituted,
)
from obx.obda.joins import Join
from obx.obda.lookups import Lookups
from obx.obda.selects import Select, tables_in
from obx.obda.triple_maps import TYPE, TermMap, TripleMap, template_parts
from obx.ontology.read.triples import Node
from obx.ontology.terms import Role
from obx.tables.headers import folded

# What a triple says of one of its ends: a role, and the other end. A class comes with rdf:type.
Statement = tuple[Role, Node]


@dataclass(frozen=True)
class Side:
    """A triple map as seen from its subject, or if it `is_inverse` from its object."""

    triple_map: TripleMap
    is_inverse: bool

    @property
    def own(self) -> TermMap:
        return self.triple_map.object if self.is_inverse else self.triple_map.subject

    @property
    def other(self) -> TermMap:
        return self.triple_map.subject if self.is_inverse else self.triple_map.object


@dataclass(frozen=True)
class RowMap:
    """For each choice of rows of the lookup `tables` that meets the conditions, the row is linked
    by the `predicate` to the `other` end."""

    side: Side
    tables: Mapping[int, str]
    conditions: tuple[Expression, ...]
    predicate: TermMap
    other: TermMap

    @property
    def expressions(self) -> tuple[Expression, ...]:
        return *self.predicate.expressions, *self.other.expressions

    @property
    def row_columns(self) -> list[Column]:
        return [own for own in columns_in(*self.conditions, *self.expressions) if own.table == ROW]

    def join(self, lookups: Lookups) -> Join:
        return Join(self.tables, self.conditions, self.expressions, lookups)

    def statements(self, join: Join, row: Cells) -> Iterator[Statement]:
        for cells in join.solutions(row):
            predicate, other = self.predicate.generate(cells), self.other.generate(cells)
            if predicate is not None and other is not None:
                yield Role(str(predicate), self.side.is_inverse), other


def sides_of(triple_maps: Sequence[TripleMap]) -> Iterator[Side]:
    for own in triple_maps:
        yield Side(own, is_inverse=False)
        if own.object.type != "literal" and own.predicate != TYPE:
            yield Side(own, is_inverse=True)


def bound(term_map: TermMap, select: Select) -> TermMap:
    """The term map over the columns of the query's tables."""
    return term_map.with_columns(lambda column: select.result(column.name))


def row_template(
    triple_maps: Sequence[TripleMap], table: str, written: str | None, lookups: Lookups
) -> TermMap:
    """What names the table's rows: the subject that is `written`, or else the likeliest."""
    counts: Counter[TermMap] = Counter()
    spellings: dict[str, TermMap] = {}
    for triple_map in triple_maps:
        for subject in _subjects_from(triple_map, table, lookups):
            counts[spellings.setdefault(_comparable(subject), subject)] += 1
    if not counts:
        tables = {name for own in triple_maps for name in tables_in(own.sql) or ()}
        raise SpecError(
            f"no mapping has a subject from the table {table}{did_you_mean(table, tables)}"
        )
    if written:
        wanted = _comparable(TermMap("iri", template_parts(written)))
        candidates = [spellings[wanted]] if wanted in spellings else []
    else:
        key = lookups.database.primary_key(table) if lookups.database else ()
        singular = folded(table.rpartition(".")[2]).removesuffix("s")

        def likelihood(subject: TermMap) -> tuple[bool, bool, int]:
            """Whether it has the primary key; whether it ends in the table's name; its mappings."""
            texts = [part for part in subject.parts if isinstance(part, str)] or [""]
            last_word = folded(re.sub(r"\W+$", "", texts[-1])).removesuffix("s")
            has_key = _names(subject) == set(map(folded, key))
            return has_key, last_word.endswith(singular), counts[subject]

        best = max(map(likelihood, counts))
        candidates = [own for own in counts if likelihood(own) == best]
    if len(candidates) != 1:
        options = " or ".join(f'as "{own}"' for own, _ in counts.most_common(5))
        raise SpecError(f"say which subject is a row of {table}: end this line with {options}")
    return candidates[0]


def row_maps(side: Side, table: str, template: TermMap, lookups: Lookups) -> list[RowMap]:
    """One for each branch of the query. The side's own end has the shape of the `template`."""
    selects = lookups.selects_of(side.triple_map.sql)
    return [_row_map(side, select, table, template, lookups) for select in selects]


def _row_map(side: Side, select: Select, table: str, template: TermMap, lookups: Lookups) -> RowMap:
    """Where the own end does not come from the row's key, the mapping is a join on that key."""
    values = bound(side.own, select).expressions
    number = _number_of_the_row(select, partial(lookups.is_table, table), values, template)

    def placed(column: Column) -> Column:
        return replace(column, table=ROW) if column.table == number else column

    conditions = [substituted(own, placed) for own in select.conditions]
    if number is None:
        conditions += (Call("=", pair) for pair in zip(template.expressions, values, strict=True))
    else:
        # A row that the mappings name has its key.
        conditions = [
            own for own in conditions if own not in map(is_not_null, template.expressions)
        ]

    # A lookup table lists the numbers that its column can share with the row's. Equal texts may be
    # spelt otherwise there.
    pairs = (pair for condition in conditions for pair in equated(condition))
    joined = ((own, other) for own, other in pairs if own.table == ROW and other.table != ROW)
    looked_up = {own: other for own, other in joined if not lookups.holds_texts(table, own.name)}

    def in_a_term(column: Column) -> Column:
        return looked_up.get(placed(column), placed(column))

    return RowMap(
        side,
        tables={own: name for own, name in enumerate(select.tables) if own != number},
        conditions=tuple(conditions),
        predicate=bound(side.triple_map.predicate, select).with_columns(in_a_term),
        other=bound(side.other, select).with_columns(in_a_term),
    )


def _number_of_the_row(
    select: Select, is_ours: Callable[[str], bool], values: Sequence[Expression], template: TermMap
) -> int | None:
    """That of the query's table whose key has these values, if it has one."""
    pairs = [pair for condition in select.conditions for pair in equated(condition)]

    def is_key_of(number: int, value: Expression, key: Expression) -> bool:
        alike = [value, *(other for own, other in pairs if own == value)]
        wanted = _with_folded_names(key)
        of_table = (own for own in alike if {c.table for c in columns_in(own)} == {number})
        return wanted in map(_with_folded_names, of_table)

    for number, name in enumerate(select.tables):
        keys = zip(values, template.expressions, strict=True)
        if is_ours(name) and all(is_key_of(number, *pair) for pair in keys):
            return number
    return None


def _subjects_from(triple_map: TripleMap, table: str, lookups: Lookups) -> Iterator[TermMap]:
    """Its subject, where the columns of that are all of the table."""
    if table.rpartition(".")[2].casefold() not in triple_map.sql.casefold():
        return  # Most mappings of a large file need no parsing.
    try:
        for select in lookups.selects_of(triple_map.sql):
            subject = bound(triple_map.subject, select)
            numbers = {column.table or 0 for column in columns_in(*subject.expressions)}
            if len(numbers) == 1 and lookups.is_table(select.tables[min(numbers)], table):
                yield subject.with_columns(lambda column: replace(column, table=ROW))
    except UntranslatableError:
        # Its subject may still show how rows are named.
        tables = tables_in(triple_map.sql) or ()
        if (
            triple_map.subject.expressions
            and len(tables) == 1
            and lookups.is_table(tables[0], table)
        ):
            yield triple_map.subject.with_columns(lambda column: replace(column, table=ROW))


def _with_folded_names(expression: Expression) -> Expression:
    return substituted(expression, lambda column: Column(ROW, folded(column.name)))


def _comparable(template: TermMap) -> str:
    return str(template.with_columns(_with_folded_names))


def _names(template: TermMap) -> set[str]:
    return {folded(column.name) for column in columns_in(*template.expressions)}
