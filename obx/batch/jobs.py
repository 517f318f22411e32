"""What a whole-table run does with each row, and how the result is written."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Protocol

from obx.batch.shared_proofs import SharedProofs
from obx.context.context import Context
from obx.explain.explanations import RowExplanations
from obx.explain.records import Record, finding_record, joined_query
from obx.explain.search import ExplainOptions, ranked
from obx.reasons.finder import ReasonFinder, ReasonOptions, RowReasons
from obx.reasons.records import grounds_record, part_record
from obx.space.attributes import Instance
from obx.space.spelling import spell_condition

# Workers steer towards proofs that cover many rows; this many tell them enough.
_SAMPLE = 2000

Worker = Callable[[Sequence[Instance]], Sequence[Any]]


class Job(Protocol):
    @property
    def columns(self) -> dict[str, str]:
        """Those of a spreadsheet after the prediction and the status, each with its pandas
        dtype."""

    @property
    def later_columns(self) -> tuple[str, ...]:
        """Columns of text that come after the error, where the first release's tables ended."""

    def worker(self, context: Context, timeout: float | None) -> Callable[[], Worker]:
        """What makes a worker; it can be pickled."""

    def record(self, context: Context, outcome: Any) -> Record: ...

    def cells(self, record: Record) -> Record:
        """The `columns` of a valid row."""

    def text(self, context: Context, outcome: Any) -> str:
        """For a line of standard output."""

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

    def record(self, context: Context, outcome: RowExplanations) -> Record:
        # A worker knows only a sample of the data, so the order by coverage is settled here.
        finding = replace(outcome, conjunctions=ranked(context, outcome.conjunctions))
        return finding_record(context, finding)

    def cells(self, record: Record) -> Record:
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

    def record(self, context: Context, outcome: RowReasons) -> Record:
        return grounds_record(context, outcome)

    def cells(self, record: Record) -> Record:
        labels = {f"reason_{n}": each["label"] for n, each in enumerate(record["reasons"], 1)}
        precision = record["precision"] and record["precision"]["estimate"]
        return {**record, **labels, "precision": precision}

    def text(self, context: Context, outcome: RowReasons) -> str:
        return "; ".join(part_record(context, part)["label"] for part in outcome.measured.parts)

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
