"""Joining a row to the lookup tables of a query."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

from obx.obda.errors import UntranslatableError
from obx.obda.expressions import (
    ROW,
    Cells,
    Column,
    Expression,
    columns_in,
    equality_key,
    equated,
    truth_of,
)
from obx.obda.lookups import Lookups
from obx.ontology.literals import number_in

MAX_JOIN_STEPS = 5_000_000


@dataclass(frozen=True)
class _Step:
    """One lookup table. The cells of the `keys`, which are known by then, give its rows. The
    `tests` are the conditions whose columns are all known after it."""

    keys: tuple[Column, ...]
    rows_by_key: Mapping[tuple[str, ...], list[Cells]]
    tests: list[Expression]


class Join:
    """Some conditions over a row and the lookup `tables`, which are given by their numbers. Each
    solution has the `wanted` columns."""

    def __init__(
        self,
        tables: Mapping[int, str],
        conditions: Sequence[Expression],
        wanted: Sequence[Expression],
        lookups: Lookups,
    ) -> None:
        self._columns = columns_in(*conditions, *wanted)
        self._steps: list[_Step] = []
        self._taken = 0
        known: set[int | None] = {ROW}
        self._tests = _decided_by(conditions, known)
        pairs = [pair for condition in conditions for pair in equated(condition)]
        pending = dict(tables)
        while pending:
            links = [(own, other) for own, other in pairs if other.table in known]
            number = next((own.table for own, _ in links if own.table in pending), min(pending))
            assert number is not None
            earlier = _decided_by(conditions, known)
            known.add(number)
            tests = [own for own in _decided_by(conditions, known) if own not in earlier]
            joins = [(own, other) for own, other in links if own.table == number]
            self._steps.append(self._step(number, pending.pop(number), joins, tests, lookups))

    def solutions(self, row: Cells) -> Iterator[Cells]:
        if all(truth_of(test, row) for test in self._tests):
            yield from self._extended(row, 0)

    def numbers_of(self, column: Column) -> set[int | Fraction]:
        """Those that a lookup table has in the column, also as text."""
        groups = (rows for step in self._steps for rows in step.rows_by_key.values())
        cells = (row[column] for rows in groups for row in rows if column in row)
        numbers = (number_in(cell) if isinstance(cell, str) else cell for cell in cells)
        return {number for number in numbers if isinstance(number, int | Fraction)}

    def _step(
        self,
        number: int,
        table: str,
        joins: list[tuple[Column, Column]],
        tests: list[Expression],
        lookups: Lookups,
    ) -> _Step:
        columns = sorted((own for own in self._columns if own.table == number), key=repr)
        filters = _decided_by(tests, {number})
        rows_by_key: dict[tuple[str, ...], list[Cells]] = defaultdict(list)
        for cells in lookups.rows(table, [column.name for column in columns]):
            row = dict(zip(columns, cells, strict=False))
            if all(truth_of(test, row) for test in filters):
                rows_by_key[tuple(equality_key(row[own]) for own, _ in joins)].append(row)
        keys = tuple(other for _, other in joins)
        return _Step(keys, dict(rows_by_key), [own for own in tests if own not in filters])

    def _extended(self, cells: Cells, depth: int) -> Iterator[Cells]:
        if depth == len(self._steps):
            yield cells
            return
        step = self._steps[depth]
        for row in step.rows_by_key.get(tuple(equality_key(cells[own]) for own in step.keys), ()):
            self._taken += 1
            if self._taken > MAX_JOIN_STEPS:
                raise UntranslatableError(f"its join takes over {MAX_JOIN_STEPS:,} steps")
            longer = {**cells, **row}
            if all(truth_of(test, longer) for test in step.tests):
                yield from self._extended(longer, depth + 1)


def _decided_by(conditions: Sequence[Expression], tables: set[int | None]) -> list[Expression]:
    return [own for own in conditions if all(column.table in tables for column in columns_in(own))]
