"""A fitted estimator taken apart: its steps, its classifier, and the importer for that."""

import importlib
import warnings
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from obx.base.errors import LimitError, ModelError, ObxError, UnsupportedModelError
from obx.models.importers.learner import Learner, first_line, fitted_names
from obx.models.importers.trees import damaged
from obx.models.model import WITHOUT_PROOFS
from obx.models.options import InDoubt, OtherVersion
from obx.models.pipeline.columns import SourceColumn, TracedTable
from obx.models.pipeline.inputs import (
    are_numbered,
    sources_by_name,
    sources_in_order,
)
from obx.models.pipeline.steps import require_supported, trace
from obx.models.pipeline.wrappers import (
    LINEAR_CLASSIFIERS,
    Parts,
    is_passthrough,
    kind_of,
    require_fitted,
    sklearn_name,
    unwrap,
)
from obx.space.space import Space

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
    "obx.ScorecardPoints": "from_scorecard.scorecard_points",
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
    def of(model: Any, member: int = 0) -> "Layout":
        """Of a mean of calibrated models, it is the layout of one `member`."""
        model = as_classifier(model)
        parts = unwrap(model, member)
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
    def steps(self) -> tuple[Any, ...]:
        """Those that transform the data, with nested pipelines flattened."""
        return tuple(_working_steps(self.parts.steps))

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
