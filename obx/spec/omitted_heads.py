"""The terms that a standard mapping could have given, if it were not left out."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from obx.obda.individuals import head_of
from obx.obda.row_maps import Side
from obx.obda.triple_maps import TYPE
from obx.ontology.ontology import Ontology
from obx.ontology.reason.reasoner import named_classes
from obx.ontology.terms import Exists, Named, Role, Term
from obx.spec.imported import Unread
from obx.spec.left_out_mappings import LeftOutMapping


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
        # A relative IRI cannot be generated.
        other = str(side.other) if side.other.type == "iri" else side.other.constant or "_:"
        return replace(mapping, heads=tuple(head_of((role, other)) for role in roles))
    heads = () if mapping.kind in ("values", "own") else tuple(stated)
    return replace(
        mapping, heads=heads, roles=roles, other=side.other, is_open=mapping.kind != "own"
    )


def of_individuals(
    unread: Iterable[Unread], ontology: Ontology, is_sought: Callable[[Role], bool]
) -> Iterator[LeftOutMapping]:
    """Those that could have given an individual a class, by themselves or through an axiom."""
    for side, cause, roles in unread:
        stated = could_state(side, ontology)
        classes = named_classes(ontology.reasoner.closure(*stated))
        heads = (Exists(role, iri) for role in roles for iri in classes)
        missed = tuple(own for own in heads if own not in ontology.consequences(Exists(own.role)))
        has_sought_link = any(is_sought(own.role) for own in stated if isinstance(own, Exists))
        is_open = has_sought_link or bool(missed and ontology.has_rules)
        if missed or is_open:
            yield LeftOutMapping(
                side.triple_map, "individuals", cause, missed, roles, None, is_open
            )
