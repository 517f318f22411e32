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
    """The class is the number of `values` that the response reaches: a probability, or else a raw
    score. If `positive` is 0, the response is that of the first of two classes, and picks it.

    A `calibration` maps the second class's response first; with no `values`, it picks the class.
    A value keeps the type that it came in, which decides whether NumPy compares in float32.
    """

    values: tuple[Any, ...]
    positive: int = 1
    of_probability: bool = True
    calibration: "Calibration | None" = None

    @property
    def count(self) -> int:
        """Of classes."""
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
        """For each cut, the response from which it may be passed, and that from which it is."""
        values = list(map(float, self.values or [0.5]))
        if not self.calibration:
            return [(value, value) for value in values]
        return [
            self.calibration.bracket(v if self.positive else 1 - v, self.decide, band, dtype)
            for band, v in enumerate(values, 1)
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
                low, high = (low, high) if self.side else (1 - high, 1 - low)
                low, high = _logits(low, high, error, steepness)
                slack = 4 * math.ulp((low + high) / 2)
            elif is_exponential:
                if low < 1e-30:
                    raise UnsupportedModelError(f"the model predicts more than {low} for any row")
                low, high = math.log(low), math.log(high)
                slack = error * (1 + abs(low))
            else:
                low, high = (low, high) if self.side else (-high, -low)
                slack = error * max(abs(low), abs(high))
            cuts.append((low + high) / 2)
            slacks.append(high - low + slack)
        return cuts, max(slacks)


def widening(classes: int) -> int:
    """Bands are classes whose scores are 0, 1, 2, … times one score, less the cuts passed. Errors
    then grow by at most this factor, with the rounding of those multiples."""
    return 1 if classes == 2 else 4 * classes**2


def _logits(low: float, high: float, error: float, steepness: float) -> tuple[float, float]:
    if not 2 * error < low <= high < 1 - 2 * error:
        raise UnsupportedModelError(
            f"a cut at the probability {low:g} is so near 0 or 1 that rounding decides the class"
        )
    least, most = (math.log(p / (1 - p)) / steepness for p in (low - error, high + error))
    return least, most
