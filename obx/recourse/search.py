"""Why not another class: the cheapest changes; or with no costs the fewest, and then the nearest.

A set of attributes can change the class only if it touches every sufficient reason for the class.
So the search for the fewest tries a smallest set that touches the reasons known so far; where that
fails, the failure yields one more reason. The first set that works is a minimum. Among very many
attributes such reasons are long, so each change is given a cost of 1 instead.
"""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from obx.base.deadline import Deadline, Undecided
from obx.context.context import Context
from obx.explain.counterexamples import tidied
from obx.explain.widening import cell_of
from obx.recourse.cheapest import TOLERANCE, CheapestSearch
from obx.recourse.plans import MOST_COST, Plan, PlanSpace
from obx.solvers.bit_sets import bit_set
from obx.solvers.hitting_sets import HittingSets
from obx.space.curves import Curve
from obx.space.formulas import Formula, all_of, negation, positions
from obx.space.valuesets import ValueSet

# From so many attributes that may change, the fewest changes are sought as the cheapest.
_MANY_ATTRIBUTES = 100
# Where distance costs nothing, nearness is a matter of taste and not of proof, so it gets no more
# time than this.
_NEARING_SECONDS = 3
# After the time limit, this much more goes into rounding a plan's numbers.
_ROUNDING_SECONDS = 0.25
# Where distance costs nothing, a step to just beside zero may grow to this share of a range.
_LEEWAY_IN_NEARNESS = Fraction(1, 100)


def proved_plan(
    context: Context, plans: PlanSpace, classes: Collection[int], deadline: Deadline
) -> Plan:
    search = _PlanSearch(context, plans, classes, deadline)
    try:
        search.run()
    except Undecided as undecided:
        return replace(search.plan, unsettled=str(undecided))
    return search.plan


class _PlanSearch:
    """`plan` holds only what is proved, whenever the search is stopped."""

    def __init__(
        self, context: Context, plans: PlanSpace, classes: Collection[int], deadline: Deadline
    ) -> None:
        self.context = context
        self.plans = plans
        self.row = plans.row
        self.constraints = plans.constraints
        self.classes = classes
        self.deadline = deadline
        self.prover = context.prover()
        self.plan = Plan(self.row)

    def run(self) -> None:
        plans = self.plans
        if not self._try([]):
            self.plan = replace(self.plan, status="impossible", cost=None)
        elif plans.allowed.is_priced:
            self._cheapest()
            self._nearest_values()
        else:
            if len(plans.movable) < _MANY_ATTRIBUTES:
                self._fewest_by_hitting_sets()
            else:
                self._fewest_by_budgets()
            count = len(self.plan.changed)
            self.plan = replace(self.plan, minimum=True, cheapest=True, lower_bound=count)
            self._nearest(list(plans.distances.values()), [plans.at_most(count)])

    def _fewest_by_budgets(self) -> None:
        search = self._search(list(self.plans.costs.values()), [])
        try:
            search.run(self.deadline)
        finally:
            count, lower = int(search.cost(search.best)), max(1, int(search.lower))
            self.plan = replace(self.plan, other=search.best, cost=count, lower_bound=lower)
        if lower < count:
            raise Undecided("it could not be settled whether fewer changes would do")

    def _fewest_by_hitting_sets(self) -> None:
        # The data tells categories apart that nothing else does.
        told_apart = positions(all_of(self.plans.realism))

        def pin(position: int) -> Formula:
            """The allowed values that nothing tells from the row's own."""
            if position in told_apart:
                return self.plans.same[position]
            alike = cell_of(self.context, position, self.row[position])
            return self.context.space.within(position, alike & self.plans.values[position])

        def missed_by(chosen: int) -> list[int]:
            """No reason, if changing the chosen attributes will do; else one that they miss."""
            self.plan = replace(self.plan, lower_bound=max(1, chosen.bit_count()))
            held = [p for p in range(len(self.row)) if not chosen >> p & 1]
            if self._try([self.plans.same[position] for position in held]):
                return []
            kept = self.prover.irredundant(
                self.constraints, list(map(pin, held)), self.classes, self.deadline, self.row
            )
            return [bit_set(held[index] for index in kept)]

        HittingSets([]).smallest(
            missed_by, lambda size: size < len(self.plan.changed), self.deadline
        )

    def _cheapest(self) -> None:
        search = self._search(list(self.plans.costs.values()), [])
        try:
            search.run(self.deadline)
        finally:
            other = search.rounded(Fraction(0), self._time_for_rounding())
            cost, lower = search.cost(other), search.lower
            self.plan = replace(self.plan, other=other)
            self.plan = replace(
                self.plan,
                cost=float(min(cost, MOST_COST)),
                lower_bound=float(lower),
                cheapest=cost - lower <= TOLERANCE * cost,
                minimum=len(self.plan.changed) == 1,
            )

    def _nearest_values(self) -> None:
        """Where any value costs the same, the one that the plan has may come nearer."""
        other, space = self.plan.other or self.row, self.context.space
        free = [position for position in self.plan.changed if position in self.plans.distances]
        stays = [space.within(p, ValueSet.of(key)) for p, key in enumerate(other) if p not in free]
        changes = [negation(self.plans.same[position]) for position in free]
        distances = [self.plans.distances[position] for position in free]
        self._nearest(distances, [*stays, *changes])

    def _nearest(self, distances: Sequence[Curve], limits: Sequence[Formula]) -> None:
        if not any(curve.attribute.has_order for curve in distances):
            return
        search = self._search(distances, limits)
        with suppress(Undecided):
            search.run(self.deadline.share(0.5, _NEARING_SECONDS))
        other = search.rounded(_LEEWAY_IN_NEARNESS, self._time_for_rounding())
        self.plan = replace(self.plan, other=other)

    def _search(self, costs: Sequence[Curve], limits: Sequence[Formula]) -> CheapestSearch:
        constraints, first = [*self.constraints, *limits], self.plan.other or self.row
        return CheapestSearch(self.context, self.row, self.classes, constraints, costs, first)

    def _time_for_rounding(self) -> Deadline:
        return Deadline(self.deadline.remaining() + _ROUNDING_SECONDS)

    def _try(self, more: Sequence[Formula]) -> bool:
        """Whether there is a plan that also meets these formulas. If so, it becomes the plan."""
        found = self.prover.find([*self.constraints, *more], self.classes, self.deadline, self.row)
        if found is not None:
            plain = tidied(
                self.context, found, self.constraints, self.classes, self.row, self.deadline
            )
            plan = replace(self.plan, status="found", other=plain)
            self.plan = replace(plan, cost=len(plan.changed))
        return found is not None
