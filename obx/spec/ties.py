"""An attribute as a data property: a mapping for each range of it that the ontology speaks of."""

from collections.abc import Iterator
from contextlib import suppress

from obx.base.errors import DataError, Place
from obx.ontology.ontology import Ontology
from obx.ontology.ranges import DataRange
from obx.ontology.terms import Exists, Named, Role, Term
from obx.space.arithmetic import meeting
from obx.space.attributes import Attribute
from obx.space.space import Condition, Space
from obx.space.spelling import spell_condition
from obx.space.valuesets import ValueSet
from obx.spec.spec import Mapping
from obx.tables.rows import read_key


def tied(
    space: Space, position: int, role: str, ontology: Ontology, place: Place, written: str
) -> Iterator[Mapping]:
    attribute, above = space.attributes[position], ontology.reasoner.roles_above(Role(role))
    meanings: dict[Term, ValueSet] = {Exists(Role(role)): attribute.domain.present}
    for iri, (own, values) in sorted(ontology.tbox.ranges.items()):
        if Role(own) in above:
            meanings[Named(iri)] = _inside(attribute, values)
    for head, keys in meanings.items():
        if keys:
            condition = Condition(
                space.within(position, keys), spell_condition(attribute, keys), place
            )
            yield Mapping(condition, (head,), written)


def _inside(attribute: Attribute, values: DataRange) -> ValueSet:
    """A number counts whatever its datatype, since a table's cells have none."""
    keys = ValueSet()
    for literal in values.literals:
        with suppress(DataError):
            keys |= ValueSet.of(read_key(attribute, literal)).present
    if values.kind and not any(isinstance(c, str | bool) for c in attribute.categories):
        keys = attribute.domain.present
        for sign, bound in values.bounds:
            keys &= meeting(attribute, sign, bound)
    return keys
