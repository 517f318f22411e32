"""A whole table on the command line: streamed to standard output, or journalled to a file."""

import sys
from collections.abc import Iterator
from pathlib import Path

import typer

from obx.base.errors import FileError
from obx.base.files import written_whole
from obx.batch.journal import Journal, fingerprints
from obx.batch.outputs import flat, json_line, row_record, writer_for
from obx.batch.progress import tracked
from obx.batch.workers import Run, explain_rows
from obx.cli.output import Format, tell
from obx.explain.records import Record
from obx.present.text import harmless
from obx.tables.sources import TableFile


def explain_table(
    run: Run,
    table: TableFile,
    id_column: str | None,
    output: Path | None,
    resume: bool,
    form: Format,
) -> None:
    def records(done: int, with_bar: bool) -> Iterator[Record]:
        rows = explain_rows(run, table, id_column, skip=done)
        for row in tracked(rows, len(run.context.population or ()), with_bar, done):
            yield row_record(run.context, row, with_id=id_column is not None)

    if output is None:
        for record in records(0, sys.stderr.isatty() and not sys.stdout.isatty()):
            typer.echo(json_line(record) if form == Format.JSON else _line(record))
        return
    if output.exists() and output.samefile(table.path):
        raise FileError(f"{output} is the table itself; choose another --output")
    write = writer_for(output, run.context.model.classes)
    identity = fingerprints(run, table.path, table.encoding, id_column)
    journal = Journal(output.with_name(f"{output.name}.partial"), identity)
    with journal.locked():
        try:
            journal.append(records(journal.begin(resume), sys.stderr.isatty()))
        except (KeyboardInterrupt, SystemExit):
            tell(f"Interrupted. The finished rows are in {journal.path}; go on with --resume.")
            raise
        with written_whole(output) as scratch:
            write(journal.records(), scratch)
        journal.path.unlink()


def _line(record: Record) -> str:
    cells = flat(record)
    keys = ("row", *(["id"] if "id" in cells else []), "prediction", "status")
    shown = [*(cells[key] for key in keys), cells["explanation"] or cells["error"]]
    return "\t".join("" if c is None else harmless(str(c)).replace("\n", "; ") for c in shown)
