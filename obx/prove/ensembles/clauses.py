"""Formulas as the search takes them: a box, and clauses over the model's cells.

This is a relaxation. It allows every cell that holds a solution, and may allow more: where a
formula cuts inside a cell, computes, or would need too many clauses. So what the search proves
holds, and what it finds is checked against the formula itself.
"""

from dataclasses import dataclass
from itertools import combinations, islice, product
from math import prod

import numpy as np

from obx.base.deadline import Deadline
from obx.prove.ensembles.grid import Grid, Ints
from obx.space.arithmetic import expanded
from obx.space.formulas import AllOf, AnyOf, Comparison, Formula, Junction, Within, atoms
from obx.space.valuesets import ValueSet

# One row for each run of cells, grouped by axis; LAST marks the end of a clause.
AXIS, LOW, HIGH, LAST = range(4)

NO_CLAUSES = np.zeros((0, 4), dtype=np.int32)

_MAX_CLAUSES = 64
_MOST_ATOMS = 100

# Some attribute has one of its values.
Clause = dict[int, Within]


@dataclass(frozen=True, eq=False)
class Relaxation:
    """`box` is None where nothing meets the formula."""

    box: Ints | None
    clauses: Ints


def relax(formula: Formula, grid: Grid, deadline: Deadline) -> Relaxation:
    box, rows = grid.everything.copy(), [NO_CLAUSES]
    for clause in _clauses(formula, deadline):
        if not clause:
            return Relaxation(None, NO_CLAUSES)
        if any(position not in grid.axis_of for position in clause):
            continue
        axes = [grid.axis_of[position] for position in clause]
        runs = {a: grid.runs(a, part.values) for a, part in zip(axes, clause.values(), strict=True)}
        if len(axes) == 1:
            grid.narrow(box, axes[0], runs[axes[0]])
            if len(runs[axes[0]]) == 1 or not grid.is_ordered(axes[0]):
                continue
        rows.append(_rows(runs))
    return Relaxation(box, np.concatenate(rows))


def outside(box: Ints, grid: Grid) -> Ints:
    """The clause that an instance lies outside a box."""
    rest = (cells.domain - grid.values(box, axis) for axis, cells in enumerate(grid.cells))
    return _rows({axis: grid.runs(axis, values) for axis, values in enumerate(rest)})


def _rows(runs: dict[int, list[tuple[int, int]]]) -> Ints:
    rows = np.array([(a, low, high, 0) for a in runs for low, high in runs[a]], dtype=np.int32)
    rows[-1, LAST] = 1
    return rows


def _clauses(formula: Formula, deadline: Deadline) -> list[Clause]:
    """Clauses that follow from the formula; all of them, if they are few."""
    match formula:
        case Within():
            return [{formula.position: formula}]
        case AllOf(parts):
            return [clause for part in parts for clause in _clauses(part, deadline)]
        case AnyOf(parts):
            clauses: list[Clause] = [{}]
            for part in parts:
                deadline.check()
                merged = (_either(*pair) for pair in product(clauses, _clauses(part, deadline)))
                clauses = _strongest([clause for clause in merged if clause is not None])
            return clauses
        case Junction(parts, count):
            subsets = islice(combinations(parts, len(parts) - count + 1), 5000)
            return [c for subset in subsets for c in _clauses(AnyOf(subset), deadline)]
        case Comparison():
            expansion = expanded(formula)
            cases = list(atoms(expansion))
            is_small = formula not in cases and len(cases) <= _MOST_ATOMS
            return _clauses(expansion, deadline) if is_small else []


def _either(first: Clause, second: Clause) -> Clause | None:
    """None if the two together always hold."""
    clause = dict(first)
    for position, part in second.items():
        values = part.values | (first[position].values if position in first else ValueSet())
        if values == part.domain:
            return None
        clause[position] = Within(position, values, part.domain)
    return clause


def _strongest(clauses: list[Clause]) -> list[Clause]:
    kept: list[Clause] = []
    for clause in sorted(clauses, key=lambda c: (len(c), prod(p.values.size for p in c.values()))):
        if len(kept) < _MAX_CLAUSES and not any(_implies(other, clause) for other in kept):
            kept.append(clause)
    return kept


def _implies(strong: Clause, weak: Clause) -> bool:
    return all(p in weak and part.values <= weak[p].values for p, part in strong.items())
