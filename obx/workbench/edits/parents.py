"""Changing what a term is a kind of."""

from dataclasses import dataclass, field
from typing import Literal

from obx.base.errors import QueryError
from obx.ontology.terms import Term
from obx.review.drafting.terms import fresh_name
from obx.space.spelling import quote
from obx.spec.spec import Spec
from obx.workbench.document import Line, Span, Splices, span_of
from obx.workbench.edits.labels import checked_label
from obx.workbench.edits.proposal import Proposal
from obx.workbench.names import is_own, own_name, quoted, term_with_id, written
from obx.workbench.versions import Version


@dataclass
class NewClasses:
    """Gives the classes of one edit labels and names that nothing else has."""

    spec: Spec
    labels: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._names = {*self.spec.space.positions, *self.spec.space.defined}

    def declare(self, typed: str) -> tuple[str, str]:
        """The new class's name, and its `class` line."""
        label = checked_label(self.spec, typed, also_taken=self.labels)
        self.labels.append(label)
        name = fresh_name(label, self._names, self.spec.ontology.lexicon)
        return name, f"class {name} {quote(label)}"


@dataclass(frozen=True)
class Parent:
    """The term with this `id`; or with none, a new class with this `label`."""

    id: str | None = None
    label: str = ""

    def refuse_circle(self, spec: Spec, child: Term) -> None:
        parent = self.id and term_with_id(spec, self.id)
        if parent == child:
            raise QueryError(f"{quoted(spec, child)} cannot be a kind of itself.")
        if parent and child in spec.ontology.consequences(parent):
            raise QueryError(f"{quoted(spec, parent)} is itself a kind of {quoted(spec, child)}.")

    def written(self, classes: NewClasses, splices: Splices) -> str:
        if self.id:
            return written(classes.spec, term_with_id(classes.spec, self.id))
        name, declaration = classes.declare(self.label)
        splices.add([declaration])
        return name


@dataclass(frozen=True)
class AddParent:
    kind: Literal["add parent"]
    term: str
    parent: Parent

    def proposal(self, version: Version) -> Proposal:
        spec, splices = version.spec, Splices(version.document)
        term = _own_term(spec, self.term)
        self.parent.refuse_circle(spec, term)
        parent = self.parent.id and term_with_id(spec, self.parent.id)
        kind = quoted(spec, parent) if parent else f"“{self.parent.label}”"
        add_parent(version, splices, term, self.parent.written(NewClasses(spec), splices))
        return Proposal(f"Make {quoted(spec, term)} a kind of {kind}", splices.text())


@dataclass(frozen=True)
class RemoveParent:
    kind: Literal["remove parent"]
    term: str
    parent: str

    def proposal(self, version: Version) -> Proposal:
        spec, splices = version.spec, Splices(version.document)
        term, parent = _own_term(spec, self.term), term_with_id(spec, self.parent)
        for line in version.statements.about(term, "class"):
            stated = version.statements.listed(line["parents"])
            others = [line.text_of(node) for own, node in stated.items() if own != parent]
            set_parents(splices, line, others)
        title = f"Make {quoted(spec, term)} no longer a kind of {quoted(spec, parent)}"
        return Proposal(title, splices.text())


def add_parent(version: Version, splices: Splices, term: Term, parent: str) -> None:
    declarations = version.statements.about(term, "class")
    if not declarations:
        splices.add([f"class {own_name(term)} subclass of {parent}"])
    for line in declarations:
        stated = map(line.text_of, version.statements.listed(line["parents"]).values())
        set_parents(splices, line, list(dict.fromkeys([*stated, parent])))


def set_parents(splices: Splices, declaration: Line, parents: list[str]) -> None:
    start = span_of(declaration["definition"] or declaration["label"] or declaration["name"]).end
    end = span_of(declaration["parents"]).end if declaration["parents"] else start
    clause = f" subclass of {', '.join(parents)}" if parents else ""
    splices.replace(declaration, Span(start, end), clause)


def _own_term(spec: Spec, term_id: str) -> Term:
    term = term_with_id(spec, term_id)
    if not is_own(term):
        raise QueryError(f"The ontology says what {quoted(spec, term)} is a kind of.")
    return term
