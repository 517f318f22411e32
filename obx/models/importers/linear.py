"""Linear classifiers, as exact slopes and offsets with a bound on the library's rounding.

With u the unit roundoff, each float operation multiplies its exact result by 1 + d, where |d| ≤ u,
or underflows by less than `_TINY`. A column is followed through its operations as a line in x, with
a second line in |x| that bounds its error. A dot product of n terms, in any order and fused or not,
errs by at most n u / (1 - n u) times the sum of their sizes (Higham, Accuracy and Stability of
Numerical Algorithms, section 3.1).
"""

import math
from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np

from obx.base.errors import UnsupportedModelError
from obx.models.forms import Linear, Link, Piece
from obx.models.importers.learner import Learner, fitted_names, own_classes
from obx.models.importers.trees import damaged
from obx.models.model import SCORE_METHODS, WITHOUT_PROOFS
from obx.models.pipeline.columns import (
    FLOAT32_MAX,
    FLOAT64_MAX,
    TO_FLOAT32,
    Doubles,
    Operation,
    TracedColumn,
    TracedTable,
)
from obx.models.pipeline.thresholds import Threshold
from obx.models.pipeline.wrappers import LINEAR_CLASSIFIERS, sklearn_name
from obx.space.attributes import Instance
from obx.space.cells import Cells
from obx.space.space import Space
from obx.space.valuesets import ValueSet

_TINY = Fraction(1, 2**120)
_ZERO = Fraction(0)


def linear_model(model: Any) -> Learner:
    name, classes = type(model).__name__, own_classes(model)
    description = "a linear classifier" if classes else "a linear regression"
    description = "a logistic regression" if name.startswith("Logistic") else description
    if getattr(getattr(model, "_label_binarizer", None), "y_type_", "").startswith("multilabel"):
        raise UnsupportedModelError(f"{name} with several outputs is not supported")
    if name in ("SVC", "SVR") and (model.kernel != "linear" or len(classes) > 2):
        raise UnsupportedModelError(
            f"{name} is not a supported classifier, but for kernel='linear' and two classes. "
            f"{WITHOUT_PROOFS}"
        )
    width, names = model.n_features_in_, fitted_names(model)
    # libsvm fits its probabilities apart from the model, and they may even fall as its score rises.
    methods = ("decision_function",) if name == "SVC" else SCORE_METHODS
    return Learner(description, classes, width, names, partial(_copy, model), score_methods=methods)


def one_against_the_rest(model: Any) -> Learner:
    """Of more than two classes; with two, it is just its one member."""
    for member in model.estimators_:
        if sklearn_name(member) not in LINEAR_CLASSIFIERS:
            raise UnsupportedModelError(
                f"OneVsRestClassifier of {type(member).__name__} is supported for two classes "
                f"only. {WITHOUT_PROOFS}"
            )
    width, names = model.n_features_in_, fitted_names(model)
    return Learner("a linear classifier", own_classes(model), width, names, partial(_copy, model))


@dataclass(frozen=True)
class _Line:
    """A float within `slope_error * |x| + offset_error` of `slope * x + offset`."""

    slope: Fraction
    offset: Fraction
    slope_error: Fraction = _ZERO
    offset_error: Fraction = _ZERO

    def rounded(self, unit: Fraction) -> "_Line":
        return _Line(
            self.slope,
            self.offset,
            self.slope_error + unit * (abs(self.slope) + self.slope_error),
            self.offset_error + unit * (abs(self.offset) + self.offset_error),
        )

    def then(self, operation: Operation, unit: Fraction) -> "_Line":
        sign, number = operation[0], Fraction(operation[1])
        factor = number if sign == "*" else 1 / number if sign == "/" else Fraction(1)
        shift = {"+": number, "-": -number}.get(sign, _ZERO)
        return _Line(
            self.slope * factor,
            self.offset * factor + shift,
            self.slope_error * factor,
            self.offset_error * factor + _TINY,
        ).rounded(unit)


# A column's weight for each class, the size that bounds their rounding, and the column.
_WeightedLine = tuple[list[Fraction], Fraction, _Line]


class _Predictor:
    """The ideal scores in float64. That takes no more roundings than the pieces' errors allow."""

    def __init__(
        self,
        space: Space,
        pieces: dict[int, tuple[Piece, ...]],
        base: Sequence[Fraction],
        base_error: Fraction,
    ) -> None:
        # The error rides along as one more class.
        self._base = np.array([*base, base_error], dtype=np.float64)
        self._attributes = [
            (
                position,
                space.attributes[position],
                [piece.values.first for piece in own],
                np.array([(*p.slopes, p.slope_error) for p in own], dtype=np.float64),
                np.array([(*p.offsets, p.offset_error) for p in own], dtype=np.float64),
            )
            for position, own in pieces.items()
        ]

    def __call__(
        self,
        instances: Sequence[Instance],
        replay: Callable[[Sequence[Instance]], list[int]] | None = None,
    ) -> list[int]:
        """With `replay`, the library itself is asked where rounding may decide."""
        totals = np.tile(self._base, (len(instances), 1))
        for position, attribute, starts, slopes, offsets in self._attributes:
            keys = [instance[position] for instance in instances]
            at = [bisect_right(starts, key) - 1 for key in keys]
            numbers = [(attribute.is_numeric and attribute.value(key)) or 0 for key in keys]
            terms = slopes[at] * np.array(numbers, dtype=np.float64)[:, None]
            terms[:, -1] = np.abs(terms[:, -1])
            totals += terms + offsets[at]
        classes, ranked = totals[:, :-1].argmax(axis=1), np.sort(totals[:, :-1])
        close = np.flatnonzero(ranked[:, -1] - ranked[:, -2] <= 2 * totals[:, -1]).tolist()
        if replay and close:
            classes[close] = replay([instances[row] for row in close])
        return classes.tolist()


def _copy(model: Any, space: Space, table: TracedTable, threshold: Threshold | None) -> Linear:
    weights, intercepts, dtype = _coefficients(model, len(table.columns))
    sizes, summands = _summands(model, weights)
    if has_bands := bool(threshold and threshold.count > 2):
        steps = np.arange(threshold.count if threshold else 0)
        weights = np.outer(steps, weights[1])
        sizes = np.outer(steps, sizes[1])
        intercepts = steps * intercepts[1]
    columns = [column.numeric().straight() for column in table.densified().columns]
    largest = FLOAT32_MAX if table.dtype == np.float32 or summands else FLOAT64_MAX
    if table.dtype == np.float32 or any(TO_FLOAT32 in column.operations for column in columns):
        dtype = np.float32
    for column, own in zip(columns, weights.T, strict=True):
        column.require_present(type(model).__name__)
        # Within this size no sum of the terms, nor a difference of two sums, overflows.
        column.limit(largest / max(1.0, 4 * len(columns) * float(np.abs(own).max())))
    columns = [column.saturated() for column in columns]
    unit = Fraction(float(np.finfo(dtype).eps)) / 2
    # The intercept is one more term, and keeping slopes and offsets as floats one more rounding.
    count = len(columns) + 2 + summands + has_bands
    growth = count * unit / (1 - count * unit)
    by_position: dict[int, list[int]] = {}
    for index, column in enumerate(columns):
        if sizes[:, index].any():
            by_position.setdefault(column.source.position, []).append(index)
    pieces = {
        position: _pieces([columns[i] for i in own], weights[:, own], sizes[:, own], unit, growth)
        for position, own in sorted(by_position.items())
    }
    base = list(map(Fraction, intercepts.tolist()))
    base_error = growth * _two_largest(base) + 2 * count * _TINY
    cuts, slack = _crossings(model, threshold, dtype)
    for band, passed in enumerate(accumulate(map(Fraction, cuts)), 1):
        base[band] -= passed
        base_error += Fraction(slack) + growth * abs(passed)
    predict = _Predictor(space, pieces, base, base_error)
    return Linear(space, pieces, tuple(base), _rounded_up(base_error), predict, _link(model))


def _link(model: Any) -> Link:
    name = type(model).__name__
    is_per_class = (
        getattr(model, "multi_class", "") == "ovr" or getattr(model, "solver", "") == "liblinear"
    )
    is_softmax = name == "LinearDiscriminantAnalysis" or (
        name.startswith("Logistic") and not is_per_class
    )
    if len(own_classes(model)) <= 2 or is_softmax:
        return "leads"
    return "share" if hasattr(model, "predict_proba") else "own"


def _coefficients(model: Any, width: int) -> tuple[Doubles, Doubles, Any]:
    """One row of weights a class, and the precision that the library may work in."""
    members = getattr(model, "estimators_", [model])
    stored = np.vstack([_dense(member.coef_) for member in members])
    weights = stored.astype(np.float64)
    intercepts = np.hstack([member.intercept_ for member in members])
    intercepts = np.broadcast_to(intercepts, len(weights)).astype(np.float64)
    if len(weights) > 1 and not own_classes(model):
        raise UnsupportedModelError(f"{type(model).__name__} with several outputs is not supported")
    if len(weights) == 1:
        weights, intercepts = np.vstack([0 * weights, weights]), np.append(0.0, intercepts)
    if weights.shape != (len(own_classes(model)) or 2, width):
        raise damaged("its coefficients do not match its classes and columns")
    if not np.isfinite(weights).all() or not np.isfinite(intercepts).all():
        raise damaged("a coefficient is not a number")
    return weights, intercepts, np.float32 if stored.dtype == np.float32 else np.float64


def _dense(matrix: Any) -> Any:
    return matrix.toarray() if hasattr(matrix, "toarray") else matrix


def _summands(model: Any, weights: Doubles) -> tuple[Doubles, int]:
    """The size of what the library adds up for each weight, and how many more terms that takes.
    libsvm adds a term for each support vector, and so does the working out of `coef_`."""
    if not hasattr(model, "support_vectors_"):
        return weights, 0
    vectors = _dense(model.support_vectors_)
    sizes = 2 * np.abs(_dense(model.dual_coef_)) @ np.abs(vectors)
    return np.vstack([0 * sizes, sizes]), 2 * len(vectors)


def _crossings(model: Any, threshold: Threshold | None, dtype: Any) -> tuple[list[float], float]:
    if threshold is None:
        return [], 0.0
    unusual = ("loss", "modified_huber"), ("multi_class", "multinomial"), ("kernel", "linear")
    for option, value in unusual:
        if threshold.of_probability and getattr(model, option, None) == value:
            raise UnsupportedModelError(f"a threshold is not supported with {option}={value}")
    link = getattr(getattr(model, "_base_loss", None), "link", None)
    return threshold.crossings(dtype, is_exponential=type(link).__name__ == "LogLink")


def _pieces(
    columns: Sequence[TracedColumn],
    weights: Doubles,
    sizes: Doubles,
    unit: Fraction,
    growth: Fraction,
) -> tuple[Piece, ...]:
    """One attribute's columns, added up over each set of values on which all are straight."""
    sets = [keys for column in columns for keys in (column.ramp, *(k for k, _ in column.levels))]
    cells = Cells.cut(ValueSet.covering(span for keys in sets for span in keys.spans()), sets)
    terms: list[list[_WeightedLine]] = [[] for _ in range(len(cells))]
    for column, own, large in zip(columns, weights.T.tolist(), sizes.T.tolist(), strict=True):
        exact, size = list(map(Fraction, own)), _two_largest(list(map(Fraction, large)))
        lines = [(keys, _Line(_ZERO, Fraction(value))) for keys, value in column.levels if value]
        for keys, line in [*lines, (column.ramp, _ramp_line(column, unit))]:
            term = exact, size, line.rounded(growth)
            for start, stop in zip(*[iter(cells.edges(keys))] * 2, strict=True):
                for cell in range(start, stop):
                    terms[cell].append(term)
    return tuple(_piece(cells.values(i), own, len(weights)) for i, own in enumerate(terms))


def _ramp_line(column: TracedColumn, unit: Fraction) -> _Line:
    # The float that the library is given is already a rounding of x.
    line = _Line(Fraction(1), _ZERO, offset_error=_TINY).rounded(unit)
    for operation in column.operations if column.ramp else ():
        line = line.then(operation, unit)
    return line


def _piece(values: ValueSet, terms: Sequence[_WeightedLine], classes: int) -> Piece:
    slopes, offsets = [_ZERO] * classes, [_ZERO] * classes
    slope_error = offset_error = _ZERO
    for weights, size, line in terms:
        for k, weight in enumerate(weights):
            slopes[k] += weight * line.slope
            offsets[k] += weight * line.offset
        slope_error += size * line.slope_error
        offset_error += size * line.offset_error
    return Piece(
        values,
        tuple(Fraction(float(slope)) for slope in slopes),
        tuple(Fraction(float(offset)) for offset in offsets),
        _rounded_up(slope_error),
        _rounded_up(offset_error),
    )


def _two_largest(numbers: Sequence[Fraction]) -> Fraction:
    return sum(sorted(map(abs, numbers))[-2:], _ZERO)


def _rounded_up(error: Fraction) -> Fraction:
    """A float above an error, with room for a slope or an offset that underflowed as a float."""
    return Fraction(math.nextafter(float(error), math.inf) + 2.0**-1073) if error else _ZERO
