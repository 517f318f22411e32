"""Linear classifiers, as exact slopes and offsets with a bound on the library's rounding.

With u the unit roundoff, each float operation multiplies its exact result by 1 + d, where |d| ≤ u,
or underflows by less than `_TINY`. A column is followed through its operations as a line in x, with
a second line in |x| that bounds its error. A dot product of n terms, in any order and fused or not,
errs by at most n u / (1 - n u) times the sum of their sizes (Higham, Accuracy and Stability of
Numerical Algorithms, section 3.1).
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from obx.base.errors import UnsupportedModelError
from obx.models.float_scores import FloatScores
from obx.models.forms import Linear, Link, Piece, Predict
from obx.models.importers.learner import Learner, fitted_names, own_classes
from obx.models.importers.trees import damaged
from obx.models.model import SCORE_METHODS, WITHOUT_PROOFS
from obx.models.pipeline.columns import TracedColumn, TracedTable
from obx.models.pipeline.operations import FLOAT32_MAX, FLOAT64_MAX, TO_FLOAT32, Doubles, Operation
from obx.models.pipeline.thresholds import Threshold
from obx.models.pipeline.wrappers import LINEAR_CLASSIFIERS, sklearn_name
from obx.space.attributes import Instance
from obx.space.cells import Cells
from obx.space.space import Space
from obx.space.valuesets import ValueSet

_TINY = Fraction(1, 2**120)
_ZERO = Fraction(0)


def linear_model(model: Any) -> Learner:
    name = type(model).__name__
    classes = own_classes(model)
    binarizer = getattr(model, "_label_binarizer", None)
    if getattr(binarizer, "y_type_", "").startswith("multilabel"):
        raise UnsupportedModelError(f"{name} with several outputs is not supported")
    if name in ("SVC", "SVR") and (model.kernel != "linear" or len(classes) > 2):
        raise UnsupportedModelError(
            f"{name} is not a supported classifier, but for kernel='linear' and two classes. "
            f"{WITHOUT_PROOFS}"
        )
    if name.startswith("Logistic"):
        description = "a logistic regression"
    else:
        description = "a linear classifier" if classes else "a linear regression"
    return Learner(
        description=description,
        classes=classes,
        width=model.n_features_in_,
        names=fitted_names(model),
        copy=partial(_copy, model),
        # libsvm fits its probabilities apart from the model, and they may fall as its score rises.
        score_methods=("decision_function",) if name == "SVC" else SCORE_METHODS,
    )


def one_against_the_rest(model: Any) -> Learner:
    """A OneVsRestClassifier of more than two classes. With two, `unwrap` takes out its member."""
    for member in model.estimators_:
        if sklearn_name(member) not in LINEAR_CLASSIFIERS:
            raise UnsupportedModelError(
                f"OneVsRestClassifier of {type(member).__name__} is supported for two classes "
                f"only. {WITHOUT_PROOFS}"
            )
    return Learner(
        description="a linear classifier",
        classes=own_classes(model),
        width=model.n_features_in_,
        names=fitted_names(model),
        copy=partial(_copy, model),
    )


@dataclass(frozen=True)
class _Line:
    """A float within `slope_error * |x| + offset_error` of `slope * x + offset`."""

    slope: Fraction
    offset: Fraction
    slope_error: Fraction = _ZERO
    offset_error: Fraction = _ZERO

    def rounded(self, unit: Fraction) -> "_Line":
        """The line after one more rounding, whose relative error is at most `unit`."""
        return _Line(
            self.slope,
            self.offset,
            self.slope_error + unit * (abs(self.slope) + self.slope_error),
            self.offset_error + unit * (abs(self.offset) + self.offset_error),
        )

    def then(self, operation: Operation, unit: Fraction) -> "_Line":
        """The line after one more float operation. A pipeline's factors are all positive."""
        operator, number = operation[0], Fraction(operation[1])
        factor, shift = Fraction(1), _ZERO
        match operator:
            case "*":
                factor = number
            case "/":
                factor = 1 / number
            case "+":
                shift = number
            case "-":
                shift = -number
        return _Line(
            self.slope * factor,
            self.offset * factor + shift,
            self.slope_error * factor,
            self.offset_error * factor + _TINY,
        ).rounded(unit)


class _WeightedLine(NamedTuple):
    """A column over some values, with its weight for each class. The line's error times `size`
    bounds the column's error in a difference of two scores."""

    weights: list[Fraction]
    size: Fraction
    line: _Line


@dataclass(frozen=True)
class _Predictor:
    ideal: FloatScores

    def __call__(self, instances: Sequence[Instance], replay: Predict | None = None) -> list[int]:
        """With `replay`, the library itself is asked where rounding may decide."""
        totals = self.ideal.totals(instances)
        scores, errors = totals[:, :-1], totals[:, -1]
        classes = scores.argmax(axis=1)
        ranked = np.sort(scores)
        leads = ranked[:, -1] - ranked[:, -2]
        near_ties = np.flatnonzero(leads <= 2 * errors).tolist()
        if replay and near_ties:
            classes[near_ties] = replay([instances[row] for row in near_ties])
        return classes.tolist()


def _copy(model: Any, space: Space, table: TracedTable, threshold: Threshold | None) -> Linear:
    weights, intercepts, dtype = _coefficients(model, len(table.columns))
    sizes, extra_summands = _summands(model, weights)
    has_bands = False
    if threshold and threshold.count > 2:
        # The score of band k is k times the model's one score, less the cuts below that band.
        has_bands = True
        multiples = np.arange(threshold.count)
        weights = np.outer(multiples, weights[1])
        sizes = np.outer(multiples, sizes[1])
        intercepts = multiples * intercepts[1]

    columns = [column.numeric().straight() for column in table.densified().columns]
    is_float32 = table.dtype == np.float32
    if is_float32 or any(TO_FLOAT32 in column.operations for column in columns):
        dtype = np.float32
    largest_sum = FLOAT32_MAX if is_float32 or extra_summands else FLOAT64_MAX
    columns = _without_overflow(columns, weights, largest_sum, type(model).__name__)

    unit = Fraction(float(np.finfo(dtype).eps)) / 2
    # The intercept is one more term, and keeping slopes and offsets as floats one more rounding.
    roundings = len(columns) + 2 + extra_summands + has_bands
    sum_error = roundings * unit / (1 - roundings * unit)
    pieces = {}
    for position, indices in _columns_by_attribute(columns, sizes):
        own = [columns[index] for index in indices]
        pieces[position] = _pieces(own, weights[:, indices], sizes[:, indices], unit, sum_error)

    base = list(map(Fraction, intercepts.tolist()))
    base_error = sum_error * _sum_of_two_largest(base) + 2 * roundings * _TINY
    cuts, slack = _raw_cuts(model, threshold, dtype)
    for band, cuts_below in enumerate(accumulate(map(Fraction, cuts)), 1):
        base[band] -= cuts_below
        base_error += Fraction(slack) + sum_error * abs(cuts_below)
    return Linear(
        space=space,
        pieces=pieces,
        base=tuple(base),
        base_error=_rounded_up(base_error),
        predict=_Predictor(FloatScores(space, pieces, base, base_error)),
        link=_link(model),
    )


def _without_overflow(
    columns: Sequence[TracedColumn], weights: Doubles, largest_sum: float, model_name: str
) -> list[TracedColumn]:
    """Limit the columns so that no score, nor a difference of two scores, can overflow."""
    for column, own_weights in zip(columns, weights.T, strict=True):
        column.require_present(model_name)
        largest_weight = float(np.abs(own_weights).max())
        column.limit(largest_sum / max(1.0, 4 * len(columns) * largest_weight))
    # Columns of one attribute share its limit, so all limits are set before any is applied.
    return [column.saturated() for column in columns]


def _columns_by_attribute(
    columns: Sequence[TracedColumn], sizes: Doubles
) -> list[tuple[int, list[int]]]:
    """Each attribute's position, with the indices of its columns that can affect a score."""
    indices: dict[int, list[int]] = {}
    for index, column in enumerate(columns):
        if sizes[:, index].any():
            indices.setdefault(column.source.position, []).append(index)
    return sorted(indices.items())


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
    """A row of weights and an intercept for each class, and the dtype that the library may work
    in."""
    members = getattr(model, "estimators_", [model])
    stored = np.vstack([_dense(member.coef_) for member in members])
    weights = stored.astype(np.float64)
    intercepts = np.hstack([member.intercept_ for member in members])
    intercepts = np.broadcast_to(intercepts, len(weights)).astype(np.float64)
    if len(weights) > 1 and not own_classes(model):
        raise UnsupportedModelError(f"{type(model).__name__} with several outputs is not supported")
    if len(weights) == 1:
        # The model's one score is the second class's, and the first class scores zero.
        weights = np.vstack([0 * weights, weights])
        intercepts = np.append(0.0, intercepts)
    if weights.shape != (len(own_classes(model)) or 2, width):
        raise damaged("its coefficients do not match its classes and columns")
    if not np.isfinite(weights).all() or not np.isfinite(intercepts).all():
        raise damaged("a coefficient is not a number")
    return weights, intercepts, np.float32 if stored.dtype == np.float32 else np.float64


def _dense(matrix: Any) -> Any:
    return matrix.toarray() if hasattr(matrix, "toarray") else matrix


def _summands(model: Any, weights: Doubles) -> tuple[Doubles, int]:
    """The size of the numbers that the library adds up for each weight, and how many more summands
    a score has than columns.

    Most models just use their weights. libsvm adds a summand for each support vector, and so does
    the working out of `coef_`.
    """
    if not hasattr(model, "support_vectors_"):
        return weights, 0
    vectors = _dense(model.support_vectors_)
    sizes = 2 * np.abs(_dense(model.dual_coef_)) @ np.abs(vectors)
    return np.vstack([0 * sizes, sizes]), 2 * len(vectors)


def _raw_cuts(model: Any, threshold: Threshold | None, dtype: Any) -> tuple[list[float], float]:
    """The raw score at each of the threshold's cuts, and how far rounding may move a cut."""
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
    sum_error: Fraction,
) -> tuple[Piece, ...]:
    """One attribute's columns, added up over each cell in which all of them are straight.

    `unit` is the relative error of one operation, and `sum_error` that of the whole dot product.
    """
    sets = []
    for column in columns:
        sets += [column.ramp, *(keys for keys, _ in column.levels)]
    domain = ValueSet.covering(span for keys in sets for span in keys.spans())
    cells = Cells.cut(domain, sets)
    lines_in: list[list[_WeightedLine]] = [[] for _ in range(len(cells))]
    for index, column in enumerate(columns):
        exact_weights = list(map(Fraction, weights[:, index].tolist()))
        size = _sum_of_two_largest(list(map(Fraction, sizes[:, index].tolist())))
        flat = [(keys, _Line(_ZERO, Fraction(value))) for keys, value in column.levels if value]
        for keys, line in [*flat, (column.ramp, _ramp_line(column, unit))]:
            weighted = _WeightedLine(exact_weights, size, line.rounded(sum_error))
            edges = cells.edges(keys)
            for start, stop in zip(edges[::2], edges[1::2], strict=True):
                for cell in range(start, stop):
                    lines_in[cell].append(weighted)
    classes = len(weights)
    return tuple(_piece(cells.values(cell), lines, classes) for cell, lines in enumerate(lines_in))


def _ramp_line(column: TracedColumn, unit: Fraction) -> _Line:
    # The float that the library is given is already a rounding of x.
    line = _Line(Fraction(1), _ZERO, offset_error=_TINY).rounded(unit)
    if column.ramp:
        for operation in column.operations:
            line = line.then(operation, unit)
    return line


def _piece(values: ValueSet, lines: Sequence[_WeightedLine], classes: int) -> Piece:
    slopes, offsets = [_ZERO] * classes, [_ZERO] * classes
    slope_error = offset_error = _ZERO
    for weights, size, line in lines:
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


def _sum_of_two_largest(numbers: Sequence[Fraction]) -> Fraction:
    """Errors count in a difference of two scores, so the two largest sizes bound them."""
    return sum(sorted(map(abs, numbers))[-2:], _ZERO)


def _rounded_up(error: Fraction) -> Fraction:
    """A float above an error, with room for a slope or an offset that underflowed as a float."""
    return Fraction(math.nextafter(float(error), math.inf) + 2.0**-1073) if error else _ZERO
