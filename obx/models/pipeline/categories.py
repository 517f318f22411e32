"""Compares the declared categories with those that a model was trained on."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any, Literal

from obx.base.errors import Caveat, ModelError
from obx.models.pipeline.columns import SourceColumn, TracedColumn
from obx.models.pipeline.encoders import category_codes
from obx.space.attributes import Attribute, Value
from obx.space.space import Space
from obx.space.spelling import spell_name, spell_value
from obx.tables.rows import PANDAS_MISSING
from obx.tables.spelt_gaps import is_spelt_gap

_MOST_LISTED = 8


def with_trained_values(space: Space, sources: Sequence[SourceColumn]) -> Space:
    """The space, with each attribute's `trained` values and the order of the model's columns."""
    attributes = list(space.attributes)
    for source in sources:
        if source.attribute and source.read:
            own = attributes[source.position]
            attributes[source.position] = replace(
                own,
                trained=own.trained | source.trained,
                known_gap=_known_gap(source),
                needs_exact_text=source.knows_unnamed,
            )
    order = tuple(source.label if source.hot is None else source.name for source in sources)
    return replace(space, attributes=tuple(attributes), array_order=order)


def with_dropped_categories(space: Space, sources: Sequence[SourceColumn], frame: Any) -> Space:
    """The space, with the categories that `get_dummies(drop_first=True)` may have dropped.

    That option leaves no column for the first category. A text in the frame that sorts before all
    the known ones may be that category. It is marked as trained, so that it is not taken for
    another spelling of a declared one.
    """
    attributes = list(space.attributes)
    dummied = {source.position for source in sources if source.hot is not None and source.read}
    for position in sorted(dummied):
        own = attributes[position]
        texts = {value for value in own.trained if isinstance(value, str)}
        if texts and own.name in frame and not own.coded:
            in_data = (cell for cell in frame[own.name].unique() if isinstance(cell, str))
            first = {text for text in in_data if text.strip() == text and "" < text < min(texts)}
            attributes[position] = replace(own, trained=own.trained | (first - set(own.categories)))
    return replace(space, attributes=tuple(attributes))


def _known_gap(source: SourceColumn) -> Literal["None", "NaN"] | None:
    if not source.tells_gaps_apart:
        return None
    return "None" if source.missing_as is None else "NaN"


def unseen_categories(space: Space, sources: Sequence[SourceColumn]) -> Iterator[str]:
    """A warning for each attribute with categories that the model never saw.

    It is an error if pandas may have read one of them as the missing value that the model did see.
    """
    dummied = {source.position for source in sources if source.hot is not None}
    for position, attribute in enumerate(space.attributes):
        trained, name = attribute.trained, spell_name(attribute.name)
        # The codes that the model never saw are a caveat of the specification.
        if not trained - {None} or attribute.coded:
            continue
        if spelt := [own for own in trained if own is not None and is_spelt_gap(attribute, own)]:
            raise ModelError(
                f"the model knows {name} = {spell_value(spelt[0])} as a value, so that cannot "
                "spell a missing one; declare it as a category, or as “special”"
            )
        unseen = [category for category in attribute.categories if category not in trained]
        words_for_missing = PANDAS_MISSING.intersection(unseen)
        if words_for_missing and None in trained:
            word = min(words_for_missing)
            raise ModelError(
                f"the model never saw {name} = {spell_value(word)}, but it did see a missing "
                f"{name}, which is how pandas reads that word. Remove the category, and declare "
                f"{name} “or missing”: a file's {word} is then read as in training"
            )
        # With drop_first, one category has no column of its own.
        expected_unseen = 1 if position in dummied else 0
        if len(unseen) > expected_unseen:
            more = ", …" if len(unseen) > _MOST_LISTED else ""
            listed = ", ".join(map(spell_value, unseen[:_MOST_LISTED])) + more
            yield (
                f"the model has no column for {name} = {listed}, and cannot tell them apart"
                if position in dummied
                else f"the model never saw {name} = {listed}; check the spelling"
            )


def nameless_codes(column: TracedColumn, codes: Collection[int], library: str) -> TracedColumn:
    """Encode a column that the trees split by category codes, when the model has lost the
    categories' names. The names come from the data's dtype, or else the values must be the
    codes."""
    source, attribute = column.source, column.source.attribute
    if attribute is None or source.holds_codes or not column.is_raw:
        return column
    name, categories = spell_name(attribute.name), source.data_categories
    if categories is not None and len(categories) > max(codes):
        source.caveat = Caveat(
            "model",
            f"the model does not name the categories of {name}; they are taken from the data's "
            "dtype, which must list them as in training",
        )
        return category_codes(column, categories, "XGBoost" if library == "XGBoost" else None)
    if categories is None and _may_be_codes(attribute, source.data_values, codes):
        source.caveat = Caveat(
            "model",
            f"the model does not name the categories of {name}; its values are taken to be their "
            "codes. Confirm that with category_codes=True (--category-codes)",
        )
        return column
    raise ModelError(
        f"this {library} model splits {name} by category codes, and has lost the categories' "
        "names. Pass data= with the category dtype of its training; or, if the values are "
        "themselves the codes, category_codes=True (--category-codes); or save the model again, "
        "whole and with a current version"
    )


def _may_be_codes(attribute: Attribute, seen: set[Value] | None, codes: Collection[int]) -> bool:
    """Whether the attribute's values include all the codes, and are numbers that are not negative.
    `seen` are its values in the data, if there is any."""
    if seen is None and attribute.is_numeric:
        return attribute.domain.first >= 0 and all(
            attribute.key(code) in attribute.domain for code in codes
        )
    values = set(attribute.categories) if seen is None else seen
    return values >= set(codes) and all(isinstance(v, int | float) and v >= 0 for v in values)
