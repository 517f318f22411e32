"""Steps that put each column through a rising function. Cuts are found on the step itself."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from obx.base.errors import ModelError, UnsupportedModelError
from obx.models.model import WITHOUT_PROOFS
from obx.models.pipeline.columns import TracedColumn, TracedTable, is_nan
from obx.models.pipeline.encoders import plain_copy
from obx.models.pipeline.operations import CALL, TO_FLOAT32, Doubles

_RISING = "log log1p log2 log10 sqrt cbrt arcsinh arctan tanh exp expm1"
# No model tells larger numbers apart, and a power of one may overflow.
_LARGEST = 1e30


def fitted_curve(step: Any, table: TracedTable) -> TracedTable:
    return _applied(type(step).__name__, plain_copy(step).transform, table)


def function_transformer(step: Any, table: TracedTable) -> TracedTable:
    if step.kw_args or not any(step.func is getattr(np, name) for name in _RISING.split()):
        raise UnsupportedModelError(
            f"a FunctionTransformer is supported with NumPy's {_RISING.replace(' ', ', ')}; not "
            f"with {getattr(step.func, '__name__', 'this function')}. {WITHOUT_PROOFS}"
        )
    return _applied(step.func.__name__, step.func, table)


def binarizer(step: Any, table: TracedTable) -> TracedTable:
    cut = float(np.array(step.threshold).astype(np.result_type(table.dtype, np.float32)))
    spans = [(-math.inf, cut), (math.nextafter(cut, math.inf), math.inf)]
    columns = [column.numeric() for column in table.densified().columns]
    for column in columns:
        column.require_present("Binarizer")
    flags = []
    for column in columns:
        levels = [(keys, float(value > cut)) for keys, value in column.levels]
        flags.append(column.encoded(levels).flattened(spans, [0.0, 1.0]))
    made = TracedTable(tuple(flags), sparse=False, stored=table.dtype)
    return made.sparsified() if table.sparse else made


@dataclass(frozen=True, eq=False)
class _OneColumn:
    """A step's `transform` of whole tables, as a function of the column at `index`.

    The other columns hold `filler`. Numbers are first clipped to `ends`, the column's range, since
    the step may be undefined outside that.
    """

    transform: Callable[[Any], Any]
    filler: Any
    index: int
    ends: tuple[float, float]

    def __call__(self, numbers: Doubles) -> Doubles:
        if not np.size(numbers):
            return numbers
        given = np.tile(self.filler, (np.size(numbers), 1))
        given[:, self.index] = np.clip(np.ravel(numbers), *self.ends)
        made = np.asarray(self.transform(given), np.float64)[:, self.index]
        return made.reshape(np.shape(numbers))


def _applied(name: str, transform: Callable[[Any], Any], table: TracedTable) -> TracedTable:
    if table.sparse:
        raise UnsupportedModelError(f"{name} on a sparse matrix is not supported")
    dtype = np.dtype(np.float32 if table.dtype == np.float32 else np.float64)
    filler = np.ones(len(table.columns), dtype)
    casts = [TO_FLOAT32] if dtype == np.float32 else []
    columns = []
    for index, column in enumerate(table.columns):
        column = column.then(*casts)
        column.limit(_LARGEST)
        function = _OneColumn(transform, filler, index, _value_range(column.saturated()))
        _require_defined(name, function, column)
        columns.append(column.then((CALL, function)))
    return replace(table, columns=tuple(columns), stored=dtype)


def _value_range(column: TracedColumn) -> tuple[float, float]:
    values = [value for _, value in column.levels if not is_nan(value)]
    if column.ramp:
        values += column.values([column.ramp.first, column.ramp.last]).tolist()
    return min(values, default=1.0), max(values, default=1.0)


def _require_defined(name: str, function: _OneColumn, column: TracedColumn) -> None:
    try:
        with np.errstate(all="ignore"):
            is_defined = bool(np.isfinite(function(np.array(function.ends))).all())
    except ValueError:
        is_defined = False
    if not is_defined:
        label = column.source.label
        raise ModelError(
            f"{name} gives no number for some values of {label}; declare {label} in a "
            "specification, with a range in which it does"
        )
