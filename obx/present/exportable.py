"""An explanation in other languages. Each form selects the same valid rows."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

from obx.base.errors import DataError, QueryError
from obx.context.context import Context
from obx.export.owl import owl_class
from obx.export.sparql import select_rows
from obx.export.sql import select
from obx.present.wording import conjunction_text
from obx.space.formulas import holds
from obx.spec.conjunctions import Conjunction
from obx.tables.sources import TableSource, read_instances

if TYPE_CHECKING:
    import pandas as pd


class Exportable(ABC):
    """The exports of a result that is a conjunction."""

    _context: Context
    _conjunction: Conjunction

    def to_sparql(self) -> str:
        """A query for the rows that meet the explanation, in the terms of `Explainer.graph`."""
        return select_rows(self._conjunction, self._context.space, self._context.spec.ontology)

    def to_owl(self, iri: str = "urn:obx:explanation#Explanation") -> str:
        """An ontology, in Turtle, in which the class `iri` is equivalent to the explanation."""
        _check_text(iri, "iri")
        label = conjunction_text(self._context, self._conjunction, None)
        caveats = (f"Caveat: {caveat.message}" for caveat in self._context.caveats())
        return owl_class(
            self._conjunction, self._context.spec, iri, label, [self._claim(), *caveats]
        )

    @abstractmethod
    def _claim(self) -> str:
        """What is known of the prediction of those that fit."""

    def to_sql(self, table: str = "data", *, approximate: bool = False) -> str:
        """A SELECT of the rows that meet the explanation, unfolded to the table's columns.

        Arithmetic that SQL would round is refused, unless `approximate`.
        """
        _check_text(table, "table")
        return select(self._conjunction.formula, self._context.space, table, approximate)

    def mask(self, table: TableSource) -> "pd.Series":
        """Which rows meet the explanation, on the table's index; an invalid row does not."""
        import pandas as pd

        met = [
            not isinstance(row, DataError) and holds(self._conjunction.formula, row)
            for _, row in read_instances(self._context.space, table)
        ]
        return pd.Series(met, table.index if isinstance(table, pd.DataFrame) else None, dtype=bool)


def _check_text(name: object, parameter: str) -> None:
    if not isinstance(name, str) or not name:
        raise QueryError(f"{parameter} is a name, given as text")
