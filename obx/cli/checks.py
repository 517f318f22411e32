"""`obx check` and `obx recheck`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import obx
from obx.api import Setup
from obx.api.options import LONG_TIMEOUT
from obx.cli.flags import Flags, Given, with_flags
from obx.cli.inputs import SETUP_FLAGS, SpecFile
from obx.cli.output import Format, OutputFormat, show
from obx.cli.tables import DATA_FLAGS, REFERENCE_FLAGS, data_table, reference_table, setup_with


@with_flags(data=DATA_FLAGS, given=SETUP_FLAGS)
def check(
    *,
    spec: SpecFile,
    model: Annotated[Path | None, Option(metavar="FILE", help="A model to check against.")] = None,
    data: Given,
    timeout: Annotated[
        float, Option(metavar="SECONDS", min=0, help="The time limit.")
    ] = LONG_TIMEOUT,
    form: OutputFormat = Format.TEXT,
    given: Given,
) -> None:
    """Check a specification, and how it fits a model and a table."""
    named = data_table(data)
    setup = setup_with(given, named)
    table = named and named.read(setup)
    keywords = setup.model_keywords | setup.spec_keywords
    show(obx.check(spec, model, table, timeout=timeout, **keywords), form)


@with_flags(
    reference=REFERENCE_FLAGS, given=Flags.of(Setup, "trust_pickle", "encoding", "database")
)
def recheck(
    *,
    record: Annotated[Path, Argument(metavar="FILE", help="What --record wrote.")],
    model: Annotated[
        Path | None, Option(metavar="FILE", help="Check against this model instead.")
    ] = None,
    reference: Given,
    given: Given,
    timeout: Annotated[
        float, Option(metavar="SECONDS", min=0, help="The time limit for each claim.")
    ] = LONG_TIMEOUT,
    form: OutputFormat = Format.TEXT,
) -> None:
    """Prove a record's claims again, and say which inputs have changed."""
    named = reference_table(reference)
    setup = setup_with(given, named)
    result = obx.recheck(
        record,
        model,
        trust_pickle=setup.trust_pickle,
        timeout=timeout,
        reference=named and named.read(setup),
        database=setup.database,
    )
    show(result, form)
