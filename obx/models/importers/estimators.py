"""Importing a fitted estimator: unwrap it, trace its steps, copy its classifier, check the copy."""

import importlib
import warnings
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from obx.base.digests import digest
from obx.base.errors import LimitError, ModelError, ObxError, UnsupportedModelError
from obx.models.importers.bands import chosen_bands
from obx.models.importers.import_check import ImportCheck
from obx.models.importers.learner import BareBooster, Learner, first_line, fitted_names
from obx.models.importers.probes import probes
from obx.models.importers.replay import Replay
from obx.models.importers.shortcut import Shortcut
from obx.models.importers.sparse_input import (
    has_gaps_for_zeros,
    require_no_stored_zeros,
    sparse_caveats,
)
from obx.models.importers.trees import damaged
from obx.models.model import SCORE_METHODS, WITHOUT_PROOFS, Decision, Model, ScoreMethod
from obx.models.options import InDoubt, ModelOptions, OtherVersion, loading_caveats
from obx.models.pipeline.categories import (
    unseen_categories,
    with_dropped_categories,
    with_trained_values,
)
from obx.models.pipeline.columns import SourceColumn, TracedTable
from obx.models.pipeline.inputs import (
    Feed,
    are_numbered,
    note_data,
    order_caveats,
    require_attributes,
    sources_by_name,
    sources_in_order,
)
from obx.models.pipeline.steps import require_supported, trace
from obx.models.pipeline.thresholds import Threshold
from obx.models.pipeline.wrappers import (
    LINEAR_CLASSIFIERS,
    Parts,
    is_passthrough,
    kind_of,
    require_fitted,
    sklearn_name,
    unwrap,
)
from obx.space.attributes import Instance
from obx.space.space import Space
from obx.tables.foreign import as_pandas, is_frame, is_sparse, spread_sample
from obx.tables.gaps import unknown_gap_in
from obx.tables.sources import attribute_order

MAX_COLUMNS = 100_000


_LINEAR = (
    *LINEAR_CLASSIFIERS,
    "BayesianRidge",
    "ElasticNet",
    "ElasticNetCV",
    "GammaRegressor",
    "HuberRegressor",
    "Lasso",
    "LassoCV",
    "LinearRegression",
    "LinearSVR",
    "PoissonRegressor",
    "QuantileRegressor",
    "Ridge",
    "RidgeCV",
    "SGDRegressor",
    "SVC",
    "SVR",
    "TweedieRegressor",
)
# The importer of each kind of model, loaded only for such a model. * is Classifier or Regressor.
_FAMILIES = {
    "sklearn.DecisionTree*": "from_sklearn.voting_trees",
    "sklearn.ExtraTree*": "from_sklearn.voting_trees",
    "sklearn.ExtraTrees*": "from_sklearn.voting_trees",
    "sklearn.RandomForest*": "from_sklearn.voting_trees",
    "imblearn.BalancedRandomForestClassifier": "from_sklearn.voting_trees",
    "sklearn.GradientBoosting*": "from_sklearn.gradient_boosting",
    "sklearn.HistGradientBoosting*": "from_sklearn.histogram_boosting",
    "sklearn.AdaBoostClassifier": "from_committees.adaboost",
    "sklearn.Bagging*": "from_committees.bagging",
    "sklearn.VotingClassifier": "from_committees.voting",
    "sklearn.OneVsRestClassifier": "linear.one_against_the_rest",
    **{f"sklearn.{name}": "linear.linear_model" for name in _LINEAR},
    "xgboost.XGB*": "from_xgboost.xgboost_model",
    "xgboost.XGBRF*": "from_xgboost.xgboost_model",
    "obx.XGBoostBooster": "from_xgboost.xgboost_model",
    "lightgbm.LGBM*": "from_lightgbm.lightgbm_model",
    "obx.LightGBMBooster": "from_lightgbm.lightgbm_model",
    "catboost.CatBoost*": "from_catboost.catboost_model",
    "catboost.CatBoost": "from_catboost.general_model",
    "interpret.ExplainableBoosting*": "from_interpret.boosting_machine",
}
_IMPORTERS = {
    kind.replace("*", role): importer
    for kind, importer in _FAMILIES.items()
    for role in ("Classifier", "Regressor")
}
_BOOSTERS = {
    "xgboost.Booster": "from_xgboost.XGBoostBooster",
    "lightgbm.Booster": "from_lightgbm.LightGBMBooster",
}


@dataclass(frozen=True)
class Layout:
    """A model taken apart, with the names or the number of the columns that it is given."""

    model: Any
    parts: Parts
    learner: Learner
    names: tuple[str, ...] | None
    width: int

    @staticmethod
    def of(model: Any) -> "Layout":
        model = as_classifier(model)
        parts = unwrap(model)
        classifier = parts.classifier
        if kind_of(classifier) not in _IMPORTERS:
            raise UnsupportedModelError(
                f"{type(classifier).__name__} is not a supported classifier; see docs/models.md. "
                f"{WITHOUT_PROOFS}"
            )
        require_fitted(classifier)
        learner = _load(_IMPORTERS[kind_of(classifier)])(classifier)
        learner = replace(learner, classes=parts.classes or learner.classes)
        first = next(_working_steps(parts.steps), None)
        names, width = learner.names, learner.width
        if first is not None:
            require_supported(first)
            names = fitted_names(first)
            width = len(names) if names else first.n_features_in_
        if width > MAX_COLUMNS:
            raise LimitError(f"the model has {width:,} columns; the limit is {MAX_COLUMNS:,}")
        return Layout(model, parts, learner, names, width)

    @property
    def underscores_names(self) -> bool:
        return self.learner.underscores_names and self.names is self.learner.names

    def goes_by_name(self, available: Collection[str]) -> bool:
        """Whether columns are matched to attributes by name. Columns called 0, 1, … are matched by
        their order instead, unless those names are `available`."""
        names = self.names
        return names is not None and (not are_numbered(names) or names[0] in available)

    def sources(self, space: Space, order: Sequence[str] | None) -> list[SourceColumn]:
        if self.names is None or not self.goes_by_name(space.positions):
            return sources_in_order(space, self.names or list(map(str, range(self.width))), order)
        if order is not None:
            raise ModelError("columns is for a model fitted without names, and this one has them")
        return sources_by_name(space, self.names, self.underscores_names)

    def traced(self, sources: Sequence[SourceColumn], is_sparse: bool = False) -> TracedTable:
        """The columns that reach the classifier. The sources that they need are marked as read."""
        self._note_dtypes_and_gaps(sources)
        given = TracedTable(tuple(source.column() for source in sources))
        table = trace(self.parts.steps, given.sparsified() if is_sparse else given)
        if len(table.columns) != self.learner.width:
            raise ModelError(
                f"the pipeline makes {len(table.columns)} columns, "
                f"but its classifier was fitted on {self.learner.width}"
            )
        for column in table.columns:
            column.source.read = True
        return table

    def _note_dtypes_and_gaps(self, sources: Sequence[SourceColumn]) -> None:
        """Only a later step may show that a column's gaps are None, or that its integers become
        float32. The earlier steps need to know, so all steps are first traced with no values."""
        blanks = [
            SourceColumn(source.name, is_float32=source.is_float32, is_narrow=source.is_narrow)
            for source in sources
        ]
        trace(self.parts.steps, TracedTable(tuple(blank.column() for blank in blanks)))
        for source, blank in zip(sources, blanks, strict=True):
            source.missing_as = blank.missing_as
            source.is_float32, source.is_narrow = blank.is_float32, blank.is_narrow

    def surveyed(self) -> list[SourceColumn]:
        """What the model asks of each column, before any attribute is known."""
        sources = [SourceColumn(name) for name in self.names or map(str, range(self.width))]
        self.learner.encode(self.traced(sources))
        return sources


def import_estimator(estimator: Any, space: Space, options: ModelOptions, data: Any) -> Model:
    with inspecting(estimator):
        layout = Layout.of(estimator)
        learner = layout.learner
        chosen, labels = chosen_bands(layout.model, learner.classes, options)
        sources = layout.sources(space, options.columns)
        frame = as_pandas(data, space) if is_frame(data) else None
        if frame is not None:
            note_data(sources, frame)
        if is_sparse(data):
            require_no_stored_zeros(data, learner)
            for source in sources:
                source.is_float32 = data.dtype == "float32"
        for source in sources:
            source.holds_codes = options.category_codes
        is_given_sparse = is_sparse(data) and _may_take_matrices(layout, space)
        table = layout.traced(sources, is_given_sparse)
        require_attributes(sources, space)
        threshold = layout.parts.deciding_threshold(chosen)
        form = learner.copy(space, learner.encode(table), threshold)
        if not is_given_sparse and has_gaps_for_zeros(form, sources, learner, is_sparse(data)):
            is_given_sparse = True
            table = layout.traced(sources, is_given_sparse)
            form = learner.copy(space, learner.encode(table), threshold)

    trained = with_trained_values(space, sources)
    if frame is not None:
        trained = with_dropped_categories(trained, sources, frame)
    unseen = tuple(unseen_categories(trained, sources))

    feed = Feed(sources, named=layout.names is not None, is_sparse=is_given_sparse)
    replay = Replay(layout.model, feed, learner.classes, chosen, _score_methods(layout))
    instances = probes(form)
    form = form.with_replay(replay)
    steps = tuple(_working_steps(layout.parts.steps))
    check = ImportCheck(form, labels, table, steps, predict=replay.on_rows)
    check.on_instances(instances, replay.rows(instances))
    if is_frame(data):
        _require_trained_gaps(trained, data)
        check.on_data(data, feed)

    caveats = [source.caveat for source in sources if source.caveat]
    caveats += loading_caveats(estimator)
    caveats += sparse_caveats(form, learner, is_given_sparse, is_sparse(data))
    order = None
    if not layout.goes_by_name(space.positions):
        order = tuple(source.label for source in sources)
    if order and options.columns is None:
        order_in_data = None if data is None else attribute_order(space, data)
        caveats += order_caveats(sources, order_in_data)

    cuts = _cuts(layout, chosen)
    sample = spread_sample(data) if is_frame(data) else None
    return Model(
        description=learner.description,
        classes=labels,
        form=form,
        replay=replay,
        scores=replay.scores,
        digest=digest([repr(labels), *form.digest_parts()]),
        space=trained,
        columns=order,
        caveats=tuple(caveats),
        warnings=unseen,
        cuts=cuts,
        recut=partial(_recut, estimator, space, options, sample) if cuts else None,
        decision=repr(threshold),
        scored_by=replay.scored_by,
        response=replay.response if replay.has_bands else None,
        has_arithmetic=any(column.operations for column in table.columns),
        trained_with_gaps=None if is_given_sparse else _trained_with_gaps(learner, table),
        probes=instances,
        scored_decisions=_quickest_decisions(layout, replay, table, instances),
    )


def _may_take_matrices(layout: Layout, space: Space) -> bool:
    """An estimator that has names was fitted on a frame, but a booster's matrix may have them."""
    is_booster = isinstance(layout.model, BareBooster) and layout.learner.reads_unstored_as_missing
    return is_booster or not layout.goes_by_name(space.positions)


def _quickest_decisions(
    layout: Layout, replay: Replay, table: TracedTable, probes: Sequence[Instance]
) -> Callable[[Sequence[Instance]], list[Decision]]:
    """The shortcut is for plain numbers. A library may read a sparse matrix or categories otherwise
    than an array, and a wrapper may have a say in the class."""
    is_last_step = sklearn_name(layout.model) == "Pipeline" and (
        layout.model.steps[-1][1] is layout.parts.classifier
    )
    has_categories = any(column.source.categories is not None for column in table.columns)
    if not is_last_step or table.sparse or has_categories:
        return replay.decisions
    return Shortcut(replay, layout.parts.classifier, table, probes)


def _trained_with_gaps(learner: Learner, table: TracedTable) -> frozenset[int] | None:
    if learner.gap_columns is None:
        return None
    return frozenset(table.columns[index].source.position for index in learner.gap_columns)


def _require_trained_gaps(space: Space, data: Any) -> None:
    if problem := unknown_gap_in(space, data):
        raise UnsupportedModelError(problem)


def _score_methods(layout: Layout) -> tuple[ScoreMethod, ...]:
    return SCORE_METHODS if layout.parts.calibration else layout.learner.score_methods


def _cuts(layout: Layout, chosen: Threshold | None) -> tuple[float, ...]:
    """The cuts between the classes: in the second class's probability if the model has one, and
    else in its score. There are none if the classes are not bands of that number."""
    classes = layout.learner.classes
    has_probability = hasattr(layout.model, "predict_proba") and bool(classes)
    threshold = chosen or layout.parts.threshold
    if threshold is None:
        default_cut = 0.5 if has_probability else 0.0
        return (default_cut,) if len(classes) == 2 else ()
    if threshold.of_probability != has_probability:
        return ()
    cuts = tuple(map(float, threshold.values))
    if threshold.positive:
        return cuts
    # The threshold is on the first class. The two probabilities add up to 1, and the scores to 0.
    total = 1.0 if has_probability else 0.0
    return tuple(total - cut for cut in cuts)


def _recut(
    estimator: Any, space: Space, options: ModelOptions, data: Any, cuts: Sequence[float]
) -> Model:
    moved = replace(options, classes=None, threshold=None, cuts=cuts)
    return import_estimator(estimator, space, moved, data)


@contextmanager
def inspecting(estimator: object) -> Iterator[None]:
    """Turn any error in reading an estimator into one of obx's. A file can hold an estimator whose
    fitted attributes are absent or of any shape, and the libraries raise their own errors over
    them."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except RecursionError:
        raise LimitError("the model's pipelines are nested too deeply") from None
    except ObxError:
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {first_line(error)}"
        if isinstance(estimator, OtherVersion):
            raise ModelError(
                f"the model was saved by scikit-learn {estimator.saved_by}, and does not work in "
                f"{estimator.running} ({cause}); install {estimator.saved_by} beside obx"
            ) from error
        advice = "if another version of its library saved it, install that one"
        raise damaged(f"{cause}; {advice}") from error


def _load(path: str) -> Any:
    module, name = path.split(".")
    return getattr(importlib.import_module(f"obx.models.importers.{module}"), name)


def _working_steps(steps: Sequence[Any]) -> Iterator[Any]:
    """The steps that transform the data, with nested pipelines flattened."""
    for step in steps:
        if sklearn_name(step) == "Pipeline":
            yield from _working_steps([inner for _, inner in step.steps])
        elif sklearn_name(step) == "FrozenEstimator":
            yield from _working_steps([step.estimator])
        elif not is_passthrough(step):
            yield step


def as_classifier(model: Any) -> Any:
    """Wrap a bare booster so that it has `predict()`. Any other model is returned as it is."""
    if isinstance(model, InDoubt):
        model = model.model
    wrapper = _BOOSTERS.get(kind_of(model))
    return _load(wrapper)(model) if wrapper else model
