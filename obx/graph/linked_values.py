"""The triples of the individuals and the literals that rows are linked to."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

from obx.context.context import Context
from obx.graph.facts import Facts, Triple
from obx.ontology.literals import Text
from obx.ontology.read.triples import Node
from obx.ontology.terms import RDF, RDFS, Exists, Role
from obx.space.attributes import Instance

if TYPE_CHECKING:
    from obx.obda.individuals import Descriptions


def triples_of(
    context: Context,
    facts: Facts,
    rows: Mapping[str, Instance],
    statements: Iterable[tuple[str, tuple[Role, Node]]],
    describe: "Callable[[Collection[str]], Descriptions] | None",
) -> Iterator[Triple]:
    """The statements about the rows and all that follows from them, which the `facts` get too.
    `describe` gives what standard mappings say of individuals."""
    lexicon = context.spec.ontology.lexicon

    def stated(said: Iterable[tuple[str, tuple[Role, Node]]]) -> Iterator[Triple]:
        """Give the facts all but the annotations, from which nothing follows; and yield those."""
        for own, (role, other) in said:
            if role.iri in lexicon.roles or role.iri == RDF + "type":
                facts.state(own, role, other)
            else:
                yield (str(other), role.iri, own) if role.inverse else (own, role.iri, other)

    yield from stated(statements)
    individuals = facts.individuals(rows)
    labels: dict[str, str] = {}
    if describe:
        described = describe(individuals)
        labels = described.labels_in(context.setup.language)
        for iri, said in described.statements.items():
            yield from stated((iri, own) for own in said if not own[0].inverse)
            facts.terms[iri].update(Exists(role) for role, _ in said if role.inverse)
    for iri in individuals:
        if label := lexicon.individuals.get(iri) or labels.get(iri):
            yield iri, RDFS + "label", Text(label)
    facts.close({row: context.spec.fired_by(instance) for row, instance in rows.items()})
    yield from facts.triples()
