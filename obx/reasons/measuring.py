"""How a rule does on the data, and whether it has an exception at all."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal, NamedTuple

from obx.base.caching import BoundedCache
from obx.base.deadline import Deadline, Undecided
from obx.context.context import Context
from obx.explain.counterexamples import real_counterexample
from obx.reasons.candidates import Part, conjunction_of
from obx.reasons.split import DataSplit, Precision
from obx.space.attributes import Instance
from obx.space.formulas import Formula

_REMEMBERED_RULES = 10_000


@dataclass(frozen=True)
class MeasuredRule:
    """A rule for the class `predicted`. `proved` is None if unknown. The defaults are those of a
    rule with no parts, which was not measured."""

    predicted: int
    parts: tuple[Part, ...] = ()
    precision: Precision | None = None
    coverage: float = 1.0
    base_rate: float | None = None
    status: Literal["found", "weak"] = "weak"
    proved: bool | None = None
    exception: Instance | None = None
    exception_is_real: bool = False


class _Guarantee(NamedTuple):
    """Whether a rule has no exception, or None if that is unknown."""

    proved: bool | None
    exception: Instance | None = None


class RuleMeter:
    """Measures rules. One is weak unless it is proved, or assures the `wanted_precision`."""

    def __init__(self, context: Context, split: DataSplit, wanted_precision: float) -> None:
        self._context = context
        self._split = split
        self._wanted_precision = wanted_precision
        self._guarantees = BoundedCache(_REMEMBERED_RULES)

    def measure(
        self,
        parts: Sequence[Part],
        predicted: int,
        deadline: Deadline,
        row: Instance | None = None,
        is_proved: bool = False,
    ) -> MeasuredRule:
        """If the rule was chosen for a `row`, that row is not counted."""
        split, formula = self._split, conjunction_of(parts).formula
        met = split.rows.meets(formula)
        precision = split.precision(met, predicted, row)
        real_exception = real_counterexample(self._context, met, predicted, row)
        if real_exception:
            guarantee = _Guarantee(False, real_exception)
        elif is_proved:
            guarantee = _Guarantee(True)
        else:
            guarantee = self._guarantees.value(
                (predicted, formula),
                lambda: self._seek_exception(formula, predicted, row, deadline),
            )
        is_precise = precision is not None and precision.low >= self._wanted_precision
        return MeasuredRule(
            predicted=predicted,
            parts=tuple(parts),
            precision=precision,
            coverage=float(met.mean()),
            base_rate=float((split.predictions == predicted).mean()),
            status="found" if guarantee.proved or is_precise else "weak",
            proved=guarantee.proved,
            exception=guarantee.exception,
            exception_is_real=bool(real_exception),
        )

    def _seek_exception(
        self, formula: Formula, predicted: int, row: Instance | None, deadline: Deadline
    ) -> _Guarantee:
        """Try the mixtures of rows that rules are searched on, and then every instance."""
        if mixture := self._split.searched_exception(formula, predicted):
            return _Guarantee(False, mixture)
        if self._context.proofs:
            with suppress(Undecided):
                prover = self._context.prover()
                other = prover.find([formula], prover.other_classes(predicted), deadline, row)
                return _Guarantee(other is None, other)
        return _Guarantee(None)
