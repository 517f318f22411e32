"""The truth of a formula whose free variables all have values."""

from collections.abc import Iterator, Sequence

from obx.base.deadline import Deadline, Undecided
from obx.foil.engine.guessing import guessed
from obx.foil.engine.patterns import count_holds, narrowed
from obx.foil.engine.search import Search
from obx.foil.engine.slices import Slice
from obx.foil.formulas import (
    ALWAYS,
    NEVER,
    And,
    AtMost,
    Exists,
    Forall,
    Formula,
    Minimal,
    Or,
    Reach,
    all_of,
    any_of,
    has_universal,
    is_atomic,
)
from obx.foil.predicates import is_guarded
from obx.foil.structure import Bindings, Partial, Structure

# Up to this dimension, refinement is done sooner than z3 starts.
_SMALL_DIMENSION = 8
_PRESBURGER_SECONDS = 2.0


class Evaluator:
    """The owner may replace `deadline` between one answer and the next."""

    def __init__(self, structure: Structure, deadline: Deadline) -> None:
        self.structure = structure
        self.deadline = deadline
        self._reached: dict[tuple[Partial, bool], bool] = {}
        self._beyond_presburger: set[Formula] = set()

    def holds(self, formula: Formula, bindings: Bindings) -> bool:
        match formula:
            case AtMost():
                return count_holds(formula, bindings)
            case Reach(name, positive, wanted):
                return self.reaches(bindings[name], positive) == wanted
            case And(parts):
                return all(self.holds(part, bindings) for part in parts)
            case Or(parts):
                return any(self.holds(part, bindings) for part in parts)
            case Exists(name, body):
                return self.witness(name, body, bindings) is not None
            case Forall():
                return self.counterexample(formula, bindings) is None
            case Minimal():
                return self.holds(formula.expansion, bindings)

    def reaches(self, partial: Partial, positive: bool) -> bool:
        """Whether an instance of the class fits a partial instance that some instance fits."""
        reached = self._reached.get((partial, positive))
        if reached is None:
            reached = self.structure.reaches(partial, positive, self.deadline)
            self._reached[partial, positive] = reached
            if not reached or (self.structure.decisive and None not in partial):
                self._reached[partial, not positive] = not reached
        return reached

    def reduced(self, formula: Formula, bindings: Bindings) -> Formula:
        """The formula, without the parts that the bindings decide."""
        if formula.free <= bindings.keys():
            return ALWAYS if self.holds(formula, bindings) else NEVER
        match formula:
            case And(parts):
                return all_of(self.reduced(part, bindings) for part in parts)
            case Or(parts):
                return any_of(self.reduced(part, bindings) for part in parts)
            case Exists(name, body, place):
                body = self.reduced(body, bindings)
                return Exists(name, body, place) if name in body.free else body
        return formula

    def counterexample(self, formula: Forall, bindings: Bindings) -> Partial | None:
        return self.witness(formula.name, formula.refutation, bindings)

    def witness(self, name: str, formula: Formula, bindings: Bindings) -> Partial | None:
        """A value of the variable that makes the formula true."""
        if has_universal(formula):
            if self._suits_presburger(formula):
                from obx.foil.engine import presburger

                try:
                    share = Slice(self.deadline, _PRESBURGER_SECONDS)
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
