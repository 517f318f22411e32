"""Cutting a specification into statements, so that one bad line hides no other.

>>> [(s.line, s.text) for s in statements("# ages\\nage in {1,\\n  2} -> Baby")]
[(2, 'age in {1,\\n  2} -> Baby')]
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from lark import Lark, Token, Tree

from obx.base.errors import Place, Problem, SpecError, did_you_mean
from obx.base.parsing import grammar, parse
from obx.space.conditions import on_one_line
from obx.space.spelling import BOOLEANS

_KEYWORDS = (
    "ontology",
    "mappings",
    "prefix",
    "attribute",
    "assume",
    "absent",
    "filled",
    "define",
    "class",
    "label",
    "reason",
    "frozen",
    "rising",
    "falling",
)
# These have a meaning only before or after certain others, and are names anywhere else.
_FREE_WORDS = {
    *("absent", "below", "filled", "has", "lacks", "one", "set", "under"),
    *("ordered", "special", "frozen", "rising", "falling"),
    *("mappings", "value"),
}

# What decides where a statement ends; brackets within quotes, IRIs and comments do not count.
_MARKS = re.compile(
    r"""(?P<quote>["'`])(?:\\.|(?!(?P=quote))[^\\])*(?P=quote)
      | <[A-Za-z][\w+.-]*:[^\s<>]*>
      | \#.*
      | -> | [(){}]""",
    re.VERBOSE,
)
_DECLARATION = re.compile(r"\s*attribute\s+(`[^`]*`|\w+)\s*(\"[^\"]*\"\s*)?:", re.IGNORECASE)


@dataclass(frozen=True)
class Statement:
    text: str
    line: int
    is_mapping: bool

    def parsed(self, source: str) -> Tree[Token]:
        word = re.match(r"\s*(\w*)", self.text)
        if not self.is_mapping and word and word[1].lower() not in _KEYWORDS:
            message = (
                f"a line starts with {', '.join(_KEYWORDS)}, or is a mapping of the form "
                f"“condition -> Term”{did_you_mean(word[1], _KEYWORDS)}"
            )
            raise SpecError(Problem(message, Place(source, self.line, word.start(1) + 1)))
        start = "mapping" if self.is_mapping else "statement"
        return parse(spec_grammar(), start, self.text, source, SpecError, self.line)

    @property
    def written(self) -> str:
        return on_one_line(self.text)

    @property
    def comments(self) -> list[re.Match[str]]:
        return [mark for mark in _MARKS.finditer(self.text) if mark[0].startswith("#")]

    @property
    def declared_name(self) -> str | None:
        """The attribute that the line sets out to declare, even if it does not parse."""
        match = _DECLARATION.match(self.text)
        return match[1].strip("`") if match else None


def spec_grammar() -> Lark:
    return grammar("spec/spec.lark", "statement", "mapping", "choice")


def is_keyword(word: str) -> bool:
    """Whether the grammar gives the word a meaning of its own somewhere."""
    spelt_out = (terminal.pattern.value for terminal in spec_grammar().terminals)
    return word.lower() in {*spelt_out, *BOOLEANS, "at", "least"} - _FREE_WORDS


def statements(text: str) -> Iterator[Statement]:
    """Each statement is one line, or several while a bracket is open."""
    lines: list[str] = []
    first_line = 0
    depth = 0
    is_mapping = False
    for number, line in enumerate(re.split(r"\r\n|\r|\n", text), start=1):
        # An `attribute` line starts a new statement, even if a bracket was left open before it.
        if lines and _DECLARATION.match(line):
            yield Statement("\n".join(lines), first_line, is_mapping)
            lines = []
        if not lines:
            if not line.strip() or line.lstrip().startswith("#"):
                continue
            first_line = number
            depth = 0
            is_mapping = False
        lines.append(line)
        for mark in _MARKS.finditer(line):
            if mark[0] == "->":
                is_mapping = True
                # No arrow belongs inside brackets, so one closes any that were left open.
                depth = 0
            elif mark[0] in ("(", "{"):
                depth += 1
            elif mark[0] in (")", "}"):
                depth -= 1
        if depth <= 0:
            yield Statement("\n".join(lines), first_line, is_mapping)
            lines = []
    if lines:
        yield Statement("\n".join(lines), first_line, is_mapping)
