"""A whole table on the command line: streamed to standard output, or journalled to a file."""

import sys
from collections.abc import Iterator
from typing import Any

import typer

from obx.base.errors import FileError
from obx.base.files import written_whole
from obx.batch.jobs import Job
from obx.batch.journal import Journal, fingerprints, journal_of
from obx.batch.outputs import json_line, row_record, writer_for
from obx.batch.progress import tracked
from obx.batch.workers import Run, explain_rows
from obx.cli.inputs import Inputs, Rows
from obx.cli.output import Format, tell
from obx.explain.records import Record
from obx.present.text import harmless


def run_table(run: Run[Any], inputs: Inputs, rows: Rows, form: Format) -> None:
    table, id_column, output = inputs.table, rows.id_column, rows.output

    def records(done: int, with_bar: bool) -> Iterator[Record]:
        results = explain_rows(run, table, id_column, skip=done)
        for row in tracked(results, len(run.context.population or ()), with_bar, done):
            yield row_record(run, row, with_id=id_column is not None)

    if output is None:
        for record in records(0, sys.stderr.isatty() and not sys.stdout.isatty()):
            typer.echo(json_line(record) if form == Format.JSON else _line(run.job, record))
        return
    if output.exists() and output.samefile(table.path):
        raise FileError(f"{output} is the table itself; choose another --output")
    write = writer_for(output, run.context.model.classes, run.job)
    identity = fingerprints(run, table.path, table.encoding, id_column)
    journal = Journal(journal_of(output), identity)
    with journal.locked():
        try:
            journal.append(records(journal.begin(rows.resume), sys.stderr.isatty()))
        except (KeyboardInterrupt, SystemExit):
            tell(f"Interrupted. The finished rows are in {journal.path}; go on with --resume.")
            raise
        with written_whole(output) as scratch:
            write(journal.records(), scratch)
        journal.path.unlink()


def _line(job: Job, record: Record) -> str:
    keys = ("row", *(["id"] if "id" in record else []), "prediction", "status")
    shown = [*map(record.get, keys), record.get("error") or job.cells(record).get("text")]
    return "\t".join("" if c is None else harmless(str(c)).replace("\n", "; ") for c in shown)
