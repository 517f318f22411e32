"""Reading a query, with its definitions and the standard library. Recent ones are cached.

>>> read_query("Short(x) := size(x) <= 2  AXp(u, x) and Short(x)").variables
('u', 'x')
"""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from importlib.resources import files
from os import PathLike, fspath

from lark import Token

from obx.base.errors import Place, QueryError, did_you_mean
from obx.base.files import StrPath, read_text
from obx.foil.formulas import Formula, renamed
from obx.foil.language.lowering import Definition, Lowering
from obx.foil.language.syntax import MAX_QUERY_LENGTH, Constant, parse_program, subtrees
from obx.foil.predicates import DIRECT_FORMS, MODEL_PREDICATES

_BYTES_PER_CHARACTER = 4


@dataclass(frozen=True, eq=False)
class FoilQuery:
    """The free variables of `formula` are among `variables` and the keys of `constants`."""

    formula: Formula
    variables: tuple[str, ...]
    constants: dict[str, tuple[Constant, Place]]

    def check_given(self, given: Collection[str]) -> None:
        """All variables but at most one must have a value, and nothing else may."""
        for name in given:
            if name not in self.variables:
                hint = did_you_mean(name, self.variables)
                free = ", ".join(self.variables) or "none"
                raise QueryError(f"{name} is not a free variable of the query ({free}){hint}")
        unknown = [name for name in self.variables if name not in given]
        if len(unknown) > 1:
            raise QueryError(
                f"{' and '.join(unknown)} have no value; give one to every variable but the answer"
            )


def read_query(query: StrPath, definitions: StrPath | None = None) -> FoilQuery:
    """A string is the text itself, and a path names a file. `definitions` extends the library."""
    texts = []
    if definitions is not None:
        texts.append(_text_and_source(definitions, "<definitions>"))
    texts.append(_text_and_source(query, "<query>"))
    return _compiled(tuple(texts))


def library_text() -> str:
    return files(__package__).joinpath("library.foil").read_text(encoding="utf-8")


def _text_and_source(given: StrPath, source: str) -> tuple[str, str]:
    if isinstance(given, str):
        return given, source
    if not isinstance(given, PathLike):
        raise QueryError(f"a query is text or a Path, not {type(given).__name__}")
    return read_text(given, _BYTES_PER_CHARACTER * MAX_QUERY_LENGTH), fspath(given)


@lru_cache(maxsize=128)
def _compiled(texts: tuple[tuple[str, str], ...]) -> FoilQuery:
    library, direct = _library()
    definitions = dict(library)
    constants: dict[str, tuple[Constant, Place]] = {}
    queries: list[tuple[Formula, dict[str, Token]]] = []
    for text, source in texts:
        if queries:
            raise QueryError("the definitions end with a query; give that as the query instead")
        lowering = Lowering(source, definitions, constants)
        for node in subtrees(parse_program(text, source)):
            if node.data == "definition":
                name, definition = lowering.define(node)
                definitions[name] = _made_direct(definition, direct)
            else:
                queries.append(lowering.lower(node))
    if not queries:
        _, source = texts[-1]
        raise QueryError(f"{source} has no query; end it with a formula such as AXp(u, x)")
    formula, variables = queries[0]
    used = {name: constant for name, constant in constants.items() if name in formula.free}
    return FoilQuery(formula, tuple(variables), used)


@cache
def _library() -> tuple[dict[str, Definition], dict[Formula, str]]:
    """The definitions, and the name of each direct form by the formula that it stands for."""
    definitions = {name: Definition(("x",), form("x")) for name, form in MODEL_PREDICATES.items()}
    direct = {}
    lowering = Lowering("library.foil", definitions)
    for node in subtrees(parse_program(library_text(), lowering.source)):
        name, definition = lowering.define(node)
        if name in DIRECT_FORMS:
            direct[_with_numbered_parameters(definition)] = name
        definitions[name] = replace(_made_direct(definition, direct), source=None)
    return definitions, direct


def _made_direct(definition: Definition, direct: dict[Formula, str]) -> Definition:
    """A definition that repeats one of the library's, under any name, gets its direct form."""
    name = direct.get(_with_numbered_parameters(definition))
    if name is None:
        return definition
    # A parameter that the formula never uses can only come last, or it would not be the same.
    used = definition.parameters[: len(definition.formula.free)]
    return replace(definition, formula=DIRECT_FORMS[name](*used))


def _with_numbered_parameters(definition: Definition) -> Formula:
    numbered = {name: f"@{index}" for index, name in enumerate(definition.parameters)}
    return renamed(definition.formula, numbered)
