"""A question about one row, asked of every row of a file: as lines, or journalled to a file."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from obx.api.explainer import Explainer
from obx.api.questions.question import Arguments, Question
from obx.base.errors import FileError, QueryError
from obx.base.files import StrPath, written_whole
from obx.base.options import declared_options
from obx.base.terminal import escape_controls
from obx.batch.journal import Journal, began_with, fingerprints, journal_of
from obx.batch.outputs import flat, has_cells, json_line, row_json, writer_for
from obx.batch.progress import tracked
from obx.batch.workers import ExplainedRow, Run, explain_rows
from obx.context.inputs import Inputs
from obx.results.base import BaseResult
from obx.results.blocks import caveats_blocks
from obx.results.serialising import Json
from obx.results.text import as_text
from obx.spec.spec import Spec
from obx.tables.sources import TableFile


@dataclass(frozen=True)
class TableRun:
    run: Run[Any]
    table: TableFile
    id_column: str | None
    inputs: Inputs

    @property
    def caveats_text(self) -> str:
        """The caveats of every row. Lines of text and spreadsheets have no place for them."""
        return as_text(caveats_blocks(self.run.context.caveats()))

    def print(
        self, as_json: bool, echo: Callable[[str], None], progress: bool
    ) -> BaseResult | None:
        """Echo a line for each row. The result is the table's summary, if the question has one."""
        own = self if as_json else replace(self, run=self.run.for_cells())

        def echoed() -> Iterator[Json]:
            for row in own._rows(progress):
                record = own._json(row)
                echo(json_line(record) if as_json else own._text_line(row, record))
                yield record

        return self._summariser()(echoed())

    def write(self, output: Path, resume: bool, progress: bool) -> BaseResult | None:
        """Until all rows are done, they are kept in the `journal_of` the output. The result is as
        for `print`."""
        reference = self.inputs.sources.held_data or self.table
        for role, path in ("table", self.table.file), ("reference", reference.file):
            if path and output.exists() and output.samefile(path):
                raise FileError(f"{output} is the {role} itself; choose another --output")
        run = self.run.for_cells() if has_cells(output) else self.run
        return replace(self, run=run)._write(output, resume, progress)

    def _write(self, output: Path, resume: bool, progress: bool) -> BaseResult | None:
        summarise = self._summariser()
        write = writer_for(output, self.run.context.model.classes, self.run.job)
        identity = fingerprints(self.run, self.table, self.id_column, self.inputs)
        journal = Journal(journal_of(output), identity)
        with journal.locked():
            done = journal.begin(resume)
            journal.append(map(self._json, self._rows(progress, done)))
            with written_whole(output) as scratch:
                write(journal.records(), scratch)
            summary = summarise(journal.records())
            journal.path.unlink()
        return summary

    def _summariser(self) -> Callable[[Iterable[Json]], BaseResult | None]:
        """It goes through all the rows' results, whether or not the question has a summary."""
        job = self.run.job
        summarise = job.summariser(self.run.context, self.table)

        def summary_of(records: Iterable[Json]) -> BaseResult | None:
            if summarise:
                return summarise(flat(job, record) for record in records)
            deque(records, maxlen=0)
            return None

        return summary_of

    def _rows(self, progress: bool, done: int = 0) -> Iterator[ExplainedRow]:
        rows = explain_rows(self.run, self.table, self.id_column, skip=done)
        return tracked(rows, self._size() if progress else None, progress, done)

    def _size(self) -> int | None:
        """The number of rows, which is known only if the table is its own reference."""
        reference = self.inputs.sources.held_data
        is_own_reference = reference and reference.fingerprint() == self.table.fingerprint()
        return len(self.run.context.population or ()) if is_own_reference else None

    def _json(self, row: ExplainedRow) -> Json:
        return row_json(self.run, row, with_id=self.id_column is not None)

    def _text_line(self, row: ExplainedRow, record: Json) -> str:
        place = [row.number] if self.id_column is None else [row.number, row.id]
        answer = record.get("error") or self.run.job.text(self.run.context, row.outcome)
        cells = [*place, record.get("prediction"), record["status"], answer]
        texts = ("" if cell is None else escape_controls(str(cell)) for cell in cells)
        return "\t".join(text.replace("\n", "; ") for text in texts)


def table_run(
    explainer: Explainer,
    question: Question,
    table: TableFile,
    given: Arguments,
    *,
    id_column: str | None = None,
    n_jobs: int | None = None,
    dask: object = None,
    records: StrPath | None = None,
) -> TableRun:
    """`given` has those of the question's options that the user has set."""
    assert question.for_table is not None
    of_a_row, of_a_table = declared_options(question.method), declared_options(question.for_table)
    if only_for_a_row := given.keys() - of_a_table.keys() - {"timeout"}:
        raise QueryError(f"{of_a_row[min(only_for_a_row)].flag} is for one row")
    arguments = {}
    for name, option in of_a_table.items():
        default = of_a_row[name].default if option.is_required else option.default
        arguments[name] = given.get(name, default)
    options = question.for_table(explainer, **arguments)
    timeout = given.get("timeout", of_a_row["timeout"].default)
    run = Run(explainer._context, options, timeout, n_jobs, dask, explainer._recorder(records))
    return TableRun(run, table, id_column, explainer._inputs)


def began_in_dl_lite(output: Path, spec: Spec) -> bool:
    """Whether an unfinished run left out axioms that the specification now uses."""
    in_dl_lite = replace(spec.ontology, logic="dl-lite")
    return spec.ontology.has_rules and began_with(output, in_dl_lite.digest)


def unfinished_journal(output: Path) -> Path | None:
    journal = journal_of(output)
    return journal if journal.exists() else None
