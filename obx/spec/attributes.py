"""From an `attribute` statement to the attribute."""

from collections import Counter

from lark import Token, Tree

from obx.base.errors import Place, Problem, SpecError
from obx.base.parsing import rule_of
from obx.space.attributes import Attribute
from obx.space.conditions import category_of, number_of
from obx.space.spelling import spell_value


def declared_attribute(name: str, domain: Tree[Token], missing: bool, place: Place) -> Attribute:
    if rule_of(domain) == "values":
        categories = tuple(category_of(node, place) for node in domain.children)
        for category, count in Counter(categories).items():
            if count > 1:
                alike = dict.fromkeys(spell_value(c) for c in categories if c == category)
                raise SpecError(Problem(f"the category {' = '.join(alike)} is listed twice", place))
        if any(isinstance(category, str) and not category for category in categories):
            raise SpecError(Problem("an empty text is a missing value; write “or missing”", place))
        return Attribute.categorical(name, categories, missing)
    (written,) = domain.children
    ends = written.children if isinstance(written, Tree) else [None, None]
    low, high = (None if end is None else number_of(end, place) for end in ends)
    kind = Attribute.integer if rule_of(domain) == "integer" else Attribute.real
    attribute = kind(name, low, high, missing)
    if not attribute.domain.present:
        raise SpecError(Problem(f"this range holds no {attribute.kind} value", place))
    return attribute
