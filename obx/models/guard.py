"""The check at import: obx's copy against the model itself."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from fractions import Fraction
from typing import Any

import numpy as np

from obx.errors import DataError, ModelError, ObxError, UnsupportedModelError
from obx.models.columns import Table
from obx.models.forms import Ensemble, Linear
from obx.models.inlets import Feed
from obx.models.learner import first_line
from obx.models.model import Model
from obx.space.attributes import Instance
from obx.space.rows import read_instance
from obx.space.space import Space
from obx.space.spelling import spell_instance

_DATA_ROWS = 200
_COMPARED_CELLS = 200_000


@contextmanager
def library_call() -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            yield
    except ObxError:
        raise
    except Exception as error:
        raise ModelError(
            "the model fails on an instance that the specification allows; check the attributes' "
            f"categories and 'or missing'. It says: {first_line(error)}"
        ) from error


def check_predictions(model: Model, form: Ensemble | Linear, instances: Sequence[Instance]) -> None:
    copied, replayed = form.predict(instances), model.replay(instances)
    differing = [
        (instance, ours, theirs)
        for instance, ours, theirs in zip(instances, copied, replayed, strict=True)
        if ours != theirs and not (isinstance(form, Linear) and may_get(form, instance, theirs))
    ]
    if differing:
        instance, ours, theirs = min(differing, key=lambda d: len(spell_instance(form.space, d[0])))
        raise _mismatch(
            form.space,
            instance,
            f"the model predicts {model.classes[theirs]} and the copy {model.classes[ours]}",
        )


def _mismatch(space: Space, instance: Instance, difference: str) -> UnsupportedModelError:
    return UnsupportedModelError(
        "obx's copy differs from the model, so it would prove nothing about it: "
        f"for {spell_instance(space, instance)} {difference}"
    )


def may_get(form: Linear, instance: Instance, predicted: int) -> bool:
    """Whether a class is within rounding of the highest ideal score."""
    scores, margin = list(form.base), form.base_error
    for position, pieces in form.pieces.items():
        key = instance[position]
        piece = next(piece for piece in pieces if key in piece.values)
        sloped = any(piece.slopes) or piece.slope_error
        x = form.space.attributes[position].number(key) if sloped else Fraction(0)
        for k, offset in enumerate(piece.offsets):
            scores[k] += offset + (piece.slopes[k] * x if sloped else 0)
        margin += piece.slope_error * abs(x) + piece.offset_error
    return max(scores) - scores[predicted] <= margin


def check_steps(
    steps: Sequence[Any], table: Table, space: Space, instances: Sequence[Instance], feed: Feed
) -> None:
    """Compare the traced columns with the steps' real output, bit for bit.

    A wrong cut seldom changes an ensemble's class, so predictions alone would miss it.
    """
    instances = instances[: max(8, _COMPARED_CELLS // len(table.columns))]
    with library_call():
        rows = feed(instances)
    _compare(steps, table, space, instances, rows, "")


def check_steps_on_data(
    steps: Sequence[Any], table: Table, space: Space, data: Any, feed: Feed
) -> None:
    """The same on rows in the user's own dtypes, whose mixture decides the steps' precision."""
    frame = data.head(_DATA_ROWS).rename(columns=str)
    names = [inlet.name for inlet in feed.inlets]
    instances = {}
    for number, row in enumerate(frame.to_dict("records") if set(names) <= set(frame) else ()):
        with suppress(DataError):
            instances[number] = read_instance(space, row)
    if instances:
        rows = frame[names].iloc[list(instances)]
        advice = "; cast the data's numbers to one float dtype"
        given = rows if feed.named else rows.to_numpy()
        _compare(steps, table, space, list(instances.values()), given, advice)


def _compare(
    steps: Sequence[Any],
    table: Table,
    space: Space,
    instances: Sequence[Instance],
    rows: Any,
    advice: str,
) -> None:
    with library_call():
        for step in steps:
            rows = step.transform(rows)
        rows = rows.toarray() if hasattr(rows, "toarray") else np.asarray(rows)
    for index, column in enumerate(table.columns):
        inlet = column.inlet
        if inlet.categories is not None or any(isinstance(v, str) for _, v in column.levels):
            continue
        ours = column.numeric().saturated().values([i[inlet.position] for i in instances])
        with library_call():
            theirs = rows[:, index].astype(np.float64)
        wrong = np.flatnonzero((ours != theirs) & ~(np.isnan(ours) & np.isnan(theirs)))
        for row in wrong[:1].tolist():
            made = f"the pipeline makes {theirs[row]} of {inlet.label} and the copy {ours[row]}"
            raise _mismatch(space, instances[row], made + advice)
