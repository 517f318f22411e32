"""Trees that score much as a model of another form does, to guide a search."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from obx.models.forms import LEAF, Ensemble, Floats, Indices, Linear
from obx.models.model import Model
from obx.space.attributes import Attribute, Instance
from obx.space.cells import Cells
from obx.space.population import Population
from obx.space.space import Space
from obx.space.valuesets import MISSING, ValueSet

# The trees follow a linear score beyond the table's values, for this many times their range.
# Further out they are flat.
_REACH = 10_000
_HIGHEST_SCORE = Fraction(10**24)

_IMITATING_TREES = 20
_IMITATED_INSTANCES = 4000


def linear_as_trees(form: Linear, cells: Mapping[int, Cells], rows: Population) -> Ensemble:
    """A balanced tree for each attribute, with a leaf for each cell."""
    nodes: list[tuple[int, int, int]] = []
    tests: list[tuple[int, ValueSet]] = []
    scores: list[list[float]] = []

    def add_subtree(position: int, cell_scores: list[list[float]], first: int, stop: int) -> int:
        node = len(nodes)
        nodes.append((LEAF, LEAF, LEAF))
        scores.append(cell_scores[first])
        if stop - first > 1:
            middle = (first + stop) // 2
            left = add_subtree(position, cell_scores, first, middle)
            right = add_subtree(position, cell_scores, middle, stop)
            nodes[node] = (len(tests), left, right)
            tests.append((position, cells[position].values(0, middle - 1)))
        return node

    roots = []
    for position, own_cells in cells.items():
        cell_scores = list(_cell_scores(form, position, own_cells, rows.keys[position]))
        roots.append(add_subtree(position, cell_scores, 0, len(cell_scores)))
    test, left, right = zip(*nodes, strict=True)
    base = np.array(form.base, float)
    return _summing(form.space, roots, test, left, right, tests, np.array(scores), base)


def _cell_scores(
    form: Linear, position: int, cells: Cells, seen: Sequence[int]
) -> Iterator[list[float]]:
    """What the attribute adds to each class's score, at the start of each cell."""
    attribute = form.space.attributes[position]
    reach = _reach(attribute, seen) if attribute.is_numeric else attribute.domain
    for start in cells.starts:
        key = start if start == MISSING else reach.nearest(start)
        piece = next(piece for piece in form.pieces[position] if key in piece.values)
        number = attribute.number(key) if attribute.is_numeric and key != MISSING else 0
        lines = zip(piece.slopes, piece.offsets, strict=True)
        scores = (slope * number + offset for slope, offset in lines)
        yield [float(min(max(score, -_HIGHEST_SCORE), _HIGHEST_SCORE)) for score in scores]


def _reach(attribute: Attribute, seen: Sequence[int]) -> ValueSet:
    # The keys rise, and the last may be the missing value's.
    ends = [attribute.number(key) for key in (*seen[:1], *seen[-2:]) if key != MISSING]
    low = min(ends, default=Fraction(0))
    high = max(ends, default=Fraction(0))
    beyond = _REACH * (high - low + 1)
    reached = attribute.at_least(low - beyond) & attribute.at_most(high + beyond)
    return reached or attribute.domain


def imitating_forest(model: Model, cells: Mapping[int, Cells], row: Instance) -> Ensemble:
    """A forest that learns the model's classes from cells taken at random. The other attributes
    keep the row's values."""
    from sklearn.ensemble import RandomForestClassifier

    positions = list(cells)
    counts = [len(cells[position]) for position in positions]
    drawn = np.random.default_rng(0).integers(counts, size=(_IMITATED_INSTANCES, len(cells)))
    instances, keys = [], list(row)
    for indices in drawn.tolist():
        for position, index in zip(positions, indices, strict=True):
            keys[position] = cells[position].starts[index]
        instances.append(tuple(keys))
    forest = RandomForestClassifier(_IMITATING_TREES, max_depth=12, random_state=0)
    forest.fit(drawn, model.form.predict(instances))

    trees = [estimator.tree_ for estimator in forest.estimators_]
    roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
    tests: dict[tuple[int, ValueSet], int] = {}

    def test_number(column: int, threshold: float) -> int:
        if column < 0:
            return LEAF
        position = positions[column]
        return tests.setdefault((position, cells[position].values(0, int(threshold))), len(tests))

    test = [
        test_number(column, threshold)
        for tree in trees
        for column, threshold in zip(tree.feature.tolist(), tree.threshold.tolist(), strict=True)
    ]
    left = np.concatenate([t.children_left + root for t, root in zip(trees, roots, strict=True)])
    right = np.concatenate([t.children_right + root for t, root in zip(trees, roots, strict=True)])
    scores = np.zeros((len(test), len(model.classes)))
    scores[:, forest.classes_] = np.concatenate([tree.value[:, 0] for tree in trees])
    base = np.zeros(len(model.classes))
    return _summing(model.space, roots, test, left, right, list(tests), scores, base)


def _summing(
    space: Space,
    roots: ArrayLike,
    test: ArrayLike,
    left: ArrayLike,
    right: ArrayLike,
    tests: Sequence[tuple[int, ValueSet]],
    scores: Floats,
    base: Floats,
) -> Ensemble:
    """An ensemble in which the highest sum wins."""
    return Ensemble(
        space=space,
        roots=np.asarray(roots),
        test=np.asarray(test),
        left=np.asarray(left),
        right=np.asarray(right),
        tests=tests,
        scores=scores,
        base=base,
        tolerance=0.0,
        decide=partial(_highest_sum, scores, base),
    )


def _highest_sum(scores: Floats, base: Floats, leaves: Indices) -> Indices:
    return (base + scores[leaves].sum(axis=1)).argmax(axis=1)
