"""`obx serve`."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option

from obx.api import Setup
from obx.cli.flags import Flags, Given, with_flags
from obx.cli.inputs import InputFiles, ModelFile, SpecFile
from obx.cli.output import tell
from obx.cli.tables import REFERENCE_FLAGS, reference_table, setup_with
from obx.serving import require_extra


@with_flags(reference=REFERENCE_FLAGS, given=Flags.of(Setup))
def serve(
    *,
    spec: SpecFile,
    model: ModelFile,
    reference: Given,
    host: Annotated[str, Option(metavar="ADDRESS", help="Where to listen.")] = "127.0.0.1",
    port: Annotated[
        int, Option(metavar="N", min=0, max=65535, help="With 0, any that is free.")
    ] = 8000,
    workers: Annotated[int, Option(metavar="N", min=1, help="Processes that answer.")] = 1,
    records: Annotated[
        Path | None, Option(metavar="FOLDER", help="Write a record of each answer there.")
    ] = None,
    behind_proxy: Annotated[
        bool, Option("--behind-proxy", help="Something in front of obx checks its callers.")
    ] = False,
    given: Given,
) -> None:
    """Answer reasons, explain, why-not and verify over HTTP."""
    require_extra()
    from obx.serving import server
    from obx.serving.app import application

    # A refused address is told before the slow work.
    bound = server.Port.bind(host, port, behind_proxy)
    counted_on = reference_table(reference)
    files = InputFiles(spec, model, None, setup_with(given, counted_on), counted_on)
    explainer = files.explainer(with_data=True)
    make_app = partial(application, explainer, records, bound.guard)
    server.serve(make_app, bound, workers, announce=lambda url: tell(f"Listening on {url}"))
