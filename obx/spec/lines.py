"""A specification's parsed lines, and all the problems that are found in them."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from typing import Any

from lark import Tree

from obx.base.errors import LimitError, ObxError, Place, Problem, SpecError
from obx.base.parsing import place_of, rule_of
from obx.spec.statements import Statement, statements

MAX_PROBLEMS = 50


@dataclass(frozen=True)
class ParsedLine:
    """A parsed statement. Its `parts` are as in `spec.lark`, with None for an absent option."""

    source: str
    statement: Statement
    parts: list[Any]

    @property
    def number(self) -> int:
        return self.statement.line

    def place(self, part: int = 0) -> Place:
        return place_of(self.parts[part], self.source, self.number)


class Lines:
    """`lines["mapping"]` has the statements of that kind. Those who read them add their `problems`
    here, instead of stopping at the first."""

    def __init__(self, text: str, source: str) -> None:
        self.text, self.source = text, source
        self.problems: list[Problem] = []
        self.warnings: list[Problem] = []
        # A use of one of these is not reported, since its declaration was.
        self.misdeclared_names: set[str] = set()
        self._by_kind: dict[str, list[ParsedLine]] = defaultdict(list)
        for statement in statements(text):
            self._parse(statement)

    def __getitem__(self, kind: str) -> list[ParsedLine]:
        return self._by_kind[kind]

    def nodes(self, *rules: str) -> Iterator[tuple[Any, ParsedLine]]:
        """Each node of one of these rules, with its line."""
        for line in chain(*self._by_kind.values()):
            for part in line.parts:
                within = part.iter_subtrees() if isinstance(part, Tree) else ()
                yield from ((node, line) for node in within if rule_of(node) in rules)

    @contextmanager
    def gathering_problems(self, place: Place | None) -> Iterator[None]:
        """Record an error's problems and go on, unless it is a limit. `place` is the default."""
        try:
            yield
        except LimitError:
            raise
        except ObxError as error:
            for problem in error.problems:
                self.problems.append(Problem(problem.message, problem.place or place))

    def stop_if_too_many_problems(self) -> None:
        if len(self.problems) > MAX_PROBLEMS:
            raise self.error()

    def error(self) -> SpecError:
        problems = sorted(self.problems, key=_by_place)
        more = ["and more; these are the first"] if len(problems) > MAX_PROBLEMS else []
        return SpecError(*problems[:MAX_PROBLEMS], *more)

    def sorted_warnings(self) -> tuple[Problem, ...]:
        return tuple(sorted(dict.fromkeys(self.warnings), key=_by_place))

    def _parse(self, statement: Statement) -> None:
        try:
            tree = statement.parsed(self.source)
            self._by_kind[rule_of(tree)].append(ParsedLine(self.source, statement, tree.children))
        except SpecError as error:
            self.problems += error.problems
            self.misdeclared_names.add(statement.declared_name or "")
            self.stop_if_too_many_problems()


def _by_place(problem: Problem) -> tuple[bool, Place]:
    return problem.place is None, problem.place or Place("", 0, 0)
