"""A plan, and the changes among which one is sought."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

from obx.base.caching import cached_property
from obx.base.deadline import Deadline
from obx.context.context import Context
from obx.recourse.allowed import AllowedChanges
from obx.recourse.realism import meeting_as_in_data
from obx.space.attributes import Instance
from obx.space.curves import Curve
from obx.space.formulas import ALWAYS, Formula, any_of, at_least
from obx.space.valuesets import ValueSet

# A cost is capped so that it fits in a float.
MOST_COST = Fraction(10**308)


@dataclass(frozen=True)
class Plan:
    """What is known so far of the changes to a `row`. `other` is the changed row, and `minimum`
    says that no fewer changes would do. With no costs given, `cost` is the number of changes.
    A search without proofs has made so many `tries`."""

    row: Instance
    status: Literal["found", "impossible", "unknown", "not_needed"] = "unknown"
    other: Instance | None = None
    minimum: bool = False
    cost: float | None = None
    lower_bound: float = 0
    cheapest: bool = False
    unsettled: str | None = None
    tries: int | None = None

    @property
    def changed(self) -> list[int]:
        return [p for p, key in enumerate(self.other or ()) if key != self.row[p]]


class PlanSpace:
    """For each attribute, the `values` that it may take, and the formula that it stays the `same`.
    A changed row meets the `constraints`, among which are those of `realism`.

    No plan changes all the attributes that an `earlier` one does.
    """

    def __init__(
        self,
        context: Context,
        row: Instance,
        allowed: AllowedChanges,
        earlier: Sequence[Plan],
        deadline: Deadline,
    ) -> None:
        self.row = row
        self.allowed = allowed
        self.space = space = context.space
        self.values = list(map(allowed.values, range(len(row)), space.attributes, row))
        self.same = [space.within(position, ValueSet.of(key)) for position, key in enumerate(row)]
        self.movable = [position for position, own in enumerate(self.values) if own.size > 1]

        self.realism: list[Formula] = []
        if allowed.is_realistic:
            self.realism += meeting_as_in_data(context, row, self.values, deadline)
        limits = (space.within(position, values) for position, values in enumerate(self.values))
        self.constraints = [*(limit for limit in limits if limit != ALWAYS), *self.realism]
        for plan in earlier:
            self.constraints.append(any_of(self.same[position] for position in plan.changed))
        if allowed.max_changes is not None:
            self.constraints.append(self.at_most(allowed.max_changes))

    def at_most(self, changes: int) -> Formula:
        return at_least(len(self.row) - changes, self.same)

    @cached_property
    def costs(self) -> dict[int, Curve]:
        """One for each attribute that may move."""
        attributes = self.space.attributes
        return {p: self.allowed.curve(p, attributes[p], self.row[p]) for p in self.movable}

    @cached_property
    def distances(self) -> dict[int, Curve]:
        """One for each attribute that costs the same however far it moves."""
        is_flat = self.allowed.costs is None
        return {p: self._distance(p) for p in self.movable if is_flat or p in self.allowed.supply}

    def _distance(self, position: int) -> Curve:
        """A number moves by shares of its range, or of its own size where the range is open."""
        attribute, key = self.space.attributes[position], self.row[position]
        regular, scale = attribute.regular, Fraction(1)
        if attribute.is_numeric and key in regular:
            scale = attribute.number(regular.last) - attribute.number(regular.first)
            if attribute.is_open_at(regular.first) or attribute.is_open_at(regular.last):
                scale = max(abs(attribute.number(key)), Fraction(1))
        return Curve.distance(position, attribute, key, 1 / (scale or Fraction(1)))
