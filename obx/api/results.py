"""The results that users get. Their fields are those of the JSON, as `to_dict` gives it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from obx.api.exports import Exportable
from obx.api.views import Presentable, known_truth
from obx.base.errors import Caveat
from obx.context.context import Context
from obx.explain import explanations as plain
from obx.explain import records
from obx.present import results as result_blocks
from obx.results.blocks import Block, Items
from obx.space.attributes import Category, Instance, Value
from obx.spec.queries import Query

Values = dict[str, Value]


@dataclass(frozen=True, repr=False, eq=False)
class Explanation(Presentable, Exportable):
    """Terms, and perhaps conditions, that are proved to guarantee a prediction. If the search was
    cut short, some may be needless, and `unsettled` says why."""

    terms: tuple[str, ...]
    labels: tuple[str, ...]
    conditions: tuple[str, ...]
    best: bool
    coverage: int | None
    iris: tuple[str, ...]
    definitions: tuple[str | None, ...]
    unsettled: str | None
    _context: Context
    _conjunction: plain.Conjunction
    _row: Instance | None
    _predicted: int

    def _claim(self) -> str:
        predicted = self._context.model.classes[self._predicted]
        return f"Proved: every possible instance of this class gets the prediction {predicted}."

    @property
    def query(self) -> str:
        """The explanation as `Explainer.verify` takes it."""
        return records.joined_query(self.terms, self.conditions)

    def to_dict(self) -> dict[str, Any]:
        return records.conjunction_record(self._context, self._conjunction)

    def _blocks(self) -> Iterable[Block]:
        yield Items((result_blocks.conjunction_item(self._context, self._conjunction, self._row),))


def explanation_of(
    context: Context, conjunction: plain.Conjunction, predicted: int, row: Instance | None = None
) -> Explanation:
    record = records.conjunction_record(context, conjunction)
    return Explanation(
        terms=tuple(record["terms"]),
        labels=tuple(record["labels"]),
        conditions=tuple(record["conditions"]),
        best=conjunction.best,
        coverage=record["coverage"],
        iris=tuple(record["iris"]),
        definitions=tuple(record["definitions"]),
        unsettled=conjunction.unsettled,
        _context=context,
        _conjunction=conjunction,
        _row=row,
        _predicted=predicted,
    )


@dataclass(frozen=True, repr=False, eq=False)
class Result(Presentable):
    """Why a row got its prediction. `unsettled` says why the search is unfinished, if it is."""

    prediction: Category
    status: plain.Status
    complete: bool
    explanations: tuple[Explanation, ...]
    counterexample: Values | None
    caveats: tuple[Caveat, ...]
    unsettled: str | None
    _context: Context
    _finding: plain.RowExplanations

    def to_dict(self) -> dict[str, Any]:
        return records.finding_record(self._context, self._finding)

    def _blocks(self) -> Iterable[Block]:
        return result_blocks.finding_blocks(self._context, self._finding)


def result_of(context: Context, finding: plain.RowExplanations) -> Result:
    return Result(
        context.model.classes[finding.predicted],
        finding.status,
        finding.complete,
        tuple(
            explanation_of(context, c, finding.predicted, finding.instance)
            for c in finding.conjunctions
        ),
        context.space.values(finding.counterexample) if finding.counterexample else None,
        context.caveats(),
        finding.unsettled,
        context,
        finding,
    )


@dataclass(frozen=True, repr=False, eq=False)
class Verdict(Presentable):
    """Whether a query guarantees a prediction. `holds` is None if that is unknown."""

    holds: bool | None
    reason: plain.Reason
    prediction: Category
    counterexample: Values | None
    caveats: tuple[Caveat, ...]
    rows: int | None
    agreeing: int | None
    counterexample_is_real: bool
    _context: Context
    _verification: plain.Verification
    _query: Query

    def __bool__(self) -> bool:
        return known_truth(self.holds, "holds")

    def to_dict(self) -> dict[str, Any]:
        return records.verification_record(self._context, self._verification, self._query)

    def _blocks(self) -> Iterable[Block]:
        return result_blocks.verification_blocks(self._context, self._verification, self._query)


def verdict_of(context: Context, verification: plain.Verification, query: Query) -> Verdict:
    record = records.verification_record(context, verification, query)
    fields = (record[key] for key in ("holds", "reason", "prediction", "counterexample"))
    holds, reason, prediction, counterexample = fields
    counts = verification.rows, verification.agreeing, verification.is_real
    return Verdict(
        holds,
        reason,
        prediction,
        counterexample,
        query.caveats,
        *counts,
        context,
        verification,
        query,
    )


@dataclass(frozen=True, repr=False, eq=False)
class Counterfactual(Presentable):
    """The cheapest changes that lead to another prediction, or a proof that there are none.

    No plan costs less than `lower_bound`; this one is `cheapest` if that is within 0.1% of its
    `cost`. With no costs given, a plan's cost is its number of changes. The attributes that are
    `held` were not allowed to change, only because the row has no value for them.
    """

    status: str
    target: Category | None
    changes: dict[str, Values]
    terms_lost: tuple[str, ...]
    terms_gained: tuple[str, ...]
    minimum: bool
    prediction: Category
    caveats: tuple[Caveat, ...]
    cost: float | None
    lower_bound: float
    cheapest: bool
    alternatives: tuple["Counterfactual", ...]
    held: tuple[str, ...]
    _context: Context
    _plain: plain.Counterfactual
    _question: dict[str, Any]

    def to_dict(self) -> dict[str, Any]:
        return records.counterfactual_record(self._context, self._plain)

    def _blocks(self) -> Iterable[Block]:
        return result_blocks.counterfactual_blocks(self._context, self._plain)


def counterfactual_of(
    context: Context, result: plain.Counterfactual, question: dict[str, Any]
) -> Counterfactual:
    record = records.counterfactual_record(context, result)
    return Counterfactual(
        status=result.status,
        target=record["target"],
        changes=record["changes"],
        terms_lost=tuple(record["terms_lost"]),
        terms_gained=tuple(record["terms_gained"]),
        minimum=result.minimum,
        prediction=record["prediction"],
        caveats=context.caveats(),
        cost=result.cost,
        lower_bound=result.lower_bound,
        cheapest=result.cheapest,
        alternatives=tuple(counterfactual_of(context, p, question) for p in result.alternatives),
        held=tuple(record["held"]),
        _context=context,
        _plain=result,
        _question=question,
    )


@dataclass(frozen=True, repr=False, eq=False)
class Sensitivity(Presentable):
    """Whether some attributes alone can change a decision. `can_change` is None if unknown."""

    can_change: bool | None
    pair: tuple[Values, Values] | None
    attributes: tuple[str, ...]
    predictions: tuple[Category, Category] | None
    caveats: tuple[Caveat, ...]
    _context: Context
    _plain: plain.Sensitivity
    _any_row: bool

    def __bool__(self) -> bool:
        return known_truth(self.can_change, "can_change")

    def to_dict(self) -> dict[str, Any]:
        return records.sensitivity_record(self._context, self._plain)

    def _blocks(self) -> Iterable[Block]:
        return result_blocks.sensitivity_blocks(self._context, self._plain, self._any_row)


def sensitivity_of(context: Context, result: plain.Sensitivity, any_row: bool) -> Sensitivity:
    values = context.space.values
    pair = (values(result.pair[0]), values(result.pair[1])) if result.pair else None
    record = records.sensitivity_record(context, result)
    names, predictions = tuple(record["attributes"]), pair and tuple(record["predictions"])
    caveats = context.caveats_without_terms()
    return Sensitivity(
        result.can_change, pair, names, predictions, caveats, context, result, any_row
    )
