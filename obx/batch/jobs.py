"""What a whole-table run does with each row, and how the result is written."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Protocol

from obx.batch.shared_proofs import SharedProofs
from obx.context.context import Context
from obx.context.groups import groups_of
from obx.context.table_rows import read_table_rows
from obx.explain.explanations import RowExplanations
from obx.explain.options import ExplainOptions
from obx.explain.result import Result, result_of
from obx.explain.search import ranked
from obx.reasons.found import RowReasons
from obx.reasons.methods import TableReasons, prepare_table, reasons_of
from obx.reasons.options import ReasonOptions
from obx.reasons.result import Reasons, coded_label
from obx.reasons.short_rule import part_fields
from obx.recourse.finding import PlanOptions, RowPlans, TablePlans
from obx.recourse.result import Counterfactual, counterfactual_of
from obx.recourse.summary import notes_of, summary_of_plans
from obx.results.base import BaseResult
from obx.results.serialising import Json
from obx.space.attributes import Instance
from obx.space.spelling import spell_condition
from obx.spec.conjunctions import joined_query
from obx.tables.sources import TableSource

# Workers steer towards proofs that cover many rows; this many tell them enough.
_SAMPLE = 2000

Worker = Callable[[Sequence[Instance]], Sequence[Any]]
Summariser = Callable[[Iterable[Json]], BaseResult]


class Job(Protocol):
    @property
    def columns(self) -> dict[str, str]:
        """A spreadsheet's columns after the prediction and the status, with their dtypes."""

    @property
    def later_columns(self) -> dict[str, str]:
        """The columns after the error. New ones go here, so that released ones stay put."""

    @property
    def options_for_cells(self) -> Any:
        """The options, less any work that neither the `cells` nor the `text` would show."""

    def worker(self, context: Context, timeout: float | None) -> Callable[[], Worker]:
        """What makes a worker; it can be pickled."""

    def result(self, context: Context, outcome: Any) -> BaseResult:
        """The result of a row, from what a worker found."""

    def cells(self, record: Json) -> Json:
        """The `columns` of a valid row, from its result's JSON."""

    def text(self, context: Context, outcome: Any) -> str:
        """What a worker found, in brief, for a line of standard output."""

    def identity(self, context: Context) -> list[Any]:
        """The options, for a journal."""

    def summariser(self, context: Context, table: TableSource) -> Summariser | None:
        """What sums up the rows' lines of a spreadsheet, if the job has a summary. It is made
        before the work, so that a wrong option is refused at once."""


@dataclass(frozen=True)
class Explaining:
    options: ExplainOptions

    @property
    def columns(self) -> dict[str, str]:
        return {"explanation": "object", "best": "boolean", "coverage": "Int64"}

    @property
    def later_columns(self) -> dict[str, str]:
        return {"unsettled": "object"}

    @property
    def options_for_cells(self) -> ExplainOptions:
        return self.options

    def worker(self, context: Context, timeout: float | None) -> Callable[[], Worker]:
        return partial(SharedProofs, context.sampled(_SAMPLE), self.options, timeout)

    def result(self, context: Context, outcome: RowExplanations) -> Result:
        # A worker knows only a sample of the data, so the order by coverage is settled here.
        conjunctions = ranked(context, outcome.conjunctions)
        return result_of(context, replace(outcome, conjunctions=conjunctions), self.options)

    def cells(self, record: Json) -> Json:
        if not record["explanations"]:
            return {}
        first = record["explanations"][0]
        query = joined_query(first["terms"], first["conditions"])
        return {**first, "explanation": query}

    def text(self, context: Context, outcome: RowExplanations) -> str:
        """The first explanation as a query, with its long bounds rounded inward."""
        if not outcome.conjunctions:
            return "(cut short)" if outcome.unsettled else ""
        first = ranked(context, outcome.conjunctions)[0]
        conditions = [
            spell_condition(
                context.space.attributes[condition.position],
                context.readable(condition.position, condition.values, outcome.instance),
            )
            for condition in first.conditions
        ]
        query = joined_query(list(map(context.spec.ontology.spell, first.terms)), conditions)
        return f"{query} (cut short)" if first.unsettled else query

    def identity(self, context: Context) -> list[Any]:
        return [self.options.limit, self.options.terms, sorted(self.options.excluded)]

    def summariser(self, context: Context, table: TableSource) -> None:
        return None


@dataclass(frozen=True)
class GivingReasons:
    options: ReasonOptions

    @property
    def columns(self) -> dict[str, str]:
        reasons = {f"reason_{n + 1}": "object" for n in range(self.options.limit)}
        return {
            **reasons,
            "precision": "float64",
            "coverage": "float64",
            "proved": "boolean",
            "query": "object",
        }

    @property
    def later_columns(self) -> dict[str, str]:
        codes = {f"code_{n + 1}": "object" for n in range(self.options.limit)}
        unnamed = {"unnamed": "object"} if self.options.method == "effect" else {}
        return {"score": "float64", **codes, **unnamed, "unsettled": "object"}

    @property
    def options_for_cells(self) -> ReasonOptions:
        return replace(self.options, in_full=False)

    def worker(self, context: Context, timeout: float | None) -> Callable[[], Worker]:
        prepare_table(context, self.options)
        return partial(TableReasons, context, self.options, timeout)

    def result(self, context: Context, outcome: RowReasons) -> Reasons:
        return reasons_of(context, outcome, self.options)

    def cells(self, record: Json) -> Json:
        cells = {"precision": record["precision"] and record["precision"]["estimate"]}
        # The rows of a released journal have no codes.
        for number, reason in enumerate(record["reasons"], 1):
            cells |= {f"reason_{number}": reason["label"], f"code_{number}": reason.get("code")}
        unnamed = ", ".join(own["attribute"] for own in record.get("unnamed", ()))
        return {**cells, "unnamed": unnamed or None}

    def text(self, context: Context, outcome: RowReasons) -> str:
        text = "; ".join(coded_label(part_fields(context, part)) for part in outcome.rule.parts)
        return f"{text} (cut short)" if outcome.unsettled else text

    def identity(self, context: Context) -> list[Any]:
        own = self.options
        return [
            "reasons",
            own.limit,
            own.precision,
            own.conditions,
            own.terms,
            sorted(own.excluded),
            # Released journals name no method.
            *([] if own.method == "rule" else [own.method, own.in_full]),
        ]

    def summariser(self, context: Context, table: TableSource) -> None:
        return None


@dataclass(frozen=True)
class Planning:
    options: PlanOptions

    @property
    def columns(self) -> dict[str, str]:
        return {
            "cost": "float64",
            "changes": "object",
            "cheapest": "boolean",
            "lower_bound": "float64",
            "target": "object",
            "score_from": "float64",
            "score_to": "float64",
            "held": "object",
            "unusual": "object",
            "near_codes": "object",
        }

    @property
    def later_columns(self) -> dict[str, str]:
        return {"unsettled": "object"}

    @property
    def options_for_cells(self) -> PlanOptions:
        return replace(self.options, alternatives=0)

    def worker(self, context: Context, timeout: float | None) -> Callable[[], Worker]:
        return partial(TablePlans, context, self.options, timeout)

    def result(self, context: Context, outcome: RowPlans) -> Counterfactual:
        return counterfactual_of(context, outcome, self.options)

    def cells(self, record: Json) -> Json:
        scores = {f"score_{end}": score for end, score in (record["score"] or {}).items()}
        held = ", ".join(record["held"]) or None
        return {**scores, "held": held, **notes_of(record)}

    def text(self, context: Context, outcome: RowPlans) -> str:
        return self.result(context, outcome)._in_brief()

    def identity(self, context: Context) -> list[Any]:
        own = self.options
        return ["why-not", own.target, own.alternatives, own.allowed.as_arguments(context.space)]

    def summariser(self, context: Context, table: TableSource) -> Summariser:
        by = self.options.by
        groups = groups_of(context, table, read_table_rows(context.space, table), by) if by else []
        return partial(summary_of_plans, context, groups=groups)


def job_of(options: ExplainOptions | ReasonOptions | PlanOptions) -> Job:
    if isinstance(options, PlanOptions):
        return Planning(options)
    return Explaining(options) if isinstance(options, ExplainOptions) else GivingReasons(options)
