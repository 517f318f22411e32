"""Why a row got its prediction, for one row or for each of a table."""

from typing import TYPE_CHECKING, Annotated, Literal, TypeAlias

from obx.api.options import (
    TIMEOUT,
    Conditions,
    Dask,
    Exclude,
    Jobs,
    OneRow,
    Progress,
    ReasonMethod,
    Records,
    RequiredTable,
    RowTimeout,
    Terms,
)
from obx.api.questions.question import QuestionGroup, question
from obx.base.errors import QueryError
from obx.base.options import Option
from obx.base.waiting import time_limit

if TYPE_CHECKING:
    import pandas as pd

    from obx.explain.options import ExplainOptions
    from obx.explain.result import Result
    from obx.reasons.options import ReasonOptions
    from obx.reasons.result import Reasons

ReasonLimit: TypeAlias = Annotated[int, Option("The most reasons.", "K", least=1)]
Precision: TypeAlias = Annotated[float, Option("How often they should hold.", "P")]
ExplanationLimit: TypeAlias = Annotated[
    int | None,
    Option(
        "How many best explanations; in a table, 1 a row unless this is given.",
        "K",
        least=1,
        for_none=Option("List every best explanation.", flag="--all"),
    ),
]


class ExplainingQuestions(QuestionGroup):
    def _reason_options(
        self,
        limit: ReasonLimit,
        precision: Precision,
        conditions: Conditions,
        exclude: Exclude,
        terms: Terms,
        method: ReasonMethod,
    ) -> "ReasonOptions":
        from obx.reasons.options import reason_options

        return reason_options(self._context, limit, precision, conditions, exclude, terms, method)

    def _table_explain_options(
        self, terms: Terms, exclude: Exclude, limit: ExplanationLimit = 1
    ) -> "ExplainOptions":
        from obx.explain.options import explain_options

        return explain_options(self._context, terms, exclude, limit)

    @question(
        "Explain a decision",
        "Give the few main reasons for one row's prediction, or for every row's.",
        is_recordable=True,
        works_without_proofs=True,
        for_table=_reason_options,
    )
    def reasons(
        self,
        row: OneRow,
        limit: ReasonLimit = 4,
        precision: Precision = 0.95,
        conditions: Conditions = True,
        exclude: Exclude = (),
        timeout: RowTimeout = TIMEOUT,
        *,
        terms: Terms = "qualified",
        prove: Annotated[bool, Option("Add a full proof that extends them.")] = False,
        method: ReasonMethod = "rule",
    ) -> "Reasons":
        """Up to `limit` reasons for the row's prediction, with their precision on the `data`.

        By the `method` "rule", they are a proof where one is that short. Else they are terms, with
        raw `conditions` only where terms do not reach the `precision`. By "effect", they are the
        terms that move the score most, and the result reads as a notice.

        With `prove`, the time that is left goes into a full `proof` that extends them.
        """
        from obx.reasons.methods import find_reasons, reasons_of

        context = self._context
        options = self._reason_options(limit, precision, conditions, exclude, terms, method)
        instance = context.read_row(row)
        with time_limit(timeout) as deadline:
            found = find_reasons(context, instance, options, deadline)
            result = reasons_of(context, found, options)
            return result._with_proof(deadline) if prove else result

    def reasons_table(
        self,
        table: RequiredTable,
        n_jobs: Jobs = None,
        *,
        limit: ReasonLimit = 4,
        precision: Precision = 0.95,
        conditions: Conditions = True,
        exclude: Exclude = (),
        terms: Terms = "qualified",
        timeout: RowTimeout = TIMEOUT,
        dask: Dask = None,
        progress: Progress = False,
        method: ReasonMethod = "rule",
        records: Records = None,
    ) -> "pd.DataFrame":
        """Each row's `reasons`, as a DataFrame on the table's index; see `explain_table`."""
        from obx.batch.outputs import as_frame
        from obx.batch.workers import Run

        options = self._reason_options(limit, precision, conditions, exclude, terms, method)
        run = Run(self._context, options, timeout, n_jobs, dask, self._recorder(records))
        return as_frame(run, table, progress)

    @question(
        "Explain a decision",
        "Explain one row's prediction, or every row's.",
        is_recordable=True,
        for_table=_table_explain_options,
    )
    def explain(
        self,
        row: OneRow,
        limit: ExplanationLimit = 3,
        terms: Terms = "qualified",
        timeout: RowTimeout = TIMEOUT,
        *,
        exclude: Exclude = (),
        method: Literal["lattice", "exhaustive"] = "lattice",
    ) -> "Result":
        """Up to `limit` best explanations of the row's prediction; all of them with None.

        `exclude` keeps attributes, and the terms that mention them, out of the explanations.
        The `exhaustive` method tries every subset of the row's terms, in DL-Lite_R, as the paper
        does.
        """
        from obx.context.confirming import confirm
        from obx.explain import exhaustive, search
        from obx.explain.options import explain_options
        from obx.explain.result import result_of

        if method not in ("lattice", "exhaustive"):
            raise QueryError(f"method is lattice or exhaustive, not {method}")
        options = explain_options(self._context, terms, exclude, limit)
        context = self._context if method == "lattice" else self._context.in_dl_lite()
        find = search.explain if method == "lattice" else exhaustive.explain_exhaustively
        with time_limit(timeout) as deadline:
            instance = context.read_row(row)
            found = find(context, instance, context.predict(instance), options, deadline)
        if found.counterexample:
            confirm(context, [found.counterexample, instance])
        return result_of(context, found, options)

    def explain_table(
        self,
        table: RequiredTable,
        n_jobs: Jobs = None,
        *,
        terms: Terms = "qualified",
        timeout: RowTimeout = TIMEOUT,
        exclude: Exclude = (),
        dask: Dask = None,
        progress: Progress = False,
        records: Records = None,
    ) -> "pd.DataFrame":
        """One explanation for each row, as a DataFrame on the table's index.

        Proofs are shared between rows, and `timeout` is for each row. `n_jobs` counts joblib's
        workers; `dask` is a Dask client, or a scheduler's address, to run on instead. After Ctrl-C,
        the rows that were not reached have the status "unknown". `records` is a folder that gets a
        record of each valid row.
        """
        from obx.batch.outputs import as_frame
        from obx.batch.workers import Run

        options = self._table_explain_options(terms, exclude)
        run = Run(self._context, options, timeout, n_jobs, dask, self._recorder(records))
        return as_frame(run, table, progress)
