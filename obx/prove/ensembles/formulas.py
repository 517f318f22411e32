"""Formulas as programs for the compiled search, gate for gate, over the model's cells.

This is a relaxation. It allows every cell that holds a solution, and may allow more: where a
formula cuts inside a cell, or computes. So what the search proves holds, and what it finds is
checked against the formula itself.

A program is numbers. Each formula in it is its number of gates, and then the gates, the whole last:

    WITHIN    runs   axis, the least and the greatest number, each run's first and last cell
    AT_LEAST  parts  how many must hold, each part's index
    LINEAR    terms  each term's axis, each one's coefficient, a constant; the sum is at least 0
"""

import math
from array import array
from collections.abc import Sequence
from fractions import Fraction

from obx.space.arithmetic import expanded, linear_terms
from obx.space.cells import Cells
from obx.space.formulas import (
    Arithmetic,
    Atom,
    Comparison,
    Formula,
    Junction,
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
# The sign of a difference where a comparison holds, and where it is defined and does not.
_SIGNS = {"<": ([-1], [1]), "<=": ([-1], [1]), ">": ([1], [-1]), ">=": ([1], [-1])}
_SIGNS |= {"=": ([1, -1], []), "!=": ([], [1, -1])}
_TAME = Fraction(10) ** 100


def program_of(formula: Formula, space: Space, cells: Sequence[Cells]) -> bytes:
    program = array("d")
    for part in conjuncts(formula):
        writer = _Writer(space, cells)
        writer.formula(part)
        program.extend([len(writer.gates), *(number for gate in writer.gates for number in gate)])
    return program.tobytes()


class _Writer:
    """Each method adds gates, and gives the index of the last."""

    def __init__(self, space: Space, cells: Sequence[Cells]) -> None:
        self._attributes, self._cells = space.attributes, cells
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
            return self._at_least(0, [])
        expansion = expanded(atom)
        return self._comparison(atom) if atom in atoms(expansion) else self.formula(expansion)

    def _within(self, position: int, values: ValueSet) -> int:
        attribute = self._attributes[position]
        runs = self._cells[position].runs(values)
        present = values.present
        ends = [-math.inf, math.inf]
        if attribute.is_numeric and present:
            ends = [float(attribute.value(key) or 0) for key in (present.first, present.last)]
        return self._gate(
            _WITHIN, len(runs), position, *ends, *(end for run in runs for end in run)
        )

    def _comparison(self, comparison: Comparison) -> int:
        """A strict inequality is taken as a weak one, and what is not linear as true."""
        line = linear_terms(Arithmetic((comparison.left, comparison.right), ("-",)))
        sides = []
        if line and self._is_tame(*line):
            slopes, offset = line
            for sign in _SIGNS[comparison.relation][comparison.negated]:
                numbers = (float(sign * number) for number in (*slopes.values(), offset))
                sides.append(self._gate(_LINEAR, len(slopes), *slopes, *numbers))
        gappy = [p for p in sorted(positions(comparison)) if self._attributes[p].may_be_missing]
        if comparison.negated:
            missing = [self._within(position, ValueSet.of(MISSING)) for position in gappy]
            return self._at_least(1, [self._at_least(len(sides), sides), *missing])
        present = [self._within(p, self._attributes[p].domain.present) for p in gappy]
        return self._at_least(len(sides) + len(present), sides + present)

    def _is_tame(self, slopes: dict[int, Fraction], offset: Fraction) -> bool:
        return abs(offset) < _TAME and all(
            self._attributes[position].is_numeric and 1 / _TAME < abs(slope) < _TAME
            for position, slope in slopes.items()
        )
