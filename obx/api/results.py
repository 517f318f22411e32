"""The results that users get. Their fields are those of the JSON, as `to_dict` gives it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from obx.api.exports import Exportable
from obx.api.views import Presentable, known_truth
from obx.base.errors import Caveat
from obx.explain import records
from obx.explain import results as plain
from obx.explain.context import Setting
from obx.present import results as stories
from obx.present.blocks import Block, Items
from obx.space.attributes import Category, Instance, Value
from obx.spec.queries import Query

Values = dict[str, Value]


@dataclass(frozen=True, repr=False, eq=False)
class Explanation(Presentable, Exportable):
    """Terms, and perhaps conditions, that are proved to guarantee a prediction."""

    terms: tuple[str, ...]
    labels: tuple[str, ...]
    conditions: tuple[str, ...]
    best: bool
    coverage: int | None
    _setting: Setting
    _conjunction: plain.Conjunction
    _row: Instance | None

    @property
    def query(self) -> str:
        """The explanation as `Explainer.verify` takes it."""
        return records.joined_query(self.terms, self.conditions)

    def to_dict(self) -> dict[str, Any]:
        return records.conjunction_record(self._setting, self._conjunction)

    def _story(self) -> Iterable[Block]:
        yield Items((stories.conjunction_item(self._setting, self._conjunction, self._row),))


def explanation_of(
    setting: Setting, conjunction: plain.Conjunction, row: Instance | None = None
) -> Explanation:
    record = records.conjunction_record(setting, conjunction)
    terms, labels, conditions = (tuple(record[key]) for key in ("terms", "labels", "conditions"))
    return Explanation(
        terms, labels, conditions, record["best"], record["coverage"], setting, conjunction, row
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
    _setting: Setting
    _finding: plain.Finding

    def to_dict(self) -> dict[str, Any]:
        return records.finding_record(self._setting, self._finding)

    def _story(self) -> Iterable[Block]:
        return stories.finding_story(self._setting, self._finding)


def result_of(setting: Setting, finding: plain.Finding) -> Result:
    return Result(
        setting.model.classes[finding.predicted],
        finding.status,
        finding.complete,
        tuple(explanation_of(setting, c, finding.instance) for c in finding.conjunctions),
        setting.space.values(finding.counterexample) if finding.counterexample else None,
        setting.caveats(),
        finding.unsettled,
        setting,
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
    _setting: Setting
    _verification: plain.Verification
    _query: Query

    def __bool__(self) -> bool:
        return known_truth(self.holds, "holds")

    def to_dict(self) -> dict[str, Any]:
        return records.verification_record(self._setting, self._verification, self._query)

    def _story(self) -> Iterable[Block]:
        return stories.verification_story(self._setting, self._verification, self._query)


def verdict_of(setting: Setting, verification: plain.Verification, query: Query) -> Verdict:
    record = records.verification_record(setting, verification, query)
    fields = (record[key] for key in ("holds", "reason", "prediction", "counterexample"))
    holds, reason, prediction, counterexample = fields
    caveats = query.caveats
    return Verdict(holds, reason, prediction, counterexample, caveats, setting, verification, query)


@dataclass(frozen=True, repr=False, eq=False)
class Counterfactual(Presentable):
    """The fewest changes that lead to another prediction, or a proof that there are none."""

    status: str
    target: Category | None
    changes: dict[str, Values]
    terms_lost: tuple[str, ...]
    terms_gained: tuple[str, ...]
    minimum: bool
    prediction: Category
    caveats: tuple[Caveat, ...]
    _setting: Setting
    _plain: plain.Counterfactual

    def to_dict(self) -> dict[str, Any]:
        return records.counterfactual_record(self._setting, self._plain)

    def _story(self) -> Iterable[Block]:
        return stories.counterfactual_story(self._setting, self._plain)


def counterfactual_of(setting: Setting, result: plain.Counterfactual) -> Counterfactual:
    record = records.counterfactual_record(setting, result)
    target, changes = record["target"], record["changes"]
    lost, gained = tuple(record["terms_lost"]), tuple(record["terms_gained"])
    return Counterfactual(
        *(result.status, target, changes, lost, gained, result.minimum),
        *(record["prediction"], setting.caveats(), setting, result),
    )


@dataclass(frozen=True, repr=False, eq=False)
class Sensitivity(Presentable):
    """Whether some attributes alone can change a decision. `can_change` is None if unknown."""

    can_change: bool | None
    pair: tuple[Values, Values] | None
    attributes: tuple[str, ...]
    predictions: tuple[Category, Category] | None
    caveats: tuple[Caveat, ...]
    _setting: Setting
    _plain: plain.Sensitivity
    _any_row: bool

    def __bool__(self) -> bool:
        return known_truth(self.can_change, "can_change")

    def to_dict(self) -> dict[str, Any]:
        return records.sensitivity_record(self._setting, self._plain)

    def _story(self) -> Iterable[Block]:
        return stories.sensitivity_story(self._setting, self._plain, self._any_row)


def sensitivity_of(setting: Setting, result: plain.Sensitivity, any_row: bool) -> Sensitivity:
    values = setting.space.values
    pair = (values(result.pair[0]), values(result.pair[1])) if result.pair else None
    record = records.sensitivity_record(setting, result)
    names, predictions = tuple(record["attributes"]), pair and tuple(record["predictions"])
    caveats = setting.caveats_without_terms()
    return Sensitivity(
        result.can_change, pair, names, predictions, caveats, setting, result, any_row
    )
