"""Universal formulas, by counterexample-guided abstraction refinement (Janota et al., 2012).

The **arguments** of ∀y φ are its free variables. A counterexample y refutes one choice of them, and
two instances of φ are then added to the solver:

1. φ of the counterexample itself. This suits comparisons of size.
2. φ of a function of the arguments, which acts on each feature as the counterexample did. This
   suits subsumption: "drop this feature" refutes far more choices than any constant does.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from obx.foil.engine.lazy_solver import LazySolver
from obx.foil.engine.patterns import Column, Scope, Unknown
from obx.foil.formulas import Universal
from obx.foil.structure import Partial, Slot
from obx.solvers.sat import FALSE, TRUE

# How the arguments compare at one feature. It has an entry for each argument: None if that is
# undefined, and otherwise the index of the first argument with the same value.
Shape = tuple[int | None, ...]

# An action says what the function gives at a feature. It is the index of an argument to copy, or
# one of these, which index from the end of the list of possible results.
_UNDEFINED = -1
_CONSTANT = -2


@dataclass(frozen=True)
class UniversalConstraint:
    formula: Universal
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
        """The counterexample as a function of the arguments, which had these `values`.

        Where a feature keeps its shape, the function repeats the counterexample's action there.
        Where it takes another shape, the function takes the action most usual for that shape.
        """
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
            arguments = [_slot_at(argument, feature) for argument in self.arguments.values()]
            own_action = actions[feature]
            cases = [
                (solver.sat.all_of(_has_shape(solver, arguments, shape)), action)
                for shape, action in usual.items()
                if shape != shapes[feature] and action != own_action
            ]
            otherwise = -solver.sat.any_of(condition for condition, _ in cases)
            cases.append((otherwise, own_action))
            results: list[Slot] = [*arguments, {value: TRUE}, {None: TRUE}]
            slots.append(_switch(solver, [(case, results[action]) for case, action in cases]))
        return Unknown(slots)


def _slot_at(argument: Partial | Unknown, feature: int) -> Slot:
    return argument.slots[feature] if isinstance(argument, Unknown) else {argument[feature]: TRUE}


def _shape(row: Column) -> Shape:
    return tuple(None if value is None else row.index(value) for value in row)


def _action(row: Column, value: int | None) -> int:
    if value is None:
        return _UNDEFINED
    return row.index(value) if value in row else _CONSTANT


def _has_shape(solver: LazySolver, arguments: Sequence[Slot], shape: Shape) -> Iterator[int]:
    """Literals that are all true just when the arguments have this shape."""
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
