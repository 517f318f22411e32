"""Formulas as programs for the compiled search, gate for gate, over the model's cells.

This is a relaxation. It allows every cell that holds a solution, and may allow more: where a
formula cuts inside a cell, or computes. So what the search proves holds, and what it finds is
checked against the formula itself.

A program is an array of floats. Each formula in it is its number of gates and then the gates, of
which the last stands for the whole formula. A gate is a kind, a size, and what the kind needs:

    kind      size counts  then
    WITHIN    runs         axis, the least and the greatest number, each run's first and last cell
    AT_LEAST  parts        how many must hold, each part's index
    LINEAR    summands     each one's axis, each one's coefficient, a constant; the sum is >= 0
"""

import math
from array import array
from collections.abc import Sequence
from fractions import Fraction
from itertools import chain

from obx.space.arithmetic import expanded, linear_terms
from obx.space.cells import Cells
from obx.space.formulas import (
    Arithmetic,
    Atom,
    Comparison,
    Formula,
    Junction,
    OtherCodes,
    Total,
    Within,
    atoms,
    conjuncts,
    fold,
    positions,
)
from obx.space.space import Space
from obx.space.valuesets import MISSING, ValueSet

_WITHIN, _AT_LEAST, _LINEAR = range(3)
# A comparison becomes inequalities `sign * (left - right) >= 0`. These are the signs that follow
# from each relation, and from its negation where both sides are defined.
_SIGNS = {"<": [-1], "<=": [-1], ">": [1], ">=": [1], "=": [1, -1], "!=": []}
_NEGATED_SIGNS = {"<": [1], "<=": [1], ">": [-1], ">=": [-1], "=": [], "!=": [1, -1]}
_LARGEST_COEFFICIENT = Fraction(10) ** 100


def program_of(formula: Formula, space: Space, cells: Sequence[Cells]) -> bytes:
    program = array("d")
    for part in conjuncts(formula):
        writer = _GateWriter(space, cells)
        writer.formula(part)
        program.append(len(writer.gates))
        for gate in writer.gates:
            program.extend(gate)
    return program.tobytes()


class _GateWriter:
    """Each method adds gates, and gives the index of the last."""

    def __init__(self, space: Space, cells: Sequence[Cells]) -> None:
        self._attributes = space.attributes
        self._cells = cells
        self.gates: list[tuple[float, ...]] = []

    def formula(self, formula: Formula) -> int:
        return fold(formula, self._atom, self._junction)

    def _gate(self, *numbers: float) -> int:
        self.gates.append(numbers)
        return len(self.gates) - 1

    def _junction(self, junction: Junction, parts: list[int]) -> int:
        return self._at_least(junction.count, parts)

    def _at_least(self, count: int, parts: list[int]) -> int:
        return self._gate(_AT_LEAST, len(parts), count, *parts)

    def _atom(self, atom: Atom) -> int:
        if isinstance(atom, Within):
            return self._within(atom.position, atom.values)
        if isinstance(atom, Total):
            # This gate is always true. A total reaches the search as scores, from `totals.py`.
            return self._at_least(0, [])
        if isinstance(atom, OtherCodes):
            return self._at_least(0 if atom.negated else 1, [])
        expansion = expanded(atom)
        return self._comparison(atom) if atom in atoms(expansion) else self.formula(expansion)

    def _within(self, position: int, values: ValueSet) -> int:
        attribute = self._attributes[position]
        runs = self._cells[position].runs(values)
        present = values.present
        ends = [-math.inf, math.inf]
        if attribute.is_numeric and present:
            ends = [float(attribute.value(key) or 0) for key in (present.first, present.last)]
        return self._gate(_WITHIN, len(runs), position, *ends, *chain.from_iterable(runs))

    def _comparison(self, comparison: Comparison) -> int:
        """A strict inequality is taken as a weak one, and what is not linear as true."""
        line = linear_terms(Arithmetic((comparison.left, comparison.right), ("-",)))
        sides = []
        if line and self._fits_floats(*line):
            slopes, offset = line
            signs = _NEGATED_SIGNS if comparison.negated else _SIGNS
            for sign in signs[comparison.relation]:
                numbers = (float(sign * number) for number in (*slopes.values(), offset))
                sides.append(self._gate(_LINEAR, len(slopes), *slopes, *numbers))
        optional = [p for p in sorted(positions(comparison)) if self._attributes[p].may_be_missing]
        if comparison.negated:
            missing = [self._within(position, ValueSet.of(MISSING)) for position in optional]
            return self._at_least(1, [self._at_least(len(sides), sides), *missing])
        present = [self._within(p, self._attributes[p].domain.present) for p in optional]
        return self._at_least(len(sides) + len(present), sides + present)

    def _fits_floats(self, slopes: dict[int, Fraction], offset: Fraction) -> bool:
        return abs(offset) < _LARGEST_COEFFICIENT and all(
            self._attributes[position].is_numeric
            and 1 / _LARGEST_COEFFICIENT < abs(slope) < _LARGEST_COEFFICIENT
            for position, slope in slopes.items()
        )
