"""Why not another class: the cheapest changes; or with no costs the fewest, and then the nearest.

A set of attributes can change the class only if it touches every sufficient reason for the class.
So the search for the fewest tries a smallest set that touches the reasons known so far; where that
fails, the failure yields one more reason. The first set that works is a minimum. Among very many
attributes such reasons are long, so each change is given a cost of 1 instead.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Literal

from obx.base.deadline import Deadline, Undecided
from obx.context.context import Context
from obx.explain.counterexamples import tidied
from obx.explain.widening import cell_of
from obx.prove.witnesses import nearest_key
from obx.recourse.allowed import AllowedChanges
from obx.recourse.cheapest import TOLERANCE, CheapestSearch
from obx.recourse.margins import with_margin
from obx.solvers.bit_sets import bit_set
from obx.solvers.hitting_sets import HittingSets
from obx.space.attributes import Instance
from obx.space.curves import Curve
from obx.space.formulas import ALWAYS, Formula, any_of, at_least
from obx.space.valuesets import MISSING, ValueSet

# From so many attributes that may change, the fewest changes are sought as the cheapest.
_MANY_ATTRIBUTES = 100
# With no costs, nearness is a matter of taste and not of proof, so it gets no more time than this.
_NEARING_SECONDS = 3
# After the time limit, this much more goes into rounding a plan's numbers.
_ROUNDING_SECONDS = 0.25
# With no costs, a step to just beside zero may grow to this share of a range.
_LEEWAY_IN_NEARNESS = Fraction(1, 100)


@dataclass(frozen=True)
class Plan:
    """What is proved so far of the changes to a `row`. `other` is the changed row, and `minimum`
    says that no fewer changes would do. With no costs given, `cost` is the number of changes."""

    row: Instance
    status: Literal["found", "impossible", "unknown"] = "unknown"
    other: Instance | None = None
    minimum: bool = False
    cost: float | None = None
    lower_bound: float = 0
    cheapest: bool = False
    unsettled: str | None = None

    @property
    def changed(self) -> list[int]:
        return [p for p, key in enumerate(self.other or ()) if key != self.row[p]]


def find_plans(
    context: Context,
    row: Instance,
    wanted: Collection[int],
    allowed: AllowedChanges,
    deadline: Deadline,
    alternatives: int = 0,
) -> list[Plan]:
    """The best plan by which the row gets a wanted class, and then the alternatives that are found.

    No plan changes all the attributes that an earlier one does. The last may have no changes: it
    then says whether there is no further one, or time ran out.
    """
    with_new_cuts, classes = with_margin(context, wanted, allowed.margin)

    def next_plan(earlier: Sequence[Plan]) -> Plan:
        search = _PlanSearch(with_new_cuts, row, classes, allowed, earlier, deadline)
        try:
            search.run()
        except Undecided as undecided:
            return replace(search.plan, unsettled=str(undecided))
        return search.plan

    plans = [next_plan([])]
    while plans[-1].other and len(plans) <= alternatives:
        plans.append(next_plan(plans))
    return plans


class _PlanSearch:
    """`plan` holds only what is proved, whenever the search is stopped."""

    def __init__(
        self,
        context: Context,
        row: Instance,
        classes: Collection[int],
        allowed: AllowedChanges,
        earlier: Sequence[Plan],
        deadline: Deadline,
    ) -> None:
        self.context = context
        self.row = row
        self.classes = classes
        self.costs = allowed.costs
        self.deadline = deadline
        self.space = space = context.space
        self.prover = context.prover()
        self.plan = Plan(row)

        # For each attribute: the values that it may take, and the formula that it stays.
        self.allowed = [
            allowed.values(position, attribute, row[position])
            for position, attribute in enumerate(space.attributes)
        ]
        self.same = [space.within(position, ValueSet.of(key)) for position, key in enumerate(row)]
        self.movable = [position for position, own in enumerate(self.allowed) if own.size > 1]
        limits = (space.within(position, values) for position, values in enumerate(self.allowed))
        self.constraints = [limit for limit in limits if limit != ALWAYS]
        for plan in earlier:
            self.constraints.append(any_of(self.same[position] for position in plan.changed))
        if allowed.max_changes is not None:
            self.constraints.append(self._at_most(allowed.max_changes))

    def run(self) -> None:
        if not self._try([]):
            self.plan = replace(self.plan, status="impossible", cost=None)
        elif self.costs is not None:
            self._cheapest(self.costs, [], self.deadline)
        else:
            if len(self.movable) < _MANY_ATTRIBUTES:
                self._fewest_by_hitting_sets()
            else:
                self._fewest_by_budgets()
            count = len(self.plan.changed)
            self.plan = replace(self.plan, minimum=True, cheapest=True, lower_bound=count)
            if any(self.space.attributes[position].is_numeric for position in self.movable):
                with suppress(Undecided):
                    deadline = self.deadline.share(0.5, _NEARING_SECONDS)
                    self._cheapest(dict(self._nearness()), [self._at_most(count)], deadline)

    def _fewest_by_budgets(self) -> None:
        costs = [Curve.change(p, self.space.attributes[p], self.row[p]) for p in self.movable]
        first = self.plan.other or self.row
        search = CheapestSearch(
            self.context, self.row, self.classes, self.constraints, costs, first
        )
        try:
            search.run(self.deadline)
        finally:
            count, lower = int(search.cost(search.best)), max(1, int(search.lower))
            self.plan = replace(self.plan, other=search.best, cost=count, lower_bound=lower)
        if lower < count:
            raise Undecided("it could not be settled whether fewer changes would do")

    def _fewest_by_hitting_sets(self) -> None:
        def missed_by(chosen: int) -> list[int]:
            """No reason, if changing the chosen attributes will do; else one that they miss."""
            self.plan = replace(self.plan, lower_bound=max(1, chosen.bit_count()))
            held = [p for p in range(len(self.row)) if not chosen >> p & 1]
            if self._try([self.same[position] for position in held]):
                return []
            pins = [self.space.within(p, self._alike(p)) for p in held]
            kept = self.prover.irredundant(
                self.constraints, pins, self.classes, self.deadline, self.row
            )
            return [bit_set(held[index] for index in kept)]

        HittingSets([]).smallest(
            missed_by, lambda size: size < len(self.plan.changed), self.deadline
        )

    def _cheapest(
        self, rates: Mapping[int, Fraction], limits: list[Formula], deadline: Deadline
    ) -> None:
        movable = (position for position in rates if self.allowed[position].size > 1)
        costs = [
            Curve.distance(p, self.space.attributes[p], self.row[p], rates[p]) for p in movable
        ]
        constraints, first = [*self.constraints, *limits], self.plan.other or self.row
        search = CheapestSearch(self.context, self.row, self.classes, constraints, costs, first)
        leeway = Fraction(0) if self.costs is not None else _LEEWAY_IN_NEARNESS
        try:
            search.run(deadline)
        finally:
            other = search.rounded(leeway, Deadline(self.deadline.remaining() + _ROUNDING_SECONDS))
            self.plan = replace(self.plan, other=other)
            if self.costs is not None:
                cost, lower = search.cost(other), search.lower
                self.plan = replace(
                    self.plan,
                    cost=float(min(cost, Fraction(10**308))),
                    lower_bound=float(lower),
                    cheapest=cost - lower <= TOLERANCE * cost,
                    minimum=len(self.plan.changed) == 1,
                )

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

    def _at_most(self, changes: int) -> Formula:
        return at_least(len(self.row) - changes, self.same)

    def _alike(self, position: int) -> ValueSet:
        """The allowed values that nothing tells from the row's own."""
        return cell_of(self.context, position, self.row[position]) & self.allowed[position]

    def _nearness(self) -> Iterator[tuple[int, Fraction]]:
        """A number moves by shares of its range, or of its own size where the range is open."""
        for position, attribute in enumerate(self.space.attributes):
            key = self.row[position]
            present, scale = attribute.domain.present, Fraction(1)
            if attribute.is_numeric and key != MISSING:
                scale = attribute.number(present.last) - attribute.number(present.first)
                if attribute.is_open_at(present.first) or attribute.is_open_at(present.last):
                    scale = max(abs(attribute.number(nearest_key(present, key))), Fraction(1))
            yield position, 1 / (scale or Fraction(1))
