"""Instances at which a wrong copy of a model is most likely to show."""

import random
from collections.abc import Iterator, Sequence

import numpy as np

from obx.models.forms import LEAF, Ensemble, Linear
from obx.space.attributes import Instance, float_key
from obx.space.space import Space
from obx.space.valuesets import MISSING, ValueSet

_SWEEP_ROWS = 400
_SPLITS = 400
_ORDINARY = 50
# The work on paths from the roots, and on probes times attributes, stays within these.
_PATH_STEPS = 20_000
_PROBE_CELLS = 200_000


def probes(form: Ensemble | Linear, seed: int = 0) -> list[Instance]:
    """Instances on both sides of the model's thresholds, and at the ends of every domain."""
    rng = random.Random(seed)
    marks = _marks(form, rng)
    rows = max(8, min(_SWEEP_ROWS, _PROBE_CELLS // (3 * max(1, len(marks)))))
    sweep = list(zip(*(_spread(keys, rows, rng) for keys in marks), strict=True))
    if isinstance(form, Linear):
        return sweep + list(_near_boundary(form, sweep))
    return sweep + list(_at_splits(form, sweep, min(_SPLITS, rows), rng))


def _marks(form: Ensemble | Linear, rng: random.Random) -> list[list[int]]:
    """For each attribute, the keys worth trying; those that must be tried come first."""
    marks = []
    for position, attribute in enumerate(form.space.attributes):
        domain = attribute.domain
        if isinstance(form, Ensemble):
            edges = list(form.cells[position].starts)
        else:
            edges = [e for piece in form.pieces.get(position, ()) for e in piece.values.edges]
        keys = [key for edge in edges for key in (edge - 1, edge)]
        if not attribute.is_numeric:
            keys += domain.keys()
        else:
            keys += _ordinary(form.space, position, rng)
        rng.shuffle(keys)
        ends = [MISSING, domain.first, domain.present.last if domain.present else MISSING]
        marks.append([key for key in dict.fromkeys([*ends, *keys]) if key in domain])
    return marks


def _ordinary(space: Space, position: int, rng: random.Random) -> list[int]:
    """Keys of numbers of everyday sizes, which a draw among all keys would hardly ever give."""
    attribute = space.attributes[position]
    present = attribute.domain.present
    low, high = (
        min(max(float(attribute.number(key)), -1e4), 1e4) for key in (present.first, present.last)
    )
    numbers = [rng.uniform(low, high) for _ in range(_ORDINARY)]
    return [round(x) if attribute.kind == "integer" else float_key(x) for x in numbers]


def _spread(keys: Sequence[int], count: int, rng: random.Random) -> list[int]:
    column = [keys[index % len(keys)] for index in range(count)]
    rng.shuffle(column)
    return column


def _at_splits(
    form: Ensemble, backgrounds: Sequence[Instance], count: int, rng: random.Random
) -> Iterator[Instance]:
    """For some nodes, two instances that reach the node and leave it by different sides."""
    splits, parent, steps = np.flatnonzero(form.test != LEAF), form.parents, 0
    for index in rng.sample(range(len(splits)), min(count, len(splits))):
        node = child = int(splits[index])
        position, values = form.tests[form.test[node]]
        box = {position: form.space.attributes[position].domain}
        while (above := parent[child]) != LEAF:
            tested, keys = form.tests[form.test[above]]
            allowed = box.get(tested, form.space.attributes[tested].domain)
            box[tested] = allowed & keys if form.left[above] == child else allowed - keys
            child, steps = above, steps + 1
        sides = [box[position] & values, box[position] - values]
        if all(box.values()) and all(sides):
            instance = list(rng.choice(backgrounds))
            for tested, allowed in box.items():
                instance[tested] = allowed.nearest(instance[tested])
            for key in _facing(*sides):
                instance[position] = key
                yield tuple(instance)
        if steps > _PATH_STEPS:
            return


def _facing(left: ValueSet, right: ValueSet) -> tuple[int, int]:
    """A key of each set, as near to each other as the sets come from the right one's start."""
    first = left.nearest(right.first)
    return first, right.nearest(first)


def _near_boundary(form: Linear, instances: Sequence[Instance]) -> Iterator[Instance]:
    """Instances on either side of the boundary, found by halving between two of other classes."""
    classes = form.predict(instances)
    pairs = [
        (instances[i], instances[i + 1], classes[i])
        for i in range(len(instances) - 1)
        if classes[i] != classes[i + 1]
    ][:8]
    domains = [attribute.domain for attribute in form.space.attributes]
    for _ in range(24 if pairs else 0):
        middles = [tuple(map(_halfway, domains, near, far)) for near, far, _ in pairs]
        pairs = [
            (middle, far, own) if found == own else (near, middle, own)
            for (near, far, own), middle, found in zip(
                pairs, middles, form.predict(middles), strict=True
            )
        ]
        yield from middles


def _halfway(domain: ValueSet, near: int, far: int) -> int:
    return near if MISSING in (near, far) else domain.nearest((near + far) // 2)
