"""`obx check` and `obx recheck`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import obx
from obx.api import Setup
from obx.api.options import LONG_TIMEOUT
from obx.cli.flags import Flags, Given, with_flags
from obx.cli.inputs import SETUP_FLAGS, DataFile, SpecFile
from obx.cli.output import Format, OutputFormat, show


@with_flags(given=SETUP_FLAGS)
def check(
    *,
    spec: SpecFile,
    model: Annotated[Path | None, Option(metavar="FILE", help="A model to check against.")] = None,
    data: DataFile = None,
    timeout: Annotated[
        float, Option(metavar="SECONDS", min=0, help="The time limit.")
    ] = LONG_TIMEOUT,
    form: OutputFormat = Format.TEXT,
    given: Given,
) -> None:
    """Check a specification, and how it fits a model and a table."""
    setup = Setup(**given)
    table = None if data is None else setup.table(data)
    keywords = setup.model_keywords | setup.spec_keywords
    show(obx.check(spec, model, table, timeout=timeout, **keywords), form)


@with_flags(given=Flags.of(Setup, "trust_pickle", "encoding"))
def recheck(
    *,
    record: Annotated[Path, Argument(metavar="FILE", help="What --record wrote.")],
    model: Annotated[
        Path | None, Option(metavar="FILE", help="Check against this model instead.")
    ] = None,
    reference: Annotated[
        Path | None, Option(metavar="TABLE", help="The recorded reference, if it has moved.")
    ] = None,
    given: Given,
    timeout: Annotated[
        float, Option(metavar="SECONDS", min=0, help="The time limit for each claim.")
    ] = LONG_TIMEOUT,
    form: OutputFormat = Format.TEXT,
) -> None:
    """Prove a record's claims again, and say which inputs have changed."""
    setup = Setup(**given)
    table = None if reference is None else setup.table(reference)
    result = obx.recheck(
        record, model, trust_pickle=setup.trust_pickle, timeout=timeout, reference=table
    )
    show(result, form)
