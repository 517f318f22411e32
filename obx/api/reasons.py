"""The results of `Explainer.reasons`, and the short rules of a summary."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

from obx.api.arguments import Names, options_of, require_count, stopping
from obx.api.exports import Exportable
from obx.api.results import Explanation, Values, explanation_of
from obx.api.views import Fields, Presentable
from obx.base.errors import Caveat, QueryError
from obx.context.context import Context
from obx.explain.explanations import Conjunction
from obx.explain.search import explain
from obx.present import reasons
from obx.reasons.candidates import conjunction_of
from obx.reasons.finder import MeasuredRule, ReasonOptions, RowReasons
from obx.reasons.records import grounds_record, measured_record
from obx.results.blocks import Block, Items
from obx.space.attributes import Category
from obx.spec.vocabulary import TermKind


@dataclass(frozen=True, repr=False, eq=False)
class ShortRule(Presentable, Exportable):
    """A few terms or conditions, and how often they go with a prediction.

    Each of the `reasons` has a `query`, a `label` and a `kind`. `precision` has an `estimate`, the
    `low` and `high` ends of its 95% interval, and the number of `rows`. `proved` is None if
    unknown.
    """

    prediction: Category
    status: str
    query: str
    reasons: tuple[Fields, ...]
    precision: Fields | None
    coverage: float
    base_rate: float | None
    proved: bool | None
    exception: Values | None
    exception_is_real: bool | None
    _context: Context
    _conjunction: Conjunction
    _measured: MeasuredRule

    def _claim(self) -> str:
        known = reasons.what_is_proved(self._context, self._measured)
        return f"Prediction: {self.prediction}. {known}"

    def to_dict(self) -> dict[str, Any]:
        return measured_record(self._context, self._measured)

    def _blocks(self) -> Iterable[Block]:
        yield Items((reasons.rule_item(self._context, self._measured),))


@dataclass(frozen=True, repr=False, eq=False)
class Reasons(ShortRule):
    """A row's short rule. Each of its `reasons` also has a `weight` and a `witness`.

    If time ran out before any could be sought, `unsettled` says so.
    """

    caveats: tuple[Caveat, ...]
    unsettled: str | None
    _grounds: RowReasons
    _options: ReasonOptions

    def prove(self, timeout: float | None = 10) -> Explanation | None:
        """A full proof that keeps these reasons, and adds what they need. None if there is none
        without the excluded attributes, or none was found in time."""
        row = self._grounds.instance
        options = replace(self._options.for_proofs, kept=self._conjunction)
        with stopping(timeout) as deadline:
            found = explain(self._context, row, self._measured.predicted, options, deadline)
        return next(
            (explanation_of(self._context, c, found.predicted, row) for c in found.conjunctions),
            None,
        )

    def to_dict(self) -> dict[str, Any]:
        return grounds_record(self._context, self._grounds)

    def _blocks(self) -> Iterable[Block]:
        return reasons.grounds_blocks(self._context, self._grounds)


def short_rule_of(context: Context, measured: MeasuredRule) -> ShortRule:
    return ShortRule(**_fields(context, measured, measured_record(context, measured)))


def reasons_of(context: Context, grounds: RowReasons, options: ReasonOptions) -> Reasons:
    fields = _fields(context, grounds.measured, grounds_record(context, grounds))
    fields["unsettled"] = grounds.unsettled
    return Reasons(**fields, caveats=context.caveats(), _grounds=grounds, _options=options)


def _fields(context: Context, measured: MeasuredRule, record: dict[str, Any]) -> dict[str, Any]:
    return {
        **{name: value for name, value in record.items() if name not in ("format", "caveats")},
        "reasons": tuple(map(Fields, record["reasons"])),
        "precision": record["precision"] and Fields(record["precision"]),
        "_context": context,
        "_conjunction": conjunction_of(measured.parts),
        "_measured": measured,
    }


def reason_options(
    context: Context,
    limit: int,
    precision: float,
    conditions: bool,
    exclude: Names,
    terms: TermKind,
) -> ReasonOptions:
    require_count("limit", limit)
    if (
        isinstance(precision, bool)
        or not isinstance(precision, Real)
        or not 0 < float(precision) <= 1
    ):
        raise QueryError(
            f"precision is a share above 0 and up to 1, such as 0.95, not {precision!r}"
        )
    excluded = options_of(context, 1, terms, exclude).excluded
    return ReasonOptions(limit, float(precision), bool(conditions), terms, excluded)
