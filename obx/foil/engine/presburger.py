"""Atomic formulas (§4.1 of the ExplAIner paper) as Presburger arithmetic, decided by z3.

An atomic formula cannot tell features apart, so all that matters of its variables is how many
features show each row of 0, 1 and ⊥. A quantifier splits each such count in three. A subformula
sees only its own free variables, and rows that its body forbids are never made.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import z3

from obx.base.deadline import Deadline, Undecided
from obx.foil.engine.patterns import shows_pattern
from obx.foil.formulas import (
    And,
    AtMost,
    Existential,
    Formula,
    Minimal,
    Or,
    Pattern,
    Reach,
    Universal,
    necessary_atoms,
)
from obx.foil.structure import Bindings, Partial
from obx.solvers.smt import satisfiable

# Counts in one translation; z3 is hopeless well before this.
_MAX_COUNTS = 20_000

Row = tuple[int | None, ...]
# How many features show each row: a whole number, or a z3 term.
RowCounts = dict[Row, Any]


def witness(
    name: str, formula: Formula, bindings: Bindings, dimension: int, deadline: Deadline
) -> Partial | None:
    """A value of the variable that makes the formula true."""
    given = sorted(formula.free - {name})
    rows = [tuple(bindings[other][feature] for other in given) for feature in range(dimension)]
    counts = _Translation(deadline).solve([*given, name], Counter(rows), new=1, formula=formula)
    if counts is None:
        return None
    # Features with the same row are alike, so deal the variable's values out to them in any order.
    values: defaultdict[Row, list[int | None]] = defaultdict(list)
    for row, count in counts.items():
        values[row[:-1]] += [row[-1]] * count
    return tuple(values[row].pop() for row in rows)


def example(names: Sequence[str], formula: Formula, deadline: Deadline) -> dict[Row, int] | None:
    """Make the formula true in some dimension, and say how many features then show each row."""
    translation = _Translation(deadline)
    dimension = translation.new_count()
    translation.solver.add(dimension >= 0)
    return translation.solve(names, {(): dimension}, len(names), formula)


class _Translation:
    def __init__(self, deadline: Deadline) -> None:
        self._deadline = deadline
        # A context of its own keeps z3's choices independent of earlier calls.
        self._context = z3.Context()
        self._counts = 0
        self.solver = z3.Then("simplify", "qe-light", "qsat", ctx=self._context).solver()

    def new_count(self) -> Any:
        self._deadline.check()
        self._counts += 1
        if self._counts > _MAX_COUNTS:
            raise Undecided("the formula has too many variables for Presburger arithmetic")
        return z3.Int(f"n{self._counts}", self._context)

    def solve(
        self, names: Sequence[str], table: RowCounts, new: int, formula: Formula
    ) -> dict[Row, int] | None:
        """Row counts over all the names that make the formula true.

        The rows of `table` have no columns yet for the last `new` names.
        """
        table, _, constraints = self._split(names, table, new, formula)
        self.solver.add(*constraints, self._translated(formula, names, table))
        if not satisfiable(self.solver, self._deadline):
            return None
        model = self.solver.model()
        return {row: model.eval(self._sum([n]), True).as_long() for row, n in table.items()}

    def _translated(self, formula: Formula, names: Sequence[str], table: RowCounts) -> Any:
        self._deadline.check()
        match formula:
            case AtMost(plus, minus, bound):
                return self._total(plus, names, table) - self._total(minus, names, table) <= bound
            case And(parts):
                return z3.And(*[self._translated(p, names, table) for p in parts], self._context)
            case Or(parts):
                return z3.Or(*[self._translated(p, names, table) for p in parts], self._context)
            case Existential(name, body):
                return self._exists(name, body, names, table)
            case Universal():
                return z3.Not(self._exists(formula.name, formula.refutation, names, table))
            case Minimal():
                return self._translated(formula.expansion, names, table)
            case Reach():
                raise TypeError("only atomic formulas have a Presburger form")

    def _exists(self, name: str, body: Formula, names: Sequence[str], table: RowCounts) -> Any:
        # Merge the rows that differ only in variables that the body does not mention.
        kept = [index for index, other in enumerate(names) if other in body.free]
        groups: defaultdict[Row, list[Any]] = defaultdict(list)
        for row, count in table.items():
            groups[tuple(row[index] for index in kept)].append(count)
        inner = [*(names[index] for index in kept), name]
        merged = {row: self._sum(counts) for row, counts in groups.items()}
        table, variables, constraints = self._split(inner, merged, 1, body)
        matrix = z3.And(*constraints, self._translated(body, inner, table), self._context)
        return z3.Exists(variables, matrix) if variables else matrix

    def _split(
        self, names: Sequence[str], table: RowCounts, new: int, formula: Formula
    ) -> tuple[RowCounts, list[Any], list[Any]]:
        """Add columns for the last `new` names, by splitting each row's count among their values.

        It returns the wider table, its new z3 variables, and the constraints on those.
        """
        split: RowCounts = {}
        variables = []
        constraints = []
        atoms = [atom for atom in necessary_atoms(formula) if atom.forbidden]
        for row, total in table.items():
            rows = [row]
            for width in range(len(names) - new + 1, len(names) + 1):
                rows = [(*shorter, value) for shorter in rows for value in (None, 0, 1)]
                rows = _allowed(rows, names[:width], atoms)
                if len(rows) > _MAX_COUNTS:
                    raise Undecided("the formula has too many variables for Presburger arithmetic")
            if not rows:
                constraints.append(self._sum([total]) == 0)
                continue
            # The last row takes what is left, which saves a variable and an equation.
            counts = [self.new_count() for _ in rows[1:]]
            variables += counts
            counts.append(total - self._sum(counts))
            constraints += [count >= 0 for count in counts]
            split.update(zip(rows, counts, strict=True))
        return split, variables, constraints

    def _total(self, pattern: Pattern | None, names: Sequence[str], table: RowCounts) -> Any:
        if pattern is None:
            return self._sum([])
        showing = shows_pattern(pattern, _columns(list(table), names))
        return self._sum([n for n, shows in zip(table.values(), showing, strict=True) if shows])

    def _sum(self, counts: Sequence[Any]) -> Any:
        return z3.Sum(z3.IntVal(0, self._context), *counts)


def _columns(rows: Sequence[Row], names: Sequence[str]) -> dict[str, list[int | None]]:
    return {name: [row[index] for row in rows] for index, name in enumerate(names)}


def _allowed(rows: list[Row], names: Sequence[str], atoms: Sequence[AtMost]) -> list[Row]:
    for atom in atoms:
        if atom.forbidden and atom.free.issubset(names):
            showing = shows_pattern(atom.forbidden, _columns(rows, names))
            rows = [row for row, shows in zip(rows, showing, strict=True) if not shows]
    return rows
