"""What all of obx's grammars share: loading, places, nesting limits and syntax messages."""

from functools import cache
from importlib.resources import files

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedInput, UnexpectedToken
from lark.load_grammar import FromPackageLoader

from obx.base.errors import LimitError, ObxError, Place, Problem, did_you_mean

MAX_NESTING = 100

# Each level of nesting keeps a few symbols on the parser's stack. This limit is far above that,
# since needless brackets use the stack too, but make no level in the tree.
_MOST_OPEN_SYMBOLS = 100 * MAX_NESTING

_STRAIGHT_QUOTES = frozenset("\"'`")
_TYPOGRAPHIC_QUOTES = frozenset("“”„‘’«»")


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
    # A text of one word is parsed to a token, with no tree around it.
    level = [tree] if isinstance(tree, Tree) else []
    for _ in range(MAX_NESTING):
        level = [child for node in level for child in node.children if isinstance(child, Tree)]
        if not level:
            return tree
    raise _too_deep(place_of(level[0], source, first_line))


def _parse_unless_too_deep(
    parser: Lark, start: str, text: str, source: str, first_line: int
) -> Tree[Token]:
    """Parse token by token, so that a text which is far too deep is not read to its end."""
    parsing = parser.parse_interactive(text, start=start)
    token = None
    try:
        for token in parsing.iter_parse():
            if len(parsing.parser_state.state_stack) > _MOST_OPEN_SYMBOLS:
                raise _too_deep(place_of(token, source, first_line))
        return parsing.feed_eof(token)
    except UnexpectedInput as unexpected:
        # Lark needs the parser to work out which tokens could have come next.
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
    parser: Lark, unexpected: UnexpectedInput, source: str, lines_before: int
) -> Problem:
    place = Place(source, max(unexpected.line, 1) + lines_before, max(unexpected.column, 1))
    if not isinstance(unexpected, UnexpectedToken):
        character = unexpected.char if isinstance(unexpected, UnexpectedCharacters) else ""
        return Problem(_character_message(character), place)
    token = unexpected.token
    expected = sorted({_describe(parser, name) for name in unexpected.accepts or ()})
    expectation = f"expected {', '.join(expected)}"
    if token.type == "$END":
        end = Place(source, (token.end_line or 1) + lines_before, token.end_column or place.column)
        return Problem(f"unexpected end of the text; {expectation}", end)
    found = repr(token[:40])
    keywords = (quoted for quoted in expected if quoted[1:-1].isalpha())
    return Problem(f"unexpected {found}; {expectation}{did_you_mean(found, keywords)}", place)


def _character_message(character: str) -> str:
    if character in _STRAIGHT_QUOTES:
        return f"the quote {character} is never closed"
    hint = "; write a straight quote" if character in _TYPOGRAPHIC_QUOTES else ""
    return f"unexpected character {character!r}{hint}"


def _describe(parser: Lark, terminal: str) -> str:
    """A terminal as an error message names it.

    A keyword is shown as it is typed, and any other terminal by its name. So a grammar's terminals
    need names that users understand.
    """
    if terminal == "$END":
        return "the end"
    pattern = parser.get_terminal(terminal).pattern
    if pattern.type == "str":
        return repr(pattern.value)
    words = terminal.rpartition("__")[2].strip("_").replace("_", " ").lower()
    return f"{'an' if words[0] in 'aeiou' else 'a'} {words}"
