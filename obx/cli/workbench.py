"""`obx workbench`."""

import secrets
from pathlib import Path
from threading import Thread
from typing import Annotated

import typer
from typer import Option

from obx.api import Setup
from obx.cli.flags import Flags, Given, with_flags
from obx.cli.inputs import ModelFile, SpecFile
from obx.cli.output import tell
from obx.cli.tables import DATA_FLAGS, required_data, setup_with
from obx.serving import require_extra


@with_flags(data=DATA_FLAGS, given=Flags.of(Setup))
def workbench(
    *,
    spec: SpecFile,
    model: ModelFile,
    data: Given,
    port: Annotated[
        int, Option(metavar="N", min=0, max=65535, help="By default, any that is free.")
    ] = 0,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the address.")] = False,
    id_column: Annotated[
        str | None, Option("--id", metavar="COLUMN", help="A column that names the rows.")
    ] = None,
    label: Annotated[
        str | None, Option(metavar="COLUMN", help="For a new SPEC: the label's column.")
    ] = None,
    ontology: Annotated[
        Path | None, Option(metavar="FILE", help="For a new SPEC: an ontology to use.")
    ] = None,
    given: Given,
) -> None:
    """Write and try your own terms, on a local web page."""
    require_extra("the workbench")
    import webbrowser

    from obx.api.workbenches import open_workbench
    from obx.serving import server
    from obx.serving.guards import PageGuard
    from obx.serving.workbench.app import application

    table = required_data(data)
    setup = setup_with(given, table)
    # A port that is taken is told before the slow work.
    bound = server.Port.bind("127.0.0.1", port, behind_proxy=False)
    if not spec.exists():
        tell(f"There is no {spec} yet, so it starts as a draft from the table.")
    opened = open_workbench(
        setup, spec, model, table.read(setup), id_column=id_column, label=label, ontology=ontology
    )
    guard = PageGuard(secrets.token_urlsafe(24), bound.number)

    def announce(url: str) -> None:
        address = f"{url}/?token={guard.token}"
        typer.echo(address)
        tell(f"The workbench is at this address, and saves to {spec}. Ctrl-C stops it.")
        if not no_browser:
            # A browser in the terminal would not return until it has got the page.
            Thread(target=webbrowser.open, args=[address], daemon=True).start()

    server.serve(lambda: application(opened, guard), bound, 1, announce)
