"""`obx check`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import obx
from obx.cli import options
from obx.cli.inputs import cuts_of, names
from obx.cli.output import ANSWERED, NO_ANSWER, REFUTED, Format, show


def check(
    spec: options.SpecFile,
    model: Annotated[Path | None, Option(metavar="FILE", help="A model to check against.")] = None,
    data: options.DataFile = None,
    timeout: Annotated[float, Option(metavar="SECONDS", min=0, help="The time limit.")] = 60,
    form: options.OutputFormat = Format.TEXT,
    encoding: options.Encoding = options.ENCODING,
    classes: options.Classes = None,
    threshold: options.Threshold = None,
    trust_pickle: options.TrustPickle = False,
    language: options.Language = "en",
    ignore_missing_imports: options.IgnoreMissingImports = False,
    columns: options.Columns = None,
    category_codes: options.CategoryCodes = False,
    cuts: options.Cuts = None,
    logic: options.Logic = "horn",
    skos: options.Skos = False,
) -> None:
    """Check a specification, and how it fits a model and a table."""
    from obx.tables.sources import TableFile

    checkup = obx.check(
        spec,
        model,
        data and TableFile(data, encoding),
        classes=names(classes) or None,
        trust_pickle=trust_pickle,
        timeout=timeout,
        columns=names(columns) or None,
        category_codes=category_codes,
        cuts=cuts_of(cuts),
        threshold=threshold,
        logic=logic,
        skos=skos,
        language=language,
        ignore_missing_imports=ignore_missing_imports,
    )
    show(checkup, form, REFUTED if not checkup.ok else ANSWERED if checkup.finished else NO_ANSWER)
