"""A model in brief: for each class, a few short rules, and a few proofs that cover many rows."""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from obx.backends.choice import with_misfits
from obx.base.errors import DataError
from obx.batch.progress import tracked
from obx.batch.workers import ExplainedRow, Run, explain_rows
from obx.context.context import Context
from obx.explain.explanations import Conjunction, RowExplanations
from obx.explain.search import ExplainOptions
from obx.reasons.finder import MeasuredRule, ReasonFinder, ReasonOptions
from obx.reasons.rules import class_rules
from obx.space.population import Population
from obx.tables.sources import TableSource, read_instances

# The list of a class is chosen among so many of the explanations that its rows got most often.
_CANDIDATES = 3000
_MOST_RULES = 5


@dataclass(frozen=True)
class Survey:
    """Every row of a table with its outcome. The context's data are the valid rows."""

    context: Context
    rows: Sequence[ExplainedRow]
    options: ReasonOptions
    timeout: float | None

    @property
    def findings(self) -> list[RowExplanations]:
        return [row.outcome for row in self.rows if isinstance(row.outcome, RowExplanations)]


@dataclass(frozen=True)
class Cover:
    """An explanation, the rows that meet it, and how many of those meet no earlier one."""

    conjunction: Conjunction
    rows: int
    new: int


@dataclass(frozen=True)
class ClassOverview:
    predicted: int
    statuses: Counter[str]
    covers: tuple[Cover, ...]
    rules: tuple[MeasuredRule, ...]

    @property
    def rows(self) -> int:
        return self.statuses.total()

    @property
    def covered(self) -> int:
        return sum(cover.new for cover in self.covers)


@dataclass(frozen=True)
class Overview:
    """`gaps` counts, by an attribute's position, the rows explained with a condition on it."""

    classes: tuple[ClassOverview, ...]
    statuses: Counter[str]
    gaps: tuple[tuple[int, int], ...]

    @property
    def valid(self) -> int:
        return self.statuses.total() - self.statuses["invalid"]


def with_table(context: Context, table: TableSource) -> tuple[Context, int]:
    """The context with the table's valid rows as its data, and the number of the others."""
    rows = [row for _, row in read_instances(context.space, table)]
    valid = (row for row in rows if not isinstance(row, DataError))
    population = Population(valid, len(context.space.attributes))
    model = with_misfits(context.model, population)
    return replace(context, model=model, population=population), len(rows) - len(population)


def survey(
    run: Run[ExplainOptions],
    table: TableSource,
    id_column: str | None = None,
    progress: bool = False,
    prove: int | None = None,
) -> Survey:
    """A proof is sought for the first so many rows only, if `prove` is given."""
    context, invalid = with_table(run.context, table)
    rows = explain_rows(replace(run, context=context), table, id_column, stop=prove)
    total = len(context.population or ()) + invalid
    outcomes = list(tracked(rows, min(total, prove or total), progress))
    if len(outcomes) < total and prove is not None:
        outcomes += islice(_unproved(context, table, id_column), prove, None)
    options = ReasonOptions(terms=run.options.terms, excluded=run.options.excluded)
    return Survey(context, outcomes, options, run.timeout)


def _unproved(
    context: Context, table: TableSource, id_column: str | None
) -> Iterator[ExplainedRow]:
    predictions = iter(context.predictions.tolist())
    for number, (name, row) in enumerate(read_instances(context.space, table, id_column)):
        if isinstance(row, DataError):
            yield ExplainedRow(number, name, row)
        else:
            yield ExplainedRow(
                number,
                name,
                RowExplanations(
                    row, next(predictions), "unknown", unsettled="none was sought for this row"
                ),
            )


def overview(surveyed: Survey, limit: int) -> Overview:
    context, findings = surveyed.context, surveyed.findings
    classes = []
    for predicted in range(len(context.model.classes)):
        own = [finding for finding in findings if finding.predicted == predicted]
        found = Counter(c for finding in own for c in finding.conjunctions)
        candidates = [conjunction for conjunction, _ in found.most_common(_CANDIDATES)]
        rows = Population((finding.instance for finding in own), len(context.space.attributes))
        covers = tuple(_greedy_cover(candidates, rows, limit))
        rules = tuple(_short_rules(surveyed, predicted, limit)) if own else ()
        classes.append(ClassOverview(predicted, Counter(f.status for f in own), covers, rules))
    statuses: Counter[str] = Counter(finding.status for finding in findings)
    statuses["invalid"] = len(surveyed.rows) - len(findings)
    return Overview(tuple(classes), statuses, _gaps(findings))


def _short_rules(surveyed: Survey, predicted: int, limit: int) -> Iterator[MeasuredRule]:
    options, timeout = surveyed.options, surveyed.timeout
    finder = ReasonFinder(surveyed.context, options, timeout)
    return class_rules(finder, predicted, min(limit, _MOST_RULES), options.precision, timeout)


def _greedy_cover(
    candidates: Sequence[Conjunction], rows: Population, limit: int
) -> Iterator[Cover]:
    """Each time the one that adds most rows; among equals, the one with the fewest conditions."""
    queue = [
        (-rows.count(c.formula), len(c.conditions), len(c.terms), index)
        for index, c in enumerate(candidates)
    ]
    heapq.heapify(queue)
    uncovered = np.ones(len(rows), dtype=bool)
    while queue and limit and uncovered.any():
        promised, conditions, terms, index = heapq.heappop(queue)
        met = rows.meets(candidates[index].formula)
        new = int(np.count_nonzero(met & uncovered))
        if new == -promised:
            yield Cover(candidates[index], int(np.count_nonzero(met)), new)
            uncovered &= ~met
            limit -= 1
        elif new:
            heapq.heappush(queue, (-new, conditions, terms, index))


def _gaps(findings: Iterable[RowExplanations]) -> tuple[tuple[int, int], ...]:
    conjunctions = (c for finding in findings for c in finding.conjunctions)
    counts = Counter(condition.position for c in conjunctions for condition in c.conditions)
    return tuple(sorted(counts.items(), key=lambda gap: (-gap[1], gap[0])))
