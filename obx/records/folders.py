"""A folder that gets a record of each of many results."""

import secrets
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryFile

from obx.base.files import StrPath, writing
from obx.context.context import Context
from obx.context.inputs import Inputs
from obx.records.writing import RecordWriter
from obx.results.serialising import Json


class RecordFolder:
    """Several runs, threads and processes may share a folder: no record takes another's name."""

    def __init__(self, inputs: Inputs, context: Context, path: StrPath) -> None:
        self._writer = RecordWriter(inputs, context)
        self._path = Path(path).resolve()
        with writing(path):
            self._path.mkdir(parents=True, exist_ok=True)
            # A folder that cannot be written is refused before the work, not after it.
            TemporaryFile(dir=self._path).close()

    def __call__(self, result: object, place: Json | None = None) -> str:
        """Write a record, and give its file's name. `place` is that of a table's row."""
        time = datetime.now(UTC).strftime("%Y%m%dT%H%M%SZ")
        row = f"-row-{place['row']}" if place else ""
        name = f"{time}{row}-{secrets.token_hex(8)}.json"
        self._writer.write(result, self._path / name, place)
        return name
