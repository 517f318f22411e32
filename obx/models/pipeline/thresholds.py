"""Thresholds that cut a model's response into classes, and the raw scores at which they do."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from obx.base.errors import UnsupportedModelError

if TYPE_CHECKING:
    from obx.models.pipeline.calibration import Calibration

# A library's sigmoid or softmax is a handful of operations, each within an ulp or two.
LINK_ULPS = 8


@dataclass(frozen=True)
class Threshold:
    """Cuts a model's response into classes: the class is the number of `values` that it reaches.

    The response is a probability if `of_probability`, and else a raw score. It is the second
    class's, unless `positive` is 0. It is then the first class's, and reaching the value gives that
    class.

    With a `calibration`, the second class's response is calibrated before it is compared. If there
    are then no `values`, the class with the higher calibrated probability wins.

    A value keeps the type that it came in, which decides whether NumPy compares in float32.
    """

    values: tuple[Any, ...]
    positive: int = 1
    of_probability: bool = True
    calibration: "Calibration | None" = None

    @property
    def count(self) -> int:
        """The number of classes."""
        return max(2, len(self.values) + 1)

    @property
    def side(self) -> int:
        """The class whose response `decide` takes."""
        return 1 if self.calibration else self.positive

    def decide(self, response: Any) -> Any:
        if self.calibration:
            shares = self.calibration(response)
            if not self.values:
                return shares.argmax(axis=1)
            response = shares[:, self.positive]
        band = np.sum([response >= value for value in self.values], axis=0)
        return band if self.positive else 1 - band

    def brackets(self, dtype: Any) -> list[tuple[float, float]]:
        """For each cut, two responses: below the first the cut is surely not passed, and from the
        second on it surely is. They differ only with a calibration."""
        values = list(map(float, self.values or [0.5]))
        if not self.calibration:
            return [(value, value) for value in values]
        if not self.positive:
            values = [1 - value for value in values]
        return [
            self.calibration.bracket(value, self.decide, band, dtype)
            for band, value in enumerate(values, 1)
        ]

    def crossings(
        self, dtype: Any = np.float64, steepness: float = 1.0, is_exponential: bool = False
    ) -> tuple[list[float], float]:
        """The raw score at each cut, and a slack: further from a cut, the side is certain.

        A probability is the sigmoid of `steepness` times the raw score. Another response is the raw
        score, or its exponential. Rounding moves a response by less than `error`, so it is enough
        to invert the exact function that far on either side.
        """
        error = LINK_ULPS * float(np.finfo(dtype).eps)
        cuts, slacks = [], []
        for low, high in self.brackets(dtype):
            if self.of_probability:
                if not self.side:
                    low, high = 1 - high, 1 - low
                low, high = _logits(low, high, error, steepness)
                slack = 4 * math.ulp((low + high) / 2)
            elif is_exponential:
                if low < 1e-30:
                    raise UnsupportedModelError(f"the model predicts more than {low} for any row")
                low, high = math.log(low), math.log(high)
                slack = error * (1 + abs(low))
            else:
                if not self.side:
                    low, high = -high, -low
                slack = error * max(abs(low), abs(high))
            cuts.append((low + high) / 2)
            slacks.append(high - low + slack)
        return cuts, max(slacks)


def band_error_factor(classes: int) -> int:
    """By how much cutting a score into so many classes may multiply its rounding error.

    The score of band k is k times the model's one score, less the cuts below that band. The factor
    covers those multiples, and their own rounding.
    """
    return 1 if classes == 2 else 4 * classes**2


def _logits(low: float, high: float, error: float, steepness: float) -> tuple[float, float]:
    if not 2 * error < low <= high < 1 - 2 * error:
        raise UnsupportedModelError(
            f"a cut at the probability {low:g} is so near 0 or 1 that rounding decides the class"
        )
    least, most = (math.log(p / (1 - p)) / steepness for p in (low - error, high + error))
    return least, most
