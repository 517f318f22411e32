"""The ties of attributes to data properties: those of an `as`, and those of standard mappings."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from obx.base.errors import Place
from obx.ontology.ontology import Ontology
from obx.ontology.terms import local_name
from obx.space.conditions import name_of
from obx.space.space import Space
from obx.space.spelling import spell_name
from obx.spec.data_properties import DataPropertyTie
from obx.spec.lines import Lines
from obx.spec.mapping import Mapping
from obx.spec.terms import TermReader

if TYPE_CHECKING:
    from obx.spec.imported import Imported

# With the place and the text of what makes it.
PlacedTie = tuple[Place, str, DataPropertyTie]


def declared_ties(lines: Lines, space: Space, terms: TermReader) -> Iterator[PlacedTie]:
    for line in lines["attribute"]:
        name, *_, written_role = line.parts
        if written_role:
            role = terms.iri(written_role, "role", line.number)
            position = space.positions.get(name_of(name))
            if position is not None:
                yield line.place(), line.statement.written, DataPropertyTie(space, position, role)


def imported_ties(imported: "Imported | None", space: Space) -> Iterator[PlacedTie]:
    if imported:
        for tie in imported.ties:
            written = f"{spell_name(tie.attribute.name)} gives {local_name(tie.role)} its value"
            yield imported.place, written, replace(tie, space=space)


def with_ties(ontology: Ontology, ties: list[PlacedTie]) -> tuple[Ontology, list[Mapping]]:
    mappings: list[Mapping] = []
    for place, written, tie in ties:
        mappings += tie.mappings(ontology, place, written)
        if tie.has_fractions:
            ontology = ontology.with_fractions_in(tie.role)
    return ontology, mappings
