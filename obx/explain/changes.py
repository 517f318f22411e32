"""Why not another class: the fewest attributes to change, by as little as will do.

A set of attributes can change the class only if it touches every sufficient reason for the class.
So the search tries a smallest set that touches the reasons known so far; where that fails, the
failure yields one more reason. The first set that works is a minimum.
"""

from bisect import bisect_left
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from obx.base.deadline import Deadline, OutOfTime, Undecided
from obx.explain.context import Context
from obx.explain.counterexamples import tidied
from obx.explain.results import Counterfactual
from obx.explain.widening import pinned, steps_of, widenings
from obx.prove.witnesses import around, nearest_key
from obx.solvers.hitting_sets import HittingSets
from obx.space.attributes import Attribute, Instance
from obx.space.formulas import Formula
from obx.space.valuesets import MISSING, ValueSet

# Shares of an attribute's scale, by which all changed numbers may move.
_RADII = [Fraction(2) ** power for power in range(-10, 12)]


@dataclass(frozen=True)
class Freedom:
    """Positions of attributes that may not change, may only rise, and may only fall."""

    frozen: frozenset[int] = frozenset()
    rising: frozenset[int] = frozenset()
    falling: frozenset[int] = frozenset()

    def values(self, position: int, attribute: Attribute, key: int) -> ValueSet:
        values = attribute.domain.present
        if position in self.frozen | self.rising:
            values &= ValueSet.between(key, MISSING)
        if position in self.frozen | self.falling:
            # From a missing value there is no way up or down.
            values &= ValueSet() if key == MISSING else ValueSet.between(-MISSING, key)
        return values | ValueSet.of(key)


def why_not(
    context: Context,
    instance: Instance,
    predicted: int,
    target: int | None,
    freedom: Freedom,
    deadline: Deadline,
) -> Counterfactual:
    search = _Search(
        context, Counterfactual(instance, predicted, target, "unknown"), freedom, deadline
    )
    try:
        search.run()
    except Undecided as undecided:
        return replace(search.result, unsettled=str(undecided))
    return search.result


class _Search:
    """`result` holds only what is proved, whenever the search is stopped."""

    def __init__(
        self, context: Context, result: Counterfactual, freedom: Freedom, deadline: Deadline
    ) -> None:
        self.context, self.result, self.deadline = context, result, deadline
        self.space, self.prover, self.row = context.space, context.prover(), result.instance
        self.classes: Collection[int] = (
            self.prover.others(result.predicted) if result.target is None else {result.target}
        )
        attributes = enumerate(zip(self.space.attributes, self.row, strict=True))
        self.allowed = [freedom.values(p, attribute, key) for p, (attribute, key) in attributes]
        self.own = [pinned(context, p, key) & self.allowed[p] for p, key in enumerate(self.row)]

    def run(self) -> None:
        if not self._try(self.allowed):
            self.result = replace(self.result, status="impossible")
            return
        self._fewest()
        self.result = replace(self.result, minimum=True)
        self._nearest()

    def _fewest(self) -> None:
        def missed_by(chosen: int) -> list[int]:
            held = [p for p in range(len(self.row)) if not chosen >> p & 1]
            if self._try(self._box(set(range(len(self.row))) - set(held))):
                return []
            pins = [self.space.within(position, self.own[position]) for position in held]
            fixed = self._formulas(self.allowed)
            kept = self.prover.irredundant(fixed, pins, self.classes, self.deadline, self.row)
            return [sum(1 << held[index] for index in kept)]

        HittingSets([]).smallest(missed_by, lambda size: size < len(self._changed()), self.deadline)

    def _nearest(self) -> None:
        """Bring all changed numbers near the row together, and then each as near as it can be."""
        box = self._box(self._changed())
        numbers = [p for p in self._changed() if self.space.attributes[p].is_numeric]
        movable = [position for position in numbers if self.row[position] != MISSING]

        def within(radius: Fraction) -> list[ValueSet]:
            nearby = list(box)
            for p in numbers:
                attribute = self.space.attributes[p]
                nearby[p] = around(attribute, box[p], self.row[p], radius * self._scale(p))
            return nearby

        if len(numbers) > 1 or numbers != movable:
            index = bisect_left(_RADII, True, key=lambda radius: self._try_surely(within(radius)))
            box = within(_RADII[index]) if index < len(_RADII) else box
        for position in movable:
            box[position] = self._nearest_values(box, position)

    def _nearest_values(self, box: Sequence[ValueSet], position: int) -> ValueSet:
        attribute, steps = self.space.attributes[position], steps_of(self.context, position)
        origin = attribute.number(self.row[position])

        def with_values(values: ValueSet) -> list[ValueSet]:
            return [*box[:position], values & box[position], *box[position + 1 :]]

        def solution(values: ValueSet) -> ValueSet:
            found = self._find_surely(with_values(values))
            return ValueSet.of(found[position]) if found else ValueSet()

        futile = self.own[position]
        *_, futile = futile, *widenings(attribute, steps, futile, solution)
        beyond = [futile.present.first - 1, futile.present.last + 1]
        beyond = [key for key in beyond if key in box[position]]
        for key in sorted(beyond, key=lambda key: abs(attribute.number(key) - origin)):
            step = steps.values(steps.index(key), steps.index(key))
            if self._try_surely(with_values(step)):
                return step & box[position]
        return box[position]

    def _try(self, box: Sequence[ValueSet]) -> bool:
        return self._keep(self._find(box))

    def _try_surely(self, box: Sequence[ValueSet]) -> bool:
        return self._keep(self._find_surely(box))

    def _keep(self, found: Instance | None) -> bool:
        if found is not None:
            allowed = self._formulas(self.allowed)
            plain = tidied(self.context, found, allowed, self.classes, self.row, self.deadline)
            self.result = replace(self.result, status="found", other=plain)
        return found is not None

    def _find(self, box: Sequence[ValueSet]) -> Instance | None:
        return self.prover.find(self._formulas(box), self.classes, self.deadline, self.row)

    def _find_surely(self, box: Sequence[ValueSet]) -> Instance | None:
        """Nearness is a matter of taste, not of proof, so a doubtful box is just passed over."""
        try:
            return self._find(box)
        except OutOfTime:
            raise
        except Undecided:
            return None

    def _formulas(self, box: Sequence[ValueSet]) -> list[Formula]:
        return [self.space.within(position, values) for position, values in enumerate(box)]

    def _box(self, free: Collection[int]) -> list[ValueSet]:
        return [self.allowed[p] if p in free else ValueSet.of(k) for p, k in enumerate(self.row)]

    def _changed(self) -> list[int]:
        other = self.result.other or self.row
        return [position for position, key in enumerate(self.row) if other[position] != key]

    def _scale(self, position: int) -> Fraction:
        """The width of the domain, or the size of the row's value where the domain is open."""
        attribute = self.space.attributes[position]
        present = attribute.domain.present
        if attribute.is_open_at(present.first) or attribute.is_open_at(present.last):
            return max(abs(attribute.number(nearest_key(present, self.row[position]))), Fraction(1))
        return attribute.number(present.last) - attribute.number(present.first)
