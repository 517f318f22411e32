"""What obx needs to know of a database to evaluate a mapping: its tables, and their cells."""

import hashlib
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date, time
from decimal import Decimal
from fractions import Fraction
from functools import partial
from operator import call

from obx.obda.errors import UntranslatableError
from obx.obda.expressions import (
    Call,
    Constant,
    Expression,
    SqlValue,
    columns_in,
    lexical_form,
    parts_of,
)
from obx.obda.selects import Select, selects_of
from obx.obda.texts import Ignores, StoredText
from obx.ontology.literals import number_in
from obx.space.attributes import exact
from obx.space.formulas import RELATIONS
from obx.tables.catalogues import TableLayout
from obx.tables.cells import python_value
from obx.tables.database import Database, Difference
from obx.tables.headers import folded, match_headers

MAX_LOOKUP_ROWS = 1_000_000

_USUAL_SCHEMA = re.compile(r"^(public|main|dbo)\.")
_BITS_OF_A_MANTISSA = 24


def sql_value(cell: object) -> SqlValue:
    """A cell of a table, with its number exact."""
    if isinstance(cell, Decimal) and cell.is_finite():
        return Fraction(cell)
    value = python_value(cell)
    if isinstance(value, float):
        return exact(value) if abs(value) != float("inf") else str(value)
    return value if isinstance(value, int | date | time | None) else str(value)


def _stored_value(ignores: Ignores, width: int, cell: object) -> SqlValue:
    """A category may be declared without the padding that its column has."""
    value = sql_value(cell)
    return StoredText.of(value.ljust(width), ignores) if isinstance(value, str) else value


def _as_the_standard_has_it(difference: Difference) -> bool | None:
    """Letter case counts. Whether padding does depends on the column's type."""
    return None if difference == "padding" else False


@dataclass
class Lookups:
    """The tables of a database, if there is one. It notes all that is `read` of them."""

    database: Database | None
    read: dict[tuple[str, tuple[str, ...]], list[tuple[SqlValue, ...]]] = field(
        default_factory=dict
    )

    def columns_of(self, table: str) -> Sequence[str] | None:
        layout = self._layout(table)
        return layout and layout.columns

    def require(self, table: str) -> None:
        if self.database is None:
            raise UntranslatableError("it reads other tables; name their database with --database")
        if (layout := self._layout(table)) is None:
            raise UntranslatableError(f"the database has no table {table}")
        # PostgreSQL lowers a name that has no quotes.
        if layout.has_twin and not table.islower():
            raise UntranslatableError(f"{table} and another table differ only in letter case")

    def is_table(self, written: str, table: str) -> bool:
        """Where no database can tell, a name with no schema is of the usual one."""
        names = [own and own.name for own in map(self._layout, (written, table))]
        if None not in names:
            return names[0] == names[1]
        one, other = (_USUAL_SCHEMA.sub("", folded(own)) for own in (written, table))
        return one == other

    def stored_name(self, table: str, column: str) -> str | None:
        """The column's name as the database spells it, if it has the column."""
        columns = self.columns_of(table) or ()
        alike = match_headers([column], columns).get(column)
        return columns[alike[0]] if alike else None

    def selects_of(self, sql: str) -> list[Select]:
        selects = selects_of(sql, self.columns_of)
        for select in selects:
            for part in (own for whole in select.expressions for own in parts_of(whole)):
                if isinstance(part, Call) and part.operator in RELATIONS:
                    self._require_exact(part, select.tables)
        return selects

    def holds_texts(self, table: str, column: str) -> bool:
        layout = self._layout(table)
        return layout is not None and self.stored_name(table, column) in layout.texts

    def as_text(self, table: str, column: str) -> bool:
        """Whether the database holds the column's numbers as texts. Then each must be in its
        shortest form, or the number would not show which text it is."""
        name = self.stored_name(table, column)
        if self.database is None or name is None or not self.holds_texts(table, name):
            return False
        for (cell,) in self.database.distinct_rows(table, (name,), MAX_LOOKUP_ROWS):
            number = number_in(cell) if isinstance(cell, str) else None
            if number is not None and lexical_form(number) != cell:
                raise UntranslatableError(
                    f"{name} holds texts such as '{cell}'; declare them as categories in quotes"
                )
        return True

    def _require_exact(self, comparison: Call, tables: Sequence[str]) -> None:
        """Databases differ on whether a REAL that was stored as 0.7 is 0.7."""
        for column in columns_in(comparison):
            table = tables[column.table or 0]
            layout = self._layout(table)
            if layout and self.stored_name(table, column.name) in layout.narrow_floats:
                others = (own for own in comparison.operands if own != column)
                if not all(map(_is_exact_in_32_bits, others)):
                    raise UntranslatableError(
                        f"{column.name} has 32 bits, so a database rounds where it compares that"
                    )

    def _layout(self, table: str) -> TableLayout | None:
        return self.database.layout_of(table) if self.database else None

    def rows(self, table: str, names: Sequence[str]) -> list[tuple[SqlValue, ...]]:
        self.require(table)
        assert self.database is not None
        stored = [self.stored_name(table, name) or "" for name in names]
        if "" in stored:
            raise UntranslatableError(f"the table {table} has no column {names[stored.index('')]}")
        if (key := (table, tuple(stored))) not in self.read:
            rows = self.database.distinct_rows(*key, MAX_LOOKUP_ROWS)
            if len(rows) > MAX_LOOKUP_ROWS:
                raise UntranslatableError(f"{table} has over {MAX_LOOKUP_ROWS:,} different rows")
            readers = [self.reader(table, name) for name in stored]
            self.read[key] = [tuple(map(call, readers, row)) for row in rows]
        return self.read[key]

    def reader(self, table: str, name: str) -> Callable[[object], SqlValue]:
        """It reads the column's cells, whose texts then compare as in the database."""
        layout, stored = self._layout(table), self.stored_name(table, name)
        if self.database is None or layout is None or stored is None:
            return partial(_stored_value, _as_the_standard_has_it, 0)
        ignores = partial(self.database.ignores, table, stored)
        return partial(_stored_value, ignores, layout.widths.get(stored, 0))

    def digest(self) -> str | None:
        """Of all that was read; None with no database."""
        content = ascii(sorted(self.read.items(), key=lambda item: item[0]))
        return hashlib.sha256(content.encode()).hexdigest() if self.database else None


def _is_exact_in_32_bits(expression: Expression) -> bool:
    number = expression.value if isinstance(expression, Constant) else None
    if not isinstance(number, Fraction):
        return False
    is_binary = number.denominator.bit_count() == 1
    return is_binary and abs(number.numerator).bit_length() <= _BITS_OF_A_MANTISSA
