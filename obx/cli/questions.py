"""A command for each question of an `Explainer`, made from its declaration."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import typer

from obx.api import Setup
from obx.api.options import Dask, IdColumn, Jobs, Records
from obx.api.questions.question import Question
from obx.base.errors import QueryError
from obx.base.options import Option, declared_options, supplied_arguments
from obx.cli.flags import Flags, Given, with_flags
from obx.cli.inputs import SETUP_FLAGS, InputFiles, ModelFile, SpecFile
from obx.cli.output import Format, show, tell
from obx.cli.tables import DATA_FLAGS, REFERENCE_FLAGS, data_table, reference_table, setup_with

_NO_FLAGS = Flags({})


@dataclass(frozen=True)
class _OneRow:
    instance: Annotated[str | None, Option("One instance, as a=1,b=yes.", "VALUES")] = None
    row: Annotated[int | None, Option("A row of the table, counted from 0.", "N", least=0)] = None


@dataclass(frozen=True)
class _WholeTable:
    id_column: IdColumn = None
    output: Annotated[
        Path | None,
        Option("Write a table's results: .jsonl, .csv, .parquet.", "FILE", syntax="path"),
    ] = None
    resume: Annotated[bool, Option("Go on with an unfinished --output.")] = False
    n_jobs: Jobs = None
    dask: Dask = None
    records: Records = None


@dataclass(frozen=True)
class _Result:
    form: Annotated[Format, Option("What to print.", flag="--format")] = Format.TEXT
    record: Annotated[
        Path | None, Option("Write the claims, for obx recheck.", "FILE", syntax="path")
    ] = None


def command_for(question: Question) -> Callable[..., None]:
    takes_row = "row" in supplied_arguments(question.method)
    result_flags = _NO_FLAGS if question.writes_file else Flags.of(_Result, "form")
    asked_flags = Flags.of(question.method)
    if question.for_table:
        of_a_table = declared_options(question.for_table).items()
        asked_flags |= Flags({n: own for n, own in of_a_table if n not in asked_flags.options})

    @with_flags(
        data=DATA_FLAGS,
        reference=REFERENCE_FLAGS,
        asked=asked_flags,
        row=Flags.of(_OneRow) if takes_row else _NO_FLAGS,
        table=Flags.of(_WholeTable) if question.for_table else _NO_FLAGS,
        result=Flags.of(_Result) if question.is_recordable else result_flags,
        setup=Flags.of(Setup) if question.works_without_proofs else SETUP_FLAGS,
    )
    def command(
        *,
        spec: SpecFile,
        model: ModelFile,
        data: Given,
        reference: Given,
        row: Given,
        asked: Given,
        table: Given,
        result: Given,
        setup: Given,
    ) -> None:
        explained = data_table(data)
        counted_on = reference_table(reference, explained)
        reading = setup_with(setup, explained, counted_on)
        files = InputFiles(spec, model, explained, reading, counted_on)
        if question.for_table and data and not row:
            _ask_of_every_row(question, files, asked, _WholeTable(**table), _Result(**result))
        elif table:
            raise QueryError(
                "--id, --output, --resume, --jobs, --dask and --records are for a whole table"
            )
        else:
            _ask(question, files, asked, row, _Result(**result))

    command.__name__, command.__doc__ = question.name, question.summary
    return command


def _ask(question: Question, files: InputFiles, asked: Given, row: Given, result: _Result) -> None:
    supplied, arguments = supplied_arguments(question.method), dict(asked)

    def is_needed(source: Any) -> bool:
        return source in supplied and supplied[source].default is supplied[source].empty

    if only_for_a_table := asked.keys() - declared_options(question.method).keys():
        raise QueryError(f"--{min(only_for_a_table)} is for a whole table")
    if "table" in supplied and ((files.data and not row) or is_needed("table")):
        arguments[supplied["table"].name] = files.table
    if "progress" in supplied:
        arguments[supplied["progress"].name] = sys.stderr.isatty()
    has_row = bool(row) or is_needed("row")
    # Without proofs, all is measured on the data.
    explainer = files.explainer(question.needs_data(asked, has_row) or not files.setup.proofs)
    if has_row:
        arguments[supplied["row"].name] = files.row(explainer, **row)

    answer = getattr(explainer, question.name)(**arguments)
    if question.writes_file:
        tell(f"Wrote {arguments['path']}.")
        return
    if result.record:
        explainer.record(answer, result.record)
    show(answer, result.form)


def _ask_of_every_row(
    question: Question, files: InputFiles, asked: Given, table: _WholeTable, result: _Result
) -> None:
    from obx.api.table_runs import began_in_dl_lite, table_run, unfinished_journal

    if result.record:
        raise QueryError("--record is for one row; for a table, give --records a folder")
    if table.resume and not table.output:
        raise QueryError("--resume needs the --output of the unfinished run")
    if table.resume and table.output and began_in_dl_lite(table.output, files.spec):
        files = replace(files, setup=replace(files.setup, logic="dl-lite"))
    run = table_run(
        files.explainer(with_data=True),
        question,
        files.table,
        asked,
        id_column=table.id_column,
        n_jobs=table.n_jobs,
        dask=table.dask,
        records=table.records,
    )
    if run.caveats_text:
        tell(run.caveats_text)

    if table.output is None:
        progress = sys.stderr.isatty() and not sys.stdout.isatty()
        if summary := run.print(result.form == Format.JSON, typer.echo, progress):
            tell(f"\n{summary}")
        return
    try:
        if summary := run.write(table.output, table.resume, progress=sys.stderr.isatty()):
            show(summary, result.form)
    except (KeyboardInterrupt, SystemExit):
        if journal := unfinished_journal(table.output):
            tell(f"Interrupted. The finished rows are in {journal}; go on with --resume.")
        raise
