"""The attributes that a model needs, picked from a DataFrame."""

from collections.abc import Sequence

import pandas as pd

from obx.base.errors import DataError, did_you_mean
from obx.models.importers.estimators import Layout, inspecting
from obx.models.pipeline.columns import SourceColumn
from obx.models.pipeline.inputs import DUMMY_MISSING, dummy_owner
from obx.space.attributes import Attribute, Category
from obx.space.space import Space
from obx.tables.inferred import attribute_of, categories_of, column_names, column_of


def model_space(estimator: object, df: pd.DataFrame, order: Sequence[str] | None) -> Space:
    columns = column_names(df)
    with inspecting(estimator):
        layout = Layout.of(estimator)
        sources = layout.surveyed()
    if layout.names is None or not layout.goes_by_name(columns):
        given = df if order is None else pd.concat([column_of(df, str(c)) for c in order], axis=1)
        chosen = _without_label(given, layout.width, layout.learner.classes)
        return Space(tuple(_attribute(df, c, i) for c, i in zip(chosen, sources, strict=True)))
    spelled = {c.replace(" ", "_") if layout.underscores_names else c: c for c in columns}
    attributes: dict[str, Attribute] = {}
    suffixes: dict[str, list[str]] = {}
    spread = spelled.keys() - layout.names
    lacking = []
    for source in (source for source in sources if source.read):
        if source.name in spelled:
            attributes[spelled[source.name]] = _attribute(df, spelled[source.name], source)
        elif owner := dummy_owner(source.name, spread):
            suffixes.setdefault(spelled[owner], []).append(source.name[len(owner) + 1 :])
        else:
            lacking.append(source.name)
    for name, endings in suffixes.items():
        attributes[name] = _dummied(df, name, endings, layout.underscores_names)
    if lacking:
        raise DataError(
            f"the model needs the column {', '.join(lacking)}, which the data lacks"
            + did_you_mean(lacking[0], set(columns) - set(attributes))
        )
    return Space(tuple(attributes[name] for name in columns if name in attributes))


def _attribute(df: pd.DataFrame, name: str, source: SourceColumn) -> Attribute:
    """Where an encoder refuses unseen values, numbers too are categories."""
    column = column_of(df, name)
    attribute = attribute_of(name, column)
    if source.only is None or source.spellings:
        return attribute
    allowed = {*source.only, *column.dropna().tolist()}
    categories = tuple(c for c in categories_of(name, column) if c in allowed)
    return Attribute.categorical(name, categories, attribute.may_be_missing)


def _dummied(df: pd.DataFrame, name: str, suffixes: Sequence[str], underscored: bool) -> Attribute:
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
