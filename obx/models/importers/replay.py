"""Asking the model itself, through its own library."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from joblib import parallel_config

from obx.base.errors import ModelError, ObxError
from obx.models.forms import Floats
from obx.models.importers.learner import first_line
from obx.models.pipeline.thresholds import Threshold
from obx.space.attributes import Category, Instance


@contextmanager
def library_call() -> Iterator[None]:
    try:
        # Threads would add a forest's trees in an order that changes from call to call.
        with (
            warnings.catch_warnings(action="ignore"),
            np.errstate(all="ignore"),
            parallel_config(backend="sequential"),
        ):
            yield
    except ObxError:
        raise
    except Exception as error:
        raise ModelError(
            "the model fails on an instance that the specification allows; check the attributes' "
            f"categories and 'or missing'. It says: {first_line(error)}"
        ) from error


@dataclass(frozen=True, eq=False)
class Replay:
    """The model's own `predict()`, or its response against the user's cuts.

    A regressor has no `classes`.
    """

    model: Any
    feed: Callable[[Sequence[Instance]], Any]
    classes: tuple[Category, ...]
    threshold: Threshold | None

    def __call__(self, instances: Sequence[Instance]) -> list[int]:
        return self.on_rows(self.rows(instances)) if instances else []

    def rows(self, instances: Sequence[Instance]) -> Any:
        with library_call():
            return self.feed(instances)

    def on_rows(self, rows: Any) -> list[int]:
        with library_call():
            if self.threshold is None:
                return list(map(self._position, np.ravel(self.model.predict(rows)).tolist()))
            return self.threshold.decide(self._response(rows, self.threshold)).tolist()

    def _response(self, rows: Any, threshold: Threshold) -> Any:
        if not self.classes:
            return np.ravel(self.model.predict(rows))
        if threshold.of_probability:
            return self.model.predict_proba(rows)[:, 1]
        return self.model.decision_function(rows)

    def scores(self, instances: Sequence[Instance]) -> Floats:
        """For each class its probability, or else its decision function, or else 1 or 0.
        A band's score is how far the response lies inside it."""
        rows, threshold = self.rows(instances), self.threshold
        with library_call():
            if threshold and threshold.count != len(self.classes):
                response = np.asarray(self._response(rows, threshold), np.float64)[:, None]
                ends = np.array([-np.inf, *threshold.values, np.inf])
                return np.minimum(response - ends[:-1], ends[1:] - response)
            if hasattr(self.model, "predict_proba"):
                return np.asarray(self.model.predict_proba(rows), np.float64)
            if hasattr(self.model, "decision_function"):
                raw = np.asarray(self.model.decision_function(rows), np.float64)
                raw = np.column_stack([-raw, raw]) if raw.ndim == 1 else raw
                if raw.shape[1] == len(self.classes):
                    return raw
        return np.eye(len(self.classes))[self.on_rows(rows)]

    def _position(self, label: Any) -> int:
        if label not in self.classes:
            raise ModelError(
                f"the model predicts {label!r}, which the data never gets; list it in classes="
            )
        return self.classes.index(label)
