"""What the mappings say of the individuals that rows are linked to: classes, and labels."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from obx.obda.errors import UntranslatableError
from obx.obda.lookups import Join, Lookups
from obx.obda.row_maps import Side, Statement, bound
from obx.obda.selects import selects_of
from obx.obda.triple_maps import TYPE
from obx.ontology.literals import Text
from obx.ontology.read.labels import read_labels
from obx.ontology.read.triples import Node, Triples
from obx.ontology.terms import RDFS, SKOS, Exists, Named, Role, Term, local_name

_LABELS = RDFS + "label", SKOS + "prefLabel"


@dataclass
class Descriptions:
    """`terms` has each individual's classes, and the roles that it has some value of.
    The `statements` have it as their subject. Each of the
    `failed` sides has its cause, and the individuals that it might have described."""

    terms: dict[str, set[Term]] = field(default_factory=lambda: defaultdict(set))
    statements: list[tuple[str, Statement]] = field(default_factory=list)
    labels: Triples = field(default_factory=Triples)
    used: set[Side] = field(default_factory=set)
    failed: dict[Side, tuple[str, set[str]]] = field(default_factory=dict)

    def labels_in(self, language: str) -> dict[str, str | None]:
        """A property that is called `name` gives a label too."""
        labels, _ = read_labels(self.labels, language)
        return dict(labels)


def term_stated(role: Role, other: Node | None) -> Term:
    """A statement's class; or else that it has a link, whatever to."""
    is_class = role == Role(str(TYPE.constant)) and isinstance(other, str)
    return Named(str(other)) if is_class else Exists(role)


def describe(individuals: Collection[str], sides: Sequence[Side], lookups: Lookups) -> Descriptions:
    found = Descriptions()
    named_by: dict[tuple[str | None, ...], set[str]] = {}
    for side in sides:
        if side.own.shape not in named_by:
            named_by[side.own.shape] = side.own.among(individuals)
        if not (candidates := named_by[side.own.shape]):
            continue
        try:
            statements = list(_statements(side, candidates, lookups))
        except UntranslatableError as error:
            found.failed[side] = str(error), candidates
            continue
        found.used.add(side)
        found.statements += () if side.is_inverse else statements
        for individual, (role, other) in statements:
            found.terms[individual].add(term_stated(role, other))
            if isinstance(other, Text) and role.iri in _LABELS:
                found.labels.add(individual, role.iri, other)
            elif isinstance(other, Text) and local_name(role.iri) == "name":
                found.labels.add(individual, _LABELS[-1], other)
    return found


def _statements(
    side: Side, individuals: Collection[str], lookups: Lookups
) -> Iterator[tuple[str, Statement]]:
    for select in selects_of(side.triple_map.sql, lookups.columns_of):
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
