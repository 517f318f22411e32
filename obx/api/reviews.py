"""What `Explainer.summary`, `suggest` and `report` do, and the results of the first two."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from obx.api.arguments import require_count
from obx.api.reasons import ShortRule, short_rule_of
from obx.api.recourse import freedom_of
from obx.api.results import Explanation, explanation_of
from obx.api.views import Presentable
from obx.base.deadline import Deadline
from obx.base.errors import Caveat, FileError, QueryError
from obx.base.files import StrPath, written_whole
from obx.batch.progress import tracked
from obx.batch.workers import Run, explain_rows
from obx.context.context import Context
from obx.explain.changes import why_not
from obx.explain.counterexamples import confirm
from obx.explain.explanations import Counterfactual
from obx.explain.records import FORMAT
from obx.explain.search import ExplainOptions
from obx.present import reviews
from obx.reasons.finder import LONG_TABLE
from obx.results.blocks import Block, Code
from obx.review.suggestions.advice import Advice, advise
from obx.review.suggestions.for_reasons import advise_reasons
from obx.review.summary import Overview, Survey, overview, survey, with_table
from obx.space.attributes import Category
from obx.tables.sources import TableFile, TableSource

_REPORT_EXPLANATIONS, _REPORT_SUGGESTIONS, _REPORT_INTERVALS = 10, 20, 2


@dataclass(frozen=True)
class ClassSummary:
    """The rows with one prediction. `covered` of them meet at least one of the `explanations`."""

    prediction: Category
    rows: int
    statuses: dict[str, int]
    covered: int
    explanations: tuple[Explanation, ...]
    rules: tuple[ShortRule, ...]


@dataclass(frozen=True, repr=False, eq=False)
class Summary(Presentable):
    """A table's predictions in brief. `gaps` counts the rows with a condition, by attribute."""

    rows: int
    statuses: dict[str, int]
    classes: tuple[ClassSummary, ...]
    gaps: dict[str, int]
    caveats: tuple[Caveat, ...]
    _context: Context
    _overview: Overview

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "rows": self.rows,
            "statuses": dict(self.statuses),
            "classes": [
                {
                    **vars(own),
                    "explanations": [e.to_dict() for e in own.explanations],
                    "rules": [r.to_dict() for r in own.rules],
                }
                for own in self.classes
            ],
            "gaps": dict(self.gaps),
            "caveats": list(map(asdict, self.caveats)),
        }

    def _blocks(self) -> Iterable[Block]:
        return reviews.overview_blocks(self._context, self._overview)


@dataclass(frozen=True)
class Suggestion:
    """A new term. Given those before it, it is proved to explain `gain` more rows."""

    name: str
    label: str
    condition: str
    attributes: tuple[str, ...]
    gain: int
    text: str


@dataclass(frozen=True, repr=False, eq=False)
class Suggestions(Presentable):
    """New terms; `text` is ready to paste. `rows` counts the valid rows of each prediction, and
    `before` and `after` those that are in terms alone: proved to be explained so, or if the `aim`
    is "reasons", with such reasons."""

    terms: tuple[Suggestion, ...]
    rows: dict[Category, int]
    before: dict[Category, int]
    after: dict[Category, int]
    unknown: int
    invalid: int
    finished: bool
    text: str
    aim: str

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "terms": [{**vars(t), "attributes": list(t.attributes)} for t in self.terms],
            "classes": [
                {"prediction": c, "rows": rows, "before": self.before[c], "after": self.after[c]}
                for c, rows in self.rows.items()
            ],
            "unknown": self.unknown,
            "invalid": self.invalid,
            "finished": self.finished,
            "aim": self.aim,
        }

    def _blocks(self) -> Iterable[Block]:
        yield Code(self.text.rstrip("\n"))


def summary(run: Run[ExplainOptions], table: TableSource, limit: int, progress: bool) -> Summary:
    require_count("limit", limit)
    surveyed = survey(run, table, progress=progress)
    context, seen = surveyed.context, overview(surveyed, limit)
    classes = tuple(
        ClassSummary(
            context.model.classes[own.predicted],
            own.rows,
            {
                status: own.statuses[status]
                for status in reviews.STATUS_WORDS
                if status != "invalid"
            },
            own.covered,
            tuple(
                explanation_of(context, cover.conjunction, own.predicted) for cover in own.covers
            ),
            tuple(short_rule_of(context, rule) for rule in own.rules),
        )
        for own in seen.classes
    )
    statuses = {status: seen.statuses[status] for status in reviews.STATUS_WORDS}
    gaps = {context.space.attributes[position].name: rows for position, rows in seen.gaps}
    caveats = context.caveats()
    return Summary(len(surveyed.rows), statuses, classes, gaps, caveats, context, seen)


def suggest(
    context: Context,
    table: TableSource,
    options: ExplainOptions,
    limit: int,
    intervals: int,
    aim: str,
    timeout: float | None,
) -> Suggestions:
    require_count("limit", limit)
    require_count("intervals", intervals)
    if aim not in ("proofs", "reasons"):
        raise QueryError(f"aim is proofs or reasons, not {aim}")
    measuring = context
    context, invalid = with_table(context, table)
    # Reasons need rows of every class to be measured on, which the table may lack.
    measuring = measuring if measuring.population else context
    deadline = Deadline(timeout)
    with deadline.catching_ctrl_c():
        for_reasons = partial(
            advise_reasons, measuring, list(context.population or ()), options, limit, deadline
        )
        advice = (
            for_reasons()
            if aim == "reasons"
            else advise(context, options, limit, intervals, deadline.share(0.85))
        )
        if (
            aim == "proofs"
            and not advice.terms
            and advice.before != advice.rows
            and (other := for_reasons()).terms
        ):
            advice = replace(other, is_fallback=True)
    return _suggestions_of(context, advice, invalid)


def report(
    run: Run[ExplainOptions],
    table: TableSource,
    path: StrPath,
    id_column: str | None,
    suggest_for: float | None,
    progress: bool,
    prove: int | None,
    changes: int,
) -> None:
    from obx.present.report import report_page
    from obx.present.report_rows import ReportRows

    for name, count in ("prove", prove), ("changes", changes):
        if count:
            require_count(name, count)

    Deadline(suggest_for)
    if not isinstance(path, str | PathLike):
        raise FileError(f"report takes a table and then a path, not {type(path).__name__}")
    _require_apart(Path(path), table, run.context.spec.source)
    with written_whole(path) as scratch:
        # A path that cannot be written is refused before the work, not after it.
        scratch.touch()
        surveyed = survey(run, table, id_column, progress, prove)
        seen, advice = overview(surveyed, _REPORT_EXPLANATIONS), None
        if seen.gaps and suggest_for != 0:
            limits = _REPORT_SUGGESTIONS, _REPORT_INTERVALS, Deadline(suggest_for)
            advice = advise(surveyed.context, run.options, *limits, surveyed.findings)
        context = surveyed.context
        options = replace(surveyed.options, probing=len(surveyed.rows) > LONG_TABLE)
        reasoning = explain_rows(Run(context, options, run.timeout, run.n_jobs), table)
        grounds = tracked(reasoning, len(surveyed.rows), progress) if context.population else ()
        outcomes, plans = (row.outcome for row in grounds), _plans(surveyed, changes)
        page = report_page(surveyed, seen, advice, ReportRows(surveyed, outcomes, plans, id_column))
        scratch.write_text(page, encoding="utf-8", errors="replace")


def _plans(surveyed: Survey, count: int) -> list[Counterfactual]:
    """The cheapest change of each of the first valid rows; what is excluded stays."""
    context, findings = surveyed.context, surveyed.findings[:count]
    if not findings:
        return []
    freedom = freedom_of(context, (), (), (), "spread", None, None, 0)
    freedom = replace(freedom, frozen=surveyed.options.excluded)
    plans = [
        why_not(context, f.instance, f.predicted, None, freedom, Deadline(surveyed.timeout))
        for f in findings
    ]
    confirm(context, [plan.other for plan in plans if plan.other])
    return plans


def _suggestions_of(context: Context, advice: Advice, invalid: int) -> Suggestions:
    terms = tuple(
        Suggestion(
            **vars(term.lines),
            attributes=tuple(context.space.attributes[c.position].name for c in term.conditions),
            gain=term.gains.total(),
            text=term.lines.text,
        )
        for term in advice.terms
    )
    rows, before, after = (
        {label: counts[index] for index, label in enumerate(context.model.classes)}
        for counts in (advice.rows, advice.before, advice.after)
    )
    text = reviews.advice_text(context, advice, invalid) + "\n"
    return Suggestions(
        terms, rows, before, after, advice.unknown, invalid, advice.finished, text, advice.aim
    )


def _require_apart(output: Path, table: TableSource, spec: str) -> None:
    if output.is_dir():
        raise FileError(f"{output} is a folder; name a file for the report")
    for source in table.path if isinstance(table, TableFile) else table, spec:
        if isinstance(source, str | PathLike) and Path(source).resolve() == output.resolve():
            raise FileError(f"{output} is one of the report's inputs; choose another file")
