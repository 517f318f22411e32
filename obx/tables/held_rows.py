"""A database's table or query, read once and held in memory.

A second reading could give other rows, or the same in another order.
"""

import hashlib
import pickle
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from obx.base.errors import QueryError
from obx.tables.database import Cells, Database

if TYPE_CHECKING:
    import pandas as pd
    from sqlalchemy import URL


@dataclass(frozen=True)
class HeldRows:
    """It stands in for a table file's `Path`. Its `name` has no password. `file` is the database's,
    if it is one."""

    name: str
    file: Path | None
    sha256: str
    compressed_chunks: tuple[bytes, ...] = field(repr=False)

    @staticmethod
    def of(url: "str | URL", table: str | None, sql: str | None) -> "HeldRows":
        if bool(table) == bool(sql):
            raise QueryError("a database needs either the name of a table or an SQL query")
        database, content, chunks = Database(url), hashlib.sha256(), []
        for rows in database.chunks(table, sql):
            plain = [tuple(map(_as_plain, row)) for row in rows]
            content.update(ascii(plain).encode())
            chunks.append(zlib.compress(pickle.dumps(plain), 1))
        name = f"{table or 'the query'} of {database}"
        return HeldRows(name, database.file, content.hexdigest(), tuple(chunks))

    def __str__(self) -> str:
        return self.name

    @property
    def fingerprint(self) -> tuple[str, str]:
        return self.name, self.sha256

    def lines(self) -> Iterator[Cells]:
        """The header, and then the rows."""
        for chunk in self.compressed_chunks:
            yield from pickle.loads(zlib.decompress(chunk))


def _as_plain(cell: object) -> object:
    """Some drivers give binary data as a view of their own buffer."""
    return bytes(cell) if isinstance(cell, memoryview) else cell


def read_table(
    url: "str | URL", *, table: str | None = None, sql: str | None = None
) -> "pd.DataFrame":
    """Read a `table` of the database at an SQLAlchemy URL, or the result of an `sql` query.

    Decimals and dates stay Python objects, and whole numbers stay whole beside a null. A table's
    rows come in the order of its primary key. Nothing is ever written.
    """
    import pandas as pd

    header, *rows = HeldRows.of(url, table, sql).lines()
    columns = [_as_column([row[index] for row in rows]) for index in range(len(header))]
    return pd.DataFrame(dict(enumerate(columns))).set_axis(list(header), axis=1)


def _as_column(cells: list[object]) -> "pd.Series":
    """Left to itself, pandas makes floats of whole numbers beside a null or a fraction."""
    import pandas as pd

    kinds = set(map(type, cells))
    wholes = [abs(cell) for cell in cells if type(cell) is int]
    if kinds == {int, type(None)} and max(wholes) < 2**63:
        return pd.Series(cells, dtype="Int64")
    would_be_rounded = kinds != {int} and max(wholes, default=0) > 2**53
    return pd.Series(cells, dtype=object if would_be_rounded else None)
