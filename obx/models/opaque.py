"""Any model that predicts, taken as it is. It has reasons, and nothing can be proved about it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from obx.base.errors import Caveat, ModelError
from obx.models.importers.bands import chosen_bands
from obx.models.importers.estimators import as_classifier
from obx.models.importers.learner import is_regressor
from obx.models.importers.replay import Replay, library_call
from obx.models.model import Model, Opaque
from obx.models.options import ModelOptions
from obx.space.attributes import Category, Instance
from obx.space.space import Space
from obx.tables.headers import match_headers

MAX_CLASSES = 100


@dataclass(frozen=True)
class _Function:
    predict: Callable[[pd.DataFrame], Any]


@dataclass(frozen=True)
class _Frames:
    """Instances as frames: each column has a name, an attribute's position, and perhaps a dtype."""

    space: Space
    columns: Sequence[tuple[Any, int, Any]]

    def __call__(self, instances: Sequence[Instance]) -> pd.DataFrame:
        frame = {}
        for name, position, dtype in self.columns:
            values = map(self.space.attributes[position].value, (i[position] for i in instances))
            frame[name] = pd.Series([np.nan if value is None else value for value in values])
            cast = frame[name] if dtype is None else frame[name].astype(dtype, errors="ignore")
            # An integer or Boolean dtype may not hold a value that the data lacks.
            if getattr(dtype, "kind", "") not in ("i", "u", "b") or (cast == frame[name]).all():
                frame[name] = cast
        return pd.DataFrame(frame)


def input_names(model: Any) -> list[str] | None:
    names = getattr(as_classifier(model), "feature_names_in_", None)
    return None if names is None else list(map(str, names))


def opaque_model(
    loaded: Any,
    space: Space,
    options: ModelOptions,
    order: Sequence[str],
    data: Any,
    rows: Sequence[Instance],
) -> Model:
    """`order` is that of the data's columns, and `rows` are its instances."""
    model = as_classifier(loaded)
    if not hasattr(model, "predict") and not callable(model):
        raise ModelError(
            f"a model has predict(), or is a function; {type(model).__name__} is neither"
        )
    names = list(options.columns or input_names(model) or order)
    model = model if hasattr(model, "predict") else _Function(model)
    if lacking := [name for name in names if name not in space.positions]:
        raise ModelError(
            f"the model needs the attribute {lacking[0]}, which the specification lacks"
        )
    found = match_headers(names, list(map(str, data.columns))) if hasattr(data, "columns") else {}
    dtypes = {name: data.dtypes.iloc[indices[0]] for name, indices in found.items()}
    frames = _Frames(space, [(name, space.positions[name], dtypes.get(name)) for name in names])
    is_score = options.cuts and is_regressor(model)
    own = () if is_score else _own_classes(model, frames, rows, options.classes)
    threshold, labels = chosen_bands(model, own, options)
    replay = Replay(model, frames, own, threshold)
    note = Caveat("model", "with proofs=False the model is only measured, and nothing is proved")
    description = "a function" if isinstance(model, _Function) else f"a {type(model).__name__}"
    form = Opaque(replay, frozenset(space.positions[name] for name in names))

    return Model(description, labels, form, replay, replay.scores, "", space, caveats=(note,))


def _own_classes(
    model: Any, frames: _Frames, rows: Sequence[Instance], given: Sequence[Category] | None
) -> tuple[Category, ...]:
    if hasattr(model, "classes_"):
        return tuple(np.asarray(model.classes_).tolist())
    with library_call():
        predicted = np.asarray(model.predict(frames(rows)))
        seen = set(predicted.ravel().tolist())
    if predicted.size != len(rows) or len(seen) > MAX_CLASSES:
        raise ModelError(
            f"the model must give one class for each row, of at most {MAX_CLASSES}; turn scores "
            "into classes in a function, or with cuts="
        )
    if given and seen <= set(given):
        return tuple(given)
    return (
        (False, True)
        if predicted.dtype == bool
        else tuple(sorted(seen, key=lambda c: (str(type(c)), c)))
    )
