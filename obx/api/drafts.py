"""A specification drafted from files, for `obx init`."""

from pathlib import Path
from typing import NamedTuple

from obx.base.errors import import_extra
from obx.context.setup import Setup
from obx.models.loading import load_model, trained_values
from obx.review.drafting.draft import OntologyFile, draft, seen_from
from obx.tables.database import Database
from obx.tables.frames import read_frame
from obx.tables.sources import TableFile


class StandardMappings(NamedTuple):
    """The parts of a `mappings` line."""

    file: Path
    table: str
    subject: str | None


def draft_specification(
    setup: Setup,
    table: TableFile,
    *,
    label: str | None,
    model: Path | None,
    ontology: Path | None,
    folder: Path,
    mappings: StandardMappings | None = None,
) -> str:
    """The draft names its files by their paths from the `folder` that it will be saved in."""
    named = None
    if ontology is not None:
        from obx.ontology.read.loading import load_ontology

        loaded_ontology = load_ontology([ontology], **setup.ontology_keywords)
        named = OntologyFile(seen_from(folder, ontology), loaded_ontology)
    mapped = None
    if mappings is not None:
        import_extra("sqlglot", "databases", "--mappings")
        from obx.review.drafting.mapped import MappingsFile

        file, name, subject = mappings
        database = Database.at(setup.database)
        mapped = MappingsFile.read(file, seen_from(folder, file), name, subject, database)
    loaded = None if model is None else load_model(model, trust_pickle=setup.trust_pickle)
    trained, missing = (
        None if loaded is None else trained_values(loaded),
        tuple(setup.missing or ()),
    )
    frame = read_frame(table.path, table.encoding, trained, missing)
    return draft(
        frame,
        label=label,
        model=loaded,
        ontology=named,
        mappings=mapped,
        category_codes=setup.category_codes,
        cuts=setup.cuts,
        missing=missing,
    )
