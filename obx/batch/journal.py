"""The finished rows of a run, kept beside its output until the whole table is done.

A journal is JSON Lines: first the fingerprints of all that the results depend on, then one result
for each row. A line that a crash cut short is dropped.
"""

import json
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from obx.base.errors import FileError
from obx.base.files import reading, writing
from obx.batch.outputs import json_line
from obx.batch.workers import Run
from obx.context.inputs import Inputs
from obx.results.serialising import FORMAT, Json, json_value
from obx.tables.sources import TableFile


def fingerprints(run: Run[Any], table: TableFile, id_column: str | None, inputs: Inputs) -> Json:
    context = run.context
    _, table_hash = table.fingerprint()
    # A model that is not copied has no digest, so its file stands for it.
    _, model_hash = inputs.sources.model_file or ("", "")
    return {
        "format": FORMAT,
        "model": context.model.digest or model_hash,
        "specification": context.spec.digest,
        "ontology": context.spec.ontology.digest,
        "table": table_hash,
        "reference": _reference_hash(table_hash, inputs),
        "options": [*run.job.identity(context), table.encoding, id_column],
        "model's options": json_value(context.setup.stored()["model"]),
    }


def _reference_hash(table_hash: str, inputs: Inputs) -> str | None:
    """None where the table is its own reference, as in every released journal."""
    reference = inputs.sources.held_data
    _, reference_hash = reference.fingerprint() if reference else (None, table_hash)
    return None if reference_hash == table_hash else reference_hash


def journal_of(output: Path) -> Path:
    return output.with_name(f"{output.name}.partial")


def began_with(output: Path, ontology: str) -> bool:
    """Whether an unfinished run had the ontology of this digest."""
    with suppress(OSError), journal_of(output).open("rb") as file:
        return ontology.encode() in file.readline()
    return False


@dataclass(frozen=True)
class Journal:
    path: Path
    fingerprints: Json

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other runs out. The system frees the lock if this process is killed."""
        path = self.path.with_name(f".{self.path.name}.lock")
        lock = FileLock(path, timeout=0)
        with writing(self.path):
            # The lock would make a folder that is not there.
            path.parent.stat()
            try:
                lock.acquire()
            except Timeout:
                raise FileError(f"another run is still writing {self.path}") from None
        try:
            yield
        finally:
            with suppress(OSError):
                path.unlink()
            lock.release()

    def begin(self, resume: bool) -> int:
        """Make the journal ready to append to, and tell how many rows it holds."""
        if not self.path.exists():
            with writing(self.path):
                self.path.write_text(json_line(self.fingerprints) + "\n", encoding="utf-8")
            return 0
        if not resume:
            raise FileError(
                f"{self.path} holds the rows of an unfinished run; "
                "go on with --resume, or delete it to start again"
            )
        with writing(self.path), self.path.open("r+b") as file:
            header = file.readline()
            self._require_same(header)
            rows, end = 0, len(header)
            for line in file:
                if line.endswith(b"\n"):
                    rows, end = rows + 1, end + len(line)
            file.truncate(end)
        return rows

    def append(self, records: Iterable[Json]) -> None:
        with writing(self.path), self.path.open("a", encoding="utf-8", buffering=1) as file:
            for record in records:
                file.write(json_line(record) + "\n")

    def records(self) -> Iterator[Json]:
        with reading(self.path), self.path.open(encoding="utf-8") as file:
            next(file)
            yield from map(self._parsed, file)

    def _require_same(self, header: bytes) -> None:
        recorded = self._parsed(header)
        # Released journals have no model's options, and nothing for a model that is not copied.
        recorded.setdefault("model's options", self.fingerprints["model's options"])
        if recorded.get("model") == "" and not self.fingerprints["model's options"]["proofs"]:
            recorded["model"] = self.fingerprints["model"]
        changed = [name for name, value in self.fingerprints.items() if recorded.get(name) != value]
        if changed:
            raise FileError(
                f"cannot resume {self.path}: the {' and the '.join(changed)} changed since it was "
                "begun; delete it to start again"
            )
        if "reference" not in recorded and self.fingerprints["options"][0] == "reasons":
            warnings.warn(
                f"an earlier release began {self.path}, so its finished rows have no score, and "
                "may have other reasons than they would get now; for one kind, start again",
                stacklevel=2,
            )

    def _parsed(self, line: str | bytes) -> Json:
        try:
            return dict(json.loads(line))
        except (ValueError, TypeError):
            raise FileError(f"{self.path} is damaged; delete it to start again") from None
