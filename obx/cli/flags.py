"""From the options that the API declares to Typer's flags, and from their values to arguments."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

import typer

from obx.base.errors import QueryError
from obx.base.options import DeclaredOption, Syntax, declared_options
from obx.cli import syntax

# For each syntax: the type that Typer parses, and what reads that further.
_SYNTAXES: dict[Syntax, tuple[Any, Callable[[Any, str], Any] | None]] = {
    "text": (str | None, None),
    "path": (Path | None, None),
    "names": (list[str] | None, syntax.read_names),
    "numbers": (list[str] | None, syntax.read_numbers),
    "costs": (list[str] | None, syntax.read_costs),
    "bounds": (list[str] | None, syntax.read_bounds),
}

# The arguments that a user has given, by name. Those that keep their defaults are left out.
Given = dict[str, Any]


@dataclass(frozen=True)
class Flags:
    """The flags for some declared options."""

    options: Mapping[str, DeclaredOption]

    @staticmethod
    def of(declaration: Callable[..., Any], *names: str) -> "Flags":
        return Flags(declared_options(declaration, *names))

    def __or__(self, other: "Flags") -> "Flags":
        return Flags({**self.options, **other.options})

    def parameters(self) -> Iterator[Parameter]:
        for declared in self.options.values():
            yield _parameter(declared)
            if for_none := declared.option.for_none:
                flag = typer.Option(for_none.flag, help=for_none.help)
                yield _keyword(_name_for_none(declared), Annotated[bool, flag], False)

    def read(self, context: typer.Context) -> Given:
        given: Given = {}
        for name, declared in self.options.items():
            source = context.get_parameter_source(name)
            if source is not None and source.name != "DEFAULT":
                given |= _argument(declared, context.params[name])
            if (for_none := declared.option.for_none) and context.params[_name_for_none(declared)]:
                if name in given:
                    raise QueryError(f"give either {declared.flag} or {for_none.flag}")
                given[name] = None
        return given


def with_flags(**groups: Flags) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Show Typer each group's flags in the place of the command's parameter with that name. The
    parameter then gets what is `Given`."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        own = signature(command).parameters

        @wraps(command)
        def run(context: typer.Context, **values: Any) -> None:
            plain = {name: values[name] for name in own if name not in groups}
            command(**plain, **{name: flags.read(context) for name, flags in groups.items()})

        shown = [_keyword("context", typer.Context, Parameter.empty)]
        for name, parameter in own.items():
            if name in groups:
                shown += groups[name].parameters()
            else:
                shown.append(parameter.replace(kind=Parameter.KEYWORD_ONLY))
        vars(run)["__signature__"] = Signature(shown)
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in shown}
        return run

    return decorate


def _parameter(declared: DeclaredOption) -> Parameter:
    option = declared.option
    parsed, default = declared.type, declared.default
    if option.syntax:
        parsed, _ = _SYNTAXES[option.syntax]
        default = None
    # What is on by default needs a flag that turns it off.
    flag = f"{declared.flag}/--no-{declared.flag[2:]}" if default is True else declared.flag
    info = typer.Option(
        flag, help=option.help, metavar=option.metavar, min=option.least, case_sensitive=False
    )
    default = Parameter.empty if declared.is_required else default
    return _keyword(declared.name, Annotated[parsed, info], default)


def _argument(declared: DeclaredOption, value: Any) -> Given:
    """An empty list counts as none, unless the option is required."""
    if declared.option.syntax == "path":
        return {declared.name: Path(value)}
    _, read = _SYNTAXES[declared.option.syntax or "text"]
    if read is None:
        return {declared.name: value}
    listed = read(value, declared.flag)
    return {declared.name: listed} if listed or declared.is_required else {}


def _keyword(name: str, annotation: Any, default: Any) -> Parameter:
    return Parameter(name, Parameter.KEYWORD_ONLY, annotation=annotation, default=default)


def _name_for_none(declared: DeclaredOption) -> str:
    return f"{declared.name}_is_none"
