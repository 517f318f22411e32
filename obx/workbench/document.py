"""A valid specification's text as statements, and changes to parts of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, NamedTuple

from lark import Token, Tree

from obx.base.parsing import rule_of
from obx.space.conditions import Node
from obx.spec.statements import Statement, statements
from obx.workbench.line_changes import lines_of, newline_of

BYTE_ORDER_MARK = "\ufeff"

# By the kind of statement, its first parts in `spec.lark`.
_PART_NAMES = {
    "mapping": ("condition", "heads"),
    "define": ("name", "condition"),
    "class": ("name", "label", "definition", "parents"),
    "label": ("term", "label"),
    "reason": ("term", "wording", "code", "first class"),
}


class Span(NamedTuple):
    """A part of a statement's text."""

    start: int
    end: int


@dataclass(frozen=True, eq=False)
class Line:
    """A statement. `line["label"]` gives that part's node, or None for an absent option."""

    statement: Statement
    tree: Tree[Token]

    @property
    def kind(self) -> str:
        return rule_of(self.tree)

    def __getitem__(self, name: str) -> Any:
        return self.tree.children[_PART_NAMES[self.kind].index(name)]

    @property
    def classes(self) -> list[Node]:
        """Those that a `reason` line is for."""
        return self.tree.children[_PART_NAMES["reason"].index("first class") :]

    @property
    def condition_span(self) -> Span:
        """All before a mapping's arrow. A node's own span may lack a bracket at either end."""
        text = self.statement.text
        before = text[: text.rindex("->", 0, span_of(self["heads"]).start)].rstrip()
        return Span(len(before) - len(before.lstrip()), len(before))

    def text_of(self, part: Node | Span) -> str:
        start, end = part if isinstance(part, Span) else span_of(part)
        return self.statement.text[start:end]


def span_of(node: Node) -> Span:
    if isinstance(node, Token):
        return Span(node.start_pos or 0, node.end_pos or 0)
    return Span(node.meta.start_pos, node.meta.end_pos)


class Document:
    def __init__(self, text: str) -> None:
        self.text = text
        unmarked = text.removeprefix(BYTE_ORDER_MARK)
        self._lines = [Line(own, own.parsed("")) for own in statements(unmarked)]
        self._starts = list(
            accumulate(map(len, lines_of(unmarked)), initial=len(text) - len(unmarked))
        )

    def lines(self, *kinds: str) -> list[Line]:
        """Those of these kinds, or else all."""
        return [line for line in self._lines if not kinds or line.kind in kinds]

    def offset(self, line: Line, position: int) -> int:
        """Where a position in a statement is in the text, whose lines may end otherwise."""
        *above, last = line.statement.text[:position].split("\n")
        return self._starts[line.statement.line - 1 + len(above)] + len(last)

    def extent(self, line: Line) -> tuple[int, int]:
        """From the start of a statement's first line to the start of the line after it."""
        first = line.statement.line - 1
        return self._starts[first], self._starts[first + line.statement.text.count("\n") + 1]


class Splices:
    """Changes to a document, which must not overlap. No comment is lost by them."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._newline = newline_of(document.text)
        self._splices: list[tuple[int, int, str]] = []

    def replace(self, line: Line, part: Node | Span, text: str) -> None:
        span = part if isinstance(part, Span) else span_of(part)
        start, _ = self._document.extent(line)
        self._splices.append((start, start, self._as_lines(_comments_within(line, span))))
        offset = self._document.offset
        self._splices.append((offset(line, span.start), offset(line, span.end), text))

    def remove(self, line: Line) -> None:
        comments = [comment[0] for comment in line.statement.comments]
        self._splices.append((*self._document.extent(line), self._as_lines(comments)))

    def add(self, statements: Sequence[str], after: Line | None = None) -> None:
        """New lines after a statement, or else as a paragraph at the end."""
        text = self._document.text
        place = self._document.extent(after)[1] if after else len(text)
        lines = list(statements) if after else ["", *statements]
        self._splices.append((place, place, self._as_lines(lines)))

    def text(self) -> str:
        text, result, done = self._document.text, "", 0
        for start, end, new in sorted(self._splices, key=lambda splice: splice[:2]):
            result += text[done:start]
            # The file's last line may lack its ending.
            is_new_line = start == len(text) and new.endswith(self._newline)
            if is_new_line and result and not result.endswith(("\n", "\r")):
                result += self._newline
            result += new
            done = end
        return result + text[done:]

    def _as_lines(self, texts: Sequence[str]) -> str:
        return "".join(text + self._newline for text in texts)


def _comments_within(line: Line, span: Span) -> list[str]:
    return [own[0] for own in line.statement.comments if span.start <= own.start() < span.end]


def tokens_of(node: Node) -> Iterator[Token]:
    if isinstance(node, Token):
        return iter([node])
    return node.scan_values(lambda child: isinstance(child, Token))
