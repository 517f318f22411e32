"""scikit-learn's estimators that are made of other estimators: AdaBoost, bagging and voting."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from obx.base.errors import UnsupportedModelError
from obx.models.forms import Ensemble, Floats, Indices
from obx.models.importers.from_sklearn import as_float32, tree_nodes
from obx.models.importers.learner import Learner, fitted_names, own_classes, with_tree_count
from obx.models.importers.scoring import Boost, SoftVote, boosted, mean_shares, soft_vote
from obx.models.importers.trees import Forest, Nodes
from obx.models.model import WITHOUT_PROOFS
from obx.models.pipeline.columns import TracedTable
from obx.models.pipeline.thresholds import Threshold
from obx.models.pipeline.wrappers import sklearn_name
from obx.space.space import Space

_TREES = (
    "DecisionTreeClassifier",
    "DecisionTreeRegressor",
    "ExtraTreeClassifier",
    "ExtraTreeRegressor",
)
_FORESTS = ("RandomForestClassifier", "ExtraTreesClassifier")


def adaboost(model: Any) -> Learner:
    if getattr(model, "algorithm", None) == "SAMME.R":
        raise UnsupportedModelError("AdaBoost's algorithm SAMME.R is not supported; use SAMME")
    return _learner(model, "an AdaBoost ensemble", _TREES, _adaboost)


def bagging(model: Any) -> Learner:
    return _learner(model, "a bagged ensemble", _TREES, _bagging)


def voting(model: Any) -> Learner:
    kind = f"a {model.voting} vote"
    if model.voting == "hard":
        return _learner(model, kind, _TREES, _hard_voting)
    return _learner(model, kind, _TREES + _FORESTS, _soft_voting)


def _learner(model: Any, kind: str, allowed: Sequence[str], copy: Any) -> Learner:
    for member in model.estimators_:
        if sklearn_name(member) not in allowed or _encodes_categories(member):
            raise UnsupportedModelError(
                f"{type(model).__name__} of {type(member).__name__} is not supported, as its votes "
                f"are no sum of trees. {WITHOUT_PROOFS}"
            )
    tree_count = sum(len(_trees(member)) for member in model.estimators_)
    return Learner(
        description=with_tree_count(kind, tree_count),
        width=model.n_features_in_,
        names=fitted_names(model),
        classes=own_classes(model),
        copy=partial(copy, model),
    )


def _encodes_categories(member: Any) -> bool:
    return any(getattr(each, "_preprocessor", None) for each in [member, *_trees(member)])


def _trees(member: Any) -> list[Any]:
    return list(getattr(member, "estimators_", [member]))


def _votes(tree: Any, classes: int, weight: float, against: float) -> Nodes:
    """A tree whose leaves give `weight` to the class that it predicts, and `against` to others."""
    nodes = tree_nodes(tree, classes)
    is_own = nodes.value.argmax(axis=1)[:, None] == np.arange(classes)
    return replace(nodes, value=np.where(is_own, weight, against))


def _adaboost(
    model: Any, space: Space, table: TracedTable, threshold: Threshold | None
) -> Ensemble:
    columns = as_float32(table)
    classes = len(model.classes_)
    weights = model.estimator_weights_
    for column in columns:
        column.require_present("AdaBoostClassifier")
    pairs = zip(model.estimators_, weights, strict=False)
    trees = [_votes(tree, classes, w, against=-1 / (classes - 1) * w) for tree, w in pairs]
    forest = Forest.of(trees, len(columns), classes)
    values, roots, leaf = forest.nodes.value, forest.roots, forest.is_leaf
    if classes > 2:
        scoring = soft_vote(values, roots, leaf, threshold=None, divisor=weights.sum())
        return forest.ensemble(space, columns, scoring)
    boost = Boost.single(values[:, 1], len(roots), 0.0, threshold)
    response = partial(_second_share, model._compute_proba_from_decision)
    boost = replace(boost, divisor=weights.sum() / 2, response=response)
    return forest.ensemble(space, columns, boosted(boost, roots, leaf))


def _second_share(probabilities: Any, raw: Floats) -> Floats:
    return probabilities(raw, 2)[:, 1]


def _bagging(model: Any, space: Space, table: TracedTable, threshold: Threshold | None) -> Ensemble:
    columns = as_float32(table)
    classes = len(own_classes(model))
    trees = []
    for tree, features in zip(model.estimators_, model.estimators_features_, strict=True):
        # A tree's sample may lack some classes. A regressor's value is the second class's share.
        own = tree.classes_.astype(int) if classes else [1]
        nodes = tree_nodes(tree, len(own))
        shares = np.zeros((len(nodes.left), max(2, classes)))
        shares[:, own] = nodes.value
        trees.append(replace(nodes, column=features[nodes.column.clip(0)], value=shares))
    forest = Forest.of(trees, len(columns), classes)
    return forest.ensemble(space, columns, mean_shares(forest, forest.nodes.value, threshold))


@dataclass(frozen=True, eq=False)
class _MeanOfMeans(SoftVote):
    """The weighted mean of the votes of some forests. `sizes` has each forest's number of trees."""

    sizes: Sequence[int]
    weights: Sequence[float] | None

    def total(self, leaves: Indices) -> Floats:
        members = (leaves[:, a:b] for a, b in pairwise([0, *accumulate(self.sizes)]))
        means = [SoftVote(self.shares, None, own.shape[1]).total(own) for own in members]
        return np.average(means, axis=0, weights=self.weights)


def _hard_voting(
    model: Any, space: Space, table: TracedTable, threshold: Threshold | None
) -> Ensemble:
    columns = as_float32(table)
    classes = len(model.classes_)
    if threshold:
        raise UnsupportedModelError("a hard vote has no probability to cut")
    pairs = zip(model.estimators_, _member_weights(model), strict=True)
    trees = [_votes(tree, classes, weight, against=0.0) for tree, weight in pairs]
    forest = Forest.of(trees, len(columns), classes)
    scoring = soft_vote(forest.nodes.value, forest.roots, forest.is_leaf, threshold=None, divisor=1)
    return forest.ensemble(space, columns, scoring)


def _soft_voting(
    model: Any, space: Space, table: TracedTable, threshold: Threshold | None
) -> Ensemble:
    columns = as_float32(table)
    classes = len(model.classes_)
    members = list(map(_trees, model.estimators_))
    trees = [tree_nodes(tree, classes) for member in members for tree in member]
    forest = Forest.of(trees, len(columns), classes)
    shares = forest.nodes.value
    # Each tree's shares are scaled so that their plain mean is the weighted mean of the members.
    sizes = list(map(len, members))
    weights = _member_weights(model)
    tree_factors = np.repeat(weights / sizes / weights.sum() * len(trees), sizes)
    node_factors = np.repeat(tree_factors, np.diff(forest.roots, append=len(shares)))
    scaled = shares * node_factors[:, None]
    decide = _MeanOfMeans(shares, threshold, 1, sizes=sizes, weights=model._weights_not_none)
    return forest.ensemble(space, columns, mean_shares(forest, scaled, threshold, decide))


def _member_weights(model: Any) -> Floats:
    given = model._weights_not_none
    return np.ones(len(model.estimators_)) if given is None else np.array(given, np.float64)
