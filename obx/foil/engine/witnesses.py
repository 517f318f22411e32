"""Finding values for quantified variables, by the cheapest method that suits the formula."""

from collections.abc import Sequence

from obx.base.deadline import Deadline, Undecided
from obx.foil.engine.encoding import FormulaSolver
from obx.foil.engine.evaluation import Evaluator
from obx.foil.engine.guessing import guessed
from obx.foil.engine.patterns import narrowed
from obx.foil.formulas import (
    ALWAYS,
    Formula,
    has_universal,
    is_atomic,
)
from obx.foil.predicates import is_guarded
from obx.foil.structure import Bindings, Partial, Structure

# Up to this dimension, refinement is done sooner than z3 starts.
_SMALL_DIMENSION = 8
_PRESBURGER_SECONDS = 2.0


class SearchingEvaluator(Evaluator):
    def __init__(self, structure: Structure, deadline: Deadline) -> None:
        super().__init__(structure, deadline)
        self._beyond_presburger: set[Formula] = set()

    def witness(self, name: str, formula: Formula, bindings: Bindings) -> Partial | None:
        if has_universal(formula):
            if self._suits_presburger(formula):
                try:
                    return self._presburger_witness(name, formula, bindings)
                except Undecided:
                    self._beyond_presburger.add(formula)
            if is_guarded(name, formula):
                return self._single_witness(name, formula, bindings)
            guess = next(guessed(self, name, formula, bindings), None)
            if guess is not None:
                return guess
        solver = FormulaSolver(self)
        unknown = solver.require(name, formula, bindings)
        return solver.value(unknown) if solver.solve() else None

    def witnesses(
        self, names: Sequence[str], formula: Formula, bindings: Bindings
    ) -> dict[str, Partial] | None:
        """Values of several variables that together make the formula true."""
        solver = FormulaSolver(self)
        unknowns = {name: solver.require(name, ALWAYS, {}) for name in names}
        if not solver.solve([solver.encode(formula, {**bindings, **unknowns})]):
            return None
        return {name: solver.value(unknown) for name, unknown in unknowns.items()}

    def _suits_presburger(self, formula: Formula) -> bool:
        return (
            self.structure.boolean
            and self.structure.dimension > _SMALL_DIMENSION
            and is_atomic(formula)
            and formula not in self._beyond_presburger
        )

    def _presburger_witness(
        self, name: str, formula: Formula, bindings: Bindings
    ) -> Partial | None:
        from obx.foil.engine import presburger

        brief = self.deadline.share(seconds=_PRESBURGER_SECONDS)
        return presburger.witness(name, formula, bindings, self.structure.dimension, brief)

    def _single_witness(self, name: str, formula: Formula, bindings: Bindings) -> Partial | None:
        """Try each partial instance that defines exactly one feature."""
        options, _ = narrowed(name, formula, bindings, self.structure)
        for feature, values in enumerate(options):
            for value in values:
                self.deadline.check()
                if value is None:
                    continue
                single = (None,) * feature + (value,) + (None,) * (len(options) - feature - 1)
                is_possible = self.structure.fits(single, self.deadline)
                if is_possible and self.holds(formula, {**bindings, name: single}):
                    return single
        return None
