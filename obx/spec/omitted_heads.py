"""The terms that a standard mapping could have given, if it were not left out."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from obx.obda.individuals import head_of
from obx.obda.row_maps import Side
from obx.obda.triple_maps import TYPE, TermMap
from obx.ontology.ontology import Ontology
from obx.ontology.reason.reasoner import named_classes
from obx.ontology.terms import Exists, Named, Role, Term
from obx.ontology.value_axioms import sought_roles
from obx.spec.imported import Imported, Unread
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


def is_seen_whole(
    individual: TermMap, link: Side, said: Sequence[Term], imported: Imported, ontology: Ontology
) -> bool:
    """Whether an individual that each row has to itself gets classes only from the `link` that
    leads to it, and from each thing that is `said` of it, taken alone."""
    is_sought = sought_roles(ontology, ())

    def is_plain(side: Side) -> bool:
        if side.own.shape != individual.shape:
            is_whole_iri = side.own.type == "iri" and side.own.shape[1:] == (None,)
            is_one_of_them = not side.own.expressions and individual.among([str(side.own)])
            return not is_whole_iri and not is_one_of_them
        if side.triple_map == link.triple_map or side.triple_map.predicate == TYPE:
            return True
        roles = (own.role for own in could_state(side, ontology) if isinstance(own, Exists))
        return side.other.type == "literal" and not any(map(is_sought, roles))

    may_combine = ontology.has_rules and len(said) > 1
    is_asserted = bool(individual.among(ontology.lexicon.individuals))
    return not may_combine and not is_asserted and all(map(is_plain, imported.sides))
