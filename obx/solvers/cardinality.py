"""Cardinality constraints as literals, by totalizers (Bailleux and Boufkhad, 2003).

A literal of `at_most` implies its constraint, and can be true whenever the constraint holds. That
is all that a formula in negation normal form needs.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

from obx.base.deadline import NO_DEADLINE, Deadline
from obx.solvers.sat import FALSE, TRUE, Sat


class Counters:
    def __init__(self, sat: Sat) -> None:
        self._sat = sat
        self._outputs: dict[tuple[tuple[int, ...], bool], list[int]] = {}

    def at_most(self, literals: Iterable[int], bound: int, deadline: Deadline) -> int:
        counts = Counter(literals)
        bound -= counts.pop(TRUE, 0)
        counts.pop(FALSE, None)
        for literal in counts:
            # Of a literal and its negation, exactly one is true.
            if pairs := min(counts[literal], counts[-literal]):
                counts.subtract({literal: pairs, -literal: pairs})
                bound -= pairs
        inputs = tuple(counts.elements())
        spare = len(inputs) - bound
        if bound < 0 or spare <= 0:
            return FALSE if bound < 0 else TRUE
        if bound == 0:
            return -self._sat.any_of(inputs)
        if spare == 1:
            return -self._sat.all_of(inputs)
        if bound < spare:
            return -self._unary(inputs, bound + 1, True, deadline)[bound]
        return self._unary(tuple(-i for i in inputs), spare, False, deadline)[spare - 1]

    def exactly_when_at_least(self, literals: Sequence[int], count: int) -> int:
        """A literal that may be used negated too."""
        gate, negated = self._sat.variable(), [-literal for literal in literals]
        self._sat.add([-gate, self.at_most(negated, len(literals) - count, NO_DEADLINE)])
        self._sat.add([gate, self.at_most(literals, count - 1, NO_DEADLINE)])
        return gate

    def _unary(
        self, inputs: tuple[int, ...], length: int, forced: bool, deadline: Deadline
    ) -> list[int]:
        """Output k is `forced` by more than k true inputs, or else allowed only by that many."""
        if len(inputs) == 1:
            return list(inputs)
        outputs = self._outputs.setdefault((inputs, forced), [])
        length = min(length, len(inputs))
        if len(outputs) >= length:
            return outputs
        middle = len(inputs) // 2
        left = self._unary(inputs[:middle], length, forced, deadline)
        right = self._unary(inputs[middle:], length, forced, deadline)
        add = self._sat.add
        for k in range(len(outputs), length):
            deadline.check()
            output = self._sat.variable()
            total = k + forced
            for i in range(max(0, total - len(right)), min(total, len(left)) + 1):
                j = total - i
                if forced:
                    add([output, -left[i - 1] if i else FALSE, -right[j - 1] if j else FALSE])
                else:
                    add([-output, *left[i : i + 1], *right[j : j + 1]])
            outputs.append(output)
        return outputs
