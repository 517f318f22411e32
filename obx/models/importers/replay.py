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
from obx.models.model import SCORE_METHODS, Decision, Outputs, ScoreMethod
from obx.models.pipeline.thresholds import Threshold
from obx.space.attributes import Category, Instance


@contextmanager
def library_call() -> Iterator[None]:
    """Run a model's library quietly and repeatably, and turn its errors into a `ModelError`."""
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
    """Predicts through the model's own library: by its `predict()`, or by comparing its response
    with the user's `threshold`.

    `feed` writes instances as the model's input. A regressor has no `classes`.
    """

    model: Any
    feed: Callable[[Sequence[Instance]], Any]
    classes: tuple[Category, ...]
    threshold: Threshold | None
    score_methods: tuple[ScoreMethod, ...] = SCORE_METHODS

    @property
    def has_bands(self) -> bool:
        return self.threshold is not None and self.threshold.count != len(self.classes)

    @property
    def scored_by(self) -> ScoreMethod | None:
        if not self.classes:
            return "predict"
        return next((name for name in self.score_methods if hasattr(self.model, name)), None)

    def __call__(self, instances: Sequence[Instance]) -> list[int]:
        return self.on_rows(self.rows(instances)) if instances else []

    def rows(self, instances: Sequence[Instance]) -> Any:
        with library_call():
            return self.feed(instances)

    def on_rows(self, rows: Any) -> list[int]:
        with library_call():
            if self.threshold is None:
                return list(map(self._position, np.ravel(self.model.predict(rows)).tolist()))
            return self.threshold.decide(self._response(rows)).tolist()

    def response(self, instances: Sequence[Instance]) -> Floats:
        """The number that the user's cuts are in."""
        rows = self.rows(instances)
        with library_call():
            return _as_floats(self._response(rows))

    def _response(self, rows: Any) -> Any:
        if not self.classes:
            return np.ravel(self.model.predict(rows))
        if self.threshold and self.threshold.of_probability:
            return self.model.predict_proba(rows)[:, 1]
        return self.model.decision_function(rows)

    def scores(self, instances: Sequence[Instance]) -> Floats:
        """A score for each class: its probability, or else the decision function, or else 1 for the
        predicted class and 0 for the rest. A band's score is how far the response lies inside
        it."""
        if self.threshold and self.has_bands:
            response = self.response(instances)[:, None]
            ends = np.array([-np.inf, *self.threshold.values, np.inf])
            return np.minimum(response - ends[:-1], ends[1:] - response)
        return self._class_scores(self.rows(instances))

    def outputs(self, instances: Sequence[Instance]) -> Outputs:
        rows = self.rows(instances)
        if self.scored_by is None:
            return Outputs(self.on_rows(rows), None)
        if self.threshold and self.has_bands:
            with library_call():
                response = _as_floats(self._response(rows))
            shared = np.repeat(response[:, None], self.threshold.count, axis=1)
            return Outputs(self.threshold.decide(response).tolist(), shared)
        scores = self._class_scores(rows)
        # A threshold needs no second call to the library.
        if self.threshold and self.threshold.of_probability == (self.scored_by == "predict_proba"):
            return Outputs(self.threshold.decide(scores[:, 1]).tolist(), scores)
        return Outputs(self.on_rows(rows), scores)

    def decisions(self, instances: Sequence[Instance]) -> list[Decision]:
        classes, scores = self.outputs(instances)
        if scores is None:
            return [Decision(predicted, None) for predicted in classes]
        is_one_number = self.scored_by != "predict_proba" and len(self.classes) == 2
        shown = scores[:, 1] if is_one_number else scores[range(len(classes)), classes]
        return list(map(Decision, classes, shown.tolist()))

    def _class_scores(self, rows: Any) -> Floats:
        if self.scored_by:
            with library_call():
                scores = _as_floats(getattr(self.model, self.scored_by)(rows))
            if scores.ndim == 1:
                scores = np.column_stack([-scores, scores])
            if scores.shape[1] == len(self.classes):
                return scores
            # CatBoost has columns for classes that it was told of and never trained on.
            labels = np.asarray(getattr(self.model, "classes_", ())).tolist()
            if scores.shape[1] == len(labels):
                return scores[:, list(map(labels.index, self.classes))]
        return np.eye(len(self.classes))[self.on_rows(rows)]

    def _position(self, label: Any) -> int:
        if label not in self.classes:
            raise ModelError(
                f"the model predicts {label!r}, which the data never gets; list it in classes="
            )
        return self.classes.index(label)


def _as_floats(numbers: Any) -> Floats:
    """Convert to float64, but keep float32, since the dtype tells callers how the library
    rounds."""
    numbers = np.asarray(numbers)
    return numbers if numbers.dtype == np.float32 else numbers.astype(np.float64)
