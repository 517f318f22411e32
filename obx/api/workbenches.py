"""Opening a workbench on some files, for `obx workbench`."""

from pathlib import Path

from obx.api.drafts import draft_specification
from obx.base.errors import QueryError
from obx.base.waiting import waiting
from obx.context.setup import Setup
from obx.context.sources import Sources
from obx.tables.sources import TableFile, snapshot
from obx.workbench.outline import problems_json
from obx.workbench.spec_file import ConflictError, SpecFile
from obx.workbench.workbench import Tell, Workbench

__all__ = ["ConflictError", "Tell", "Workbench", "open_workbench", "problems_json"]


def open_workbench(
    setup: Setup,
    spec: Path,
    model: Path,
    table: TableFile,
    *,
    id_column: str | None = None,
    label: str | None = None,
    ontology: Path | None = None,
) -> Workbench:
    """If there is no `spec` yet, it is drafted, with the table's `label` and the `ontology`."""
    with waiting("Reading the model, the specification and the data"):
        sources = Sources.load(model, snapshot(table), setup)
        if not spec.exists():
            draft = draft_specification(
                setup,
                table,
                label=label,
                model=model if setup.proofs else None,
                ontology=ontology,
                folder=spec.parent,
            )
            SpecFile(spec).create(draft)
        elif ontology:
            raise QueryError(f"--ontology is for a new specification; name it in {spec} instead")
        return Workbench(spec, sources, id_column)
