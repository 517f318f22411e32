"""A table's file that is held in memory, so that it can be read again whatever becomes of it."""

import gzip
import io
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from obx.base.files import fingerprint, reading


@dataclass(frozen=True)
class HeldFile:
    """It stands in for the file's `Path`, as far as the readers of tables use one."""

    path: Path
    compressed: bytes = field(repr=False)
    fingerprint: tuple[str, str]

    @staticmethod
    def of(path: Path) -> "HeldFile":
        compressed = io.BytesIO()
        with reading(path), path.open("rb") as file, gzip.open(compressed, "wb", 1) as copy:
            shutil.copyfileobj(file, copy)
        return HeldFile(path, compressed.getvalue(), fingerprint(path))

    def __fspath__(self) -> str:
        return str(self.path)

    def __str__(self) -> str:
        return str(self.path)

    @property
    def suffix(self) -> str:
        return self.path.suffix

    def open(
        self, mode: str = "r", encoding: str | None = None, newline: str | None = None
    ) -> IO[Any]:
        content = io.BytesIO(gzip.decompress(self.compressed))
        return content if mode == "rb" else io.TextIOWrapper(content, encoding, newline=newline)
