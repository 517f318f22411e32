"""Universal formulas, by counterexample-guided abstraction refinement (Janota et al., 2012).

A counterexample refutes one choice of the arguments. The body is then required of the
counterexample itself, which suits comparisons of size, and of a function of the arguments that
acts on each feature as the counterexample did, which suits subsumption: "drop this feature"
refutes far more choices than any constant does.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from obx.foil.engine.lazy_solver import LazySolver
from obx.foil.engine.patterns import Column, Scope, Unknown
from obx.foil.formulas import Forall
from obx.foil.structure import Partial, Slot
from obx.solvers.sat import FALSE, TRUE

# For each argument at a feature: None if it is undefined, else the first argument equal to it.
Shape = tuple[int | None, ...]

# What the function gives at a feature: the value of the argument with this index, or one of these.
_UNDEFINED, _CONSTANT = -1, -2


@dataclass(frozen=True)
class Universal:
    formula: Forall
    arguments: Scope

    def refine(self, solver: LazySolver, literal: int) -> bool:
        values = {name: solver.value(value) for name, value in self.arguments.items()}
        if not all(solver.structure.fits(v, solver.evaluator.deadline) for v in values.values()):
            # Variables do not range over such values, so no solution can rest on this constraint.
            return False
        counterexample = solver.evaluator.counterexample(self.formula, values)
        if counterexample is None:
            return False
        name, body = self.formula.name, self.formula.body
        solver.sat.add([-literal, solver.encode(body, {**self.arguments, name: counterexample})])
        function = self._generalised(solver, list(values.values()), counterexample)
        if any(len(slot) > 1 for slot in function.slots):
            holds = solver.encode(body, {**self.arguments, name: function})
            solver.sat.add([-literal, holds, solver.fits(function, False)])
        return True

    def _generalised(
        self, solver: LazySolver, values: Sequence[Partial], counterexample: Partial
    ) -> Unknown:
        rows = list(zip(*values, strict=True))
        shapes = [_shape(row) for row in rows]
        actions = [_action(row, value) for row, value in zip(rows, counterexample, strict=True)]
        votes: defaultdict[Shape, Counter[int]] = defaultdict(Counter)
        for shape, action in zip(shapes, actions, strict=True):
            votes[shape][action] += 1
        usual = {shape: counts.most_common(1)[0][0] for shape, counts in votes.items()}
        slots = []
        for feature, value in enumerate(counterexample):
            solver.evaluator.deadline.check()
            arguments = [
                argument.slots[feature]
                if isinstance(argument, Unknown)
                else {argument[feature]: TRUE}
                for argument in self.arguments.values()
            ]
            own = actions[feature]
            cases = [
                (solver.sat.all_of(_has_shape(solver, arguments, shape)), action)
                for shape, action in usual.items()
                if shape != shapes[feature] and action != own
            ]
            cases.append((-solver.sat.any_of(condition for condition, _ in cases), own))
            results: list[Slot] = [*arguments, {value: TRUE}, {None: TRUE}]
            slots.append(_switch(solver, [(case, results[action]) for case, action in cases]))
        return Unknown(slots)


def _shape(row: Column) -> Shape:
    return tuple(None if value is None else row.index(value) for value in row)


def _action(row: Column, value: int | None) -> int:
    if value is None:
        return _UNDEFINED
    return row.index(value) if value in row else _CONSTANT


def _has_shape(solver: LazySolver, arguments: Sequence[Slot], shape: Shape) -> Iterator[int]:
    for index, (slot, first) in enumerate(zip(arguments, shape, strict=True)):
        if first is None:
            yield slot.get(None, FALSE)
        elif first < index:
            yield solver.same(slot, arguments[first])
        else:
            yield -slot.get(None, FALSE)
            yield from (-solver.same(slot, earlier) for earlier in arguments[:index])


def _switch(solver: LazySolver, cases: Sequence[tuple[int, Slot]]) -> Slot:
    """The slot of the one case whose condition is true."""
    ways: defaultdict[int | None, list[int]] = defaultdict(list)
    for condition, slot in cases:
        for value, literal in slot.items():
            ways[value].append(solver.sat.all_of((condition, literal)))
    literals = {value: solver.sat.any_of(literals) for value, literals in ways.items()}
    return {value: literal for value, literal in literals.items() if literal != FALSE}
