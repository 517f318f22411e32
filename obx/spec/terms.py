"""From terms as they are written to the ontology's own."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal

from lark import Token, Tree

from obx.base.errors import OntologyError, Problem
from obx.base.parsing import place_of
from obx.ontology.ontology import Ontology
from obx.ontology.terms import Exists, Named, Role, Term

Kind = Literal["class", "role"]


def names_in(term: Tree[Token]) -> Iterator[tuple[Token, Kind]]:
    for child in term.children:
        if isinstance(child, Tree):
            yield from ((name, "role") for name in child.children if isinstance(name, Token))
        else:
            yield child, "class"


@dataclass
class TermReader:
    """Resolves names, and gathers every problem instead of stopping."""

    ontology: Ontology
    prefixes: Mapping[str, str]
    source: str
    problems: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)

    def term(self, tree: Tree[Token], first_line: int = 1) -> Term:
        iris = [self.iri(name, kind, first_line) for name, kind in names_in(tree)]
        role = tree.children[0]
        if isinstance(role, Tree):
            return Exists(Role(iris[0], inverse=role.data == "inverse"), iris[1])
        return Named(iris[0])

    def iri(self, name: Token, kind: Kind, first_line: int = 1) -> str:
        place = place_of(name, self.source, first_line)
        try:
            iri = self.ontology.resolve(str(name), kind, self.prefixes)
        except OntologyError as error:
            self.problems.append(Problem(str(error), place))
            return str(name)
        if self.ontology.is_obsolete(iri):
            self.warnings.append(Problem(f"{name} is obsolete in the ontology", place))
        return iri
