"""Reading the text of queries and constants."""

from lark import Token, Tree

from obx.base.errors import LimitError, Problem, QueryError
from obx.base.parsing import grammar, parse, place_of
from obx.space.spelling import unquote

MAX_QUERY_LENGTH = 200_000

Node = Tree[Token]

# A partial instance as it is written: `1_0`, or the names and values of `{age = 63}`.
Constant = str | tuple[tuple[str, str], ...]


def parse_program(text: str, source: str) -> Node:
    return _parse("program", text, source)


def parse_entries(text: str, source: str) -> dict[str, str]:
    """The names and values in `a = 1, b = yes`, with or without braces around them."""
    inner = text.strip()
    if inner.startswith("{") and inner.endswith("}"):
        inner = inner[1:-1]
    return dict(entries_of(_parse("entries", inner, source), source))


def entries_of(node: Node, source: str) -> tuple[tuple[str, str], ...]:
    entries: dict[str, str] = {}
    for entry in subtrees(node):
        name, sign, *value = tokens(entry)
        if sign != "=":
            raise QueryError(Problem(f"write = after {name}", place_of(sign, source)))
        if _unquoted(name) in entries:
            raise QueryError(Problem(f"{name} is given twice", place_of(name, source)))
        entries[_unquoted(name)] = "".join(map(_unquoted, value))
    return tuple(entries.items())


def subtrees(node: Node) -> list[Node]:
    return [child for child in node.children if isinstance(child, Tree)]


def tokens(node: Node) -> list[Token]:
    return [child for child in node.children if isinstance(child, Token)]


def _parse(start: str, text: str, source: str) -> Node:
    if len(text) > MAX_QUERY_LENGTH:
        raise LimitError(f"{source} is longer than the limit of {MAX_QUERY_LENGTH:,} characters")
    parser = grammar("foil/language/query.lark", "program", "entries")
    return parse(parser, start, text, source, QueryError)


def _unquoted(token: Token) -> str:
    return str(token) if token.type == "WORD" else unquote(token)
