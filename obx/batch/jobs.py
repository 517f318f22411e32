"""What a whole-table run does with each row, and how the result is written."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Protocol

from obx.batch.shared_proofs import SharedProofs
from obx.context.context import Context
from obx.explain.explanations import RowExplanations
from obx.explain.options import ExplainOptions
from obx.explain.result import Result, result_of
from obx.explain.search import ranked
from obx.reasons.finder import ReasonFinder, RowReasons
from obx.reasons.options import ReasonOptions
from obx.reasons.result import Reasons, part_fields, reasons_of
from obx.results.base import BaseResult
from obx.results.serialising import Json
from obx.space.attributes import Instance
from obx.space.spelling import spell_condition
from obx.spec.conjunctions import joined_query

# Workers steer towards proofs that cover many rows; this many tell them enough.
_SAMPLE = 2000

Worker = Callable[[Sequence[Instance]], Sequence[Any]]


class Job(Protocol):
    @property
    def columns(self) -> dict[str, str]:
        """A spreadsheet's columns after the prediction and the status, with their dtypes."""

    @property
    def later_columns(self) -> tuple[str, ...]:
        """Columns of text after the error. New ones go here, so that released ones stay put."""

    def worker(self, context: Context, timeout: float | None) -> Callable[[], Worker]:
        """What makes a worker; it can be pickled."""

    def result(self, context: Context, outcome: Any) -> BaseResult:
        """The result of a row, from what a worker found."""

    def cells(self, record: Json) -> Json:
        """The `columns` of a valid row, from its result's JSON."""

    def text(self, context: Context, outcome: Any) -> str:
        """What a worker found, in brief, for a line of standard output."""

    def identity(self) -> list[Any]:
        """The options, for a journal."""


@dataclass(frozen=True)
class Explaining:
    options: ExplainOptions

    @property
    def columns(self) -> dict[str, str]:
        return {"explanation": "object", "best": "boolean", "coverage": "Int64"}

    @property
    def later_columns(self) -> tuple[str, ...]:
        return ("unsettled",)

    def worker(self, context: Context, timeout: float | None) -> Callable[[], Worker]:
        return partial(SharedProofs, context.sampled(_SAMPLE), self.options, timeout)

    def result(self, context: Context, outcome: RowExplanations) -> Result:
        # A worker knows only a sample of the data, so the order by coverage is settled here.
        conjunctions = ranked(context, outcome.conjunctions)
        return result_of(context, replace(outcome, conjunctions=conjunctions))

    def cells(self, record: Json) -> Json:
        if not record["explanations"]:
            return {}
        first = record["explanations"][0]
        query = joined_query(first["terms"], first["conditions"])
        return {**first, "explanation": query}

    def text(self, context: Context, outcome: RowExplanations) -> str:
        """The first explanation as a query, with its long bounds rounded inward."""
        if not outcome.conjunctions:
            return ""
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

    def identity(self) -> list[Any]:
        return [self.options.limit, self.options.terms, sorted(self.options.excluded)]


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
    def later_columns(self) -> tuple[str, ...]:
        return ()

    def worker(self, context: Context, timeout: float | None) -> Callable[[], Worker]:
        return partial(ReasonFinder, context, self.options, timeout)

    def result(self, context: Context, outcome: RowReasons) -> Reasons:
        return reasons_of(context, outcome, self.options)

    def cells(self, record: Json) -> Json:
        labels = {f"reason_{n}": each["label"] for n, each in enumerate(record["reasons"], 1)}
        precision = record["precision"] and record["precision"]["estimate"]
        return {**record, **labels, "precision": precision}

    def text(self, context: Context, outcome: RowReasons) -> str:
        return "; ".join(part_fields(context, part).label for part in outcome.rule.parts)

    def identity(self) -> list[Any]:
        own = self.options
        return [
            "reasons",
            own.limit,
            own.precision,
            own.conditions,
            own.terms,
            sorted(own.excluded),
        ]


def job_of(options: ExplainOptions | ReasonOptions) -> Job:
    return Explaining(options) if isinstance(options, ExplainOptions) else GivingReasons(options)
