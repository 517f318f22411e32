"""An attribute that gives a data property its values, as in `attribute age: integer as hasAge`.

Such a tie makes one mapping for each range of the property that the ontology speaks of.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction

from obx.base.errors import Caveat, DataError, Place
from obx.ontology.literals import Text, in_full, value_of
from obx.ontology.ontology import Ontology
from obx.ontology.ranges import DataRange
from obx.ontology.tbox import StatedRange
from obx.ontology.terms import Exists, Named, Role, Term
from obx.ontology.values import as_value
from obx.space.arithmetic import meeting
from obx.space.attributes import Attribute, exact
from obx.space.formulas import ALWAYS, RELATIONS, Formula, all_of
from obx.space.space import Condition, Space
from obx.space.spelling import spell_condition, spell_key, spell_name
from obx.space.valuesets import ValueSet
from obx.spec.mapping import Mapping
from obx.tables.rows import read_key


@dataclass(frozen=True)
class DataPropertyTie:
    """The attribute at `position` of the space gives the values of the data property `role`. A
    special code is no such value. A tie that is `imported_from` a standard mapping may hold only
    `where` a condition does."""

    space: Space
    position: int
    role: str
    where: Formula = ALWAYS
    imported_from: str | None = None

    @property
    def attribute(self) -> Attribute:
        return self.space.attributes[self.position]

    @property
    def has_fractions(self) -> bool:
        if self.attribute.kind == "real":
            return True
        floats = (category for category in self.attribute.categories if isinstance(category, float))
        return not all(number.is_integer() for number in floats)

    def mappings(self, ontology: Ontology, place: Place, written: str) -> Iterator[Mapping]:
        """To `role some Thing`, and to each range and each `role value x` that the ontology has."""
        attribute = self.attribute
        keys_by_head: dict[Term, ValueSet] = {Exists(Role(self.role)): attribute.regular}
        for iri, values in ontology.ranges_of(self.role).items():
            keys_by_head[Named(iri)] = _values_in(attribute, values) - attribute.special
        for term in filter(as_value, ontology.tbox.superterms):
            keys_by_head[term] = self._keys_with(term, ontology)
        for head, keys in keys_by_head.items():
            if keys:
                condition = Condition(self._formula(keys), spell_condition(attribute, keys), place)
                yield Mapping(condition, (head,), written, imported_from=self.imported_from)

    def having(self, term: Term, ontology: Ontology) -> Formula:
        """The instances that it gives a term `R value x`."""
        return self._formula(self._keys_with(term, ontology))

    def _keys_with(self, term: Term, ontology: Ontology) -> ValueSet:
        own = as_value(term)
        is_given = own and own.role in ontology.reasoner.roles_above(Role(self.role))
        if not own or not is_given or not isinstance(own.value, Text):
            return ValueSet()
        return _equal_to(self.attribute, own.value) - self.attribute.special

    def _formula(self, keys: ValueSet) -> Formula:
        return all_of([self.where, self.space.within(self.position, keys)])

    def breaches(self, ontology: Ontology) -> Iterator[Caveat]:
        """A caveat for each stated range that some value of the attribute lies outside."""
        above = ontology.reasoner.roles_above(Role(self.role))
        for stated in filter(None, (axiom.range for axiom in ontology.tbox.left_out)):
            if Role(stated.role) in above and not self._lies_within(stated):
                yield Caveat(
                    "axiom",
                    f"the ontology gives “{ontology.lexicon.label(stated.role)}” the range "
                    f"{stated.datatype}, and {spell_name(self.attribute.name)} may lie outside it",
                )

    def _lies_within(self, stated: StatedRange) -> bool:
        attribute = self.attribute
        if stated.values:
            is_whole_enough = stated.values.kind != "integer" or not self.has_fractions
            return is_whole_enough and attribute.regular <= _values_in(attribute, stated.values)
        kind = {"string": str, "boolean": bool}.get(stated.datatype)
        is_of_kind = not attribute.is_numeric and all(type(c) is kind for c in attribute.categories)
        return is_of_kind or stated.datatype == "Literal"

    def caveats(self, ontology: Ontology) -> Iterator[Caveat]:
        """Caveats for where the attribute's values are not of the kind that the rules test."""
        name, role = spell_name(self.attribute.name), ontology.lexicon.label(self.role)
        ranges = ontology.ranges_of(self.role).values()
        if self.has_fractions and any(values.kind == "integer" for values in ranges):
            yield Caveat(
                "axiom",
                f"{name} need not be whole, so each range of integers on “{role}” is read as all "
                "numbers within its bounds",
            )
        for values in ranges:
            for literal, key in _lookalikes(self.attribute, values):
                yield Caveat(
                    "axiom",
                    f"{name} = {spell_key(self.attribute, key)} does not count as the value "
                    f"{in_full(literal)} of “{role}”, which has another spelling, language or "
                    "datatype; write a mapping if it should",
                )


def _values_in(attribute: Attribute, values: DataRange) -> ValueSet:
    """The attribute's values that lie in the range.

    A number counts whatever the range's numeric datatype, since a table's numbers have none.
    """
    if values.kind:
        return _numbers_within(attribute, values.bounds)
    keys = ValueSet()
    for literal in values.members:
        keys |= _equal_to(attribute, literal)
    return keys


def _numbers_within(attribute: Attribute, bounds: tuple[tuple[str, Fraction], ...]) -> ValueSet:
    if attribute.is_numeric:
        keys = attribute.domain.present
        for sign, bound in bounds:
            keys &= meeting(attribute, sign, bound)
        return keys
    within = [
        key
        for key, category in enumerate(attribute.categories)
        if not isinstance(category, str | bool)
        and all(RELATIONS[sign](exact(category), bound) for sign, bound in bounds)
    ]
    return ValueSet.of(*within)


def _equal_to(attribute: Attribute, literal: Text) -> ValueSet:
    family, content = value_of(literal)
    if isinstance(content, Fraction):
        return _numbers_within(attribute, (("=", content),))
    key = attribute.category_keys.get(content)
    if key is None or family not in ("string", "boolean"):
        return ValueSet()
    # Python takes True for 1.
    is_same_type = type(attribute.value(key)) is type(content)
    return ValueSet.of(key) if is_same_type else ValueSet()


def _lookalikes(attribute: Attribute, values: DataRange) -> Iterator[tuple[Text, int]]:
    """The range's literals whose text, in a table, would be read as a value outside the range.

    Each comes with that value's key.
    """
    inside = _values_in(attribute, values)
    for literal in values.members:
        with suppress(DataError):
            key = read_key(attribute, literal.value)
            if key in attribute.domain.present and key not in inside:
                yield literal, key
