"""A first specification from a table: its attributes, and plain terms to rename or replace."""

import os
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING

import jinja2
import pandas as pd

from obx.base.errors import DataError, did_you_mean
from obx.context.table_rows import read_table_rows
from obx.models.loading import (
    import_model,
    infer_space,
    input_columns,
    special_codes_of,
    trained_values,
)
from obx.ontology.lexicon import Lexicon
from obx.ontology.ontology import Ontology
from obx.ontology.terms import THING, local_name
from obx.review.cuts import weighted_cuts
from obx.review.drafting.dependencies import dependencies
from obx.review.drafting.meanings import notes_on, restriction_lines, with_meaning
from obx.review.drafting.recognition import CodedColumns, Recogniser
from obx.review.drafting.terms import named_class, regular_cells, section_of
from obx.space.attributes import Attribute, Category
from obx.space.formulas import positions
from obx.space.space import Space
from obx.space.spelling import quote, spell_domain, spell_name, spell_value
from obx.tables.headers import match_headers
from obx.tables.inferred import space_from_data
from obx.tables.one_hot import with_one_hot_groups

if TYPE_CHECKING:
    from obx.review.drafting.mapped import MappingsFile

CLASSES_LISTED = 300

# A text column is taken for an identifier if its distinct values number more than this, and more
# than this share of the rows.
_IDENTIFIER_ROWS = 20
_IDENTIFIER_SHARE = 0.9
_DATE = r"\d{4}-\d\d-\d\d([ T].*)?"


@dataclass(frozen=True)
class OntologyFile:
    """An ontology, and its path as the specification will write it."""

    path: str
    ontology: Ontology

    @property
    def lexicon(self) -> Lexicon:
        return self.ontology.lexicon

    def as_clause(self, column: str) -> str:
        """The end of an attribute's declaration, such as " as hasAge", or else nothing.

        There is one if just one data property is named or labelled like the column.
        """
        alike = [
            role for role in self.ontology.tbox.data_roles if self._is_named_like(role, column)
        ]
        return f" as {self.lexicon.spell(alike[0], 'role')}" if len(alike) == 1 else ""

    def _is_named_like(self, role: str, column: str) -> bool:
        names = local_name(role), self.lexicon.label(role)
        return _comparable(column) in map(_comparable, names)


def seen_from(folder: Path, path: Path) -> str:
    return Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix()


def _comparable(name: str) -> str:
    """Reduce names such as "hasBirthYear" and "birth year" to the same text."""
    return "".join(filter(str.isalnum, name.casefold())).removeprefix("has")


def draft(
    frame: pd.DataFrame,
    *,
    label: str | None = None,
    model: object = None,
    ontology: OntologyFile | None = None,
    mappings: "MappingsFile | None" = None,
    category_codes: bool = False,
    cuts: Sequence[float] | None = None,
    missing: Sequence[Category] = (),
) -> str:
    """The text of a specification that fits the table and the (loaded) model."""
    left_out = _label_column(frame, label)
    # Mappings say what the columns mean, so nothing is guessed from their names.
    guessed_from = None if mappings else ontology
    recogniser = Recogniser(guessed_from.ontology) if guessed_from else None
    of_model = (input_columns(model) if model is not None else None) or ()
    coded = recogniser.coded(frame.drop(columns=list(left_out)), of_model) if recogniser else []
    in_sets = {column for own in coded if own.is_set for column in own.columns}
    flags = [
        c for c in of_model if recogniser and any(recogniser.stands_for(own, c) for own in coded)
    ]
    _require_readable(coded, set(of_model).difference(flags, frame.columns))
    if model is not None and not flags and of_model:
        coded, in_sets = [own for own in coded if not own.is_set], set()

    others = frame.drop(columns=[*left_out, *in_sets])
    left_out |= _useless_columns(
        others, model, {own.name for own in coded}, mappings.key if mappings else ()
    )
    kept = others.drop(columns=list(left_out), errors="ignore")
    space = _space_of(kept, None if in_sets and not of_model else model, flags)
    if mappings:
        looked_up = (None if model is None else trained_values(model)) or {}
        amounts = [name for name in frame if model is not None and not looked_up.get(name)]
        space = mappings.with_keys_as_categories(space, frame, amounts)
    if recogniser:
        attributes = (recogniser.as_flag(own, frame[own.name]) for own in space.attributes)
        space = replace(space, attributes=tuple(attributes))
    coded = [own for own in coded if own.is_set or own.name in space.positions]
    uncoded = [
        p for p, own in enumerate(space.attributes) if all(own.name != c.name for c in coded)
    ]
    space = _with_meanings(space, uncoded, frame, model, missing)
    if not space.attributes and not coded:
        raise DataError("the table has no column that could be an attribute")
    left_out |= {name: "the model does not read it" for name in kept if name not in space.positions}
    weights = {}
    if model is not None and space.attributes and (of_model or not in_sets):
        weights = _cut_weights(model, space, kept, flags, category_codes, cuts)

    lexicon = ontology.lexicon if ontology else Lexicon()
    with_terms: set[int] = set()
    if mappings:
        named, with_terms = mappings.over(space, ontology.ontology if ontology else Ontology())
        lexicon = named.lexicon
    taken: set[str] = set()
    sections = [
        section_of(
            attribute, frame[attribute.name], weights.get(position), recogniser, lexicon, taken
        )
        for position, attribute in enumerate(space.attributes)
        if position in uncoded and position not in with_terms
    ]
    declarations = {
        own.name: _declaration(own, frame[own.name], guessed_from) for own in space.attributes
    }
    declarations |= {own.name: (_coded_declaration(own, lexicon), "") for own in coded}
    mapped = {iri for section in sections for iri in section.mapped}
    root = recogniser.root_of(mapped) if recogniser and mapped and not in_sets else THING
    if ontology:
        mapped.update(iri for own in coded for iri in ontology.ontology.at_or_below(own.root))
    unmapped = sorted(
        lexicon.classes - lexicon.obsolete - mapped, key=lambda iri: (lexicon.label(iri), iri)
    )
    listed = [] if coded or mappings else unmapped[:CLASSES_LISTED]
    template = files("obx.review.drafting").joinpath("draft.obx.jinja").read_text(encoding="utf-8")
    return jinja2.Template(template, trim_blocks=True, keep_trailing_newline=True).render(
        rows=len(frame),
        ontology=quote(ontology.path) if ontology else None,
        mappings=mappings and mappings.line,
        may_hold_label=label is None and model is None,
        attributes=list(declarations.values()),
        assumptions=[assumption.text for assumption in space.assumptions],
        dependencies=_dependencies(space, uncoded, frame),
        restrictions=list(restriction_lines(space.attributes)),
        left_out=[(spell_name(name), why) for name, why in left_out.items()],
        coded=[(own, spell_name(own.name), *named_class(own.root, lexicon)) for own in coded],
        sections=[section for section in sections if section.terms or section.matches],
        root_of_mapped=None if root == THING else named_class(root, lexicon),
        unmapped=[named_class(iri, lexicon) for iri in listed],
        unlisted=len(unmapped) - len(listed),
    )


def _require_readable(coded: Sequence[CodedColumns], unmatched: Collection[str]) -> None:
    """Refuse a model with a column for something that a set lists, and that is no code."""
    for own in coded:
        for problem in own.problems:
            if any(f"“{name}”" in problem for name in unmatched):
                raise DataError(f"the model reads a value of {own.name}, but {problem}")


def _space_of(frame: pd.DataFrame, model: object, flags: Sequence[str]) -> Space:
    """The attributes but for the sets, which stand for the model's columns `flags`."""
    if frame.columns.empty and (flags or model is None):
        return Space(())
    if model is None:
        space = space_from_data(frame, frame.columns)
    else:
        space = infer_space(model, frame, ignored=set(flags))
    return with_one_hot_groups(space, frame, by_values=True)


def _with_meanings(
    space: Space,
    uncoded: Collection[int],
    frame: pd.DataFrame,
    model: object,
    missing: Sequence[Category],
) -> Space:
    codes = {} if model is None else special_codes_of(model)
    # An assumption is about flags as they are declared now.
    free = set(uncoded).difference(*(positions(own.formula) for own in space.assumptions))
    attributes = (
        with_meaning(own, frame[own.name], codes.get(own.name, {}), missing) if p in free else own
        for p, own in enumerate(space.attributes)
    )
    return replace(space, attributes=tuple(attributes))


def _dependencies(space: Space, uncoded: Sequence[int], frame: pd.DataFrame) -> list[str]:
    if not uncoded:
        return []
    rows = read_table_rows(space, frame[list(space.positions)])
    return [] if rows.invalid else dependencies(space, rows.valid, uncoded)


def _cut_weights(
    model: object,
    space: Space,
    frame: pd.DataFrame,
    flags: Sequence[str],
    category_codes: bool,
    cuts: Sequence[float] | None,
) -> dict[int, Counter[int]]:
    of_flags = (Attribute.categorical(name, (0, 1)) for name in flags)
    whole_space = replace(space, attributes=(*space.attributes, *of_flags))
    # A file does not say how missing values are passed to the model, so fill them in before the
    # model is tried on these rows.
    rows = frame.ffill().bfill()
    imported = import_model(model, whole_space, data=rows, category_codes=category_codes, cuts=cuts)
    return weighted_cuts(imported)


def _coded_declaration(coded: CodedColumns, lexicon: Lexicon) -> str:
    root, _ = named_class(coded.root, lexicon)
    domain = f"{'set' if coded.is_set else 'one'} of {root}"
    return f"attribute {spell_name(coded.name)}: {domain}{' or missing' * coded.may_be_missing}"


def _label_column(frame: pd.DataFrame, label: str | None) -> dict[str, str]:
    """The column that is left out for being the label, with that reason."""
    if label is None:
        return {}
    named = frame.columns[match_headers([label], list(frame)).get(label, [])]
    if len(named) != 1:
        raise DataError(f"the table has no column {label}{did_you_mean(label, frame.columns)}")
    return {named[0]: "it is the label"}


def _useless_columns(
    frame: pd.DataFrame, model: object, coded: set[str], key: Sequence[str]
) -> dict[str, str]:
    """Each other column that should be no attribute, with the reason. The `key` names the rows."""
    if model is not None and input_columns(model) is not None:
        return {}
    reasons = {}
    for name, column in frame.items():
        is_text = not pd.api.types.is_numeric_dtype(column) and name not in coded
        if is_text and column.nunique() > max(_IDENTIFIER_ROWS, _IDENTIFIER_SHARE * len(frame)):
            reasons[name] = "it seems to identify the rows"
        elif model is None and column.isna().all():
            reasons[name] = "it is empty"
        elif model is None and match_headers([name], key):
            reasons[name] = "the mappings name the rows by it"
        elif model is None and is_text and column.dropna().astype(str).str.fullmatch(_DATE).all():
            reasons[name] = "it holds dates"
    return reasons


def _declaration(
    attribute: Attribute, column: pd.Series, ontology: OntologyFile | None
) -> tuple[str, str]:
    """The statement, and a comment: the range that the table shows, and what to confirm."""
    notes, amounts = list(notes_on(attribute, column)), regular_cells(attribute, column)
    if attribute.is_numeric and len(amounts):
        seen = "..".join(spell_value(end) for end in amounts.agg(["min", "max"]).tolist())
        notes.insert(0, f"the table has {seen}")
    as_clause = ontology.as_clause(attribute.name) if ontology else ""
    name = spell_name(attribute.name) + (f" {quote(attribute.label)}" if attribute.label else "")
    return f"attribute {name}: {spell_domain(attribute)}{as_clause}", "; ".join(notes)
