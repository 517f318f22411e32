"""The way in: from a file or an object to a checked `Model`.

Each function imports what its kind of model needs, so a rule costs no numerical library.
"""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from obx.collector import collector_paused
from obx.errors import ModelError
from obx.files import read_text
from obx.models.model import Model
from obx.models.rules import RuleFile, import_rule
from obx.space.attributes import Category
from obx.space.space import Space

MAX_RULE_BYTES = 10_000_000


@collector_paused()
def load_model(source: object, *, trust_pickle: bool = False) -> object:
    """Read a model file; anything that is not a path is taken to be a model already."""
    if not isinstance(source, str | os.PathLike):
        return source
    if Path(source).suffix.lower() == ".rule":
        return RuleFile(read_text(source, MAX_RULE_BYTES), str(source))
    from obx.models.formats import read_model

    return read_model(Path(source), trust_pickle)


@collector_paused()
def import_model(
    loaded: object,
    space: Space,
    *,
    classes: Iterable[Category] | None = None,
    threshold: float | None = None,
    data: object = None,
) -> Model:
    """Copy a model exactly over a space, or refuse.

    `classes` names the model's classes, in its order. With `threshold`, the second of two classes
    is predicted where its probability (or the score of a model with none) is at least that.
    Where `data` is a DataFrame, the model is copied as it behaves on that frame's dtypes.
    """
    labels = None if classes is None else _plain_labels(classes)
    if isinstance(loaded, RuleFile):
        return import_rule(loaded, space, labels, threshold)
    from obx.models.estimators import import_estimator

    return import_estimator(loaded, space, labels, threshold, data)


def input_columns(loaded: object) -> tuple[str, ...] | None:
    """The columns that a model needs; None for a rule, or a model fitted without names."""
    if isinstance(loaded, RuleFile):
        return None
    from obx.models.estimators import Layout, inspecting

    with inspecting():
        layout = Layout.of(loaded)
        needed = tuple(inlet.name for inlet in layout.surveyed() if inlet.read)
    return None if layout.names is None else needed


def infer_space(loaded: object, df: Any) -> Space:
    """The attributes that a model needs, as a DataFrame shows them. A rule gets every column."""
    if isinstance(loaded, RuleFile):
        from obx.space.inferred import column_names, space_from_data

        return space_from_data(df, column_names(df))
    from obx.models.inference import model_space

    return model_space(loaded, df)


def _plain_labels(classes: Iterable[Any]) -> tuple[Category, ...]:
    if isinstance(classes, Iterable) and not isinstance(classes, str):
        labels = tuple(c.item() if hasattr(c, "item") else c for c in classes)
        if all(isinstance(label, Category) for label in labels):
            return labels
    raise ModelError(f"classes is a list of names, such as ['good', 'bad'], not {classes!r}")
