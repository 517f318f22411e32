"""How a row could get another prediction."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any

from obx.api.options import TIMEOUT, Falling, Frozen, OneRow, Rising, RowTimeout
from obx.api.questions.question import QuestionGroup, question
from obx.base.options import Option, require_count
from obx.base.waiting import time_limit

if TYPE_CHECKING:
    from obx.recourse.result import Counterfactual
    from obx.space.attributes import Category


class RecourseQuestions(QuestionGroup):
    @question(
        "Explain a decision",
        "Find the cheapest, or the fewest, changes that lead to another prediction.",
        needs_data=lambda options, has_row: options.get("costs") == "spread",
        is_recordable=True,
    )
    def why_not(
        self,
        row: OneRow,
        target: Annotated[
            "Category | None",
            Option("The class to reach; any other by default.", "CLASS", syntax="text"),
        ] = None,
        frozen: Frozen = (),
        *,
        rising: Rising = (),
        falling: Falling = (),
        timeout: RowTimeout = TIMEOUT,
        costs: Annotated[
            Mapping[str, float] | str | None,
            Option("Each unit's or change's cost; or spread.", "A=1,B=5", syntax="costs"),
        ] = None,
        bounds: Annotated[
            Mapping[str, Any] | None,
            Option("Where changed values stay.", "A=0..9,B=x|y", syntax="bounds"),
        ] = None,
        max_changes: Annotated[int | None, Option("Change no more.", "K", least=1)] = None,
        margin: Annotated[float, Option("Clear the cut by this much.", "M")] = 0,
        alternatives: Annotated[int, Option("Add other plans.", "K", least=0)] = 0,
    ) -> "Counterfactual":
        """The cheapest changes by which the row gets `target`, or any other class.

        `costs` prices each unit that a number moves, and any change of a category; what it lacks
        stays. "spread" prices everything from the data. With none, the fewest changes are sought.
        `frozen` attributes keep their values, `rising` ones may only rise, `falling` only fall, and
        `bounds` has a changed number's range or the allowed categories. A plan clears the cut by
        `margin`. Up to so many `alternatives` change other sets of attributes.
        """
        from obx.recourse.allowed import allowed_changes
        from obx.recourse.result import why_not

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
        )
        if alternatives:
            require_count("alternatives", alternatives)
        goal = None if target is None else context.read_class(target)
        with time_limit(timeout) as deadline:
            return why_not(context, context.read_row(row), goal, allowed, deadline, alternatives)
