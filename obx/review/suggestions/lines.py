"""A suggested term as the two lines that add it to a specification."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from obx.review.draft import fresh_name
from obx.review.suggestions.bands import digits_of
from obx.space.attributes import Attribute
from obx.space.formulas import Within
from obx.space.spelling import quote, spell_condition, spell_key, spell_name
from obx.space.valuesets import MISSING, ValueSet
from obx.spec.spec import Spec

_LONGEST_NAMING_LABEL = 40


@dataclass(frozen=True)
class Lines:
    name: str
    label: str
    condition: str

    @property
    def text(self) -> str:
        return f"class {self.name} {quote(self.label)}\n{self.condition} -> {self.name}"


def lines_for(spec: Spec, terms: Sequence[Sequence[Within]]) -> Iterator[Lines]:
    taken: set[str] = set()
    for term in terms:
        parts = [(spec.space.attributes[part.position], part.values) for part in term]
        spelt = [_alternatives(*part) for part in parts]
        condition = " and ".join(_either(choices, len(parts) > 1) for choices in spelt)
        label = ", ".join(_words(*part) for part in parts)
        group = " ".join([*(attribute.name.replace("_", " ") for attribute, _ in parts), "group"])
        words = label if len(label) <= _LONGEST_NAMING_LABEL else group
        yield Lines(fresh_name(words, taken, spec.ontology.vocabulary), label, condition)


def _either(choices: Sequence[str], is_part: bool) -> str:
    return f"({' or '.join(choices)})" if is_part and len(choices) > 1 else " or ".join(choices)


def _alternatives(attribute: Attribute, values: ValueSet) -> list[str]:
    name, present = spell_name(attribute.name), values.present
    if attribute.is_numeric and present != attribute.domain.present:
        spans = (_ends(attribute, *span) for span in present.spans())
        choices = [" and ".join(f"{name} {sign} {at}" for sign, at in ends) for ends in spans]
    else:
        choices = [spell_condition(attribute, present)] if present else []
    return [*choices, f"{name} is missing"] if MISSING in values else choices


def _ends(attribute: Attribute, first: int, last: int) -> Iterator[tuple[str, str]]:
    """An interval's bounds, each strict if that makes the number rounder."""
    if first == last:
        yield "=", spell_key(attribute, first)
        return
    for sign, inside, outside in (">", first, first - 1), ("<", last, last + 1):
        if outside in attribute.domain:
            is_strict = digits_of(attribute, outside) < digits_of(attribute, inside)
            yield (
                (sign, spell_key(attribute, outside))
                if is_strict
                else (f"{sign}=", spell_key(attribute, inside))
            )


def _words(attribute: Attribute, values: ValueSet) -> str:
    present, others = values.present, attribute.domain.present - values
    if not others:
        choices = ["known"]
    elif attribute.is_numeric:
        spans = (_ends(attribute, *span) for span in present.spans())
        choices = [_interval_words(list(ends)) for ends in spans]
    elif others.size < present.size:
        choices = ["other than " + " or ".join(_categories(attribute, others))]
    else:
        choices = _categories(attribute, present)
    missing = ["missing"] if MISSING in values else []
    return f"{attribute.name.replace('_', ' ')} {' or '.join([*choices, *missing])}"


def _interval_words(ends: Sequence[tuple[str, str]]) -> str:
    alone = {"=": "", ">": "over ", ">=": "from ", "<": "under ", "<=": "up to "}
    words = alone if len(ends) == 1 else {**alone, ">=": "", "<=": ""}
    return " to ".join(words[sign] + at for sign, at in ends)


def _categories(attribute: Attribute, values: ValueSet) -> list[str]:
    categories = ((key, attribute.value(key)) for key in values.keys())  # noqa: SIM118
    return [
        category.replace("_", " ") if isinstance(category, str) else spell_key(attribute, key)
        for key, category in categories
    ]
