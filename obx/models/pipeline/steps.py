"""Tracing a table through the fitted steps of a scikit-learn pipeline."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import sklearn

from obx.base.errors import UnsupportedModelError
from obx.models.model import WITHOUT_PROOFS
from obx.models.pipeline import lookups, monotone
from obx.models.pipeline.columns import TracedColumn, TracedTable, bin_spans, is_nan
from obx.models.pipeline.encoders import one_hot, ordinal
from obx.models.pipeline.operations import FLOAT64_MAX, TO_FLOAT32, TO_FLOAT64, Operation
from obx.models.pipeline.wrappers import is_passthrough, kind_of, require_fitted, sklearn_name


def trace(steps: Iterable[Any], table: TracedTable) -> TracedTable:
    for step in steps:
        if not is_passthrough(step):
            require_supported(step)
            table = _TRACERS[_name(step)](step, table)
    return table


def _name(step: Any) -> str:
    return sklearn_name(step) or kind_of(step)


def require_supported(step: Any) -> None:
    name = _name(step)
    if name not in _TRACERS:
        raise UnsupportedModelError(
            f"the pipeline step {type(step).__name__} is not supported; see docs/models.md. "
            f"{WITHOUT_PROOFS}"
        )
    if name not in ("Pipeline", "FrozenEstimator", "FunctionTransformer", "Binarizer"):
        require_fitted(step)


def _pipeline(step: Any, table: TracedTable) -> TracedTable:
    return trace((inner for _, inner in step.steps), table)


def _frozen(step: Any, table: TracedTable) -> TracedTable:
    return trace([step.estimator], table)


def _column_transformer(step: Any, table: TracedTable) -> TracedTable:
    if step.transformer_weights:
        raise UnsupportedModelError("ColumnTransformer's transformer_weights are not supported")
    parts = []
    for name, inner, _ in step.transformers_:
        if inner == "drop":
            continue
        indices = step._transformer_to_input_indices[name]
        if len(indices):
            parts.append(trace([inner], table.take(indices)))
    return _stacked(parts, step.sparse_output_)


def _stacked(parts: Sequence[TracedTable], sparse: bool) -> TracedTable:
    alike = [part.sparsified() if sparse else part.densified() for part in parts]
    dtype = np.result_type(np.bool_, *(part.dtype for part in parts))
    return TracedTable(tuple(column for part in alike for column in part.columns), sparse, dtype)


def _selector(step: Any, table: TracedTable) -> TracedTable:
    return replace(table, stored=table.dtype).take(step.get_support(indices=True))


def _imputer(step: Any, table: TracedTable) -> TracedTable:
    marker = step.missing_values
    takes_objects = step._fit_dtype.kind == "O"
    if marker is None or marker is pd.NA or is_nan(marker):
        marked = list(table.columns)
    else:
        marked = [_marked_missing(column, marker) for column in table.columns]
    for column in marked:
        column.source.read = True
        column.source.as_objects |= takes_objects
        column.source.trained |= {None}
        if marker is None:
            column.source.missing_as = None
        if takes_objects and (marker is None or is_nan(marker)):
            column.source.tells_gaps_apart |= column.has_own_gap
    if takes_objects and is_nan(marker):
        marked = list(map(_with_none_unfilled, marked))
    # A column that had no value in training has NaN for its fill, and is dropped by default.
    fills = step.statistics_.astype(object)
    kept = [i for i, fill in enumerate(fills) if step.keep_empty_features or not is_nan(fill)]
    fills = fills[kept].astype(getattr(step, "_fill_dtype", object))
    if table.dtype == np.float32 and not takes_objects:
        fills = fills.astype(np.float32)
    filled = map(_filled, [marked[index] for index in kept], fills.tolist())
    parts = [TracedTable(tuple(filled), table.sparse, table.dtype)]
    if step.add_indicator:
        flags = (_missing_flag(marked[index]) for index in step.indicator_.features_)
        parts.append(TracedTable(tuple(flags), stored=np.dtype(np.bool_)))
    return _stacked(parts, table.sparse)


def _with_none_unfilled(column: TracedColumn) -> TracedColumn:
    """An imputer of NaN lets None through, and a later encoder then has it as a category."""
    if column.source.missing_as is None and column.has_own_gap:
        return column.mapped(lambda value: None if is_nan(value) else value)
    return column


def _marked_missing(column: TracedColumn, marker: Any) -> TracedColumn:
    column.require_present(f"SimpleImputer(missing_values={marker!r})")
    if not isinstance(marker, str):
        column = column.flattened([(float(marker), float(marker))], [math.nan])
    return column.mapped(lambda value: math.nan if value == marker else value)


def _filled(column: TracedColumn, fill: Any) -> TracedColumn:
    return column.mapped(lambda value: fill if is_nan(value) else value)


def _missing_flag(column: TracedColumn) -> TracedColumn:
    return column.mapped(lambda v: float(is_nan(v))).flattened([(-math.inf, math.inf)], [0.0])


def _standard_scaler(step: Any, table: TracedTable) -> TracedTable:
    centres = step.mean_ if step.with_mean else None
    scales = step.scale_
    if table.dtype == np.float32 and not table.sparse and _rounds_its_statistics():
        centres = None if centres is None else centres.astype(np.float32)
        scales = None if scales is None else scales.astype(np.float32)
    return _centred(step, table, centres, scales)


def _rounds_its_statistics() -> bool:
    """From scikit-learn 1.8, a StandardScaler casts its mean and scale to the input's dtype."""
    return tuple(map(int, sklearn.__version__.split(".")[:2])) >= (1, 8)


def _robust_scaler(step: Any, table: TracedTable) -> TracedTable:
    return _centred(step, table, step.center_, step.scale_)


def _max_abs_scaler(step: Any, table: TracedTable) -> TracedTable:
    scaled = _centred(step, table, None, step.scale_)
    return _clipped(scaled, -1.0, 1.0) if getattr(step, "clip", False) else scaled


def _min_max_scaler(step: Any, table: TracedTable) -> TracedTable:
    scaled = _computed(step, table, [("*", step.scale_), ("+", step.min_)])
    return _clipped(scaled, *map(float, step.feature_range)) if step.clip else scaled


def _centred(step: Any, table: TracedTable, centres: Any, scales: Any) -> TracedTable:
    stages = [] if centres is None else [("-", centres)]
    if scales is not None:
        stages.append(("*", 1 / scales) if table.sparse else ("/", scales))
    return _computed(step, table, stages)


def _computed(step: Any, table: TracedTable, stages: Sequence[tuple[str, Any]]) -> TracedTable:
    """The table after a scaler's arithmetic. A stage is an operator and a number for each
    column."""
    name = type(step).__name__
    if table.dtype == np.float16:
        raise UnsupportedModelError(f"{name} after a step with dtype=float16 is not supported")
    is_float32 = table.dtype == np.float32
    columns = []
    for index, column in enumerate(table.columns):
        operations: list[Operation] = [(sign, float(by[index])) for sign, by in stages]
        if not all(math.isfinite(x) and (x > 0 or sign in "+-") for sign, x in operations):
            raise UnsupportedModelError(
                f"{name} was fitted without any value of {column.source.label}; drop that column"
            )
        if is_float32:
            operations = [each for exact in operations for each in (exact, TO_FLOAT32)]
        scaled = column.then(*operations)
        scaled.limit(FLOAT64_MAX)
        columns.append(scaled)
    dtype = np.dtype(np.float32 if is_float32 else np.float64)
    return TracedTable(tuple(columns), table.sparse, dtype)


def _clipped(table: TracedTable, low: float, high: float) -> TracedTable:
    low, high = np.array([low, high], dtype=table.dtype).tolist()

    def clip(value: float) -> float:
        # A value in the range is returned itself, so NaN and `Absent` stay what they are.
        if value < low:
            return low
        return high if value > high else value

    tails = [(-math.inf, low), (high, math.inf)]
    columns = (column.mapped(clip).flattened(tails, [low, high]) for column in table.columns)
    return replace(table, columns=tuple(columns))


def _discretizer(step: Any, table: TracedTable) -> TracedTable:
    dtype = np.dtype(step.dtype or (np.float32 if table.dtype == np.float32 else np.float64))
    casts = [TO_FLOAT64, TO_FLOAT32] if dtype == np.float32 else [TO_FLOAT64]
    columns = []
    for column, edges in zip(table.columns, step.bin_edges_, strict=True):
        column = column.then(*casts)
        column.require_present("KBinsDiscretizer")
        column.limit(FLOAT64_MAX)
        columns.append(_binned(column, np.asarray(edges[1:-1], dtype=np.float64)))
    binned = TracedTable(tuple(columns), sparse=False, stored=dtype)
    if step.encode == "ordinal":
        return binned
    return replace(one_hot(step._encoder, binned), stored=dtype)


def _binned(column: TracedColumn, edges: Any) -> TracedColumn:
    column = column.mapped(lambda value: float(np.searchsorted(edges, value, side="right")))
    return column.flattened(bin_spans(edges), map(float, range(len(edges) + 1)))


_ENCODERS = "Count JamesStein MEstimate Ordinal Target WOE"
_SELECTORS = (
    "GenericUnivariateSelect",
    "RFE",
    "RFECV",
    "SelectFdr",
    "SelectFpr",
    "SelectFromModel",
    "SelectFwe",
    "SelectKBest",
    "SelectPercentile",
    "SequentialFeatureSelector",
    "VarianceThreshold",
)
_TRACERS: dict[str, Callable[[Any, TracedTable], TracedTable]] = {
    "Binarizer": monotone.binarizer,
    "ColumnTransformer": _column_transformer,
    "FunctionTransformer": monotone.function_transformer,
    "PowerTransformer": monotone.fitted_curve,
    "QuantileTransformer": monotone.fitted_curve,
    "TargetEncoder": lookups.target_encoder,
    "obx.ScorecardBins": lookups.binning_process,
    "obx.ScorecardPoints": lookups.binning_process,
    "optbinning.BinningProcess": lookups.binning_process,
    **{f"category_encoders.{name}Encoder": lookups.category_encoder for name in _ENCODERS.split()},
    "FrozenEstimator": _frozen,
    "KBinsDiscretizer": _discretizer,
    "MaxAbsScaler": _max_abs_scaler,
    "MinMaxScaler": _min_max_scaler,
    "OneHotEncoder": one_hot,
    "OrdinalEncoder": ordinal,
    "Pipeline": _pipeline,
    "RobustScaler": _robust_scaler,
    "SimpleImputer": _imputer,
    "StandardScaler": _standard_scaler,
    **dict.fromkeys(_SELECTORS, _selector),
}
