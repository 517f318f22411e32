"""A scorecard's points: one tree for each variable, and one for the intercept."""

import math
from dataclasses import replace
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from obx.models.forms import Ensemble
from obx.models.importers.learner import Learner
from obx.models.importers.scoring import summed
from obx.models.importers.trees import Forest, constant_tree, lookup_tree
from obx.models.options import InDoubt, ModelOptions
from obx.models.pipeline.columns import TracedTable
from obx.models.pipeline.scorecards import ScorecardPoints
from obx.models.pipeline.thresholds import Threshold
from obx.models.pipeline.wrappers import kind_of, require_fitted
from obx.space.space import Space


def as_it_is_cut(loaded: Any, options: ModelOptions) -> tuple[Any, ModelOptions]:
    """A scorecard of classes becomes its points, if the user's cuts can be no probabilities."""
    model = loaded.model if isinstance(loaded, InDoubt) else loaded
    cuts = options.cuts or (() if options.threshold is None else (options.threshold,))
    are_points = any(isinstance(cut, Real) and not 0 <= float(cut) <= 1 for cut in cuts)
    if kind_of(model) != "optbinning.Scorecard" or not are_points:
        return loaded, options
    require_fitted(model)
    if not hasattr(model.estimator_, "classes_"):
        return loaded, options
    points = ScorecardPoints(model)
    in_points = replace(loaded, model=points) if isinstance(loaded, InDoubt) else points
    return in_points, replace(options, threshold=None, cuts=cuts)


def scorecard_points(model: ScorecardPoints) -> Learner:
    return Learner(
        description="a scorecard's points",
        classes=(),
        width=model.width,
        names=None,
        copy=partial(_copy, float(model.scorecard.intercept_)),
    )


def _copy(
    intercept: float, space: Space, table: TracedTable, threshold: Threshold | None
) -> Ensemble:
    trees = []
    for index, column in enumerate(table.columns):
        points = np.unique([value for _, value in column.levels])
        # The first bin is for NaN, which no variable's points are.
        trees.append(lookup_tree([(index, points[:-1])], np.append(points[0], points)[:, None]))
    forest = Forest.of([*trees, constant_tree([intercept])], len(table.columns), 1)
    if threshold and not np.fmod(forest.nodes.value, 1).any():
        # Sums of whole points often lie just on a cut. Halfway to the next, none does.
        halfway = tuple(math.ceil(cut) - 0.5 for cut in threshold.values)
        threshold = replace(threshold, values=halfway)
    return forest.ensemble(space, table.columns, summed(forest, threshold))
