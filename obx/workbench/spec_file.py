"""The specification's file, which others may change at any time."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from obx.base.errors import FileError, ObxError
from obx.base.files import reading_at_most, written_durably
from obx.spec.loading import MAX_SPEC_BYTES


class ConflictError(ObxError):
    """The file is no longer as it was when a change was made to it."""

    def __init__(self, *problems: str) -> None:
        super().__init__(*problems or ["The file was changed elsewhere, so nothing was saved."])


@dataclass(frozen=True)
class SpecFile:
    """Its text is kept exactly, with its line endings and any byte order mark."""

    path: Path

    def read(self) -> str:
        with reading_at_most(self.path, MAX_SPEC_BYTES) as file:
            return file.read_bytes().decode()

    def create(self, text: str) -> None:
        def require_absent() -> None:
            if self.path.exists():
                raise ConflictError

        with written_durably(self.path.resolve(), require_absent) as scratch:
            scratch.write_bytes(text.encode())

    def replace(self, expected: str, text: str) -> None:
        """Write the text, if the file still has the `expected` one. A link stays a link."""

        def require_unchanged() -> None:
            if self.read() != expected:
                raise ConflictError

        target = self.path.resolve()
        if not os.access(target, os.W_OK):
            raise FileError(f"{self.path} is read-only, so nothing was saved.")
        with written_durably(target, require_unchanged) as scratch:
            scratch.write_bytes(text.encode(errors="replace"))
            shutil.copymode(target, scratch)
