"""Is there an instance that meets these formulas? SAT decides, with no model involved.

An attribute is encoded by literals "its key is at least k", made when a formula first needs
them, so the cells are cut as the questions come. Arithmetic that is too large to expand is one
more literal: it is checked on the candidate cell, and a failure comes back as a clause.

>>> from obx.space.attributes import Attribute
>>> space = Space((Attribute.integer("age", 18, 100),))
>>> InstanceSolver(space).find([space.within(0, ValueSet.between(65, 70))], Deadline(None))
(65,)
"""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from itertools import product

from obx.base.deadline import Deadline
from obx.prove.intervals import Box, is_refuted, samples
from obx.prove.witnesses import nearest_key
from obx.solvers.cardinality import Counters
from obx.solvers.sat import FALSE, TRUE, Sat
from obx.space.arithmetic import expanded
from obx.space.attributes import Instance
from obx.space.formulas import (
    AllOf,
    AnyOf,
    Comparison,
    Formula,
    Junction,
    OtherCodes,
    Total,
    Within,
    atoms,
    holds,
    negation,
    positions,
)
from obx.space.space import Space
from obx.space.valuesets import MISSING, ValueSet


class InstanceSolver:
    """The instances of a space, assumptions included, in one incremental solver."""

    def __init__(self, space: Space) -> None:
        self.space = space
        self.sat = Sat()
        self._counters = Counters(self.sat)
        # For each attribute, the keys at which it is cut, and for each cut the literal that says
        # "the attribute's key is at least this".
        self._cuts: list[list[int]] = [[] for _ in space.attributes]
        self._at_least: list[list[int]] = [[] for _ in space.attributes]
        self._literals: dict[Formula, int] = {}
        # The variables that stand for arithmetic, and which of them each gate depends on.
        self._arithmetic: dict[int, Comparison | Total] = {}
        self._arithmetic_under: dict[int, set[int]] = {}
        self._assumed = [self.literal(assumption.formula) for assumption in space.assumptions]
        for literal in self._assumed:
            self.sat.add([literal])

    def find(
        self, constraints: Sequence[Formula], deadline: Deadline, near: Instance | None = None
    ) -> Instance | None:
        return self.solve([self.literal(formula) for formula in constraints], deadline, near)

    def literal(self, formula: Formula) -> int:
        """A literal that is true of exactly the instances that meet the formula."""
        literal = self._literals.get(formula)
        if literal is None:
            literal = self._literals[formula] = self._encode(formula)
        return literal

    def within(self, position: int, values: ValueSet) -> int:
        bounds = [self._key_at_least(position, edge) for edge in values.edges]
        spans = zip(bounds[::2], bounds[1::2], strict=True)
        return self.sat.any_of([self.sat.all_of([start, -stop]) for start, stop in spans])

    def any_of(self, literals: Sequence[int]) -> int:
        """A literal for the disjunction. Use this, not `Sat.any_of`, so that `solve` knows which
        arithmetic the literal depends on."""
        return self._noting_arithmetic(self.sat.any_of(literals), literals)

    def _noting_arithmetic(self, gate: int, literals: Sequence[int]) -> int:
        if self._arithmetic and (beneath := self._arithmetic_in(literals)):
            self._arithmetic_under.setdefault(abs(gate), set()).update(beneath)
        return gate

    def exists(self, literals: Sequence[int], deadline: Deadline) -> bool:
        """Whether `solve` would find an instance. Without arithmetic, this saves building one."""
        if self._arithmetic:
            return self.solve(literals, deadline) is not None
        return self.sat.solve(literals, deadline)

    def solve(
        self, literals: Sequence[int], deadline: Deadline, near: Instance | None = None
    ) -> Instance | None:
        """An instance that has these literals; after None, `sat.core()` tells which clash."""
        if near is not None:
            self._prefer(near)
        pending = (
            sorted(self._arithmetic_in([*self._assumed, *literals])) if self._arithmetic else []
        )
        while self.sat.solve(literals, deadline):
            true = self.sat.model()
            cells = [self._cell(position, true) for position in range(len(self._cuts))]
            instance = tuple(map(nearest_key, cells, self.space.start_near(near)))
            arithmetic_literals = [
                variable if variable in true else -variable for variable in pending
            ]
            if all(
                holds(self._comparison_of(literal), instance) for literal in arithmetic_literals
            ):
                return instance
            if inside := self._solve_in_cells(cells, arithmetic_literals, instance, deadline):
                return inside
        return None

    def _encode(self, formula: Formula) -> int:
        match formula:
            case Within(position, values):
                return self.within(position, values)
            case AnyOf(parts):
                return self.any_of([self.literal(part) for part in parts])
            case AllOf(parts):
                return -self.any_of([-self.literal(part) for part in parts])
            case Junction(parts, count):
                literals = [self.literal(part) for part in parts]
                gate = self._counters.exactly_when_at_least(literals, count)
                return self._noting_arithmetic(gate, literals)
            case OtherCodes(negated=negated):
                return TRUE if negated else FALSE
            case Comparison(negated=True) | Total(negated=True):
                return -self.literal(negation(formula))
            case Comparison() | Total():
                expansion = expanded(formula) if isinstance(formula, Comparison) else formula
                if formula not in atoms(expansion):
                    return self.literal(expansion)
                variable = self.sat.variable()
                self._arithmetic[variable] = formula
                self._arithmetic_under[variable] = {variable}
                return variable

    def _arithmetic_in(self, literals: Sequence[int]) -> set[int]:
        """The variables for arithmetic that these literals depend on."""
        return set().union(*(self._arithmetic_under.get(abs(literal), ()) for literal in literals))

    def _comparison_of(self, literal: int) -> Comparison | Total:
        return replace(self._arithmetic[abs(literal)], negated=literal < 0)

    def _key_at_least(self, position: int, key: int) -> int:
        domain = self.space.attributes[position].domain
        if key <= domain.first:
            return TRUE
        if key > domain.last:
            return FALSE
        if key not in domain:
            # The next value is the missing one, or lies beyond the gap beside a special code.
            key = (domain & ValueSet.between(key, MISSING)).first
        cuts, literals = self._cuts[position], self._at_least[position]
        index = bisect_left(cuts, key)
        if index == len(cuts) or cuts[index] != key:
            literal = self.sat.variable()
            if index > 0:
                self.sat.add([-literal, literals[index - 1]])
            if index < len(cuts):
                self.sat.add([-literals[index], literal])
            cuts.insert(index, key)
            literals.insert(index, literal)
        return literals[index]

    def _prefer(self, near: Instance) -> None:
        """Have the SAT solver try the cells of `near` first."""
        phases: list[int] = []
        for key, cuts, literals in zip(near, self._cuts, self._at_least, strict=True):
            met = bisect_left(cuts, key + 1)
            phases += literals[:met]
            phases += [-literal for literal in literals[met:]]
        self.sat.prefer(phases)

    def _cell(self, position: int, true: frozenset[int]) -> ValueSet:
        """An attribute's cell in the SAT model that has these true literals."""
        cuts, domain = self._cuts[position], self.space.attributes[position].domain
        if not cuts:
            return domain
        met = bisect_left(self._at_least[position], True, key=lambda literal: literal not in true)
        start = cuts[met - 1] if met else domain.first
        stop = cuts[met] if met < len(cuts) else domain.edges[-1]
        return domain & ValueSet((start, stop))

    def _solve_in_cells(
        self,
        cells: list[ValueSet],
        arithmetic_literals: list[int],
        rest: Instance,
        deadline: Deadline,
    ) -> Instance | None:
        """Solve the arithmetic inside the candidate cell, or learn why it cannot be."""
        comparisons = [self._comparison_of(literal) for literal in arithmetic_literals]
        involved = set().union(*map(positions, comparisons))
        box = {position: cells[position] for position in sorted(involved)}
        for comparison in comparisons:
            if is_refuted(comparison, box):
                refuted = self._loosened(comparison, box)
                self._learn([comparison, *self._end_formulas(refuted)])
                return None
        for instance in samples(self.space.attributes, box, rest):
            deadline.check()
            if all(holds(comparison, instance) for comparison in comparisons):
                return instance
        from obx.prove.arithmetic import ArithmeticSolver

        formulas = [*comparisons, *self._end_formulas(box)]
        solver = ArithmeticSolver(self.space, formulas)
        if (found := solver.find(rest, deadline)) is None:
            self._learn([formulas[index] for index in solver.core(deadline)])
        return found

    def _loosened(self, comparison: Comparison | Total, box: Box) -> Box:
        """Widen a box in which the comparison is refuted, so that the clause learnt from it rules
        out more. Each end moves out over the existing cuts for as long as the refutation holds."""
        loose = {position: box[position] for position in sorted(positions(comparison))}
        for position, upward in product(loose, (False, True)):
            domain, part = self.space.attributes[position].domain, loose[position]
            cuts = [domain.first, *self._cuts[position], domain.edges[-1]]
            if upward:
                wider = [(part.first, cut) for cut in cuts if cut > part.last]
            else:
                wider = [(cut, part.last + 1) for cut in reversed(cuts) if cut <= part.first]

            def is_possible(edges: tuple[int, int], at: int = position) -> bool:
                values = self.space.attributes[at].domain & ValueSet(edges)
                return not is_refuted(comparison, {**loose, at: values})

            if steps := bisect_left(wider, True, key=is_possible):
                loose[position] = domain & ValueSet(wider[steps - 1])
        return loose

    def _end_formulas(self, box: Box) -> list[Formula]:
        """A box as formulas, with one for each end of each range. A learnt clause can then name one
        end alone."""
        return [
            self.space.within(position, ValueSet.between(*ends))
            for position, part in box.items()
            for ends in ((part.first, MISSING), (-MISSING, part.last))
        ]

    def _learn(self, impossible: Sequence[Formula]) -> None:
        self.sat.add([-self.literal(formula) for formula in impossible])
