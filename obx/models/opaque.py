"""Any model that predicts, taken as it is. It is measured, and nothing is proved about it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from obx.base.errors import Caveat, ModelError
from obx.models.importers.bands import chosen_bands
from obx.models.importers.estimators import Layout, as_classifier, inspecting
from obx.models.importers.from_scorecard import as_it_is_cut
from obx.models.importers.learner import is_regressor
from obx.models.importers.own_rows import OwnRows
from obx.models.importers.replay import Replay, library_call
from obx.models.importers.sparse_input import MAY_BE_SPARSE
from obx.models.model import ONLY_MEASURED, Model, Opaque
from obx.models.opaque_inputs import (
    ColumnType,
    Frames,
    InputLayout,
    column_types_like,
    dated_columns,
    input_names,
)
from obx.models.options import ModelOptions, loading_caveats
from obx.models.pipeline.inputs import sources_by_name
from obx.space.attributes import Category, Instance
from obx.space.space import Space
from obx.space.spelling import spell_instance
from obx.space.valuesets import MISSING
from obx.tables.foreign import is_frame
from obx.tables.rows import DATES
from obx.tables.sources import attribute_order

MAX_CLASSES = 100


@dataclass(frozen=True)
class _Function:
    predict: Callable[[pd.DataFrame], Any]


def observed_layout(
    loaded: Any, space: Space, options: ModelOptions, data: Any, rows: Sequence[Instance]
) -> InputLayout:
    """How to call the model so that it predicts as it does on the data, whose `rows` these are."""
    loaded, options = as_it_is_cut(loaded, options)
    model = _predictor(loaded)
    named = options.columns or input_names(as_classifier(loaded))
    names = named or attribute_order(space, data)
    inputs = sources_by_name(space, names, underscored=False)
    sources = [source for source in inputs if source.attribute]
    candidates = list(column_types_like(data, space, sources))

    dated = dated_columns(data)
    left_out = [source.name for source in inputs if not source.attribute] if named else dated
    frames = Frames(sources, candidates[0])
    if left_out:
        _require_working(model, frames(rows[:1]), left_out[0], left_out[0] in dated)

    is_score = options.cuts and is_regressor(model)
    classes = () if is_score else _own_classes(model, frames, rows, options.classes)
    threshold, _ = chosen_bands(model, classes, options)
    replays = [Replay(model, Frames(sources, types), classes, threshold) for types in candidates]
    faithful = 0
    if is_frame(data) and not isinstance(model, _Function):
        faithful = _first_faithful(replays, OwnRows.of(space, data, names, names), space, left_out)
    return InputLayout(candidates[faithful], classes, tuple(left_out))


def opaque_model(loaded: Any, space: Space, options: ModelOptions, layout: InputLayout) -> Model:
    loaded, options = as_it_is_cut(loaded, options)
    model = _predictor(loaded)
    sources = sources_by_name(space, [column.name for column in layout.columns], underscored=False)
    threshold, labels = chosen_bands(model, layout.classes, options)
    replay = Replay(model, Frames(sources, layout.columns), layout.classes, threshold)

    notes = [ONLY_MEASURED]
    if listed := ", ".join(layout.left_out):
        notes.append(f"the model works without these columns, so it is not given them: {listed}")
    return Model(
        description="a function" if isinstance(model, _Function) else f"a {type(model).__name__}",
        classes=labels,
        form=Opaque(replay, frozenset(source.position for source in sources)),
        replay=replay,
        scores=replay.scores,
        digest="",
        space=space,
        caveats=(
            *(Caveat("model", note) for note in notes),
            *loading_caveats(loaded),
            *_sparse_caveats(loaded, space),
        ),
        cuts=tuple(map(float, threshold.values)) if threshold else (),
        recut=partial(_recut, loaded, space, options, layout) if threshold else None,
        scored_by=replay.scored_by,
        response=replay.response if replay.has_bands else None,
        scored_decisions=replay.decisions,
        scored_outputs=replay.outputs,
    )


def _recut(
    loaded: Any, space: Space, options: ModelOptions, layout: InputLayout, cuts: Sequence[float]
) -> Model:
    return opaque_model(loaded, space, options.with_cuts(cuts), layout)


def _sparse_caveats(loaded: Any, space: Space) -> list[Caveat]:
    """A set's columns are often sparse, and a model that was fitted on those has no names."""
    if space.sets and not input_names(loaded):
        with suppress(ModelError), inspecting(loaded):
            return [MAY_BE_SPARSE] if Layout.of(loaded).learner.reads_unstored_as_missing else []
    return []


def fitted_to(layout: InputLayout, loaded: Any, space: Space, options: ModelOptions) -> InputLayout:
    """A stored layout, for a model that may be another. Where the model names its own columns or
    classes, those count."""
    loaded, options = as_it_is_cut(loaded, options)
    model = as_classifier(loaded)
    known = {column.name: column for column in layout.columns}
    names = options.columns or input_names(model) or list(known)
    if not names:
        raise ModelError("the model does not name its columns, and their order is not recorded")
    inputs = sources_by_name(space, names, underscored=False)
    columns = (known.get(own.name, ColumnType(own.name)) for own in inputs if own.attribute)
    classes = _named_classes(model) or layout.classes
    if not classes and not (options.cuts and is_regressor(model)):
        raise ModelError("the model does not name its classes, and they are not recorded")
    return replace(layout, columns=tuple(columns), classes=classes)


def _predictor(loaded: Any) -> Any:
    model = as_classifier(loaded)
    if hasattr(model, "predict"):
        return model
    if callable(model):
        return _Function(model)
    raise ModelError(f"a model has predict(), or is a function; {type(model).__name__} is neither")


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


def _first_faithful(
    replays: Sequence[Replay], own: OwnRows | None, space: Space, left_out: Sequence[str]
) -> int:
    """Which replay predicts as the model does on the user's own frame.

    They are compared where the frames may differ: in every row if a column is left out, and else
    in the rows with a gap.
    """
    instances = own.instances if own else []
    doubtful = [at for at, instance in enumerate(instances) if left_out or MISSING in instance]
    if own is None or not doubtful:
        return 0
    try:
        theirs = replays[0].on_rows(own.frame)
    except ModelError:
        return 0  # The data is not what this model is given.
    differing = doubtful
    for index, replay in enumerate(replays):
        with suppress(ModelError):
            ours = replay(instances)
            differing = [at for at in doubtful if ours[at] != theirs[at]]
            if not differing:
                return index
    if left_out:
        raise ModelError(f"the model reads {left_out[0]}, which is no attribute")
    shown = spell_instance(space, instances[differing[0]])
    raise ModelError(
        f"the model predicts otherwise for {shown} in the data than as obx gives it; "
        "give the data as pandas, with one spelling of its gaps"
    )


def _named_classes(model: Any) -> tuple[Category, ...]:
    return tuple(np.asarray(getattr(model, "classes_", ())).tolist())


def _own_classes(
    model: Any, frames: Frames, rows: Sequence[Instance], given: Sequence[Category] | None
) -> tuple[Category, ...]:
    """The classes that the model names, or else those that it predicts for these rows."""
    if named := _named_classes(model):
        return named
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
    if predicted.dtype == bool:
        return False, True
    return tuple(sorted(seen, key=lambda label: (str(type(label)), label)))
