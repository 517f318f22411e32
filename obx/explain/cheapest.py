"""The cheapest instance that gets some classes, by asking for one within ever smaller budgets."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice

from obx.base.deadline import Deadline, OutOfTime, Undecided
from obx.context.context import Context
from obx.explain.counterexamples import variations
from obx.explain.widening import pinned
from obx.prove.witnesses import nearest_key, roundings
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


@dataclass
class Cheapest:
    """`best` and `lower` hold only what is proved, whenever the search is stopped."""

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
        is_stepped = all(self.context.cells(curve.position) for curve in self.costs)
        gains, self.best = tuple(-curve for curve in self.costs), self._nearer(self.best)
        floor = self.lower
        while True:
            cost = self.cost(self.best)
            step = max(unit, cost * (_FINEST if is_stepped or unit else TOLERANCE / 2))
            if cost - step < floor or (not unit and cost - step == floor):
                return
            budget = cost - step
            if not is_stepped or cost - floor > _WIDE_GAP * cost:
                budget = min(budget, (floor + min(cost, max(8 * floor, self._first_guess()))) / 2)
            box = [self.context.space.within(c.position, c.up_to(budget)) for c in self.costs]
            asked = [*self.constraints, *box, Total(gains, -budget)]
            beyond = (budget // unit + 1) * unit if unit else budget
            try:
                found = prover.find(asked, self.classes, deadline, self.row)
            except OutOfTime:
                raise
            except Undecided:
                floor = beyond
                continue
            if found:
                self.best = self._nearer(found)
            else:
                floor = self.lower = beyond

    def _first_guess(self) -> Fraction:
        """A first instance may cost 10^300 times the least, which halving would take long over."""
        sizes = (abs(offset) + abs(slope) for c in self.costs for _, slope, offset in c.lines)
        return sum(sizes, Fraction(0))

    def _unit(self) -> Fraction:
        """What every cost is a multiple of; 0 if a real number may move."""
        if any(curve.attribute.kind == "real" for curve in self.costs):
            return Fraction(0)
        rates = [slope or offset for curve in self.costs for _, slope, offset in curve.lines]
        common = math.lcm(*(rate.denominator for rate in rates))
        return Fraction(math.gcd(*(int(rate * common) for rate in rates)), common)

    def _nearer(self, instance: Instance) -> Instance:
        """Each value as near to the row's as nothing can tell."""
        keys = list(instance)
        for position in (curve.position for curve in self.costs):
            alike = pinned(self.context, position, keys[position])
            keys[position] = nearest_key(alike, self.row[position])
            if not all(holds(formula, tuple(keys)) for formula in self.constraints):
                keys[position] = instance[position]
        return tuple(keys)

    def rounded(self, leeway: Fraction, deadline: Deadline) -> Instance:
        """The best instance, with short decimals where they cost next to nothing. Rounding a number
        such as 1e-35 may add the `leeway` to the cost."""
        plain, most = self.best, self.cost(self.best) * (1 + TOLERANCE * Fraction(2, 5))
        for curve in self.costs:
            at, attribute = curve.position, curve.attribute
            if attribute.kind != "real" or plain[at] == self.row[at] or not deadline.remaining():
                continue
            most += leeway if is_trace_of_zero(attribute, plain[at]) else 0
            keys = islice(roundings(attribute, attribute.number(plain[at])), 40)
            changes = [(at, key) for key in keys if key in attribute.domain]
            working = variations(self.context, plain, changes, self.constraints, self.classes)
            variants = ((*plain[:at], key, *plain[at + 1 :]) for _, key in working)
            plain = next((other for other in variants if self.cost(other) <= most), plain)
        return plain
