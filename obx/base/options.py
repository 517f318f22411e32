"""How an argument is declared, once, for Python, the commands and the magics.

>>> from typing import Annotated
>>> def summary(limit: Annotated[int, Option("The most rules.", "K", least=1)] = 10): ...
>>> [(own.flag, own.default) for own in declared_options(summary).values()]
[('--limit', 10)]
"""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Annotated, Any, Literal, get_args, get_origin

from obx.base.errors import QueryError

# How a command line writes a value that is no plain number, flag or choice.
Syntax = Literal["text", "path", "names", "numbers", "costs", "bounds"]

# What a command passes for an argument that has no flag of its own.
Supplied = Literal["row", "table", "progress"]


@dataclass(frozen=True, repr=False)
class Option:
    """Marks an argument that commands take too. Its `flag` is its name, unless one is given.

    A command refuses a number below `least`, and passes None if it gets the flag `for_none`.
    """

    help: str
    metavar: str | None = None
    flag: str | None = None
    syntax: Syntax | None = None
    least: float | None = None
    is_required: bool = False
    for_none: "Option | None" = None

    def __repr__(self) -> str:
        return repr(self.help)


@dataclass(frozen=True, repr=False)
class SuppliedBy:
    """Marks an argument that a command works out from its other flags."""

    source: Supplied

    def __repr__(self) -> str:
        return repr(self.source)


@dataclass(frozen=True)
class DeclaredOption:
    """An argument that is marked by an `Option`."""

    name: str
    type: Any
    default: Any
    option: Option

    @property
    def flag(self) -> str:
        return self.option.flag or f"--{self.name.replace('_', '-')}"

    @property
    def is_required(self) -> bool:
        return self.option.is_required or self.default is inspect.Parameter.empty


def declared_options(function: Callable[..., Any], *names: str) -> dict[str, DeclaredOption]:
    """The options of a function or a dataclass: those that are named, or else all."""
    declared = {}
    for parameter in inspect.signature(function).parameters.values():
        if isinstance(option := _mark_of(parameter), Option):
            value_type = get_args(parameter.annotation)[0]
            name = parameter.name
            declared[name] = DeclaredOption(name, value_type, parameter.default, option)
    return {name: declared[name] for name in names or declared}


def supplied_arguments(function: Callable[..., Any]) -> dict[Supplied, inspect.Parameter]:
    return {
        mark.source: parameter
        for parameter in inspect.signature(function).parameters.values()
        if isinstance(mark := _mark_of(parameter), SuppliedBy)
    }


def _mark_of(parameter: inspect.Parameter) -> object:
    is_marked = get_origin(parameter.annotation) is Annotated
    return get_args(parameter.annotation)[1] if is_marked else None


def require_count(name: str, count: int) -> None:
    if not hasattr(count, "__index__") or count < 1:
        raise QueryError(f"{name} is a whole number from 1, not {count}")


def listed_names(names: str | Iterable[str] | None) -> list[str]:
    """An argument that is one name, several or none."""
    return [names] if isinstance(names, str) else list(names or ())
