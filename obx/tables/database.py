"""A database, which obx reads through SQLAlchemy and never writes to."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal
from urllib.parse import quote

from obx.base.errors import DatabaseError, MissingExtraError, import_extra
from obx.base.passwords import HIDDEN
from obx.tables.catalogues import (
    IN_A_FILE,
    ROWS_OF_A_SAMPLE,
    TableLayout,
    find_table,
    read_layout,
    required_table,
)
from obx.tables.sql_queries import require_query

if TYPE_CHECKING:
    from sqlalchemy import URL, Connection, Engine

Cells = tuple[Any, ...]
Difference = Literal["padding", "case", "case in LIKE"]

_ROWS_OF_A_CHUNK = 10_000
_DRIVERS = {"psycopg": "psycopg[binary]", "duckdb": "duckdb-engine"}
_LONGEST_CAUSE = 300


class Database:
    """It prints without its password. What it reads of lookup tables, it remembers."""

    def __init__(self, url: "str | URL") -> None:
        import_extra("sqlalchemy", "databases", "reading a database")
        self._url = _parsed(url)
        self._layouts: dict[str, TableLayout | None] = {}
        self._distinct_rows: dict[tuple[str, tuple[str, ...]], list[Cells]] = {}
        self._ignored: dict[tuple[str, str, Difference], bool | None] = {}

    @staticmethod
    def at(url: "str | URL | Database | None") -> "Database | None":
        return url if url is None or isinstance(url, Database) else Database(url)

    def __str__(self) -> str:
        """A URL's query may hold a password too."""
        return self._url.set(query={}).render_as_string(hide_password=True)

    def __repr__(self) -> str:
        return f"<Database {self}>"

    @property
    def file(self) -> Path | None:
        is_a_file = self._url.get_backend_name() in IN_A_FILE
        return Path(self._url.database or "") if is_a_file else None

    def chunks(self, table: str | None, sql: str | None) -> Iterator[Sequence[Cells]]:
        """The names of the columns, as the one row of the first chunk. Then the rows, with each
        value as the driver gives it."""
        import sqlalchemy

        key = self.primary_key(table) if table else ()
        with self._connection() as connection:
            connection = connection.execution_options(stream_results=True)
            if table:
                everything = sqlalchemy.select(sqlalchemy.text("*"))
                # Without an order, a row's number could change from one run to the next.
                query = everything.select_from(required_table(connection, table))
                result = connection.execute(query.order_by(*map(_column, key)))
            else:
                require_query(sql or "", connection.dialect.name)
                # A driver would take a % for the place of a parameter.
                as_written = {"no_parameters": True}
                result = connection.exec_driver_sql(sql or "", execution_options=as_written)
            yield [tuple(result.keys())]
            for rows in result.partitions(_ROWS_OF_A_CHUNK):
                yield list(map(tuple, rows))

    def primary_key(self, table: str) -> tuple[str, ...]:
        """Nothing if the table has none, or the driver cannot tell."""
        import sqlalchemy

        with self._connection() as connection, suppress(sqlalchemy.exc.SQLAlchemyError):
            if (found := find_table(connection, table)) is not None:
                key = sqlalchemy.inspect(connection).get_pk_constraint(found.name, found.schema)
                return tuple(key["constrained_columns"])
        return ()

    def layout_of(self, table: str) -> TableLayout | None:
        """None if there is no such table."""
        if table not in self._layouts:
            with self._connection() as connection:
                found = find_table(connection, table)
                self._layouts[table] = None if found is None else read_layout(connection, found)
        return self._layouts[table]

    def distinct_rows(self, table: str, columns: tuple[str, ...], limit: int) -> list[Cells]:
        """The different rows of these columns. More than `limit` means that some are left out."""
        import sqlalchemy

        if (table, columns) not in self._distinct_rows:
            chosen = list(map(_column, columns)) or [sqlalchemy.literal_column("1")]
            # DISTINCT would then keep only one of two spellings.
            layout = self.layout_of(table)
            texts = layout.texts.intersection(columns) if layout else ()
            ignores_case = any(self.ignores(table, own, "case") for own in texts)
            with self._connection() as connection:
                query = sqlalchemy.select(*chosen).select_from(required_table(connection, table))
                query = query if ignores_case else query.distinct()
                rows = map(tuple, connection.execute(query.limit(limit + 1)))
                self._distinct_rows[table, columns] = sorted(rows, key=repr)
        return self._distinct_rows[table, columns]

    def ignores(self, table: str, column: str, difference: Difference) -> bool | None:
        """Whether comparisons with a text column ignore the difference, as tried on one of its
        values. None if it has none to try."""
        if (table, column, difference) not in self._ignored:
            self._ignored[table, column, difference] = self._tried(table, column, difference)
        return self._ignored[table, column, difference]

    def _tried(self, table: str, name: str, difference: Difference) -> bool | None:
        import sqlalchemy

        column = _column(name)
        with self._connection() as connection:
            values = sqlalchemy.select(column).select_from(required_table(connection, table))
            sample = connection.scalars(values.where(column.is_not(None)).limit(ROWS_OF_A_SAMPLE))
            texts = (own for own in sample.all() if isinstance(own, str))
            changes = ((own, _with_difference(own, difference)) for own in texts)
            stored, other = next((pair for pair in changes if pair[0] != pair[1]), (None, ""))
            if stored is None:
                return None
            # As in a mapping, the text has no type of its own.
            written = sqlalchemy.literal(other, literal_execute=True)
            test = column.like(written) if difference == "case in LIKE" else column == written
            # An enumerated type refuses any other text, and so ignores no difference.
            with suppress(sqlalchemy.exc.DBAPIError):
                return stored in connection.scalars(values.where(test)).all()
        return False

    @contextmanager
    def _connection(self) -> Iterator["Connection"]:
        """Nothing is ever committed on it."""
        import sqlalchemy

        try:
            with self._read_only_engine().connect() as connection:
                yield connection
        except sqlalchemy.exc.SQLAlchemyError as error:
            cause = " ".join(str(getattr(error, "orig", None) or error).split())[:_LONGEST_CAUSE]
            if self._url.password:
                cause = cause.replace(str(self._url.password), HIDDEN)
            # The driver's own error could show the password in a traceback.
            raise DatabaseError(f"cannot read {self}: {cause}") from None

    def _read_only_engine(self) -> "Engine":
        import sqlalchemy

        url, backend = self._url, self._url.get_backend_name()
        options: dict[str, Any] = {"poolclass": sqlalchemy.NullPool}
        if self.file and "uri" not in url.query and not self.file.is_file():
            raise DatabaseError(
                f"cannot read {self}: there is no file {self.file}; after {backend}: come three "
                "slashes and a relative path, or four and an absolute one"
            )
        if backend == "sqlite":
            file = url.database if "uri" in url.query else f"file:{quote(url.database or '')}"
            url = url.set(database=file).update_query_dict({"mode": "ro", "uri": "true"})
        elif backend == "duckdb":
            options["connect_args"] = {"read_only": True}
        elif backend == "postgresql":
            options["execution_options"] = {"postgresql_readonly": True}
        try:
            return sqlalchemy.create_engine(url, **options)
        except (TypeError, ValueError):
            raise DatabaseError(f"cannot read {self}: an option after its ? is invalid") from None
        except (ImportError, sqlalchemy.exc.NoSuchModuleError) as error:
            package = getattr(error, "name", None) or backend
            advice = (
                f"install {_DRIVERS[package]}" if package in _DRIVERS else f"it needs {package}"
            )
            raise MissingExtraError(f"SQLAlchemy has no driver for {self}; {advice}") from None


def _parsed(url: "str | URL") -> "URL":
    """No message repeats the URL, since it is not known which part of it is the password."""
    import sqlalchemy

    try:
        parsed = sqlalchemy.make_url(url)
    except (sqlalchemy.exc.ArgumentError, ValueError):
        raise DatabaseError(
            "a database is given by its URL, such as sqlite:///wells.db or "
            "postgresql://user:password@host/wells; in a password, write %40 for @"
        ) from None
    if isinstance(url, str) and parsed.password and url.split(":", 2)[2].count("@") > 1:
        raise DatabaseError("the database's URL has a second @; in a password, write %40 for it")
    # Many services hand out this spelling, which SQLAlchemy has dropped.
    return parsed.set(drivername="postgresql") if parsed.drivername == "postgres" else parsed


def _with_difference(text: str, difference: Difference) -> str:
    if difference == "padding":
        return text + " "
    return "".join(letter.swapcase() if letter.isascii() else letter for letter in text)


def _column(name: str) -> Any:
    """It has no type, so SQLAlchemy converts none of its values."""
    import sqlalchemy

    return sqlalchemy.column(sqlalchemy.quoted_name(name, quote=True))
