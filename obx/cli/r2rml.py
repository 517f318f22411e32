"""`obx r2rml`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from obx.api import OF_THE_SPEC, Setup
from obx.cli.flags import Flags, Given, with_flags
from obx.cli.inputs import SpecFile
from obx.cli.output import NewFile, require_new, write_new


@with_flags(given=Flags.of(Setup, *OF_THE_SPEC, "database"))
def r2rml(
    *,
    spec: SpecFile,
    table: Annotated[str | None, Option(metavar="NAME", help="The table of the rows.")] = None,
    subject: Annotated[
        str | None, Option(metavar="TEMPLATE", help="A row's IRI, as http://example.org/row/{id}.")
    ] = None,
    output: NewFile = None,
    classes: Annotated[
        Path | None, Option(metavar="FILE", help="A new file for its own classes, in OWL.")
    ] = None,
    given: Given,
) -> None:
    """Write a specification's mappings in R2RML."""
    from obx.api.exports import own_classes, to_r2rml

    for path in output, classes:
        require_new(path, "r2rml")
    read = Setup(**given).load_spec(spec)
    write_new(to_r2rml(read, table=table, subject=subject), output, "r2rml")
    if classes:
        write_new(own_classes(read), classes, "r2rml")
