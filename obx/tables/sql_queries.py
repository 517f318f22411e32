"""Parsing SQL, to be sure that it only reads."""

import logging
from typing import TYPE_CHECKING

from obx.base.errors import DatabaseError, import_extra

if TYPE_CHECKING:
    from sqlglot import exp

# sqlglot's names for those of SQLAlchemy's dialects that it calls otherwise.
_DIALECTS = {"postgresql": "postgres", "mssql": "tsql", "mariadb": "mysql"}


def require_query(sql: str, dialect: str) -> "exp.Query":
    """The parse tree of one SELECT. Anything else is refused."""
    sqlglot = import_extra("sqlglot", "databases", "reading SQL")
    from sqlglot import exp

    # It logs each statement that it does not know.
    logging.getLogger("sqlglot").setLevel(logging.ERROR)
    try:
        known = sqlglot.Dialect.get(_DIALECTS.get(dialect, dialect))
        statements = [own for own in sqlglot.parse(sql, read=known) if _is_statement(own)]
    except (sqlglot.errors.SqlglotError, RecursionError) as error:
        first = (getattr(error, "errors", None) or [{}])[0]
        place = f" near “{first['highlight']}”" if first.get("highlight") else ""
        raise DatabaseError(f"the SQL cannot be parsed{place}") from None
    is_one_query = len(statements) == 1 and isinstance(statements[0], exp.Query)
    if not is_one_query or statements[0].find(exp.DML, exp.Into):
        raise DatabaseError("the SQL is not one SELECT, and obx only reads")
    query: exp.Query = statements[0]
    return query


def _is_statement(parsed: "exp.Expression | None") -> bool:
    """A last semicolon, or a comment after it, is none."""
    return parsed is not None and parsed.key != "semicolon"
