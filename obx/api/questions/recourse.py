"""How a row could get another prediction, for one row or for each of a table."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

from obx.api.options import (
    TIMEOUT,
    By,
    Dask,
    Falling,
    Frozen,
    Jobs,
    OneRow,
    Progress,
    Realistic,
    Records,
    RequiredTable,
    Rising,
    RowTimeout,
)
from obx.api.questions.question import QuestionGroup, question
from obx.base.options import Option, listed_names, require_count
from obx.base.waiting import time_limit

if TYPE_CHECKING:
    import pandas as pd

    from obx.recourse.finding import PlanOptions
    from obx.recourse.result import Counterfactual
    from obx.space.attributes import Category

Target: TypeAlias = Annotated[
    "Category | None", Option("The class to reach; any other by default.", "CLASS", syntax="text")
]
Costs: TypeAlias = Annotated[
    Mapping[str, float] | str | None,
    Option("Each unit's or change's cost; or spread.", "A=1,B=5", syntax="costs"),
]
Bounds: TypeAlias = Annotated[
    Mapping[str, Any] | None,
    Option("Where changed values stay.", "A=0..9,B=x|y", syntax="bounds"),
]
Supply: TypeAlias = Annotated[
    Mapping[str, float] | None,
    Option("The cost of giving a value that is missing.", "A=5", syntax="costs"),
]
MaxChanges: TypeAlias = Annotated[int | None, Option("Change no more.", "K", least=1)]
Margin: TypeAlias = Annotated[float, Option("Clear the cut by this much.", "M")]
Alternatives: TypeAlias = Annotated[int, Option("Add other plans.", "K", least=0)]


class RecourseQuestions(QuestionGroup):
    def _plan_options(
        self,
        target: Target,
        frozen: Frozen,
        rising: Rising,
        falling: Falling,
        costs: Costs,
        bounds: Bounds,
        max_changes: MaxChanges,
        margin: Margin,
        supply: Supply,
        realistic: Realistic,
        alternatives: Alternatives = 0,
        by: By = None,
    ) -> "PlanOptions":
        from obx.recourse.arguments import allowed_changes, frozen_categories
        from obx.recourse.finding import PlanOptions

        context = self._context
        allowed = allowed_changes(
            context,
            frozen=frozen,
            rising=rising,
            falling=falling,
            costs=costs,
            bounds=bounds,
            max_changes=max_changes,
            margin=margin,
            supply=supply,
            realistic=realistic,
        )
        if alternatives:
            require_count("alternatives", alternatives)
        goal = None if target is None else context.read_class(target)
        groups = frozen_categories(context, allowed) if by is None else listed_names(by)
        return PlanOptions(allowed, goal, alternatives, tuple(groups))

    @question(
        "Explain a decision",
        "Find the cheapest, or the fewest, changes that lead to another prediction.",
        is_recordable=True,
        works_without_proofs=True,
        for_table=_plan_options,
    )
    def why_not(
        self,
        row: OneRow,
        target: Target = None,
        frozen: Frozen = (),
        *,
        rising: Rising = (),
        falling: Falling = (),
        timeout: RowTimeout = TIMEOUT,
        costs: Costs = None,
        bounds: Bounds = None,
        max_changes: MaxChanges = None,
        margin: Margin = 0,
        alternatives: Alternatives = 0,
        supply: Supply = None,
        realistic: Realistic = False,
    ) -> "Counterfactual":
        """The cheapest changes by which the row gets `target`, or any other class.

        `costs` prices each unit that a number moves, each step of an ordered category, and any
        change of another; what it lacks stays. "spread" prices everything from the data. With
        none, the fewest changes are sought. A missing value or a special code stays, unless
        `supply` has a cost for it.

        `frozen` attributes keep their values, `rising` ones may only rise and `falling` only fall,
        beside those that the specification names so. `bounds` has a changed number's range or the
        allowed categories. A `realistic` plan keeps to the data's ranges, and joins no categories
        that never meet there. A plan clears the cut by `margin`. Up to so many `alternatives`
        change other sets of attributes.
        """
        from obx.recourse.result import why_not

        options = self._plan_options(
            target,
            frozen,
            rising,
            falling,
            costs,
            bounds,
            max_changes,
            margin,
            supply,
            realistic,
            alternatives,
        )
        with time_limit(timeout) as deadline:
            return why_not(self._context, self._context.read_row(row), options, deadline)

    def why_not_table(
        self,
        table: RequiredTable,
        n_jobs: Jobs = None,
        *,
        target: Target = None,
        frozen: Frozen = (),
        rising: Rising = (),
        falling: Falling = (),
        timeout: RowTimeout = TIMEOUT,
        costs: Costs = None,
        bounds: Bounds = None,
        max_changes: MaxChanges = None,
        margin: Margin = 0,
        supply: Supply = None,
        realistic: Realistic = False,
        by: By = None,
        dask: Dask = None,
        progress: Progress = False,
        records: Records = None,
    ) -> "pd.DataFrame":
        """Each row's plan, as a DataFrame on the table's index; see `why_not` and `explain_table`.

        Its `attrs["summary"]` says who has no plan, and what plans cost in each group. The groups
        are `by` attributes, terms or other columns; by default, by the frozen categories.
        """
        from obx.batch.outputs import as_frame
        from obx.batch.workers import Run

        options = self._plan_options(
            target,
            frozen,
            rising,
            falling,
            costs,
            bounds,
            max_changes,
            margin,
            supply,
            realistic,
            by=by,
        )
        run = Run(self._context, options, timeout, n_jobs, dask, self._recorder(records))
        return as_frame(run, table, progress)
