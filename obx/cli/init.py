"""`obx init`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from obx.api import Setup
from obx.base.errors import QueryError
from obx.cli.flags import Flags, Given, with_flags
from obx.cli.output import NewFile, require_new, write_new
from obx.cli.tables import DATA_FLAGS, required_data, setup_with

_OF_THE_TABLE_AND_MODEL = "encoding", "missing", "trust_pickle", "category_codes", "cuts"
_OF_THE_ONTOLOGY = "language", "ignore_missing_imports", "skos", "database"


@with_flags(data=DATA_FLAGS, given=Flags.of(Setup, *_OF_THE_TABLE_AND_MODEL, *_OF_THE_ONTOLOGY))
def init(
    *,
    data: Given,
    label: Annotated[str | None, Option(metavar="COLUMN", help="The label's column.")] = None,
    model: Annotated[Path | None, Option(metavar="FILE", help="A model to take cuts from.")] = None,
    ontology: Annotated[
        Path | None, Option(metavar="FILE", help="An ontology whose classes are to be mapped.")
    ] = None,
    mappings: Annotated[
        Path | None, Option(metavar="FILE", help="Mappings of the table, in R2RML or .obda.")
    ] = None,
    mapped_table: Annotated[
        str | None, Option("--for", metavar="NAME", help="Its name there, if not as in --data.")
    ] = None,
    subject: Annotated[
        str | None, Option(metavar="TEMPLATE", help="A row's IRI there, where that is unclear.")
    ] = None,
    output: NewFile = None,
    given: Given,
) -> None:
    """Draft a specification from a table."""
    from obx.api.drafts import StandardMappings, draft_specification

    require_new(output, "init")
    folder = output.parent if output else Path()
    table = required_data(data)
    setup = setup_with(given, table)
    name = mapped_table or table.name or (None if table.url else Path(table.location).stem)
    if mappings and not name:
        raise QueryError("say with --for which table of the mappings the query's rows are from")
    standard = StandardMappings(mappings, name, subject) if mappings and name else None
    text = draft_specification(
        setup,
        table.read(setup),
        label=label,
        model=model,
        ontology=ontology,
        folder=folder,
        mappings=standard,
    )
    write_new(text, output, "init")
