"""Circuits, and their negation normal form.

A **wire** is a non-zero integer: a feature from 1 to the dimension, or a gate above that, and
negative where it is negated. In a bit set of features, feature f is bit f - 1.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import combinations, starmap
from operator import and_, or_
from typing import Any, TypeVar

from obx.base.caching import cached_property
from obx.base.errors import LimitError, ModelError

MAX_DIMENSION = 10_000
MAX_WIRES = 1_000_000
# Gates times features; a gate may need a bit set of the features below it.
MAX_AREA = 1_000_000_000

# Determinism is seen by comparing inputs in pairs, which is not worth it for a wider ∨.
_WIDEST_DECISION = 256

T = TypeVar("T")

# The features that are 1, and those that are 0.
Cube = tuple[int, int]


def cube_of(literals: Iterable[int]) -> Cube:
    ones = zeros = 0
    for literal in literals:
        if literal > 0:
            ones |= 1 << (literal - 1)
        else:
            zeros |= 1 << (-literal - 1)
    return ones, zeros


@dataclass(frozen=True, eq=False)
class Nnf:
    """Each gate is an ∧ (True) or an ∨ of literals and earlier gates. The last is the output."""

    dimension: int
    gates: tuple[tuple[bool, tuple[int, ...]], ...]

    @cached_property
    def literals(self) -> tuple[int, ...]:
        wires = {wire for _, inputs in self.gates for wire in inputs}
        return tuple(sorted(wire for wire in wires if wire <= self.dimension))

    def fold(
        self,
        literal: Callable[[int], T],
        conjoin: Callable[[list[T]], T],
        disjoin: Callable[[list[T]], T],
    ) -> T:
        """Work out a value for each gate from those of its inputs, and give the output's."""
        # Negative literals index from the end.
        values: list[Any] = [None] * (2 * self.dimension + 1 + len(self.gates))
        for wire in self.literals:
            values[wire] = literal(wire)
        for wire, (conjunctive, inputs) in enumerate(self.gates, self.dimension + 1):
            join = conjoin if conjunctive else disjoin
            values[wire] = join([values[i] for i in inputs])
        return values[self.dimension + len(self.gates)]

    def value(self, ones: int) -> bool:
        """The output, for the instance in which just these features are 1."""

        def is_true(wire: int) -> bool:
            return bool(ones & _bit_of(wire)) == (wire > 0)

        return self.fold(is_true, all, any)

    @cached_property
    def shared_feature(self) -> int | None:
        """A feature below two inputs of one ∧; there is none if the circuit is decomposable."""
        shared = 0

        def conjoin(supports: list[int]) -> int:
            nonlocal shared
            seen = 0
            for support in supports:
                shared |= seen & support
                seen |= support
            return seen

        self.fold(_bit_of, conjoin, _union)
        lowest_bit = shared & -shared
        return lowest_bit.bit_length() if shared else None

    def plainly_deterministic(self) -> bool:
        """Whether every two inputs of an ∨ imply opposite literals, as compilers arrange."""
        plain = True

        # A gate's value is the cube of the literals that it implies.
        def conjoin(implied: list[Cube]) -> Cube:
            return _union(ones for ones, _ in implied), _union(zeros for _, zeros in implied)

        def disjoin(implied: list[Cube]) -> Cube:
            nonlocal plain
            is_narrow = len(implied) <= _WIDEST_DECISION
            plain &= is_narrow and all(starmap(_contradict, combinations(implied, 2)))
            shared_ones = _intersection(ones for ones, _ in implied)
            shared_zeros = _intersection(zeros for _, zeros in implied)
            return shared_ones, shared_zeros

        self.fold(lambda wire: cube_of([wire]), conjoin, disjoin)
        return plain


class Circuit:
    """A circuit being built, of ∧ gates alone."""

    def __init__(self, dimension: object) -> None:
        if not isinstance(dimension, int) or isinstance(dimension, bool) or dimension < 0:
            raise ModelError("the dimension must be a whole number of features")
        if dimension > MAX_DIMENSION:
            raise LimitError(f"the model has more than the limit of {MAX_DIMENSION:,} features")
        self.dimension = dimension
        self._gates: list[Sequence[int]] = []
        self._wires = self._area = 0
        self.true = self.all_of(())

    def literal(self, number: object) -> int:
        """A wire for a number from a file: a feature, or its negation."""
        if type(number) is not int or not 0 < abs(number) <= self.dimension:
            shown = repr(number)[:40] if isinstance(number, int | float | str) else "this"
            raise ModelError(f"{shown} is not a feature from 1 to {self.dimension}")
        return number

    def all_of(self, wires: Sequence[int]) -> int:
        self._wires += len(wires) + 1
        if self._wires > MAX_WIRES:
            raise LimitError(f"the model has more than the limit of {MAX_WIRES:,} gates and wires")
        self._area += self.dimension
        if self._area > MAX_AREA:
            raise LimitError(f"the model's gates times features pass the limit of {MAX_AREA:,}")
        if len(wires) == 1:
            return wires[0]
        self._gates.append(wires)
        return self.dimension + len(self._gates)

    def any_of(self, wires: Sequence[int]) -> int:
        return -self.all_of([-wire for wire in wires])

    def decision(self, feature: int, low: int, high: int) -> int:
        """A wire that is `low` where the feature is 0, and `high` where it is 1."""
        branches = []
        for literal, wire in (-feature, low), (feature, high):
            if wire == self.true:
                branches.append(literal)
            elif wire != -self.true:
                branches.append(self.all_of((literal, wire)))
        return self.any_of(branches)

    def nnf(self, output: int) -> Nnf:
        """The gates that the output depends on, with negations pushed down to the features."""
        dimension = self.dimension
        inputs: dict[int, Sequence[int]] = {}
        waiting = [output]
        while waiting:
            wire = waiting.pop()
            if abs(wire) > dimension and wire not in inputs:
                own = self._gates[abs(wire) - dimension - 1]
                inputs[wire] = own if wire > 0 else [-other for other in own]
                waiting += inputs[wire]
        if not inputs:
            # The output is a literal, and an `Nnf` ends in a gate.
            return Nnf(dimension, ((True, (output,)),))
        in_order = sorted(inputs, key=abs)
        renumbered = {wire: number for number, wire in enumerate(in_order, dimension + 1)}
        gates = []
        for wire in in_order:
            own_inputs = tuple([renumbered.get(other, other) for other in inputs[wire]])
            gates.append((wire > 0, own_inputs))
        return Nnf(dimension, tuple(gates))


def _bit_of(literal: int) -> int:
    return 1 << (abs(literal) - 1)


def _union(bit_sets: Iterable[int]) -> int:
    return reduce(or_, bit_sets, 0)


def _intersection(bit_sets: Iterable[int]) -> int:
    return reduce(and_, bit_sets, -1)


def _contradict(first: Cube, second: Cube) -> bool:
    ones = first[0] | second[0]
    zeros = first[1] | second[1]
    return bool(ones & zeros)
