"""A Boolean model as the engine sees it."""

from collections.abc import Sequence

from obx.base.deadline import Deadline
from obx.foil.boolean.oracles import ClassOracle
from obx.foil.boolean.spelling import spelled
from obx.foil.structure import Fact, Partial, Slot, Structure, facts_of
from obx.solvers.sat import FALSE, Sat


class BooleanStructure(Structure):
    """`oracles` are for the negative class and the positive one. Atomic formulas need neither."""

    boolean = True

    def __init__(self, dimension: int, oracles: Sequence[ClassOracle] = ()) -> None:
        self.dimension = dimension
        self._oracles = oracles

    def values(self, feature: int) -> Sequence[int]:
        return 0, 1

    def show(self, partial: Partial) -> str:
        return spelled(partial)

    def method(self) -> str:
        negative, positive = self._oracles
        return f"decide AllPos by {negative.method}, AllNeg by {positive.method}"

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
            _, near_ones = _bit_sets(facts_of(near))
            base |= near_ones & ~fixed
        found = base if positive is None else self._oracles[positive].find(fixed, base, deadline)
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
        fixed_bits, _ = _bit_sets(fixed)
        _, base = _bit_sets([*fixed, *candidates])
        kept = self._oracles[bool(positive)].irredundant(fixed_bits, bits, base, deadline)
        return [fact for fact, bit in zip(candidates, bits, strict=True) if kept & bit]

    def conflicts(self, partial: Partial, positive: bool) -> list[int] | None:
        return self._oracles[positive].conflicts(*_bit_sets(facts_of(partial)))

    def encode(
        self, sat: Sat, slots: Sequence[Slot], positive: bool, wanted: bool, deadline: Deadline
    ) -> int | None:
        circuit = self._oracles[positive].circuit

        def possible(literal: int) -> int:
            opposite_value = int(literal < 0)
            return -slots[abs(literal) - 1].get(opposite_value, FALSE)

        def conjoin(literals: list[int]) -> int:
            deadline.check()
            return sat.all_of(literals)

        def disjoin(literals: list[int]) -> int:
            deadline.check()
            return sat.any_of(literals)

        # Literals can be judged one by one if the circuit is decomposable, or nothing is undefined.
        if not circuit.shared_feature or not any(None in slot for slot in slots):
            reached = circuit.fold(possible, conjoin, disjoin)
            return reached if wanted else -reached
        if not wanted:
            return None
        # Let the solver give each undefined feature a value, and evaluate the circuit on that.
        is_one = []
        for slot in slots:
            filled_with_one = sat.all_of((slot.get(None, FALSE), sat.variable()))
            is_one.append(sat.any_of((slot.get(1, FALSE), filled_with_one)))

        def completed(literal: int) -> int:
            return is_one[literal - 1] if literal > 0 else -is_one[-literal - 1]

        return circuit.fold(completed, conjoin, disjoin)


def _bit_sets(facts: Sequence[Fact]) -> tuple[int, int]:
    """The features that the facts fix, and those that they make 1."""
    fixed = ones = 0
    for feature, value, equal in facts:
        fixed |= 1 << feature
        if value == equal:
            ones |= 1 << feature
    return fixed, ones
