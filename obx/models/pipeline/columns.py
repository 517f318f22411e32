"""A column of a pipeline, as a function of one attribute's key.

A column is constant on each of its **levels** (categories, the missing value, bins) and rises along
its **ramp**, where it is the attribute's number put through the pipeline's own float operations.
Rounding keeps each operation monotone, so bisection finds the exact key at which a ramp crosses a
threshold.

>>> from obx.space.attributes import Attribute
>>> age = Attribute.integer("age", 18, 100)
>>> scaled = SourceColumn("age", 0, age).column().then(("-", 40.0), ("/", 10.0))
>>> list(scaled.at_most(np.array([2.5]))[0].spans())
[(18, 65)]
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np

from obx.base.errors import Caveat, ModelError, UnsupportedModelError
from obx.models.model import WITHOUT_PROOFS
from obx.models.pipeline.operations import (
    CALL,
    FLOAT64_MAX,
    TO_FLOAT32,
    Doubles,
    Operation,
    apply_operations,
    last_integer,
    last_ranks,
)
from obx.space.attributes import LARGEST, Attribute, Value, key_float
from obx.space.valuesets import MISSING, ValueSet
from obx.tables.decimals import DECORATED_NUMBER, PLAIN_NUMBERS

Level = tuple[ValueSet, Any]
MAX_ENUMERATED = 10_000
# A library's function may fall by a rounding, so this many keys are tried on each side of a cut.
_JITTER = 64


class Absent(float):
    """A zero that a sparse matrix does not store. XGBoost reads it as missing."""


def is_nan(value: object) -> bool:
    return isinstance(value, float | np.floating) and math.isnan(value)


def bin_spans(edges: Doubles) -> list[tuple[float, float]]:
    """The inclusive span of each bin, where a value at an edge is in the upper one."""
    return list(zip([-math.inf, *edges], [*np.nextafter(edges, -np.inf), math.inf], strict=True))


@dataclass(eq=False)
class SourceColumn:
    """A column of the table that the model is given, and how the model wants it written.

    Tracing the pipeline fills in what the model asks of the column, so this class is mutable.
    """

    name: str
    position: int = -1
    # None if the specification lacks the attribute, which matters only if the column is `read`.
    attribute: Attribute | None = None
    # For a column from `get_dummies`, the keys for which it is 1. It is 0 for the rest.
    hot: ValueSet | None = None

    # The user's data for the column, if any. Its dtype decides the precision that scalers work in.
    data: Any = None
    is_float32: bool = False
    # Whether it holds integers so narrow that they become float32 beside a float32 column.
    is_narrow: bool = False
    # Whether the user has said that its values are themselves the codes of categories.
    holds_codes: bool = False

    # Whether any step or the classifier uses the column.
    read: bool = False
    # The values that the model is known to have been trained on.
    trained: frozenset[Value] = frozenset()
    # Whether a model that keeps only hashes has one that matches no text that was tried.
    knows_unnamed: bool = False
    caveat: Caveat | None = None

    # How to give it to the model: as objects, as pandas categories, or in other spellings.
    as_objects: bool = False
    categories: Sequence[Any] | None = None
    spellings: dict[Any, Any] | None = None
    # How to give a missing value. If a step `tells_gaps_apart`, no other spelling is missing to it.
    missing_as: Any = math.nan
    tells_gaps_apart: bool = False
    # The library may accept `only` some values, and only keys from `low` to `high`.
    only: Sequence[Any] | None = None
    low: int = -LARGEST
    high: int = LARGEST

    def column(self) -> "TracedColumn":
        attribute = self.attribute
        if attribute is None:
            return TracedColumn(self)
        domain = attribute.domain
        if self.hot is not None:
            return TracedColumn(self).with_levels([(self.hot, True), (domain - self.hot, False)])
        missing = [(domain - domain.present, math.nan)]
        if attribute.is_numeric:
            cast = (TO_FLOAT32,) if self.is_float32 else ()
            column = TracedColumn(self, (), domain.present, cast).with_levels(missing)
            column.limit(FLOAT64_MAX)
            return column
        present = domain.present.keys()
        levels = [(ValueSet.of(key), attribute.value(key)) for key in present]
        return TracedColumn(self).with_levels(levels + missing)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "data": None}

    @property
    def data_categories(self) -> Any:
        return getattr(getattr(self.data, "dtype", None), "categories", None)

    @property
    def data_values(self) -> set[Value] | None:
        return None if self.data is None else set(self.data.dropna().unique().tolist())

    @property
    def header(self) -> str:
        """What a table calls the column. It has a flag under the model's name for it."""
        return self.name if self.attribute and self.attribute.flag else self.label

    @property
    def label(self) -> str:
        return self.attribute.name if self.attribute else self.name


@dataclass(frozen=True)
class TracedColumn:
    """What the steps so far make of one source column, for every value of its attribute.

    The `ramp` and the sets of the `levels` partition the attribute's domain. On the ramp, the
    column is the attribute's number put through the `operations`.
    """

    source: SourceColumn
    levels: tuple[Level, ...] = ()
    ramp: ValueSet = ValueSet()  # noqa: RUF009 - a ValueSet is immutable
    operations: tuple[Operation, ...] = ()
    # Whether it still holds the attribute's own values, but for a filled gap.
    is_raw: bool = True

    def with_levels(self, levels: Iterable[Level], ramp: ValueSet | None = None) -> "TracedColumn":
        kept = tuple(level for level in levels if level[0])
        return replace(self, levels=kept, ramp=self.ramp if ramp is None else ramp)

    def encoded(self, levels: Iterable[Level]) -> "TracedColumn":
        """The column with new levels, whose values are no longer the attribute's own."""
        return replace(self.with_levels(levels), is_raw=False)

    def mapped(self, function: Callable[[Any], Any]) -> "TracedColumn":
        """The column with a function applied to each level's value. The ramp is unchanged."""
        return self.with_levels((keys, function(value)) for keys, value in self.levels)

    def numeric(self) -> "TracedColumn":
        """The column with its levels as floats, for a step that takes numbers only."""
        self.source.read = True
        return self.mapped(self._number)

    def _number(self, value: Any) -> float:
        try:
            return value if isinstance(value, Absent) else float(value)
        except (TypeError, ValueError):
            advice = "declare it with the values that the model was trained on"
            if DECORATED_NUMBER.fullmatch(str(value)):
                advice = PLAIN_NUMBERS
            raise ModelError(
                f"the model reads {self.source.label} as a number, but the specification gives it "
                f"the category {value!r}; {advice}"
            ) from None

    def then(self, *operations: Operation) -> "TracedColumn":
        """The column after more arithmetic, which leaves absent entries as they are."""

        def computed(value: float) -> float:
            if isinstance(value, Absent):
                return value
            return float(apply_operations(operations, np.float64(value)))

        column = self.numeric().mapped(computed)
        return replace(column, operations=self.operations + operations, is_raw=False)

    @property
    def has_own_gap(self) -> bool:
        """Whether the missing value is still as the model was given it."""
        return self.is_raw and any(MISSING in keys and is_nan(v) for keys, v in self.levels)

    def require_present(self, step: str) -> None:
        for keys, value in self.levels:
            if not is_nan(value):
                continue
            name = self.source.label
            if MISSING in keys:
                raise ModelError(
                    f"{step} cannot take a missing {name}; remove 'or missing' from the attribute "
                    f"{name}, or add an imputer to the pipeline"
                )
            raise ModelError(
                f"{step} cannot take NaN, which an earlier step makes of some values of {name}; "
                f"remove from the attribute {name} the values that the model was not trained on"
            )

    def at_most(self, bounds: Doubles) -> list[ValueSet]:
        """For each bound, the part of the ramp that does not exceed it."""
        if not self.ramp:
            return [self.ramp] * len(bounds)
        lasts = self._last_keys(bounds)
        if self._is_curved:
            return self._at_most_by_trial(lasts, bounds)
        return [self.ramp & ValueSet.between(-MISSING, last) for last in lasts]

    def _at_most_by_trial(self, lasts: Sequence[int], bounds: Doubles) -> list[ValueSet]:
        """`at_most` for a library's function, which may fall by a rounding. Every key is tried in
        a window around each of the `lasts` that bisection found."""
        first, last = self.ramp.first, self.ramp.last

        def clamped(key: int) -> int:
            return min(max(key, first), last)

        windows = [range(key - _JITTER, key + _JITTER) for key in map(clamped, lasts)]
        values = self._ramp_values([clamped(key) for window in windows for key in window])
        are_within = values.reshape(len(lasts), -1) <= bounds[:, None]
        found = []
        for window, is_within in zip(windows, are_within, strict=True):
            # Keys beyond a window are taken to be like its end, so each end must be steady.
            end = _JITTER // 2
            if len(set(is_within[:end])) > 1 or len(set(is_within[-end:])) > 1:
                raise UnsupportedModelError(
                    f"a step rounds {self.source.label} too unevenly to copy"
                )
            spans = [(key, key) for key in compress(window, is_within)]
            if is_within[0]:
                spans.append((-MISSING, window[0]))
            if is_within[-1]:
                spans.append((window[-1], MISSING))
            found.append(self.ramp & ValueSet.covering(spans))
        return found

    def straight(self) -> "TracedColumn":
        """The column for a linear model. A ramp that is not a straight line becomes levels."""
        return self.enumerated("a linear model after a curved step") if self._is_curved else self

    def enumerated(self, reader: str) -> "TracedColumn":
        """The column with a level for each value of its ramp. `reader` names the step that needs
        this, for the error if there are too many values."""
        self.source.read = True
        if self.ramp.size > MAX_ENUMERATED:
            raise UnsupportedModelError(
                f"{reader} is supported on at most {MAX_ENUMERATED:,} values; declare "
                f"{self.source.label} with its categories or an integer range. {WITHOUT_PROOFS}"
            )
        keys = list(self.ramp.keys())
        values = keys if self.is_raw and self._is_integer else self._ramp_values(keys).tolist()
        levels = zip(map(ValueSet.of, keys), values, strict=True)
        return self.with_levels([*self.levels, *levels], ValueSet())

    def between(self, spans: Sequence[tuple[float, float]]) -> list[ValueSet]:
        """For each inclusive span of values, the part of the ramp that lies in it."""
        lows, highs = np.array(spans, dtype=np.float64).reshape(-1, 2).T
        with np.errstate(over="ignore"):
            below = self.at_most(np.nextafter(lows, -np.inf))
        upto = self.at_most(highs)
        return [
            keys if low == -np.inf else keys - under
            for low, under, keys in zip(lows, below, upto, strict=True)
        ]

    def flattened(
        self, spans: Sequence[tuple[float, float]], values: Iterable[Any]
    ) -> "TracedColumn":
        """The column with the ramp set to one value over each of some disjoint spans."""
        parts = self.between(spans)
        taken = ValueSet.covering(span for part in parts for span in part.spans())
        return self.with_levels([*self.levels, *zip(parts, values, strict=True)], self.ramp - taken)

    def limit(self, magnitude: float) -> None:
        """Note on the source that the library refuses this column, or overflows, beyond a
        magnitude. `saturated` applies the limit."""
        if self.ramp:
            bounds = np.array([math.nextafter(-magnitude, -math.inf), magnitude])
            below, last = self._last_keys(bounds)
            self.source.low = max(self.source.low, below + 1)
            self.source.high = min(self.source.high, last)

    def saturated(self) -> "TracedColumn":
        """The column with values that the library refuses taken as the nearest accepted one."""
        low, high = self.source.low, self.source.high
        accepted = self.ramp & ValueSet.between(low, high)
        if accepted == self.ramp:
            return self
        if not accepted:
            raise ModelError(f"every value of {self.source.label} is too large for the model")
        ends = self._ramp_values([accepted.first, accepted.last]).tolist()
        tails = [ValueSet.between(-MISSING, low - 1), ValueSet.between(high + 1, MISSING)]
        levels = [(self.ramp & tail, end) for tail, end in zip(tails, ends, strict=True)]
        return self.with_levels([*self.levels, *levels], accepted)

    def values(self, keys: Sequence[int]) -> Doubles:
        """A numeric column's value at each key."""
        distinct = list(dict.fromkeys(keys))
        on_ramp = [key for key in distinct if key in self.ramp]
        found = dict(zip(on_ramp, self._ramp_values(on_ramp).tolist(), strict=True))
        for key in distinct:
            if key not in found:
                found[key] = next(value for level, value in self.levels if key in level)
        return np.array([found[key] for key in keys], dtype=np.float64)

    @property
    def _is_curved(self) -> bool:
        return bool(self.ramp) and any(sign == CALL for sign, _ in self.operations)

    @property
    def _is_integer(self) -> bool:
        return self.source.attribute is not None and self.source.attribute.kind == "integer"

    def _ramp_values(self, keys: Sequence[int]) -> Doubles:
        numbers = [float(key) if self._is_integer else key_float(key) for key in keys]
        return apply_operations(self.operations, np.array(numbers, dtype=np.float64))

    def _last_keys(self, bounds: Doubles) -> list[int]:
        """For each bound, the last key, in the domain or not, at which the ramp is within it."""
        ranks = last_ranks(self.operations, bounds.tobytes())
        return [last_integer(rank) for rank in ranks] if self._is_integer else ranks


@dataclass(frozen=True)
class TracedTable:
    """The columns that one step hands to the next. The model's input is a frame, with a dtype for
    each column, so the first table has no `stored` dtype."""

    columns: tuple[TracedColumn, ...]
    sparse: bool = False
    stored: np.dtype[Any] | None = None

    @property
    def dtype(self) -> np.dtype[Any]:
        """The dtype of the table as one array. If that turns narrow integers into float32, their
        sources are marked as float32 too."""
        if self.stored is not None:
            return self.stored
        sources = [column.source for column in self.columns]
        has_wide = not all(source.is_float32 or source.is_narrow for source in sources)
        has_only_integers = bool(sources) and not any(source.is_float32 for source in sources)
        if has_wide or has_only_integers:
            return np.dtype(np.float64)
        for source in sources:
            source.is_narrow = False
            source.is_float32 = True
        return np.dtype(np.float32)

    def unchanged(self) -> "TracedTable":
        return self

    def take(self, indices: Iterable[int]) -> "TracedTable":
        return replace(self, columns=tuple(self.columns[index] for index in indices))

    def densified(self) -> "TracedTable":
        if not self.sparse:
            return self
        columns = (c.mapped(lambda v: 0.0 if isinstance(v, Absent) else v) for c in self.columns)
        return TracedTable(tuple(columns), sparse=False, stored=self.dtype)

    def sparsified(self) -> "TracedTable":
        if self.sparse:
            return self
        columns = (
            column.numeric().mapped(lambda v: v or Absent()).flattened([(0.0, 0.0)], [Absent()])
            for column in self.columns
        )
        return TracedTable(tuple(columns), sparse=True, stored=self.dtype)
