"""What a specification's `mappings` lines give: standard mappings, as obx's own."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from obx.base.errors import Place
from obx.obda.expressions import Column, columns_in
from obx.obda.files import read_mapping_file
from obx.obda.individuals import Descriptions
from obx.obda.lookups import Lookups
from obx.obda.row_maps import RowMap, Side, row_template, sides_of
from obx.obda.selects import tables_in
from obx.obda.triple_maps import TermMap, TripleMap
from obx.ontology.terms import Role
from obx.space.space import Space
from obx.spec.data_properties import DataPropertyTie
from obx.spec.left_out_mappings import LeftOutMapping
from obx.spec.mapping import Mapping
from obx.tables.database import Database
from obx.tables.headers import match_headers

# A mapping about individuals, why it cannot be evaluated, and the roles that lead to them.
Unread = tuple[Side, str, tuple[Role, ...]]


@dataclass
class Imported:
    """The mappings of some `files` for one `table`, whose rows the `template` names.

    A graph evaluates the `row_maps` on real rows, and describes individuals by the `sides`. Proofs
    have the `mappings` and the `ties`. Each mapping that no instance meets is `idle`, perhaps with
    a hint at why.
    """

    files: Sequence[Path]
    table: str
    template: TermMap
    place: Place
    triple_maps: Sequence[TripleMap]
    prefixes: dict[str, str]
    lookups: Lookups
    descriptions: Descriptions
    row_maps: list[RowMap] = field(default_factory=list)
    mappings: list[Mapping] = field(default_factory=list)
    ties: list[DataPropertyTie] = field(default_factory=list)
    left_out: list[LeftOutMapping] = field(default_factory=list)
    idle: dict[TripleMap, str | None] = field(default_factory=dict)
    unread: list[Unread] = field(default_factory=list)
    # Of what the terms need of the database.
    database_digest: str | None = None

    @staticmethod
    def of(
        files: Sequence[Path],
        table: str,
        subject: str | None,
        place: Place,
        database: Database | None,
    ) -> "Imported":
        """`subject` is the template of the rows' IRIs, if the user has given it."""
        read = list(map(read_mapping_file, files))
        triple_maps = [own for file in read for own in file.triple_maps]
        prefixes = {name: iri for file in reversed(read) for name, iri in file.prefixes.items()}
        lookups = Lookups(database)
        template = row_template(triple_maps, table, subject, lookups)
        descriptions = Descriptions(list(sides_of(triple_maps)), lookups)
        return Imported(files, table, template, place, triple_maps, prefixes, lookups, descriptions)

    @property
    def key(self) -> list[Column]:
        """The columns that name a row."""
        return columns_in(*self.template.expressions)

    @property
    def sides(self) -> Sequence[Side]:
        return self.descriptions.sides

    @property
    def sides_of_the_row(self) -> list[Side]:
        return list(filter(self._may_be_of_the_row, self.sides))

    def _may_be_of_the_row(self, side: Side) -> bool:
        """Also where it names one row, or where a query of the table gives whole IRIs."""
        own = side.own
        if own.shape == self.template.shape:
            return True
        if not own.expressions:
            return bool(self.template.is_template and self.template.among([str(own)]))
        is_whole_iri = own.type == "iri" and len(own.parts) == 1
        return is_whole_iri and not side.is_inverse and self.reads_the_table(side.triple_map)

    def reads_the_table(self, triple_map: TripleMap) -> bool:
        """SQL that cannot be parsed may."""
        tables = tables_in(triple_map.sql)
        return tables is None or any(self.lookups.is_table(own, self.table) for own in tables)

    def position_of(self, column: Column, space: Space) -> int | None:
        """That of the column's attribute, unless that is coded: SQL does not read a code's ids and
        labels as obx does."""
        alike = match_headers([column.name], [own.name for own in space.plain]).get(column.name, [])
        if len(alike) != 1 or space.plain[alike[0]].coded:
            return None
        names = column.name, space.plain[alike[0]].name
        is_one_column = len({self.lookups.stored_name(self.table, own) for own in names}) == 1
        return alike[0] if is_one_column else None
