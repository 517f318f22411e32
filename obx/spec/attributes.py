"""From an `attribute` statement to the attribute."""

from collections import Counter

from lark import Token, Tree

from obx.base.errors import Place, Problem, SpecError
from obx.base.parsing import rule_of
from obx.space.attributes import Attribute, Category
from obx.space.conditions import category_of, number_of
from obx.space.spelling import spell_value


def declared_attribute(name: str, domain: Tree[Token], missing: bool, place: Place) -> Attribute:
    if rule_of(domain) == "values":
        return Attribute.categorical(name, _categories(domain, place), missing)
    (written_range,) = domain.children
    ends = written_range.children if isinstance(written_range, Tree) else [None, None]
    low, high = (None if end is None else number_of(end, place) for end in ends)
    make = Attribute.integer if rule_of(domain) == "integer" else Attribute.real
    attribute = make(name, low, high, missing)
    if not attribute.domain.present:
        raise SpecError(Problem(f"this range holds no {attribute.kind} value", place))
    return attribute


def _categories(domain: Tree[Token], place: Place) -> tuple[Category, ...]:
    categories = tuple(category_of(node, place) for node in domain.children)
    for category, count in Counter(categories).items():
        if count > 1:
            # Equal categories may be spelt differently, as true and 1 are.
            alike = dict.fromkeys(spell_value(other) for other in categories if other == category)
            raise SpecError(Problem(f"the category {' = '.join(alike)} is listed twice", place))
    if "" in categories:
        raise SpecError(Problem("an empty text is a missing value; write “or missing”", place))
    return categories
