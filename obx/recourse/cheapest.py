"""The cheapest instance that gets some classes, by asking for one within ever smaller budgets."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice

from obx.base.caching import cached_property
from obx.base.deadline import Deadline, OutOfTime, Undecided
from obx.context.context import Context
from obx.explain.counterexamples import changed, variations
from obx.explain.widening import cell_of
from obx.prove.witnesses import roundings
from obx.space.attributes import Instance
from obx.space.curves import Curve
from obx.space.formulas import Formula, Total, holds
from obx.space.rounding import is_trace_of_zero

# A plan is the cheapest if it is proved that none costs less by over this share. Among real
# numbers there may be no least cost at all, and half of this is spent on rounding them.
TOLERANCE = Fraction(1, 1000)
_FINEST = Fraction(1, 10**7)
# A question about a far smaller budget is easy, so the gap is halved until it is this small.
_WIDE_GAP = Fraction(1, 4)
_ROUNDINGS_TRIED = 40


@dataclass
class CheapestSearch:
    """`best` is the cheapest instance so far, and none costs less than `lower`. Both hold only what
    is proved, whenever the search is stopped."""

    context: Context
    row: Instance
    classes: Collection[int]
    constraints: Sequence[Formula]
    costs: Sequence[Curve]
    best: Instance
    lower: Fraction = Fraction(0)

    def cost(self, instance: Instance) -> Fraction:
        return sum((curve.at(instance[curve.position]) for curve in self.costs), Fraction(0))

    def run(self, deadline: Deadline) -> None:
        prover, unit = self.context.prover(), self._unit()
        # Among cells there are only so many costs, so the very least can be found.
        has_cells = all(self.context.cells(curve.position) for curve in self.costs)
        precision = _FINEST if has_cells or unit else TOLERANCE / 2
        self.best = self._nearer(self.best)
        # No smaller budget is tried. It is above `lower` once a budget was left undecided.
        floor = self.lower
        while True:
            cost = self.cost(self.best)
            budget = cost - max(unit, cost * precision)
            if budget < floor or (budget == floor and not unit):
                return
            if not has_cells or cost - floor > _WIDE_GAP * cost:
                ceiling = min(cost, max(8 * floor, self._first_guess))
                budget = min(budget, (floor + ceiling) / 2)
            next_cost = (budget // unit + 1) * unit if unit else budget
            try:
                found = prover.find(self._within(budget), self.classes, deadline, self.row)
            except OutOfTime:
                raise
            except Undecided:
                floor = next_cost
                continue
            if found:
                self.best = self._nearer(found)
            else:
                floor = self.lower = next_cost

    def rounded(self, leeway: Fraction, deadline: Deadline) -> Instance:
        """The best instance, with short decimals where they cost next to nothing. Rounding a number
        such as 1e-35 may add the `leeway` to the cost."""
        plain = self.best
        most = self.cost(plain) * (1 + TOLERANCE * Fraction(2, 5))
        for curve in self.costs:
            at, attribute = curve.position, curve.attribute
            if attribute.kind != "real" or plain[at] == self.row[at] or not deadline.remaining():
                continue
            if is_trace_of_zero(attribute, plain[at]):
                most += leeway
            keys = islice(roundings(attribute, attribute.number(plain[at])), _ROUNDINGS_TRIED)
            changes = [(at, key) for key in keys if key in attribute.domain]
            working = variations(self.context, plain, changes, self.constraints, self.classes)
            variants = (changed(plain, change) for change in working)
            plain = next((other for other in variants if self.cost(other) <= most), plain)
        return plain

    def _within(self, budget: Fraction) -> list[Formula]:
        """The constraints and the budget. The box around the budget only helps the prover."""
        within = self.context.space.within
        box = [within(curve.position, curve.up_to(budget)) for curve in self.costs]
        return [*self.constraints, *box, Total(self._gains, -budget)]

    @cached_property
    def _gains(self) -> tuple[Curve, ...]:
        return tuple(-curve for curve in self.costs)

    @cached_property
    def _first_guess(self) -> Fraction:
        """A first instance may cost 10^300 times the least, which halving would take long over."""
        sizes = (abs(offset) + abs(slope) for c in self.costs for _, slope, offset in c.lines)
        return sum(sizes, Fraction(0))

    def _unit(self) -> Fraction:
        """What every cost is a multiple of; 0 if a real number may move."""
        reals = (curve for curve in self.costs if curve.attribute.kind == "real")
        if any(slope for curve in reals for _, slope, _ in curve.lines):
            return Fraction(0)
        rates = [slope or offset for curve in self.costs for _, slope, offset in curve.lines]
        common = math.lcm(*(rate.denominator for rate in rates))
        return Fraction(math.gcd(*(int(rate * common) for rate in rates)), common)

    def _nearer(self, instance: Instance) -> Instance:
        """Move each value towards the row's, for as far as it stays in its own cell. One that is
        supplied moves towards zero, from where its distance counts."""
        keys = list(instance)
        for curve in (
            own for own in self.costs if instance[own.position] != self.row[own.position]
        ):
            position, own = curve.position, self.row[curve.position]
            alike = cell_of(self.context, position, keys[position])
            keys[position] = alike.nearest(own if own in curve.attribute.regular else 0)
            if not all(holds(formula, tuple(keys)) for formula in self.constraints):
                keys[position] = instance[position]
        return tuple(keys)
