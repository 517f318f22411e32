"""What the mappings say of the individuals that rows are linked to: classes, and labels."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from obx.obda.errors import UntranslatableError
from obx.obda.joins import Join
from obx.obda.lookups import Lookups
from obx.obda.row_maps import Side, Statement, bound
from obx.obda.triple_maps import Shape
from obx.ontology.literals import Text
from obx.ontology.read.labels import read_labels
from obx.ontology.read.triples import Node, Triples, is_iri
from obx.ontology.terms import RDF, RDFS, SKOS, THING, Exists, Named, Role, Term, local_name
from obx.ontology.values import nominal, value_term

_LABELS = RDFS + "label", SKOS + "prefLabel"


@dataclass
class Descriptions:
    """What the `sides` say of the individuals that are added. Each of the `failed` sides has its
    cause, and the individuals that it might have described."""

    sides: Sequence[Side]
    lookups: Lookups
    statements: dict[str, dict[Statement, None]] = field(default_factory=dict)
    used: set[Side] = field(default_factory=set)
    failed: dict[Side, tuple[str, set[str]]] = field(default_factory=dict)

    def add(self, individuals: Iterable[str]) -> None:
        new = [own for own in individuals if own not in self.statements]
        self.statements |= {own: {} for own in new}
        named_by: dict[Shape, set[str]] = {}
        for side in self.sides if new else ():
            if side.own.shape not in named_by:
                named_by[side.own.shape] = side.own.among(new)
            if candidates := named_by[side.own.shape]:
                self._add_by(side, candidates)

    def terms_of(self, individuals: Collection[str]) -> dict[str, list[Term]]:
        """Their classes and their links. They are added if need be."""
        self.add(individuals)
        return {own: list(map(head_of, self.statements[own])) for own in individuals}

    def classes_of(self, individual: str) -> list[str]:
        said = (term_stated(*own) for own in self.statements.get(individual, ()))
        return [term.iri for term in said if isinstance(term, Named)]

    def classes(self) -> set[str]:
        return set().union(*map(self.classes_of, self.statements))

    def labels_in(self, language: str) -> dict[str, str]:
        """A property that is called `name` gives a label too."""
        texts = Triples()
        for individual, statements in self.statements.items():
            for role, other in statements:
                if isinstance(other, Text) and role.iri in _LABELS:
                    texts.add(individual, role.iri, other)
                elif isinstance(other, Text) and local_name(role.iri) == "name":
                    texts.add(individual, _LABELS[-1], other)
        labels, _ = read_labels(texts, language)
        return labels

    def _add_by(self, side: Side, individuals: set[str]) -> None:
        try:
            for individual, statement in list(_statements(side, individuals, self.lookups)):
                self.statements[individual][statement] = None
            self.used.add(side)
        except UntranslatableError as error:
            self.failed.setdefault(side, (str(error), set()))[1].update(individuals)


def term_stated(role: Role, other: Node) -> Term:
    """A statement's class; or else that it has a link, whatever to."""
    is_class = role == Role(RDF + "type") and isinstance(other, str)
    return Named(str(other)) if is_class else Exists(role)


def head_of(statement: Statement) -> Term:
    """All that it says. A blank node is no value that a term could name."""
    role, other = statement
    if isinstance(stated := term_stated(role, other), Named):
        return stated
    if isinstance(other, Text) or is_iri(other):
        return value_term(role, other)
    return Exists(role, THING if other == "_:" else nominal(other).iri)


def _statements(
    side: Side, individuals: Collection[str], lookups: Lookups
) -> Iterator[tuple[str, Statement]]:
    for select in lookups.selects_of(side.triple_map.sql):
        term_maps = [
            bound(own, select) for own in (side.own, side.triple_map.predicate, side.other)
        ]
        wanted = [expression for own in term_maps for expression in own.expressions]
        join = Join(dict(enumerate(select.tables)), select.conditions, wanted, lookups)
        for cells in join.solutions({}):
            if (own := term_maps[0].generate(cells)) in individuals:
                predicate, other = (term_map.generate(cells) for term_map in term_maps[1:])
                if predicate is not None and other is not None:
                    yield str(own), (Role(str(predicate), side.is_inverse), other)
