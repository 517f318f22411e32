"""What users say of a model beside the model itself, and a model as it was loaded."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

from obx.base.errors import Caveat, ModelError
from obx.space.attributes import Category

MAX_CUTS = 20


@dataclass(frozen=True)
class InDoubt(ABC):
    """A model from a file that may predict otherwise than the one that was saved."""

    model: Any

    @property
    @abstractmethod
    def caveat(self) -> Caveat: ...


@dataclass(frozen=True)
class UnusedEarlyStop(InDoubt):
    """An XGBoost booster with more `rounds` than its `best` number."""

    best: int
    rounds: int

    @property
    def caveat(self) -> Caveat:
        return Caveat(
            "model",
            f"the file holds an early stop after {self.best} of its {self.rounds} rounds. A "
            "Booster's file uses them all, and so does obx; if your model stops there, save "
            f"booster[:{self.best}], or the XGBClassifier itself",
        )


@dataclass(frozen=True)
class OtherVersion(InDoubt):
    """An estimator from a file that another version of scikit-learn saved."""

    saved_by: str
    running: str

    @property
    def caveat(self) -> Caveat:
        return Caveat(
            "model",
            f"the model was saved by scikit-learn {self.saved_by}; proofs are about it as "
            f"{self.running} runs it, which may differ. Install {self.saved_by} to be sure",
        )


@dataclass(frozen=True)
class ModelOptions:
    """The keyword arguments of `Explainer` that bear these names."""

    classes: Any = None
    threshold: float | None = None
    columns: Any = None
    category_codes: bool = False
    cuts: Any = None

    def __post_init__(self) -> None:
        if self.cuts is not None:
            if self.threshold is not None:
                raise ModelError("give either a threshold or cuts; a threshold is a single cut")
            object.__setattr__(self, "cuts", _rising(self.cuts))
        for name, example in ("classes", "'good', 'bad'"), ("columns", "'age', 'sex'"):
            if (given := getattr(self, name)) is not None:
                object.__setattr__(self, name, _plain(given, name, example))

    def with_cuts(self, cuts: Iterable[float]) -> "ModelOptions":
        return replace(self, classes=None, threshold=None, cuts=cuts)


def _rising(given: Any) -> tuple[float, ...]:
    cuts = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    are_numbers = all(isinstance(c, Real) and not isinstance(c, bool) for c in cuts)
    if not are_numbers or not 0 < len(cuts) <= MAX_CUTS or not all(map(math.isfinite, cuts)):
        raise ModelError(
            f"cuts is a list of 1 to {MAX_CUTS} numbers, such as [100, 200]; not {given!r}"
        )
    if cuts != sorted(set(cuts)):
        raise ModelError(f"cuts must rise, and {given!r} do not")
    return tuple(map(float, cuts))


def _plain(given: Any, name: str, example: str) -> tuple[Category, ...]:
    if isinstance(given, Iterable) and not isinstance(given, str):
        labels = tuple(c.item() if hasattr(c, "item") else c for c in given)
        if all(isinstance(label, Category) for label in labels):
            return labels
    raise ModelError(f"{name} is a list of names, such as [{example}], not {given!r}")


def loading_caveats(loaded: object) -> list[Caveat]:
    return [loaded.caveat] if isinstance(loaded, InDoubt) else []
