"""Reading and writing users' files, with failures as `FileError`."""

import hashlib
import os
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from obx.base.errors import FileError, LimitError

StrPath = str | os.PathLike[str]


@contextmanager
def reading(path: StrPath) -> Iterator[Path]:
    """Name the file and the cause when reading it fails within the block."""
    try:
        yield Path(path)
    except OSError as error:
        raise FileError(f"cannot read {path}: {error.strerror or error}") from error
    except UnicodeError as error:
        raise FileError(f"cannot read {path}: it is not UTF-8 text; save it as UTF-8") from error


def fingerprint(path: StrPath) -> tuple[str, str]:
    """A file's absolute path, and the SHA-256 of its content."""
    with reading(path) as file, file.open("rb") as content:
        return str(file.resolve()), hashlib.file_digest(content, "sha256").hexdigest()


@contextmanager
def reading_at_most(path: StrPath, max_bytes: int) -> Iterator[Path]:
    with reading(path) as file:
        if file.stat().st_size > max_bytes:
            raise LimitError(f"{path} is larger than the limit of {max_bytes:,} bytes")
        yield file


def read_text(path: StrPath, max_bytes: int) -> str:
    with reading_at_most(path, max_bytes) as file:
        return file.read_text(encoding="utf-8-sig")


@contextmanager
def writing(path: StrPath) -> Iterator[None]:
    """Name the file and the cause when writing it fails within the block."""
    try:
        yield
    except OSError as error:
        raise FileError(f"cannot write {path}: {error.strerror or error}") from error


@contextmanager
def written_whole(path: StrPath) -> Iterator[Path]:
    """A scratch file that takes the place of `path` only if the block succeeds."""
    target = Path(path)
    scratch = target.with_name(f".{secrets.token_hex(4)}.{target.name}")
    try:
        with writing(path):
            yield scratch
            scratch.replace(target)
    finally:
        if scratch.exists():
            scratch.unlink()


def write_durably(path: StrPath, text: str) -> None:
    with written_durably(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


@contextmanager
def written_durably(path: StrPath, last_check: Callable[[], None] = lambda: None) -> Iterator[Path]:
    """Like `written_whole`; afterwards the file is on the disk, and would outlive a loss of power.
    `last_check` runs just before the file is replaced, and may raise to prevent that."""
    with written_whole(path) as scratch:
        yield scratch
        with scratch.open("r+b") as file:
            os.fsync(file.fileno())
        last_check()
    # Its name is part of the folder, which Windows neither needs nor lets us sync.
    if os.name == "posix":
        with writing(path):
            folder = os.open(Path(path).parent, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)
