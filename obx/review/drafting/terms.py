"""The terms that a draft gives one attribute: the classes that its values are named like, and
plain terms to rename or replace."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from unicodedata import normalize

import pandas as pd

from obx.ontology.code_names import id_of
from obx.ontology.lexicon import OBO, Lexicon
from obx.review.cuts import quartile_cuts, weightiest_cuts
from obx.review.drafting.recognition import Recogniser
from obx.space.attributes import Attribute
from obx.space.rounding import in_words, with_readable_ends
from obx.space.spelling import quote, spell_condition, spell_key, spell_name, spell_value
from obx.space.valuesets import MISSING, ValueSet
from obx.spec.statements import is_keyword

CATEGORIES_MAPPED = 50
# A rounded cut lies within this share of the model's own.
_CLOSENESS = 1e-5
_LONGEST_NAME = 60
_ZERO_AND_ONE = ValueSet.between(0, 1)


@dataclass(frozen=True)
class _DraftedTerm:
    name: str
    label: str
    condition: str


@dataclass(frozen=True)
class Section:
    """An attribute's own `terms`. Each of its `matches` is a condition, with the classes that it is
    named like; those with a single class are `mapped`."""

    name: str
    note: str
    terms: list[_DraftedTerm]
    matches: list[tuple[str, list[tuple[str, str]]]]
    mapped: list[str]


def section_of(
    attribute: Attribute,
    column: pd.Series,
    cut_weights: Counter[int] | None,
    recogniser: Recogniser | None,
    lexicon: Lexicon,
    taken: set[str],
) -> Section:
    """Values that are named like one class are mapped to it, and need no term of their own."""
    matches = list(recogniser.matches(attribute, column)) if recogniser else []
    settled = [match for match in matches if len(match.iris) == 1]
    note, meanings = _meanings(attribute, regular_cells(attribute, column), cut_weights)
    terms = []
    for words, values in [*meanings, *_special_codes(attribute), *_missing(attribute)]:
        is_matched = any(match.values <= values for match in settled)
        if values != attribute.domain and not is_matched:
            name = fresh_name(words, taken, lexicon)
            terms.append(_DraftedTerm(name, quote(words), _condition(attribute, values)))
    lines = [
        (spell_condition(attribute, own.values), [named_class(iri, lexicon) for iri in own.iris])
        for own in matches
        if own.values != attribute.domain
    ]
    mapped = [match.iris[0] for match in settled]
    return Section(spell_name(attribute.name), note, terms, lines, mapped)


def regular_cells(attribute: Attribute, column: pd.Series) -> pd.Series:
    """Those that are neither missing nor a number's special codes."""
    codes = map(attribute.value, attribute.special.keys()) if attribute.is_numeric else ()
    return column[column.notna() & ~column.isin(list(codes))]


def named_class(iri: str, lexicon: Lexicon) -> tuple[str, str]:
    """How a specification writes it, and its label."""
    is_obo = ":" in id_of(iri) and iri.startswith(OBO)
    return id_of(iri) if is_obo else lexicon.spell(iri, "class"), quote(lexicon.label(iri))


def _meanings(
    attribute: Attribute, column: pd.Series, cut_weights: Counter[int] | None
) -> tuple[str, Iterator[tuple[str, ValueSet]]]:
    """A note on how the attribute's terms were chosen, and the label and values of each term.

    `cut_weights` are the model's cuts of this attribute, if it has any.
    """
    if not attribute.is_numeric:
        is_long = len(attribute.categories) > CATEGORIES_MAPPED
        note = f"its {CATEGORIES_MAPPED} commonest categories" if is_long else ""
        return note, chain(_categories(attribute, column), _ranges_of_categories(attribute))
    if attribute.domain.present == _ZERO_AND_ONE:
        name = _as_words(attribute.title)
        return "", iter([(f"{name}: no", ValueSet.of(0)), (f"{name}: yes", ValueSet.of(1))])
    if cut_weights is None:
        return "cut at its quartiles", _ranges(attribute, quartile_cuts(attribute, column), column)
    note = "cut where the model cuts"
    if attribute.kind == "real":
        note += ", and closely: a rounder cut may explain fewer rows"
    return note, _ranges(attribute, weightiest_cuts(attribute, cut_weights, column), column)


def _ranges(
    attribute: Attribute, cuts: list[int], column: pd.Series
) -> Iterator[tuple[str, ValueSet]]:
    """Both sides of each cut. The terms overlap, so that an explanation can take the widest.

    A label says just what its term means, so a long cut is rounded inward on each side.
    """
    present = attribute.regular
    name = _as_words(attribute.name)
    seen = sorted(map(attribute.key, column.dropna().unique().tolist()))
    for cut in cuts:
        below = present & ValueSet.between(-MISSING, cut - 1)
        for word, side in ("under", below), ("from", present - below):
            if attribute.kind == "integer":
                yield f"{name} {word} {cut}", side
            else:
                readable = with_readable_ends(attribute, side, seen, _CLOSENESS)
                yield _as_words(in_words(attribute, readable)), readable


def _condition(attribute: Attribute, values: ValueSet) -> str:
    """Each side of an integer cut is written with the number that its label has."""
    present = attribute.regular
    if attribute.kind != "integer" or not values <= present or values == present:
        return spell_condition(attribute, values)
    end = f"< {values.last + 1}" if values.first == present.first else f">= {values.first}"
    return f"{spell_name(attribute.name)} {end}"


def _ranges_of_categories(attribute: Attribute) -> Iterator[tuple[str, ValueSet]]:
    """For an order, each side of a cut that has more than one category."""
    keys = list(attribute.regular.keys()) if attribute.is_ordered else []
    for key in keys[1:-1][:CATEGORIES_MAPPED]:
        for ends in (keys[0], key), (key, keys[-1]):
            first, last = (_as_words(str(attribute.value(end))) for end in ends)
            words = f"{_as_words(attribute.name)}: from {first} up to {last}"
            yield words, attribute.regular & ValueSet.between(*ends)


def _categories(attribute: Attribute, column: pd.Series) -> Iterator[tuple[str, ValueSet]]:
    counts = column.value_counts().to_dict()
    commonest = sorted(attribute.categories, key=lambda category: -counts.get(category, 0))
    for key in sorted(map(attribute.key, commonest[:CATEGORIES_MAPPED])):
        category = attribute.categories[key]
        shown = _as_words(category) if isinstance(category, str) else spell_value(category)
        yield f"{_as_words(attribute.name)}: {shown}", ValueSet.of(key)


def _special_codes(attribute: Attribute) -> Iterator[tuple[str, ValueSet]]:
    for key, label, _ in attribute.special_codes if attribute.is_numeric else ():
        words = _as_words(label) if label else f"code {spell_key(attribute, key)}"
        yield f"{_as_words(attribute.name)}: {words}", ValueSet.of(key)


def _missing(attribute: Attribute) -> Iterator[tuple[str, ValueSet]]:
    if attribute.may_be_missing:
        yield f"{_as_words(attribute.name)} missing", ValueSet.of(MISSING)


def _as_words(text: str) -> str:
    return " ".join(text.replace("_", " ").split())


def fresh_name(words: str, taken: set[str], lexicon: Lexicon) -> str:
    """A class name in CamelCase that neither the draft nor the ontology has. It joins `taken`."""
    # A separate accent is no letter, and would split its word.
    words = normalize("NFC", words)
    # Keep a number's sign and point, so that -1.5 becomes Minus1_5.
    words = re.sub(r"(?<=\s)-(?=\d)", "minus ", words)
    words = re.sub(r"(?<=\d)\.(?=\d)", "_", words)
    capitalised = (word[:1].upper() + word[1:] for word in re.findall(r"\w+", words))
    stem = "".join(capitalised)[:_LONGEST_NAME]
    if not re.match(r"[^\W\d]", stem) or is_keyword(stem):
        stem = f"Has{stem}"
    name = stem
    copies = 1
    while name in taken or lexicon.defines(name):
        copies += 1
        name = f"{stem}_{copies}"
    taken.add(name)
    return name
