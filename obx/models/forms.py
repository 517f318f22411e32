"""The three plain forms that every imported model takes.

A form speaks of the specification's attributes and their keys. Encoders, scalers, imputers and
float casts are already folded in, so nothing above this package knows which library made a model.
Classes are positions in `Model.classes`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from obx.base.caching import cached_property
from obx.models.rules import Rule
from obx.native.core import Trees
from obx.space.attributes import Attribute, Instance
from obx.space.cells import Cells
from obx.space.space import Space
from obx.space.valuesets import ValueSet

Indices = NDArray[np.integer]
Floats = NDArray[np.floating]

# How the library's score of a class follows the ideal scores. It rises with the class's `leads`
# over the others, as a softmax does; or is its `own` ideal score, scaled; or its `share` of the
# sigmoids of all of them.
Link = Literal["leads", "own", "share"]

LEAF = -1

# Rows times trees times classes that are predicted at once, to bound memory.
_WALK_SIZE = 1 << 21


@dataclass(frozen=True, eq=False)
class Ensemble:
    """One tree or many, as flat arrays over all their nodes; a child comes after its parent.

    An instance goes left at a node when the attribute `tests[test[node]][0]` has a value in
    `tests[test[node]][1]`, which may be any part of its domain. At a leaf, `test` is `LEAF`.

    A class's ideal score is `base` plus the `scores` of the leaves reached, summed exactly. The
    predicted class is never more than `tolerance` below another in ideal score. A tolerance of
    zero promises more: the highest ideal score wins, and the first class wins a tie. `decide`
    has the last word: it maps leaves (rows by trees) to classes with the library's own floats.

    `exact` marks leaves whose sums never round: where all the leaves reached are such, the promise
    of a zero tolerance holds. Without it, a forest's many exact ties would each need a replay.

    A single tree's `scores` only say which class wins; its `graded` scores are the library's.
    """

    space: Space
    roots: Indices
    test: Indices
    left: Indices
    right: Indices
    tests: Sequence[tuple[int, ValueSet]]
    scores: Floats
    base: Floats
    tolerance: float
    decide: Callable[[Indices], Indices]
    exact: NDArray[np.bool_] | None = None
    graded: Floats | None = None
    link: Link = "leads"

    @cached_property
    def used(self) -> frozenset[int]:
        attributes = self.space.attributes
        return frozenset(p for p, values in self.tests if values and values != attributes[p].domain)

    @cached_property
    def cells(self) -> tuple[Cells, ...]:
        """For each attribute, the cells within which no tree tells values apart."""
        sets: list[list[ValueSet]] = [[] for _ in self.space.attributes]
        for position, values in self.tests:
            sets[position].append(values)
        return tuple(
            Cells.cut(a.domain, s) for a, s in zip(self.space.attributes, sets, strict=True)
        )

    @cached_property
    def compiled(self) -> Trees:
        """The trees over the cells, with an axis for each attribute."""
        tests = [(position, self.cells[position].edges(values)) for position, values in self.tests]
        ranges = list(map(_ranges, self.space.attributes, self.cells))
        return Trees(list(map(len, self.cells)), tests, self.test, self.left, self.right, ranges)

    @cached_property
    def parents(self) -> Indices:
        """Of each node; `LEAF` at a root."""
        splits, parents = np.flatnonzero(self.test != LEAF), np.full(len(self.test), LEAF, np.int32)
        parents[self.left[splits]] = parents[self.right[splits]] = splits
        return parents

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "compiled"}

    def point(self, instance: Instance) -> list[int]:
        return list(map(Cells.index, self.cells, instance))

    def leaves(self, instances: Sequence[Instance]) -> Indices:
        """The leaf that each instance reaches in each tree."""
        return self.compiled.leaves(self.roots, list(map(self.point, instances)))

    def predict(self, instances: Sequence[Instance]) -> list[int]:
        step = max(1, _WALK_SIZE // (len(self.roots) * len(self.base)))
        return [
            predicted
            for start in range(0, len(instances), step)
            for predicted in self.decide(self.leaves(instances[start : start + step])).tolist()
        ]


def _ranges(attribute: Attribute, cells: Cells) -> Floats:
    """The least number of each cell, and the greatest. The missing value counts as the last."""
    if not attribute.is_numeric:
        return np.zeros((2, len(cells)))
    last = attribute.domain.present.last
    firsts = [min(key, last) for key in cells.starts]
    lasts = [*(min(key - 1, last) for key in cells.starts[1:]), last]
    return np.array([list(map(attribute.value, keys)) for keys in (firsts, lasts)], np.float64)


# Whether rounding is counted for a class's lead or against it.
POSSIBLY, SURELY = 1, -1


@dataclass(frozen=True)
class Piece:
    """Over `values`, an attribute adds `slopes[k] * x + offsets[k]` to the score of class k.

    Here x is `Attribute.number`. Rounding, in the pipeline and in the sum, moves the difference
    of two scores by at most `slope_error * |x| + offset_error` on this attribute's account. A
    piece of categories or with the missing value has zero for its slopes and their error.
    """

    stored_as = "Piece values slopes offsets slope_error offset_error"
    values: ValueSet
    slopes: tuple[Fraction, ...]
    offsets: tuple[Fraction, ...]
    slope_error: Fraction
    offset_error: Fraction

    @property
    def is_sloped(self) -> bool:
        return any(self.slopes) or self.slope_error != 0

    def lead(self, above: int, below: int, sign: int) -> tuple[Fraction, Fraction, Fraction]:
        """What it adds to one score's lead over another, `POSSIBLY` or `SURELY`: the factors of x
        and of |x|, and an offset."""
        offset = self.offsets[above] - self.offsets[below] + sign * self.offset_error
        return self.slopes[above] - self.slopes[below], sign * self.slope_error, offset


@dataclass(frozen=True, eq=False)
class Linear:
    """A class's ideal score is `base` plus one piece of each attribute in `pieces`.

    An attribute's pieces partition its domain. The predicted class is never below another in
    ideal score by more than `base_error` plus the pieces' errors. Within that margin the
    library's answer may depend on the batch, so nothing there counts as proved.
    """

    space: Space
    pieces: dict[int, tuple[Piece, ...]]
    base: tuple[Fraction, ...]
    base_error: Fraction
    predict: Callable[[Sequence[Instance]], list[int]]
    link: Link = "leads"

    @cached_property
    def used(self) -> frozenset[int]:
        return frozenset(self.pieces)


Form = Rule | Ensemble | Linear
