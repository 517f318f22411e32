"""A row's whole deletion and widening, in one call.

Here cells from 3 on get another class. The row is in cell 1, and its one term holds from cell 1:

>>> trees = Trees([5], [(0, [0, 3])], test=[0, -1, -1], left=[1, -1, -1], right=[2, -1, -1])
>>> goals = RivalGoals(trees, [RivalGoal([(Score(trees, [0], [0, 0, 1]), 1)], margin=0)], [5])
>>> term = CellTerm(trees, [1, 0, 1, 0, 1, 4, 1, 4], [1, 0, 1, 0, 0, 0, 0, 0])
>>> region = goals.generalise([], [term], [0], pins=[(0, [(1, 1)])], row=[1], seconds=1)
>>> region.pins, region.unimplied
([(<Stage.WIDEST: 3>, [(0, 2)])], 0)
"""

from array import array
from collections.abc import Sequence
from enum import Enum
from itertools import islice
from typing import NamedTuple

from numpy.typing import ArrayLike

from obx.native.core import Pin, Score, Trees, flat_pins
from obx.native.library import NativeObject, call


class RivalGoal(NamedTuple):
    """One way to get another class. A point that meets the goal by the margin surely gets it."""

    goal: Sequence[tuple[Score, int]]
    margin: int


class RegionProgress(Enum):
    """`MINIMAL` means that no pin or term can go."""

    BEGUN = 0
    MINIMAL = 1
    FINISHED = 2


class Stage(Enum):
    """How far a pin has got."""

    UNTRIED = 0
    DROPPED = 1
    NEEDED = 2
    WIDEST = 3


class Region(NamedTuple):
    """No point in the pins' runs that has the `terms` gets another class.

    A set of terms has a bit for each. When it is finished, `unimplied` leaves out the terms that
    others imply. Each of the `profiles` is the set that some point of another class has.
    """

    progress: RegionProgress
    pins: list[tuple[Stage, list[tuple[int, int]]]]
    terms: int
    unimplied: int
    profiles: list[int]


class CellTerm(NativeObject):
    """A formula and its negation, as programs. Both must be exact over the cells."""

    def __init__(self, trees: Trees, holds: ArrayLike, fails: ArrayLike) -> None:
        self._kept_alive = trees
        super().__init__("term", trees.handle, holds, fails)


class RivalGoals(NativeObject):
    """What is the same for all rows of one class. Each rival has as many inequalities. For each
    axis, `numeric_cells` says how many of its first cells are numbers."""

    def __init__(
        self, trees: Trees, rivals: Sequence[RivalGoal], numeric_cells: Sequence[int]
    ) -> None:
        self._kept_alive = trees, rivals
        scores = [score.handle.value for rival in rivals for score, _ in rival.goal]
        bounds = [needed for rival in rivals for _, needed in rival.goal]
        margins = [rival.margin for rival in rivals]
        super().__init__("goals", trees.handle, scores, bounds, margins, numeric_cells)

    def generalise(
        self,
        given: Sequence[CellTerm],
        terms: Sequence[CellTerm],
        omission_order: Sequence[int],
        pins: Sequence[Pin],
        row: Sequence[int],
        seconds: float,
    ) -> Region:
        """Drop pins and terms in their order, and then widen the pins, for about `seconds` at most.
        With the `given` terms, all of them together must rule the rivals out."""
        handles = [term.handle.value for term in (*given, *terms)]
        problem = handles, len(given), omission_order, flat_pins(pins), row
        region = NativeObject("region", self.handle, *problem, seconds)
        numbers = array("i", [0]) * call("region_numbers", region.handle, [])
        call("region_numbers", region.handle, numbers)
        return _read_region(numbers, len(pins), len(terms))


def _read_region(numbers: Sequence[int], pins: int, terms: int) -> Region:
    """The numbers are the progress; each pin's stage, number of runs and runs; and then a flag for
    each term, set after set."""
    unread = iter(numbers)
    progress = RegionProgress(next(unread))
    staged = []
    for _ in range(pins):
        stage, size = islice(unread, 2)
        staged.append((Stage(stage), [(next(unread), next(unread)) for _ in range(size)]))
    if not terms:
        return Region(progress, staged, 0, 0, [])
    digits = bytes(unread).translate(bytes.maketrans(b"\0\1", b"01"))
    sets = [int(digits[start : start + terms][::-1], 2) for start in range(0, len(digits), terms)]
    return Region(progress, staged, sets[0], sets[1], sets[2:])
