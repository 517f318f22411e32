"""The standard mappings that a draft names, and the attributes that they give terms for."""

from dataclasses import dataclass
from pathlib import Path

from obx.base.errors import Place
from obx.obda.expressions import columns_in
from obx.ontology.ontology import Ontology
from obx.space.formulas import positions
from obx.space.space import Space
from obx.space.spelling import quote
from obx.spec.imported import Imported
from obx.spec.importing import import_mappings, with_names_of
from obx.tables.database import Database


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
        """The columns that name a row."""
        return [column.name for column in columns_in(*self.imported.template.expressions)]

    def over(self, space: Space, ontology: Ontology) -> tuple[Ontology, set[int]]:
        """The ontology with the mappings' names, and the positions of the attributes whose
        categories those tell apart."""
        named = with_names_of(self.imported.triple_maps, ontology)
        named = import_mappings(self.imported, space, named, "en")
        mapped = set().union(*(positions(own.condition.formula) for own in self.imported.mappings))
        return named, {own for own in mapped if not space.attributes[own].is_numeric}
