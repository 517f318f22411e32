"""Why not another class: the cheapest changes; or with no costs the fewest, and then the nearest.

A set of attributes can change the class only if it touches every sufficient reason for the class.
So the search for the fewest tries a smallest set that touches the reasons known so far; where that
fails, the failure yields one more reason. The first set that works is a minimum.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction

from obx.base.deadline import Deadline, Undecided
from obx.context.context import Context
from obx.explain.cheapest import TOLERANCE, Cheapest
from obx.explain.counterexamples import tidied
from obx.explain.explanations import Counterfactual
from obx.explain.margins import with_margin
from obx.explain.widening import pinned
from obx.prove.witnesses import nearest_key
from obx.solvers.bit_sets import bit_set
from obx.solvers.hitting_sets import HittingSets
from obx.space.attributes import Attribute, Instance
from obx.space.curves import Curve
from obx.space.formulas import Formula, any_of, at_least
from obx.space.space import Space
from obx.space.valuesets import MISSING, ValueSet

# With no costs, nearness is a matter of taste and not of proof, so it gets no more time than this.
_NEARING_SECONDS = 3
# After the time limit, this much more goes into rounding a plan's numbers.
_ROUNDING_SECONDS = 0.25
# With no costs, a step to just beside zero may grow to this share of a range.
_LEEWAY_IN_NEARNESS = Fraction(1, 100)


@dataclass(frozen=True)
class AllowedChanges:
    """What may change, by position. With `costs`, an attribute that has none does not."""

    frozen: frozenset[int] = frozenset()
    rising: frozenset[int] = frozenset()
    falling: frozenset[int] = frozenset()
    bounds: Mapping[int, ValueSet] = field(default_factory=dict)
    costs: Mapping[int, Fraction] | None = None
    max_changes: int | None = None
    margin: float = 0.0

    def values(self, position: int, attribute: Attribute, key: int) -> ValueSet:
        values = self.bounds.get(position, attribute.domain).present
        is_unpriced = self.costs is not None and (
            position not in self.costs or (key == MISSING and attribute.is_numeric)
        )
        if position in self.frozen or is_unpriced:
            values = ValueSet()
        if position in self.rising:
            values &= ValueSet.between(key, MISSING)
        if position in self.falling:
            # From a missing value there is no way up or down.
            values &= ValueSet() if key == MISSING else ValueSet.between(-MISSING, key)
        return values | ValueSet.of(key)

    def movable(self, space: Space, row: Instance) -> tuple[int, ...]:
        pairs = enumerate(zip(space.attributes, row, strict=True))
        return tuple(p for p, (attribute, key) in pairs if self.values(p, attribute, key).size > 1)

    def held_as_missing(self, space: Space, row: Instance) -> tuple[int, ...]:
        """From a missing number there is no distance to price, and no way up or down."""
        movable = self.movable(space, row)
        return tuple(
            position
            for position, key in enumerate(row)
            if key == MISSING
            and position not in (*movable, *self.frozen)
            and (self.costs is None or position in self.costs)
        )


def why_not(
    context: Context,
    instance: Instance,
    predicted: int,
    target: int | None,
    freedom: AllowedChanges,
    deadline: Deadline,
    alternatives: int = 0,
) -> Counterfactual:
    """No plan changes all the attributes that an earlier one does."""
    asked = Counterfactual(
        instance,
        predicted,
        target,
        "unknown",
        is_priced=freedom.costs is not None,
        movable=freedom.movable(context.space, instance),
        held=freedom.held_as_missing(context.space, instance),
        margin=freedom.margin,
    )
    wanted = context.prover().others(predicted) if target is None else frozenset({target})
    strict, classes = with_margin(context, wanted, freedom.margin)
    plans: list[Counterfactual] = []
    while len(plans) <= alternatives and (not plans or plans[-1].other):
        search = _PlanSearch(strict, asked, classes, freedom, plans, deadline)
        try:
            search.run()
            plans.append(search.result)
        except Undecided as undecided:
            plans.append(replace(search.result, unsettled=str(undecided)))
    return replace(plans[0], alternatives=tuple(plan for plan in plans[1:] if plan.other))


class _PlanSearch:
    """`result` holds only what is proved, whenever the search is stopped."""

    def __init__(
        self,
        context: Context,
        result: Counterfactual,
        classes: Collection[int],
        freedom: AllowedChanges,
        earlier: Sequence[Counterfactual],
        deadline: Deadline,
    ) -> None:
        self.context, self.result, self.deadline = context, result, deadline
        self.space, self.prover, self.row = context.space, context.prover(), result.instance
        self.classes, self.freedom = classes, freedom
        attributes = enumerate(zip(self.space.attributes, self.row, strict=True))
        self.allowed = [freedom.values(p, attribute, key) for p, (attribute, key) in attributes]
        self.same = [self.space.within(p, ValueSet.of(key)) for p, key in enumerate(self.row)]
        self.constraints = [
            *(self.space.within(position, values) for position, values in enumerate(self.allowed)),
            *(any_of(self.same[position] for position in plan.changed) for plan in earlier),
            *([] if freedom.max_changes is None else [self._at_most(freedom.max_changes)]),
        ]

    def run(self) -> None:
        if not self._try([]):
            self.result = replace(self.result, status="impossible", cost=None)
        elif self.freedom.costs is not None:
            self._cheapest(self.freedom.costs, [], self.deadline)
        else:
            self._fewest()
            count = len(self.result.changed)
            self.result = replace(self.result, minimum=True, cheapest=True, lower_bound=count)
            with suppress(Undecided):
                deadline = self.deadline.share(0.5, _NEARING_SECONDS)
                self._cheapest(dict(self._nearness()), [self._at_most(count)], deadline)

    def _fewest(self) -> None:
        def missed_by(chosen: int) -> list[int]:
            self.result = replace(self.result, lower_bound=max(1, chosen.bit_count()))
            held = [p for p in range(len(self.row)) if not chosen >> p & 1]
            if self._try([self.same[position] for position in held]):
                return []
            pins = [self.space.within(p, self._alike(p)) for p in held]
            kept = self.prover.irredundant(
                self.constraints, pins, self.classes, self.deadline, self.row
            )
            return [bit_set(held[index] for index in kept)]

        HittingSets([]).smallest(
            missed_by, lambda size: size < len(self.result.changed), self.deadline
        )

    def _cheapest(
        self, rates: Mapping[int, Fraction], limits: list[Formula], deadline: Deadline
    ) -> None:
        movable = (position for position in rates if self.allowed[position].size > 1)
        costs = [
            Curve.distance(p, self.space.attributes[p], self.row[p], rates[p]) for p in movable
        ]
        constraints, first = [*self.constraints, *limits], self.result.other or self.row
        search = Cheapest(self.context, self.row, self.classes, constraints, costs, first)
        leeway = Fraction(0) if self.result.is_priced else _LEEWAY_IN_NEARNESS
        try:
            search.run(deadline)
        finally:
            other = search.rounded(leeway, Deadline(self.deadline.remaining() + _ROUNDING_SECONDS))
            self.result = result = replace(self.result, other=other)
            if result.is_priced:
                cost, lower = search.cost(other), search.lower
                self.result = replace(
                    result,
                    cost=float(min(cost, Fraction(10**308))),
                    lower_bound=float(lower),
                    cheapest=cost - lower <= TOLERANCE * cost,
                    minimum=len(result.changed) == 1,
                )

    def _try(self, more: Sequence[Formula]) -> bool:
        found = self.prover.find([*self.constraints, *more], self.classes, self.deadline, self.row)
        if found is not None:
            plain = tidied(
                self.context, found, self.constraints, self.classes, self.row, self.deadline
            )
            result = replace(self.result, status="found", other=plain)
            self.result = replace(result, cost=len(result.changed))
        return found is not None

    def _at_most(self, changes: int) -> Formula:
        return at_least(len(self.row) - changes, self.same)

    def _alike(self, position: int) -> ValueSet:
        return pinned(self.context, position, self.row[position]) & self.allowed[position]

    def _nearness(self) -> Iterator[tuple[int, Fraction]]:
        """A number moves by shares of its range, or of its own size where the range is open."""
        for position, (attribute, key) in enumerate(
            zip(self.space.attributes, self.row, strict=True)
        ):
            present, scale = attribute.domain.present, Fraction(1)
            if attribute.is_numeric and key != MISSING:
                scale = attribute.number(present.last) - attribute.number(present.first)
                if attribute.is_open_at(present.first) or attribute.is_open_at(present.last):
                    scale = max(abs(attribute.number(nearest_key(present, key))), Fraction(1))
            yield position, 1 / (scale or Fraction(1))
