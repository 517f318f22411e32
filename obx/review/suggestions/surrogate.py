"""Any model as trees over cells, close enough to search in."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from obx.context.context import Context
from obx.models.forms import LEAF, Ensemble
from obx.native.core import MOST_WORTH, Score, Trees
from obx.review.cuts import weighted_cuts
from obx.review.suggestions.bands import Bands, bands_of, from_key
from obx.space.attributes import Instance
from obx.space.cells import Cells
from obx.space.formulas import Formula, Within, atoms, conjuncts
from obx.space.population import Population
from obx.space.valuesets import ValueSet

Ints = NDArray[np.int32]
Reals = NDArray[np.float64]
Flags = NDArray[np.bool_]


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


class Surrogate:
    """Trees over the cells of the axes. A point has one cell of each axis, and the cells of all
    axes are numbered in one line."""

    def __init__(self, axes: tuple[Axis, ...], ensemble: Ensemble) -> None:
        self.axes = axes
        self.cells = axes[-1].span.stop
        self.trees = len(ensemble.roots)
        self._ensemble = ensemble
        self._starts = np.array([axis.start for axis in axes], np.int32)
        numbers = {axis.position: number for number, axis in enumerate(axes)}
        tests = [
            (numbers[position], axes[numbers[position]].cells.edges(values))
            for position, values in ensemble.tests
        ]
        sizes = [len(axis.cells) for axis in axes]
        self._trees = Trees(sizes, tests, ensemble.test, ensemble.left, ensemble.right)
        self._rivals = cache(self._leads_over)

    def climb(self, box: Flags, predicted: int, peak: Ints, climbs: int, leads: Reals) -> None:
        """Raise `leads` to the highest lead that local search finds for each cell of the box. The
        first climb starts from `peak`, which ends as the highest point; the others at random."""
        rivals = self._rivals(predicted)
        climbs_for_each = math.ceil(climbs / len(rivals))
        start, highest = peak - self._starts, -np.inf
        for score, to_model_units in rivals:
            point = start.astype(np.int32)
            score.climb(box, point, climbs_for_each, to_model_units, leads)
            if leads.max() > highest:
                highest = leads.max()
                peak[:] = point + self._starts

    def _leads_over(self, predicted: int) -> list[tuple[Score, tuple[float, float]]]:
        """Each rival's lead as a score in whole numbers, with the factor and the offset that turn
        it into the model's own units."""
        ensemble, found = self._ensemble, []
        scores, base = np.asarray(ensemble.scores, float), np.asarray(ensemble.base, float)
        for rival in set(range(len(base))) - {predicted}:
            leads = (scores[:, rival] - scores[:, predicted]) * (ensemble.test == LEAF)
            unit = float(np.abs(leads).max()) / MOST_WORTH or 1.0
            score = Score(self._trees, ensemble.roots, np.trunc(leads / unit))
            found.append((score, (unit, base[rival] - base[predicted])))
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
    axes = tuple(_axes(context, rows))
    cells = {axis.position: axis.cells for axis in axes}
    return Surrogate(axes, context.backend.as_trees(cells, rows))


def _axes(context: Context, rows: Population) -> Iterator[Axis]:
    spec, start = context.spec, 0
    weights = weighted_cuts(context.model)
    conditions = [*(mapping.condition for mapping in spec.mappings), *spec.space.assumptions]
    all_atoms = (atom for condition in conditions for atom in atoms(condition.formula))
    parts = [atom for atom in all_atoms if isinstance(atom, Within)]
    tested = {test.position for test in context.backend.weighted_tests()}
    for position in sorted(tested | context.model.form.used):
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
