"""Any model that predicts, taken as it is. It has reasons, and nothing can be proved about it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from obx.base.errors import Caveat, ModelError
from obx.models.importers.bands import chosen_bands
from obx.models.importers.estimators import as_classifier
from obx.models.importers.learner import is_regressor
from obx.models.importers.own_rows import OwnRows
from obx.models.importers.replay import Replay, library_call
from obx.models.model import Model, Opaque
from obx.models.opaque_inputs import Frames, dated_columns, frames_like, input_names
from obx.models.options import ModelOptions, loading_caveats
from obx.models.pipeline.inputs import sources_by_name
from obx.space.attributes import Category, Instance
from obx.space.space import Space
from obx.space.spelling import spell_instance
from obx.space.valuesets import MISSING
from obx.tables.foreign import is_frame
from obx.tables.rows import DATES

MAX_CLASSES = 100


@dataclass(frozen=True)
class _Function:
    predict: Callable[[pd.DataFrame], Any]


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
    wanted = options.columns or input_names(model)
    model = model if hasattr(model, "predict") else _Function(model)
    inputs = sources_by_name(space, wanted or order, underscored=False)
    sources = [source for source in inputs if source.attribute]
    stand_ins, dated = list(frames_like(data, space, sources)), dated_columns(data)
    left_out = [source.name for source in inputs if not source.attribute] if wanted else dated
    if left_out:
        _require_working(model, stand_ins[0](rows[:1]), left_out[0], left_out[0] in dated)

    is_score = options.cuts and is_regressor(model)
    own = () if is_score else _own_classes(model, stand_ins[0], rows, options.classes)
    threshold, labels = chosen_bands(model, own, options)
    replays = [Replay(model, frames, own, threshold) for frames in stand_ins]
    replay = replays[0]
    if is_frame(data) and not isinstance(model, _Function):
        own_rows = OwnRows.of(space, data, wanted or order, wanted or order)
        replay = _faithful(replays, own_rows, space, left_out)

    notes = ["with proofs=False the model is only measured, and nothing is proved"]
    if listed := ", ".join(left_out):
        notes.append(f"the model works without these columns, so it is not given them: {listed}")
    caveats = (*(Caveat("model", note) for note in notes), *loading_caveats(loaded))
    description = "a function" if isinstance(model, _Function) else f"a {type(model).__name__}"
    form = Opaque(replay, frozenset(source.position for source in sources))
    return Model(description, labels, form, replay, replay.scores, "", space, caveats=caveats)


def _require_working(model: Any, given: pd.DataFrame, left_out: str, is_dated: bool) -> None:
    """A column that is no attribute is left out, which is fine if the model does without it."""
    try:
        with library_call():
            model.predict(given)
    except ModelError as error:
        if is_dated:
            message = f"the model fails without the column {left_out}, which holds {DATES}"
        else:
            message = f"the model needs the attribute {left_out}, which the specification lacks"
        raise ModelError(message) from error


def _faithful(
    replays: Sequence[Replay], own: OwnRows | None, space: Space, left_out: Sequence[str]
) -> Replay:
    """The first that predicts as the model does on the user's own frame, in the rows where the
    frames may differ: all if a column is left out, and else those with a gap."""
    instances = own.instances if own else []
    doubtful = [at for at, instance in enumerate(instances) if left_out or MISSING in instance]
    if own is None or not doubtful:
        return replays[0]
    try:
        theirs = replays[0].on_rows(own.frame)
    except ModelError:
        return replays[0]  # The data is not what this model is given.
    differing = doubtful
    for replay in replays:
        with suppress(ModelError):
            ours = replay(instances)
            differing = [at for at in doubtful if ours[at] != theirs[at]]
            if not differing:
                return replay
    if left_out:
        raise ModelError(f"the model reads {left_out[0]}, which is no attribute")
    shown = spell_instance(space, instances[differing[0]])
    raise ModelError(
        f"the model predicts otherwise for {shown} in the data than as obx gives it; "
        "give the data as pandas, with one spelling of its gaps"
    )


def _own_classes(
    model: Any, frames: Frames, rows: Sequence[Instance], given: Sequence[Category] | None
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
