"""How the values of trees change, on average, when a point takes some of its cells from donors.

Here a tree gives 1 to the cells below 2, and 7 to the others. Three donors in four are below:

>>> trees = Trees([4], [(0, [0, 2])], test=[0, -1, -1], left=[1, -1, -1], right=[2, -1, -1])
>>> valued = ValuedTrees(trees, [0], np.array([[0.0], [1.0], [7.0]]))
>>> donors = CountedDonors(valued, axes=[0], cells=[[1, 3]], weights=[3, 1])
>>> valued.mean_changes([[2]], [donors], np.array([[True]])).tolist()
[[[-4.5]]]
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from obx.native.core import Trees
from obx.native.library import NativeObject, call, in_parts

_POINTS_OF_A_CALL = 128


class ValuedTrees(NativeObject):
    """`values` has a row for each node. A point's are the sum over the leaves that it reaches."""

    def __init__(self, trees: Trees, roots: ArrayLike, values: NDArray[np.floating]) -> None:
        self._kept_alive = trees
        self._width = values.shape[1]
        super().__init__("valued", trees.handle, roots, values)

    def sums(self, points: NDArray[np.int32]) -> NDArray[np.float64]:
        sums = np.zeros((len(points), self._width))
        call("valued_sums", self.handle, points, sums)
        return sums

    def mean_changes(
        self,
        points: NDArray[np.int32],
        donors: Sequence["CountedDonors"],
        wanted: NDArray[np.bool_],
    ) -> NDArray[np.float64]:
        """By point, donors and value. Where a pair of the first two is not `wanted`, it is zero."""
        changes = np.zeros((*wanted.shape, self._width))
        handles = [each.handle.value for each in donors]

        def fill(part: slice) -> None:
            arrays = points[part], wanted[part], changes[part]
            call("valued_mean_changes", self.handle, handles, *arrays)

        in_parts(fill, len(points), _POINTS_OF_A_CALL)
        return changes


class CountedDonors(NativeObject):
    """For each of the `axes`, `cells` has a row with each donor's cell."""

    def __init__(
        self, valued: ValuedTrees, axes: ArrayLike, cells: ArrayLike, weights: ArrayLike
    ) -> None:
        self._kept_alive = valued
        super().__init__("donors", valued.handle, axes, cells, weights)
