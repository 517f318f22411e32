"""A model of two instances at once, which share all but some attributes.

With K classes, the pair of predictions (a, b) is class `a * K + b`, and its score is the sum of
the two scores. The ordinary provers can then ask for a pair whose predictions differ.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import product
from typing import TYPE_CHECKING

from obx.base.caching import cached_property
from obx.models.model import Model
from obx.models.rules import Rule
from obx.space.attributes import Instance
from obx.space.formulas import ALWAYS, Formula, all_of, any_of, moved, negation
from obx.space.space import Space

if TYPE_CHECKING:
    from obx.models.forms import Ensemble, Indices, Linear, Piece


@dataclass(frozen=True, eq=False)
class Pairs:
    """The second instance's own attributes come after all those of the first."""

    model: Model
    single: Space
    positions: tuple[int, ...]

    @cached_property
    def _copies(self) -> dict[int, int]:
        return {p: len(self.single.attributes) + i for i, p in enumerate(self.positions)}

    @cached_property
    def space(self) -> Space:
        attributes, assumed = self.single.attributes, self.single.assumptions
        return Space(
            (*attributes, *(attributes[position] for position in self.positions)),
            (*assumed, *(replace(a, formula=moved(a.formula, self._copies)) for a in assumed)),
        )

    def joined(self, first: Instance, second: Instance) -> Instance:
        return (*first, *(second[position] for position in self.positions))

    def split(self, pair: Instance) -> tuple[Instance, Instance]:
        first = pair[: len(self.single.attributes)]
        return first, tuple(pair[self._copies.get(p, p)] for p in range(len(first)))

    def leaving(self, classes: Collection[int]) -> tuple[Model, frozenset[int]]:
        """The model of pairs, and its classes in which the first instance gets one of these
        classes, and the second does not get the same."""
        form = self.model.copy
        if isinstance(form, Rule):
            by_class = [negation(form.formula), form.formula]
            return self._by_formulas([by_class[own] for own in classes])
        from obx.models.forms import Linear

        if not isinstance(form, Linear) and len(form.roots) == 1:
            by_class = class_formulas(form, len(self.model.classes))
            return self._by_formulas([by_class[own] for own in classes])
        paired = (
            self._linear(form)
            if isinstance(form, Linear)
            else side_by_side(form, form, self.space, self._copies)
        )
        wanted = frozenset(
            index
            for index, (first, second) in enumerate(self._classes)
            if first in classes and second != first
        )
        return replace(self.model, classes=tuple(range(len(self._classes))), form=paired), wanted

    def _by_formulas(self, classes: Sequence[Formula]) -> tuple[Model, frozenset[int]]:
        differ = any_of(all_of([f, negation(moved(f, self._copies))]) for f in classes)
        return replace(self.model, classes=(False, True), form=Rule(differ)), frozenset({1})

    @cached_property
    def _classes(self) -> list[tuple[int, int]]:
        classes = range(len(self.model.classes))
        return list(product(classes, classes))

    def _linear(self, form: "Linear") -> "Linear":
        from obx.models.forms import Linear, Piece

        def added(scores: Sequence[Fraction], first: int, second: int) -> tuple[Fraction, ...]:
            return tuple(first * scores[a] + second * scores[b] for a, b in self._classes)

        def paired(pieces: Sequence[Piece], first: int, second: int) -> tuple["Piece", ...]:
            return tuple(
                Piece(
                    piece.values,
                    added(piece.slopes, first, second),
                    added(piece.offsets, first, second),
                    (first + second) * piece.slope_error,
                    (first + second) * piece.offset_error,
                )
                for piece in pieces
            )

        def predict(pairs: Sequence[Instance]) -> list[int]:
            predictions = (form.predict(self.split(pair)) for pair in pairs)
            return [a * len(self.model.classes) + b for a, b in predictions]

        pieces = {}
        for position, its in form.pieces.items():
            pieces[position] = paired(its, 1, position not in self._copies)
            if position in self._copies:
                pieces[self._copies[position]] = paired(its, 0, 1)
        return Linear(self.space, pieces, added(form.base, 1, 1), 2 * form.base_error, predict)


def side_by_side(
    one: "Ensemble", other: "Ensemble", space: Space, copies: Mapping[int, int]
) -> "Ensemble":
    """Two ensembles as one, of pairs of classes. The second reads the `copies` of attributes."""
    import numpy as np

    from obx.models.forms import LEAF, Ensemble

    nodes, trees, count = len(one.test), len(one.roots), len(one.base)
    firsts, seconds = np.array(list(product(range(count), repeat=2))).T

    def joined(name: str, offset: int) -> "Indices":
        later = getattr(other, name)
        return np.concatenate([getattr(one, name), np.where(later == LEAF, LEAF, later + offset)])

    def decide(leaves: "Indices") -> "Indices":
        return one.decide(leaves[:, :trees]) * count + other.decide(leaves[:, trees:] - nodes)

    bases = [np.asarray(form.base, dtype=np.float64) for form in (one, other)]
    return Ensemble(
        space,
        joined("roots", nodes),
        joined("test", len(one.tests)),
        joined("left", nodes),
        joined("right", nodes),
        [*one.tests, *((copies.get(p, p), values) for p, values in other.tests)],
        np.concatenate([one.scores[:, firsts], other.scores[:, seconds]]),
        bases[0][firsts] + bases[1][seconds],
        # The last part allows for the rounding of the line above.
        one.tolerance + other.tolerance + float(np.abs(bases).max()) * 2**-50,
        decide,
        None if one.exact is None or other.exact is None else np.append(one.exact, other.exact),
    )


def class_formulas(tree: "Ensemble", count: int) -> list[Formula]:
    """For each class, the paths of a single tree that end in it."""
    import numpy as np

    from obx.models.forms import LEAF

    paths: list[list[Formula]] = [[] for _ in range(count)]
    pending: list[tuple[int, Formula]] = [(int(tree.roots[0]), ALWAYS)]
    while pending:
        node, path = pending.pop()
        if tree.test[node] == LEAF:
            paths[tree.decide(np.array([[node]]))[0]].append(path)
        else:
            goes_left = tree.space.within(*tree.tests[tree.test[node]])
            pending.append((tree.left[node], all_of([path, goes_left])))
            pending.append((tree.right[node], all_of([path, negation(goes_left)])))
    return list(map(any_of, paths))
