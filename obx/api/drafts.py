"""A specification drafted from files, for `obx init`."""

from pathlib import Path

from obx.context.setup import Setup
from obx.models.loading import load_model, trained_values
from obx.review.drafting.draft import OntologyFile, draft
from obx.tables.frames import read_frame


def draft_specification(
    setup: Setup,
    table: Path,
    *,
    label: str | None,
    model: Path | None,
    ontology: Path | None,
    folder: Path,
) -> str:
    """The draft names its ontology by the path from the `folder` that it will be saved in."""
    named = None
    if ontology is not None:
        from obx.ontology.read.loading import load_ontology

        named = OntologyFile.seen_from(
            folder, ontology, load_ontology([ontology], **setup.ontology_keywords)
        )
    loaded = None if model is None else load_model(model, trust_pickle=setup.trust_pickle)
    trained, missing = (
        None if loaded is None else trained_values(loaded),
        tuple(setup.missing or ()),
    )
    frame = read_frame(table, setup.encoding, trained, missing)
    return draft(
        frame,
        label=label,
        model=loaded,
        ontology=named,
        category_codes=setup.category_codes,
        cuts=setup.cuts,
        missing=missing,
    )
