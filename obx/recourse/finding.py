"""A row's plans, as a worker sends them back: keys and numbers, with no wording."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

from obx.base.deadline import Deadline, OutOfTime, raise_if_cancelled
from obx.context.confirming import confirm
from obx.context.context import Context
from obx.recourse.allowed import AllowedChanges
from obx.recourse.margins import with_margin
from obx.recourse.plans import Plan, PlanSpace
from obx.recourse.search import proved_plan
from obx.space.attributes import Instance


@dataclass(frozen=True)
class PlanOptions:
    """With no `target`, any other class will do. A table's summary has the groups `by` these
    names."""

    allowed: AllowedChanges
    target: int | None = None
    alternatives: int = 0
    by: tuple[str, ...] = ()


@dataclass(frozen=True)
class RowPlans:
    """The best plan, and then the alternatives. The last may have no changes: it then says whether
    there is no further one, or time ran out. A row that has the target already gets none.

    `classes` and `scores` are the model's own, for the row and for each changed row. The scores are
    those of the row's class, if the model has any.
    """

    row: Instance
    plans: Sequence[Plan]
    classes: dict[Instance, int]
    scores: dict[Instance, float]


def find_plans(
    context: Context, row: Instance, options: PlanOptions, deadline: Deadline
) -> RowPlans:
    # Each call to a library takes milliseconds, so it is asked about no row twice.
    outputs = cache(lambda instance: context.model.outputs([instance]))

    def predict(instance: Instance) -> int:
        return context.predict(instance) if context.proofs else outputs(instance).classes[0]

    predicted = predict(row)
    others = frozenset(range(len(context.model.classes))) - {predicted}
    wanted = others if options.target is None else others & {options.target}
    plans = _plans(context, row, wanted, options, deadline, predict) if wanted else []

    shown = [row, *(plan.other for plan in plans if plan.other)]
    if context.proofs:
        replayed, scores = context.model.outputs(shown)
        confirm(context, shown, replayed)
        by_instance = [] if scores is None else list(scores)
    else:
        by_instance = [own[0] for _, own in map(outputs, shown) if own is not None]
    own_scores = (float(scores[predicted]) for scores in by_instance)
    classes = {instance: predict(instance) for instance in shown}
    return RowPlans(row, plans, classes, dict(zip(shown, own_scores, strict=False)))


@dataclass(frozen=True)
class TablePlans:
    """Finds the plans of a table's rows. The `timeout` is for each row."""

    context: Context
    options: PlanOptions
    timeout: float | None

    def __call__(self, rows: Sequence[Instance]) -> list[RowPlans]:
        """A cancellation drops the batch, since its rows would lack their proofs."""
        found = [
            find_plans(self.context, row, self.options, Deadline(self.timeout)) for row in rows
        ]
        raise_if_cancelled()
        return found


def _plans(
    context: Context,
    row: Instance,
    wanted: frozenset[int],
    options: PlanOptions,
    deadline: Deadline,
    predict: Callable[[Instance], int],
) -> list[Plan]:
    allowed = options.allowed.for_row(context, row)
    with_new_cuts, classes = with_margin(context, wanted, allowed.margin)

    def next_plan(earlier: Sequence[Plan]) -> Plan:
        try:
            plans = PlanSpace(context, row, allowed, earlier, deadline)
        except OutOfTime as stopped:
            return Plan(row, unsettled=str(stopped))
        if context.proofs:
            return proved_plan(with_new_cuts, plans, classes, deadline)
        from obx.recourse.measured import measured_plan

        confirming = cache(with_new_cuts.predict) if allowed.margin else predict
        return measured_plan(with_new_cuts, plans, classes, deadline, confirming)

    found = [next_plan([])]
    while found[-1].other and len(found) <= options.alternatives:
        found.append(next_plan(found))
    return found
