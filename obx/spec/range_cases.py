"""Caveats for data ranges whose consequences would take reasoning by cases.

An axiom may give something a value in a range without saying which. obx then gives it the wider
ranges only. That is all that follows just if some value of the range lies in no other one.
"""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from obx.base.errors import Caveat
from obx.ontology.ontology import Ontology
from obx.ontology.reason.locality import left_out_in_module
from obx.ontology.tbox import LeftOut
from obx.ontology.terms import Term, signature
from obx.spec.spec import Mapping


def caveats_of_cases(
    ontology: Ontology, written: Iterable[Mapping], tied: Iterable[Mapping], roles: Collection[str]
) -> Iterator[Caveat]:
    """The `tied` mappings give these `roles` their values. Those are known, and need no cases."""
    own = [head for mapping in written for head in mapping.heads]
    all_heads = [*own, *(head for mapping in tied for head in mapping.heads)]
    for role, doubt in _doubts(ontology):
        if _is_reached(ontology, doubt, own if role in roles else all_heads):
            yield Caveat("axiom", doubt.text)


def _doubts(ontology: Ontology) -> Iterator[tuple[str, LeftOut]]:
    for iri, trigger in sorted(ontology.tbox.stated_ranges.items()):
        role, values = ontology.tbox.ranges[iri]
        related = ontology.ranges_of(role).values()
        rivals = [other for other in related if not values.is_within(other)]
        if not values.has_value_outside(rivals):
            name = ontology.lexicon.label(role)
            text = (
                f"obx does not reason by cases over the values {values} of “{name}”, which may be "
                "none, or all lie in other ranges"
            )
            yield role, LeftOut("datatype", text, trigger=trigger)


def _is_reached(ontology: Ontology, doubt: LeftOut, heads: Iterable[Term]) -> bool:
    tbox = replace(ontology.tbox, left_out=(*ontology.tbox.left_out, doubt))
    return doubt in left_out_in_module(tbox, (iri for head in heads for iri in signature(head)))
