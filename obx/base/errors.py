"""Everything that can be wrong with a user's input.

>>> print(SpecError(Problem("unknown attribute agee", Place("heart.obx", 3, 1))))
heart.obx:3:1: unknown attribute agee
"""

import difflib
import importlib
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from types import ModuleType

from obx.base.passwords import without_passwords

_LONGEST_CAVEAT = 400


@dataclass(frozen=True, order=True)
class Place:
    """A position in a file or a query; lines and columns count from 1."""

    source: str
    line: int
    column: int

    def __str__(self) -> str:
        return f"{self.source}:{self.line}:{self.column}"


@dataclass(frozen=True)
class Problem:
    """One thing that is wrong, and where."""

    message: str
    place: Place | None = None

    def __str__(self) -> str:
        return f"{self.place}: {self.message}" if self.place else self.message


class ObxError(Exception):
    """The input cannot be used; `problems` lists every cause that was found."""

    def __init__(self, *problems: Problem | str) -> None:
        # A database's URL may be given in the place of any file, and a message would repeat it.
        super().__init__(*(without_passwords(p) if isinstance(p, str) else p for p in problems))
        self.problems: tuple[Problem, ...] = tuple(
            Problem(p) if isinstance(p, str) else p for p in self.args
        )

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


class FileError(ObxError):
    """A file cannot be read or written."""


class DatabaseError(FileError):
    """A database cannot be reached, or a table or query cannot be read from it."""


class SpecError(ObxError):
    """A specification is invalid."""


class InconsistentSpecError(SpecError):
    """Some instance has terms that the ontology forbids together."""


class OntologyError(ObxError):
    """An ontology is invalid, or lacks a name."""


class ModelError(ObxError):
    """A model is invalid, or does not fit the specification."""


class UnsupportedModelError(ModelError):
    """A model is valid, but obx cannot copy it exactly."""


class DataError(ObxError):
    """A row or a table is invalid."""


class QueryError(ObxError):
    """A query or an argument is invalid."""


class RowQueryError(QueryError):
    """A question makes no sense for this row, though it may for another."""


class LimitError(ObxError):
    """The input is past a documented limit on size or nesting."""


class MissingExtraError(ObxError):
    """An optional dependency is not installed."""


class CancelledError(ObxError):
    """Another thread cancelled a call that has no partial answer to give."""


class UnknownVerdictError(TypeError, ValueError):
    """A verdict that is unknown was used as a Boolean."""


@dataclass(frozen=True)
class Caveat:
    """Something that a proof left out or took for granted."""

    kind: str
    message: str

    def __post_init__(self) -> None:
        if len(self.message) > _LONGEST_CAVEAT:
            short = f"{self.message[: _LONGEST_CAVEAT - 100]}… (obx check has it whole)"
            object.__setattr__(self, "message", short)


def did_you_mean(written: str, valid: Iterable[str]) -> str:
    """The end of a message that offers the nearest valid names, or nothing if none is near."""
    by_folded = {name.casefold(): name for name in valid}
    nearest = difflib.get_close_matches(written.casefold(), by_folded, n=3, cutoff=0.6)
    return f"; did you mean {' or '.join(by_folded[n] for n in nearest)}?" if nearest else ""


def import_extra(module: str, extra: str | None, purpose: str) -> ModuleType:
    """Import an optional dependency, or say how to install it: by its extra, if it has one."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        package = module.partition(".")[0]
        wanted = f"obx[{extra}]" if extra else package
        # Another environment's pip would not find this obx, and would fetch a namesake.
        command = f'{sys.executable} -m pip install "{wanted}"'
        raise MissingExtraError(f"{purpose} needs {package}; install it with: {command}") from error
