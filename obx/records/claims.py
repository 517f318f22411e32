"""The claims that a record can hold. Each says itself in words, and checks itself again."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from obx.base.deadline import NO_DEADLINE, Deadline
from obx.context.context import Context
from obx.reasons.methods import find_reasons, reasons_of
from obx.reasons.options import reason_options
from obx.reasons.result import Reasons, coded_label
from obx.recourse.arguments import allowed_changes
from obx.recourse.finding import PlanOptions
from obx.recourse.margins import with_margin
from obx.recourse.result import Counterfactual, why_not
from obx.results.base import Fields
from obx.results.phrases import listed
from obx.results.serialising import Json, json_fields, only_with
from obx.space.attributes import Category, Instance, Values
from obx.space.formulas import holds
from obx.spec.queries import parse_query
from obx.validate.verification import VerdictReason, verify
from obx.validate.where import formula_of

# A cheapest plan is within 0.1% of the least cost, so two such plans are within this of each other.
_COST_TOLERANCE = 0.002


@dataclass(frozen=True)
class Subject:
    """What a record's claims are about. A policy has no `row`. `exception` is the instance that
    showed a short rule to be no guarantee."""

    context: Context
    row: Values | None
    exception: Values | None

    def instance(self, changes: Values | None = None) -> Instance:
        return self.context.read_row({**(self.row or {}), **(changes or {})})


class Claim(ABC):
    """A subclass is a dataclass. A record stores its `kind` and its fields."""

    kind: ClassVar[str]

    @property
    def needs_reference(self) -> bool:
        return False

    def to_dict(self) -> Json:
        return {"kind": self.kind, **json_fields(self)}

    @abstractmethod
    def in_words(self) -> str: ...

    @abstractmethod
    def recheck(self, subject: Subject, deadline: Deadline) -> bool | None:
        """Whether it holds; None if that is unknown."""


@dataclass(frozen=True)
class Prediction(Claim):
    kind = "prediction"
    prediction: Category

    def in_words(self) -> str:
        return f"the row gets {self.prediction}"

    def recheck(self, subject: Subject, deadline: Deadline) -> bool:
        return _gets(subject.context, subject.instance(), self.prediction)


@dataclass(frozen=True)
class Change(Claim):
    kind = "change"
    values: Values
    prediction: Category
    margin: float | None = only_with("margin")

    def in_words(self) -> str:
        changes = ", ".join(f"{name} = {value}" for name, value in self.values.items())
        return f"with {changes}, the row gets {self.prediction}"

    def recheck(self, subject: Subject, deadline: Deadline) -> bool:
        changed = subject.instance(self.values)
        return _gets(subject.context, changed, self.prediction, self.margin or 0)


def _gets(context: Context, instance: Instance, prediction: Category, margin: float = 0) -> bool:
    """Ask the model itself, and not obx's copy."""
    with_new_cuts, wanted = with_margin(context, {context.read_class(prediction)}, margin)
    return with_new_cuts.model.replay([instance])[0] in wanted


@dataclass(frozen=True)
class QueryClaim(Claim):
    """That `verify` ends with this `reason`."""

    reason: ClassVar[VerdictReason]
    query: str
    prediction: Category

    def recheck(self, subject: Subject, deadline: Deadline) -> bool | None:
        context = subject.context
        wanted = context.read_class(self.prediction)
        query = parse_query(self.query, context.vocabulary)
        verdict = verify(context, query, wanted, self._row(subject), deadline)
        return None if verdict.holds is None else verdict.reason == self.reason

    def _row(self, subject: Subject) -> Instance | None:
        """The row that the query is held against, if any."""
        return None


class Guarantee(QueryClaim):
    kind = "guarantee"
    reason = "proved"

    def in_words(self) -> str:
        return f"{self.query} guarantees {self.prediction}"

    def _row(self, subject: Subject) -> Instance | None:
        """The query must still cover the row, unless the row has lost the class."""
        if subject.row is None:
            return None
        context, row = subject.context, subject.instance()
        return row if context.predict(row) == context.read_class(self.prediction) else None


class NoGuarantee(QueryClaim):
    kind = "no guarantee"
    reason = "counterexample"

    def in_words(self) -> str:
        return f"{self.query} does not guarantee {self.prediction}"

    def recheck(self, subject: Subject, deadline: Deadline) -> bool | None:
        """Without proofs, only the recorded exception can be tried. If it is none any more, there
        may still be another."""
        context = subject.context
        if context.proofs:
            return super().recheck(subject, deadline)
        if subject.exception is None:
            return None
        exception = context.read_row(subject.exception)
        fits = holds(formula_of(context, self.query, NO_DEADLINE), exception)
        return True if fits and not _gets(context, exception, self.prediction) else None


class RowNotCovered(QueryClaim):
    kind = "row not covered"
    reason = "row_not_covered"

    def in_words(self) -> str:
        return f"the row does not fit {self.query}"

    def _row(self, subject: Subject) -> Instance:
        return subject.instance()


class NoInstance(QueryClaim):
    kind = "no instance"
    reason = "no_instance"

    def in_words(self) -> str:
        return f"no possible instance fits {self.query}"


@dataclass(frozen=True)
class PlanClaim(Claim):
    """`question` has the arguments of `why_not`. The `held` attributes were left as they were. If
    it `depends_on_data`, the reference table had a say in which plans were allowed."""

    cost: float | None
    question: dict[str, Any]
    held: Sequence[str] | None = only_with("held")
    depends_on_data: bool = only_with("depends_on_data", False)

    @property
    def needs_reference(self) -> bool:
        return self.depends_on_data

    def _ask_again(self, subject: Subject, deadline: Deadline) -> Counterfactual:
        context, arguments = subject.context, dict(self.question)
        target = arguments.pop("target")
        goal = None if target is None else context.read_class(target)
        arguments.setdefault("supply", self._supply_as_released(context))
        options = PlanOptions(allowed_changes(context, **arguments), goal)
        return why_not(context, subject.instance(), options, deadline)

    def _supply_as_released(self, context: Context) -> dict[str, float]:
        """A record with no `supply` is about plans that could give any missing value as one change;
        or with costs, any missing category."""
        costs, directed = self.question["costs"], self.question["rising"] + self.question["falling"]
        attributes = (own for own in context.space.plain if own.name not in directed)
        if costs is None:
            return {own.name: 1 for own in attributes}
        return {a.name: costs[a.name] for a in attributes if a.name in costs and not a.is_numeric}

    def _with_held(self, words: str) -> str:
        if self.question.get("realistic"):
            words = f"among realistic plans, {words}"
        return f"{words}, with {listed(self.held)} left missing" if self.held else words


class CheapestPlan(PlanClaim):
    kind = "cheapest"

    def in_words(self) -> str:
        return self._with_held(f"the cheapest change costs {self.cost:g}, give or take 0.2%")

    def recheck(self, subject: Subject, deadline: Deadline) -> bool | None:
        plan = self._ask_again(subject, deadline)
        if plan.status == "impossible":
            return False
        if not plan.cheapest or plan.cost is None or self.cost is None:
            return None
        return abs(plan.cost - self.cost) <= _COST_TOLERANCE * plan.cost


class NoPlan(PlanClaim):
    kind = "impossible"

    def in_words(self) -> str:
        return self._with_held("no allowed change leads to the target")

    def recheck(self, subject: Subject, deadline: Deadline) -> bool | None:
        status = self._ask_again(subject, deadline).status
        return None if status == "unknown" else status == "impossible"


@dataclass(frozen=True)
class GivenReasons(Claim):
    """Each of the `reasons` has a query, a label and a code. `question` has the options."""

    kind = "reasons"
    reasons: list[Json]
    question: dict[str, Any]

    @property
    def needs_reference(self) -> bool:
        return True

    @staticmethod
    def of(result: Reasons) -> "GivenReasons":
        options, attributes = result._options, result._context.space.attributes
        question = {
            "method": options.method,
            "limit": options.limit,
            "precision": options.precision,
            "conditions": options.conditions,
            "terms": options.terms,
            "exclude": [attributes[position].name for position in sorted(options.excluded)],
        }
        reasons = [{key: own[key] for key in ("query", "label", "code")} for own in result.reasons]
        return GivenReasons(reasons, question)

    def in_words(self) -> str:
        labels = "; ".join(coded_label(Fields(reason)) for reason in self.reasons)
        return f"the reasons by {self.question['method']} are: {labels or 'none'}"

    def recheck(self, subject: Subject, deadline: Deadline) -> bool | None:
        context = subject.context
        options = reason_options(context, **self.question)
        found = find_reasons(context, subject.instance(), options, deadline)
        if found.unsettled:
            return None
        return self.reasons == self.of(reasons_of(context, found, options)).reasons


_QUERY_CLAIMS = Guarantee, NoGuarantee, RowNotCovered, NoInstance
CLAIM_OF_REASON: dict[str, type[QueryClaim]] = {claim.reason: claim for claim in _QUERY_CLAIMS}
CLAIM_OF_KIND: dict[str, type[Claim]] = {
    claim.kind: claim
    for claim in (Prediction, Change, *_QUERY_CLAIMS, CheapestPlan, NoPlan, GivenReasons)
}
