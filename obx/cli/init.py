"""`obx init`."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from obx.base.errors import FileError
from obx.base.files import written_whole
from obx.base.terminal import escape_controls
from obx.cli import options
from obx.cli.inputs import cuts_of
from obx.cli.output import tell


def init(
    data: Annotated[Path, Option(metavar="TABLE", help="A CSV, TSV, xlsx or Parquet table.")],
    label: Annotated[str | None, Option(metavar="COLUMN", help="The label's column.")] = None,
    model: Annotated[Path | None, Option(metavar="FILE", help="A model to take cuts from.")] = None,
    ontology: Annotated[
        Path | None, Option(metavar="FILE", help="An ontology whose classes are to be mapped.")
    ] = None,
    output: Annotated[
        Path | None, Option(metavar="FILE", help="A new file, instead of standard output.")
    ] = None,
    encoding: options.Encoding = options.ENCODING,
    trust_pickle: options.TrustPickle = False,
    language: options.Language = "en",
    ignore_missing_imports: options.IgnoreMissingImports = False,
    category_codes: options.CategoryCodes = False,
    cuts: options.Cuts = None,
    skos: options.Skos = False,
) -> None:
    """Draft a specification from a table."""
    from obx.models.loading import load_model, trained_values
    from obx.review.draft import OntologyFile, draft
    from obx.tables.frames import read_frame

    _require_new(output)
    named = None
    if ontology is not None:
        from obx.ontology.read.loading import load_ontology

        read = load_ontology(
            [ontology], language=language, ignore_missing_imports=ignore_missing_imports, skos=skos
        )
        named = OntologyFile.seen_from(output.parent if output else Path(), ontology, read)
    loaded = None if model is None else load_model(model, trust_pickle=trust_pickle)
    frame = read_frame(data, encoding, None if loaded is None else trained_values(loaded))
    text = draft(
        frame,
        label=label,
        model=loaded,
        ontology=named,
        category_codes=category_codes,
        cuts=cuts_of(cuts),
    )
    if output is None:
        # A specification is UTF-8 wherever it is redirected to, and only a terminal obeys its text.
        typer.echo(escape_controls(text) if sys.stdout.isatty() else text.encode(), nl=False)
        return
    with written_whole(output) as scratch:
        scratch.write_text(text, encoding="utf-8")
        _require_new(output)
    tell(f"wrote {output}")


def _require_new(output: Path | None) -> None:
    if output is not None and (output.is_symlink() or output.exists()):
        raise FileError(f"{output} exists, and obx init overwrites nothing; choose another name")
