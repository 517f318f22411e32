"""Cardinality constraints as literals, by totalizers (Bailleux and Boufkhad, 2003).

A literal of `at_most` implies its constraint, and can be true whenever the constraint holds. That
is all that a formula in negation normal form needs.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

from obx.base.deadline import NO_DEADLINE, Deadline
from obx.solvers.sat import FALSE, TRUE, Sat


class Counters:
    """Cardinality constraints over one solver. Those over the same literals share their clauses."""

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
        fewest_false = len(inputs) - bound
        if bound < 0:
            return FALSE
        if fewest_false <= 0:
            return TRUE
        if bound == 0:
            return -self._sat.any_of(inputs)
        if fewest_false == 1:
            return -self._sat.all_of(inputs)
        # Count the true inputs or the false ones, whichever takes the shorter counter.
        if bound < fewest_false:
            more_than = self._totalizer(inputs, bound + 1, is_forced=True, deadline=deadline)
            return -more_than[bound]
        negated = tuple(-literal for literal in inputs)
        more_than = self._totalizer(negated, fewest_false, is_forced=False, deadline=deadline)
        return more_than[fewest_false - 1]

    def exactly_when_at_least(self, literals: Sequence[int], count: int) -> int:
        """A literal that is equivalent to the constraint, so that it may be used negated too."""
        gate = self._sat.variable()
        negated = [-literal for literal in literals]
        self._sat.add([-gate, self.at_most(negated, len(literals) - count, NO_DEADLINE)])
        self._sat.add([gate, self.at_most(literals, count - 1, NO_DEADLINE)])
        return gate

    def _totalizer(
        self, inputs: tuple[int, ...], length: int, is_forced: bool, deadline: Deadline
    ) -> list[int]:
        """At least `length` outputs, where output k stands for “more than k inputs are true”.

        Only one direction is encoded. If `is_forced`, that many true inputs make the output true.
        Otherwise a true output needs that many.
        """
        if len(inputs) == 1:
            return list(inputs)
        outputs = self._outputs.setdefault((inputs, is_forced), [])
        length = min(length, len(inputs))
        if len(outputs) >= length:
            return outputs
        middle = len(inputs) // 2
        left = self._totalizer(inputs[:middle], length, is_forced, deadline)
        right = self._totalizer(inputs[middle:], length, is_forced, deadline)
        add = self._sat.add
        for k in range(len(outputs), length):
            deadline.check()
            output = self._sat.variable()
            # Each way to split a count between the halves, as i and j, gives one clause.
            total = k + 1 if is_forced else k
            for i in range(max(0, total - len(right)), min(total, len(left)) + 1):
                j = total - i
                if is_forced:
                    left_has_i = left[i - 1] if i else TRUE
                    right_has_j = right[j - 1] if j else TRUE
                    add([output, -left_has_i, -right_has_j])
                else:
                    # The left has more than i, or the right more than j. A slice is empty if its
                    # half has too few inputs for that.
                    add([-output, *left[i : i + 1], *right[j : j + 1]])
            outputs.append(output)
        return outputs
