"""The attributes that a model needs, picked from a DataFrame."""

from collections.abc import Collection, Sequence

import pandas as pd

from obx.base.errors import DataError, did_you_mean
from obx.models.importers.estimators import Layout, inspecting
from obx.models.pipeline.columns import SourceColumn
from obx.models.pipeline.inputs import DUMMY_MISSING, dummy_owner
from obx.space.attributes import Attribute, Category
from obx.space.space import Space
from obx.tables.inferred import attribute_of, categories_of, column_names, column_of


def model_space(
    estimator: object, df: pd.DataFrame, order: Sequence[str] | None, ignored: Collection[str] = ()
) -> Space:
    columns = column_names(df)
    with inspecting(estimator):
        layout = Layout.of(estimator)
        sources = layout.surveyed()
    if layout.names is None or not layout.goes_by_name(columns):
        given = df if order is None else pd.concat([column_of(df, str(c)) for c in order], axis=1)
        chosen = _without_label(given, layout.width, layout.learner.classes)
        pairs = zip(chosen, sources, strict=True)
        return Space(tuple(_attribute(df, name, source) for name, source in pairs))
    # From each name as the model would spell it, to the name in the data.
    in_data = {c.replace(" ", "_") if layout.underscores_names else c: c for c in columns}
    # `get_dummies` removes the column that it encodes, so that is among those the model lacks.
    not_in_model = in_data.keys() - layout.names
    attributes: dict[str, Attribute] = {}
    suffixes: dict[str, list[str]] = {}
    lacking = []
    for source in sources:
        if not source.read or source.name in ignored:
            continue
        if source.name in in_data:
            name = in_data[source.name]
            attributes[name] = _attribute(df, name, source)
        elif owner := dummy_owner(source.name, not_in_model):
            suffix = source.name[len(owner) + 1 :]
            suffixes.setdefault(in_data[owner], []).append(suffix)
        else:
            lacking.append(source.name)
    for name, endings in suffixes.items():
        attributes[name] = _dummy_attribute(df, name, endings, layout.underscores_names)
    if lacking:
        raise DataError(
            f"the model needs the column {', '.join(lacking)}, which the data lacks"
            + did_you_mean(lacking[0], set(columns) - set(attributes))
        )
    return Space(tuple(attributes[name] for name in columns if name in attributes))


def _attribute(df: pd.DataFrame, name: str, source: SourceColumn) -> Attribute:
    """The attribute for a column. Where an encoder refuses unseen values, it is categorical even if
    the values are numbers."""
    column = column_of(df, name)
    attribute = attribute_of(name, column)
    if source.only is None or source.spellings:
        return attribute
    allowed = {*source.only, *column.dropna().tolist()}
    categories = tuple(c for c in categories_of(name, column) if c in allowed)
    return Attribute.categorical(name, categories, attribute.may_be_missing)


def _dummy_attribute(
    df: pd.DataFrame, name: str, suffixes: Sequence[str], underscored: bool
) -> Attribute:
    """An attribute behind `get_dummies`, with the categories that only the model has seen."""
    column = column_of(df, name)
    attribute = attribute_of(name, column)
    categories = attribute.categories
    texts = {str(c).replace(" ", "_") if underscored else str(c) for c in categories}
    if texts.isdisjoint(suffixes) or not all(isinstance(c, str) for c in categories):
        return attribute
    unseen = [suffix for suffix in suffixes if suffix not in (*texts, *DUMMY_MISSING)]
    return Attribute.categorical(name, (*categories, *unseen), attribute.may_be_missing)


def _without_label(df: pd.DataFrame, width: int, classes: Sequence[Category]) -> list[str]:
    """The columns of a model that was fitted without names: all, or all but the label."""
    columns = column_names(df)
    if len(columns) == width + 1:
        labels = [c for c in columns if column_of(df, c).isin(classes).all()]
        if len(labels) == 1:
            columns.remove(labels[0])
    if len(columns) != width:
        raise DataError(
            f"the model was fitted on {width} unnamed columns, and the data has {len(columns)}; "
            "give just those columns, in their order, without the label"
        )
    return columns
