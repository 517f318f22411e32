"""The three plain forms that every imported model takes.

A form speaks of the specification's attributes and their keys. Encoders, scalers, imputers and
float casts are already folded in, so nothing above this package knows which library made a model.
Classes are positions in `Model.classes`.
"""

import random
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from typing import Any, Literal, cast

import numpy as np
from numpy.typing import NDArray

from obx.base.caching import cached_property
from obx.base.digests import content_text
from obx.models.rules import Rule
from obx.native.core import TOO_CLOSE, Trees
from obx.space.attributes import Attribute, Instance
from obx.space.cells import Cells
from obx.space.population import Population, flag_matrix
from obx.space.space import Space
from obx.space.valuesets import MISSING, ValueSet

Indices = NDArray[np.integer]
Floats = NDArray[np.floating]
Predict = Callable[[Sequence[Instance]], list[int]]

# What the library's score of a class rises with:
# - "leads": the class's leads over the others in ideal score, as a softmax does;
# - "own": the class's own ideal score, which the library only scales;
# - "share": the class's share of the sum of the sigmoids of all ideal scores.
Link = Literal["leads", "own", "share"]

LEAF = -1

# Rows times trees times classes that are predicted at once, to bound memory.
_WALK_SIZE = 1 << 21
# These bound the work of finding instances at a model's boundaries.
_MOST_PATH_STEPS = 20_000
_BISECTED_PAIRS = 8
_BISECTIONS = 24


@dataclass(frozen=True, eq=False)
class Ensemble:
    """One tree or many, as flat arrays over all their nodes; a child comes after its parent.

    An instance goes left at a node when the attribute `tests[test[node]][0]` has a value in
    `tests[test[node]][1]`, which may be any part of its domain. At a leaf, `test` is `LEAF`.

    A class's ideal score is `base` plus the `scores` of the leaves reached, summed exactly. The
    predicted class is never more than `tolerance` below another in ideal score. A tolerance of
    zero promises more: the highest ideal score wins, and the first class wins a tie. `decide`
    gives the class: it maps leaves (rows by trees) to classes with the library's own floats.

    `exact` marks leaves whose sums never round: where all the leaves reached are such, the promise
    of a zero tolerance holds. Without it, a forest's many exact ties would each need a replay.

    A single tree's `scores` only say which class wins; its `graded` scores are the library's, and
    go with the `graded_base`. A lead of one `unit` in ideal score is a lead of 1 in the library's
    raw score.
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
    graded_base: Floats | None = None
    unit: float = 1.0
    link: Link = "leads"

    @cached_property
    def used(self) -> frozenset[int]:
        attributes = self.space.attributes
        return frozenset(p for p, values in self.tests if values and values != attributes[p].domain)

    @cached_property
    def cells(self) -> tuple[Cells, ...]:
        """For each attribute, the cells within which no tree tells values apart. A flag always has
        two, so that a term over a set's codes is exact on them."""
        sets = [[ValueSet.of(1)] if own.flag else [] for own in self.space.attributes]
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
        """The parent of each node, or `LEAF` for a root."""
        splits = np.flatnonzero(self.test != LEAF)
        parents = np.full(len(self.test), LEAF, np.int32)
        parents[self.left[splits]] = splits
        parents[self.right[splits]] = splits
        return parents

    @cached_property
    def _later_starts(self) -> list[tuple[int, ...]]:
        return [cells.starts[1:] for cells in self.cells]

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "compiled"}

    def cut_at(self, sets: Iterable[tuple[int, ValueSet]]) -> "Ensemble":
        """The same model over finer cells, of which these attributes' sets are unions."""
        return replace(self, tests=[*self.tests, *sets])

    def point(self, instance: Instance) -> list[int]:
        # As `Cells.index` does, but without a call for each attribute.
        return list(map(bisect_right, self._later_starts, instance))

    def points(self, instances: Sequence[Instance]) -> NDArray[np.int32]:
        """The `point` of each. A set's thousands of flags are taken together."""
        if isinstance(instances, Population):
            return next(instances.points(self.cells, [slice(None)]))
        first_flag, width = self.space.first_flag, len(self.cells)
        starts = self._later_starts[:first_flag]
        unflagged = [list(map(bisect_right, starts, instance)) for instance in instances]
        points = np.array(unflagged, np.int32).reshape(len(instances), first_flag)
        if first_flag == width:
            return points
        return np.hstack([points, flag_matrix(instances, first_flag, width)])

    def leaves(self, instances: Sequence[Instance]) -> Indices:
        """The leaf that each instance reaches in each tree."""
        return self.compiled.leaves(self.roots, self.points(instances))

    def predict(self, instances: Sequence[Instance]) -> list[int]:
        return self._classes(self.points(instances))

    def predict_parts(self, rows: Population, parts: Iterable[slice]) -> Iterator[list[int]]:
        """The classes of each part of the rows in turn. No instance is made of them."""
        return map(self._classes, rows.points(self.cells, parts))

    def _classes(self, points: NDArray[np.int32]) -> list[int]:
        """A clear lead in the ideal scores settles a class. Only the rest need `decide`."""
        classes = self.compiled.winners(*self._summed, points)
        listed: list[int] = classes.tolist()
        if TOO_CLOSE not in listed:
            return listed
        close = np.flatnonzero(classes == TOO_CLOSE)
        batch_size = max(1, _WALK_SIZE // (len(self.roots) * len(self.base)))
        for start in range(0, len(close), batch_size):
            batch = close[start : start + batch_size]
            classes[batch] = self.decide(self.compiled.leaves(self.roots, points[batch]))
        return classes.tolist()

    @cached_property
    def _summed(self) -> tuple[Indices, Floats, Floats, float]:
        """The roots, scores and base as the core takes them, and the lead that is clear even though
        the core sums in float64."""
        scores = np.ascontiguousarray(self.scores, np.float64)
        sizes = np.where(self.test == LEAF, np.abs(scores).max(axis=1), 0)
        largest_sum = np.maximum.reduceat(sizes, self.roots).sum() + np.abs(self.base).max()
        # Each addition errs by at most 2^-53 of the largest sum, and a lead is of two sums.
        rounding = (len(self.roots) + 2) * 2.0**-51 * float(largest_sum)
        base = np.asarray(self.base, np.float64)
        return self.roots.astype(np.int32), scores, base, self.tolerance + rounding

    def with_replay(self, replay: Predict) -> "Ensemble":
        """An ensemble never needs to ask the library, since `decide` rounds as that does."""
        return self

    def may_round_to(self, instance: Instance, other_class: int) -> bool:
        """Whether the library may give a class that `predict` does not. Here it never may."""
        return False

    def digest_parts(self) -> list[str | memoryview]:
        """The content that a model's digest hashes. Journals store digests, so it cannot change."""
        tests = [(position, values.edges) for position, values in self.tests]
        arrays = self.roots, self.test, self.left, self.right, self.scores, self.base
        packed = [np.ascontiguousarray(array, "<f8").data for array in arrays]
        return [repr((tests, self.tolerance)), *packed]

    def cut_keys(self, position: int) -> list[int]:
        """The keys of an attribute that the model may treat otherwise than the key before."""
        return list(self.cells[position].starts)

    def boundary_instances(
        self, backgrounds: Sequence[Instance], rng: random.Random
    ) -> Iterator[Instance]:
        """Pairs of instances that reach a random split, and leave it by different sides.

        Each is one of the `backgrounds` but for the values that the split's path needs. There are
        no more pairs than backgrounds.
        """
        splits = np.flatnonzero(self.test != LEAF)
        steps = 0
        for index in rng.sample(range(len(splits)), min(len(backgrounds), len(splits))):
            node = int(splits[index])
            box, depth = self._box_reaching(node)
            position, going_left = self.tests[self.test[node]]
            reaching = box.get(position, self.space.attributes[position].domain)
            left, right = reaching & going_left, reaching - going_left
            if left and right and all(box.values()):
                instance = list(rng.choice(backgrounds))
                for tested, allowed in box.items():
                    instance[tested] = allowed.nearest(instance[tested])
                left_key = left.nearest(right.first)
                for key in left_key, right.nearest(left_key):
                    instance[position] = key
                    yield tuple(instance)
            steps += depth
            if steps > _MOST_PATH_STEPS:
                return

    def _box_reaching(self, node: int) -> tuple[dict[int, ValueSet], int]:
        """The values that lead to a node, for each attribute tested above it; and its depth."""
        box: dict[int, ValueSet] = {}
        depth = 0
        while (parent := self.parents[node]) != LEAF:
            position, going_left = self.tests[self.test[parent]]
            allowed = box.get(position, self.space.attributes[position].domain)
            is_left = self.left[parent] == node
            box[position] = allowed & going_left if is_left else allowed - going_left
            node = parent
            depth += 1
        return box, depth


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
        """What this piece adds to the lead of the score `above` over the score `below`.

        The result is the factor of x, the factor of |x|, and an offset. `sign` is `POSSIBLY` for
        the most that the lead can be after rounding, and `SURELY` for the least.
        """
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
    predict: Predict
    link: Link = "leads"

    @cached_property
    def used(self) -> frozenset[int]:
        return frozenset(self.pieces)

    def with_replay(self, replay: Predict) -> "Linear":
        """This form, with a `predict` that asks the library wherever rounding may decide the class.

        The present `predict` must take `replay` as a keyword, as the importer's does.
        """
        return replace(self, predict=partial(cast(Any, self.predict), replay=replay))

    def may_round_to(self, instance: Instance, other_class: int) -> bool:
        """Whether the library may give a class that `predict` does not. It may if the class is
        within rounding of the highest ideal score."""
        scores = list(self.base)
        margin = self.base_error
        for position, pieces in self.pieces.items():
            key = instance[position]
            piece = next(piece for piece in pieces if key in piece.values)
            x = self.space.attributes[position].number(key) if piece.is_sloped else Fraction(0)
            for k, offset in enumerate(piece.offsets):
                scores[k] += offset + piece.slopes[k] * x
            margin += piece.slope_error * abs(x) + piece.offset_error
        return max(scores) - scores[other_class] <= margin

    def digest_parts(self) -> list[str | memoryview]:
        """The content that a model's digest hashes. Journals store digests, so it cannot change."""
        return [content_text((self.pieces, self.base, self.base_error))]

    def cut_keys(self, position: int) -> list[int]:
        """The keys at which an attribute's pieces start and stop."""
        return [edge for piece in self.pieces.get(position, ()) for edge in piece.values.edges]

    def boundary_instances(
        self, backgrounds: Sequence[Instance], rng: random.Random
    ) -> Iterator[Instance]:
        """Instances ever closer to a boundary between classes, found by bisection between
        consecutive `backgrounds` of different classes."""
        classes = self.predict(backgrounds)
        changes = [i for i in range(len(classes) - 1) if classes[i] != classes[i + 1]]
        changes = changes[:_BISECTED_PAIRS]
        if not changes:
            return
        insides = [backgrounds[i] for i in changes]
        outsides = [backgrounds[i + 1] for i in changes]
        inside_classes = [classes[i] for i in changes]
        for _ in range(_BISECTIONS):
            middles = list(map(self._halfway, insides, outsides))
            for pair, predicted in enumerate(self.predict(middles)):
                if predicted == inside_classes[pair]:
                    insides[pair] = middles[pair]
                else:
                    outsides[pair] = middles[pair]
            yield from middles

    def _halfway(self, start: Instance, end: Instance) -> Instance:
        """Where either value is missing, the result keeps that of `start`."""
        return tuple(
            first if MISSING in (first, last) else attribute.domain.nearest((first + last) // 2)
            for attribute, first, last in zip(self.space.attributes, start, end, strict=True)
        )


Form = Rule | Ensemble | Linear
