"""Any model as trees over cells, close enough to search in."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from obx.context.context import Context
from obx.models.forms import LEAF, Ensemble, Linear
from obx.native.core import MOST_WORTH, Score, Trees
from obx.review.cuts import weighted_cuts
from obx.review.suggestions.bands import Bands, bands_of, from_key
from obx.space.attributes import Attribute, Instance
from obx.space.cells import Cells
from obx.space.formulas import Formula, Within, atoms, conjuncts
from obx.space.population import Population
from obx.space.valuesets import MISSING, ValueSet

Ints = NDArray[np.int32]
Reals = NDArray[np.float64]
Flags = NDArray[np.bool_]

# A linear score is followed this many times the table's range beyond it, and is flat from there.
_REACH, _HIGHEST_SCORE = 10_000, Fraction(10**24)
_IMITATING_TREES, _IMITATED_INSTANCES = 20, 4000


@dataclass(frozen=True, eq=False)
class Axis:
    """An attribute that the model uses. Its cells are finer than its bands, and are numbered
    from `start` in the line of all cells."""

    position: int
    bands: Bands
    cells: Cells
    start: int

    @property
    def span(self) -> slice:
        return slice(self.start, self.start + len(self.cells))

    def flags(self, values: ValueSet) -> Flags:
        edges = self.cells.edges(values)
        return np.searchsorted(edges, np.arange(len(self.cells)), side="right") % 2 == 1


@dataclass(frozen=True, eq=False)
class _Nodes:
    """Like an `Ensemble`, with each test as an axis and the edges of its cells that go left."""

    roots: ArrayLike
    test: ArrayLike
    left: ArrayLike
    right: ArrayLike
    tests: Sequence[tuple[int, Sequence[int]]]
    scores: Reals
    base: Reals


class Surrogate:
    """A point is a cell of each axis, numbered in the line of all `cells`."""

    def __init__(self, axes: tuple[Axis, ...], nodes: _Nodes) -> None:
        self.axes, self.cells, self.trees = axes, axes[-1].span.stop, np.size(nodes.roots)
        self._nodes, self._starts = nodes, np.array([axis.start for axis in axes], np.int32)
        sizes = [len(axis.cells) for axis in axes]
        self._trees = Trees(sizes, nodes.tests, nodes.test, nodes.left, nodes.right)
        self._rivals = cache(self._leads_over)

    def climb(self, box: Flags, predicted: int, peak: Ints, climbs: int, leads: Reals) -> None:
        """Raise `leads` to the highest lead that local search finds for each cell of the box. The
        first climb starts from `peak`, which ends as the highest point; the others at random."""
        rivals, start, highest = self._rivals(predicted), peak - self._starts, -np.inf
        for score, line in rivals:
            point = start.astype(np.int32)
            score.climb(box, point, -(-climbs // len(rivals)), line, leads)
            if leads.max() > highest:
                highest, peak[:] = leads.max(), point + self._starts

    def _leads_over(self, predicted: int) -> list[tuple[Score, tuple[float, float]]]:
        """Each rival's lead as a score, with the line from that to the model's own units."""
        nodes, found = self._nodes, []
        for rival in set(range(len(nodes.base))) - {predicted}:
            leads = (nodes.scores[:, rival] - nodes.scores[:, predicted]) * np.equal(
                nodes.test, LEAF
            )
            unit = float(np.abs(leads).max()) / MOST_WORTH or 1.0
            score = Score(self._trees, nodes.roots, np.trunc(leads / unit))
            found.append((score, (unit, nodes.base[rival] - nodes.base[predicted])))
        return found

    def point(self, instance: Instance) -> list[int]:
        return [axis.start + axis.cells.index(instance[axis.position]) for axis in self.axes]

    def box(self, formula: Formula) -> Flags:
        """The cells that a formula leaves; what it asks across attributes is ignored."""
        box = np.ones(self.cells, dtype=bool)
        for part in conjuncts(formula):
            for axis in self.axes:
                if isinstance(part, Within) and part.position == axis.position:
                    box[axis.span] &= axis.flags(part.values)
        return box


def surrogate_of(context: Context, rows: Population) -> Surrogate:
    form, axes = context.model.form, tuple(_axes(context, rows))
    if isinstance(form, Linear):
        nodes = _linear_nodes(form, axes, rows)
    elif isinstance(form, Ensemble):
        nodes = _ensemble_nodes(form, axes)
    else:
        nodes = _imitating_nodes(context, axes, rows)
    return Surrogate(axes, nodes)


def _axes(context: Context, rows: Population) -> Iterator[Axis]:
    form, spec, start = context.model.copy, context.spec, 0
    weights = weighted_cuts(form)
    conditions = [*(m.condition for m in spec.mappings), *spec.space.assumptions]
    parts = [a for c in conditions for a in atoms(c.formula) if isinstance(a, Within)]
    tested = {position for position, _ in form.tests} if isinstance(form, Ensemble) else form.used
    for position in sorted(tested):
        attribute, cuts = spec.space.attributes[position], weights.get(position, Counter())
        familiar = [part.values for part in parts if part.position == position]
        bands = bands_of(attribute, cuts, familiar, rows.keys[position])
        starts = [*bands.cells.starts, *cuts]
        if not cuts and attribute.is_numeric:
            # A score that is linear in the value is highest at one end of a band.
            starts += [key - 1 for key in (*starts, attribute.domain.present.last + 1)]
        cells = Cells.cut(attribute.domain, map(from_key, starts))
        yield Axis(position, bands, cells, start)
        start += len(cells)


def _ensemble_nodes(form: Ensemble, axes: Sequence[Axis]) -> _Nodes:
    index = {axis.position: number for number, axis in enumerate(axes)}
    tests = [(index[p], axes[index[p]].cells.edges(values)) for p, values in form.tests]
    scores, base = np.asarray(form.scores, float), np.asarray(form.base, float)
    return _Nodes(form.roots, form.test, form.left, form.right, tests, scores, base)


def _linear_nodes(form: Linear, axes: Sequence[Axis], rows: Population) -> _Nodes:
    """A balanced tree for each axis, with a leaf for each cell."""
    nodes: list[tuple[int, int, int]] = []
    tests: list[tuple[int, list[int]]] = []
    scores: list[list[float]] = []

    def grown(number: int, values: list[list[float]], first: int, stop: int) -> int:
        at, middle = len(nodes), (first + stop) // 2
        nodes.append((LEAF, LEAF, LEAF))
        scores.append(values[first])
        if stop - first > 1:
            sides = grown(number, values, first, middle), grown(number, values, middle, stop)
            nodes[at] = (len(tests), *sides)
            tests.append((number, [0, middle]))
        return at

    roots = []
    for number, axis in enumerate(axes):
        values = list(_linear_scores(form, axis, rows.keys[axis.position]))
        roots.append(grown(number, values, 0, len(values)))
    test, left, right = zip(*nodes, strict=True)
    return _Nodes(roots, test, left, right, tests, np.array(scores), np.array(form.base, float))


def _linear_scores(form: Linear, axis: Axis, seen: Sequence[int]) -> Iterator[list[float]]:
    attribute = axis.bands.attribute
    reach = _reach(attribute, seen) if attribute.is_numeric else attribute.domain
    for start in axis.cells.starts:
        key = start if start == MISSING else reach.nearest(start)
        piece = next(piece for piece in form.pieces[axis.position] if key in piece.values)
        number = attribute.number(key) if attribute.is_numeric and key != MISSING else 0
        scores = (s * number + o for s, o in zip(piece.slopes, piece.offsets, strict=True))
        yield [float(min(max(score, -_HIGHEST_SCORE), _HIGHEST_SCORE)) for score in scores]


def _reach(attribute: Attribute, seen: Sequence[int]) -> ValueSet:
    numbers = [attribute.number(key) for key in (*seen[:1], *seen[-2:]) if key != MISSING]
    low, high = min(numbers, default=Fraction(0)), max(numbers, default=Fraction(0))
    beyond = _REACH * (high - low + 1)
    return attribute.at_least(low - beyond) & attribute.at_most(high + beyond) or attribute.domain


def _imitating_nodes(context: Context, axes: Sequence[Axis], rows: Population) -> _Nodes:
    """A rule has no scores, so a forest learns it from cells taken at random."""
    from sklearn.ensemble import RandomForestClassifier

    random = np.random.default_rng(0)
    cells = random.integers(
        [len(axis.cells) for axis in axes], size=(_IMITATED_INSTANCES, len(axes))
    )
    instances, keys = [], list(rows[0])
    for indices in cells.tolist():
        for axis, index in zip(axes, indices, strict=True):
            keys[axis.position] = axis.cells.starts[index]
        instances.append(tuple(keys))
    forest = RandomForestClassifier(_IMITATING_TREES, max_depth=12, random_state=0)
    forest.fit(cells, context.model.form.predict(instances))
    trees = [estimator.tree_ for estimator in forest.estimators_]
    roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
    tests: dict[tuple[int, float], int] = {}
    test = [
        LEAF if axis < 0 else tests.setdefault((axis, threshold), len(tests))
        for tree in trees
        for axis, threshold in zip(tree.feature.tolist(), tree.threshold.tolist(), strict=True)
    ]
    scores = np.zeros((len(test), len(context.model.classes)))
    scores[:, forest.classes_] = np.concatenate([tree.value[:, 0] for tree in trees])
    return _Nodes(
        roots,
        test,
        np.concatenate([t.children_left + root for t, root in zip(trees, roots, strict=True)]),
        np.concatenate([t.children_right + root for t, root in zip(trees, roots, strict=True)]),
        [(axis, [0, int(threshold) + 1]) for axis, threshold in tests],
        scores,
        np.zeros(scores.shape[1]),
    )
