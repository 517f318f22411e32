"""Which of an ontology's datatype ranges could touch an answer.

A large ontology gives nearly every data property a range, such as `xsd:string`, and obx leaves
those axioms out. Knowing a value's datatype gives a row no term, unless another axiom asks about
that value.
"""

from collections.abc import Iterator, Sequence

from obx.base.errors import Caveat
from obx.ontology.lexicon import Lexicon
from obx.ontology.reason.reasoner import Reasoner
from obx.ontology.tbox import LeftOut, StatedRange
from obx.ontology.terms import Role


def could_matter(axiom: LeftOut, reasoner: Reasoner) -> bool:
    """True of any axiom that is no plain range."""
    stated, tbox = axiom.range, reasoner.tbox
    if stated is None:
        return True
    above = {role.iri for role in reasoner.roles_above(Role(stated.role))}
    below = {own.iri for own in tbox.superroles if Role(stated.role) in reasoner.roles_above(own)}
    related = above | below

    def asks_about_values(other: LeftOut) -> bool:
        if other.range:
            return other.range.datatype not in (stated.datatype, "Literal")
        # One value at most is no more and no less possible for its datatype.
        return other.kind != "functional role"

    others = (other for other in tbox.left_out if not related.isdisjoint(other.signature))
    is_tested = any(role in related for role, _ in tbox.ranges.values())
    is_disjoint = any(role.iri in related for pair in tbox.disjoint_roles for role in pair)
    return is_tested or is_disjoint or any(map(asks_about_values, others))


def caveats_of_axioms(axioms: Sequence[LeftOut], lexicon: Lexicon) -> Iterator[Caveat]:
    """One for each axiom, but the ranges share one, and that comes last."""
    ranges: list[StatedRange] = [axiom.range for axiom in axioms if axiom.range]
    for axiom in axioms:
        if not axiom.range or len(ranges) == 1:
            yield Caveat("axiom", f"left out ({axiom.kind}): {axiom.text}")
    if len(ranges) > 1:
        listed = ", ".join(f"{lexicon.label(own.role)} ({own.datatype})" for own in ranges)
        yield Caveat("axiom", f"left out (datatype): {len(ranges):,} ranges, of {listed}")
