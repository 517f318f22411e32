"""What all of obx's grammars share: loading, places, nesting limits and syntax messages."""

from functools import cache
from importlib.resources import files

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedInput, UnexpectedToken
from lark.load_grammar import FromPackageLoader

from obx.base.errors import LimitError, ObxError, Place, Problem, did_you_mean

MAX_NESTING = 100

# A level keeps a few symbols open in the parser. The rest is room for needless brackets, which
# make no level.
_MOST_OPEN_SYMBOLS = 100 * MAX_NESTING


@cache
def grammar(path: str, *starts: str) -> Lark:
    """The LALR parser of a `.lark` file; `path` and its `%import`s are relative to `obx/`."""
    return Lark(
        files("obx").joinpath(path).read_text(encoding="utf-8"),
        parser="lalr",
        start=list(starts),
        propagate_positions=True,
        import_paths=[FromPackageLoader("obx")],
    )


def parse(
    parser: Lark, start: str, text: str, source: str, error: type[ObxError], first_line: int = 1
) -> Tree[Token]:
    """Parse `text`, or raise `error` with the place and what was expected there."""
    try:
        tree = _parse_unless_too_deep(parser, start, text, source, first_line)
    except UnexpectedInput as unexpected:
        raise error(_syntax_problem(parser, unexpected, source, first_line - 1)) from None
    level = [tree]
    for _ in range(MAX_NESTING):
        level = [child for node in level for child in node.children if isinstance(child, Tree)]
        if not level:
            return tree
    raise _too_deep(place_of(level[0], source, first_line))


def _parse_unless_too_deep(
    parser: Lark, start: str, text: str, source: str, first_line: int
) -> Tree[Token]:
    """Token by token, so that a text which is far too deep is not read to its end."""
    parsing = parser.parse_interactive(text, start=start)
    token = None
    try:
        for token in parsing.iter_parse():
            if len(parsing.parser_state.state_stack) > _MOST_OPEN_SYMBOLS:
                raise _too_deep(place_of(token, source, first_line))
        return parsing.feed_eof(token)
    except UnexpectedInput as unexpected:
        # Lark asks this which tokens could have come next.
        unexpected.interactive_parser = parsing
        raise


def _too_deep(place: Place) -> LimitError:
    message = f"this is nested deeper than the limit of {MAX_NESTING} levels"
    return LimitError(Problem(message, place))


def place_of(node: Token | Tree[Token], source: str, first_line: int = 1) -> Place:
    position = node if isinstance(node, Token) else node.meta
    line = getattr(position, "line", 1) + first_line - 1
    return Place(source, line, getattr(position, "column", 1))


def rule_of(node: Token | Tree[Token]) -> str:
    """The name of a node's rule or terminal, without the prefix that `%import` adds."""
    return str(node.type if isinstance(node, Token) else node.data).rpartition("__")[2]


def _syntax_problem(
    parser: Lark, unexpected: UnexpectedInput, source: str, skipped: int
) -> Problem:
    place = Place(source, max(unexpected.line, 1) + skipped, max(unexpected.column, 1))
    if not isinstance(unexpected, UnexpectedToken):
        character = unexpected.char if isinstance(unexpected, UnexpectedCharacters) else ""
        if character and character in "\"'`":
            return Problem(f"the quote {character} is never closed", place)
        hint = "; write a straight quote" if character and character in "“”„‘’«»" else ""
        return Problem(f"unexpected character {character!r}{hint}", place)
    token = unexpected.token
    expected = sorted({_describe(parser, name) for name in unexpected.accepts or ()})
    if token.type == "$END":
        found, hint = "end of the text", ""
        place = Place(source, (token.end_line or 1) + skipped, token.end_column or place.column)
    else:
        found = repr(token[:40])
        hint = did_you_mean(repr(str(token[:40])), (e for e in expected if e[1:-1].isalpha()))
    return Problem(f"unexpected {found}; expected {', '.join(expected)}{hint}", place)


def _describe(parser: Lark, terminal: str) -> str:
    """A keyword as it is typed; any other terminal by its name, so name terminals for users."""
    if terminal == "$END":
        return "the end"
    pattern = parser.get_terminal(terminal).pattern
    if pattern.type == "str":
        return repr(pattern.value)
    words = terminal.rpartition("__")[2].strip("_").replace("_", " ").lower()
    return f"{'an' if words[0] in 'aeiou' else 'a'} {words}"
