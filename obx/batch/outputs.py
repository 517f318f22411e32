"""A table's explanations as JSON Lines, CSV, Parquet or a DataFrame."""

import csv
import json
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from obx.base.errors import DataError, QueryError, import_extra
from obx.batch.workers import ExplainedRow
from obx.explain.context import Context
from obx.explain.finding import ranked
from obx.explain.records import FORMAT, Record, finding_record, joined_query
from obx.space.attributes import Category
from obx.tables.sources import Source, read_instances

if TYPE_CHECKING:
    import pandas as pd

COLUMNS = ("prediction", "status", "explanation", "best", "coverage", "error")

_PARQUET_ROWS = 10_000


def row_record(context: Context, row: ExplainedRow, with_id: bool = False) -> Record:
    """A row's result as `explain` gives it, with its number and id first."""
    place = {"format": FORMAT, "row": row.number, **({"id": row.id} if with_id else {})}
    if isinstance(row.outcome, DataError):
        return {**place, "status": "invalid", "error": str(row.outcome)}
    # A worker knows only a sample of the data, so the order by coverage is settled here.
    finding = replace(row.outcome, conjunctions=ranked(context, row.outcome.conjunctions))
    return {**place, **finding_record(context, finding)}


def flat(record: Record) -> Record:
    """One line of a spreadsheet, with the first explanation."""
    first = (record.get("explanations") or [{}])[0]
    cells = {**record, **first}
    cells["explanation"] = joined_query(first["terms"], first["conditions"]) if first else None
    return {key: cells.get(key) for key in ("row", *(["id"] if "id" in record else []), *COLUMNS)}


def as_frame(context: Context, rows: Iterable[ExplainedRow], table: Source) -> "pd.DataFrame":
    import pandas as pd

    index, lines = table.index if isinstance(table, pd.DataFrame) else None, []
    try:
        for row in rows:
            lines.append(flat(row_record(context, row)))
    except KeyboardInterrupt:
        size = sum(1 for _ in read_instances(context.space, table)) if index is None else len(index)
        warnings.warn(f"interrupted after {len(lines):,} of {size:,} rows", stacklevel=3)
        lines += [flat({"status": "unknown", "error": "interrupted"})] * (size - len(lines))
    frame = pd.DataFrame(lines, index=index, columns=list(COLUMNS), dtype=object)
    # Inferring a type beside gaps would turn whole-number labels into floats.
    if frame["prediction"].notna().all():
        frame["prediction"] = frame["prediction"].infer_objects()
    return frame.astype({"best": "boolean", "coverage": "Int64"})


def json_line(record: Record) -> str:
    return json.dumps(record, default=str)


def write_json_lines(records: Iterable[Record], stream: TextIO) -> None:
    stream.writelines(json_line(record) + "\n" for record in records)


def write_csv(records: Iterable[Record], stream: TextIO) -> None:
    writer = csv.writer(stream)
    for number, line in enumerate(map(flat, records)):
        if number == 0:
            writer.writerow(line)
        writer.writerow(map(_as_text, line.values()))


def writer_for(
    path: Path, classes: tuple[Category, ...]
) -> Callable[[Iterator[Record], Path], None]:
    """How to write a file with this name; it is known before the work starts."""
    suffix = path.suffix.lower()
    if suffix == ".parquet":
        import_extra("pyarrow.parquet", "tables", "writing Parquet")
        return partial(_write_parquet, classes)
    if suffix not in (".jsonl", ".ndjson", ".json", ".csv"):
        raise QueryError(f"the output's name must end in .jsonl, .csv or .parquet: {path}")
    return partial(_write_text, write_csv if suffix == ".csv" else write_json_lines)


def _write_text(
    write: Callable[[Iterable[Record], TextIO], None], records: Iterator[Record], path: Path
) -> None:
    with path.open("w", encoding="utf-8", newline="") as stream:
        write(records, stream)


def _write_parquet(classes: tuple[Category, ...], records: Iterator[Record], path: Path) -> None:
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    is_mixed = len(set(map(type, classes))) > 1
    as_text = ("id", "prediction") if is_mixed else ("id",)
    types = {
        "row": pa.int64(),
        "prediction": pa.string() if is_mixed else pa.array(classes).type,
        "best": pa.bool_(),
        "coverage": pa.int64(),
    }
    lines = map(flat, records)
    batch = list(islice(lines, _PARQUET_ROWS))
    names = list(batch[0]) if batch else ["row", *COLUMNS]
    schema = pa.schema([(name, types.get(name, pa.string())) for name in names])
    with ParquetWriter(path, schema) as writer:
        while batch:
            for line in batch:
                line |= {name: str(line[name]) for name in as_text if line.get(name) is not None}
            writer.write_table(pa.Table.from_pylist(batch, schema))
            batch = list(islice(lines, _PARQUET_ROWS))


def _as_text(cell: object) -> object:
    """A spreadsheet would run text that starts like a formula, unless an apostrophe leads."""
    starts_like_formula = isinstance(cell, str) and cell.lstrip(" ").startswith(tuple("=+-@\t\r"))
    return f"'{cell}" if starts_like_formula else cell
