"""A Boolean model as the engine sees it."""

from collections.abc import Sequence

from obx.base.deadline import Deadline
from obx.foil.boolean.sides import Side
from obx.foil.boolean.spelling import spelled
from obx.foil.structure import Fact, Partial, Slot, Structure, facts_of
from obx.solvers.sat import FALSE, Sat


class BooleanStructure(Structure):
    """`sides` are the negative and the positive one; atomic formulas need neither."""

    boolean = True

    def __init__(self, dimension: int, sides: Sequence[Side] = ()) -> None:
        self.dimension = dimension
        self._sides = sides

    def values(self, feature: int) -> Sequence[int]:
        return 0, 1

    def show(self, partial: Partial) -> str:
        return spelled(partial)

    def method(self) -> str:
        return f"decide AllPos by {self._sides[False].method}, AllNeg by {self._sides[True].method}"

    def find(
        self,
        facts: Sequence[Fact],
        positive: bool | None,
        deadline: Deadline,
        near: Partial | None = None,
    ) -> Partial | None:
        deadline.check()
        fixed, base = _bit_sets(facts)
        if near is not None:
            base |= _bit_sets(facts_of(near))[1] & ~fixed
        found = base if positive is None else self._sides[positive].find(fixed, base, deadline)
        return None if found is None else tuple([found >> f & 1 for f in range(self.dimension)])

    def irredundant(
        self,
        fixed: Sequence[Fact],
        candidates: Sequence[Fact],
        positive: bool | None,
        deadline: Deadline,
    ) -> list[Fact]:
        deadline.check()
        bits = [1 << feature for feature, _, _ in candidates]
        base = _bit_sets([*fixed, *candidates])[1]
        kept = self._sides[bool(positive)].irredundant(_bit_sets(fixed)[0], bits, base, deadline)
        return [fact for fact, bit in zip(candidates, bits, strict=True) if kept & bit]

    def conflicts(self, partial: Partial, positive: bool) -> list[int] | None:
        return self._sides[positive].conflicts(*_bit_sets(facts_of(partial)))

    def encode(
        self, sat: Sat, slots: Sequence[Slot], positive: bool, wanted: bool, deadline: Deadline
    ) -> int | None:
        circuit = self._sides[positive].circuit

        def possible(literal: int) -> int:
            return -slots[abs(literal) - 1].get(int(literal < 0), FALSE)

        def conjoin(literals: list[int]) -> int:
            deadline.check()
            return sat.all_of(literals)

        def disjoin(literals: list[int]) -> int:
            deadline.check()
            return sat.any_of(literals)

        if not circuit.shared_feature or not any(None in slot for slot in slots):
            reached = circuit.fold(possible, conjoin, disjoin)
            return reached if wanted else -reached
        if not wanted:
            return None
        # The solver picks a completion.
        ones = [
            sat.any_of((slot.get(1, FALSE), sat.all_of((slot.get(None, FALSE), sat.variable()))))
            for slot in slots
        ]
        return circuit.fold(lambda f: ones[f - 1] if f > 0 else -ones[-f - 1], conjoin, disjoin)


def _bit_sets(facts: Sequence[Fact]) -> tuple[int, int]:
    """The features that the facts fix, and those that they make 1."""
    fixed = ones = 0
    for feature, value, equal in facts:
        fixed |= 1 << feature
        if value == equal:
            ones |= 1 << feature
    return fixed, ones
