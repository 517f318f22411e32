"""Caveats for data ranges whose consequences would take reasoning by cases.

An axiom may say that something has a value in a range, without saying which value. obx then
concludes only the wider ranges. That can miss a consequence if the range is empty, or if other
ranges cover it together.
"""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from obx.base.errors import Caveat
from obx.ontology.ontology import Ontology
from obx.ontology.reason.locality import left_out_in_module
from obx.ontology.tbox import LeftOut
from obx.ontology.terms import Term, signature
from obx.spec.mapping import Mapping


def caveats_of_cases(
    ontology: Ontology,
    written: Iterable[Mapping],
    tied: Iterable[Mapping],
    tied_roles: Collection[str],
) -> Iterator[Caveat]:
    """`written` are the user's own mappings, and `tied` are those that give the `tied_roles` the
    values of attributes. Such values are known, so they need no cases."""
    written_heads = [head for mapping in written for head in mapping.heads]
    tied_heads = [head for mapping in tied for head in mapping.heads]
    mattering = []
    for role, omission in _ranges_needing_cases(ontology):
        heads = written_heads if role in tied_roles else written_heads + tied_heads
        if _could_matter(ontology, omission, heads):
            mattering.append(omission.text)
    if mattering:
        yield Caveat(
            "axiom",
            "obx does not reason by cases over values that may be none, or all lie in other "
            f"ranges: {'; '.join(mattering)}",
        )


def _ranges_needing_cases(ontology: Ontology) -> Iterator[tuple[str, LeftOut]]:
    """Each such range's data property, and the missing reasoning as if it were a left-out axiom."""
    for iri, trigger in sorted(ontology.tbox.stated_ranges.items()):
        role, values = ontology.tbox.ranges[iri]
        related = ontology.ranges_of(role).values()
        not_wider = [other for other in related if not values.is_within(other)]
        if not values.has_value_outside(not_wider):
            text = f"{values} of “{ontology.lexicon.label(role)}”"
            yield role, LeftOut("datatype", text, trigger=trigger)


def _could_matter(ontology: Ontology, omission: LeftOut, heads: Iterable[Term]) -> bool:
    tbox = replace(ontology.tbox, left_out=(*ontology.tbox.left_out, omission))
    names = (iri for head in heads for iri in signature(head))
    return omission in left_out_in_module(tbox, names)
