"""The terms that a standard mapping could have given, if it were not left out."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from obx.obda.row_maps import Side
from obx.obda.triple_maps import TYPE
from obx.ontology.ontology import Ontology
from obx.ontology.reason.reasoner import named_classes
from obx.ontology.terms import Exists, Named, Role, Term
from obx.spec.imported import head_of
from obx.spec.left_out_mappings import LeftOutMapping

# A mapping about individuals that cannot be evaluated, the cause, and the roles that lead to them.
Unread = tuple[Side, str, tuple[Role, ...]]


def could_state(side: Side, ontology: Ontology) -> list[Term]:
    """Its classes, or else that there is a link by its role."""
    predicate = side.triple_map.predicate
    if predicate == TYPE:
        return list(map(Named, sorted(side.other.among(ontology.classes))))
    roles = sorted(predicate.among(ontology.lexicon.roles))
    return [Exists(Role(iri, side.is_inverse)) for iri in roles]


def with_heads(mapping: LeftOutMapping, side: Side, ontology: Ontology) -> LeftOutMapping:
    stated = could_state(side, ontology)
    roles = tuple(own.role for own in stated if isinstance(own, Exists))
    if roles and not side.other.expressions:
        other = side.other.generate({}) if side.other.type == "literal" else str(side.other)
        other = "_:" if side.other.type == "blank" or other is None else other
        return replace(mapping, heads=tuple(head_of((role, other)) for role in roles))
    heads = () if mapping.kind in ("values", "own") else tuple(stated)
    return replace(mapping, heads=heads, roles=roles, other=side.other)


def of_individuals(unread: Iterable[Unread], ontology: Ontology) -> Iterator[LeftOutMapping]:
    """Those that could have given an individual a class."""
    for side, cause, roles in unread:
        classes = named_classes(ontology.reasoner.closure(*could_state(side, ontology)))
        heads = (
            Exists(role, iri)
            for role in roles
            for iri in classes
            if Exists(role, iri) not in ontology.consequences(Exists(role))
        )
        if missed := tuple(heads):
            yield LeftOutMapping(side.triple_map, "individuals", cause, missed, roles)
