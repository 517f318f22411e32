"""What each library's importer says about a classifier."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from obx.base.errors import UnsupportedModelError, import_extra
from obx.models.forms import Ensemble, Linear
from obx.models.model import SCORE_METHODS, ScoreMethod
from obx.models.pipeline.columns import TracedTable
from obx.models.pipeline.thresholds import Threshold
from obx.space.attributes import Category
from obx.space.space import Space


@dataclass(frozen=True)
class Learner:
    """The last step of a model, which is its classifier or regressor.

    `classes` are empty for a regressor. `width` and `names` describe the columns that it was fitted
    on, and `underscores_names` says that its library writes the spaces in a name as underscores.

    `encode` turns pandas categories into the library's codes, and `copy` builds the form over the
    columns that result. `score_methods` lists the methods whose output rises with the form's
    scores; the model may lack some. `gap_columns` are the columns behind `Model.trained_with_gaps`.
    If it `reads_unstored_as_missing`, a sparse matrix means something else to it than an array.
    """

    description: str
    classes: tuple[Category, ...]
    width: int
    names: tuple[str, ...] | None
    copy: Callable[[Space, TracedTable, Threshold | None], Ensemble | Linear]
    underscores_names: bool = False
    encode: Callable[[TracedTable], TracedTable] = TracedTable.unchanged
    score_methods: tuple[ScoreMethod, ...] = SCORE_METHODS
    gap_columns: frozenset[int] | None = None
    reads_unstored_as_missing: bool = False
    # Of two classes, its own `predict()` gives the second above this probability.
    probability_cut: float = 0.5


@dataclass(frozen=True, eq=False)
class BareBooster(ABC):
    """Gives a booster the methods of a classifier or a regressor. The classes are 0, 1, …, and are
    picked as the library's own classifier would pick them."""

    booster: Any

    @property
    @abstractmethod
    def is_regressor(self) -> bool: ...

    @abstractmethod
    def output(self, rows: Any) -> Any:
        """The probability of class 1, or of each of several classes."""

    def predict_proba(self, rows: Any) -> Any:
        output = self.output(rows)
        return np.column_stack([1 - output, output]) if output.ndim == 1 else output

    def predict(self, rows: Any) -> Any:
        output = self.output(rows)
        if self.is_regressor:
            return output
        return (output > 0.5).astype(np.int64) if output.ndim == 1 else output.argmax(axis=1)


def library(name: str) -> Any:
    return import_extra(name, None, "this model")


def is_regressor(model: Any) -> bool:
    if isinstance(model, BareBooster):
        return model.is_regressor
    inner = getattr(model, "estimator_", model)
    return not hasattr(inner, "classes_") and not hasattr(model, "classes_")


def own_classes(classifier: Any) -> tuple[Category, ...]:
    name = type(classifier).__name__
    if getattr(classifier, "n_outputs_", 1) != 1:
        raise UnsupportedModelError(f"{name} with several outputs is not supported")
    labels = getattr(classifier, "classes_", ())
    classes = [label.item() if isinstance(label, np.generic) else label for label in labels]
    if not all(isinstance(label, Category) for label in classes):
        raise UnsupportedModelError(f"the classes of {name} must be text, numbers or Booleans")
    return tuple(classes)


def fitted_names(estimator: Any) -> tuple[str, ...] | None:
    names = getattr(estimator, "variable_names", getattr(estimator, "feature_names_in_", None))
    return None if names is None else tuple(map(str, names))


def require_known(found: Iterable[str], known: str, holder: str) -> None:
    """Refuse what a newer library may have added, since it could change the predictions."""
    if unknown := sorted(set(found) - set(known.split())):
        raise UnsupportedModelError(
            f"{holder} has {', '.join(unknown)}, which this version of obx does not know"
        )


def with_tree_count(kind: str, trees: int) -> str:
    noun = "tree" if trees == 1 else "trees"
    return f"{kind} of {trees:,} {noun}"


def first_line(error: Exception) -> str:
    """What a library says of an error, without its stack trace or its advice."""
    return str(error).strip().partition("\n")[0][:300] or type(error).__name__
