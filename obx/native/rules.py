"""The search for a short rule of high precision. `src/beam.hpp` describes it.

Of 60 rows, the first 40 get the class. The second term holds of 30 of those, and of no others:

>>> has, gets = np.array([[2**50 - 1], [2**30 - 1]], np.uint64), np.array([2**40 - 1], np.uint64)
>>> rows = CountedRows(60, has, gets, np.array([TERM, TERM]), np.zeros(2, bool))
>>> rows.best_rule(terms=[0, 1], conditions=[], limit=2, precision=0.7).parts
(1,)
"""

from array import array
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from obx.native.library import call

# In the place of a condition's attribute, this marks a term.
TERM = -1


class CountedRule(NamedTuple):
    """`bound` is a lower bound on its precision among the rows."""

    parts: tuple[int, ...]
    bound: float


class CountedRows(NamedTuple):
    """So many rows, as bits. For each part, `has` marks those that have it; `gets` marks those of
    the class that rules should give. A part `is_commonplace` if it says little about that class."""

    size: int
    has: NDArray[np.uint64]
    gets: NDArray[np.uint64]
    attributes: NDArray[np.int32]
    is_commonplace: NDArray[np.bool_]

    def best_rule(
        self, terms: Sequence[int], conditions: Sequence[int], limit: int, precision: float
    ) -> CountedRule:
        """A rule of at most `limit` of these parts."""
        chosen = array("i", [0]) * min(limit, len(terms) + len(conditions))
        bound = array("d", [0])
        data = self.has, self.gets, self.size, self.attributes, self.is_commonplace
        size = call("best_rule", *data, terms, conditions, precision, chosen, bound)
        return CountedRule(tuple(chosen[:size]), bound[0])


def lower_bound(hits: int, rows: int) -> float:
    """The bound on a share by which the search goes."""
    bound = array("d", [0])
    call("lower_bound", hits, rows, bound)
    return bound[0]
