"""What a specification's `mappings` lines give: standard mappings, as obx's own."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from obx.base.errors import Place
from obx.obda.expressions import Column
from obx.obda.files import read_mapping_file
from obx.obda.individuals import Descriptions, term_stated
from obx.obda.lookups import Lookups
from obx.obda.row_maps import RowMap, Side, Statement, is_table, row_template, sides_of
from obx.obda.selects import tables_in
from obx.obda.triple_maps import TermMap, TripleMap
from obx.ontology.literals import Text
from obx.ontology.read.triples import is_iri
from obx.ontology.terms import THING, Exists, Named, Term
from obx.ontology.values import nominal, value_term
from obx.space.space import Space
from obx.spec.data_properties import DataPropertyTie
from obx.spec.left_out_mappings import LeftOutMapping
from obx.spec.mapping import Mapping
from obx.tables.database import Database
from obx.tables.headers import match_headers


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
    row_maps: list[RowMap] = field(default_factory=list)
    mappings: list[Mapping] = field(default_factory=list)
    ties: list[DataPropertyTie] = field(default_factory=list)
    left_out: list[LeftOutMapping] = field(default_factory=list)
    idle: dict[TripleMap, str | None] = field(default_factory=dict)
    descriptions: Descriptions = field(default_factory=Descriptions)
    # Of what the terms need of the lookup tables.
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
        return Imported(files, table, template, place, triple_maps, prefixes, lookups)

    @property
    def sides(self) -> list[Side]:
        return list(sides_of(self.triple_maps))

    @property
    def sides_of_the_row(self) -> list[Side]:
        return [side for side in self.sides if side.own.shape == self.template.shape]

    def reads_the_table(self, triple_map: TripleMap) -> bool:
        """SQL that cannot be parsed may."""
        tables = tables_in(triple_map.sql)
        return tables is None or any(is_table(own, self.table) for own in tables)


def position_of(column: Column, space: Space) -> int | None:
    """That of the column's attribute, unless that is coded: SQL does not read a code's ids and
    labels as obx does."""
    alike = match_headers([column.name], [own.name for own in space.plain]).get(column.name, [])
    return alike[0] if len(alike) == 1 and not space.plain[alike[0]].coded else None


def head_of(statement: Statement) -> Term:
    """A blank node is no value that a term could name."""
    role, other = statement
    if isinstance(stated := term_stated(role, other), Named):
        return stated
    if isinstance(other, Text) or is_iri(other):
        return value_term(role, other)
    return Exists(role, THING if other == "_:" else nominal(other).iri)
