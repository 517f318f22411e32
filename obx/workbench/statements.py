"""Which statements of a specification say something about which terms."""

from collections import defaultdict
from collections.abc import Iterator

from lark import Token, Tree

from obx.base.parsing import rule_of
from obx.ontology.terms import LOCAL, Named, Term, signature
from obx.space.conditions import ConditionReader, Node, name_of
from obx.space.formulas import NEVER, Formula
from obx.spec.spec import Spec
from obx.spec.terms import SINGLE_TERMS
from obx.workbench.document import Document, Line, tokens_of
from obx.workbench.names import term_reader


class TermStatements:
    """For each term, the lines that are about it."""

    def __init__(self, spec: Spec, document: Document) -> None:
        self._spec, self._document = spec, document
        self._reader = term_reader(spec)
        self._about: dict[tuple[str, Term], list[Line]] = defaultdict(list)
        for line in document.lines():
            for term in dict.fromkeys(self.subjects(line)):
                self._about[line.kind, term].append(line)

    def about(self, term: Term, kind: str) -> list[Line]:
        """Its mappings, or its `class`, `label` or `reason` lines."""
        return self._about.get((kind, term), [])

    def subjects(self, line: Line) -> list[Term]:
        match line.kind:
            case "mapping":
                return list(self.listed(line["heads"]))
            case "class":
                return [Named(LOCAL + line["name"])]
            case "label" | "reason":
                return [self._reader.term(line["term"])]
        return []

    def listed(self, terms: Tree[Token] | None) -> dict[Term, Node]:
        """The heads of a mapping or the parents of a class, each with its node."""
        return {self._reader.term(node): node for node in terms.children} if terms else {}  # type: ignore[arg-type]

    def children(self, term: Term) -> list[Line]:
        """The `class` lines that name it as a parent."""
        return [
            line for line in self._document.lines("class") if term in self.listed(line["parents"])
        ]

    def built_from(self, term: Term) -> list[Term]:
        """The other terms whose conditions, definitions or links name it."""
        lines = self._document.lines("mapping", "class")
        using = (line for line in lines if any(_is_in(term, used) for used in self._used(line)))
        linked = (
            other
            for line in lines
            for listed in self.listed(line["heads" if line.kind == "mapping" else "parents"])
            if listed != term and _is_in(term, listed)
            for other in self.subjects(line)
        )
        users = [*(other for line in using for other in self.subjects(line)), *linked]
        return [other for other in dict.fromkeys(users) if other != term]

    def definitions_behind(self, lines: list[Line]) -> list[Line]:
        """The `define` lines that these mappings use, directly or through each other."""
        names = {name_of(token) for line in lines for token in tokens_of(line["condition"])}
        used = []
        for line in reversed(self._document.lines("define")):
            if name_of(line["name"]) in names:
                used.append(line)
                names.update(map(name_of, tokens_of(line["condition"])))
        return used[::-1]

    def _used(self, line: Line) -> Iterator[Term]:
        """The terms in a mapping's condition, or in a class's definition."""
        if line.kind == "mapping":
            yield from self._in_condition(line)
        elif definition := line["definition"]:
            simple = (own for own in definition.iter_subtrees() if rule_of(own) in SINGLE_TERMS)
            yield from map(self._reader.term, simple)

    def _in_condition(self, line: Line) -> list[Term]:
        terms = []

        def note(node: Node, negations: int) -> Formula:
            terms.append(self._reader.in_condition(node, 1).present)
            return NEVER

        ConditionReader(self._spec.space, "", term_formula=note).condition(
            line["condition"], line.statement.text
        )
        return terms


def _is_in(term: Term, other: Term) -> bool:
    """Whether the other is the term, or is `R some` that class."""
    return term == other or (isinstance(term, Named) and term.iri in signature(other))
