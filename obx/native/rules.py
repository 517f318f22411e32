"""The search for a short rule of high precision. `src/beam.hpp` describes it.

Of 60 rows, the first 40 get the class. The second term holds of 30 of those, and of no others:

>>> has, gets = [[2**50 - 1], [2**30 - 1]], [[2**40 - 1]]
>>> rows = CountedRows(60, has, gets, np.array([TERM, TERM]), np.zeros((1, 2), bool))
>>> rows.best_rule(0, terms=[0, 1], conditions=[], limit=2, precision=0.7).parts
(1,)
"""

from array import array
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from obx.native.library import NativeObject, call

# In the place of a condition's attribute, this marks a term.
TERM = -1


class CountedRule(NamedTuple):
    """`bound` is a lower bound on its precision among the rows."""

    parts: tuple[int, ...]
    bound: float


class CountedRows(NativeObject):
    """So many rows, as bits. For each part, `has` marks those that have it, and `gets` does so for
    each class. For each class too, a part `is_commonplace` if it says little about that class."""

    def __init__(
        self,
        size: int,
        has: ArrayLike,
        gets: ArrayLike,
        attributes: NDArray[np.int32],
        is_commonplace: NDArray[np.bool_],
    ) -> None:
        # The library reads these in place.
        self._bits = [np.ascontiguousarray(bits, np.uint64) for bits in (has, gets)]
        self._size, self._attributes, self._is_commonplace = size, attributes, is_commonplace
        super().__init__("counter", size, len(attributes), len(is_commonplace), *self._bits)

    def __reduce__(self) -> tuple[object, ...]:
        return CountedRows, (self._size, *self._bits, self._attributes, self._is_commonplace)

    def best_rule(
        self,
        wanted_class: int,
        terms: Sequence[int],
        conditions: Sequence[int],
        limit: int,
        precision: float,
    ) -> CountedRule:
        """A rule for the class, of at most `limit` of these parts."""
        chosen = array("i", [0]) * min(limit, len(terms) + len(conditions))
        bound = array("d", [0])
        goal = wanted_class, self._attributes, self._is_commonplace[wanted_class]
        offered = terms, conditions
        size = call("counter_best_rule", self.handle, *goal, *offered, precision, chosen, bound)
        return CountedRule(tuple(chosen[:size]), bound[0])


def lower_bound(hits: int, rows: int) -> float:
    """The bound on a share by which the search goes."""
    bound = array("d", [0])
    call("lower_bound", hits, rows, bound)
    return bound[0]
