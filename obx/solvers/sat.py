"""An incremental SAT solver that keeps to a deadline, and shared gates over it.

>>> sat = Sat()
>>> a, b = sat.variable(), sat.variable()
>>> sat.solve([sat.all_of([a, b]), -a], Deadline(None))
False
"""

from collections.abc import Iterable, Sequence

from pysat.solvers import Minisat22

from obx.base.deadline import Deadline

TRUE = 1
FALSE = -TRUE

# A slice of this many propagations takes about a tenth of a second.
_SLICE = 1_000_000


class Sat:
    """Literals are non-zero integers, as in DIMACS; `TRUE` and `FALSE` are literals too."""

    def __init__(self) -> None:
        # Not Glucose: it ends a slice only at a restart, which can be seconds away, and repeated
        # assumptions make it write out of bounds.
        self._solver = Minisat22(bootstrap_with=[[TRUE]])
        self._conjunctions: dict[frozenset[int], int] = {}
        self.variables = TRUE

    def variable(self) -> int:
        self.variables += 1
        return self.variables

    def add(self, clause: Sequence[int]) -> None:
        self._solver.add_clause(clause)

    def all_of(self, literals: Iterable[int]) -> int:
        """A literal that is true exactly when all of these are."""
        parts = frozenset(literals) - {TRUE}
        if FALSE in parts or any(-part in parts for part in parts):
            return FALSE
        if len(parts) <= 1:
            return next(iter(parts), TRUE)
        gate = self._conjunctions.get(parts)
        if gate is None:
            gate = self._conjunctions[parts] = self.variable()
            for part in parts:
                self.add([-gate, part])
            self.add([gate, *(-part for part in parts)])
        return gate

    def any_of(self, literals: Iterable[int]) -> int:
        """A literal that is true exactly when one of these is."""
        return -self.all_of(-literal for literal in literals)

    def prefer(self, literals: Sequence[int]) -> None:
        """Try these values first."""
        self._solver.set_phases(literals)

    def solve(self, assumptions: Sequence[int], deadline: Deadline) -> bool:
        while True:
            deadline.check()
            self._solver.prop_budget(_SLICE)
            # expect_interrupt keeps PySAT from jumping out of the solver on Ctrl-C.
            answer = self._solver.solve_limited(assumptions, expect_interrupt=True)
            if answer is not None:
                return answer

    def model(self) -> frozenset[int]:
        """After a satisfiable call: the true literals. A variable in no clause may be absent."""
        return frozenset(self._solver.get_model())

    def core(self) -> list[int]:
        """After an unsatisfiable call: assumptions that are enough to make it so."""
        return self._solver.get_core() or []
