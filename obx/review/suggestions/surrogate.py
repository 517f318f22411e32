"""Any model as trees over cells, close enough to search in."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from obx.explain.context import Context
from obx.models.forms import LEAF, Ensemble, Linear
from obx.review.cuts import weighted_cuts
from obx.review.suggestions.bands import Bands, bands_of, from_key
from obx.review.suggestions.local_search import Flags, Ints, Reals, Trees
from obx.space.attributes import Attribute, Instance
from obx.space.cells import Cells
from obx.space.formulas import Formula, Within, atoms, conjuncts
from obx.space.population import Population
from obx.space.valuesets import MISSING, ValueSet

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
    """Like an `Ensemble`, with each test as an axis and the cells of it that go left."""

    roots: Sequence[int] | Ints
    test: Sequence[int] | Ints
    left: Sequence[int] | Ints
    right: Sequence[int] | Ints
    tests: Sequence[tuple[int, Flags]]
    scores: Reals
    base: Reals


@dataclass(frozen=True, eq=False)
class Surrogate:
    axes: tuple[Axis, ...]
    trees: Trees

    def point(self, instance: Instance) -> list[int]:
        return [axis.start + axis.cells.index(instance[axis.position]) for axis in self.axes]

    def box(self, formula: Formula) -> Flags:
        """The cells that a formula leaves; what it asks across attributes is ignored."""
        box = np.ones(self.trees.starts[-1], dtype=bool)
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
    return Surrogate(axes, _trees(nodes, axes))


def _axes(context: Context, rows: Population) -> Iterator[Axis]:
    form, spec, start = context.model.form, context.spec, 0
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
    tests = [(index[p], axes[index[p]].flags(values)) for p, values in form.tests]
    roots, test, left, right = (
        np.asarray(part, np.int64) for part in (form.roots, form.test, form.left, form.right)
    )
    scores, base = np.asarray(form.scores, float), np.asarray(form.base, float)
    return _Nodes(roots, test, left, right, tests, scores, base)


def _linear_nodes(form: Linear, axes: Sequence[Axis], rows: Population) -> _Nodes:
    """A balanced tree for each axis, with a leaf for each cell."""
    nodes: list[tuple[int, int, int]] = []
    tests: list[tuple[int, Flags]] = []
    scores: list[list[float]] = []

    def grown(number: int, values: list[list[float]], first: int, stop: int) -> int:
        node, middle = (LEAF, LEAF, LEAF), (first + stop) // 2
        if stop - first > 1:
            sides = grown(number, values, first, middle), grown(number, values, middle, stop)
            node = (len(tests), *sides)
            tests.append((number, np.arange(len(values)) < middle))
        nodes.append(node)
        scores.append(values[first])
        return len(nodes) - 1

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
        slopes = piece.slopes or [Fraction(0)] * len(piece.offsets)
        scores = (s * number + o for s, o in zip(slopes, piece.offsets, strict=True))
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
        [(axis, np.arange(len(axes[axis].cells)) <= threshold) for axis, threshold in tests],
        scores,
        np.zeros(scores.shape[1]),
    )


def _trees(nodes: _Nodes, axes: Sequence[Axis]) -> Trees:
    tested, tables, changes, entries = [], [], [np.zeros(0, np.int64)], 0
    for number, flags in nodes.tests:
        stops = np.append(np.flatnonzero(flags[1:] != flags[:-1]) + 1, len(flags))
        changes.append(axes[number].start + np.repeat(stops, np.diff(stops, prepend=0)))
        tested.append(number)
        tables.append(entries - axes[number].start)
        entries += len(flags)
    test = np.asarray(nodes.test, np.int64)
    return Trees(
        np.array([*(axis.start for axis in axes), axes[-1].span.stop], np.int64),
        np.array(nodes.roots, np.int64),
        # A leaf's test is -1, which picks the entry at the end.
        np.array([*tested, LEAF], np.int64)[test],
        np.array(nodes.left, np.int64),
        np.array(nodes.right, np.int64),
        np.array([*tables, 0], np.int64)[test],
        np.concatenate([np.zeros(0, bool), *(flags for _, flags in nodes.tests)]),
        np.concatenate(changes),
        np.array(nodes.scores, order="C"),
        np.array(nodes.base),
    )
