"""Finding a table in a database, and what its columns hold."""

from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from obx.base.errors import DatabaseError, did_you_mean
from obx.tables.headers import match_headers

if TYPE_CHECKING:
    from sqlalchemy import Connection, TableClause

IN_A_FILE = "sqlite", "duckdb"
ROWS_OF_A_SAMPLE = 1000

# The type codes of PostgreSQL's and DuckDB's REAL, and of PostgreSQL's CHAR.
_FLOAT32, _CHAR = ("700", "FLOAT"), "1042"


class TableLayout(NamedTuple):
    """`name` is the same however the table is written. The `texts` and the `narrow_floats`, of 32
    bits, are among its `columns`. Its CHAR columns have `widths`. It `has_twin` if another table's
    name differs from it only in letter case."""

    name: tuple[str | None, str]
    columns: tuple[str, ...]
    texts: frozenset[str]
    narrow_floats: frozenset[str]
    widths: Mapping[str, int]
    has_twin: bool


def _table_names(connection: "Connection", schema: str | None) -> list[str]:
    import sqlalchemy

    inspector = sqlalchemy.inspect(connection)
    names = inspector.get_table_names(schema) + inspector.get_view_names(schema)
    if connection.dialect.name == "postgresql":
        names += inspector.get_materialized_view_names(schema)
    return names


def find_table(connection: "Connection", written: str) -> "TableClause | None":
    """The table or view, perhaps after its schema and a dot. Letter case matters only where it
    tells two apart."""
    import sqlalchemy

    places: list[tuple[str | None, str]] = [(None, written)]
    schema, _, unqualified = written.rpartition(".")
    if schema:
        # DuckDB lists each schema after its catalogue.
        known = [
            own.rpartition(".")[2] for own in sqlalchemy.inspect(connection).get_schema_names()
        ]
        alike = match_headers([schema], known).get(schema)
        places.append((known[alike[0]] if alike else schema, unqualified))
    for place, name in places:
        with suppress(sqlalchemy.exc.OperationalError):  # SQLite has no such schema.
            names = _table_names(connection, place)
            if len(fitting := match_headers([name], names).get(name, [])) == 1:
                return sqlalchemy.table(names[fitting[0]], schema=place)
    return None


def read_layout(connection: "Connection", table: "TableClause") -> TableLayout:
    import sqlalchemy

    sample = sqlalchemy.select(sqlalchemy.text("*")).select_from(table).limit(ROWS_OF_A_SAMPLE)
    result = connection.execute(sample)
    columns, described = tuple(result.keys()), result.cursor.description if result.cursor else ()
    narrow = frozenset(own[0] for own in described or () if str(own[1]) in _FLOAT32)
    padded = [own[0] for own in described or () if str(own[1]) == _CHAR]
    cells = (pair for row in result for pair in zip(columns, row, strict=True))
    texts = {name: cell for name, cell in cells if isinstance(cell, str)}
    usual = (
        "main" if connection.dialect.name in IN_A_FILE else connection.dialect.default_schema_name
    )
    names = list(map(str.lower, _table_names(connection, table.schema)))
    return TableLayout(
        name=(table.schema or usual, table.name),
        columns=columns,
        texts=frozenset(texts),
        narrow_floats=narrow,
        widths={name: len(texts[name]) for name in padded if name in texts},
        has_twin=names.count(table.name.lower()) > 1,
    )


def required_table(connection: "Connection", written: str) -> "TableClause":
    found = find_table(connection, written)
    if found is None:
        hint = did_you_mean(written, _table_names(connection, None))
        raise DatabaseError(f"the database has no table {written}{hint}")
    return found
