"""A table's results as JSON Lines, CSV, Parquet or a DataFrame."""

import csv
import json
import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from obx.base.errors import CancelledError, DataError, QueryError, import_extra
from obx.batch.jobs import Explaining, Job
from obx.batch.progress import tracked
from obx.batch.workers import ExplainedRow, Run, explain_rows
from obx.explain.options import ExplainOptions
from obx.results.serialising import FORMAT, Json, json_value
from obx.space.attributes import Category
from obx.tables.sources import TableSource, read_instances

if TYPE_CHECKING:
    import pandas as pd

_PARQUET_ROWS = 10_000
_EXPLAINING = Explaining(ExplainOptions())


def row_json(run: Run[Any], row: ExplainedRow, with_id: bool = False) -> Json:
    """A row's result as for that row alone, with its number and id first."""
    place: Json = {"row": row.number}
    if with_id:
        place["id"] = row.id
    if isinstance(row.outcome, DataError):
        return {"format": FORMAT, **place, "status": "invalid", "error": str(row.outcome)}
    result = run.job.result(run.context, row.outcome)
    recorded = {"record": run.record(result, place)} if run.record else {}
    return {"format": FORMAT, **place, **result.to_dict(), **recorded}


def columns_of(job: Job) -> list[str]:
    return ["prediction", "status", *job.columns, "error", *job.later_columns]


def flat(job: Job, record: Json) -> Json:
    """One line of a spreadsheet."""
    cells = record if "error" in record else {**record, **job.cells(record)}
    place = ("row", "id") if "id" in record else ("row",)
    return {key: cells.get(key) for key in (*place, *columns_of(job))}


def as_frame(run: Run[Any], table: TableSource, progress: bool) -> "pd.DataFrame":
    import pandas as pd

    run = run.for_cells()
    job, lines = run.job, []
    summarise = job.summariser(run.context, table)
    index = table.index if isinstance(table, pd.DataFrame) else None
    size = None if index is None else len(index)
    try:
        for row in tracked(explain_rows(run, table), size, progress):
            lines.append(flat(job, row_json(run, row)))
    except (KeyboardInterrupt, CancelledError) as stop:
        cause = "cancelled" if isinstance(stop, CancelledError) else "interrupted"
        if size is None:
            size = sum(1 for _ in read_instances(run.context.space, table))
        warnings.warn(f"{cause} after {len(lines):,} of {size:,} rows", stacklevel=3)
        lines += [flat(job, {"status": "unknown", "error": cause})] * (size - len(lines))
    frame = pd.DataFrame(lines, index=index, columns=columns_of(job), dtype=object)
    # Inferring a type beside gaps would turn whole-number labels into floats.
    if frame["prediction"].notna().all():
        frame["prediction"] = frame["prediction"].infer_objects()
    frame = frame.astype(job.columns | job.later_columns)
    frame.attrs["caveats"] = json_value(run.context.caveats())
    if summarise:
        frame.attrs["summary"] = summarise(lines).to_dict()
    # A frame does not show its attrs, and these may mean that its predictions are not the user's.
    for caveat in run.context.model.caveats if run.context.proofs else ():
        warnings.warn(caveat.message, stacklevel=3)
    return frame


def json_line(record: Json) -> str:
    return json.dumps(record, default=str)


def write_json_lines(records: Iterable[Json], stream: TextIO) -> None:
    stream.writelines(json_line(record) + "\n" for record in records)


def write_csv(job: Job, records: Iterable[Json], stream: TextIO) -> None:
    writer = csv.writer(stream)
    for number, line in enumerate(map(partial(flat, job), records)):
        if number == 0:
            writer.writerow(line)
        writer.writerow(_as_text(_in_one_cell(cell)) for cell in line.values())


def has_cells(path: Path) -> bool:
    """Whether a file with this name is a spreadsheet, and not JSON."""
    return path.suffix.lower() in (".csv", ".parquet")


def writer_for(
    path: Path, classes: tuple[Category, ...], job: Job = _EXPLAINING
) -> Callable[[Iterator[Json], Path], None]:
    """How to write a file with this name; it is known before the work starts."""
    suffix = path.suffix.lower()
    if suffix == ".parquet":
        import_extra("pyarrow.parquet", "tables", "writing Parquet")
        return partial(_write_parquet, job, classes)
    if suffix not in (".jsonl", ".ndjson", ".json", ".csv"):
        raise QueryError(f"the output's name must end in .jsonl, .csv or .parquet: {path}")
    return partial(_write_text, partial(write_csv, job) if suffix == ".csv" else write_json_lines)


def _write_text(
    write: Callable[[Iterable[Json], TextIO], None], records: Iterator[Json], path: Path
) -> None:
    with path.open("w", encoding="utf-8", newline="") as stream:
        write(records, stream)


def _write_parquet(
    job: Job, classes: tuple[Category, ...], records: Iterator[Json], path: Path
) -> None:
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    is_mixed = len(set(map(type, classes))) > 1
    of_classes = "prediction", "target"
    as_text = ("id", "changes", *(of_classes if is_mixed else ()))
    of_dtype = {"boolean": pa.bool_(), "Int64": pa.int64(), "float64": pa.float64()}
    types = {
        "row": pa.int64(),
        **{
            name: of_dtype.get(dtype, pa.string())
            for name, dtype in (job.columns | job.later_columns).items()
        },
        **dict.fromkeys(of_classes, pa.string() if is_mixed else pa.array(classes).type),
    }
    lines = map(partial(flat, job), records)
    batch = list(islice(lines, _PARQUET_ROWS))
    names = list(batch[0]) if batch else ["row", *columns_of(job)]
    schema = pa.schema([(name, types.get(name, pa.string())) for name in names])
    with ParquetWriter(path, schema) as writer:
        while batch:
            for line in batch:
                filled = [name for name in as_text if line.get(name) is not None]
                line |= {name: str(_in_one_cell(line[name])) for name in filled}
            writer.write_table(pa.Table.from_pylist(batch, schema))
            batch = list(islice(lines, _PARQUET_ROWS))


def _in_one_cell(cell: object) -> object:
    """A plan's changes are written as JSON."""
    return json.dumps(cell, ensure_ascii=False) if isinstance(cell, dict) else cell


def _as_text(cell: object) -> object:
    """A spreadsheet would run text that starts like a formula, unless an apostrophe leads."""
    starts_like_formula = isinstance(cell, str) and cell.lstrip(" ").startswith(tuple("=+-@\t\r"))
    return f"'{cell}" if starts_like_formula else cell
