"""Finding an instance of one class of a Boolean model, by the cheapest method for its circuit.

Sets of features, and instances, are bit sets. `find` takes the features that are `fixed`, and a
`base` instance that has their values; it keeps to the base's other values where that is easy.
"""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import or_

from obx.base.caching import cached_property
from obx.base.deadline import Deadline
from obx.foil.boolean.circuits import Cube, Nnf, cube_of
from obx.solvers.sat import Sat


@dataclass(frozen=True, eq=False)
class ClassOracle(ABC):
    """Answers questions about one class, whose instances are those that satisfy `circuit`."""

    circuit: Nnf

    @property
    @abstractmethod
    def method(self) -> str: ...

    @abstractmethod
    def find(self, fixed: int, base: int, deadline: Deadline) -> int | None: ...

    def for_query(self) -> "ClassOracle":
        """An equal oracle, with no state that an earlier query has touched."""
        return self

    def conflicts(self, fixed: int, base: int) -> list[int] | None:
        """For each cube of this class, the fixed features at which `base` contradicts it.

        It is None unless the class is given as a list of cubes.
        """
        return None

    def irredundant(
        self, fixed: int, candidates: Sequence[int], base: int, deadline: Deadline
    ) -> int:
        """The fixed features and a minimal part of the candidates that leave no instance."""
        kept = reduce(or_, candidates, fixed)
        waiting = [candidates] if candidates else []
        while waiting:
            deadline.check()
            group = waiting.pop()
            fewer = kept & ~sum(group)
            if self.find(fewer, base, deadline) is None:
                kept = fewer
            elif len(group) > 1:
                middle = len(group) // 2
                waiting += group[middle:], group[:middle]
        return kept


@dataclass(frozen=True, eq=False)
class CubeOracle(ClassOracle):
    """A union of consistent cubes: the paths of a tree, or the terms of a DNF."""

    cubes: Sequence[Cube]
    method = "a scan of the paths or terms (polynomial)"

    def find(self, fixed: int, base: int, deadline: Deadline) -> int | None:
        flips = [flip for flip in self._flips(base) if not flip & fixed]
        return base ^ min(flips, key=int.bit_count) if flips else None

    def conflicts(self, fixed: int, base: int) -> list[int]:
        return [flip & fixed for flip in self._flips(base)]

    def irredundant(
        self, fixed: int, candidates: Sequence[int], base: int, deadline: Deadline
    ) -> int:
        # This is what dropping the candidates from the lowest up would leave: of each conflict
        # that is not yet hit, the highest feature.
        conflicts = self.conflicts(reduce(or_, candidates, fixed), base)
        for conflict in sorted(conflicts):
            if not conflict & fixed:
                fixed |= 1 << (conflict.bit_length() - 1)
        return fixed

    def _flips(self, base: int) -> list[int]:
        """For each cube, the features of `base` that must be flipped to satisfy it."""
        unset = ~base
        return [(ones & unset) | (zeros & base) for ones, zeros in self.cubes]


class DecomposableOracle(ClassOracle):
    """The inputs of an ∧ share no feature, so each can be satisfied on its own."""

    method = "one pass over the decomposable circuit (polynomial)"

    def find(self, fixed: int, base: int, deadline: Deadline) -> int | None:
        # A gate's value is the features to flip in `base` to satisfy it, or None if none would do.
        def flips(literal: int) -> int | None:
            bit = 1 << (abs(literal) - 1)
            if bool(base & bit) == (literal > 0):
                return 0
            return None if fixed & bit else bit

        def conjoin(parts: list[int | None]) -> int | None:
            return None if None in parts else sum(filter(None, parts))

        def disjoin(parts: list[int | None]) -> int | None:
            return min((p for p in parts if p is not None), key=int.bit_count, default=None)

        flipped = self.circuit.fold(flips, conjoin, disjoin)
        return None if flipped is None else base ^ flipped


@dataclass(frozen=True, eq=False)
class CountingOracle(ClassOracle):
    """The class of the instances that a d-DNNF rejects. That d-DNNF is the `complement`.

    Such an instance exists if the d-DNNF accepts fewer than all, and its models are easy to count.
    """

    complement: Nnf
    method = "counting the models of the d-DNNF (polynomial)"

    def find(self, fixed: int, base: int, deadline: Deadline) -> int | None:
        if self._complement_accepts_all(fixed, base):
            return None
        for feature in sorted({abs(literal) for literal in self.complement.literals}):
            bit = 1 << (feature - 1)
            if not fixed & bit:
                deadline.check()
                fixed |= bit
                if self._complement_accepts_all(fixed, base):
                    base ^= bit
        return base

    def _complement_accepts_all(self, fixed: int, base: int) -> bool:
        # A value is the share of the completions that satisfy a gate, times 2 ** scale.
        scale = self.circuit.dimension + 1
        whole = 1 << scale

        def share(literal: int) -> int:
            bit = 1 << (abs(literal) - 1)
            if not fixed & bit:
                return whole // 2
            return whole if bool(base & bit) == (literal > 0) else 0

        def conjoin(shares: list[int]) -> int:
            return reduce(lambda a, b: (a * b) >> scale, shares, whole)

        return self.complement.fold(share, conjoin, lambda shares: sum(shares)) == whole


@dataclass(frozen=True, eq=False)
class PropagationOracle(ClassOracle):
    """Horn clauses, or clauses of two literals: unit propagation never has to undo a success."""

    clauses: Sequence[Sequence[int]]
    method = "unit propagation (polynomial)"

    @cached_property
    def _containing(self) -> dict[int, list[Sequence[int]]]:
        containing = defaultdict(list)
        for clause in self.clauses:
            for literal in clause:
                containing[literal].append(clause)
        return dict(containing)

    def find(self, fixed: int, base: int, deadline: Deadline) -> int | None:
        features = range(1, self.circuit.dimension + 1)
        preferred = [f if (base >> (f - 1)) & 1 else -f for f in features]
        given = [literal for literal in preferred if (fixed >> (abs(literal) - 1)) & 1]
        units = [clause[0] for clause in self.clauses if len(clause) == 1]
        true: set[int] = set()
        has_empty_clause = not all(self.clauses)
        if has_empty_clause or not self._extend(true, given + units):
            return None
        for literal in preferred:
            deadline.check()
            if not self._extend(true, [literal]) and not self._extend(true, [-literal]):
                return None
        ones, _ = cube_of(true)
        return ones

    def _extend(self, true: set[int], literals: list[int]) -> bool:
        """Add the literals and all that they force, unless that is contradictory."""
        added: list[int] = []
        while literals:
            literal = literals.pop()
            if literal in true:
                continue
            if -literal in true:
                true.difference_update(added)
                return False
            true.add(literal)
            added.append(literal)
            for clause in self._containing.get(-literal, ()):
                open_literals = [other for other in clause if -other not in true]
                if len(open_literals) <= 1:
                    # With no literal left, force a contradiction for the check above to find.
                    literals.append(open_literals[0] if open_literals else -literal)
        return True


class SatOracle(ClassOracle):
    method = "a SAT solver"

    def for_query(self) -> ClassOracle:
        return SatOracle(self.circuit)

    @cached_property
    def _sat(self) -> Sat:
        """Feature f, counted from 1, is variable f + 1. So bit b is variable b + 2."""
        sat = Sat()
        for _ in range(self.circuit.dimension):
            sat.variable()
        output = self.circuit.fold(lambda f: f + 1 if f > 0 else f - 1, sat.all_of, sat.any_of)
        sat.add([output])
        return sat

    def find(self, fixed: int, base: int, deadline: Deadline) -> int | None:
        bits = range(self.circuit.dimension)
        preferred = [bit + 2 if base >> bit & 1 else -bit - 2 for bit in bits]
        self._sat.prefer(preferred)
        if not self._sat.solve([preferred[bit] for bit in bits if fixed >> bit & 1], deadline):
            return None
        solution = self._sat.model()
        return sum(1 << bit for bit in bits if bit + 2 in solution)
