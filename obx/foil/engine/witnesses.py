"""Finding values for quantified variables, by the cheapest method that suits the formula."""

from collections.abc import Iterator, Sequence

from obx.base.deadline import Deadline, Undecided
from obx.foil.engine.evaluation import Evaluator
from obx.foil.engine.guessing import guessed
from obx.foil.engine.patterns import narrowed
from obx.foil.engine.search import Search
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
                from obx.foil.engine import presburger

                try:
                    share = self.deadline.share(seconds=_PRESBURGER_SECONDS)
                    dimension = self.structure.dimension
                    return presburger.witness(name, formula, bindings, dimension, share)
                except Undecided:
                    self._beyond_presburger.add(formula)
            if is_guarded(name, formula):
                singles = self._singles(name, formula, bindings)
                return next(
                    (s for s in singles if self.holds(formula, {**bindings, name: s})), None
                )
            for guess in guessed(self, name, formula, bindings):
                return guess
        search = Search(self)
        unknown = search.require(name, formula, bindings)
        return search.value(unknown) if search.solve() else None

    def witnesses(
        self, names: Sequence[str], formula: Formula, bindings: Bindings
    ) -> dict[str, Partial] | None:
        """Values of several variables that together make the formula true."""
        search = Search(self)
        unknowns = {name: search.require(name, ALWAYS, {}) for name in names}
        if not search.solve([search.encode(formula, {**bindings, **unknowns})]):
            return None
        return {name: search.value(unknown) for name, unknown in unknowns.items()}

    def _suits_presburger(self, formula: Formula) -> bool:
        return (
            self.structure.boolean
            and self.structure.dimension > _SMALL_DIMENSION
            and is_atomic(formula)
            and formula not in self._beyond_presburger
        )

    def _singles(self, name: str, formula: Formula, bindings: Bindings) -> Iterator[Partial]:
        options, _ = narrowed(name, formula, bindings, self.structure)
        for feature, values in enumerate(options):
            for value in values:
                self.deadline.check()
                single = (None,) * feature + (value,) + (None,) * (len(options) - feature - 1)
                if value is not None and self.structure.fits(single, self.deadline):
                    yield single
