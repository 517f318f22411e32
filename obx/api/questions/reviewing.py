"""A whole table at a glance."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Literal

from obx.api.options import (
    LONG_TIMEOUT,
    TIMEOUT,
    Conditions,
    Exclude,
    Falling,
    Frozen,
    IdColumn,
    Jobs,
    Progress,
    Realistic,
    ReasonMethod,
    RequiredTable,
    Rising,
    RowTimeout,
    Terms,
)
from obx.api.questions.question import QuestionGroup, question
from obx.base.files import StrPath
from obx.base.options import Option, require_count

if TYPE_CHECKING:
    from obx.review.suggestions.result import Suggestions
    from obx.review.summary import Summary


class ReviewingQuestions(QuestionGroup):
    @question(
        "Review a model",
        "Write one HTML page with the model's short rules and every row's reasons.",
        works_without_proofs=True,
    )
    def report(
        self,
        table: RequiredTable,
        path: Annotated[
            StrPath, Option("The HTML page to write.", "FILE", flag="--output", syntax="path")
        ],
        *,
        id_column: IdColumn = None,
        suggest_for: Annotated[
            float | None, Option("The time for suggestions; 0 skips them.", "SECONDS", least=0)
        ] = 20,
        n_jobs: Jobs = None,
        terms: Terms = "qualified",
        timeout: RowTimeout = TIMEOUT,
        exclude: Exclude = (),
        progress: Progress = False,
        prove: Annotated[int | None, Option("Prove the first N rows only.", "N", least=0)] = None,
        changes: Annotated[int, Option("Add the first N rows' cheapest change.", "N", least=0)] = 0,
        method: ReasonMethod = "rule",
        conditions: Conditions = True,
        frozen: Frozen = (),
        rising: Rising = (),
        falling: Falling = (),
        realistic: Realistic = False,
    ) -> None:
        """Write one HTML page with the model's short rules, every row's reasons, and the gaps.

        The reasons are by the `method`, and without `conditions` they are terms alone. A full proof
        is sought for every row, or for the first `prove`. The cheapest change is sought for the
        first `changes`, with `frozen`, `rising`, `falling` and `realistic` as in `why_not`.

        `timeout` is for each row. `suggest_for` is the seconds for suggestions; 0 skips them.
        """
        from obx.recourse.arguments import allowed_changes
        from obx.report.writing import ReportOptions, write_report

        run = self._explaining(terms, exclude, timeout, n_jobs)
        options = ReportOptions(
            id_column=id_column,
            suggest_for=suggest_for,
            progress=progress,
            prove=prove,
            changes=changes,
            method=method,
            conditions=conditions,
            allowed=allowed_changes(
                self._context, frozen=frozen, rising=rising, falling=falling, realistic=realistic
            ),
        )
        write_report(self._inputs, run, table, path, options)

    @question(
        "Review a model",
        "List the explanations that cover most rows of each class.",
        works_without_proofs=True,
    )
    def summary(
        self,
        table: RequiredTable,
        limit: Annotated[int, Option("Explanations for each class.", "K", least=1)] = 10,
        *,
        n_jobs: Jobs = None,
        terms: Terms = "qualified",
        timeout: RowTimeout = TIMEOUT,
        exclude: Exclude = (),
        progress: Progress = False,
        method: ReasonMethod = "rule",
    ) -> "Summary":
        """For each class, up to `limit` explanations that together cover many of its rows; and
        the attributes on which rows needed conditions. `timeout` is for each row.

        The `method` "effect" adds how often each reason is given.
        """
        from obx.review.explained_table import explained_table, with_reasons
        from obx.review.summary import summary_of

        require_count("limit", limit)
        run = self._explaining(terms, exclude, timeout, n_jobs)
        explained = explained_table(run, table, method, progress=progress)
        if method == "effect":
            explained = with_reasons(explained, table, n_jobs, progress, in_full=False)
        return summary_of(explained, limit)

    @question("Set up", "Suggest mappings that let more rows be explained in terms alone.")
    def suggest(
        self,
        table: RequiredTable,
        limit: Annotated[int, Option("The most terms to suggest.", "K", least=1)] = 20,
        timeout: Annotated[
            float | None, Option("The time limit for the whole table.", "SECONDS", least=0)
        ] = LONG_TIMEOUT,
        *,
        intervals: Annotated[
            int, Option("The most intervals of one attribute in a term.", "N", least=1)
        ] = 2,
        aim: Annotated[Literal["proofs", "reasons"], Option("What the terms are for.")] = "proofs",
        terms: Terms = "qualified",
        exclude: Exclude = (),
    ) -> "Suggestions":
        """Up to `limit` new terms that let more of the rows be explained in terms alone.

        Each is on at most two attributes, with at most so many `intervals` of a numeric one.
        They `aim` at proofs or at short reasons; where no proof is in reach, at reasons anyway.
        `timeout` is for the whole table.
        """
        from obx.context.table_rows import read_table_rows
        from obx.explain.options import explain_options
        from obx.review.suggestions.aims import suggest

        require_count("limit", limit)
        require_count("intervals", intervals)
        options = explain_options(self._context, terms, exclude)
        rows = read_table_rows(self._context.space, table)
        found = suggest(self._context, rows.valid, options, limit, intervals, aim, timeout)
        return replace(found, invalid=rows.invalid)
