"""A whole table on the command line: streamed to standard output, or journalled to a file."""

import sys
from collections.abc import Iterator
from typing import Any

import typer

from obx.base.errors import FileError
from obx.base.files import written_whole
from obx.base.terminal import escape_controls
from obx.batch.journal import Journal, fingerprints, journal_of
from obx.batch.outputs import json_line, row_record, writer_for
from obx.batch.progress import tracked
from obx.batch.workers import ExplainedRow, Run, explain_rows
from obx.cli.inputs import Inputs, Rows
from obx.cli.output import Format, tell
from obx.explain.records import Record
from obx.results.blocks import caveats_blocks
from obx.results.text import as_text


def run_table(run: Run[Any], inputs: Inputs, rows: Rows, form: Format) -> None:
    table, id_column, output = inputs.table, rows.id_column, rows.output

    def explained(done: int, with_bar: bool) -> Iterator[ExplainedRow]:
        results = explain_rows(run, table, id_column, skip=done)
        return tracked(results, len(run.context.population or ()), with_bar, done)

    def record_of(row: ExplainedRow) -> Record:
        return row_record(run, row, with_id=id_column is not None)

    # Lines of text and spreadsheets have no place for them.
    if caveats := as_text(caveats_blocks(run.context.caveats())):
        tell(caveats)
    if output is None:
        for row in explained(0, sys.stderr.isatty() and not sys.stdout.isatty()):
            record = record_of(row)
            typer.echo(json_line(record) if form == Format.JSON else _line(run, row, record))
        return
    if output.exists() and output.samefile(table.path):
        raise FileError(f"{output} is the table itself; choose another --output")
    write = writer_for(output, run.context.model.classes, run.job)
    identity = fingerprints(run, table.path, table.encoding, id_column)
    journal = Journal(journal_of(output), identity)
    with journal.locked():
        try:
            done = journal.begin(rows.resume)
            journal.append(map(record_of, explained(done, sys.stderr.isatty())))
        except (KeyboardInterrupt, SystemExit):
            tell(f"Interrupted. The finished rows are in {journal.path}; go on with --resume.")
            raise
        with written_whole(output) as scratch:
            write(journal.records(), scratch)
        journal.path.unlink()


def _line(run: Run[Any], row: ExplainedRow, record: Record) -> str:
    keys = ("row", *(["id"] if "id" in record else []), "prediction", "status")
    shown = [*map(record.get, keys), record.get("error") or run.job.text(run.context, row.outcome)]
    return "\t".join(
        "" if c is None else escape_controls(str(c)).replace("\n", "; ") for c in shown
    )
