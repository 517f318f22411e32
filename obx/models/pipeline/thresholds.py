"""Decision thresholds, and the raw score at which a probability crosses one."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from obx.base.errors import UnsupportedModelError

# A library's sigmoid or softmax is a handful of operations, each within an ulp or two.
LINK_ULPS = 8


@dataclass(frozen=True)
class Threshold:
    """Class `positive` where its probability, or else its raw score, is `value` or more.

    `value` keeps the type that it came in, which decides whether NumPy compares in float32.
    """

    value: Any
    positive: int = 1
    of_probability: bool = True

    def decide(self, response: Any) -> Any:
        """The classes, given the positive class's probabilities or scores."""
        return np.where(response >= self.value, self.positive, 1 - self.positive)

    def crossing(self, dtype: Any = np.float64, steepness: float = 1.0) -> tuple[float, float]:
        """A raw score and a slack: above their sum the class is 1, below their difference 0.

        The probability of class 1 is the sigmoid of `steepness` times the raw score. Rounding
        moves it by less than `error`, so it is enough to invert the exact sigmoid that far on
        either side of the threshold.
        """
        error = LINK_ULPS * float(np.finfo(dtype).eps)
        value = float(self.value)
        if not self.of_probability:
            return (value if self.positive else -value), error * abs(value)
        share = value if self.positive else 1 - value
        if not 2 * error < share < 1 - 2 * error:
            raise UnsupportedModelError(
                f"the threshold {value} is so near 0 or 1 that rounding decides the class"
            )
        low, high = (math.log(p / (1 - p)) / steepness for p in (share - error, share + error))
        middle = (low + high) / 2
        return middle, high - low + 4 * math.ulp(middle)
