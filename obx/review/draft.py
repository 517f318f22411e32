"""A first specification from a table: its attributes, and plain terms to rename or replace."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from unicodedata import normalize

import jinja2
import pandas as pd

from obx.base.errors import DataError, did_you_mean
from obx.models.loading import import_model, infer_space, input_columns
from obx.ontology.lexicon import Lexicon
from obx.ontology.ontology import Ontology
from obx.ontology.terms import local_name
from obx.review.cuts import quartile_cuts, weighted_cuts, weightiest_cuts
from obx.space.attributes import Attribute
from obx.space.rounding import in_words, with_readable_ends
from obx.space.spelling import quote, spell_condition, spell_domain, spell_name, spell_value
from obx.space.valuesets import MISSING, ValueSet
from obx.spec.statements import is_keyword
from obx.tables.headers import match_headers
from obx.tables.inferred import space_from_data
from obx.tables.one_hot import with_one_hot_groups

CATEGORIES_MAPPED = 50
CLASSES_LISTED = 300

# A text column is taken for an identifier if its distinct values number more than this, and more
# than this share of the rows.
_IDENTIFIER_ROWS = 20
_IDENTIFIER_SHARE = 0.9
# A rounded cut lies within this share of the model's own.
_CLOSENESS = 1e-5
_LONGEST_NAME = 60


@dataclass(frozen=True)
class OntologyFile:
    """An ontology's names, and its path as the specification will write it."""

    path: str
    lexicon: Lexicon
    data_roles: frozenset[str] = frozenset()

    def as_clause(self, column: str) -> str:
        """The end of an attribute's declaration, such as " as hasAge", or else nothing.

        There is one if just one data property is named or labelled like the column.
        """
        alike = [role for role in self.data_roles if self._is_named_like(role, column)]
        return f" as {self.lexicon.spell(alike[0], 'role')}" if len(alike) == 1 else ""

    def _is_named_like(self, role: str, column: str) -> bool:
        names = local_name(role), self.lexicon.label(role)
        return _comparable(column) in map(_comparable, names)

    @staticmethod
    def seen_from(folder: Path, path: Path, ontology: Ontology) -> "OntologyFile":
        relative = os.path.relpath(path.resolve(), folder.resolve())
        return OntologyFile(Path(relative).as_posix(), ontology.lexicon, ontology.tbox.data_roles)


def _comparable(name: str) -> str:
    """Reduce names such as "hasBirthYear" and "birth year" to the same text."""
    return "".join(filter(str.isalnum, name.casefold())).removeprefix("has")


@dataclass(frozen=True)
class _DraftedTerm:
    name: str
    label: str
    condition: str


def draft(
    frame: pd.DataFrame,
    *,
    label: str | None = None,
    model: object = None,
    ontology: OntologyFile | None = None,
    category_codes: bool = False,
    cuts: Sequence[float] | None = None,
) -> str:
    """The text of a specification that fits the table and the (loaded) model."""
    left_out = _columns_to_leave_out(frame, label, model)
    kept = frame.drop(columns=list(left_out))
    if model is None:
        space = with_one_hot_groups(space_from_data(kept, kept.columns), kept)
    else:
        space = infer_space(model, kept)
    if not space.attributes:
        raise DataError("the table has no column that could be an attribute")
    left_out |= {name: "the model does not read it" for name in kept if name not in space.positions}
    weights = {}
    if model is not None:
        # A file does not say how missing values are passed to the model, so fill them in before
        # the model is tried on these rows.
        whole = kept.ffill().bfill()
        imported = import_model(model, space, data=whole, category_codes=category_codes, cuts=cuts)
        weights = weighted_cuts(imported)
    lexicon = ontology.lexicon if ontology else Lexicon()
    taken: set[str] = set()
    sections = []
    for position, attribute in enumerate(space.attributes):
        note, meanings = _meanings(attribute, frame[attribute.name], weights.get(position))
        terms = []
        for words, values in [*meanings, *_missing(attribute)]:
            if values != attribute.domain:
                name = fresh_name(words, taken, lexicon)
                terms.append(_DraftedTerm(name, quote(words), _condition(attribute, values)))
        if terms:
            sections.append((spell_name(attribute.name), note, terms))

    declarations = [
        _declaration(attribute, frame[attribute.name], ontology) for attribute in space.attributes
    ]
    unmapped = sorted(lexicon.classes - lexicon.obsolete, key=lambda iri: (lexicon.label(iri), iri))
    listed = unmapped[:CLASSES_LISTED]
    template = files("obx.review").joinpath("draft.obx.jinja").read_text(encoding="utf-8")
    return jinja2.Template(template, trim_blocks=True, keep_trailing_newline=True).render(
        rows=len(frame),
        ontology=quote(ontology.path) if ontology else None,
        may_hold_label=label is None and model is None,
        attributes=declarations,
        assumptions=[assumption.text for assumption in space.assumptions],
        left_out=[(spell_name(name), why) for name, why in left_out.items()],
        sections=sections,
        unmapped=[(lexicon.spell(iri, "class"), quote(lexicon.label(iri))) for iri in listed],
        unlisted=len(unmapped) - len(listed),
    )


def _columns_to_leave_out(frame: pd.DataFrame, label: str | None, model: object) -> dict[str, str]:
    """Each column that should be no attribute, with the reason."""
    reasons = {}
    if label is not None:
        named = frame.columns[match_headers([label], list(frame)).get(label, [])]
        if len(named) != 1:
            raise DataError(f"the table has no column {label}{did_you_mean(label, frame.columns)}")
        reasons[named[0]] = "it is the label"
    if model is not None and input_columns(model) is not None:
        return reasons
    for name, column in frame.items():
        is_text = not pd.api.types.is_numeric_dtype(column)
        if is_text and column.nunique() > max(_IDENTIFIER_ROWS, _IDENTIFIER_SHARE * len(frame)):
            reasons.setdefault(name, "it seems to identify the rows")
        elif model is None and column.isna().all():
            reasons.setdefault(name, "it is empty")
    return reasons


def _declaration(
    attribute: Attribute, column: pd.Series, ontology: OntologyFile | None
) -> tuple[str, str]:
    """The statement, and the range that the table shows."""
    seen = ""
    if attribute.is_numeric and column.notna().any():
        seen = "..".join(spell_value(end) for end in column.agg(["min", "max"]).tolist())
    as_clause = ontology.as_clause(attribute.name) if ontology else ""
    return f"attribute {spell_name(attribute.name)}: {spell_domain(attribute)}{as_clause}", seen


def _meanings(
    attribute: Attribute, column: pd.Series, cut_weights: Counter[int] | None
) -> tuple[str, Iterator[tuple[str, ValueSet]]]:
    """A note on how the attribute's terms were chosen, and the label and values of each term.

    `cut_weights` are the model's cuts of this attribute, if it has any.
    """
    if not attribute.is_numeric:
        is_long = len(attribute.categories) > CATEGORIES_MAPPED
        note = f"its {CATEGORIES_MAPPED} commonest categories" if is_long else ""
        return note, _categories(attribute, column)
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
    present = attribute.domain.present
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
    present = attribute.domain.present
    if attribute.kind != "integer" or MISSING in values or values == present:
        return spell_condition(attribute, values)
    end = f"< {values.last + 1}" if values.first == present.first else f">= {values.first}"
    return f"{spell_name(attribute.name)} {end}"


def _categories(attribute: Attribute, column: pd.Series) -> Iterator[tuple[str, ValueSet]]:
    counts = column.value_counts().to_dict()
    commonest = sorted(attribute.categories, key=lambda category: -counts.get(category, 0))
    for key in sorted(map(attribute.key, commonest[:CATEGORIES_MAPPED])):
        category = attribute.categories[key]
        shown = _as_words(category) if isinstance(category, str) else spell_value(category)
        yield f"{_as_words(attribute.name)}: {shown}", ValueSet.of(key)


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
