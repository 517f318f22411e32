"""One row, as a command line names it."""

from itertools import islice
from typing import Any

from obx.api.explainer import Explainer
from obx.base.errors import DataError
from obx.space.attributes import Values
from obx.tables.rows import parse_row
from obx.tables.sources import TableFile, read_instances

__all__ = ["TableFile", "partial_row_from_text", "row_from_text", "row_of_table"]


def row_from_text(explainer: Explainer, text: str) -> Values:
    """A row that is written as a=1,b=yes."""
    context = explainer._context
    return context.space.values(context.read_row(parse_row(text)))


def row_of_table(explainer: Explainer, table: TableFile, number: int) -> Values:
    space = explainer._context.space
    for _, row in islice(read_instances(space, table), number, None):
        if isinstance(row, DataError):
            raise DataError(*(f"{table.path}, row {number}: {problem}" for problem in row.problems))
        return space.values(row)
    raise DataError(f"{table.path} has no row {number}; rows count from 0")


def partial_row_from_text(text: str, source: str) -> Any:
    """Some values of a row, written as a query writes them: {age=63, sex=male}."""
    from obx.foil.language.syntax import parse_entries

    return parse_entries(text, source)
