"""From what follows the colon of an `attribute` line to its domain."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from lark import Token, Tree

from obx.base.errors import Caveat, Place, Problem, SpecError
from obx.base.parsing import rule_of
from obx.results.phrases import listed
from obx.space.attributes import LARGEST, Attribute, Category
from obx.space.conditions import category_of, number_of
from obx.space.space import Space
from obx.space.spelling import spell_value, unquote
from obx.space.valuesets import ValueSet
from obx.tables.spelt_gaps import gap_numbers


@dataclass(frozen=True)
class Extras:
    """What `or missing` and `special` say. Each of the `special_codes` has its label, or None."""

    may_be_missing: bool
    missing_spellings: tuple[Category, ...]
    special_codes: dict[Category, str | None]


def read_extras(tree: Tree[Token], place: Place) -> Extras:
    clauses: dict[str, Any] = {rule_of(clause): clause for clause in tree.children}
    if len(clauses) < len(tree.children):
        raise SpecError(Problem("“or missing” and “special” may each come once", place))

    spellings: tuple[Category, ...] = ()
    if "or_missing" in clauses and (listing := clauses["or_missing"].children[0]):
        spellings = tuple(category_of(node, place) for node in listing.children)

    written = (
        [code.children for code in clauses["special"].children] if "special" in clauses else []
    )
    codes = _categories([value for value, _ in written], place)
    labels = [(unquote(label).strip() or None) if label else None for _, label in written]
    return Extras("or_missing" in clauses, spellings, dict(zip(codes, labels, strict=True)))


def plain_attribute(name: str, domain: Tree[Token], extras: Extras, place: Place) -> Attribute:
    attribute = _of_domain(name, domain, extras.may_be_missing, place)
    for code in extras.special_codes:
        if not _may_be_code(attribute, code):
            message = (
                f"{spell_value(code)} cannot be a special code of this {attribute.kind} domain"
            )
            raise SpecError(Problem(message, place))
    attribute = attribute.with_special_codes(extras.special_codes)
    if not attribute.regular:
        raise SpecError(Problem("every value of this domain is a special code", place))
    for spelling in extras.missing_spellings:
        if spelling in (*attribute.categories, *extras.special_codes):
            message = f"{spell_value(spelling)} cannot be both a value and a missing one"
            raise SpecError(Problem(message, place))
    return attribute


def with_spelt_gaps(attribute: Attribute, spellings: tuple[Category, ...]) -> Attribute:
    """A number that spells a missing value leaves the domain, since no row could hold it."""
    spelt = replace(attribute, missing_spellings=spellings)
    numbers = gap_numbers(spelt) if attribute.is_numeric else ()
    keys = (attribute.key(number) for number in numbers if _may_be_code(attribute, number))
    narrowed = replace(spelt, domain=attribute.domain - ValueSet.of(*keys))
    if not narrowed.regular:
        raise SpecError("every value of this domain spells a missing one")
    return narrowed


def caveats_of_spelt_gaps(space: Space) -> Iterator[Caveat]:
    """Nothing shows whether the model was trained on such a number, or on a gap in its place."""
    gapped = (own for own in space.plain if own.may_be_missing and own.is_numeric)
    if numbers := sorted({number for own in gapped for number in gap_numbers(own)}):
        yield Caveat(
            "model",
            f"the model is given a gap in the place of {listed(list(map(spell_value, numbers)))}; "
            "if it was trained on such a number itself, declare that “special” instead",
        )


def _of_domain(name: str, domain: Any, missing: bool, place: Place) -> Attribute:
    if rule_of(domain) == "ordered":
        return replace(_of_domain(name, domain.children[0], missing, place), is_ordered=True)
    if rule_of(domain) == "values":
        return Attribute.categorical(name, _categories(domain.children, place), missing)
    (written_range,) = domain.children
    ends = written_range.children if isinstance(written_range, Tree) else [None, None]
    low, high = (None if end is None else number_of(end, place) for end in ends)
    make = Attribute.integer if rule_of(domain) == "integer" else Attribute.real
    attribute = make(name, low, high, missing)
    if not attribute.domain.present:
        raise SpecError(Problem(f"this range holds no {attribute.kind} value", place))
    return attribute


def _may_be_code(attribute: Attribute, code: Category) -> bool:
    if not attribute.is_numeric:
        # Python takes True for 1, but here a Boolean is no number.
        equal = (own for own in attribute.categories if own == code)
        return all(isinstance(own, bool) == isinstance(code, bool) for own in equal)
    if isinstance(code, str | bool) or abs(code) > LARGEST:
        return False
    return attribute.value(attribute.key(code)) == code


def _categories(nodes: Sequence[Any], place: Place) -> tuple[Category, ...]:
    categories = tuple(category_of(node, place) for node in nodes)
    for category, count in Counter(categories).items():
        if count > 1:
            # Equal categories may be spelt differently, as true and 1 are.
            alike = dict.fromkeys(spell_value(other) for other in categories if other == category)
            raise SpecError(Problem(f"the category {' = '.join(alike)} is listed twice", place))
    if "" in categories:
        raise SpecError(Problem("an empty text is a missing value; write “or missing”", place))
    return categories
