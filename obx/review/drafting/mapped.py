"""The standard mappings that a draft names, and the attributes that they give terms for."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from obx.base.errors import Place
from obx.obda.errors import UntranslatableError
from obx.obda.expressions import ROW, Column, equated
from obx.obda.row_maps import row_maps
from obx.ontology.ontology import Ontology
from obx.space.attributes import Attribute
from obx.space.formulas import positions
from obx.space.space import Space
from obx.space.spelling import quote
from obx.spec.imported import Imported
from obx.spec.importing import import_mappings, with_names_of
from obx.tables.database import Database

_MOST_KEYS = 1000


@dataclass(frozen=True)
class MappingsFile:
    """`path` is as the specification will write it."""

    path: str
    imported: Imported

    @staticmethod
    def read(
        file: Path, path: str, table: str, subject: str | None, database: Database | None
    ) -> "MappingsFile":
        return MappingsFile(path, Imported.of([file], table, subject, Place(path, 1, 1), database))

    @property
    def line(self) -> str:
        """It names the subject, which would else be chosen anew at each reading."""
        table, template = self.imported.table, str(self.imported.template)
        written = table if table.isidentifier() else quote(table)
        return f"mappings {quote(self.path)} for {written} as {quote(template)}"

    @property
    def key(self) -> list[str]:
        return [column.name for column in self.imported.key]

    def with_keys_as_categories(
        self, space: Space, frame: pd.DataFrame, amounts: Collection[str]
    ) -> Space:
        """A whole number that leads to an IRI is a key, unless a model reads it among `amounts`."""
        attributes = list(space.attributes)
        assumed = set().union(*(positions(own.formula) for own in space.assumptions))
        for position in {
            self.imported.position_of(column, space) for column in self._columns_of_keys()
        }:
            if position is None or attributes[position].kind != "integer":
                continue
            own = attributes[position]
            values = tuple(sorted(map(int, frame[own.name].dropna().unique())))
            if len(values) <= _MOST_KEYS and position not in assumed and own.name not in amounts:
                attributes[position] = Attribute.categorical(own.name, values, own.may_be_missing)
        return replace(space, attributes=tuple(attributes))

    def _columns_of_keys(self) -> Iterator[Column]:
        imported = self.imported
        for side in imported.sides_of_the_row:
            with suppress(UntranslatableError):
                for own in row_maps(side, imported.table, imported.template, imported.lookups):
                    if own.other.type == "iri" and own.other.expressions:
                        pairs = (pair for test in own.conditions for pair in equated(test))
                        joined = (column for column, other in pairs if other.table != ROW)
                        named = {*own.other.expressions, *joined}
                        yield from (column for column in own.row_columns if column in named)

    def over(self, space: Space, ontology: Ontology) -> tuple[Ontology, set[int]]:
        """The ontology with the mappings' names, and the positions of the attributes whose
        categories those tell apart."""
        named = with_names_of(self.imported.triple_maps, ontology)
        named = import_mappings(self.imported, space, named, "en")
        mapped = set().union(*(positions(own.condition.formula) for own in self.imported.mappings))
        return named, {own for own in mapped if not space.attributes[own].is_numeric}
