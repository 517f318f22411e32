"""The check at import: obx's copy against the model itself."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from obx.base.errors import ModelError, UnsupportedModelError
from obx.models.calibrated_mean import CalibratedMean
from obx.models.forms import Ensemble, Linear
from obx.models.importers.own_rows import OwnRows
from obx.models.importers.replay import library_call
from obx.models.pipeline.columns import TracedTable
from obx.models.pipeline.inputs import Feed
from obx.space.attributes import Category, Instance
from obx.space.space import Space
from obx.space.spelling import spell_instance
from obx.tables.foreign import as_array

_COMPARED_CELLS = 200_000


class Trace(NamedTuple):
    """The model's own `steps` before a classifier, and obx's copy of the `table` that they make."""

    steps: tuple[Any, ...]
    table: TracedTable


@dataclass(frozen=True)
class ImportCheck:
    """Compares obx's copy with the model. `form` is the copy's, and `predict` the model's own."""

    form: Ensemble | Linear | CalibratedMean
    classes: tuple[Category, ...]
    traces: Sequence[Trace]
    predict: Callable[[Any], list[int]]

    def on_instances(self, instances: Sequence[Instance], rows: Any) -> None:
        """Refuse the copy unless it does with the instances as the model does with their rows."""
        self._check_predictions(instances, self.predict(rows), "")
        for trace in self.traces:
            self._check_steps(trace, instances, rows, "")

    def on_data(self, data: Any, feed: Feed) -> None:
        """Refuse the copy unless it agrees with the model on the user's own frame, whose dtypes
        decide the precision that the libraries work in."""
        names = [
            source.name if source.data is None else str(source.data.name) for source in feed.sources
        ]
        own = OwnRows.of(self.form.space, data, names, feed.headers)
        if own is None:
            return
        given = own.frame if feed.takes_frames else as_array(own.frame)
        try:
            replayed = self.predict(given)
        except ModelError:
            return  # The data only counts coverage, and is not what this model is given.
        advice = (
            "; give the data's numbers one float dtype, and its gaps one spelling, as in training"
        )
        self._check_predictions(own.instances, replayed, advice)
        for trace in self.traces:
            self._check_steps(trace, own.instances, given, advice)

    def _check_predictions(
        self, instances: Sequence[Instance], replayed: list[int], advice: str
    ) -> None:
        form = self.form
        outcomes = zip(instances, form.predict(instances), replayed, strict=True)
        differing = [
            (instance, ours, theirs)
            for instance, ours, theirs in outcomes
            if ours != theirs and not form.may_round_to(instance, theirs)
        ]
        if differing:
            instance, ours, theirs = min(
                differing, key=lambda d: len(spell_instance(form.space, d[0]))
            )
            said = f"the model predicts {self.classes[theirs]} and the copy {self.classes[ours]}"
            raise _mismatch(form.space, instance, said + advice)

    def _check_steps(
        self, trace: Trace, instances: Sequence[Instance], rows: Any, advice: str
    ) -> None:
        """Compare the columns that the steps make, bit for bit. A wrong cut seldom changes a class,
        so predictions alone would miss it."""
        if not trace.steps:
            return
        count = max(8, _COMPARED_CELLS // len(trace.table.columns))
        instances, rows = instances[:count], rows[:count]
        with library_call():
            for step in trace.steps:
                rows = step.transform(rows)
            rows = rows.toarray() if hasattr(rows, "toarray") else np.asarray(rows)
        for index, column in enumerate(trace.table.columns):
            source = column.source
            if source.categories is not None or any(isinstance(v, str) for _, v in column.levels):
                continue
            keys = [instance[source.position] for instance in instances]
            ours = column.numeric().saturated().values(keys)
            with library_call():
                theirs = pd.Series(rows[:, index]).to_numpy(np.float64, na_value=np.nan)
            wrong = np.flatnonzero((ours != theirs) & ~(np.isnan(ours) & np.isnan(theirs)))
            if wrong.size:
                row = int(wrong[0])
                made = (
                    f"the pipeline makes {theirs[row]} of {source.label} and the copy {ours[row]}"
                )
                raise _mismatch(self.form.space, instances[row], made + advice)


def _mismatch(space: Space, instance: Instance, difference: str) -> UnsupportedModelError:
    return UnsupportedModelError(
        "obx's copy differs from the model, so it would prove nothing about it: "
        f"for {spell_instance(space, instance)} {difference}"
    )
