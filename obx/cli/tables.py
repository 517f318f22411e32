"""The flags that name a table: a file, or a database's URL with a table or a query."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated

from obx.api import Setup
from obx.base.errors import QueryError
from obx.base.options import Option
from obx.base.passwords import is_url
from obx.cli.flags import Flags, Given

if TYPE_CHECKING:
    from obx.api.rows import TableFile


def _data(
    data: Annotated[
        str | None, Option("A CSV, TSV, xlsx or Parquet table, or a database's URL.", "TABLE")
    ] = None,
    data_table: Annotated[str | None, Option("The database's table.", "NAME", "--table")] = None,
    sql: Annotated[str | None, Option("A query of the database, instead.", "SELECT")] = None,
) -> None: ...


def _reference(
    reference: Annotated[
        str | None, Option("The table to count on, or a database's URL.", "TABLE")
    ] = None,
    reference_table: Annotated[str | None, Option("That database's table.", "NAME")] = None,
    reference_sql: Annotated[str | None, Option("A query of it, instead.", "SELECT")] = None,
) -> None: ...


DATA_FLAGS, REFERENCE_FLAGS = Flags.of(_data), Flags.of(_reference)


@dataclass(frozen=True)
class NamedTable:
    """A file's path; or a URL, with the `name` of a table or with `sql`."""

    location: str
    name: str | None
    sql: str | None

    @property
    def url(self) -> str | None:
        return self.location if is_url(self.location) else None

    def read(self, setup: Setup) -> "TableFile":
        return setup.table(self.location, self.name, self.sql)


def data_table(given: Given) -> NamedTable | None:
    return _named(DATA_FLAGS, given)


def required_data(given: Given) -> NamedTable:
    if table := data_table(given):
        return table
    raise QueryError("give a table with --data")


def reference_table(given: Given, data: NamedTable | None = None) -> NamedTable | None:
    """Another table of the data's own database needs no second URL."""
    if given and data and data.url:
        given = {"reference": data.url, **given}
    return _named(REFERENCE_FLAGS, given)


def setup_with(given: Given, *tables: NamedTable | None) -> Setup:
    """Unless --database says otherwise, mappings look up in the database of the first table."""
    urls = (table.url for table in tables if table and table.url)
    setup = Setup(**given)
    return replace(setup, database=setup.database or next(urls, None))


def _named(flags: Flags, given: Given) -> NamedTable | None:
    location, name, sql = map(given.get, flags.options)
    main, of_name, of_sql = (option.flag for option in flags.options.values())
    if not is_url(location) and (name or sql):
        raise QueryError(
            f"{of_name} and {of_sql} are for a database; give {main} its SQLAlchemy URL, "
            "such as postgresql+psycopg://user@host/name"
        )
    if is_url(location) and bool(name) == bool(sql):
        raise QueryError(f"{main} is a database, so give either {of_name} or {of_sql}")
    return NamedTable(location, name, sql) if location else None
